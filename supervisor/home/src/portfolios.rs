//! What a portfolio has in the state directory beside its rows in the fund.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use aumos_fund::{Fund, Portfolio};

use crate::{Error, Home, Result};

impl Home {
    /// The folder that all managers of a portfolio share.
    pub fn portfolio_folder(&self, id: &str) -> PathBuf {
        self.path().join("portfolios").join(id)
    }

    /// Removes a portfolio that no instance is installed on, with its shared folder.
    pub fn remove_portfolio(&self, fund: &Fund, id: &str) -> Result<Portfolio> {
        fund.check_removable(id)?;

        // The portfolio goes last, so that an interrupted removal can be repeated.
        let others = fund.portfolios()?.into_iter().filter(|other| other.id != id);
        let kept = Vec::from_iter(others.map(|other| self.portfolio_folder(&other.id)));
        let folder = self.portfolio_folder(id);
        empty_but_for(&folder, &kept).map_err(Error::io(format!("delete {}", folder.display())))?;
        Ok(fund.remove_portfolio(id)?)
    }
}

/// The folder of a portfolio named `a/b` lies inside that of `a`.
fn empty_but_for(folder: &Path, kept: &[PathBuf]) -> io::Result<()> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries?,
    };
    for entry in entries {
        let entry = entry?;
        if kept.iter().any(|kept| kept.starts_with(entry.path())) {
            continue;
        }
        if entry.file_type()?.is_dir() { fs::remove_dir_all(entry.path()) } else { fs::remove_file(entry.path()) }?;
    }
    Ok(())
}
