//! Evidence: what a run was told or testified to, kept so that a judgement can cite it.

use jiff::Timestamp;
use rusqlite::params;

use crate::db::contents::{self, LARGEST_INLINE};
use crate::db::{At, Db, Fund, Json, body};
use crate::model::{Evidence, LOOK_UP_KIND, Mode, NewEvidence, Result, Run, new_id, sha256, symbol_key};

/// The rows that a run may see: its own, and those that earlier runs filed on the same book.
const VISIBLE: &str =
    "scope = ?1 AND as_of <= ?2 AND (run = ?3 OR (shared AND as_of <= ?4 AND coalesce(owner, ?5) = ?5))";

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
        let symbol = new.subject.map(|asset| symbol_key(&asset.symbol));
        let shared = run.mode != Mode::Replay;
        let owner = new.private.then_some(&run.instance_id);
        let inline = new.content.len() <= LARGEST_INLINE;
        if !inline {
            contents::store(&self.evidence_folder, &evidence.content_hash, new.content)?;
        }
        self.write(|db| {
            if inline && db.number("SELECT 1 FROM contents WHERE hash = ?", [&evidence.content_hash])? == 0 {
                db.execute("INSERT INTO contents VALUES (?, ?)", params![evidence.content_hash, new.content])?;
            }
            let (id, as_of) = (&evidence.evidence_id, At(run.as_of));
            let row = params![id, run.scope, run.id, shared, owner, as_of, new.kind, symbol, Json(&evidence)];
            db.execute("INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
        })?;
        Ok(evidence)
    }

    pub fn can_cite(&self, run: &Run, id: &str) -> Result<bool> {
        self.read(|db| Ok(db.evidence(run, run.as_of, id)?.is_some()))
    }

    /// One row with its content, if `run` may see it at `as_of`.
    pub fn evidence(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Option<(Evidence, Vec<u8>)>> {
        self.read(|db| {
            let Some(evidence) = db.evidence(run, as_of, id)? else { return Ok(None) };
            let select = "SELECT bytes FROM contents WHERE hash = ?";
            let inline = db.first(select, [&evidence.content_hash], |row| row.get(0))?;
            let content = inline.map_or_else(|| contents::load(&self.evidence_folder, &evidence.content_hash), Ok)?;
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
        let select = format!(
            "SELECT body FROM evidence WHERE {VISIBLE} AND (?6 IS NULL OR symbol = ?6) 
             AND coalesce(kind = ?7, kind != '{LOOK_UP_KIND}')             ORDER BY as_of DESC, rowid DESC LIMIT ?8"
        );
        let (horizon, symbol) = (At(run.mode.horizon(as_of)), symbol.map(symbol_key));
        let filter = params![run.scope, At(as_of), run.id, horizon, run.instance_id, symbol, kind, limit];
        self.read(|db| db.all(&select, filter, body))
    }
}

impl Db<'_> {
    pub fn evidence(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Option<Evidence>> {
        let filter = params![run.scope, At(as_of), run.id, At(run.mode.horizon(as_of)), run.instance_id, id];
        self.first(&format!("SELECT body FROM evidence WHERE id = ?6 AND {VISIBLE}"), filter, body)
    }
}
