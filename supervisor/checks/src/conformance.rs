//! Gathers responses to the suite's invocations, from confined runs or from files, and has them judged.

use std::fs;
use std::path::{Path, PathBuf};

use aumos_amp::conformance::{self, Case, Check};
use aumos_amp::invocation::Invocation;
use aumos_amp::lint::{Finding, Severity};
use aumos_amp::manifest::Manager;
use aumos_amp::{Grants, Manifest, PROTOCOL, RuntimeName};
use aumos_fund::{Instance, Outcome};
use aumos_home::data::Served;
use aumos_home::packages::settings::read_json;
use aumos_home::packages::{AUTHORED, DOWNLOADED, Named, Resolved, Settings, choose_manager};
use aumos_home::{Code, Error, Home, Result};
use aumos_run::{Book, Report, Request, Scratch};
use serde::Serialize;
use serde_json::{Value, json};

const LARGEST_RECORDING: u64 = 32 << 20;

/// The seven cases for one manager of one package.
pub struct Suite {
    directory: PathBuf,
    /// A catalogue's package, which lasts as long as this does.
    downloaded: Option<Resolved>,
    /// As written, since several checks are of what a valid one cannot say.
    manifest: Value,
    /// `None` where the manifest is invalid.
    manager: Option<Manager>,
    cases: Vec<Case>,
    /// Whether its runs get the operator's data sources and broker logins.
    serves_data: bool,
    lint_errors: Vec<Finding>,
    answered_by_reference: bool,
}

/// A case that is about to be run.
#[non_exhaustive]
pub struct Turn<'a> {
    /// Its place among the cases, from 1.
    pub number: usize,
    /// How many cases there are.
    pub total: usize,
    /// The case's name.
    pub name: &'a str,
    /// The throw-away instance that answers it.
    pub instance: &'a Instance,
}

/// How a package did.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Conformance {
    /// Whether it passed every check, and lint.
    pub conformant: bool,
    /// How many checks it passed.
    pub passed: usize,
    /// How many there are.
    pub total: usize,
    /// Which package it is.
    pub package: Subject,
    /// Each check, with what was seen.
    pub checks: Vec<Check>,
    /// The errors that `lint` reports.
    pub lint_errors: Vec<Finding>,
    /// Whether the built-in stand-in gave the responses, which then say nothing of the package's own prompt.
    pub answered_by_reference: bool,
}

/// The package that was checked. Its manifest may be invalid, so the id and the version are whatever it holds.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Subject {
    /// The manifest's `id`.
    pub id: Value,
    /// The manifest's `version`.
    pub version: Value,
    /// [`AUTHORED`] or [`DOWNLOADED`].
    pub origin: &'static str,
}

impl Suite {
    /// `manager` says which of the package's managers is meant, if it has several.
    pub fn for_package(home: &Home, named: &Named, manager: Option<&str>) -> Result<Self> {
        let (directory, downloaded) = match named.directory() {
            Some(directory) => (directory.to_path_buf(), None),
            None => named.resolve(home).map(|package| (package.directory().to_path_buf(), Some(package)))?,
        };

        let manifest = aumos_package::manifest_as_written(&directory)?;
        let manager = match Manifest::from_value(&manifest) {
            Ok(valid) => Some(choose_manager(&valid, manager)?.clone()),
            Err(_) => None,
        };

        // A download's snapshot is not named after its id.
        let mut lint_errors = match downloaded {
            Some(_) => aumos_package::lint(&directory, None)?,
            None => named.lint(|| Ok(home.clone()))?,
        };
        lint_errors.retain(|finding| finding.severity == Severity::Error);

        Ok(Self {
            lint_errors,
            cases: conformance::cases(manager.as_ref()),
            serves_data: downloaded.is_none(),
            directory,
            downloaded,
            manifest,
            manager,
            answered_by_reference: false,
        })
    }

    /// The operator's data sources and broker logins that the package's capabilities reach, if there are any.
    pub fn wanted_data(&self, home: &Home) -> Option<Served> {
        Served::of(home, &Grants::of(&Manifest::from_value(&self.manifest).ok()?))
    }

    /// Whether its runs are served those. A directory's are, and a catalogue package's only after [`Self::serve_data`].
    pub fn serves_data(&self) -> bool {
        self.serves_data
    }

    /// Call it once the operator has agreed to [`Self::wanted_data`].
    pub fn serve_data(&mut self) {
        self.serves_data = true;
    }

    /// Writes each invocation into `folder`, for another implementation to answer, and returns the files.
    pub fn write_invocations(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        make_folder(folder)?;
        self.cases.iter().map(|case| write(file(folder, case, "invocation"), &case.invocation)).collect()
    }

