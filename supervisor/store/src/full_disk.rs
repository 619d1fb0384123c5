//! Telling a full disk from other failures.

use std::error::Error;
use std::io;

use rusqlite::{ErrorCode, ffi};

/// Whether `error` or one of its sources says that there is no room: a full disk or a used-up quota, as the system or
/// SQLite reports it.
pub fn is_disk_full(error: &(dyn Error + 'static)) -> bool {
    if let Some(error) = error.downcast_ref::<io::Error>() {
        return matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
    }
    if let Some(error) = error.downcast_ref().and_then(rusqlite::Error::sqlite_error) {
        // The second is what SQLite reports when there is no room for the index that processes share.
        return error.code == ErrorCode::DiskFull || error.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE;
    }
    error.source().is_some_and(is_disk_full)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_system_and_sqlite_are_both_understood() {
        assert!(is_disk_full(&io::Error::from(io::ErrorKind::QuotaExceeded)));
        assert!(!is_disk_full(&io::Error::from(io::ErrorKind::PermissionDenied)));

        let connection = rusqlite::Connection::open_in_memory().unwrap();
        assert!(is_disk_full(&connection.execute_batch("PRAGMA max_page_count = 1; CREATE TABLE t (a)").unwrap_err()));
        assert!(!is_disk_full(&connection.execute_batch("nonsense").unwrap_err()));
    }
}
