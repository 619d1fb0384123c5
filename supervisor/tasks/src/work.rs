//! Working through one task. A lane on each core computes answers, and one writer lands them in groups, so that no
//! core waits for the disk and many answers share each sync of the directory and the record.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use aumos_recipe_runner::{Batch, Failure, ModeRecord, Reason, Recipe, Runner, lanes};
use aumos_validator::{Folder, FolderError, Judged, MOST_IN_A_BATCH, Pace};

use crate::error::{Result, TaskError};
use crate::request::{CacheKey, Item, Readings, cache_key};
use crate::store::{ItemState, Settled, Store, Task};

/// How long an answer waits for others to land with.
const GROUP_TIME: Duration = Duration::from_millis(200);
const GROUP_BYTES: usize = 32 << 20;
/// Results that may wait for the writer before the lanes do.
const BACKLOG: usize = 32;

/// What tasks run with.
pub struct Context {
    /// Runs the package's recipes.
    pub runner: Arc<Runner>,
    /// Where answers land, through its gate.
    pub folder: Arc<Folder>,
    /// Names the folder, where one record of tasks serves several.
    pub scope: String,
    /// Identifies the package's bytes. An answer is reused only under the same one.
    pub package_digest: String,
    /// Fetches each item's documents.
    pub readings: Readings,
}

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a lane made of an item.
enum Product {
    /// `new_key` is given where the answer is not in the cache yet.
    Answer {
        file: Judged,
        new_key: Option<CacheKey>,
    },
    AlreadyThere,
    Failed(Failure),
}

struct Work<'a> {
    context: &'a Context,
    store: &'a Mutex<Store>,
    task: &'a Task,
    recipe: Arc<Recipe>,
    batch: Batch,
    stop: &'a AtomicBool,
    /// The number of the last item fetched, and the fetched ones that no lane has taken, last first.
    feed: Mutex<(i64, Vec<(i64, Item)>)>,
}

/// Returns when no item is pending, or soon after `stop` is set. An error sets `stop` too.
pub(crate) fn work_through(context: &Context, store: &Mutex<Store>, task: &Task, stop: &AtomicBool) -> Result<()> {
    if task.package != context.package_digest {
        return Err(TaskError::PackageChanged);
    }
    let recipe = context.runner.recipe(&task.spec.recipe_id)?;
    let pending = task.status.counts.pending as usize;
    let work = &Work { context, store, task, batch: recipe.batch(pending), recipe, stop, feed: Mutex::default() };
    // Once the task is stopped, what goes wrong is the stopping's doing.
    let first_error = |result: Result<()>| {
        result.or_else(|error| if stop.swap(true, Ordering::SeqCst) { Ok(()) } else { Err(error) })
    };
    thread::scope(|scope| {
        let (products, for_writer) = sync_channel(BACKLOG);
        let start_lane = |products: SyncSender<_>| scope.spawn(move || first_error(work.lane(&products)));
        let lanes: Vec<_> = std::iter::repeat_n(products, lanes().min(pending)).map(start_lane).collect();
        let written = first_error(work.writer(for_writer));
        let ended =
            |lane: thread::ScopedJoinHandle<_>| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        lanes.into_iter().map(ended).fold(written, Result::and)
    })
}

/// Whether running a completed task again would change nothing: each answer still stands, and is still in its file.
pub(crate) fn is_current(context: &Context, store: &Store, task: &Task) -> Result<bool> {
    let (recipe, mut after) = (context.runner.recipe(&task.spec.recipe_id)?, 0);
    loop {
        let page = store.items(task, ItemState::Done, after)?;
        let Some((last, _)) = page.last() else { return Ok(true) };
        after = *last;
        for (_, item) in &page {
            let Ok(request) = task.spec.request(&recipe, item, &context.readings) else { return Ok(false) };
            let Some(answer) = store.answer(&cache_key(&context.package_digest, &request))? else { return Ok(false) };
            if !context.folder.holds(&task.spec.answer_path(&item.id)?, &answer) {
                return Ok(false);
            }
        }
    }
}

