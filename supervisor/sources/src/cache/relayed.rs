//! Keeps what a manager fetched for itself with `source_request`, where it is a document that the cache knows.

use aumos_fund::Run;

use super::store::{Attempt, Capture};
use super::{Cache, Collected, Filer, Shelf, dart, edgar};
use crate::error::Result;
use crate::relay::{Fetched, Relay};

/// One answer that was relayed to a manager.
pub(super) struct Relayed<'a> {
    pub cache: &'a Cache,
    pub run: &'a Run,
    pub relay: &'a Relay,
    pub fetched: &'a Fetched,
}

impl Cache {
    /// Files `fetched`, the answer to `path`, as a refresh would have. The filer is named by the vendor's own list,
    /// which is fetched if this run has not seen it. An answer of any other kind is passed over.
    pub fn keep_relayed(&self, run: &Run, relay: &Relay, path: &str, fetched: &Fetched) -> Result<()> {
        let relayed = Relayed { cache: self, run, relay, fetched };
        match relay.spec.vendor.as_str() {
            edgar::VENDOR => edgar::keep_relayed(&relayed, path),
            dart::VENDOR if !relay.is_refusal(fetched) => dart::keep_relayed(&relayed, path),
            _ => Ok(()),
        }
    }
}

impl Relay {
    /// Whether a 200 holds the vendor's own refusal, so that asking again may give another answer.
    pub fn is_refusal(&self, fetched: &Fetched) -> bool {
        self.spec.vendor == dart::VENDOR && dart::is_refusal(self, fetched)
    }
}

impl Relayed<'_> {
    /// An answer that is not `whole` can be read, but makes nothing fresh and satisfies no refresh.
    pub fn keep(&self, filer: &Filer, document: &str, variant: &str, whole: bool, collected: &Collected) -> Result<()> {
        let attempt = Attempt {
            provider: self.relay.id().into(),
            document: document.into(),
            variant: format!("{}{variant}", if whole { "" } else { Attempt::PARTIAL }),
            vendor_id: collected.vendor_id.clone(),
            as_of: self.run.as_of,
            failure: None,
        };
        self.cache.keep(filer, &attempt, &Capture::now(self.run), collected).map(drop)
    }

    pub fn holds(&self, filer: &Filer, document: &str, key: &str) -> Result<bool> {
        let shelf = Shelf { provider: self.relay.id(), document: Some(document) };
        let held = self.cache.documents(filer, Some(shelf), jiff::Timestamp::MAX)?;
        Ok(held.iter().any(|held| held.document_key == key))
    }

    pub fn parameter(&self, name: &str) -> &str {
        self.fetched.query.get(name).map_or("", |value| value.trim())
    }
}
