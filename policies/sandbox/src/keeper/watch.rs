//! Limits on an account or a run as a whole, which no rlimit can express. They are measured a few times a second.

use std::fs::File;
use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use aumos_plan::Limits;

use super::disk_use::{Progress, Walk};
use crate::enforced::{Enforced, Protection};
use crate::fault::Fault;
use crate::os;
use crate::protocol::Share;
use crate::tally::Tally;

/// How often the deadline and the processes are looked at, whatever the folders hold.
const TICK: Duration = Duration::from_millis(250);
/// A walk of the folders goes on for this long at a time, so that a large one holds nothing else up.
const WALK_SLICE: Duration = Duration::from_millis(20);
/// Walking takes no more than this share of a core.
const PAUSE_PER_WALK: u32 = 20;

#[derive(Default)]
pub(super) struct Watch {
    /// The account's own.
    limits: Option<Limits>,
    /// Those that it shares with the other accounts of its run.
    tally: Option<Tally>,
    next_tick: Option<Instant>,
    /// `None` for at once.
    next_walk: Option<Instant>,
    /// The walk that is under way, and when it began.
    walk: Option<(Walk, Instant)>,
}

impl Watch {
    /// The first plan with a total limit sets them for the account.
    pub fn hold_to(&mut self, limits: &Limits, enforced: &mut Enforced) {
        if limits.total_memory_mib.or(limits.folder_mib).or(limits.folder_files).is_some() {
            self.limits.get_or_insert(*limits);
            self.next_tick.get_or_insert(Instant::now() + TICK);
            enforced.note(Protection::MeasuredTotals, true);
        }
    }

    /// From now on the account is ended when its run passes a limit.
    pub fn join(&mut self, share: Share, descriptors: Vec<OwnedFd>) -> Result<(), Fault> {
        let mut files = descriptors.into_iter().map(File::from);
        let file = files.next().ok_or_else(|| Fault::bad_request("no tally came with it"))?;
        self.tally = Some(Tally { file, cgroup_events: files.collect(), share });
        self.next_tick.get_or_insert(Instant::now() + TICK);
        Ok(())
    }

    pub fn due_in(&self) -> Option<Duration> {
        if self.walk.is_some() {
            return Some(Duration::ZERO);
        }
        // Rounded up, since `poll` counts in milliseconds.
        self.next_tick.map(|due| due.saturating_duration_since(Instant::now()) + Duration::from_millis(1))
    }

    /// Measures what it is time to, and names the limit that was passed.
    pub fn check(&mut self, folder: impl AsFd) -> Option<String> {
        if self.next_tick? <= Instant::now() {
            let breach = self.check_processes();
            self.next_tick = Some(Instant::now() + TICK);
            if breach.is_some() {
                return breach;
            }
            self.begin_walk(folder);
        }
        self.walk_on()
    }

    fn check_processes(&self) -> Option<String> {
        let held = os::held_by_account();
        if let Some(tally) = &self.tally {
            match tally.publish(held).and_then(|()| tally.check()) {
                Ok(None) => {}
                Ok(Some(limit)) => return Some(tally.describe(limit)),
                Err(error) => return Some(format!("its limits could not be checked ({error})")),
            }
        }
        let most = self.limits?.total_memory_mib.filter(|most| held.memory_bytes > u64::from(*most) << 20)?;
        Some(format!("its processes together passed {most} MiB of memory (limits.total_memory_mib)"))
    }

    fn begin_walk(&mut self, folder: impl AsFd) {
        let now = Instant::now();
        if self.walk.is_none() && self.next_walk.is_none_or(|due| due <= now) {
            self.walk = self.limits.map(|limits| (Walk::of(folder, limits), now));
        }
    }

    fn walk_on(&mut self) -> Option<String> {
        let (walk, began) = self.walk.as_mut()?;
        let breach = match walk.advance(Instant::now() + WALK_SLICE) {
            Ok(Progress::Unfinished) => return None,
            Ok(Progress::Finished) => None,
            Err(breach) => Some(breach),
        };
        self.next_walk = Some(Instant::now() + began.elapsed() * PAUSE_PER_WALK);
        self.walk = None;
        breach
    }
}
