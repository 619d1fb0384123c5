//! The sixth stage: the gateway is served, and the agent runs.

use std::os::unix::net::UnixStream;
use std::sync::Arc;

use aumos_amp::invocation::Invocation;
use aumos_fund::Run;
use aumos_gateway::Session;
use aumos_gateway::book::Book;
use aumos_home::{Error, Result};

use super::confined::{Held, Launch};
use super::recorded::Recorded;
use crate::agent::{Agent, Outputs};
use crate::{Event, workspace};

pub(super) struct Running {
    /// A run that could not be launched is swept and journalled like any other.
    pub launched: Result<Launched>,
    pub held: Held,
}

pub(super) struct Launched {
    pub agent: Agent,
    pub gateway: aumos_gateway::Handle,
    pub relays: Vec<UnixStream>,
    pub session: Arc<Session>,
}

impl Recorded {
    pub fn launch(self) -> Running {
        let Self { run, launch, mut held } = self;
        Running { launched: held.launch(run, launch), held }
    }
}

impl Held {
    fn launch(&mut self, run: Run, launch: Launch) -> Result<Launched> {
        let Launch { invocation, gateway_listener, confinement, start, relays } = launch;
        let session = self.open_session(run, invocation)?;
        let (checked, account) = (&self.checked, &self.accounts.agent);

        let inbox = self.inbox.clone();
        let on_call = Box::new(move |call| inbox.note_call(call));
        let served = aumos_gateway::serve_observed(session.clone(), gateway_listener, account.uid(), on_call);
        let gateway = served.map_err(Error::io("start the gateway"))?;

        checked.job.events.send(Event::Launched { account: account.name().into(), runtime: checked.runtime.name() });
        let reader = checked.job.request.on_output.clone();
        let meter = self.vendor.as_ref().map(|vendor| vendor.meter.clone());
        let outputs = Outputs { folder: &self.folder, mask: &checked.mask, inbox: &self.inbox, meter, reader };
        let agent = Agent::start(
            account,
            &confinement,
            &checked.runtime,
            start,
            outputs,
            self.accounts.limits.clone(),
            checked.timeout,
        )?;

        Ok(Launched { agent, gateway, relays, session })
    }

    fn open_session(&mut self, run: Run, invocation: Invocation) -> Result<Arc<Session>> {
        let checked = &self.checked;
        let job = &checked.job;

        let vendors = job.vendors();
        let recipe_account = self.accounts.recipes.take();
        let workspace = workspace::open(job, &run, &checked.package, &checked.pool, recipe_account, &vendors)?;

        let inbox = self.inbox.clone();
        Ok(Arc::new(Session {
            book: Book::default(),
            workspace,
            vendors,
            run,
            instance: job.instance.clone(),
            manifest: checked.package.manifest.clone(),
            invocation,
            fund: job.fund.clone(),
            mask: checked.mask.clone(),
            folder: self.folder.clone(),
            on_event: Box::new(move |event| inbox.note_gateway(event)),
        }))
    }
}
