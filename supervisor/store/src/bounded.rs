//! Reads that stop at a limit, however much there is to read.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// All of `source`. If it holds more than `limit` bytes, reading stops there with an error that [`is_too_large`].
pub fn read_at_most(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let count = source.take(limit.saturating_add(1)).read_to_end(&mut bytes)?;
    if count as u64 > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it holds more than {limit} bytes")));
    }
    Ok(bytes)
}

/// [`read_at_most`] for the file at `path`.
pub fn read_file(path: impl AsRef<Path>, limit: u64) -> io::Result<Vec<u8>> {
    read_at_most(File::open(path)?, limit)
}

/// Whether a bounded read failed because its limit was passed.
pub fn is_too_large(error: &io::Error) -> bool {
    error.kind() == ErrorKind::FileTooLarge
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_itself_passes_and_an_endless_source_is_refused() {
        assert_eq!(read_at_most(&b"12345"[..], 5).unwrap(), b"12345");
        assert!(is_too_large(&read_at_most(&b"123456"[..], 5).unwrap_err()));
        assert!(is_too_large(&read_at_most(io::repeat(0), 5).unwrap_err()));
    }
}
