//! The first stage: the instance is locked, and its package, policy and secrets are found and in order.

use std::collections::BTreeMap;
use std::time::Duration;

use aumos_amp::{Task, time};
use aumos_home::{Code, Error, InstanceLock, Result, credentials, packages, policy};
use aumos_package::Package;
use aumos_plan::{Policy, Profile};
use aumos_runtimes::Runtime;
use aumos_sandbox::Pool;
use aumos_vault::{ExposeSecret, Mask};

use crate::job::Job;
use crate::servers::{self, Declared};
use crate::{Event, Report, WaitingFor, environment, question, selftest_stamp};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(4 * 3600);
const LOCK_RETRY: Duration = Duration::from_millis(50);

/// Every later stage keeps this one, for what was found and for the lock.
pub(super) struct Checked {
    /// Dropped before the job, whose mark says that the run is alive.
    _instance_lock: InstanceLock,
    pub job: Job,
    pub pool: Pool,
    pub package: Package,
    pub runtime: Runtime,
    pub task: Task,
    pub policy: Policy,
    pub timeout: Duration,
    /// The variables of `--pass-env`, with their values.
    pub passed: BTreeMap<String, String>,
    pub servers: Vec<Declared>,
    /// The secrets that are kept out of the run's logs. Later stages add theirs.
    pub mask: Mask,
}

impl Checked {
    pub fn new(mut job: Job, report: &mut Report) -> Result<Self> {
        describe(&job, report)?;
        let pool = job.operator.pool()?;
        selftest_stamp::require(&job.operator, &pool)?;
        let passed = environment::passed(job.operator.site(), &job.request.pass_env)?;

        // It may have been configured or upgraded while the lock was waited for.
        let instance_lock = lock_instance(&job)?;
        job.instance = job.fund.instance(&job.instance.id)?;
        let runtime = describe(&job, report)?;

        let package = packages::load(&job.home, &job.instance)?;
        let lost = || Error::new(Code::BadPackage, "the package has lost its manager; install it again");
        let manager = package.manifest.manager(&job.instance.manager).ok_or_else(lost)?;
        let task = question::task(&job, manager)?;

        let policy = policy::load(&job.operator, Profile::Agent)?;
        let timeout = timeout(&job, &policy)?;

        let vault = credentials::vault(&job.operator)?;
        let secrets = if job.is_scratch() {
            credentials::of_tried(job.operator.site(), &job.instance, &package.manifest)?
        } else {
            credentials::of(&vault, &job.instance, &package.manifest)?
        };
        let servers = servers::declared(&package, &secrets)?;
        let mask = vault.mask()?.with(secrets.values().map(ExposeSecret::expose_secret));

        Ok(Self {
            job,
            pool,
            package,
            runtime,
            task,
            policy,
            timeout,
            passed,
            servers,
            mask,
            _instance_lock: instance_lock,
        })
    }
}

/// Says in the report what is about to run, and returns its runtime.
fn describe(job: &Job, report: &mut Report) -> Result<Runtime> {
    report.describe(&job.instance);
    let runtime = Runtime::of(&job.instance, &job.request.command)?;
    report.runtime = Some(runtime.name());
    Ok(runtime)
}

fn lock_instance(job: &Job) -> Result<InstanceLock> {
    let is_busy = |taken: &Result<InstanceLock>| taken.as_ref().is_err_and(|error| error.code == Code::Busy);
    let mut taken = InstanceLock::take(&job.home, &job.instance);
    if is_busy(&taken) && job.request.wait {
        job.events.send(Event::Waiting { r#for: WaitingFor::Instance });
        while is_busy(&taken) {
            job.cancellation.wait(&[], LOCK_RETRY)?;
            taken = InstanceLock::take(&job.home, &job.instance);
        }
    }
    taken
}

fn timeout(job: &Job, policy: &Policy) -> Result<Duration> {
    let longest = Duration::from_secs(policy.limits.seconds.into());
    let asked = job.request.timeout.or(job.instance.timeout_seconds.map(Duration::from_secs));
    let timeout = asked.unwrap_or(DEFAULT_TIMEOUT.min(longest));
    if timeout > longest {
        let longest = time::format_duration(longest);
        let message = format!("the policy allows a timeout of {longest} at most (limits.seconds); shorten --timeout");
        return Err(Error::new(Code::BadUsage, message));
    }
    Ok(timeout)
}
