//! One run, in order: check, lease, furnish, launch, watch, sweep, journal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use aumos_amp::invocation::Invocation;
use aumos_amp::{GATEWAY_NAME, Task, time};
use aumos_fund::{Outcome, Run};
use aumos_gateway::Session;
use aumos_home::credentials;
use aumos_home::packages;
use aumos_home::policy;
use aumos_home::{Code, Error, InstanceLock, Result};
use aumos_package::Package;
use aumos_plan::{Policy, Profile};
use aumos_runtimes::{Ready, Runtime, Setting, StdioServer};
use aumos_sandbox::{Account, CopyMode, Pool};
use aumos_vault::{ExposeSecret, Mask};
use serde_json::json;

use super::agent::{Agent, Inbox, Note};
use super::logs::Log;
use super::progress::{Event, Printer, Progress, Queue};
use super::servers::{self, Declared, Relay};
use super::stop::Stop;
use super::{DEFAULT_TIMEOUT, Job, Prepared, Report, book, environment, workspace};

/// What was known of a run when it was launched, for the day that its supervisor dies.
pub(super) const LAUNCH_FILE: &str = "launch.json";

/// Carries out a run. Every way in which it can end is in the report.
pub fn execute(job: Job, progress: Progress) -> Report {
    execute_as(aumos_fund::new_id("run"), job, progress)
}

pub(super) fn execute_as(run_id: String, job: Job, progress: Progress) -> Report {
    let _span = tracing::warn_span!("run", id = run_id).entered();
    let runtime = Runtime::of(&job.instance, &job.options.command);
    let printer = Printer::start(progress, &run_id, !matches!(runtime, Ok(Runtime::Vendor(_))));
    let mut report = Report::new(run_id);
    report.describe(&job.instance, runtime.map_or(&job.instance.runtime, |runtime| runtime.name().as_str()));
    let stop = Stop::listen(&job.home, &report.run_id);
    // A host may cancel the run as soon as it knows the id.
    progress.announce(&report.run_id);
    let ran =
        stop.and_then(|stop| Life::prepare(job, stop, printer.queue.clone())).and_then(|life| life.run(&mut report));
    if let Err(failure) = ran {
        report.fail(failure);
    }
    report
}

/// A run that has all that it needs, and has started nothing.
struct Life {
    job: Job,
    stop: Stop,
    progress: Queue,
    pool: Pool,
    package: Package,
    task: Task,
    policy: Policy,
    timeout: Duration,
    passed: BTreeMap<String, String>,
    ready: Ready,
    servers: Vec<Declared>,
    mask: Mask,
    /// The agent's first, then one for each server that holds a credential.
    accounts: Vec<Arc<Account>>,
    recipe_account: Option<Account>,
    _instance: InstanceLock,
}

impl Life {
    fn prepare(mut job: Job, stop: Stop, progress: Queue) -> Result<Self> {
        let pool = Pool::open()?;
        let passed = environment::passed(&job.options.pass_env)?;
        let instance_lock = lock_instance(&job, &stop, &progress)?;
        // It may have been configured or upgraded since it was looked up.
        job.instance = job.fund.instance(&job.instance.id)?;
        let package = packages::load(&job.home, &job.instance)?;
        let manager = package.manifest.manager(&job.instance.manager);
        let task = book::task(
            &job,
            manager
                .ok_or_else(|| Error::new(Code::BadPackage, "the package has lost its manager; install it again"))?,
        )?;

        let policy = policy::load(&job.operator, Profile::Agent)?;
        let longest = Duration::from_secs(policy.limits.seconds.into());
        let timeout = job
            .timeout
            .or(job.instance.timeout_seconds.map(Duration::from_secs))
            .unwrap_or(DEFAULT_TIMEOUT.min(longest));
        if timeout > longest {
            let message = format!(
                "the policy allows a timeout of {} at most (limits.seconds); shorten --timeout",
                time::format_duration(longest)
            );
            return Err(Error::new(Code::BadUsage, message));
        }
        let vault = credentials::vault(&job.operator)?;
        let secrets = if job.is_scratch() {
            credentials::of_tried(job.operator.site(), &job.instance, &package.manifest)?
        } else {
            credentials::of(&vault, &job.instance, &package.manifest)?
        };
        let servers = servers::declared(&package, &secrets)?;

        let has_recipes = workspace::needs_account(&package.manifest);
        let count = 1 + servers.iter().filter(|server| server.holds_credentials()).count() + usize::from(has_recipes);
        let mut accounts = lease(&pool, count, &stop, &progress)?;
        let recipe_account = if has_recipes { accounts.pop() } else { None };
        // After the wait for accounts, which a login might not have outlasted.
        let ready =
            Runtime::of(&job.instance, &job.options.command)?.get_ready(&job.operator, &pool, &passed, timeout)?;
        let mask = vault.mask()?.with(secrets.values().map(ExposeSecret::expose_secret)).with(ready.secrets());
        let accounts = accounts.into_iter().map(Arc::new).collect();
        Ok(Self {
            job,
            stop,
            progress,
            pool,
            package,
            task,
            policy,
            timeout,
            passed,
            ready,
            servers,
            mask,
            accounts,
            recipe_account,
            _instance: instance_lock,
        })
    }

