//! The macOS back end has never been run by us, so each build must prove itself on each Mac before it runs a manager.

use aumos_home::{Code, Error, Home, Result, Status};
use aumos_sandbox::Pool;

const FILE: &str = "selftest-passed";

/// Whether runs may start: always on Linux, and on macOS once this build has passed the selftest on this system.
pub fn is_current(home: &Home, pool: &Pool) -> bool {
    !cfg!(target_os = "macos") || std::fs::read(home.path().join(FILE)).is_ok_and(|passed| passed == stamp(pool))
}

/// Records that the selftest has passed.
pub fn write(home: &Home, pool: &Pool) -> Result {
    let path = home.path().join(FILE);
    std::fs::write(&path, stamp(pool)).map_err(Error::io(format!("write {}", path.display())))
}

pub(crate) fn require(home: &Home, pool: &Pool) -> Result {
    if is_current(home, pool) {
        return Ok(());
    }
    let message = "this build has not passed the selftest on this Mac; run `aumos-supervisor policy selftest`";
    Err(Error::new(Code::SelftestFailed, message).with_status(Status::CannotContain))
}

fn stamp(pool: &Pool) -> Vec<u8> {
    let system = std::fs::read("/System/Library/CoreServices/SystemVersion.plist").unwrap_or_default();
    [b"1\n", pool.ourselves().version_key().as_bytes(), &system].concat()
}
