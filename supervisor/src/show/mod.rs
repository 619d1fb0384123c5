//! What the commands print for people.

pub mod activity;
pub mod backup;
pub mod checks;
pub mod comparison;
pub mod consent;
pub mod data;
pub mod figures;
pub mod imports;
pub mod journal;
pub mod orders;
pub mod plans;
pub mod policy;
pub mod portfolio;
pub mod progress;
pub mod recipes;
pub mod report;
pub mod run;
pub mod spend;
pub mod status;
pub mod story;
mod table;
pub mod theses;

pub use self::table::table;
