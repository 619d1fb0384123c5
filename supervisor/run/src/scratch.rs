//! Throw-away state directories, for runs that must leave the fund as it was.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use aumos_amp::Grants;
use aumos_fund::{Fund, Instance};
use aumos_home::data::Served;
use aumos_home::{Error, Home, Result, packages};

/// An author wants the transcript of the run just tried, so the latest few are kept.
const KEPT: usize = 5;

/// A state directory with an empty fund, inside the operator's. It is not removed while any clone of it lives.
#[derive(Clone)]
pub struct Scratch {
    /// The directory, where its runs' files are.
    pub home: Home,
    /// Its fund.
    pub fund: Arc<Fund>,
    /// Whose data sources and broker logins its runs are served.
    pub(crate) data: Home,
    operator: Home,
    _in_use: Arc<File>,
}

impl Scratch {
    /// One whose manager is served none of the operator's data sources and broker logins.
    pub fn new(operator: &Home) -> Result<Self> {
        Self::make(operator, None)
    }

    /// One whose manager is served those of them that its capabilities reach.
    pub fn with_data(operator: &Home) -> Result<Self> {
        Self::make(operator, Some(operator))
    }

    /// Installs the present bytes of `directory` here.
    pub fn install(&self, directory: &Path, settings: &packages::Settings) -> Result<Instance> {
        packages::install_scratch(&self.operator, &self.home, &self.fund, directory, settings)
    }

    /// The data sources and broker logins that a run of `instance` could use here, if there are any.
    pub fn served(&self, instance: &Instance) -> Result<Option<Served>> {
        Ok(Served::of(&self.data, &Grants::of(&packages::installed(&self.home, instance)?.manifest)))
    }

    fn make(operator: &Home, data_of: Option<&Home>) -> Result<Self> {
        let all = operator.folder("scratch")?;
        prune(&all);

        let home = Home::open(all.join(aumos_amp::new_id("try")), operator.site().clone())?;
        let in_use = File::open(home.path()).and_then(|folder| folder.lock().map(|()| folder));
        let in_use = in_use.map_err(Error::io(format!("lock {}", home.path().display())))?;

        let data = data_of.unwrap_or(&home).clone();
        let registry = data.registry();
        let fund = home.open_fund()?.with_price_sources(move |_| registry.price_sources());
        Ok(Self { operator: operator.clone(), fund: Arc::new(fund), home, data, _in_use: Arc::new(in_use) })
    }
}

/// One that cannot be removed costs only space.
fn prune(all: &Path) {
    let entries = fs::read_dir(all).into_iter().flatten().flatten();
    let mut dated: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    dated.sort();
    for (_, old) in dated.iter().rev().skip(KEPT - 1) {
        if let Ok(folder) = File::open(old)
            && folder.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(old);
        }
    }
}
