//! One step of the service: read what changed, fire what is due, and start runs and chores on threads of their own.
//! All state lives here, on the loop's thread, and the others report back by message.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use aumos_amp::manifest::Vendor;
use aumos_fund::Fund;
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Home, Result};
use aumos_run::recipes;
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal;

use crate::child::ChildHandle;
use crate::ended::EndedRun;
use crate::roster::{self, Roster};
use crate::scheduler::{Ending, Scheduler};
use crate::settings::Settings;
use crate::state::State;
use crate::timer::Timer;
use crate::watched_file::WatchedFile;
use crate::woken_run::WokenRun;
use crate::{chores, hook};

const MARKET_PERIOD: SignedDuration = SignedDuration::from_mins(5);
/// After a command has changed the fund, as an import of prices does, they are looked at this soon.
const MARKET_AFTER_CHANGE: SignedDuration = SignedDuration::from_secs(3);
const LOGIN_PERIOD: SignedDuration = SignedDuration::from_hours(3);
const LOGIN_WHILE_BROKEN: SignedDuration = SignedDuration::from_mins(10);
/// Only a catalogue that is a day old is fetched, so this is also how soon a failed fetch is tried again.
const CATALOGUES_PERIOD: SignedDuration = SignedDuration::from_hours(1);
/// How often to see whether a backup is due, and so how soon a failed one is tried again.
const BACKUP_PERIOD: SignedDuration = SignedDuration::from_mins(10);
const PRUNING_PERIOD: SignedDuration = SignedDuration::from_hours(24);
/// The service's own runs are looked at as they end. This is for what other runs left.
const TASKS_PERIOD: SignedDuration = SignedDuration::from_mins(30);
const HOOK_RETRY: SignedDuration = SignedDuration::from_mins(5);

pub enum Message {
    Stop,
    RunEnded(EndedRun),
    MarketWalked { unchecked: BTreeMap<String, String> },
    LoginsRenewed { faults: BTreeMap<String, String> },
    CataloguesRefreshed,
    Pruned,
    BackedUp,
    TasksResumed,
    HookCalled { notice: Box<Notice>, result: std::result::Result<(), String> },
    Panicked(Box<dyn Any + Send>),
}

pub struct Engine {
    home: Home,
    fund: Arc<Fund>,
    settings: Settings,
    sender: Sender<Message>,
    scheduler: Scheduler,
    roster: Roster,
    state: State,
    /// What is on the disk, to know when it needs writing.
    stored: State,
    /// It changes whenever another process writes to the fund.
    fund_version: i64,
    /// Nothing is due before this, unless the fund changes.
    quiet_until: Timestamp,
    prices_may_be_new: bool,
    notices_file: WatchedFile,
    has_new_notices: bool,
    /// By instance id.
    runs: BTreeMap<String, ChildHandle>,
    /// The ids of the instances that may have unfinished tasks.
    may_have_tasks: BTreeSet<String>,
    /// Whose tasks are being finished. It is one instance at a time, since they take every core.
    resuming: Option<(String, ChildHandle)>,
    tasks: Timer,
    market: Timer,
    logins: Timer,
    catalogues: Timer,
    pruning: Timer,
    backups: Timer,
    hook: Timer,
}

impl Engine {
    pub fn start(home: Home, settings: Settings, sender: Sender<Message>) -> Result<Self> {
        let (state, fund) = (State::load(&home)?, home.open_fund()?);
        Ok(Self {
            fund_version: fund.data_version()?,
            fund: Arc::new(fund),
            scheduler: Scheduler::new(settings.limits(), state.instances.clone()),
            notices_file: WatchedFile::new(home.notices_file()),
            has_new_notices: true,
            stored: state.clone(),
            state,
            home,
            settings,
            sender,
            roster: Roster::default(),
            quiet_until: Timestamp::MIN,
            prices_may_be_new: false,
            runs: BTreeMap::new(),
            may_have_tasks: BTreeSet::new(),
            resuming: None,
            tasks: Timer::every(TASKS_PERIOD),
            market: Timer::every(MARKET_PERIOD),
            logins: Timer::every(LOGIN_PERIOD),
            catalogues: Timer::every(CATALOGUES_PERIOD),
            pruning: Timer::every(PRUNING_PERIOD),
            backups: Timer::every(BACKUP_PERIOD),
            hook: Timer::every(HOOK_RETRY),
        })
    }

