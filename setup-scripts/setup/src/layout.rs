//! Where setup puts things. The launcher and the supervisor have the same paths built in, so that no variable or
//! argument can point them elsewhere.

use std::path::{Path, PathBuf};

/// Root's folder of what the launcher trusts.
pub const CONFIGURATION: &str = "/etc/aumos";
/// Which operator owns which accounts.
pub const TABLE: &str = "/etc/aumos/accounts";
/// Paths outside our own folders that did not exist before setup, so that uninstall removes those and no others.
pub const MADE: &str = "/etc/aumos/made";

/// The launcher's folder.
pub const LIBEXEC: &str = "/usr/local/libexec/aumos";
/// The one privileged program.
pub const LAUNCHER: &str = "/usr/local/libexec/aumos/aumos-launcher";

/// The parent of the three folders below.
pub const STATE: &str = "/var/lib/aumos";
/// A folder for each run account.
pub const SLOTS: &str = "/var/lib/aumos/slots";
/// A file for each run account, locked while it is leased.
pub const LOCKS: &str = "/var/lib/aumos/locks";
/// A folder for each operator, of programs that were copied out of a closed home.
pub const PROGRAMS: &str = "/var/lib/aumos/programs";

/// The entry of `folder` for a slot or a uid.
pub fn numbered(folder: &str, number: u32) -> PathBuf {
    Path::new(folder).join(number.to_string())
}
