//! Runs past and present, whichever process started them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use aumos_amp::{Action, RunId};
use aumos_fund::{Fund, FundError, Outcome, Run};
use aumos_home::{Code, Error, Home, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Value, json};

use crate::{Activity, Report, Step, Usage, liveness, recover, story};

/// In a run's folder: its report as it stood at launch, for the day that its supervisor dies.
pub(crate) const LAUNCH_FILE: &str = "launch.json";
/// In a run's folder: a [`Refused`].
pub(crate) const UNSEALED_FILE: &str = "unsealed.json";

const CANDIDATES_NAMED: u32 = 3;
/// A run takes a few seconds to end. One that takes longer has still been asked to.
const LONGEST_CANCEL: Duration = Duration::from_secs(60);

/// The last proposal that did not fit the schema, and why.
#[derive(Serialize, Deserialize)]
pub(crate) struct Refused {
    pub proposal: Value,
    pub issues: String,
}

/// A run on record. As JSON it is the object that `run --json` printed, with the run's times and its folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PastRun {
    /// The fund's record of it. One with no outcome is still going.
    pub run: Run,
    /// Its report, or as much of it as is known while it goes on.
    pub report: Report,
    /// Where its transcript and calls are.
    pub files: PathBuf,
    /// What it did, in order. Only [`show`] reads this.
    pub story: Vec<Step>,
}

impl PastRun {
    /// All that is on record of one of the fund's runs.
    pub fn of(home: &Home, fund: &Fund, run: Run) -> Result<Self> {
        let files = home.run_folder(&run.id);

        let mut report = match fund.record(&run.id)? {
            Some((record, head)) => Report { journal: Some(head), ..Report::from_record(&run, record)? },
            None => unfinished(home, fund, &run)?,
        };
        Activity::restore(&files, &mut report);
        report.invocation_id = fund.invocation_id(&run.id)?;
        match fund.sealed(&run.id)? {
            Some(sealed) => (report.proposal, report.ruling) = (Some(sealed.proposal), sealed.ruling),
            None => report.proposal = read::<Refused>(&files.join(UNSEALED_FILE)).map(|refused| refused.proposal),
        }
        Ok(Self { run, report, files, story: Vec::new() })
    }
}

impl Serialize for PastRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let (mut shown, listed) = (json!(self.report), json!(self.run));
        for name in ["task", "mode", "startedAt", "finishedAt"] {
            shown[name] = listed[name].clone();
        }
        shown["outcome"] = state(&self.run).into();
        shown["files"] = self.files.to_string_lossy().into();
        shown["story"] = json!(self.story);
        shown.serialize(serializer)
    }
}

/// A run's outcome, or `running`.
pub fn state(run: &Run) -> &'static str {
    run.outcome.map_or("running", |outcome| outcome.as_str())
}

/// One row of [`list`].
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ListedRun {
    /// The fund's record of it.
    #[serde(flatten)]
    pub run: Run,
    /// The id of the invocation that it was asked.
    pub invocation_id: Option<String>,
    /// The action that the manager proposed, if it sealed a judgement.
    pub proposed_action: Option<Action>,
    /// The action that the Kernel ruled.
    pub action: Option<Action>,
}

impl ListedRun {
    fn of(fund: &Fund, run: Run) -> Result<Self> {
        let actions = if_sound(fund.sealed_actions(&run.id))?;
        Ok(Self {
            invocation_id: fund.invocation_id(&run.id)?,
            proposed_action: actions.map(|actions| actions.proposed),
            action: actions.map(|actions| actions.ruled),
            run,
        })
    }
}

/// Takes an entry that is damaged for one that is absent, so that a list does not fail on one bad item.
pub(crate) fn if_sound<T>(read: std::result::Result<Option<T>, FundError>) -> Result<Option<T>> {
    match read {
        Err(error @ FundError::JournalDamaged(_)) => {
            tracing::warn!("{error}");
            Ok(None)
        }
        read => Ok(read?),
    }
}

/// The newest runs first, of all instances or of one, which may have been removed.
pub fn list(home: &Home, instance: Option<&str>, limit: usize) -> Result<Vec<ListedRun>> {
    let fund = recovered_fund(home)?;
    let runs = instance.map_or_else(|| fund.runs(None, limit), |name| fund.runs_named(name, limit))?;
    runs.into_iter().map(|run| ListedRun::of(&fund, run)).collect()
}

/// The run that `named` stands for, with its story: a run's or a decision's id, the start of one, or an instance's name
/// for its latest run.
pub fn show(home: &Home, named: &str) -> Result<PastRun> {
    let fund = recovered_fund(home)?;
    let past = PastRun::of(home, &fund, find(&fund, named.trim())?)?;
    Ok(PastRun { story: story::read(&past.files), ..past })
}

fn find(fund: &Fund, named: &str) -> Result<Run> {
    let unknown = |message: String| Error::new(Code::UnknownRun, message);
    if let Ok(run) = fund.run(named) {
        return Ok(run);
    }
    if let Ok(instance) = fund.instance(named) {
        return fund.runs(Some(&instance.id), 1)?.pop().ok_or_else(|| unknown(format!("{named} has not run yet")));
    }

    let has_kind = named.starts_with("run_") || named.starts_with("dec_") || named.is_empty();
    let prefix = if has_kind { named.to_owned() } else { format!("run_{named}") };
    match &fund.runs_beginning(&prefix, CANDIDATES_NAMED)?[..] {
        [] => Ok(fund.run(named)?),
        [only] => Ok(only.clone()),
        several => {
            let ids = Vec::from_iter(several.iter().map(|run| run.id.as_str())).join(", ");
            Err(unknown(format!("{named:?} fits several runs, such as {ids}; give more of the id")))
        }
    }
}

/// Ends a run, waits until it is gone, and returns how it ended.
pub fn cancel(home: &Home, id: &str) -> Result<Outcome> {
    let fund = recovered_fund(home)?;

    // A run that still waits for an account is not in the fund yet, so it is found by its mark alone.
    let was_alive = id.parse::<RunId>().map_or(Ok(false), |id| liveness::ask_to_end(home, &id))?;
    if !was_alive {
        let message = format!("{id} is not running; it ended as {}", state(&fund.run(id)?));
        return Err(Error::new(Code::NotRunning, message));
    }

    let asked = Instant::now();
    while liveness::is_alive(home, id) {
        if asked.elapsed() > LONGEST_CANCEL {
            let message = format!("{id} was asked to end and has not yet; see `aumos-supervisor runs show {id}`");
            return Err(Error::new(Code::Timeout, message));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(fund.run(id).ok().and_then(|run| run.outcome).unwrap_or(Outcome::Cancelled))
}

/// What was known of a run when it was launched, and what it has spent since. The file is not synced, so a power cut
/// can leave only the id.
pub(crate) fn unfinished(home: &Home, fund: &Fund, run: &Run) -> Result<Report> {
    let as_launched = read(&home.run_folder(&run.id).join(LAUNCH_FILE));
    let as_launched = as_launched.map_or_else(|| Report::from_record(run, Value::Null), Ok)?;
    Ok(Report { usage: Usage::of(fund.spend_of_run(run)?), ..as_launched })
}

fn recovered_fund(home: &Home) -> Result<Fund> {
    let fund = home.open_fund()?;
    recover(home, &fund)?;
    Ok(fund)
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}
