//! Starting, asking after and ending tasks, while a thread works through them in turn.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use aumos_validator::FolderError;

use crate::error::{Result, TaskError};
use crate::request::{Item, MOST_ITEMS, Spec};
use crate::status::{Counts, ItemFailure, ItemLists, State, Status};
use crate::store::{Draft, ItemState, Store};
use crate::work::{Context, is_current, locked, work_through};

const MOST_UNFINISHED: usize = 32;

/// The tasks of one folder. Dropping it pauses them; [`resume`](Self::resume), or starting one again, carries on.
pub struct Tasks {
    shared: Arc<Shared>,
    worker: Mutex<Option<JoinHandle<()>>>,
}

/// What [`Tasks::start`] gives.
pub struct Started {
    /// The new task, or the earlier one that was asked the same.
    pub status: Status,
    /// The same task had completed before, and all its answers stand and are in place.
    pub cached: bool,
}

struct Shared {
    context: Context,
    store: Mutex<Store>,
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    /// Each task's id, and what stops it. The first is being worked on.
    tasks: VecDeque<(String, Arc<AtomicBool>)>,
    paused: bool,
}

impl Queue {
    fn holds(&self, id: &str) -> bool {
        self.tasks.iter().any(|(queued, _)| queued == id)
    }
}

impl Tasks {
    /// Opens or makes the database at `record`, and starts the thread that works. No task is resumed yet.
    pub fn open(record: &Path, context: Context) -> Result<Self> {
        let store = Mutex::new(Store::open(record)?);
        let shared = Arc::new(Shared { context, store, queue: Mutex::default(), changed: Condvar::new() });
        let for_worker = Arc::clone(&shared);
        let worker = thread::Builder::new().name("tasks".into()).spawn(move || for_worker.serve())?;
        Ok(Self { shared, worker: Mutex::new(Some(worker)) })
    }

    /// Carries on with all that an earlier run left unfinished.
    pub fn resume(&self) -> Result<()> {
        let unfinished = locked(&self.shared.store).unfinished()?;
        unfinished.iter().for_each(|task| self.enqueue(&task.status.task_run_id));
        Ok(())
    }

    /// The task is durable when this returns. Asking for what an unfinished task is doing gives that task.
    pub fn start(&self, spec: Spec, items: impl Iterator<Item = Result<Item>>, key: Option<&str>) -> Result<Started> {
        let context = &self.shared.context;
        context.runner.recipe(&spec.recipe_id)?;
        let store = locked(&self.shared.store);
        let mut draft = store.draft(&context.package_digest, &context.scope, spec)?;
        for item in items {
            self.add(&mut draft, item?)?;
        }
        if draft.len() == 0 {
            return Err(TaskError::NoItems);
        }
        let keyed = key.map(|key| draft.holder_of(key)).transpose()?.flatten();
        let is_keyed = keyed.is_some();
        let twin = if is_keyed { keyed } else { draft.twin()? };
        let cached = match &twin {
            Some(twin) if twin.status.state == State::Completed => is_current(context, &store, twin)?,
            _ => false,
        };
        let unfinished = locked(&self.shared.queue).tasks.len();
        let status = match twin {
            Some(twin) if cached => Status { from_cache: twin.status.counts.done, runner: None, ..twin.status },
            Some(twin) if is_keyed || twin.status.state == State::Running => twin.status,
            _ if unfinished >= MOST_UNFINISHED => return Err(TaskError::TooManyTasks(unfinished)),
            _ => draft.commit(key)?.status,
        };
        if status.state == State::Running {
            self.enqueue(&status.task_run_id);
        }
        Ok(Started { status, cached })
    }

    fn add(&self, draft: &mut Draft, item: Item) -> Result<()> {
        if draft.len() == MOST_ITEMS {
            return Err(TaskError::TooManyItems);
        }
        let bad_id = |problem: &str| TaskError::BadItemId {
            number: draft.len() + 1,
            id: item.id.chars().take(100).collect(),
            problem: problem.into(),
        };
        let path = match draft.spec().answer_path(&item.id) {
            _ if item.id.is_empty() => return Err(bad_id("it is empty")),
            Err(FolderError::InvalidPath { problem, .. }) => return Err(bad_id(problem)),
            path => path?,
        };
        draft.add(item, self.shared.context.folder.identity(&path)?.as_str())
    }

