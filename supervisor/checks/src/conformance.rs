//! `conformance`: gathers responses to the suite's invocations, from confined runs or from files, and has them judged.

use std::fs;
use std::path::{Path, PathBuf};

use aumos_amp::conformance::{self, Case, Check};
use aumos_amp::invocation::Invocation;
use aumos_amp::manifest::Manager;
use aumos_amp::{Manifest, PROTOCOL, text};
use aumos_fund::Outcome;
use aumos_home::flags::{PackageFlags, SettingsFlags};
use aumos_home::output::{self, Format};
use aumos_home::packages::settings::read_json;
use aumos_home::packages::{AUTHORED, DOWNLOADED, Resolved, choose_manager};
use aumos_home::{Code, Error, Home, Result};
use aumos_run::{Job, Options, Progress, Scratch};
use serde_json::{Value, json};

const MAX_RECORDED_BYTES: u64 = 32 << 20;

#[derive(clap::Args)]
pub struct Conformance {
    #[command(flatten)]
    named: PackageFlags,
    /// Which of the package's managers, if it has several
    #[arg(long, value_name = "ID")]
    manager: Option<String>,
    /// Run nothing, and judge the CASE.response.json files in this directory
    #[arg(long, value_name = "DIR", conflicts_with_all = ["record", "invocations", "command", "Settings"])]
    responses: Option<PathBuf>,
    /// Keep each invocation and response in this directory, for --responses
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Run nothing, and write the seven invocations into this directory, for another implementation to answer
    #[arg(long, value_name = "DIR", conflicts_with_all = ["record", "command", "Settings"])]
    invocations: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsFlags,
    /// Hand one of your environment variables to the agent
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
    #[command(flatten)]
    format: Format,
    /// Start this in the vendor CLI's place, under the same confinement
    #[arg(last = true)]
    command: Vec<String>,
}

impl Conformance {
    pub fn run(self, home: &Home) -> Result {
        let named = self.named.named();
        let downloaded = named.directory().is_none().then(|| named.resolve(home)).transpose()?;
        let directory = downloaded.as_ref().map_or(Path::new(&self.named.package), |package| package.directory());
        let written = aumos_package::manifest_as_written(directory)?;
        let manager = Manifest::from_value(&written)
            .ok()
            .map(|manifest| choose_manager(&manifest, self.manager.as_deref()).cloned());
        let manager = manager.transpose()?;
        let mut cases = conformance::cases(manager.as_ref());

        if let Some(folder) = &self.invocations {
            make_folder(folder)?;
            cases.iter().try_for_each(|case| write(&file(folder, case, "invocation"), &case.invocation))?;
            let files: Vec<PathBuf> = cases.iter().map(|case| file(folder, case, "invocation")).collect();
            return self.format.print(&json!({ "invocations": files }), || {
                files.iter().map(|file| format!("{}\n", file.display())).collect()
            });
        }
        match (&self.responses, &manager) {
            (Some(folder), _) => read_recorded(folder, &mut cases)?,
            (None, Some(manager)) => self.answer(home, directory, manager, &mut cases)?,
            (None, None) => {
                cases.iter_mut().for_each(|case| case.response = Err("not run, as the manifest is invalid".into()))
            }
        }
        let origin = if downloaded.is_some() { DOWNLOADED } else { AUTHORED };
        self.report(&written, origin, &conformance::judge(&written, &cases))
    }

