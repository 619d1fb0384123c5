//! The SQLite file: opening it, its journal, and the statements that read and write each table.

pub(crate) mod contents;
mod fund;
mod journal;
mod prices;
mod sql;

pub use self::fund::Fund;
pub(crate) use self::fund::whole_milliseconds;
pub(crate) use self::prices::Imported;
pub(crate) use self::sql::{At, Db, Json, body};
