//! Limits on an account as a whole, which no rlimit can express. They are measured a few times a second.

use std::os::fd::{AsFd, OwnedFd};
use std::time::{Duration, Instant};

use aumos_plan::Limits;
use nix::errno::Errno;
use nix::fcntl::AtFlags;
use nix::sys::stat::fstatat;

use super::wipe;
use crate::enforced::{Enforced, Protection};
use crate::os;

const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
/// Measuring a large folder takes a while, and should take no more than this share of a core.
const PAUSE_PER_MEASURE: u32 = 20;

#[derive(Default)]
pub(super) struct Watch {
    limits: Option<(Limits, Instant)>,
}

impl Watch {
    /// The first plan with a total limit sets them for the account.
    pub fn hold_to(&mut self, limits: &Limits, enforced: &mut Enforced) {
        if limits.total_memory_mib.or(limits.folder_mib).or(limits.folder_files).is_some() {
            self.limits.get_or_insert((*limits, Instant::now() + SHORTEST_PAUSE));
            enforced.note(Protection::MeasuredTotals, true);
        }
    }

    pub fn due_in(&self) -> Option<Duration> {
        // Rounded up, since `poll` counts in milliseconds.
        self.limits.map(|(_, due)| due.saturating_duration_since(Instant::now()) + Duration::from_millis(1))
    }

    /// Measures if it is time to, and names the limit that was passed.
    pub fn check(&mut self, folder: impl AsFd) -> Option<String> {
        let started = Instant::now();
        let (limits, due) = self.limits.as_mut().filter(|(_, due)| *due <= started)?;
        let breach = breach(limits, folder);
        *due = Instant::now() + SHORTEST_PAUSE.max(started.elapsed() * PAUSE_PER_MEASURE);
        breach
    }
}

fn breach(limits: &Limits, root: impl AsFd) -> Option<String> {
    let held = os::held_by_account();
    if let Some(most) = limits.total_memory_mib.filter(|most| held.memory_bytes > u64::from(*most) << 20) {
        return Some(format!("its processes together passed {most} MiB of memory (limits.total_memory_mib)"));
    }
    let (mut bytes, mut files) = (held.unlinked_bytes, 0);
    let listed = |folder: OwnedFd| wipe::names_in(folder.as_fd()).map(|names| (folder, names));
    let mut open = Vec::from_iter(root.as_fd().try_clone_to_owned().ok().and_then(|root| listed(root).ok()));
    if open.is_empty() {
        return Some("it closed its own folder, so that it could not be measured".into());
    }
    while let Some((folder, names)) = open.last_mut() {
        let Some(name) = names.pop() else {
            open.pop();
            continue;
        };
        // The run goes on meanwhile, so a name may be gone by now.
        let Ok(found) = fstatat(&*folder, name.as_c_str(), AtFlags::AT_SYMLINK_NOFOLLOW) else { continue };
        files += 1;
        bytes += u64::try_from(found.st_blocks).unwrap_or(0) * 512;
        if let Some(most) = limits.folder_mib.filter(|most| bytes > u64::from(*most) << 20) {
            return Some(format!("its folders passed {most} MiB (limits.folder_mib)"));
        }
        if let Some(most) = limits.folder_files.filter(|most| files > *most) {
            return Some(format!("its folders passed {most} files (limits.folder_files)"));
        }
        if wipe::is_folder(&found) {
            let inner = wipe::enter(folder.as_fd(), &name, &found, 0o500).and_then(listed);
            // A chain of single folders needs one descriptor, however long it is.
            if names.is_empty() {
                open.pop();
            }
            match inner {
                Err(Errno::EMFILE) => return Some("its folders are nested too deeply to be measured".into()),
                inner => open.extend(inner),
            }
        }
    }
    None
}