    fn run(mut self, report: &mut Report) -> Result {
        let (account, runtime) = (self.accounts[0].clone(), self.ready.runtime.clone());
        let invocation = book::invocation(&self.job, self.task)?;
        let prepared = Prepared::new(&self.pool, time::format(invocation.as_of))?;
        report.describe(&self.job.instance, runtime.name().as_str());
        (report.as_of, report.account) = (Some(prepared.as_of.clone()), Some(account.name().into()));

        account.copy_package(self.package.directory(), CopyMode::Writable)?;
        let mut plan =
            prepared.furnish(&self.policy, &account, Some((runtime.name().as_str(), self.ready.program.as_ref())))?;
        environment::pass_into(&mut plan, &self.passed);
        self.mask = self.mask.with(environment::secrets_in(&plan));
        let (environment, inbox) = (environment::values(&plan), Inbox::new(self.progress.clone())?);
        let folder = self.job.home.path().join("runs").join(&report.run_id);

        let gateway_socket = account.layout().run.join("gateway.sock");
        let listener = account.listen(&gateway_socket)?;
        let mut servers = BTreeMap::from([(GATEWAY_NAME.to_owned(), self.bridge_to(&gateway_socket))]);
        let (mut relays, mut enforced_on_servers) = (Vec::new(), serde_json::Map::new());
        for declared in &self.servers {
            let entry = if declared.holds_credentials() {
                let relay = self.relay(declared, &self.accounts[1 + relays.len()], &prepared, &folder, &inbox)?;
                let mut enforced = json!(relay.confinement.enforced);
                enforced["account"] = relay.account.name().into();
                enforced_on_servers.insert(declared.name.clone(), enforced);
                let socket = account.layout().run.join(format!("server-{}.sock", relays.len()));
                relays.push(relay.serve(account.listen(&socket)?)?);
                self.bridge_to(&socket)
            } else {
                declared.command(&environment, &self.ourselves())
            };
            servers.insert(declared.name.clone(), entry);
        }
        account.write(
            &account.layout().run.join("mcp.json"),
            json!({"mcpServers": servers}).to_string().as_bytes(),
            CopyMode::ReadOnly,
        )?;
        let model = self.job.instance.model.as_deref();
        let start = self.ready.prepare(&Setting {
            account: &account,
            package: &self.package,
            model,
            servers: &servers,
            environment: &environment,
        })?;
        let confinement = account.confine(&plan)?;
        let mut enforced = json!(confinement.enforced);
        (enforced["passedEnv"], enforced["servers"]) =
            (self.passed.keys().cloned().collect(), enforced_on_servers.into());
        report.enforced = Some(enforced);

        self.stop.wait(&[], Duration::ZERO)?;
        let run = self.begin(report, &invocation)?;
        let watched = self.session(run, invocation, &folder, &inbox).and_then(|session| {
            let gateway = aumos_gateway::serve(session.clone(), listener, account.uid())
                .map_err(Error::io("start the gateway"))?;
            self.progress.say(Event::Launched { account: account.name().into(), runtime: runtime.name().as_str() });
            let agent = Agent::start(&account, &confinement, &runtime, start, &folder, &self.mask, &inbox)?;
            let ending = agent.watch(&self.stop, self.timeout);
            // From here on nothing is sealed, so a run that was cancelled stays cancelled.
            drop((gateway, relays));
            if ending.is_err() {
                agent.interrupt();
            }
            workspace::close(&session.workspace);
            Ok((agent, ending))
        });
        self.release();
        match watched.map_or_else(Some, |(agent, ending)| agent.verdict(ending)) {
            Some(trouble) => report.fail(trouble),
            None => report.outcome = Outcome::NoProposal,
        }
        self.finish(report, &inbox, &folder);
        Ok(())
    }

    fn ourselves(&self) -> String {
        self.pool.ourselves().path().to_string_lossy().into()
    }

    fn bridge_to(&self, socket: &Path) -> StdioServer {
        StdioServer {
            command: self.ourselves(),
            args: vec!["bridge".into(), socket.to_string_lossy().into()],
            ..StdioServer::default()
        }
    }

