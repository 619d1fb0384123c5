//! The fifth stage: the run is on record. From here nothing fails, and whatever happens gets an entry in the journal.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;

use aumos_fund::Run;
use aumos_home::{Error, Result};
use serde_json::{Value, json};

use super::confined::{Confined, Held, Launch};
use crate::Report;
use crate::history::LAUNCH_FILE;

pub(super) struct Recorded {
    pub run: Run,
    pub launch: Launch,
    pub held: Held,
}

impl Confined {
    pub fn record(self, report: &Report) -> Result<Recorded> {
        let job = &self.held.checked.job;
        job.cancellation.check()?;

        // Nothing in the folder is synced, so its name need not be. A run that could not be recorded leaves none.
        let folder = self.held.folder.clone();
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&folder);
        made.map_err(Error::io(format!("create {}", folder.display())))?;
        let run = self.begin(report).inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))?;

        job.events.keep_story_in(&folder);
        Ok(Recorded { run, launch: self.launch, held: self.held })
    }

    fn begin(&self, report: &Report) -> Result<Run> {
        let write = |name: &str, content: Value| {
            let path = self.held.folder.join(name);
            std::fs::write(&path, content.to_string()).map_err(Error::io(format!("write {}", path.display())))
        };
        write("invocation.json", json!(self.launch.invocation))?;
        write(LAUNCH_FILE, report.record())?;

        let job = &self.held.checked.job;
        Ok(job.fund.begin_run(&report.run_id, &job.instance, job.mode(), &self.launch.invocation)?)
    }
}
