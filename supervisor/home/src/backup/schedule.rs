//! Backups at an interval, of which the last few are kept.

use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_amp::time::{self, Timestamp};
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Backup, Secrets, create};
use crate::layout::{self, BACKUPS};
use crate::{Error, Home, Result};

/// The name of such a backup. Only files with such names are ever deleted.
const NAME: &str = "aumos-%Y%m%dT%H%M%SZ.tar";

/// When to make backups, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schedule {
    every: Duration,
    keep: usize,
    folder: PathBuf,
}

impl Schedule {
    /// A relative `folder` starts at the state directory. With none, it is `backups` there.
    pub fn new(every: Duration, keep: usize, folder: Option<&Path>) -> Self {
        Self { every, keep: keep.max(1), folder: folder.unwrap_or(BACKUPS.as_ref()).into() }
    }
}

/// Makes a backup without secrets, unless the folder has one that is recent enough. Then deletes the oldest.
pub fn create_if_due(home: &Home, schedule: &Schedule) -> Result<Option<Backup>> {
    let folder = home.path().join(&schedule.folder);
    let tending = || Error::io(format!("keep backups in {}", folder.display()));
    aumos_store::create_folder(&folder).map_err(tending())?;

    // One that is dated in the future, by a clock that was wrong, neither counts nor goes.
    let now = time::now();
    let mut earlier: Vec<_> = layout::children(&folder).map_err(tending())?.into_iter().filter_map(dated).collect();
    earlier.retain(|(made, _)| *made <= now);
    if earlier.last().is_some_and(|(made, _)| now.duration_since(*made).unsigned_abs() < schedule.every) {
        return Ok(None);
    }

    let backup = create(home, &folder.join(now.strftime(NAME).to_string()), Secrets::LeftOut, &mut |_| {})?;
    let surplus = earlier.iter().rev().skip(schedule.keep - 1).map(|(_, path)| path.clone());
    surplus.chain(crate::prune::abandoned_drafts(&folder)).try_for_each(|path| crate::prune::remove(&path))?;
    Ok(Some(backup))
}

fn dated(path: PathBuf) -> Option<(Timestamp, PathBuf)> {
    let made = DateTime::strptime(NAME, path.file_name()?.to_str()?).ok()?;
    Some((TimeZone::UTC.to_timestamp(made).ok()?, path))
}
