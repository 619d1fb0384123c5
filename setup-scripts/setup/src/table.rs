//! The table that tells the launcher which operator owns which accounts.

use std::fmt::Write;

use crate::accounts::Account;
use crate::error::{Error, Result};
use crate::layout::TABLE;
use crate::plan::read_versioned;

const HEADER: &str = "aumos-accounts 1";

/// One line of the table: an account, and whose it is.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub operator: u32,
    /// Slots are numbered across all operators. An operator's keeper account has none.
    pub slot: Option<u32>,
    pub account: Account,
}

pub fn read() -> Result<Vec<Entry>> {
    let lines = read_versioned(TABLE, HEADER)?;
    let entry = |(index, line): (usize, &String)| parse(line).ok_or(Error::Malformed { path: TABLE, line: index + 2 });
    lines.iter().enumerate().map(entry).collect()
}

fn parse(line: &str) -> Option<Entry> {
    let (operator, slot, uid, gid, name) = match line.split(' ').collect::<Vec<_>>()[..] {
        ["keeper", operator, uid, gid, name] => (operator, None, uid, gid, name),
        ["slot", operator, slot, uid, gid, name] => (operator, Some(slot.parse().ok()?), uid, gid, name),
        _ => return None,
    };
    let account = Account { name: name.into(), uid: uid.parse().ok()?, gid: gid.parse().ok()? };
    Some(Entry { operator: operator.parse().ok()?, slot, account })
}

pub fn render(entries: &[Entry]) -> String {
    let mut text = format!("{HEADER}\n");
    for Entry { operator, slot, account: Account { name, uid, gid } } in entries {
        let _ = match slot {
            None => writeln!(text, "keeper {operator} {uid} {gid} {name}"),
            Some(slot) => writeln!(text, "slot {operator} {slot} {uid} {gid} {name}"),
        };
    }
    text
}
