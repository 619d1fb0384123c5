//! The operator's run accounts, and leases on them.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::account::{Account, Layout};
use crate::error::Error;
use crate::program::{self, Program};

const ACCOUNTS_FILE: &str = "/etc/aumos/accounts";
const STATE: &str = "/var/lib/aumos";
const LONGEST_PAUSE: Duration = Duration::from_millis(32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Slot {
    pub number: u32,
    pub uid: u32,
    pub name: String,
}

impl Slot {
    pub fn layout(&self) -> Layout {
        Layout::at(format!("{STATE}/slots/{}", self.number).into())
    }
}

#[derive(Clone)]
pub struct Pool {
    slots: Vec<Slot>,
    mirrors: PathBuf,
    ourselves: Program,
}

impl Pool {
    /// The calling user's pool. The launcher does not rely on anything that is read here.
    pub fn open() -> Result<Self, Error> {
        let uid = nix::unistd::getuid().as_raw();
        if uid == 0 {
            return Err(Error::RootOperator);
        }
        let broken = |problem| Error::BrokenSetup { path: ACCOUNTS_FILE.into(), problem };
        let slots = match std::fs::read_to_string(ACCOUNTS_FILE) {
            Ok(text) => {
                slots_of(&text, uid).ok_or_else(|| broken("is not in a format that this release reads".into()))?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(broken(format!("cannot be read ({error})"))),
        };
        if slots.is_empty() {
            return Err(Error::NoAccounts { uid });
        }
        let mirrors = PathBuf::from(format!("{STATE}/programs/{uid}"));
        let ourselves =
            program::expose(&mirrors, &program::current_exe().map_err(Error::io("find this program"))?, &[])?;
        Ok(Self { slots, mirrors, ourselves })
    }

    pub fn size(&self) -> usize {
        self.slots.len()
    }

    /// The uids of all the run accounts.
    pub fn uids(&self) -> impl Iterator<Item = u32> {
        self.slots.iter().map(|slot| slot.uid)
    }

    /// The first account's name and folders, to explain a plan with.
    pub fn example(&self) -> (&str, Layout) {
        (&self.slots[0].name, self.slots[0].layout())
    }

    /// This program, where a run account can execute it.
    pub fn ourselves(&self) -> &Program {
        &self.ourselves
    }

    /// Makes `program` reachable for run accounts, with its libraries and with the files and folders of `beside`.
    pub fn expose(&self, program: &Path, beside: &[PathBuf]) -> Result<Program, Error> {
        program::expose(&self.mirrors, program, beside)
    }

    /// Leases `count` accounts, each confirmed empty and wiped. While there are too few free, it waits for as long
    /// as `keep_waiting` says so.
    pub fn lease(&self, count: usize, mut keep_waiting: impl FnMut() -> bool) -> Result<Vec<Account>, Error> {
        if count > self.slots.len() {
            return Err(Error::TooFewAccounts { needed: count, found: self.slots.len() });
        }
        let mut usable: Vec<&Slot> = self.slots.iter().collect();
        let mut set_aside = Vec::new();
        while usable.len() >= count {
            let locked = self.gather(count, usable.clone(), &mut keep_waiting)?;
            // All the keepers start before any is waited for, so that their sweeps overlap.
            let started = locked.into_iter().map(|(slot, lock)| Account::start(slot, lock, &self.ourselves));
            let accounts = started.collect::<Result<Vec<_>, _>>()?;
            let already_aside = set_aside.len();
            for account in &accounts {
                match account.await_vacancy() {
                    Err(why @ (Error::Keeper(_) | Error::KeeperLost { .. })) => {
                        tracing::warn!("run account {} is set aside: {why}", account.name());
                        set_aside.push(format!("{}: {why}", account.name()));
                        usable.retain(|slot| slot.uid != account.uid());
                    }
                    vacant => vacant?,
                }
            }
            // Keeping some while queueing for the rest could deadlock, so an incomplete set goes back.
            if set_aside.len() == already_aside {
                return Ok(accounts);
            }
        }
        Err(Error::AccountsSetAside { reasons: set_aside.join("; ") })
    }

    /// One run at a time gathers its locks. So two never each hold half of what they need, and a run that needs
    /// several accounts is not passed for ever by runs that need one.
    fn gather(
        &self,
        count: usize,
        mut slots: Vec<&Slot>,
        keep_waiting: &mut impl FnMut() -> bool,
    ) -> Result<Vec<(Slot, File)>, Error> {
        let mut turn = None;
        let mut locked = Vec::new();
        let mut pause = Duration::from_micros(250);
        loop {
            if turn.is_none() {
                turn = try_lock(&self.mirrors.join(".turn"))?;
            }
            while turn.is_some()
                && locked.len() < count
                && let Some(free) = take_free(&mut slots)?
            {
                locked.push(free);
            }
            if locked.len() == count {
                return Ok(locked);
            }
            // A turn passes in microseconds unless the pool is used up, and only that counts as waiting.
            if pause >= LONGEST_PAUSE && !keep_waiting() {
                return Err(Error::GaveUpWaiting);
            }
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Sweeps and wipes every account that nobody holds. That is needed only after a keeper and its supervisor were
    /// both killed.
    pub fn tidy(&self) -> Result<(), Error> {
        let mut untried: Vec<&Slot> = self.slots.iter().collect();
        while let Some((slot, lock)) = take_free(&mut untried)? {
            let account = Account::start(slot, lock, &self.ourselves)?;
            account.await_vacancy().and_then(|()| account.release())?;
        }
        Ok(())
    }
}

fn take_free(slots: &mut Vec<&Slot>) -> Result<Option<(Slot, File)>, Error> {
    for index in 0..slots.len() {
        if let Some(lock) = try_lock(Path::new(&format!("{STATE}/locks/{}", slots[index].number)))? {
            return Ok(Some((slots.remove(index).clone(), lock)));
        }
    }
    Ok(None)
}

fn try_lock(path: &Path) -> Result<Option<File>, Error> {
    let broken = |error| Error::BrokenSetup { path: path.into(), problem: format!("cannot be locked ({error})") };
    let file = OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path).map_err(broken)?;
    match file.try_lock() {
        Ok(()) => Ok(Some(file)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(broken(error)),
    }
}

fn slots_of(text: &str, operator: u32) -> Option<Vec<Slot>> {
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
