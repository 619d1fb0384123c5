//! The few bytes through which the keepers of one run hold it to one deadline and one budget.
//!
//! They are in a file that has no name, which the supervisor opens and hands to each keeper. Each keeper writes what its
//! own account holds and reads the rest, so the limits hold even while the supervisor is stopped.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use crate::protocol::{Held, Share};
use crate::sys;

// The file is an array of 64-bit numbers, at these places. Zero means none.
const PASSED: usize = 0;
const DEADLINE: usize = 1;
/// From here on, two for each account: its memory and its processes.
const ACCOUNTS: usize = 2;

/// A limit that a run's accounts share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunLimit {
    /// Its time.
    Deadline = 1,
    /// `limits.total_memory_mib`.
    Memory,
    /// `limits.processes`.
    Processes,
}

/// The supervisor's or one keeper's view of the file.
pub(crate) struct Tally {
    pub file: File,
    /// The `memory.events` and `pids.events` of the run's cgroup, where it has one.
    pub cgroup_events: Vec<File>,
    pub share: Share,
}

impl Tally {
    /// Takes the room now, so that no later write fails on a full disk.
    pub fn clear(&self) -> io::Result<()> {
        self.file.write_all_at(&vec![0; (ACCOUNTS + 2 * self.share.accounts) * 8], 0)
    }

    pub fn set_deadline(&self, from_now: Duration) -> io::Result<()> {
        self.write(DEADLINE, milliseconds_since_boot(from_now)?)
    }

    /// The first limit that a keeper or the kernel found to be passed.
    pub fn passed(&self) -> io::Result<Option<RunLimit>> {
        let noted = self.read(PASSED)?;
        let all = [RunLimit::Deadline, RunLimit::Memory, RunLimit::Processes];
        if let Some(limit) = all.into_iter().find(|limit| *limit as u64 == noted) {
            return Ok(Some(limit));
        }

        let counters = [("oom_kill", RunLimit::Memory), ("max", RunLimit::Processes)];
        for (events, (counter, limit)) in self.cgroup_events.iter().zip(counters) {
            if has_counted(events, counter)? {
                return Ok(Some(limit));
            }
        }
        Ok(None)
    }

    /// For a keeper: says what its account holds.
    pub fn publish(&self, held: Held) -> io::Result<()> {
        let own = ACCOUNTS + 2 * self.share.place;
        self.write(own, held.memory_bytes).and_then(|()| self.write(own + 1, held.processes))
    }

    /// For a keeper: like [`Self::passed`], after looking at the clock and the sums itself.
    pub fn check(&self) -> io::Result<Option<RunLimit>> {
        if let Some(limit) = self.passed()? {
            return Ok(Some(limit));
        }

        let Share { accounts, memory_mib, processes, .. } = self.share;
        let sum = |first: usize| (0..accounts).map(|place| self.read(first + 2 * place)).sum::<io::Result<u64>>();
        let (deadline, memory_bytes) = (self.read(DEADLINE)?, sum(ACCOUNTS)?);
        let limit = if deadline != 0 && deadline <= milliseconds_since_boot(Duration::ZERO)? {
            RunLimit::Deadline
        } else if memory_mib.is_some_and(|most| memory_bytes > u64::from(most) << 20) {
            RunLimit::Memory
        // The kernel holds one account alone to the number exactly, where a count could be a little out.
        } else if accounts > 1 && sum(ACCOUNTS + 1)? > processes.into() {
            RunLimit::Processes
        } else {
            return Ok(None);
        };

        // The others must end their accounts too, though the sums fall as soon as this one is ended.
        self.write(PASSED, limit as u64).map(|()| Some(limit))
    }

    /// Completes "the run was ended: …".
    pub fn describe(&self, limit: RunLimit) -> String {
        let Share { memory_mib, processes, .. } = self.share;
        match limit {
            RunLimit::Deadline => "it passed its deadline".into(),
            RunLimit::Memory => {
                let most = memory_mib.map_or("their share".into(), |mib| format!("{mib} MiB"));
                format!("its processes together passed {most} of memory (limits.total_memory_mib)")
            }
            RunLimit::Processes => format!("it passed {processes} processes and threads (limits.processes)"),
        }
    }

    fn read(&self, place: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.file.read_exact_at(&mut bytes, place as u64 * 8).map(|()| u64::from_ne_bytes(bytes))
    }

    fn write(&self, place: usize, number: u64) -> io::Result<()> {
        self.file.write_all_at(&number.to_ne_bytes(), place as u64 * 8)
    }
}

/// Whether the line `counter N` of a cgroup's events has an N above zero.
fn has_counted(events: &File, counter: &str) -> io::Result<bool> {
    let mut bytes = [0; 512];
    let length = events.read_at(&mut bytes, 0)?;
    let text = String::from_utf8_lossy(&bytes[..length]);
    Ok(text.lines().filter_map(|line| line.split_once(' ')).any(|(name, count)| name == counter && count != "0"))
}

/// The monotonic clock, which all processes share, `later` from now.
fn milliseconds_since_boot(later: Duration) -> io::Result<u64> {
    let then = sys::monotonic_time()?.saturating_add(later);
    Ok(u64::try_from(then.as_millis()).unwrap_or(u64::MAX))
}
