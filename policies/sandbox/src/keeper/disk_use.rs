//! Adds up what an account has on the disk, a little at a time.

use std::ffi::CString;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Instant;

use aumos_plan::Limits;
use nix::errno::Errno;
use nix::fcntl::AtFlags;
use nix::sys::stat::fstatat;

use super::wipe;
use crate::os;

/// One pass over the account's open files and folders.
pub(super) struct Walk {
    limits: Limits,
    /// Files that were removed while open or mapped fill the disk, and show in no folder.
    unlinked: Box<dyn Iterator<Item = u64>>,
    /// The folders on the way down, each with the names in it that are still to be looked at.
    open: Vec<(OwnedFd, Vec<CString>)>,
    could_list_root: bool,
    bytes: u64,
    files: u32,
}

pub(super) enum Progress {
    Unfinished,
    Finished,
}

impl Walk {
    pub fn of(root: impl AsFd, limits: Limits) -> Self {
        let open = Vec::from_iter(root.as_fd().try_clone_to_owned().ok().and_then(|root| listed(root).ok()));
        let unlinked = Box::new(os::unlinked_bytes().fuse());
        Self { limits, unlinked, could_list_root: !open.is_empty(), open, bytes: 0, files: 0 }
    }

    /// Goes on until `pause_at`. An error names the limit that was passed.
    pub fn advance(&mut self, pause_at: Instant) -> Result<Progress, String> {
        if !self.could_list_root {
            return Err("it closed its own folder, so that it could not be measured".into());
        }
        while !self.open.is_empty() {
            match self.unlinked.next() {
                Some(bytes) => self.bytes = self.bytes.saturating_add(bytes),
                None => self.count_next_name()?,
            }

            if let Some(most) = self.limits.folder_mib.filter(|most| self.bytes > u64::from(*most) << 20) {
                return Err(format!("its folders passed {most} MiB (limits.folder_mib)"));
            }
            if let Some(most) = self.limits.folder_files.filter(|most| self.files > *most) {
                return Err(format!("its folders passed {most} files (limits.folder_files)"));
            }
            if Instant::now() >= pause_at {
                return Ok(Progress::Unfinished);
            }
        }
        Ok(Progress::Finished)
    }

    fn count_next_name(&mut self) -> Result<(), String> {
        let Some((folder, names)) = self.open.last_mut() else { return Ok(()) };
        let Some(name) = names.pop() else {
            self.open.pop();
            return Ok(());
        };

        // The run goes on meanwhile, so a name may be gone by now.
        let Ok(found) = fstatat(&*folder, name.as_c_str(), AtFlags::AT_SYMLINK_NOFOLLOW) else { return Ok(()) };
        self.files = self.files.saturating_add(1);
        self.bytes += u64::try_from(found.st_blocks).unwrap_or(0) * 512;
        if !wipe::is_folder(&found) {
            return Ok(());
        }

        let inner = wipe::enter(folder.as_fd(), &name, &found, 0o500).and_then(listed);
        // A chain of single folders needs one descriptor, however long it is.
        if names.is_empty() {
            self.open.pop();
        }
        if matches!(inner, Err(Errno::EMFILE)) {
            return Err("its folders are nested too deeply to be measured".into());
        }
        self.open.extend(inner);
        Ok(())
    }
}

fn listed(folder: OwnedFd) -> nix::Result<(OwnedFd, Vec<CString>)> {
    wipe::names_in(folder.as_fd()).map(|names| (folder, names))
}
