//! Shuts our accounts out of the services that could start a process for them outside a run: the system D-Bus,
//! cron and at.

use std::path::Path;

use crate::accounts::{Account, is_our_name};
use crate::change::Access;
use crate::error::{Error, Result};
use crate::plan::{self, Plan};
use crate::platform::Platform;

const DBUS_FOLDER: &str = "/etc/dbus-1/system.d";
const DBUS_POLICY: &str = "/etc/dbus-1/system.d/aumos.conf";
const CRON_DENY: &str = "/etc/cron.deny";

/// Plans that exactly `accounts` are denied. With none, it takes away all that it ever added.
pub fn set(plan: &mut Plan, platform: Platform, accounts: &[&Account]) -> Result {
    let lists = match platform {
        Platform::Linux => [CRON_DENY, "/etc/at.deny"],
        Platform::MacOs => ["/var/at/cron.deny", "/var/at/at.deny"],
    };
    for list in lists {
        set_deny_list(plan, Path::new(list), accounts)?;
    }
    if platform == Platform::MacOs || accounts.is_empty() {
        return plan.remove_file(DBUS_POLICY);
    }
    // A running bus watches this folder, and one that is installed later finds the file waiting.
    plan.shared_folder(DBUS_FOLDER)?;
    plan.file(DBUS_POLICY, dbus_policy(accounts), Access::root(0o644))
}

fn dbus_policy(accounts: &[&Account]) -> String {
    let rules: String = accounts.iter().map(|account| format!("    <deny user=\"{}\"/>\n", account.uid)).collect();
    format!(
        "<!DOCTYPE busconfig PUBLIC \"-//freedesktop//DTD D-BUS Bus Configuration 1.0//EN\"\n \
         \"http://www.freedesktop.org/standards/dbus/1.0/busconfig.dtd\">\n\
         <!-- Written by aumos-setup: run accounts may not connect to the system bus. -->\n\
         <busconfig>\n  <policy context=\"mandatory\">\n{rules}  </policy>\n</busconfig>\n"
    )
}

fn set_deny_list(plan: &mut Plan, list: &Path, accounts: &[&Account]) -> Result {
    let Some(before) = plan::read(list)? else {
        if accounts.is_empty() || !is_open_without(list) {
            return plan.remove_draft(list);
        }
        plan.remember_making(list)?;
        return plan.file(list, with_names(b"", accounts), Access::root(0o644));
    };
    let after = with_names(&before, accounts);
    if after.is_empty() && plan.made().contains(list) {
        return plan.remove_file(list);
    }
    if after == before {
        return plan.remove_draft(list);
    }
    let found = list.metadata().map_err(Error::io("examine", list))?;
    plan.file(list, after, Access::of(&found))
}

/// With no list at all, `at` and most crons serve root alone, and a new deny list would open them to every other
/// user. Debian's cron is the exception: it serves everyone.
fn is_open_without(list: &Path) -> bool {
    list == Path::new(CRON_DENY) && Path::new("/etc/debian_version").exists() && !Path::new("/etc/cron.allow").exists()
}

/// Our names go first, so that the administrator's own lines stay as they are, byte for byte.
fn with_names(list: &[u8], accounts: &[&Account]) -> Vec<u8> {
    let ours = accounts.iter().flat_map(|account| account.name.bytes().chain(*b"\n"));
    let is_ours = |line: &[u8]| str::from_utf8(line).is_ok_and(|line| is_our_name(line.trim_end()));
    let theirs = list.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_ours(line));
    ours.chain(theirs.flatten().copied()).collect()
}
