//! A run's stages. Each consumes the one before it, so a run that skipped a step would not compile.

mod checked;
mod confined;
mod leased;
mod locked;
mod recorded;
mod running;
mod swept;

use aumos_home::Result;

use self::locked::Locked;
use crate::Report;
use crate::job::Job;

/// Fills in `report` as the run goes. An error means that nothing was started, and nothing is on record.
pub(crate) fn carry_out(job: Job, report: &mut Report) -> Result {
    let locked = Locked::new(job, report)?;
    if let Some(first) = locked.first_answer()? {
        *report = first;
        return Ok(());
    }

    let recorded = locked.check(report)?.lease()?.confine(report)?.record(report)?;
    recorded.launch().sweep().journal(report);
    Ok(())
}
