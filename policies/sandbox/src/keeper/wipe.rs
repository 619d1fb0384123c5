//! Empties a folder that hostile code has had the run of: any depth, any modes, and never through a link.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use nix::dir::Dir;
use nix::errno::Errno;
use nix::fcntl::{AtFlags, OFlag, openat, renameat};
use nix::sys::stat::{FchmodatFlags, FileStat, Mode, SFlag, fchmodat, fstatat};
use nix::unistd::{UnlinkatFlags, unlinkat};

/// Deeper folders are moved up to the top and emptied from there, so depth costs neither stack nor descriptors.
const DEEPEST: usize = 16;

pub(super) fn empty(root: impl AsFd) -> io::Result<()> {
    let mut moved = 0;
    loop {
        let before = moved;
        empty_below(root.as_fd(), root.as_fd(), 0, &mut moved)?;
        if moved == before {
            return Ok(());
        }
    }
}

fn empty_below(root: BorrowedFd, folder: BorrowedFd, depth: usize, moved: &mut u64) -> nix::Result<()> {
    for name in names_in(folder)? {
        let name = name.as_c_str();
        match unlinkat(folder, name, UnlinkatFlags::NoRemoveDir) {
            Err(Errno::EISDIR | Errno::EPERM) => {}
            unlinked => {
                unlinked?;
                continue;
            }
        }
        let inner = enter(folder, name, &fstatat(folder, name, AtFlags::AT_SYMLINK_NOFOLLOW)?, 0o700)?;
        if depth < DEEPEST {
            empty_below(root, inner.as_fd(), depth + 1, moved)?;
            unlinkat(folder, name, UnlinkatFlags::RemoveDir)?;
        } else {
            // A name that is taken is skipped: renaming over it could replace a folder that is being emptied.
            let free = loop {
                *moved += 1;
                let free = format!("deep-{moved}");
                if fstatat(root, free.as_str(), AtFlags::AT_SYMLINK_NOFOLLOW).is_err() {
                    break free;
                }
            };
            renameat(folder, name, root, free.as_str())?;
        }
    }
    Ok(())
}

pub(super) fn is_folder(found: &FileStat) -> bool {
    found.st_mode & SFlag::S_IFMT.bits() == SFlag::S_IFDIR.bits()
}

/// Opens a folder, after giving its owner whichever of the `needed` permissions were taken away.
pub(super) fn enter(
    parent: BorrowedFd,
    name: &std::ffi::CStr,
    found: &FileStat,
    needed: libc::mode_t,
) -> nix::Result<OwnedFd> {
    if is_folder(found) && found.st_mode & needed != needed {
        fchmodat(parent, name, Mode::from_bits_truncate(found.st_mode | needed), FchmodatFlags::FollowSymlink)?;
    }
    openat(parent, name, OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_NOFOLLOW | OFlag::O_CLOEXEC, Mode::empty())
}

pub(super) fn names_in(folder: BorrowedFd) -> nix::Result<Vec<CString>> {
    let mut listing = Dir::openat(folder, ".", OFlag::O_RDONLY | OFlag::O_DIRECTORY | OFlag::O_CLOEXEC, Mode::empty())?;
    let names = listing.iter().map(|entry| Ok(entry?.file_name().to_owned()));
    names.filter(|name| !name.as_ref().is_ok_and(|name| matches!(name.to_bytes(), b"." | b".."))).collect()
}
