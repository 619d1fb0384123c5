//! The first stage: no other run of the instance is under way, and none can start.

use std::time::Duration;

use aumos_home::{Code, Error, InstanceLock, Result};
use aumos_runtimes::Runtime;

use crate::job::Job;
use crate::{Book, Event, PastRun, Report, WaitingFor, Warning, WarningCode, recover};

const LOCK_RETRY: Duration = Duration::from_millis(50);

pub(super) struct Locked {
    pub instance_lock: InstanceLock,
    pub job: Job,
}

impl Locked {
    pub fn new(mut job: Job, report: &mut Report) -> Result<Self> {
        describe(&job, report);
        let instance_lock = lock_instance(&job)?;

        // It may have been configured or upgraded while the lock was waited for.
        job.instance = job.fund.instance(&job.instance.id)?;
        describe(&job, report);
        Ok(Self { instance_lock, job })
    }

    /// For a request that is to be answered once: the report of the run that has answered it already.
    pub fn first_answer(&self) -> Result<Option<Report>> {
        let job = &self.job;
        let invocation = match &job.request.book {
            _ if !job.request.once => return Ok(None),
            Book::Host(invocation) => invocation,
            _ => return Err(Error::new(Code::BadUsage, "only a host's own invocation can be answered once")),
        };

        // The attempt that held the lock may have died between its seal and its end.
        recover(&job.home, &job.fund)?;
        let Some(answered) = job.fund.answered(&job.instance.id, invocation)? else { return Ok(None) };

        let mut report = PastRun::of(&job.home, &job.fund, answered.run)?.report;
        if !answered.is_same_document {
            let message = format!(
                "this is the result of {}, which was asked something else under the same invocationId; \
                 give a new question a new id",
                report.run_id
            );
            job.warn(&mut report, Warning::new(WarningCode::InvocationDiffers, message));
        }
        Ok(Some(report))
    }
}

/// Says in the report what is about to run.
fn describe(job: &Job, report: &mut Report) {
    report.describe(&job.instance);
    report.runtime = Runtime::of(&job.instance, &job.request.command).ok().map(|runtime| runtime.name());
    report.invocation_id = job.given_invocation().map(|invocation| invocation.invocation_id.clone());
}

fn lock_instance(job: &Job) -> Result<InstanceLock> {
    let is_busy = |taken: &Result<InstanceLock>| taken.as_ref().is_err_and(|error| error.code == Code::Busy);
    let mut taken = InstanceLock::take(&job.home, &job.instance);
    if is_busy(&taken) && (job.request.wait || job.request.once) {
        job.events.send(Event::Waiting { r#for: WaitingFor::Instance });
        while is_busy(&taken) {
            job.keep_waiting(WaitingFor::Instance, LOCK_RETRY)?;
            taken = InstanceLock::take(&job.home, &job.instance);
        }
    }
    taken
}