    pub fn adopt(&mut self, settings: Settings) {
        tracing::info!("settings read again");
        self.scheduler.limits = settings.limits();
        (self.settings, self.quiet_until) = (settings, Timestamp::MIN);
        [&mut self.hook, &mut self.pruning, &mut self.backups, &mut self.logins].into_iter().for_each(Timer::make_due);
    }

    /// Whether the process could end without cutting anything short. A renewal cut short could lose the login.
    pub fn is_idle(&self) -> bool {
        self.runs.is_empty() && self.resuming.is_none() && !self.logins.is_busy() && !self.hook.is_busy()
    }

    pub fn signal_children(&self, signal: Signal) {
        let resuming = self.resuming.iter().map(|(_, child)| child);
        self.runs.values().chain(resuming).for_each(|child| child.signal(signal));
    }

    /// With nothing to do, this costs a look at one file, and one query that reads no table.
    pub fn step(&mut self) -> Result {
        let now = self.fund.now();
        let woken = self.wake_whoever_is_due(now);
        // Also where that failed, so that the hook still hears what it has to.
        self.resume_tasks(now);
        self.start_chores(now);
        self.back_up(now);
        let collected = self.collect_notices();
        self.call_hook(now);
        woken.and(collected)
    }

    fn wake_whoever_is_due(&mut self, now: Timestamp) -> Result {
        let version = self.fund.data_version()?;
        if std::mem::replace(&mut self.fund_version, version) != version {
            (self.quiet_until, self.prices_may_be_new) = (Timestamp::MIN, true);
        }
        if now >= self.quiet_until {
            self.take_stock(now)?;
            self.start_runs(now)?;
            self.plan_ahead(now)?;
        }
        Ok(())
    }

    fn take_stock(&mut self, now: Timestamp) -> Result {
        aumos_run::recover(&self.home, &self.fund)?;
        // Plans come first, so that one which falls due with a tick is in that tick's run.
        self.fund.fire_timed_plans()?;

        let vendors = self.vendors();
        self.roster = Roster::read(&self.fund)?;
        if self.vendors() != vendors {
            self.logins.make_due();
        }

        self.scheduler.observe(now, self.roster.managers());
        for ended in roster::orphans(&self.home, &self.fund, &self.scheduler, |id| self.runs.contains_key(id))? {
            self.settle(ended);
        }
        roster::credit_runs_by_hand(&self.fund, &mut self.scheduler)?;
        self.scheduler.observe(now, self.roster.managers());
        self.roster.wake_limit_notices(&self.scheduler, now).for_each(|notice| self.home.raise(notice));
        self.announce_orders()?;
        self.announce_head()
    }

    fn start_runs(&mut self, now: Timestamp) -> Result {
        let due = self.scheduler.start_due(now);
        // A run that a restart would not know of could be doubled, so none starts before it is on the disk.
        if let Err(failure) = self.store() {
            due.iter().for_each(|(id, _)| self.scheduler.finish(id, now, Ending::Interrupted));
            return Err(failure);
        }

        for (id, cause) in due {
            // The run takes its instance's tasks over.
            let resumer = self.resuming.as_ref().filter(|(resumed, _)| *resumed == id);
            if let Some((_, child)) = resumer {
                child.signal(Signal::SIGTERM);
            }

            let run = WokenRun {
                waits_for_instance: resumer.is_some(),
                home: self.home.clone(),
                fund: Arc::clone(&self.fund),
                instance: self.roster.instances[&id].clone(),
                cause,
                events: self.roster.events(&id).into(),
                pass_env: self.settings.pass_env.clone(),
            };
            let child = self.runs.entry(id).or_default().clone();
            self.in_background(move || Message::RunEnded(run.carry_out(&child)));
        }
        Ok(())
    }

    fn plan_ahead(&mut self, now: Timestamp) -> Result {
        // An earlier service's run that is still ending may die without touching the fund.
        let awaits_orphan = self.scheduler.attempts().count() > self.runs.len();
        let due = [self.scheduler.next_start(), self.fund.next_plan_time()?, awaits_orphan.then_some(now)];
        self.quiet_until = due.into_iter().flatten().min().unwrap_or(Timestamp::MAX);
        Ok(())
    }

