//! What the commands print for people.

pub mod consent;
pub mod figures;
pub mod imports;
pub mod orders;
pub mod portfolio;
pub mod report;
mod table;

pub use self::table::table;
