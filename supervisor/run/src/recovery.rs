//! Closes the runs whose supervisor died.

use std::path::{Path, PathBuf};

use aumos_amp::RunId;
use aumos_fund::{Fund, Outcome};
use aumos_home::{Code, Error, Home, Result};

use crate::history;
use crate::liveness::{self, LiveMark};

/// Whether a supervisor of this state directory was killed. It opens no database, so every command can afford to ask.
pub fn has_orphans(state: &Path) -> bool {
    !liveness::dead_marks(state).is_empty()
}

/// Journals the end of each run whose supervisor died.
pub fn recover(home: &Home, fund: &Fund) -> Result {
    let dead_marks = liveness::dead_marks(home.path());

    for run in fund.unfinished_runs()?.iter().filter(|run| !liveness::is_alive(home, &run.id)) {
        let mut report = history::unfinished(home, fund, run)?;
        match fund.sealed(&run.id)? {
            Some(sealed) => report.decide(sealed),
            None => {
                let message = "the supervisor died, or the machine stopped, before the run ended";
                report.fail(Error::new(Code::Interrupted, message));
            }
        }
        fund.finish_run(&run.id, Outcome::Failed, report.record())?;
    }

    if !dead_marks.is_empty() {
        tidy_accounts(home, &dead_marks);
    }
    Ok(())
}

/// Keepers clean up after a dead supervisor. This is for one that was killed with it.
fn tidy_accounts(home: &Home, dead_marks: &[PathBuf]) {
    // If this process is killed in its turn, its own mark has the next command start again.
    let _tidying = LiveMark::create(home, &RunId::generate());
    for path in dead_marks {
        let _ = std::fs::remove_file(path);
    }

    if let Err(error) = home.pool().and_then(|pool| Ok(pool.tidy()?)) {
        tracing::warn!("cannot check the run accounts: {error}");
    }
}
