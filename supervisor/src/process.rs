//! What this process was given: its environment, its state directory and its input.

use std::io::{self, Read};
use std::path::Path;

use aumos_home::{Error, Home, Result, Site};

/// This process's variables, with its own program as the installed one.
pub fn site() -> Result<Site> {
    Ok(Site::from_process_with(std::env::current_exe().map_err(Error::io("find this program"))?))
}

/// The operator's state directory.
pub fn home() -> Result<Home> {
    Home::of(site()?)
}

/// A file that a person names, or stdin for `-`. Stdin is not opened by name, which fails on the socket that Node gives.
pub fn open_input(path: &Path) -> io::Result<Box<dyn Read>> {
    Ok(if path == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(path)?) })
}
