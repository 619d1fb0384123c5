//! A run account as `aumos-setup` recorded it, and where its folders are.

use std::path::PathBuf;

use aumos_plan::{Facts, Place};

/// Where `aumos-setup` keeps the accounts' folders, their locks and the mirrored programs.
pub(crate) const STATE: &str = "/var/lib/aumos";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    /// What the launcher is asked for. It takes no uid.
    pub number: u32,
    pub uid: u32,
    pub name: String,
}

impl Slot {
    pub fn layout(&self) -> Layout {
        let root = PathBuf::from(format!("{STATE}/slots/{}", self.number));
        let [package, home, tmp, run] = ["package", "home", "tmp", "run"].map(|name| root.join(name));
        Layout { root, package, home, tmp, run }
    }

    pub fn lock_path(&self) -> PathBuf {
        format!("{STATE}/locks/{}", self.number).into()
    }
}

/// The folders of one run account. The keeper makes all but `package` anew for each lease.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The account's own folder, closed to every other, which holds the rest.
    pub root: PathBuf,
    /// The run's copy of the package: a policy's `$PACKAGE`.
    pub package: PathBuf,
    /// A policy's `$HOME`.
    pub home: PathBuf,
    /// A policy's `$TMPDIR`.
    pub tmp: PathBuf,
    /// The files and sockets that the supervisor provides: a policy's `$RUN`.
    pub run: PathBuf,
}

impl Layout {
    /// What a policy needs to know of these folders.
    pub fn facts(&self, account: &str) -> Facts {
        let mut facts = Facts::default();
        facts.add(Place::Package, &self.package).add(Place::Home, &self.home).add(Place::Tmpdir, &self.tmp);
        facts.add(Place::Run, &self.run).add(Place::User, account);
        facts
    }
}

/// The slots that the accounts file `text` gives to `operator`. `None` if it is in another format.
pub(crate) fn slots_of(text: &str, operator: u32) -> Option<Vec<Slot>> {
    let mut lines = text.lines();
    lines.next().filter(|first| *first == "aumos-accounts 1")?;
    let mut slots = Vec::new();
    for line in lines {
        if let ["slot", owner, number, uid, _gid, name] = line.split_whitespace().collect::<Vec<_>>()[..]
            && owner.parse() == Ok(operator)
        {
            slots.push(Slot { number: number.parse().ok()?, uid: uid.parse().ok()?, name: name.into() });
        }
    }
    Some(slots)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operator_sees_its_own_slots_only() {
        let text = "aumos-accounts 1\nkeeper 1000 900 900 k\nslot 1000 0 901 901 a\nslot 1001 1 902 902 b\n";
        assert_eq!(slots_of(text, 1001).unwrap(), [Slot { number: 1, uid: 902, name: "b".into() }]);
        assert_eq!(slots_of(&text.replace("accounts 1", "accounts 2"), 1001), None);
    }
}
