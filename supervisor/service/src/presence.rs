//! Whether a service is running on a state directory. The kernel holds the lock, so none outlives its process.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::time::Duration;

use aumos_home::{Code, Error, Home, Result};
use serde::Serialize;

const LOCK: &str = "service/lock";

/// Whether a service is running on a state directory.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Presence {
    /// A service holds the directory's lock.
    pub running: bool,
    /// Its process, unless it has only just started.
    pub pid: Option<u32>,
}

impl Presence {
    /// Looks without disturbing the service.
    pub fn of(home: &Home) -> Self {
        let path = home.path().join(LOCK);
        let running =
            File::open(&path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)));
        let pid = fs::read_to_string(path).ok().filter(|_| running).and_then(|text| text.trim().parse().ok());
        Self { running, pid }
    }
}

/// Held by the one service of a state directory.
pub(crate) struct ServiceLock {
    _file: File,
}

impl ServiceLock {
    pub fn take(home: &Home) -> Result<Self> {
        home.folder("service")?;
        let path = home.path().join(LOCK);
        let locking = || Error::io(format!("lock {}", path.display()));
        let mut file = File::options().create(true).write(true).truncate(false).open(&path).map_err(locking())?;

        // `Presence::of` holds the lock for an instant to test it, which must not turn a service away.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => {
                    file.set_len(0).and_then(|()| writeln!(file, "{}", std::process::id())).map_err(locking())?;
                    return Ok(Self { _file: file });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(25)),
                Err(TryLockError::Error(error)) => return Err(locking()(error)),
            }
        }

        let process = Presence::of(home).pid.map(|pid| format!(", as process {pid}")).unwrap_or_default();
        let message =
            format!("a service is running on {} already{process}; stop that one first", home.path().display());
        Err(Error::new(Code::Busy, message))
    }
}