    fn resume_tasks(&mut self, now: Timestamp) {
        if self.tasks.start(now) {
            self.may_have_tasks.extend(self.roster.instances.keys().cloned());
            self.tasks.done();
        }

        while self.resuming.is_none()
            && let Some(id) = self.may_have_tasks.pop_first()
        {
            let at_rest =
                self.roster.instances.get(&id).filter(|instance| !instance.paused && !self.runs.contains_key(&id));
            let Some(instance) = at_rest.filter(|instance| recipes::has_paused_tasks(&self.home, instance)) else {
                continue;
            };

            let (home, instance, child) = (self.home.clone(), instance.clone(), ChildHandle::default());
            self.resuming = Some((id, child.clone()));
            self.in_background(move || {
                chores::finish_tasks(&home, &instance, &child);
                Message::TasksResumed
            });
        }
    }

    fn start_chores(&mut self, now: Timestamp) {
        // Every run changes the fund all the time, and that is no reason to keep asking vendors for prices.
        let is_prompted = self.prices_may_be_new && self.fund.unfinished_runs().is_ok_and(|runs| runs.is_empty());
        if self.market.start(now) || (is_prompted && self.market.start_after(MARKET_AFTER_CHANGE, now)) {
            self.prices_may_be_new = false;
            let fund = Arc::clone(&self.fund);
            self.in_background(move || {
                chores::fill_standing_orders(&fund);
                Message::MarketWalked { unchecked: chores::walk_market_plans(&fund) }
            });
        }

        let is_broken = !self.state.problems.logins.is_empty();
        if self.logins.start(now) || (is_broken && self.logins.start_after(LOGIN_WHILE_BROKEN, now)) {
            let (home, vendors, passed) = (self.home.clone(), self.vendors(), self.settings.pass_env.clone());
            self.in_background(move || Message::LoginsRenewed {
                faults: chores::renew_logins(&home, &vendors, &passed, LOGIN_PERIOD.unsigned_abs()),
            });
        }

        if self.catalogues.start(now) {
            let home = self.home.clone();
            self.in_background(move || {
                chores::refresh_catalogues(&home);
                Message::CataloguesRefreshed
            });
        }

        if self.settings.keep_transcripts_days > 0 && self.pruning.start(now) {
            let (home, fund, days) = (self.home.clone(), Arc::clone(&self.fund), self.settings.keep_transcripts_days);
            self.in_background(move || {
                chores::prune_transcripts(&home, &fund, days);
                Message::Pruned
            });
        }
    }

    fn back_up(&mut self, now: Timestamp) {
        let (Some(schedule), Some(every)) = (self.settings.backups(), self.settings.backup_every) else { return };
        let pause = SignedDuration::try_from(every).map_or(BACKUP_PERIOD, |every| every.min(BACKUP_PERIOD));
        if self.backups.start_after(pause, now) {
            let home = self.home.clone();
            self.in_background(move || {
                chores::back_up(&home, &schedule);
                Message::BackedUp
            });
        }
    }

    fn call_hook(&mut self, now: Timestamp) {
        if let (Some(command), Some(notice)) = (&self.settings.hook, self.state.notices.iter().next())
            && self.hook.start(now)
        {
            let (home, command, notice) = (self.home.clone(), command.clone(), Box::new(notice.clone()));
            self.in_background(move || Message::HookCalled { result: hook::call(&home, &command, &notice), notice });
        }
    }

    /// Takes in what a thread reports.
    pub fn receive(&mut self, message: Message) {
        self.quiet_until = Timestamp::MIN;
        match message {
            Message::Stop => {}
            Message::RunEnded(ended) => {
                self.runs.remove(&ended.instance_id);
                self.may_have_tasks.insert(ended.instance_id.clone());
                self.prices_may_be_new = true;
                self.settle(ended);
            }
            Message::MarketWalked { unchecked } => {
                self.market.done();
                self.state.problems.unchecked_plans = unchecked;
            }
            Message::LoginsRenewed { faults } => {
                self.logins.done();
                self.state.problems.logins = faults;
            }
            Message::TasksResumed => self.resuming = None,
            Message::CataloguesRefreshed => self.catalogues.done(),
            Message::Pruned => self.pruning.done(),
            Message::BackedUp => self.backups.done(),
            Message::HookCalled { notice, result } => self.hook_returned(&notice, result),
            Message::Panicked(cause) => panic::resume_unwind(cause),
        }
    }

