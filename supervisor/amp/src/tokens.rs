//! What a model's vendor bills for.

use serde::{Deserialize, Serialize};

/// The tokens of one or more answers, by how each is priced. No token is counted twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[non_exhaustive]
pub struct Tokens {
    /// Input that had nothing to do with the vendor's cache.
    pub fresh_input: u64,
    /// Input that was read from the cache.
    pub cache_read: u64,
    /// Input that was written to the cache for its usual time.
    pub cache_write: u64,
    /// Input that was written to the cache for an hour.
    pub long_cache_write: u64,
    /// Reasoning included.
    pub output: u64,
    /// Web searches that ran at the vendor, which are billed by the piece.
    pub searches: u64,
}

impl Tokens {
    /// Input of every kind.
    pub fn input(&self) -> u64 {
        [self.cache_read, self.cache_write, self.long_cache_write]
            .into_iter()
            .fold(self.fresh_input, u64::saturating_add)
    }

    /// Input and output, as a budget in tokens counts them.
    pub fn total(&self) -> u64 {
        self.input().saturating_add(self.output)
    }

    /// These and `other` together.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, u64::saturating_add)
    }

    /// What these are above `other`, kind by kind.
    #[must_use]
    pub fn above(self, other: Self) -> Self {
        self.combine(other, u64::saturating_sub)
    }

    fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            fresh_input: operation(self.fresh_input, other.fresh_input),
            cache_read: operation(self.cache_read, other.cache_read),
            cache_write: operation(self.cache_write, other.cache_write),
            long_cache_write: operation(self.long_cache_write, other.long_cache_write),
            output: operation(self.output, other.output),
            searches: operation(self.searches, other.searches),
        }
    }
}
