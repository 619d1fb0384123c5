//! The operator's run accounts, and leases on them.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::account::Account;
use crate::error::Error;
use crate::program::{self, Program};
use crate::shared_folder::SharedFolder;
use crate::slot::{Layout, STATE, Slot, slots_of};

const ACCOUNTS_FILE: &str = "/etc/aumos/accounts";
const LONGEST_PAUSE: Duration = Duration::from_millis(32);

/// The run accounts that `aumos-setup` made for one operator.
#[derive(Clone)]
pub struct Pool {
    slots: Vec<Slot>,
    mirrors: PathBuf,
    ourselves: Program,
}

impl Pool {
    /// The calling user's pool, for a caller that is itself `aumos-supervisor`.
    pub fn open() -> Result<Self, Error> {
        Self::open_with(&program::current_exe().map_err(Error::io("find this program"))?)
    }

    /// The calling user's pool, whose keepers are the `aumos-supervisor` at `program`. The launcher does not rely on
    /// anything that is read here.
    pub fn open_with(program: &Path) -> Result<Self, Error> {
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
        let ourselves = program::expose(&mirrors, program, &[])?;
        Ok(Self { slots, mirrors, ourselves })
    }

    /// How many run accounts there are, leased or free.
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

    /// The `aumos-supervisor` that the pool was opened with, where a run account can execute it.
    pub fn ourselves(&self) -> &Program {
        &self.ourselves
    }

    /// Makes `program` reachable for run accounts, with its libraries and with the files and folders of `beside`.
    pub fn expose(&self, program: &Path, beside: &[PathBuf]) -> Result<Program, Error> {
        program::expose(&self.mirrors, program, beside)
    }

    /// Opens the lasting folder called `name` to `readers`, and to no other account. Two runs must not use one name at once.
    pub fn share_folder(&self, name: &str, readers: &[Account]) -> io::Result<SharedFolder> {
        SharedFolder::open(&self.mirrors, name, &Vec::from_iter(readers.iter().map(Account::uid)))
    }

    /// Leases `count` accounts, each confirmed empty and wiped. While there are too few free, it waits for as long
    /// as `keep_waiting` says so.
    pub fn lease(&self, count: usize, keep_waiting: impl FnMut() -> bool) -> Result<Vec<Account>, Error> {
        self.lease_while(count, keep_waiting, || {})
    }

    /// [`Self::lease`], which calls `meanwhile` each time that the wait is over and a set of keepers is starting.
    pub fn lease_while(
        &self,
        count: usize,
        mut keep_waiting: impl FnMut() -> bool,
        mut meanwhile: impl FnMut(),
    ) -> Result<Vec<Account>, Error> {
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
            meanwhile();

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
    /// both killed. An account that fails does not keep the others from their turn.
    pub fn tidy(&self) -> Result<(), Error> {
        let mut untried: Vec<&Slot> = self.slots.iter().collect();
        let mut outcome = Ok(());
        while let Some((slot, lock)) = take_free(&mut untried)? {
            let account = Account::start(slot, lock, &self.ourselves)?;
            outcome = outcome.and(account.await_vacancy().and_then(|()| account.release()));
        }
        outcome
    }
}

fn take_free(slots: &mut Vec<&Slot>) -> Result<Option<(Slot, File)>, Error> {
    for index in 0..slots.len() {
        if let Some(lock) = try_lock(&slots[index].lock_path())? {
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
