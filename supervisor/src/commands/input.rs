//! A small file that a person hands to a command.

use std::path::Path;

use aumos_fund::LARGEST_IMPORT;
use aumos_home::{Code, Error, Result};

/// A file that a person names, or stdin for `-`.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes =
        crate::process::open_input(path).and_then(|source| aumos_store::read_at_most(source, LARGEST_IMPORT as u64));
    bytes.map_err(|error| Error::new(Code::UnreadableFile, format!("cannot read {}: {error}", path.display())))
}