    /// Takes the responses from the files in `folder`. One that is missing or unreadable fails its checks. A recorded
    /// invocation takes the place of ours.
    pub fn read_responses(&mut self, folder: &Path) -> Result {
        if !folder.is_dir() {
            let message = format!("{} is not a directory; --record and --invocations make one", folder.display());
            return Err(Error::new(Code::BadUsage, message));
        }
        let read =
            |path: &Path| read_json(path, LARGEST_RECORDING).map_err(|cause| format!("{}: {cause}", path.display()));

        for case in &mut self.cases {
            let invocation = file(folder, case, "invocation");
            if invocation.exists() {
                case.invocation = read(&invocation).map_err(|cause| Error::new(Code::BadInvocation, cause))?;
            }
            case.response = match read(&file(folder, case, "response")) {
                Ok(Value::Null) => Err("no response was given".into()),
                response => response,
            };
        }
        Ok(())
    }

    /// Has `carry_out` run each case, against a fund of its own so that none sees what another left. With
    /// `record_in`, each invocation and response is kept there.
    pub fn run(
        &mut self,
        home: &Home,
        settings: &Settings,
        record_in: Option<&Path>,
        mut carry_out: impl FnMut(Turn, Request) -> Result<Report>,
    ) -> Result {
        let Some(manager) = &self.manager else {
            self.cases.iter_mut().for_each(|case| case.response = Err("not run, as the manifest is invalid".into()));
            return Ok(());
        };
        record_in.map_or(Ok(()), make_folder)?;
        let snapshot = Resolved::copy_of(home, &self.directory)?;

        let total = self.cases.len();
        for (number, case) in (1..).zip(&mut self.cases) {
            let scratch = if self.serves_data { Scratch::with_data(home) } else { Scratch::new(home) }?;
            let installed = scratch.install(snapshot.directory(), settings)?;
            let instance = scratch.fund.update_instance(&installed.id, |it| it.manager.clone_from(&manager.id))?;

            let book = Book::Scratch(scratch.clone(), Some(Box::new(invocation_for(&instance, case)?)));
            let turn = Turn { number, total, name: case.name, instance: &instance };
            let report = carry_out(turn, Request::new(&instance.name).book(book))?;

            self.answered_by_reference = report.runtime == Some(RuntimeName::Reference);
            case.response = response(&scratch, case, report)?;
            record_in.map_or(Ok(()), |folder| record(folder, case))?;
        }
        Ok(())
    }

    /// Judges the package, and the responses that were run or read.
    pub fn judge(&self) -> Conformance {
        let lint_errors = self.lint_errors.clone();
        let checks = conformance::judge(&self.manifest, &self.cases);
        let (passed, total) = (checks.iter().filter(|check| check.passed).count(), checks.len());
        let origin = if self.downloaded.is_some() { DOWNLOADED } else { AUTHORED };
        let package = Subject { id: self.manifest["id"].clone(), version: self.manifest["version"].clone(), origin };
        let (conformant, answered_by_reference) =
            (passed == total && lint_errors.is_empty(), self.answered_by_reference);
        Conformance { conformant, passed, total, package, checks, lint_errors, answered_by_reference }
    }
}

/// Adds the instance's configuration to the case's invocation, and reads that as a host's would be.
fn invocation_for(instance: &Instance, case: &mut Case) -> Result<Invocation> {
    if let Some(config) = &instance.config {
        case.invocation["config"] = config.clone();
    }
    let invocation = Invocation::parse(case.invocation.to_string().as_bytes());
    invocation.map_err(|cause| Error::new(Code::BadInvocation, format!("{}: {cause}", case.name)))
}

/// The envelope that a run answered with, or why it gave none.
fn response(scratch: &Scratch, case: &Case, report: Report) -> Result<std::result::Result<Value, String>> {
    // A missing login, an unfit machine or a Ctrl-C says nothing about the package, so it gets no verdict.
    let is_passing_trouble = report.failure.as_ref().is_some_and(|failure| failure.retry_at.is_some());
    if report.journal.is_none() || report.outcome == Outcome::Cancelled || is_passing_trouble {
        report.result()?;
    }

    Ok(match (scratch.fund.sealed(&report.run_id)?, report.proposal, report.failure) {
        (Some(sealed), ..) => Ok(json!(sealed.envelope)),
        // The gateway makes the envelope, and makes none for a proposal that it refuses.
        (None, Some(refused), _) => {
            Ok(json!({ "protocol": PROTOCOL, "invocationId": case.invocation["invocationId"], "decision": refused }))
        }
        (None, None, Some(failure)) => Err(format!("the run failed: {}", failure.message)),
        (None, None, None) => Err("the run ended without calling decision_submit".into()),
    })
}

fn record(folder: &Path, case: &Case) -> Result {
    write(file(folder, case, "invocation"), &case.invocation)?;
    // A run with no answer is recorded too, or an earlier recording's answer would stand in for it.
    write(file(folder, case, "response"), case.response.as_ref().unwrap_or(&Value::Null)).map(drop)
}

fn file(folder: &Path, case: &Case, part: &str) -> PathBuf {
    folder.join(format!("{}.{part}.json", case.name))
}

fn make_folder(folder: &Path) -> Result {
    fs::create_dir_all(folder).map_err(Error::io(format!("create {}", folder.display())))
}

fn write(path: PathBuf, value: &Value) -> Result<PathBuf> {
    fs::write(&path, format!("{value:#}\n")).map_err(Error::io(format!("write {}", path.display())))?;
    Ok(path)
}
