//! Frees the Evidence that nothing cites.

use std::collections::BTreeSet;

use aumos_amp::time;
use jiff::Timestamp;
use serde_json::json;

use super::contents;
use super::fund::Fund;
use super::journal::{Entry, bytes};
use super::sql::Db;
use crate::model::Result;

/// How an Evidence id starts.
const ID_PREFIX: &str = "ev_";

/// Evidence of runs that ended before `?1`. A live run may be about to cite what it has read, so its book is spared.
const OLD_EVIDENCE: &str = "
    SELECT evidence.id FROM evidence JOIN runs ON runs.id = evidence.run WHERE runs.body ->> 'finishedAt' < ?1
    AND evidence.scope NOT IN (SELECT body ->> 'scope' FROM runs WHERE finished IS NULL)";

/// How much Evidence was freed, or would be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrunedEvidence {
    /// Pieces of Evidence.
    pub count: u64,
    /// The size of the contents that no other piece shares.
    pub bytes: u64,
}

impl Fund {
    /// What [`Self::prune_evidence`] would free.
    pub fn prunable_evidence(&self, before: Timestamp) -> Result<PrunedEvidence> {
        self.read(|db| db.measure_evidence(&db.uncited_evidence(before)?))
    }

    /// Removes the Evidence of runs that ended before `before`, except what a judgement, an event, a brief or a memory
    /// mentions.
    pub fn prune_evidence(&self, before: Timestamp) -> Result<PrunedEvidence> {
        let pruned = self.write(|db| {
            let uncited = db.uncited_evidence(before)?;
            let pruned = db.measure_evidence(&uncited)?;
            if pruned.count > 0 {
                db.execute("DELETE FROM evidence WHERE id IN (SELECT value FROM json_each(?))", [&uncited])?;
                db.execute("DELETE FROM contents WHERE hash NOT IN (SELECT body ->> 'contentHash' FROM evidence)", [])?;
                let body = json!({"before": time::format(before), "count": pruned.count, "bytes": pruned.bytes});
                db.append("evidence-pruned", body)?;
            }
            Ok(pruned)
        })?;

        // Files go only once their rows are gone for good, and under the lock, so that no new row can name one meanwhile.
        self.write(|db| contents::retain(&self.evidence_folder, &db.hashes_of_files()?))?;
        if pruned.count > 0 {
            self.shrink();
        }
        Ok(pruned)
    }

    /// Hands the database's free pages back to the disk, if they are many. That needs room for a second copy, and
    /// without it later writes use those pages, so a failure is no loss.
    fn shrink(&self) {
        let connection = self.lock();
        let sparse = "SELECT freelist_count * 4 > page_count FROM pragma_freelist_count, pragma_page_count";
        if connection.query_row(sparse, [], |row| row.get(0)).unwrap_or(false) {
            // The copy is made in a connection of its own, because ours keeps temporary tables in memory.
            let vacuum = "PRAGMA temp_store = FILE; VACUUM; PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)";
            let _ = aumos_store::sqlite::connect(&self.path).and_then(|own| own.execute_batch(vacuum));
        }
    }
}

impl Db<'_> {
    /// Their ids, as a JSON array.
    fn uncited_evidence(&self, before: Timestamp) -> Result<String> {
        let mut uncited =
            BTreeSet::<String>::from_iter(self.all(OLD_EVIDENCE, [time::format(before)], |row| row.get(0))?);
        let mut spare_mentioned = |text: &[u8]| {
            let text = String::from_utf8_lossy(text);
            for (start, _) in text.match_indices(ID_PREFIX) {
                let id = text[start..].split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next();
                uncited.remove(id.unwrap_or_default());
            }
        };

        // An entry that is damaged may have lost a citation, so nothing is pruned then.
        for seq in 1..=self.head()?.seq {
            let text = self.entry_text(seq)?;
            if Entry::parse(&text)?.kind != "run-finished" {
                spare_mentioned(&text);
            }
        }
        self.all("SELECT body FROM notes UNION ALL SELECT body FROM events", [], |row| {
            bytes(row, 0).map(&mut spare_mentioned)
        })?;
        Ok(serde_json::to_string(&uncited)?)
    }

    fn measure_evidence(&self, ids: &str) -> Result<PrunedEvidence> {
        let bytes = "SELECT sum(size) FROM (
                         SELECT body ->> 'contentBytes' AS size FROM evidence GROUP BY body ->> 'contentHash'
                         HAVING min(id IN (SELECT value FROM json_each(?))))";
        Ok(PrunedEvidence {
            count: self.number("SELECT json_array_length(?)", [ids])?.unsigned_abs(),
            bytes: self.number(bytes, [ids])?.unsigned_abs(),
        })
    }

    /// The contents that are kept as files.
    pub(super) fn hashes_of_files(&self) -> Result<Vec<String>> {
        self.all("SELECT body ->> 'contentHash' FROM evidence EXCEPT SELECT hash FROM contents", [], |row| row.get(0))
    }
}
