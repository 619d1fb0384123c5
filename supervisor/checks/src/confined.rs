//! A leased account under a policy, for trying things in. It is set up by the same code as a run's.

use std::fmt;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use aumos_amp::time;
use aumos_broker::{Broker, Rules};
use aumos_home::{Error, Home, Result};
use aumos_plan::{NetworkMode, Policy};
use aumos_run::Prepared;
use aumos_sandbox::{Account, Command, Confinement, Egress, Exit, Pool, Program, probe};
use nix::errno::Errno;

const LONGEST_ATTEMPT: Duration = Duration::from_secs(60);

/// The name of a runtime, and its program if it has one.
type Runtime<'a> = Option<(&'a str, Option<&'a Program>)>;

pub(crate) struct Confined {
    pub account: Arc<Account>,
    pub confinement: Confinement,
    /// Absent under a policy that allows no socket, and on a machine that cannot have one.
    pub broker: Option<Broker>,
    ourselves: Program,
}

/// What came of a probe's attempt.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Attempted {
    Worked,
    Refused(Errno),
    /// The probe itself went wrong, in these words.
    Broken(String),
}

impl Attempted {
    /// A probe prints 0, or the number of its error.
    pub fn from_output(printed: &str) -> Self {
        match printed.trim().parse() {
            Ok(0) => Self::Worked,
            Ok(errno) => Self::Refused(Errno::from_raw(errno)),
            Err(_) => Self::Broken(printed.trim().into()),
        }
    }
}

impl fmt::Display for Attempted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Worked => f.write_str("it worked"),
            Self::Refused(errno) => write!(f, "{errno:?}"),
            Self::Broken(why) => f.write_str(why),
        }
    }
}

impl Confined {
    pub fn lease(home: &Home, pool: &Pool, policy: &Policy, runtime: Runtime) -> Result<Self> {
        Self::new(home, pool, pool.lease(1, || true)?.remove(0), policy, runtime)
    }

    pub fn new(home: &Home, pool: &Pool, account: Account, policy: &Policy, runtime: Runtime) -> Result<Self> {
        let mut plan = Prepared::new(home, pool, time::format(time::now()))?.furnish(policy, &account, runtime)?;
        // A probe asks what the kernel allows. Only a runtime is tried as a run would start it.
        if runtime.is_none() {
            aumos_preload::leave_out(&mut plan);
        }

        // As for an instance whose network is the default.
        let has_sockets = plan.syscalls.values().any(|rule| rule.calls.contains("connect"));
        let level = if has_sockets { account.network_level(&plan)? } else { None };
        let starting = || Error::io("start the network broker");
        let broker = level.map(|level| Broker::new(home.site().outbound().clone(), level, drop));
        let mut broker = broker.transpose().map_err(starting())?;
        let (plan, egress) = match &mut broker {
            Some(broker) => broker.attach(Rules::new(policy, NetworkMode::Web), plan).map_err(starting())?,
            None => (plan, Egress::Open),
        };

        let confinement = account.confine_with(&plan, egress)?;
        Ok(Self { confinement, broker, account: account.into(), ourselves: pool.ourselves().clone() })
    }

    pub fn probe_command<'a>(&self, attempt: &str, target: &str) -> Command<'a> {
        Command::new(self.ourselves.path(), &self.account.layout().home).args([probe::ARGUMENT, attempt, target])
    }

    pub fn probe(&self, attempt: &str, target: &str) -> Result<Attempted> {
        let output = self.output(self.probe_command(attempt, target))?;
        Ok(output.map_or_else(Attempted::Broken, |printed| Attempted::from_output(&printed)))
    }

    /// What `program` prints, or how it failed.
    pub fn ask(&self, program: &Path, args: &[&str]) -> Result<std::result::Result<String, String>> {
        self.output(Command::new(program, &self.account.layout().home).args(args.iter().copied()))
    }

    /// For a program that writes less than a pipe holds.
    fn output(&self, command: Command) -> Result<std::result::Result<String, String>> {
        let (from, to) = aumos_sandbox::pipe().map_err(Error::io("make a pipe"))?;
        let child = self.account.spawn(&self.confinement, command.descriptor(1, &to).descriptor(2, &to))?;
        drop(to);
        let Some(exit) = child.wait_timeout(LONGEST_ATTEMPT) else { return Ok(Err("it did not finish".into())) };

        let mut said = [0; 1024];
        let count = (&from).read(&mut said).unwrap_or(0);
        let said = String::from_utf8_lossy(&said[..count]).trim().to_owned();
        Ok(if exit == Exit::Code(0) { Ok(said) } else { Err(format!("it {exit}. {said}").trim_end().into()) })
    }
}