    fn enqueue(&self, id: &str) {
        let mut queue = locked(&self.shared.queue);
        if !queue.holds(id) {
            queue.tasks.push_back((id.into(), Arc::default()));
            self.shared.changed.notify_all();
        }
    }

    /// Where the task is once it has ended, or `patience` has run out.
    pub fn wait(&self, id: &str, patience: Duration) -> Result<Status> {
        let is_busy = |queue: &mut Queue| queue.holds(id) && !queue.paused;
        drop(self.shared.changed.wait_timeout_while(locked(&self.shared.queue), patience, is_busy));
        Ok(locked(&self.shared.store).task(id)?.status)
    }

    /// Whether the task is being worked on, or waits for its turn.
    pub fn is_working_on(&self, id: &str) -> bool {
        locked(&self.shared.queue).holds(id)
    }

    /// The first `most` items of a task that failed, and why.
    pub fn failures(&self, id: &str, most: u64) -> Result<Vec<ItemFailure>> {
        let store = locked(&self.shared.store);
        Ok(store.lists(&store.task(id)?, &[ItemState::Failed], 0, most)?.failures)
    }

    /// Where the task is, with up to `most` of the items behind each count.
    pub fn inspect(&self, id: &str, offset: u64, most: u64) -> Result<(Status, ItemLists)> {
        let store = locked(&self.shared.store);
        let task = store.task(id)?;
        let lists = store.lists(&task, &[ItemState::Pending, ItemState::Done, ItemState::Failed], offset, most)?;
        Ok((task.status, lists))
    }

    /// Answers that have landed stay, and none lands after this returns. A task that has ended is left as it is.
    pub fn cancel(&self, id: &str) -> Result<Status> {
        locked(&self.shared.store).end(id, |_| State::Cancelled, None)?;
        let mut queue = locked(&self.shared.queue);
        match queue.tasks.iter().position(|(queued, _)| queued == id) {
            Some(0) => queue.tasks[0].1.store(true, Ordering::SeqCst),
            Some(later) => drop(queue.tasks.remove(later)),
            None => {}
        }
        drop(queue);
        // An item ends at once, and a checker within its own time.
        self.wait(id, Duration::from_secs(3600))
    }

    /// Asks all work to stop, without waiting. Do this before stopping the runner, or its items count as failed.
    pub fn pause(&self) {
        let mut queue = locked(&self.shared.queue);
        queue.paused = true;
        queue.tasks.iter().for_each(|(_, stop)| stop.store(true, Ordering::SeqCst));
        self.shared.changed.notify_all();
    }

    /// Pauses, and returns once the answers that were ready have landed.
    pub fn await_pause(&self) {
        self.pause();
        if let Some(worker) = locked(&self.worker).take() {
            let _ = worker.join();
        }
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        self.await_pause();
    }
}

/// The ids of the tasks in `record` that have not ended. There are none where there is no such file.
pub fn unfinished(record: &Path) -> Result<Vec<String>> {
    let tasks = if record.exists() { Store::open(record)?.unfinished()? } else { Vec::new() };
    Ok(tasks.into_iter().map(|task| task.status.task_run_id).collect())
}

impl Shared {
    fn serve(&self) {
        loop {
            let idle = |queue: &mut Queue| queue.tasks.is_empty() && !queue.paused;
            let queue = self.changed.wait_while(locked(&self.queue), idle).unwrap_or_else(PoisonError::into_inner);
            let Some((id, stop)) = queue.tasks.front().filter(|_| !queue.paused).cloned() else { return };
            drop(queue);
            if let Err(error) = self.carry_out(&id, &stop) {
                tracing::warn!("task {id} is left for the next run: {error}");
            }
            locked(&self.queue).tasks.pop_front();
            self.changed.notify_all();
        }
    }

    fn carry_out(&self, id: &str, stop: &AtomicBool) -> Result<()> {
        let task = locked(&self.store).task(id)?;
        if task.status.state != State::Running {
            return Ok(());
        }
        let state = |counts: Counts| match counts {
            Counts { pending: 1.., .. } => State::Running,
            Counts { failed: 0, .. } => State::Completed,
            Counts { done: 0, .. } => State::Failed,
            _ => State::Partial,
        };
        match work_through(&self.context, &self.store, &task, stop) {
            Ok(()) => locked(&self.store).end(id, state, None),
            Err(error) => locked(&self.store).end(id, |_| State::Failed, Some(error.to_string())),
        }
    }
}
