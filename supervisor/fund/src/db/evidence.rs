//! The `evidence` table, and the `contents` that are small enough to keep beside it.

use jiff::Timestamp;
use rusqlite::params;

use super::bodies::Body;
use super::sql::{At, Db};
use crate::model::{Evidence, LOOK_UP_KIND, Mode, Result, Run, symbol_key};

/// The rows that a run may see: its own, and those that earlier runs filed on the same book.
const VISIBLE: &str =
    "scope = ?1 AND as_of <= ?2 AND (run = ?3 OR (shared AND as_of <= ?4 AND coalesce(owner, ?5) = ?5))";

impl Db<'_> {
    pub fn evidence(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Option<Evidence>> {
        let filter = params![run.scope, At(as_of), run.id, At(run.mode.horizon(as_of)), run.instance_id, id];
        self.first(&format!("SELECT body FROM evidence WHERE id = ?6 AND {VISIBLE}"), filter, Evidence::read)
    }

    /// Newest first.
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
             AND coalesce(kind = ?7, kind != '{LOOK_UP_KIND}') ORDER BY as_of DESC, rowid DESC LIMIT ?8"
        );
        let (horizon, symbol) = (At(run.mode.horizon(as_of)), symbol.map(symbol_key));
        let filter = params![run.scope, At(as_of), run.id, horizon, run.instance_id, symbol, kind, limit];
        self.all(&select, filter, Evidence::read)
    }

    pub fn insert_evidence(&self, run: &Run, evidence: &Evidence, private: bool) -> Result<()> {
        let symbol = evidence.subject.as_ref().map(|asset| symbol_key(&asset.symbol));
        let shared = run.mode != Mode::Replay;
        let owner = private.then_some(&run.instance_id);

        let insert = "INSERT INTO evidence (id, scope, run, shared, owner, as_of, kind, symbol, body)
                      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let Evidence { evidence_id: id, kind, .. } = evidence;
        let row = params![id, run.scope, run.id, shared, owner, At(run.as_of), kind, symbol, evidence.column()];
        self.execute(insert, row).map(drop)
    }

    pub fn content(&self, hash: &str) -> Result<Option<Vec<u8>>> {
        self.first("SELECT bytes FROM contents WHERE hash = ?", [hash], |row| row.get(0))
    }

    pub fn store_content(&self, hash: &str, bytes: &[u8]) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO contents (hash, bytes) VALUES (?, ?)", params![hash, bytes]).map(drop)
    }
}
