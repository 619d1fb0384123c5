//! The state directory: `$AUMOS_HOME`, or `~/.aumos`.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::failure::{Failure, Result};

/// A state directory that exists, is the operator's, and is closed to everyone else.
#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// Where it is or would be, without making it.
    pub fn named() -> Option<PathBuf> {
        let named = std::env::var_os("AUMOS_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
        named.or_else(|| Some(std::env::home_dir()?.join(".aumos")))
    }

    pub fn open() -> Result<Self> {
        let path = Self::named()
            .ok_or_else(|| Failure::bad_input("no-state-directory", "there is no home directory; set AUMOS_HOME"))?;
        Self::at(&path)
    }

    /// Makes the directory if it is missing.
    pub fn at(path: &Path) -> Result<Self> {
        let opening = || Failure::io(format!("open the state directory {}", path.display()));
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(opening())?;
        let found = fs::metadata(path).map_err(opening())?;
        if found.uid() != nix::unistd::geteuid().as_raw() {
            let message = format!(
                "the state directory {} belongs to uid {}; run as that user, or point AUMOS_HOME at your own",
                path.display(),
                found.uid()
            );
            return Err(Failure::bad_input("no-state-directory", message));
        }
        if found.mode() & 0o077 != 0 {
            fs::set_permissions(path, Permissions::from_mode(0o700)).map_err(opening())?;
        }
        Ok(Self(fs::canonicalize(path).map_err(opening())?))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// A private folder inside, made if it is missing.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.0.join(name);
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&path);
        made.map_err(Failure::io(format!("create {}", path.display())))?;
        Ok(path)
    }
}
