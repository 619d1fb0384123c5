//! A rate limit for each source, kept in a locked file so that all of an operator's runs share it.

use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};

use crate::error::{Result, SourceError};

/// A longer wait is reported, and not sat out.
pub(super) const LONGEST_WAIT: SignedDuration = SignedDuration::from_secs(30);
/// Nothing is held back for longer, whatever a vendor asks or the clock does.
const LONGEST_HOLD: SignedDuration = SignedDuration::from_hours(1);

pub(super) struct Pace {
    pub id: String,
    pub path: PathBuf,
    pub interval: SignedDuration,
    pub burst: i32,
}

impl Pace {
    /// Sleeps until the next request may go.
    pub fn wait(&self) -> Result<()> {
        let now = Timestamp::now();
        let turn = self.update(now, |next| {
            let waited = next.duration_since(now) <= LONGEST_WAIT;
            if waited { next.max(now - self.interval * (self.burst - 1)) + self.interval } else { next }
        })?;
        let wait = turn.duration_since(now);
        if wait > LONGEST_WAIT {
            let said = "nothing was sent".into();
            return Err(SourceError::RateLimited { id: self.id.clone(), retry_at: Some(turn), said });
        }
        std::thread::sleep(wait.try_into().unwrap_or_default());
        Ok(())
    }

    /// Keeps every run from asking again before `until`, as a vendor's `Retry-After` demands.
    pub fn hold(&self, until: Timestamp) -> Result<()> {
        let now = Timestamp::now();
        self.update(now, |next| next.max(until.min(now + LONGEST_HOLD))).map(drop)
    }

    /// The file holds its version, and the instant from which the next request may go. Returns the old instant.
    fn update(&self, now: Timestamp, change: impl FnOnce(Timestamp) -> Timestamp) -> Result<Timestamp> {
        let updated = locked(&self.path).and_then(|mut file| {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let stored = String::from_utf8_lossy(&bytes).strip_prefix("1 ").and_then(|at| at.trim().parse().ok());
            let next =
                stored.filter(|next| *next <= now + LONGEST_HOLD + LONGEST_WAIT).unwrap_or(Timestamp::UNIX_EPOCH);
            let line = format!("1 {:.6}\n", change(next));
            file.write_all_at(line.as_bytes(), 0)?;
            file.set_len(line.len() as u64).map(|()| next)
        });
        updated.map_err(SourceError::io(&self.path))
    }
}

/// Opens `path` and holds its lock, against other threads and processes, until the file is dropped.
pub(super) fn locked(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)?;
    file.lock()?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_passes_and_then_the_limit_holds_for_everyone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pace");
        let pace = || Pace { id: "a".into(), path: path.clone(), interval: SignedDuration::from_mins(5), burst: 3 };
        for _ in 0..3 {
            pace().wait().unwrap();
        }
        assert!(matches!(pace().wait(), Err(SourceError::RateLimited { retry_at: Some(_), .. })));
    }

    #[test]
    fn a_vendor_cannot_hold_a_source_for_more_than_an_hour() {
        let folder = tempfile::tempdir().unwrap();
        let pace = Pace { id: "a".into(), path: folder.path().join("pace"), interval: SignedDuration::ZERO, burst: 1 };
        pace.hold(Timestamp::MAX).unwrap();
        let Err(SourceError::RateLimited { retry_at: Some(at), .. }) = pace.wait() else { panic!("not held") };
        assert!(at <= Timestamp::now() + LONGEST_HOLD);
    }
}
