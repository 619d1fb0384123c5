//! A broken chain that the operator has accepted.
//!
//! It never verifies again. But that repair's baseline holds a hash of the journal before it, damage and all, so the
//! entries from there on can be checked as a chain of their own, and any further damage shows.

use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::capture::BASELINE;
use crate::db::journal::Entry;
use crate::db::sql::Db;
use crate::model::{Head, Result};

/// The part of a baseline's body that accepts a broken chain.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Acceptance {
    accepted_journal: String,
}

/// A hash of entries as they are stored, sound or not.
#[derive(Default)]
struct Stored(Sha256);

impl Stored {
    fn add(&mut self, seq: i64, text: &[u8], hash: &[u8]) {
        self.0.update(seq.to_be_bytes());
        self.0.update(Sha256::digest(text));
        self.0.update(Sha256::digest(hash));
    }

    fn hash(&self) -> String {
        hex::encode(self.0.clone().finalize())
    }
}

impl Db<'_> {
    /// What a baseline that is appended now gives as its `acceptedJournal`.
    pub(super) fn hash_of_stored_journal(&self) -> Result<String> {
        let mut stored = Stored::default();
        self.each_entry(|seq, text, hash| {
            stored.add(seq, text, hash);
            Ok(true)
        })?;
        Ok(stored.hash())
    }

    /// The last entry up to which the journal is still as the operator accepted it. A baseline comes next.
    pub(super) fn accepted_head(&self) -> Result<Option<Head>> {
        let (mut stored, mut previous, mut accepted) = (Stored::default(), Head::genesis(), None);
        self.each_entry(|seq, text, hash| {
            if let Ok(Entry { kind: BASELINE, body, .. }) = Entry::parse(text)
                && serde_json::from_str(body.get()).is_ok_and(|body: Acceptance| body.accepted_journal == stored.hash())
            {
                accepted = Some(previous.clone());
            }

            stored.add(seq, text, hash);
            previous = Head { seq, hash: String::from_utf8_lossy(hash).into() };
            Ok(true)
        })?;
        Ok(accepted)
    }
}