    fn hook_returned(&mut self, notice: &Notice, result: std::result::Result<(), String>) {
        self.hook.done();
        let (event, run_id) = (notice.kind.to_string(), notice.run_id.as_deref());
        if let Err(why) = &result {
            tracing::warn!(event, run_id, why, "the hook failed, and will be called again");
            // A notice that the hook chokes on must not keep the others from it.
            self.state.notices.defer_first();
        } else {
            tracing::info!(event, run_id, "hook called");
            self.state.notices.retain(|waiting| waiting.id != notice.id);
            self.hook.make_due();
        }
        self.state.problems.hook = result.err();
    }

    fn settle(&mut self, EndedRun { instance_id, run_id, ending, failure, fruitless }: EndedRun) {
        if let Some(instance) = self.roster.instances.get(&instance_id) {
            if ending == Ending::Judged {
                self.state.problems.logins.remove(&instance.runtime);
            }
            if let (Some(fruitless), Some(run_id)) = (fruitless, &run_id) {
                self.home.raise(fruitless.notice(instance, run_id));
            }
            if let Some(failure) = failure {
                self.queue_for_hook(hook::run_failed(instance, run_id.as_deref(), &failure));
            }
        }
        self.scheduler.finish(&instance_id, self.fund.now(), ending);
    }

    /// Also those of runs that somebody else started.
    fn announce_orders(&mut self) -> Result {
        self.state.notices.retain(|notice| self.settings.hook_wants(notice.kind));
        if self.state.notices.iter().len() == 0 {
            self.state.problems.hook = None;
        }
        if !self.settings.hook_wants(NoticeKind::OrderWaiting) {
            return Ok(());
        }

        let waiting = self.fund.waiting_orders()?;
        let ids: BTreeSet<String> = waiting.iter().map(|orders| orders.id.clone()).collect();
        let announced = std::mem::replace(&mut self.state.announced_orders, ids);
        for orders in waiting.iter().filter(|orders| !announced.contains(&orders.id)) {
            self.queue_for_hook(hook::order_waits(orders));
        }
        Ok(())
    }

    /// Of several entries that were added between two looks, the last one's hash pins them all.
    fn announce_head(&mut self) -> Result {
        if self.settings.hook_wants(NoticeKind::JournalHead) {
            let head = self.fund.head()?;
            if self.state.announced_head.replace(head.hash.clone()).as_ref() != Some(&head.hash) {
                let message = format!("the journal's head is entry {}, with the hash {}", head.seq, head.hash);
                self.queue_for_hook(Notice::new(NoticeKind::JournalHead, message).detail("head", &head));
            }
        }
        Ok(())
    }

    fn queue_for_hook(&mut self, notice: Notice) {
        if self.settings.hook_wants(notice.kind) {
            self.state.notices.push(notice);
            self.hook.make_due();
        }
    }

    /// Takes over what any process has raised. Each notice is on the disk here before it is forgotten there.
    fn collect_notices(&mut self) -> Result {
        self.has_new_notices |= self.notices_file.has_changed();
        if self.has_new_notices {
            self.home.clone().hand_over_notices(|raised| {
                raised.into_iter().for_each(|notice| self.queue_for_hook(notice));
                self.store()
            })?;
            self.has_new_notices = false;
        }
        Ok(())
    }

    /// The vendors that some manager will need.
    fn vendors(&self) -> BTreeSet<Vendor> {
        let wakeable = self.roster.instances.values().filter(|instance| roster::is_wakeable(instance));
        wakeable.filter_map(|instance| instance.runtime.parse().ok()).collect()
    }

    pub fn store(&mut self) -> Result {
        self.state.instances.clone_from(self.scheduler.standings());
        if self.state != self.stored {
            self.state.store(&self.home)?;
            self.stored.clone_from(&self.state);
        }
        Ok(())
    }

    /// A thread that panicked would never report, and what it was doing would count as going on for ever. So the
    /// service ends instead, and whatever restarts it finds everything in the stored state.
    fn in_background(&self, work: impl FnOnce() -> Message + Send + 'static) {
        let sender = self.sender.clone();
        std::thread::spawn(move || {
            let _ = sender.send(panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(Message::Panicked));
        });
    }
}
