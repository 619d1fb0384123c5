//! The fund's format: the steps that make its tables, and which of those the journal covers.

mod origins;
mod symbols;

use aumos_store::sqlite::Step;

use super::integrity::Table;
use crate::model::FundError;

/// A fund's format is the number of these that it has been through. Add to the end, and never edit a released one.
pub(super) const STEPS: &[Step<FundError>] = &[
    // Format 1.
    Step::Sql(include_str!("tables.sql")),
    Step::Sql(include_str!("invocation_ids.sql")),
    Step::Sql(include_str!("controls.sql")),
    Step::Sql(include_str!("ledger.sql")),
    Step::Code(symbols::rekey),
    Step::Sql(include_str!("integrity.sql")),
    Step::Sql(include_str!("trial.sql")),
    Step::Sql(include_str!("spend.sql")),
    Step::Code(origins::create),
    Step::Sql(include_str!("row_hashes.sql")),
];

/// The tables whose every change is written into the journal. All others are covered by a checksum.
///
/// Queries of these may not use `SELECT *`, and the tables have no foreign keys. A change to this list comes with a step.
pub(super) const JOURNALLED: &[Table] = &[
    // An instance's config may be private, and the journal can never be edited.
    Table::new("instances").withholding("body"),
    Table::new("controls"),
    Table::new("declarations"),
    Table::new("portfolios"),
    Table::new("mandates"),
    Table::new("snapshots"),
    Table::new("fills"),
    Table::new("assignments"),
    Table::new("broker_actions"),
    Table::new("confirmed_moves"),
    Table::new("decisions").read_past_damaged_entries(),
    Table::new("origins").read_past_damaged_entries(),
    Table::new("theses").read_past_damaged_entries(),
    Table::new("plans").read_past_damaged_entries(),
    Table::new("orders").read_past_damaged_entries(),
    Table::new("standing_approvals"),
    Table::new("removed_portfolios"),
];
