//! What one run sees of the investor's sources, logins and cache.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use aumos_amp::Scope;
use jiff::Timestamp;
use serde_json::Value;

use crate::cache::{Cache, Filer};
use crate::connectors::Connector;
use crate::error::{Result, SourceError};
use crate::registry::Registry;
use crate::relay::Relay;
use crate::spec::SourceSpec;

/// Cheap to make and to clone. Sources and logins are read when first needed, and then stay as they were.
#[derive(Clone)]
pub struct Vendors {
    registry: Registry,
    portfolio: String,
    is_allowed: Arc<dyn Fn(&SourceSpec) -> bool + Send + Sync>,
    sources: Arc<OnceLock<Vec<Relay>>>,
    connections: Arc<OnceLock<Vec<Relay>>>,
    cache: Arc<Cache>,
}

impl Vendors {
    /// Sources and logins serve every portfolio of `home`, and each portfolio has its own cache.
    pub fn open(home: &Path, portfolio: &str) -> Self {
        Self::of(Registry::open(home), portfolio)
    }

    /// [`Self::open`], for a registry that is open already.
    pub fn of(registry: Registry, portfolio: &str) -> Self {
        let cache = Arc::new(Cache::new(&registry.home, portfolio));
        Self {
            registry,
            portfolio: portfolio.into(),
            is_allowed: Arc::new(|_| true),
            sources: Arc::default(),
            connections: Arc::default(),
            cache,
        }
    }

    /// Keeps the cache in another folder, for a run that is to leave nothing behind.
    #[must_use]
    pub fn with_cache_in(self, folder: &Path) -> Self {
        Self { cache: Arc::new(Cache::new(folder, &self.portfolio)), ..self }
    }

    /// Leaves out each source that `is_allowed` turns down, such as one that its catalogue has withdrawn.
    #[must_use]
    pub fn allowing(self, is_allowed: impl Fn(&SourceSpec) -> bool + Send + Sync + 'static) -> Self {
        Self { is_allowed: Arc::new(is_allowed), sources: Arc::default(), ..self }
    }

    /// The installed sources that are allowed and can be read, by id.
    pub fn sources(&self) -> &[Relay] {
        self.sources.get_or_init(|| {
            let installed = readable(self.registry.sources());
            installed.into_iter().filter(|relay| (self.is_allowed)(&relay.spec)).collect()
        })
    }

    /// The linked broker logins that can be read.
    pub fn connections(&self) -> &[Relay] {
        self.connections.get_or_init(|| readable(self.registry.connections()))
    }

    /// The portfolio's filings cache.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// What a recipe is handed for an item: the cache's documents if its id is `<market>:<symbol>`, and else none.
    pub fn readings(&self, item_id: &str, as_of: Timestamp) -> Result<Vec<Value>> {
        let filer = item_id.split_once(':').and_then(|(market, symbol)| Filer::new(market, symbol).ok());
        let documents = filer.map(|filer| self.cache.documents(&filer, None, as_of)).transpose()?;
        Ok(documents.into_iter().flatten().map(|document| document.reading()).collect())
    }
}

pub(crate) fn readable(relays: Vec<Result<Relay>>) -> Vec<Relay> {
    let skip = |error: &SourceError| tracing::warn!(%error, "a data source is left out");
    relays.into_iter().filter_map(|relay| relay.inspect_err(skip).ok()).collect()
}

impl Relay {
    /// Whether `scope` reaches it, and it has all its credentials.
    pub fn is_served_under(&self, scope: &Scope) -> bool {
        scope.covers(|name| self.answers_to(name)) && self.lacking().is_empty()
    }

    /// Whether a manifest's `sources` or `connectors` entry, or a call, means this one.
    pub fn answers_to(&self, name: &str) -> bool {
        match self.connector {
            Some(_) => Connector::named(name).is_some_and(|named| named.id == self.id()),
            None => self.id() == name || self.spec.vendor == name,
        }
    }
}
