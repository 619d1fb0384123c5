//! Ids that we make, and names that people choose.

use super::error::{FundError, Result};

/// A new id such as `run_01k…`. Ids sort by the millisecond in which they were made, and cannot be guessed.
pub fn new_id(prefix: &str) -> String {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system's random source cannot fail once it has booted");
    bytes[..6].copy_from_slice(&jiff::Timestamp::now().as_millisecond().to_be_bytes()[2..]);
    let number = u128::from_be_bytes(bytes);
    let digits = (0..26).rev().map(|place| char::from(DIGITS[(number >> (5 * place)) as usize % 32]));
    format!("{prefix}_{}", digits.collect::<String>())
}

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
