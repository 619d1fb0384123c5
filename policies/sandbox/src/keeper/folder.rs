//! Fills the account's folder. Every path is resolved by cap-std, inside that folder.

use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _};
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};

use super::wipe;
use crate::fault::{Fault, cannot};
use crate::protocol::CopyMode;

/// Call it only when the account has no process.
pub(super) fn open_and_wipe(root: &Path) -> Result<Dir, Fault> {
    let wiped = || {
        let found = std::fs::symlink_metadata(root)?;
        if !found.is_dir() || found.uid() != nix::unistd::geteuid().as_raw() {
            return Err(io::Error::other("it is not this account's folder; run `sudo aumos-setup install` again"));
        }
        // The account owns the folder, so the last run could have opened or closed it.
        if found.mode() & 0o7777 != 0o700 {
            std::fs::set_permissions(root, std::fs::Permissions::from_mode(0o700))?;
        }
        let folder = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
        wipe::empty(&folder).map(|()| folder)
    };
    wiped().map_err(cannot(format!("wipe {}", root.display())))
}

pub(super) fn write(folder: &Dir, path: &Path, content: &[u8], mode: CopyMode, executable: bool) -> io::Result<()> {
    make_parents(folder, path)?;
    create(folder, path, mode, executable)?.write_all(content)
}

pub(super) fn link(folder: &Dir, path: &Path, target: &str) -> io::Result<()> {
    make_parents(folder, path)?;
    folder.symlink_contents(target, path)
}

fn make_parents(folder: &Dir, path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), |parent| folder.create_dir_all(parent))
}

pub(super) fn create(folder: &Dir, path: &Path, mode: CopyMode, executable: bool) -> io::Result<std::fs::File> {
    let bits = 0o400 | if mode == CopyMode::Writable { 0o200 } else { 0 } | if executable { 0o100 } else { 0 };
    Ok(folder.open_with(path, OpenOptions::new().write(true).create_new(true).mode(bits))?.into_std())
}
