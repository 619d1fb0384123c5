//! What the runner needs of Linux.

use std::fs::File;
use std::io;

pub(crate) use aumos_sandbox::seccomp_filters;
use nix::sys::memfd::{MFdFlags, memfd_create};

pub(crate) const ADDON: Option<&[u8]> = Some(include_bytes!(concat!(env!("OUT_DIR"), "/fork.node")));
/// Makes the attempts of `policy selftest` from inside an item.
pub const PROBE_ADDON: Option<&[u8]> = Some(include_bytes!(concat!(env!("OUT_DIR"), "/probe.node")));

/// A file with no name, which never reaches a disk.
pub(crate) fn scratch_file() -> io::Result<File> {
    Ok(memfd_create("item", MFdFlags::MFD_CLOEXEC)?.into())
}
