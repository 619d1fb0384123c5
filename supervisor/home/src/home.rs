//! The state directory.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aumos_fund::Fund;
use aumos_sandbox::Pool;
use aumos_sources::Registry;

use crate::{Code, Error, Result, Site};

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
        DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(opening())?;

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
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&path);
        made.map_err(Error::io(format!("create {}", path.display())))?;
        Ok(path)
    }

    /// Where a run's transcript and calls are kept. It exists once the run is on record.
    pub fn run_folder(&self, run_id: &str) -> PathBuf {
        self.path.join("runs").join(run_id)
    }

    /// The fund, which asks this directory's broker logins for prices before its imported ones.
    pub fn open_fund(&self) -> Result<Fund> {
        let registry = self.registry();
        Ok(Fund::open(self.path.join("fund.db"))?.with_price_sources(move |_| registry.price_sources()))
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
