//! Where there is no Landlock and no seccomp for a forked child to confine itself with, every item is fresh.

use std::fs::File;
use std::io;

use aumos_plan::Plan;

pub(crate) const ADDON: Option<&[u8]> = None;
/// With no fork mode, the probe program shows all that an item would.
pub const PROBE_ADDON: Option<&[u8]> = None;

pub(crate) fn seccomp_filters(_: &Plan) -> Result<Vec<Vec<u8>>, String> {
    Err("this system has no seccomp".into())
}

/// A file with no name.
pub(crate) fn scratch_file() -> io::Result<File> {
    tempfile::tempfile()
}
