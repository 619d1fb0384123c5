//! The hash chain. An entry is canonical JSON that names the hash of the one before, and its own hash is the SHA-256 of
//! that text.

use std::borrow::Cow;
use std::io::Write;

use aumos_amp::{canonical, text, time};
use rusqlite::{Row, params};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::fund::Fund;
use super::sql::Db;
use crate::model::{Fault, FundError, Head, Judgement, Result, Verification, sha256};

/// The `v` of the entries that this release writes. An entry is never rewritten, so each is read by its own `v`.
const VERSION: i64 = 1;

/// An entry of version 1, with its larger parts left as text.
#[derive(Deserialize)]
pub(super) struct Entry<'a> {
    pub kind: &'a str,
    #[serde(borrow)]
    pub body: &'a RawValue,
    /// The rows of journalled tables that its transaction wrote or removed.
    #[serde(borrow, default)]
    pub changes: Vec<Change<'a>>,
}

/// What became of one row.
#[derive(Deserialize)]
pub(super) struct Change<'a> {
    pub table: &'a str,
    #[serde(borrow)]
    pub key: &'a RawValue,
    /// Its other columns, or nothing if it was removed.
    #[serde(borrow)]
    pub row: Option<&'a RawValue>,
}

impl<'a> Entry<'a> {
    /// Reads an entry by its own version, and refuses one that a later release wrote.
    pub fn parse(text: &'a [u8]) -> Result<Self> {
        parse(text)
    }
}

/// Reads as much of an entry as `T` names.
fn parse<'a, T: Deserialize<'a>>(text: &'a [u8]) -> Result<T> {
    match split_version(text).1 {
        Some(found) if found != VERSION => Err(FundError::NewerFormat { found, known: VERSION }),
        _ => Ok(serde_json::from_slice(text)?),
    }
}

/// In every version, canonical order puts `prev`, `seq` and `v` last, so they are read without parsing the rest.
fn split_version(text: &[u8]) -> (&[u8], Option<i64>) {
    let text = text.strip_suffix(b"}").unwrap_or_default();
    let (before, digits) = text.split_at(text.iter().rposition(|byte| !byte.is_ascii_digit()).map_or(0, |at| at + 1));
    (before, String::from_utf8_lossy(digits).parse().ok())
}

/// Follows a chain, one entry at a time.
pub(super) struct Chain<'a> {
    found: Verification,
    expected: Option<&'a str>,
}

impl<'a> Chain<'a> {
    /// `expected` is a hash that the chain must lead through.
    pub fn new(expected: Option<&'a str>) -> Self {
        let head = Head::genesis();
        let expected_at = (expected == Some(&head.hash)).then_some(0);
        Self { found: Verification { head, expected_at, fault: None }, expected }
    }

    /// Takes all up to `head` on trust.
    pub fn after(head: Head) -> Self {
        Self { found: Verification { head, expected_at: None, fault: None }, expected: None }
    }

    /// The last sound entry.
    pub fn head(&self) -> &Head {
        &self.found.head
    }

    pub fn is_broken(&self) -> bool {
        self.found.fault.is_some()
    }

    /// Takes the next entry, and says whether it is sound. Stop at one that is not.
    pub fn follow(&mut self, seq: i64, text: &[u8], hash: &[u8]) -> bool {
        let previous = &self.found.head;
        let link = format!(",\"prev\":\"{}\",\"seq\":{seq},\"v\":", previous.hash);
        let computed = sha256(text);

        if seq != previous.seq + 1 {
            self.found.fault = Some(Fault::EntryMissing { seq: previous.seq + 1 });
        } else if computed.as_bytes() != hash {
            self.found.fault = Some(Fault::EntryChanged { seq });
        } else if !split_version(text).0.ends_with(link.as_bytes()) {
            self.found.fault = Some(Fault::ChainBroken { seq });
        } else {
            if self.expected == Some(&computed) {
                self.found.expected_at = Some(seq);
            }
            self.found.head = Head { seq, hash: computed };
        }
        !self.is_broken()
    }

    pub fn finish(mut self) -> Verification {
        if let (Some(hash), None, None) = (self.expected, self.found.expected_at, &self.found.fault) {
            self.found.fault = Some(Fault::HeadNotFound { hash: hash.into() });
        }
        self.found
    }
}

impl Fund {
    /// Recomputes the whole chain, one entry in memory at a time, and stops at the first bad one. [`Fund::audit`] also
    /// checks the tables.
    pub fn verify_journal(&self, expected: Option<&str>) -> Result<Verification> {
        let mut chain = Chain::new(expected);
        self.read(|db| db.each_entry(|seq, text, hash| Ok(chain.follow(seq, text, hash))))?;
        Ok(chain.finish())
    }

    /// Writes one line for each entry, `{"entry":…,"hash":"…"}`, with the entry exactly as it is stored.
    pub fn export_journal(&self, out: &mut impl Write) -> Result<()> {
        self.write_export(i64::MAX, out, |text| text.into())
    }

    /// [`Self::export_journal`], ending with entry `last`, and with JSON escapes for whatever a terminal might act on.
    pub fn export_printable_journal(&self, last: i64, out: &mut impl Write) -> Result<()> {
        self.write_export(last, out, |text| text::json(&String::from_utf8_lossy(text)).into_owned().into_bytes().into())
    }