    fn relay(
        &self,
        declared: &Declared,
        account: &Arc<Account>,
        prepared: &Prepared,
        folder: &Path,
        inbox: &Inbox,
    ) -> Result<Relay> {
        account.copy_package(self.package.directory(), CopyMode::ReadOnly)?;
        let plan = prepared.furnish(&policy::load(&self.job.operator, Profile::Server)?, account, None)?;
        Ok(Relay {
            name: declared.name.clone(),
            account: account.clone(),
            confinement: account.confine(&plan)?,
            server: declared.command(&environment::values(&plan), &self.ourselves()),
            log: Log {
                path: folder.join(format!("server-{}.log", declared.name)),
                limit_mib: plan.limits.output_mib,
                mask: self.mask.clone(),
            },
            inbox: inbox.clone(),
        })
    }

    /// From here the run is on record, and whatever happens it gets an entry in the journal.
    fn begin(&self, report: &Report, invocation: &Invocation) -> Result<Run> {
        let folder = self.job.home.folder(PathBuf::from("runs").join(&report.run_id))?;
        let write = |name: &str, content: serde_json::Value| {
            std::fs::write(folder.join(name), content.to_string())
                .map_err(Error::io(format!("write {}", folder.join(name).display())))
        };
        let begun = write("invocation.json", json!(invocation)).and_then(|()| write(LAUNCH_FILE, report.record()));
        let begun = begun.and_then(|()| {
            Ok(self.job.fund.begin_run(&report.run_id, &self.job.instance, self.job.mode, invocation)?)
        });
        begun.inspect_err(|_| drop(std::fs::remove_dir_all(&folder)))
    }

    fn session(&mut self, run: Run, invocation: Invocation, folder: &Path, inbox: &Inbox) -> Result<Arc<Session>> {
        let (job, inbox) = (&self.job, inbox.clone());
        let vendors = aumos_home::data::vendors(&job.operator, &job.instance.portfolio);
        let vendors = if job.is_scratch() { vendors.with_cache_in(job.home.path()) } else { vendors };
        Ok(Arc::new(Session {
            book: book::open(job)?,
            workspace: workspace::open(job, &run, &self.package, &self.pool, self.recipe_account.take(), &vendors)?,
            vendors,
            run,
            instance: job.instance.clone(),
            manifest: self.package.manifest.clone(),
            invocation,
            fund: job.fund.clone(),
            mask: self.mask.clone(),
            folder: folder.into(),
            on_event: Box::new(move |event| inbox.send(Note::Gateway(event))),
        }))
    }

    fn release(&self) {
        for account in &self.accounts {
            if let Err(error) = account.release() {
                tracing::warn!(
                    "run account {} is not clean, and is not leased again until it is: {error}",
                    account.name()
                );
            }
        }
    }

    fn finish(&self, report: &mut Report, inbox: &Inbox, folder: &Path) {
        let mut learnt = inbox.learnt();
        report.usage = learnt.usage;
        if let Some(failure) = &mut report.failure {
            failure.message = self.mask.text(&failure.message).into();
        }
        if let Some(sealed) = learnt.sealed.take().or_else(|| self.job.fund.sealed(&report.run_id).ok().flatten()) {
            report.decide(sealed);
        } else if let Some((proposal, issues)) = learnt.refused.take() {
            // The report holds it too, so a disk that has no room for this loses nothing.
            let _ = std::fs::write(
                folder.join("unsealed.json"),
                json!({"proposal": proposal, "issues": issues}).to_string(),
            );
            report.proposal = Some(proposal);
        }
        match self.job.fund.finish_run(&report.run_id, report.outcome, report.record()) {
            Ok(head) => report.journal = Some(head),
            // The judgement is durable, and the next command will close the run.
            Err(error) if report.outcome == Outcome::Decided => {
                tracing::warn!("cannot journal the end of the run: {error}")
            }
            Err(error) => report.fail(Error::from(error)),
        }
    }
}

fn lock_instance(job: &Job, stop: &Stop, progress: &Queue) -> Result<InstanceLock> {
    let mut said = false;
    loop {
        match InstanceLock::take(&job.home, &job.instance) {
            Err(failure) if failure.code == Code::Busy && job.options.wait => {
                if !std::mem::replace(&mut said, true) {
                    progress.say(Event::Waiting { r#for: "instance" });
                }
                stop.wait(&[], Duration::from_millis(50))?;
            }
            taken => return taken,
        }
    }
}

fn lease(pool: &Pool, count: usize, stop: &Stop, progress: &Queue) -> Result<Vec<Account>> {
    let (mut said, mut cancelled) = (false, Ok(()));
    let leased = pool.lease(count, || {
        if !std::mem::replace(&mut said, true) {
            progress.say(Event::Waiting { r#for: "account" });
        }
        cancelled = stop.wait(&[], Duration::ZERO);
        cancelled.is_ok()
    });
    cancelled.and_then(|()| Ok(leased?))
}
