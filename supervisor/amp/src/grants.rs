//! What a manifest's capabilities come to. The gateway serves by this value, and the consent screen is written from it.

use std::collections::BTreeSet;

use serde::{Serialize, Serializer};

use crate::{CapabilityKind, Manifest};

/// The tools, sources and logins that a package's runs are entitled to, with repeated capabilities merged.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Grants {
    /// Each capability that grants something.
    pub capabilities: BTreeSet<CapabilityKind>,
    /// Every tool that it may be served. A relay's tool is absent while nothing in its scope is installed.
    pub tools: BTreeSet<&'static str>,
    /// The data sources that it may ask, with the operator's keys.
    pub sources: Scope,
    /// The broker logins that it may make read-only requests through.
    pub logins: Scope,
    /// The broker logins that the market tools may ask for it. They may always read imported prices.
    pub price_logins: Scope,
    /// The providers whose documents it may read from the portfolio's cache.
    pub cache_reads: Scope,
    /// The providers whose documents it may refresh in that cache. A source must be among `sources` too.
    pub cache_writes: Scope,
    /// Whether its own folder and memory outlast a run.
    pub keeps_memory: bool,
}

impl Grants {
    /// What `manifest` asks for, which is what it gets.
    pub fn of(manifest: &Manifest) -> Self {
        let scope = |kind| Scope::of(manifest, kind);
        let kinds = manifest.capabilities.iter().map(|capability| capability.kind);
        let can_fetch = manifest.has(CapabilityKind::SourcePassthrough);
        Self {
            capabilities: kinds.filter(|kind| !kind.tools().is_empty()).collect(),
            tools: manifest.granted_tools(),
            sources: scope(CapabilityKind::SourcePassthrough),
            logins: scope(CapabilityKind::ConnectionPassthrough),
            price_logins: scope(CapabilityKind::MarketRead),
            cache_reads: scope(CapabilityKind::SourceCacheRead),
            cache_writes: if can_fetch { scope(CapabilityKind::SourceCacheWrite) } else { Scope::NONE },
            keeps_memory: manifest.keeps_memory(),
        }
    }

    /// Whether it has the capability `kind`, in any scope.
    pub fn has(&self, kind: CapabilityKind) -> bool {
        self.capabilities.contains(&kind)
    }

    /// The sources or logins that the capability `kind` reaches. `None` for one that takes no names.
    pub fn scope(&self, kind: CapabilityKind) -> Option<&Scope> {
        match kind {
            CapabilityKind::SourcePassthrough => Some(&self.sources),
            CapabilityKind::ConnectionPassthrough => Some(&self.logins),
            CapabilityKind::MarketRead => Some(&self.price_logins),
            CapabilityKind::SourceCacheRead => Some(&self.cache_reads),
            CapabilityKind::SourceCacheWrite => Some(&self.cache_writes),
            _ => None,
        }
    }
}

/// Which sources or logins a capability reaches. In JSON it is `"any"`, or the list of names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All of them, those that are added later too. This is what a capability gets by naming none.
    Any,
    /// Those that answer to these names.
    Only(BTreeSet<String>),
}

impl Scope {
    /// The scope of a capability that was not asked for.
    pub const NONE: Self = Self::Only(BTreeSet::new());

    fn of(manifest: &Manifest, kind: CapabilityKind) -> Self {
        let mut names = BTreeSet::new();
        for capability in manifest.capabilities.iter().filter(|capability| capability.kind == kind) {
            if capability.sources.is_empty() && capability.connectors.is_empty() {
                return Self::Any;
            }
            names.extend(capability.sources.iter().chain(&capability.connectors).cloned());
        }
        Self::Only(names)
    }

    /// Whether it reaches the source or login whose names `answers_to` accepts.
    pub fn covers(&self, answers_to: impl Fn(&str) -> bool) -> bool {
        match self {
            Self::Any => true,
            Self::Only(names) => names.iter().any(|name| answers_to(name)),
        }
    }

    /// Whether it reaches nothing that `other` does not.
    pub fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (_, Self::Any) => true,
            (Self::Any, Self::Only(_)) => false,
            (Self::Only(ours), Self::Only(theirs)) => ours.is_subset(theirs),
        }
    }
}

impl Serialize for Scope {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Any => to.serialize_str("any"),
            Self::Only(names) => names.serialize(to),
        }
    }
}
