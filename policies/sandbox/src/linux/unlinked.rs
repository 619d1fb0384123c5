//! Measures the files that an account has removed and still holds, by a descriptor or by a shared mapping.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;

use nix::unistd::Pid;

use super::processes::of_account;

/// What one descriptor or mapping shows of a removed file. A mapping may name another device than `stat` does, so the
/// inode alone identifies it.
struct Hold {
    inode: u64,
    bytes: u64,
    /// A descriptor gives the file's true size. A mapping gives only how far into the file it reaches.
    is_exact: bool,
}

/// For each descriptor and mapping of the account's, the bytes of a removed file that have not been counted yet.
pub(crate) fn unlinked_bytes() -> impl Iterator<Item = u64> {
    let holds = of_account().flat_map(descriptors).chain(of_account().flat_map(mappings));

    // How far each file has been counted, which for one of known size is to any length.
    let mut counted = BTreeMap::<u64, u64>::new();
    holds.map(move |hold| {
        let Some(Hold { inode, bytes, is_exact }) = hold else { return 0 };
        let so_far = counted.entry(inode).or_default();
        let new = bytes.saturating_sub(*so_far);
        *so_far = if is_exact { u64::MAX } else { *so_far + new };
        new
    })
}

fn descriptors(pid: Pid) -> impl Iterator<Item = Option<Hold>> {
    fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten().map(|descriptor| {
        let file = fs::metadata(descriptor.path()).ok().filter(|file| file.is_file() && file.nlink() == 0)?;
        Some(Hold { inode: file.ino(), bytes: file.blocks() * 512, is_exact: true })
    })
}

fn mappings(pid: Pid) -> impl Iterator<Item = Option<Hold>> {
    let lines = File::open(format!("/proc/{pid}/maps")).into_iter().flat_map(|maps| BufReader::new(maps).split(b'\n'));
    lines.map_while(Result::ok).map(|line| mapping(&String::from_utf8_lossy(&line)))
}

/// A line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`. Private mappings are passed over, since they are of
/// programs and libraries, which the machine may have replaced meanwhile.
fn mapping(line: &str) -> Option<Hold> {
    let mut fields = line.strip_suffix(" (deleted)")?.split_whitespace();
    let (start, end) = fields.next()?.split_once('-')?;
    fields.next().filter(|permissions| permissions.ends_with('s'))?;
    let (offset, inode) = (fields.next()?, fields.nth(1)?.parse().ok()?);

    let [start, end, offset] = [start, end, offset].map(|digits| u64::from_str_radix(digits, 16).ok());
    Some(Hold { inode, bytes: offset?.saturating_add(end?.checked_sub(start?)?), is_exact: false })
}
