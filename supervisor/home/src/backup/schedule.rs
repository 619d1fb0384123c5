//! Backups at an interval, of which the last few are kept.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_amp::time::{self, Timestamp};
use aumos_fund::Fund;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Backup, LARGEST_MANIFEST, MANIFEST, Manifest, Secrets, archive, create};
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

/// Makes a backup without secrets, unless the folder has one of this fund that is recent enough. Then deletes the oldest.
pub fn create_if_due(home: &Home, schedule: &Schedule) -> Result<Option<Backup>> {
    let folder = home.path().join(&schedule.folder);
    let tending = || Error::io(format!("keep backups in {}", folder.display()));
    aumos_store::create_folder(&folder).map_err(tending())?;

    // One that is dated in the future, by a clock that was wrong, neither counts nor goes.
    let (now, fund) = (time::now(), home.open_fund()?);
    let mut earlier: Vec<_> = layout::children(&folder).map_err(tending())?.into_iter().filter_map(dated).collect();
    earlier.retain(|(made, path)| *made <= now && is_backup_of(&fund, path) == Some(true));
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

/// Another fund may share the folder, and one that was lost or restored may have left history there that `fund` lacks.
fn is_backup_of(fund: &Fund, path: &Path) -> Option<bool> {
    let manifest = archive::first_member(&File::open(path).ok()?, MANIFEST, LARGEST_MANIFEST)?;
    let Manifest { head, .. } = serde_json::from_slice(&manifest).ok()?;
    // A fund with no entry yet has only its head to go by.
    Some(fund.has_entry(&head).ok()? || fund.head().ok()? == head)
}