impl Work<'_> {
    fn stopped(&self) -> bool {
        self.stop.load(Ordering::SeqCst)
    }

    fn next_item(&self) -> Result<Option<(i64, Item)>> {
        let (after, waiting) = &mut *locked(&self.feed);
        if waiting.is_empty() {
            *waiting = locked(self.store).items(self.task, ItemState::Pending, *after)?;
            waiting.reverse();
            *after = waiting.first().map_or(*after, |(last, _)| *last);
        }
        Ok(waiting.pop())
    }

    fn lane(&self, products: &SyncSender<(i64, Product)>) -> Result<()> {
        while let Some((number, item)) = self.next_item()?.filter(|_| !self.stopped()) {
            let product = self.produce(&item)?;
            // Stopping ends checkers too, and an item that they refused for that reason is still pending.
            let is_cut_short = matches!(product, Product::Failed(_)) && self.stopped();
            if is_cut_short || products.send((number, product)).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn produce(&self, item: &Item) -> Result<Product> {
        let (Context { folder, readings, package_digest, .. }, spec) = (self.context, &self.task.spec);
        let request = match spec.request(&self.recipe, item, readings) {
            Ok(request) => request,
            Err(message) => return Ok(Product::Failed(Failure { reason: Reason::NoReadings, message })),
        };
        let (key, path) = (cache_key(package_digest, &request), spec.answer_path(&item.id)?);
        let cached = locked(self.store).answer(&key)?;
        let (answer, new_key) = match cached {
            Some(answer) if folder.holds(&path, &answer) => return Ok(Product::AlreadyThere),
            Some(answer) => (answer, None),
            None => match self.batch.run(&request, self.stop)?.answer() {
                Ok(answer) => (answer, Some(key)),
                Err(failure) => return Ok(Product::Failed(failure)),
            },
        };
        Ok(match folder.gate().admit(path, answer, Pace::for_count(self.task.status.counts.pending as usize)) {
            Ok(file) => Product::Answer { file, new_key },
            Err(refusal) => Product::Failed(not_written(refusal)?),
        })
    }

    fn writer(&self, products: Receiver<(i64, Product)>) -> Result<()> {
        let size = |(_, product): &(i64, Product)| {
            if let Product::Answer { file, .. } = product { file.content().len() } else { 0 }
        };
        while let Ok(first) = products.recv() {
            let (deadline, mut bytes, mut group) = (Instant::now() + GROUP_TIME, size(&first), vec![first]);
            while group.len() < MOST_IN_A_BATCH
                && bytes < GROUP_BYTES
                && let Some(left) = deadline.checked_duration_since(Instant::now())
                && let Ok(next) = products.recv_timeout(left)
            {
                bytes += size(&next);
                group.push(next);
            }
            self.land(&group)?;
        }
        Ok(())
    }

    fn land(&self, group: &[(i64, Product)]) -> Result<()> {
        let answers = || {
            group.iter().filter_map(|(_, product)| match product {
                Product::Answer { file, new_key } => Some((file, new_key)),
                _ => None,
            })
        };
        locked(self.store).save_answers(answers().filter_map(|(file, key)| Some((key.as_ref()?, file.content()))))?;
        let folder = &self.context.folder;
        let together =
            folder.land(&answers().map(|(file, _)| file).collect::<Vec<_>>()).err().map(not_written).transpose()?;

        let mut settled: Vec<Settled> = Vec::new();
        for (number, product) in group {
            let result = match product {
                Product::AlreadyThere => Ok(true),
                Product::Failed(failure) => Err(failure.clone()),
                // Where the folder refused the group, each file finds out alone whether it was the cause.
                Product::Answer { file, new_key } => match together.as_ref().and_then(|_| folder.land(&[file]).err()) {
                    Some(refusal) => Err(not_written(refusal)?),
                    None => Ok(new_key.is_none()),
                },
            };
            settled.push((*number, result));
        }
        locked(self.store).settle(self.task, &settled, self.modes())
    }

    /// With the counts of the runs that worked on the task before.
    fn modes(&self) -> Option<ModeRecord> {
        let (now, before) = (self.batch.record(), self.task.status.runner.clone().unwrap_or_default());
        let has_run = now.forked + now.fresh > 0;
        has_run.then_some(ModeRecord { forked: now.forked + before.forked, fresh: now.fresh + before.fresh, ..now })
    }
}

/// A refusal fails one item, and a failure of the disk fails the task.
fn not_written(refusal: FolderError) -> Result<Failure> {
    if refusal.is_host_failure() {
        return Err(refusal.into());
    }
    Ok(Failure { reason: Reason::NotWritten, message: refusal.to_string().chars().take(1000).collect() })
}