    fn write_export(&self, last: i64, out: &mut impl Write, spell: fn(&[u8]) -> Cow<[u8]>) -> Result<()> {
        self.read(|db| {
            db.each_entry(|seq, text, hash| {
                let parts = [b"{\"entry\":", &*spell(text), b",\"hash\":\"", &*spell(hash), b"\"}\n"];
                parts.iter().try_for_each(|part| out.write_all(part)).map_err(FundError::Export)?;
                Ok(seq < last)
            })
        })?;
        out.flush().map_err(FundError::Export)
    }

    /// The journal's last entry.
    pub fn head(&self) -> Result<Head> {
        self.read(|db| db.head())
    }

    /// Whether `head` is one of the journal's entries.
    pub fn has_entry(&self, head: &Head) -> Result<bool> {
        Ok(self.read(|db| db.stored_entry(head.seq))?.is_some_and(|(_, hash)| hash == head.hash))
    }
}

/// An entry of the open transaction. It has no hash yet, since the transaction's changes may still join it.
pub(crate) struct Appended {
    pub seq: i64,
}

impl Db<'_> {
    /// Adds an entry, in the transaction of the change that it records.
    pub fn append(&self, kind: &str, body: Value) -> Result<Appended> {
        let previous = self.head()?;
        let seq = previous.seq + 1;
        let mut entry =
            json!({"v": VERSION, "seq": seq, "prev": previous.hash, "at": time::format(self.now), "kind": kind});
        entry["body"] = body;

        let text = canonical::to_string(&entry)?;
        let insert = "INSERT INTO journal (seq, entry, hash) VALUES (?, ?, ?)";
        self.execute(insert, params![seq, text, sha256(text.as_bytes())])?;
        Ok(Appended { seq })
    }

    /// The place and hash of `entry`. Call it after the transaction's last change.
    pub fn head_of(&self, entry: &Appended) -> Result<Head> {
        self.journal_changes()?;
        Ok(Head { seq: entry.seq, hash: sha256(&self.entry_text(entry.seq)?) })
    }

    /// Gives the last entry, which must be of the open transaction, its `changes`. Each is canonical JSON.
    pub(super) fn attach(&self, seq: i64, changes: &[String]) -> Result<()> {
        let mut text = String::from_utf8_lossy(&self.entry_text(seq)?).into_owned();
        // In canonical order `changes` comes just before the entry's own `kind`, which is the last in its text.
        let place = text.rfind(",\"kind\":").ok_or(FundError::JournalDamaged(Fault::EntryChanged { seq }))?;
        text.insert_str(place, &format!(",\"changes\":[{}]", changes.join(",")));
        let update = "UPDATE journal SET entry = ?, hash = ? WHERE seq = ?";
        self.execute(update, params![text, sha256(text.as_bytes()), seq]).map(drop)
    }

    /// An entry's body. Judgements and records are read from here alone, so the chain covers all that is shown of them.
    pub fn entry<T: DeserializeOwned>(&self, seq: i64) -> Result<(T, Head)> {
        #[derive(Deserialize)]
        struct WithBody<T> {
            body: T,
        }
        let (text, hash) = self.sound_entry(seq)?;
        Ok((parse::<WithBody<T>>(&text)?.body, Head { seq, hash }))
    }

    /// The judgement in entry `seq`, or `None` if that is damaged, for a list that must not fail on one bad item.
    pub fn judgement_if_sound(&self, seq: i64) -> Result<Option<Judgement>> {
        match self.entry(seq) {
            Err(FundError::JournalDamaged(_)) => Ok(None),
            read => read.map(|(judgement, _)| Some(judgement)),
        }
    }

    pub(super) fn entry_text(&self, seq: i64) -> Result<Vec<u8>> {
        self.sound_entry(seq).map(|(text, _)| text)
    }

    fn sound_entry(&self, seq: i64) -> Result<(Vec<u8>, String)> {
        match self.stored_entry(seq)? {
            None => Err(FundError::JournalDamaged(Fault::EntryMissing { seq })),
            Some((text, hash)) if sha256(&text) != hash => Err(FundError::JournalDamaged(Fault::EntryChanged { seq })),
            Some(sound) => Ok(sound),
        }
    }

    /// An entry's text and the hash beside it, whether or not they agree.
    pub(super) fn stored_entry(&self, seq: i64) -> Result<Option<(Vec<u8>, String)>> {
        self.first("SELECT entry, hash FROM journal WHERE seq = ?", [seq], |row| {
            Ok((bytes(row, 0)?.to_vec(), String::from_utf8_lossy(bytes(row, 1)?).into_owned()))
        })
    }

    pub(super) fn head(&self) -> Result<Head> {
        let last = self.first("SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1", [], |row| {
            Ok(Head { seq: row.get(0)?, hash: String::from_utf8_lossy(bytes(row, 1)?).into_owned() })
        })?;
        Ok(last.unwrap_or_else(Head::genesis))
    }

    /// Visits each entry's number, text and stored hash in order, for as long as `visit` returns true.
    pub(super) fn each_entry(&self, mut visit: impl FnMut(i64, &[u8], &[u8]) -> Result<bool>) -> Result<()> {
        let mut statement = self.sql.prepare("SELECT seq, entry, hash FROM journal ORDER BY seq")?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            if !visit(row.get(0)?, bytes(row, 1)?, bytes(row, 2)?)? {
                break;
            }
        }
        Ok(())
    }
}

/// A column of text, however damaged.
pub(super) fn bytes<'a>(row: &'a Row, column: usize) -> rusqlite::Result<&'a [u8]> {
    row.get_ref(column).map(|value| value.as_bytes().unwrap_or_default())
}
