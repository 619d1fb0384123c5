//! Evidence: what a run was told or testified to, kept so that a judgement can cite it.

use jiff::Timestamp;

use crate::db::Fund;
use crate::db::contents::{self, LARGEST_INLINE};
use crate::model::{Evidence, NewEvidence, Result, Run, new_id, sha256};

impl Fund {
    /// Files Evidence, durably, since its id is about to be acknowledged. Equal contents are stored once.
    pub fn file_evidence(&self, run: &Run, new: NewEvidence) -> Result<Evidence> {
        let evidence = Evidence {
            evidence_id: new_id("ev"),
            kind: new.kind.into(),
            source: new.source.into(),
            subject: new.subject.cloned(),
            title: new.title.map(Into::into),
            url: new.url.map(Into::into),
            reading: new.reading.map(Into::into),
            published_at: new.published_at,
            as_of: run.as_of,
            run_id: run.id.clone(),
            manager_instance_id: run.instance_id.clone(),
            content_hash: format!("sha256:{}", sha256(new.content)),
            content_bytes: new.content.len(),
        };

        let inline = new.content.len() <= LARGEST_INLINE;
        if !inline {
            contents::store(&self.evidence_folder, &evidence.content_hash, new.content)?;
        }
        self.write(|db| {
            if inline {
                db.store_content(&evidence.content_hash, new.content)?;
            } else {
                contents::keep(&self.evidence_folder, &evidence.content_hash, new.content)?;
            }
            db.insert_evidence(run, &evidence, new.private)
        })?;
        Ok(evidence)
    }

    /// Whether `id` names Evidence that `run` may see.
    pub fn can_cite(&self, run: &Run, id: &str) -> Result<bool> {
        self.read(|db| Ok(db.evidence(run, run.as_of, id)?.is_some()))
    }

    /// One row with its content, if `run` may see it at `as_of`.
    pub fn evidence(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Option<(Evidence, Vec<u8>)>> {
        self.read(|db| {
            let Some(evidence) = db.evidence(run, as_of, id)? else { return Ok(None) };
            let hash = &evidence.content_hash;
            let content = match db.content(hash)? {
                Some(inline) => contents::verified(hash, inline)?,
                None => contents::load(&self.evidence_folder, hash)?,
            };
            Ok(Some((evidence, content)))
        })
    }

    /// The newest rows that `run` may see at `as_of`.
    pub fn search_evidence(
        &self,
        run: &Run,
        as_of: Timestamp,
        symbol: Option<&str>,
        kind: Option<&str>,
        limit: u32,
    ) -> Result<Vec<Evidence>> {
        self.read(|db| db.search_evidence(run, as_of, symbol, kind, limit))
    }
}
