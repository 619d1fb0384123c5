//! The site and the state directory of this very process.

use crate::{Error, Home, Result, Site};

/// This process's variables, with its own program as the installed one.
pub fn site() -> Result<Site> {
    Ok(Site::from_process_with(std::env::current_exe().map_err(Error::io("find this program"))?))
}

/// The operator's state directory.
pub fn home() -> Result<Home> {
    Home::of(site()?)
}
