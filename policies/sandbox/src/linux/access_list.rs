//! A POSIX access list, in the form that the kernel takes as an attribute.

use std::io;
use std::path::Path;

const VERSION: u32 = 2;
const OWNER: u16 = 0x01;
const USER: u16 = 0x02;
const GROUP: u16 = 0x04;
const MASK: u16 = 0x10;
const OTHERS: u16 = 0x20;
const NO_ID: u32 = u32::MAX;
const ENTER: u16 = 0o1;

/// Lets `uids` enter `folder`, and nobody else but its owner. It fails where the file system has no access lists.
pub(crate) fn admit_only(folder: &Path, uids: &[u32]) -> io::Result<()> {
    let mut entries = vec![(OWNER, 0o7, NO_ID), (GROUP, 0, NO_ID), (MASK, ENTER, NO_ID), (OTHERS, 0, NO_ID)];
    entries.extend(uids.iter().map(|uid| (USER, ENTER, *uid)));
    entries.sort_unstable();

    let mut list = VERSION.to_le_bytes().to_vec();
    for (tag, permissions, id) in entries {
        list.extend([&tag.to_le_bytes()[..], &permissions.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    Ok(super::sys::set_attribute(folder, c"system.posix_acl_access", &list)?)
}
