//! A leased account under a policy, for trying things in. It is set up by the same code as a run's.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use aumos_amp::time;
use aumos_home::{Error, Result};
use aumos_plan::Policy;
use aumos_run::Prepared;
use aumos_sandbox::{Account, Command, Confinement, Exit, Pool, Program, probe};

const LONGEST_ATTEMPT: Duration = Duration::from_secs(60);

pub struct Confined {
    pub account: Arc<Account>,
    pub confinement: Confinement,
    ourselves: Program,
}

impl Confined {
    pub fn lease(pool: &Pool, policy: &Policy, runtime: Option<(&str, Option<&Program>)>) -> Result<Self> {
        Self::new(pool, pool.lease(1, || true)?.remove(0), policy, runtime)
    }

    pub fn new(
        pool: &Pool,
        account: Account,
        policy: &Policy,
        runtime: Option<(&str, Option<&Program>)>,
    ) -> Result<Self> {
        let plan = Prepared::new(pool, time::format(time::now()))?.furnish(policy, &account, runtime)?;
        Ok(Self { confinement: account.confine(&plan)?, account: account.into(), ourselves: pool.ourselves().clone() })
    }

    pub fn probe_command<'a>(&self, attempt: &str, target: &str) -> Command<'a> {
        Command::new(self.ourselves.path(), &self.account.layout().home).args([probe::ARGUMENT, attempt, target])
    }

    /// `0` if the attempt worked, its errno if it did not, and otherwise what went wrong.
    pub fn probe(&self, attempt: &str, target: &str) -> Result<String> {
        Ok(self.output(self.probe_command(attempt, target))?.unwrap_or_else(|why| why))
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
