//! Who may become whom. `aumos-setup` writes the table, and root alone can change it:
//!
//! ```text
//! aumos-accounts 1
//! keeper <operator uid> <uid> <gid> <name>
//! slot <operator uid> <slot> <uid> <gid> <name>
//! ```

use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};

use nix::libc::{O_NOFOLLOW, O_NONBLOCK};
use nix::unistd::{Gid, Uid};

use crate::Refusal;

const TABLE: &str = "/etc/aumos/accounts";
const HEADER: &str = "aumos-accounts 1";
const REMEDY: &str = "run `sudo aumos-setup install`";

/// An account that is neither root nor the operator who owns it.
#[derive(Clone, Copy)]
pub struct Account {
    pub uid: Uid,
    pub gid: Gid,
}

/// Proof that the table gives the caller these accounts. Only [`grant`] makes one.
pub struct Grant {
    pub keeper: Account,
    pub run: Account,
}

/// The accounts that the root-owned table gives `caller` for `slot`.
pub fn grant(caller: u32, slot: u32) -> Result<Grant, Refusal> {
    if caller == 0 {
        return Err(Refusal("root is never an operator; run as the user that aumos-setup was given".into()));
    }
    let table = read_root_owned_table()?;
    let mut lines = table.lines();
    if lines.next() != Some(HEADER) {
        return Err(Refusal(format!(
            "{TABLE} does not start with `{HEADER}`, the version that is known here; {REMEDY}"
        )));
    }
    let (mut keeper, mut run) = (None, None);
    for (index, line) in lines.enumerate() {
        let malformed = || Refusal(format!("line {} of {TABLE} is malformed; root must correct it", index + 2));
        let (operator, its_slot, account) = parse_line(line).ok_or_else(malformed)?;
        let place = match its_slot {
            None if operator == caller => &mut keeper,
            Some(its_slot) if operator == caller && its_slot == slot => &mut run,
            _ => continue,
        };
        if place.replace(account).is_some() {
            return Err(malformed());
        }
    }
    let keeper = keeper.ok_or_else(|| Refusal(format!("uid {caller} is not an operator; {REMEDY} as that user")))?;
    let run = run.ok_or_else(|| Refusal(format!("slot {slot} does not belong to uid {caller}")))?;
    Ok(Grant { keeper, run })
}

/// The operator, the slot (none for a keeper) and the account.
fn parse_line(line: &str) -> Option<(u32, Option<u32>, Account)> {
    let (operator, slot, uid, gid) = match line.split(' ').collect::<Vec<_>>()[..] {
        ["keeper", operator, uid, gid, _name] => (number(operator)?, None, number(uid)?, number(gid)?),
        ["slot", operator, slot, uid, gid, _name] => {
            (number(operator)?, Some(number(slot)?), number(uid)?, number(gid)?)
        }
        _ => return None,
    };
    // To the kernel, the largest id means "leave this one as it is".
    let usable = |id| id != 0 && id != u32::MAX;
    let account = Account { uid: Uid::from_raw(uid), gid: Gid::from_raw(gid) };
    (usable(uid) && usable(gid) && uid != operator).then_some((operator, slot, account))
}

/// Each number has one spelling: no sign, space or leading zero.
pub fn number(text: &str) -> Option<u32> {
    text.parse().ok().filter(|number: &u32| number.to_string() == text)
}

fn read_root_owned_table() -> Result<String, Refusal> {
    let unreadable = |cause| Refusal(format!("cannot read {TABLE}: {cause}; {REMEDY}"));
    // Whoever can write a folder on the way can put another file in the table's place.
    for folder in ["/", "/etc", "/etc/aumos"] {
        require_roots_alone(folder, &fs::metadata(folder).map_err(unreadable)?)?;
    }
    let mut file = File::options().read(true).custom_flags(O_NOFOLLOW | O_NONBLOCK).open(TABLE).map_err(unreadable)?;
    require_roots_alone(TABLE, &file.metadata().map_err(unreadable)?)?;
    let mut table = String::new();
    file.read_to_string(&mut table).map_err(unreadable)?;
    Ok(table)
}

/// A POSIX ACL that lets anyone else write shows in the group bits, so the mode covers it.
fn require_roots_alone(path: &str, found: &Metadata) -> Result<(), Refusal> {
    if found.uid() == 0 && found.mode() & 0o022 == 0 {
        return Ok(());
    }
    Err(Refusal(format!("{path} is not root's alone; root must own it, and nobody else may write it")))
}
