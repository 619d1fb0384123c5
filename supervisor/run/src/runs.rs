//! Runs past and present.

use std::time::{Duration, Instant};

use aumos_amp::time;
use aumos_fund::{Fund, Run};
use aumos_home::output::{self, Format};
use aumos_home::{Code, Error, Home, Result};
use serde_json::{Value, json};

use super::{liveness, report};

/// A run takes a few seconds to end. One that takes longer has still been asked to.
const LONGEST_CANCEL: Duration = Duration::from_secs(60);

#[derive(clap::Subcommand)]
pub enum Command {
    /// List runs, the newest first
    List {
        /// Only this instance's
        instance: Option<String>,
        /// How many to list
        #[arg(long, default_value_t = 20)]
        limit: usize,
        #[command(flatten)]
        format: Format,
    },
    /// Show how a run ended, what it was held to, and where its transcript and tool calls are
    Show {
        /// Its id, as `runs list` shows it
        run: String,
        #[command(flatten)]
        format: Format,
    },
    /// End a run, and wait until it is gone
    Cancel {
        /// Its id, as `runs list` shows it
        run: String,
        #[command(flatten)]
        format: Format,
    },
}

impl Command {
    pub fn run(self) -> Result {
        let home = aumos_home::process::home()?;
        let fund = home.open_fund()?;
        liveness::recover(&home, &fund)?;
        match self {
            Self::List { instance, limit, format } => {
                let instance = instance.map(|name| fund.instance(&name)).transpose()?;
                let runs = fund.runs(instance.as_ref().map(|instance| instance.id.as_str()), limit)?;
                let row = |run: &Run| {
                    [
                        run.id.clone(),
                        run.instance.clone(),
                        time::format(run.started_at),
                        run.task.to_string(),
                        state(run).into(),
                    ]
                };
                format.print(&runs, || {
                    output::table(["RUN", "INSTANCE", "STARTED", "TASK", "OUTCOME"], runs.iter().map(row))
                })
            }
            Self::Show { run, format } => {
                let shown = shown(&home, &fund, &fund.run(&run)?)?;
                format.print(&shown, || {
                    let failure = shown["failure"]["message"]
                        .as_str()
                        .map(|why| format!("failure   {}\n", aumos_amp::text::line(why)));
                    let files = shown["files"].as_str().unwrap_or_default();
                    format!("{}{}files     {files}", report::for_people(&shown), failure.unwrap_or_default())
                })
            }
            Self::Cancel { run, format } => {
                let outcome = cancel(&home, &fund, &run)?;
                format.print(&json!({"runId": run, "outcome": outcome}), || format!("{run} has ended: {outcome}"))
            }
        }
    }
}

fn state(run: &Run) -> &'static str {
    run.outcome.map_or("running", |outcome| outcome.as_str())
}

/// The object that `run --json` printed, or would print now, with the run's times and its folder.
fn shown(home: &Home, fund: &Fund, run: &Run) -> Result<Value> {
    let folder = home.path().join("runs").join(&run.id);
    let file = |name: &str| {
        serde_json::from_slice::<Value>(&std::fs::read(folder.join(name)).ok()?).ok().filter(Value::is_object)
    };
    let mut shown = match fund.record(&run.id)? {
        Some((mut record, head)) => {
            record["journal"] = json!(head);
            record
        }
        None => file(super::life::LAUNCH_FILE).unwrap_or_else(|| json!({"runId": run.id})),
    };
    if let Some(sealed) = fund.sealed(&run.id)? {
        shown["proposal"] = sealed.proposal;
        if let Some(ruling) = sealed.ruling {
            shown["ruling"] = json!(ruling);
        }
    } else if let Some(mut unsealed) = file("unsealed.json") {
        shown["proposal"] = unsealed["proposal"].take();
    }
    let listed = json!(run);
    for name in ["task", "mode", "startedAt", "finishedAt"] {
        shown[name] = listed[name].clone();
    }
    (shown["outcome"], shown["files"]) = (state(run).into(), folder.to_string_lossy().into());
    Ok(shown)
}

fn cancel(home: &Home, fund: &Fund, id: &str) -> Result<&'static str> {
    // A run that still waits for an account is not in the fund yet, so its id is checked by its form.
    if !id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') || id.is_empty() || !liveness::ring(home, id)? {
        return Err(Error::new(
            Code::NotRunning,
            format!("{id} is not running; it ended as {}", state(&fund.run(id)?)),
        ));
    }
    let asked = Instant::now();
    while liveness::is_alive(home, id) {
        if asked.elapsed() > LONGEST_CANCEL {
            return Err(Error::new(
                Code::Timeout,
                format!("{id} was asked to end and has not yet; see `aumos-supervisor runs show {id}`"),
            ));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(fund.run(id).map_or("cancelled", |run| state(&run)))
}
