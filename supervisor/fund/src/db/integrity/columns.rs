//! How a row's columns are spelled in the journal and hashed into a checksum, as SQL functions.

use aumos_amp::canonical;
use rusqlite::Connection;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value as Column, ValueRef};
use serde::{Deserialize, Serialize};
use serde_json::{Map, json};
use sha2::{Digest, Sha256};

use crate::model::sha256;

/// Checksums are kept to 61 bits, so that SQL can add and subtract them without overflow.
pub(super) const CHECKSUM_MASK: i64 = (1 << 61) - 1;

/// The largest integer that canonical JSON keeps exactly.
const LARGEST_PLAIN: u64 = (1 << 53) - 1;

/// One column of one row, in an entry's `changes`.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Spelled {
    Null,
    Integer(i64),
    Text(String),
    LargeInteger { integer: String },
    Real { real: String },
    Blob { hex: String },
}

impl Spelled {
    fn of(value: ValueRef) -> Self {
        match value {
            ValueRef::Null => Self::Null,
            ValueRef::Integer(integer) if integer.unsigned_abs() <= LARGEST_PLAIN => Self::Integer(integer),
            ValueRef::Integer(integer) => Self::LargeInteger { integer: integer.to_string() },
            ValueRef::Real(real) => Self::Real { real: real.to_string() },
            ValueRef::Text(text) => Self::Text(String::from_utf8_lossy(text).into_owned()),
            ValueRef::Blob(bytes) => Self::Blob { hex: hex::encode(bytes) },
        }
    }

    /// `None` for a spelling that [`Self::of`] never gives.
    pub fn into_column(self) -> Option<Column> {
        Some(match self {
            Self::Null => Column::Null,
            Self::Integer(integer) => Column::Integer(integer),
            Self::Text(text) => Column::Text(text),
            Self::LargeInteger { integer } => Column::Integer(integer.parse().ok()?),
            Self::Real { real } => Column::Real(real.parse().ok()?),
            Self::Blob { hex } => Column::Blob(hex::decode(hex).ok()?),
        })
    }
}

pub(super) fn register(connection: &Connection) -> rusqlite::Result<()> {
    let pure = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("columns_json", -1, pure, |call| columns_json(call))?;
    connection.create_scalar_function("withheld", 1, pure, |call| {
        Ok(format!("sha256:{}", sha256(call.get_raw(0).as_bytes().unwrap_or_default())))
    })?;
    connection.create_scalar_function("row_hash", -1, pure, |call| {
        Ok(row_hash((0..call.len()).map(|index| call.get_raw(index))))
    })
}

/// Makes a canonical JSON object of arguments that are a name and a value in turn.
fn columns_json(call: &Context) -> rusqlite::Result<String> {
    let mut members = Map::new();
    for name in (0..call.len()).step_by(2) {
        members.insert(call.get(name)?, json!(Spelled::of(call.get_raw(name + 1))));
    }
    canonical::to_string(&members.into()).map_err(|error| rusqlite::Error::UserFunctionError(error.into()))
}

/// 61 bits of a SHA-256 over each value's type, length and bytes.
pub(super) fn row_hash<'a>(values: impl Iterator<Item = ValueRef<'a>>) -> i64 {
    let mut hash = Sha256::new();
    for value in values {
        let (tag, number, bytes): (u8, u64, &[u8]) = match value {
            ValueRef::Null => (0, 0, &[]),
            ValueRef::Integer(integer) => (1, integer.cast_unsigned(), &[]),
            // SQLite may store a whole number of a REAL column as an integer, and hands it to triggers either way.
            ValueRef::Real(real) if real == (real as i64) as f64 => (1, (real as i64).cast_unsigned(), &[]),
            ValueRef::Real(real) => (2, real.to_bits(), &[]),
            ValueRef::Text(text) => (3, text.len() as u64, text),
            ValueRef::Blob(bytes) => (4, bytes.len() as u64, bytes),
        };
        hash.update([tag]);
        hash.update(number.to_le_bytes());
        hash.update(bytes);
    }
    hash.finalize().iter().take(8).fold(0, |bits, &byte| (bits << 8) | i64::from(byte)) & CHECKSUM_MASK
}
