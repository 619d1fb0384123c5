//! Files that a person hands to a command, and the flags that say how to read them.

use std::path::Path;

use aumos_fund::{DecimalMark, FundError, LARGEST_IMPORT};
use aumos_home::{Code, Error, Result};

/// A file that a person names, or stdin for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = LARGEST_IMPORT as u64;
    let bytes = crate::process::open_input(path).and_then(|source| aumos_store::read_at_most(source, limit));

    bytes.map_err(|error| {
        if aumos_store::is_too_large(&error) {
            return importing(path)(FundError::Unreadable(format!("it is larger than {} MiB; split it", limit >> 20)));
        }
        Error::new(Code::UnreadableFile, format!("cannot read {}: {error}", path.display()))
    })
}

/// For `map_err`: says which file the fund could not read.
pub fn importing(path: &Path) -> impl FnOnce(FundError) -> Error {
    move |error| match error {
        FundError::Unreadable(_) => {
            Error::new(Code::UnreadableFile, format!("nothing was imported from {}: {error}", path.display()))
        }
        other => other.into(),
    }
}

pub fn decimal_mark(typed: &str) -> std::result::Result<DecimalMark, &'static str> {
    match typed.to_lowercase().as_str() {
        "point" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err("write point or comma"),
    }
}
