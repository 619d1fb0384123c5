//! The SQLite file: opening it, its journal, and the statements that read and write each table.

mod actions;
mod assignments;
mod bodies;
pub(crate) mod contents;
mod controls;
mod decisions;
mod declarations;
mod events;
mod evidence;
mod fund;
mod instances;
mod journal;
mod ledger;
mod notes;
mod orders;
mod overview;
mod plans;
mod portfolios;
mod prices;
mod runs;
mod sql;
mod steps;
mod theses;

pub(crate) use self::actions::Profile;
pub(crate) use self::declarations::Declared;
pub use self::fund::Fund;
pub(crate) use self::fund::whole_milliseconds;
pub(crate) use self::orders::{StoredAnswer, StoredOrders};
pub(crate) use self::plans::{StoredPlan, WatchedPlan};
pub(crate) use self::prices::Imported;
pub(crate) use self::sql::{At, Db, Json, body};