    /// Runs each case against a fund of its own, so that none sees what another left.
    fn answer(&self, home: &Home, directory: &Path, manager: &Manager, cases: &mut [Case]) -> Result {
        self.record.as_deref().map_or(Ok(()), make_folder)?;
        let snapshot = Resolved::copy_of(home, directory)?;
        let total = cases.len();
        for (index, case) in cases.iter_mut().enumerate() {
            let scratch = Scratch::new(home)?;
            let options =
                Options { pass_env: self.pass_env.clone(), command: self.command.clone(), ..Options::default() };
            let job = scratch.job(snapshot.directory(), &self.settings.settings(), options)?;
            let instance =
                job.fund.update_instance(&job.instance.id, |instance| instance.manager.clone_from(&manager.id))?;
            if let Some(config) = &instance.config {
                case.invocation["config"] = config.clone();
            }
            let invocation = Invocation::parse(case.invocation.to_string().as_bytes());
            let invocation =
                invocation.map_err(|cause| Error::new(Code::BadInvocation, format!("{}: {cause}", case.name)))?;

            output::note(&format!(
                "{} of {total}: {}, on {}",
                index + 1,
                case.name,
                if self.command.is_empty() { &instance.runtime } else { "your command" }
            ));
            let report = aumos_run::execute(Job { instance, invocation: Some(invocation), ..job }, Progress::Silent);
            // A missing login, an unfit machine or a Ctrl-C says nothing about the package, so it gets no verdict.
            if report.journal.is_none()
                || report.outcome == Outcome::Cancelled
                || report.failure.as_ref().is_some_and(|failure| failure.retry_at.is_some())
            {
                report.result()?;
            }
            case.response = match (scratch.fund.sealed(&report.run_id)?, report.proposal, report.failure) {
                (Some(sealed), ..) => Ok(json!(sealed.envelope)),
                // The gateway makes the envelope, and makes none for a proposal that it refuses.
                (None, Some(refused), _) => Ok(
                    json!({ "protocol": PROTOCOL, "invocationId": case.invocation["invocationId"], "decision": refused }),
                ),
                (None, None, Some(failure)) => Err(format!("the run failed: {}", failure.message)),
                (None, None, None) => Err("the run ended without calling decision_submit".into()),
            };
            self.record.as_deref().map_or(Ok(()), |folder| record(folder, case))?;
        }
        Ok(())
    }

    fn report(&self, manifest: &Value, origin: &str, checks: &[Check]) -> Result {
        let (passed, total) = (checks.iter().filter(|check| check.passed).count(), checks.len());
        let [id, version] = ["id", "version"].map(|key| text::line(manifest[key].as_str().unwrap_or("?")));
        let package = json!({ "id": manifest["id"], "version": manifest["version"], "origin": origin });
        self.format.print(&json!({ "conformant": passed == total, "passed": passed, "total": total, "package": package, "checks": checks }), || {
            let line = |check: &Check| {
                format!("{} {}  {}\n       {}\n", if check.passed { "  ok  " } else { " FAIL " }, check.id, check.title, text::clip(&check.detail, 1000))
            };
            let verdict = if passed == total { "CONFORMANT" } else { "NOT CONFORMANT" };
            format!("{}\n{PROTOCOL} {verdict}: {id}@{version} ({origin}) passes {passed} of {total}", checks.iter().map(line).collect::<String>())
        })?;
        if passed == total {
            Ok(())
        } else {
            Err(Error::new(Code::NotConformant, format!("{id} fails {} of the checks", total - passed)))
        }
    }
}

fn file(folder: &Path, case: &Case, part: &str) -> PathBuf {
    folder.join(format!("{}.{part}.json", case.name))
}

fn make_folder(folder: &Path) -> Result {
    fs::create_dir_all(folder).map_err(Error::io(format!("create {}", folder.display())))
}

fn write(path: &Path, value: &Value) -> Result {
    fs::write(path, format!("{value:#}\n")).map_err(Error::io(format!("write {}", path.display())))
}

fn record(folder: &Path, case: &Case) -> Result {
    write(&file(folder, case, "invocation"), &case.invocation)?;
    // A run with no answer is recorded too, or an earlier recording's answer would stand in for it.
    write(&file(folder, case, "response"), case.response.as_ref().unwrap_or(&Value::Null))
}

/// A response that is missing or unreadable fails its checks. A recorded invocation takes the place of ours.
fn read_recorded(folder: &Path, cases: &mut [Case]) -> Result {
    let read =
        |path: PathBuf| read_json(&path, MAX_RECORDED_BYTES).map_err(|cause| format!("{}: {cause}", path.display()));
    if !folder.is_dir() {
        return Err(Error::new(
            Code::BadUsage,
            format!("{} is not a directory; --record and --invocations make one", folder.display()),
        ));
    }
    for case in cases {
        if file(folder, case, "invocation").exists() {
            case.invocation =
                read(file(folder, case, "invocation")).map_err(|cause| Error::new(Code::BadInvocation, cause))?;
        }
        let answered = |response: Value| {
            Some(response).filter(|response| !response.is_null()).ok_or("no response was given".into())
        };
        case.response = read(file(folder, case, "response")).and_then(answered);
    }
    Ok(())
}
