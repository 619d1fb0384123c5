//! The third stage: the run holds all of its accounts, its runtime is ready to start, and its question is put.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use aumos_amp::invocation::Invocation;
use aumos_home::controls::TokenPlace;
use aumos_home::{Error, Result};
use aumos_runtimes::{Ready, TokenNeed};
use aumos_sandbox::{Account, RunLimits, SharedFolder};

use super::checked::Checked;
use crate::servers::shared_package;
use crate::{Event, WaitingFor, question};

pub(super) struct Leased {
    pub accounts: Accounts,
    pub ready: Ready,
    pub invocation: Invocation,
    pub checked: Checked,
}

pub(super) struct Accounts {
    pub agent: Arc<Account>,
    /// One for each server that holds a credential, by the server's name.
    pub servers: BTreeMap<String, Arc<Account>>,
    /// Holds the one copy of the package that they all read, where they do not each need their own.
    pub servers_package: Option<SharedFolder>,
    /// The workspace takes this one over, and releases it when it closes.
    pub recipes: Option<Account>,
    /// The deadline, memory and processes that they all share.
    pub limits: Arc<RunLimits>,
}

impl Checked {
    pub fn lease(mut self) -> Result<Leased> {
        // The fund is read while the keepers start, which takes as long.
        let mut asked = None;
        let accounts = self.lease_accounts(|| asked = Some(question::invocation(&self.job, self.task)))?;

        // After the wait for accounts, which a login might not have outlasted.
        let mut has_waited = false;
        let ready = self.get_ready(&mut has_waited)?;
        self.mask = self.mask.with(ready.secrets());

        let invocation = asked.filter(|_| !has_waited).unwrap_or_else(|| question::invocation(&self.job, self.task))?;
        Ok(Leased { accounts, ready, invocation, checked: self })
    }

    fn get_ready(&self, has_waited: &mut bool) -> Result<Ready> {
        let keep_waiting = &mut |moment| {
            if !std::mem::replace(has_waited, true) {
                self.job.events.send(Event::Waiting { r#for: WaitingFor::Login });
            }
            self.job.keep_waiting(WaitingFor::Login, moment)
        };
        let need = match self.access.controls.token {
            TokenPlace::Inside => TokenNeed::Inside { timeout: self.timeout, keep_waiting },
            _ => TokenNeed::Outside,
        };
        self.runtime.clone().get_ready(&self.job.operator, &self.pool, &self.passed, need)
    }

    /// All at once, so that two runs never wait for each other while each holds a part of what it needs.
    fn lease_accounts(&self, meanwhile: impl FnMut()) -> Result<Accounts> {
        let apart = self.access.servers.iter().filter(|(_, server)| server.own_account);
        let server_names = Vec::from_iter(apart.map(|(name, _)| name.clone()));

        let (mut has_said, mut may_wait) = (false, Ok(()));
        let keep_waiting = || {
            if !std::mem::replace(&mut has_said, true) {
                self.job.events.send(Event::Waiting { r#for: WaitingFor::Account });
            }
            may_wait = self.job.keep_waiting(WaitingFor::Account, Duration::ZERO);
            may_wait.is_ok()
        };
        let leased = self.pool.lease_while(self.access.accounts, keep_waiting, meanwhile);
        may_wait?;

        let leased = leased?;
        let tally =
            tempfile::tempfile_in(self.job.home.path()).map_err(Error::io("make a file for the run's limits"))?;
        let limits = Arc::new(RunLimits::impose(&Vec::from_iter(&leased), &self.policy.limits, tally)?);

        let mut leased = leased.into_iter();
        let agent = Arc::new(leased.next().expect("the pool leases as many as were asked for"));
        let mut servers = Vec::from_iter(leased.by_ref().take(server_names.len()));
        let servers_package = shared_package::offer(&self.job, &self.pool, &self.package, &mut servers);
        let servers = server_names.into_iter().zip(servers.into_iter().map(Arc::new)).collect();
        Ok(Accounts { agent, servers, servers_package, recipes: leased.next(), limits })
    }
}

impl Accounts {
    /// Ends every process of the agent and the servers, and wipes their folders.
    pub fn sweep(&self) {
        for account in std::iter::once(&self.agent).chain(self.servers.values()) {
            if let Err(error) = account.release() {
                let name = account.name();
                tracing::warn!("run account {name} is not clean, and is not leased again until it is: {error}");
            }
        }
    }
}
