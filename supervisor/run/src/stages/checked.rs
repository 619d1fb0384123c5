//! The second stage: the instance's package, policy and secrets are found and in order.

use std::collections::BTreeMap;
use std::time::Duration;

use aumos_amp::{Task, time};
use aumos_fund::Mode;
use aumos_home::access::Access;
use aumos_home::controls::Controls;
use aumos_home::{Code, Error, InstanceLock, Result, credentials, packages, policy};
use aumos_package::Package;
use aumos_plan::{Policy, Profile};
use aumos_runtimes::Runtime;
use aumos_sandbox::Pool;
use aumos_vault::{ExposeSecret, Mask};

use super::locked::Locked;
use crate::budgets::Budgets;
use crate::job::Job;
use crate::servers::{self, Declared};
use crate::{Report, environment, question, selftest_stamp};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(4 * 3600);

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
    pub access: Access,
    pub timeout: Duration,
    /// The variables of `--pass-env`, with their values.
    pub passed: BTreeMap<String, String>,
    pub servers: Vec<Declared>,
    /// The secrets that this run could meet, which are kept out of all that it leaves. Later stages add theirs.
    pub mask: Mask,
}

impl Locked {
    pub fn check(self, _report: &mut Report) -> Result<Checked> {
        let Self { job, instance_lock } = self;
        let runtime = Runtime::of(&job.instance, &job.request.command)?;
        let pool = job.operator.pool()?;
        selftest_stamp::require(&job.operator, &pool)?;
        let passed = environment::passed(job.operator.site(), &job.request.pass_env)?;

        let package = packages::load(&job.home, &job.instance)?;
        let lost = || Error::new(Code::BadPackage, "the package has lost its manager; install it again");
        let manager = package.manifest.manager(&job.instance.manager).ok_or_else(lost)?;
        let task = question::task(&job, manager)?;

        let policy = policy::load(&job.operator, Profile::Agent)?;
        let timeout = timeout(&job, &policy)?;

        let controls = Controls::of(&job.fund, &job.instance)?;
        let access = Access::of(&job.operator, &policy, &package, &job.instance, controls)?;
        access.check_accounts()?;
        if runtime.name().vendor().is_some() {
            Budgets::of(&job, &access.controls).allow_start(&job.operator)?;
        }
        if job.mode() == Mode::Live {
            job.fund.declare(&job.instance.id, manager)?;
        }

        let vault = credentials::vault(&job.operator)?;
        let secrets = if job.is_scratch() {
            credentials::of_tried(job.operator.site(), &job.instance, &package.manifest)?
        } else {
            credentials::of(&vault, &job.instance, &package.manifest)?
        };
        let servers = servers::declared(&package.manifest, &access, &secrets)?;
        let mask = Mask::default().with(secrets.values().map(ExposeSecret::expose_secret));

        Ok(Checked {
            job,
            pool,
            package,
            runtime,
            task,
            policy,
            access,
            timeout,
            passed,
            servers,
            mask,
            _instance_lock: instance_lock,
        })
    }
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
