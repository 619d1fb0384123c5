//! Where setup puts things. The launcher and the supervisor have the same paths built in, so that no variable or
//! argument can point them elsewhere.

use std::path::{Path, PathBuf};

pub const CONFIGURATION: &str = "/etc/aumos";
/// Which operator owns which accounts.
pub const TABLE: &str = "/etc/aumos/accounts";
/// Paths outside our own folders that did not exist before setup, so that uninstall removes those and no others.
pub const MADE: &str = "/etc/aumos/made";

pub const LIBEXEC: &str = "/usr/local/libexec/aumos";
pub const LAUNCHER: &str = "/usr/local/libexec/aumos/aumos-launcher";

pub const STATE: &str = "/var/lib/aumos";
pub const SLOTS: &str = "/var/lib/aumos/slots";
pub const LOCKS: &str = "/var/lib/aumos/locks";
pub const PROGRAMS: &str = "/var/lib/aumos/programs";

pub fn numbered(folder: &str, number: u32) -> PathBuf {
    Path::new(folder).join(number.to_string())
}
