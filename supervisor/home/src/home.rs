//! The state directory.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aumos_fund::{Damage, Fund, FundError};
use aumos_sandbox::Pool;
use aumos_sources::Registry;

use crate::{Code, Error, Result, Site, layout};

/// A state directory that exists, is the operator's, and is closed to everyone else.
#[derive(Clone, Debug)]
pub struct Home {
    path: PathBuf,
    site: Arc<Site>,
}

impl Home {
    /// Opens the site's usual state directory: `$AUMOS_HOME`, or `~/.aumos`.
    pub fn of(site: Site) -> Result<Self> {
        let missing = || Error::new(Code::NoStateDirectory, "there is no home directory; set AUMOS_HOME");
        Self::open(site.state_directory().ok_or_else(missing)?, site)
    }

    /// Opens the state directory at `path`, and makes it if it is missing.
    pub fn open(path: impl AsRef<Path>, site: Site) -> Result<Self> {
        let path = path.as_ref();
        let opening = || Error::io(format!("open the state directory {}", path.display()));
        aumos_store::create_folder(path).map_err(opening())?;

        let found = fs::metadata(path).map_err(opening())?;
        if found.uid() != nix::unistd::geteuid().as_raw() {
            let message = format!(
                "the state directory {} belongs to uid {}; run as that user, or point AUMOS_HOME at your own",
                path.display(),
                found.uid()
            );
            return Err(Error::new(Code::NoStateDirectory, message));
        }
        if found.mode() & 0o077 != 0 {
            fs::set_permissions(path, Permissions::from_mode(0o700)).map_err(opening())?;
        }
        Ok(Self { path: fs::canonicalize(path).map_err(opening())?, site: Arc::new(site) })
    }

    /// Where it is, with no link in the path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The operator's variables and programs.
    pub fn site(&self) -> &Site {
        &self.site
    }

    /// A private folder inside, made if it is missing.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.path.join(name);
        let made = aumos_store::create_folder(&path);
        made.map_err(Error::io(format!("create {}", path.display())))?;
        Ok(path)
    }

    /// Where a run's transcript and calls are kept. It exists once the run is on record.
    pub fn run_folder(&self, run_id: &str) -> PathBuf {
        self.path.join("runs").join(run_id)
    }

    /// Where the fund's database is. It fails if that is gone from a directory which has had managers.
    pub fn fund_path(&self) -> Result<PathBuf> {
        // The fund itself knows of a loss only by its head, which the first release did not keep.
        let has_had_managers = self.path.join(layout::PACKAGES).join("versions.json").exists();
        let path = self.path.join(layout::FUND);
        let has_database = path.metadata().is_ok_and(|found| found.len() > 0);
        if has_had_managers && !has_database && !self.path.join(layout::FUND_HEAD).exists() {
            return Err(FundError::from(Damage::FundLost { kept: None }).into());
        }
        Ok(path)
    }

    /// The fund, which asks this directory's broker logins for prices before its imported ones.
    pub fn open_fund(&self) -> Result<Fund> {
        let registry = self.registry();
        Ok(Fund::open(self.fund_path()?)?.with_price_sources(move |_| registry.price_sources()))
    }

    /// The installed data sources and broker logins, reached through the site's proxy.
    pub fn registry(&self) -> Registry {
        Registry::open_with(&self.path, self.site.outbound().clone())
    }

    /// The operator's run accounts, whose keepers are the site's `aumos-supervisor`.
    pub fn pool(&self) -> Result<Pool> {
        Ok(Pool::open_with(self.site.program())?)
    }
}
