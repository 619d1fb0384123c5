//! Whether a service is running on a state directory. The kernel holds the mark, so none outlives its process.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::time::Duration;

use aumos_home::{Code, Error, Home, Result};

const LOCK: &str = "service/lock";

pub struct Presence {
    _lock: File,
}

impl Presence {
    pub fn claim(home: &Home) -> Result<Self> {
        home.folder("service")?;
        let path = home.path().join(LOCK);
        let locking = || Error::io(format!("lock {}", path.display()));
        let mut file = File::options().create(true).write(true).truncate(false).open(&path).map_err(locking())?;
        // `status` holds the lock for an instant to test it, which must not turn a service away.
        for _ in 0..20 {
            match file.try_lock() {
                Ok(()) => {
                    file.set_len(0).and_then(|()| writeln!(file, "{}", std::process::id())).map_err(locking())?;
                    return Ok(Self { _lock: file });
                }
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(25)),
                Err(TryLockError::Error(error)) => return Err(locking()(error)),
            }
        }
        let process = running(home).flatten().map(|pid| format!(", as process {pid}")).unwrap_or_default();
        let message =
            format!("a service is running on {} already{process}; stop that one first", home.path().display());
        Err(Error::new(Code::Busy, message))
    }
}

/// Something if a service is running: its process id, unless it has only just started.
pub fn running(home: &Home) -> Option<Option<u32>> {
    let path = home.path().join(LOCK);
    let is_held = matches!(File::open(&path).ok()?.try_lock_shared(), Err(TryLockError::WouldBlock));
    is_held.then(|| fs::read_to_string(path).ok()?.trim().parse().ok())
}
