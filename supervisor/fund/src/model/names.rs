//! Names that people choose.

use super::error::{FundError, Result};

/// Names appear in commands and paths, so none may look like an option or climb out of a folder.
pub(crate) fn check_name(name: &str, of: &'static str) -> Result<()> {
    let sound = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_alphanumeric() || "._-".contains(c))
    };
    if name.chars().count() <= 100 && name.split('/').all(sound) {
        Ok(())
    } else {
        Err(FundError::BadName(name.into(), of))
    }
}
