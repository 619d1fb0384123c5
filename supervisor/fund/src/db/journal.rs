//! The hash chain. An entry is canonical JSON that names the hash of the one before, and its own hash is the SHA-256 of
//! that text.

use std::io::Write;

use aumos_amp::{canonical, time};
use rusqlite::params;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fund::Fund;
use super::sql::Db;
use crate::model::{Fault, FundError, Head, Result, Verification, sha256};

/// The `v` of the entries that this release writes. An entry is never rewritten, so each is read by its own `v`.
const VERSION: i64 = 1;

/// What the first entry names as its predecessor.
const GENESIS: &str = "0000000000000000000000000000000000000000000000000000000000000000";

impl Fund {
    /// Recomputes the whole chain, one entry in memory at a time, and stops at the first bad one.
    pub fn verify_journal(&self, expected: Option<&str>) -> Result<Verification> {
        let mut found = Verification { head: Head { seq: 0, hash: GENESIS.into() }, expected_at: None, fault: None };
        found.expected_at = (expected == Some(GENESIS)).then_some(0);
        self.each_entry(|seq, entry, hash| {
            found.fault = check(&found.head, seq, entry, hash);
            if found.fault.is_none() {
                found.head = Head { seq, hash: String::from_utf8_lossy(hash).into_owned() };
                if expected == Some(found.head.hash.as_str()) {
                    found.expected_at = Some(seq);
                }
            }
            Ok(found.fault.is_none())
        })?;
        if let (Some(hash), None, None) = (expected, found.expected_at, &found.fault) {
            found.fault = Some(Fault::HeadNotFound { hash: hash.into() });
        }
        Ok(found)
    }

    /// Writes one line for each entry, `{"entry":…,"hash":"…"}`, with the entry exactly as it is stored.
    pub fn export_journal(&self, out: &mut impl Write) -> Result<()> {
        self.each_entry(|_, entry, hash| {
            let parts = [b"{\"entry\":", entry, b",\"hash\":\"", hash, b"\"}\n"];
            parts.iter().try_for_each(|part| out.write_all(part)).map_err(FundError::Export)?;
            Ok(true)
        })?;
        out.flush().map_err(FundError::Export)
    }

    /// Visits entries in order for as long as `visit` returns true.
    fn each_entry(&self, mut visit: impl FnMut(i64, &[u8], &[u8]) -> Result<bool>) -> Result<()> {
        self.read(|db| {
            let mut statement = db.sql.prepare("SELECT seq, entry, hash FROM journal ORDER BY seq")?;
            let mut rows = statement.query([])?;
            while let Some(row) = rows.next()? {
                let bytes = |column| row.get_ref(column).map(|value| value.as_bytes().unwrap_or_default());
                if !visit(row.get(0)?, bytes(1)?, bytes(2)?)? {
                    break;
                }
            }
            Ok(())
        })
    }
}

fn check(previous: &Head, seq: i64, entry: &[u8], hash: &[u8]) -> Option<Fault> {
    if seq != previous.seq + 1 {
        return Some(Fault::EntryMissing { seq: previous.seq + 1 });
    }
    if sha256(entry).as_bytes() != hash {
        return Some(Fault::EntryChanged { seq });
    }
    // In every version, canonical order puts `prev`, `seq` and `v` last, so the link is checked without parsing.
    let link = format!(",\"prev\":\"{}\",\"seq\":{seq},\"v\":", previous.hash);
    let version_digits = entry.iter().rev().skip(1).take_while(|byte| byte.is_ascii_digit()).count();
    let before_version = &entry[..entry.len().saturating_sub(version_digits + 1)];
    (!before_version.ends_with(link.as_bytes())).then_some(Fault::ChainBroken { seq })
}

impl Db<'_> {
    /// Adds an entry, in the transaction of the change that it records.
    pub fn append(&self, kind: &str, body: Value) -> Result<Head> {
        let last = self.first("SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1", [], |row| {
            Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?))
        })?;
        let (seq, prev) = last.map_or((1, GENESIS.into()), |(seq, hash)| (seq + 1, hash));
        let mut entry = json!({"v": VERSION, "seq": seq, "prev": prev, "at": time::format(self.now), "kind": kind});
        entry["body"] = body;
        let entry = canonical::to_string(&entry)?;
        let hash = sha256(entry.as_bytes());
        self.execute("INSERT INTO journal (seq, entry, hash) VALUES (?, ?, ?)", params![seq, entry, hash])?;
        Ok(Head { seq, hash })
    }

    /// An entry's body. Judgements and records are read from here alone, so the chain covers all that is shown of them.
    pub fn entry<T: DeserializeOwned>(&self, seq: i64) -> Result<(T, Head)> {
        #[derive(Deserialize)]
        struct Entry<'a> {
            v: i64,
            #[serde(borrow)]
            body: &'a RawValue,
        }
        let found = self.first("SELECT entry, hash FROM journal WHERE seq = ?", [seq], |row| {
            Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?))
        })?;
        let (text, hash) = found.ok_or(FundError::JournalDamaged(Fault::EntryMissing { seq }))?;
        if sha256(text.as_bytes()) != hash {
            return Err(FundError::JournalDamaged(Fault::EntryChanged { seq }));
        }
        match serde_json::from_str(&text)? {
            Entry { v: 1, body } => Ok((serde_json::from_str(body.get())?, Head { seq, hash })),
            Entry { v, .. } => Err(FundError::NewerFormat { found: v, known: VERSION }),
        }
    }
}
