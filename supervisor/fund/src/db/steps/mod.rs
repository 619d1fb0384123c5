//! The fund's format: the steps that make its tables.

mod symbols;

use aumos_store::sqlite::Step;

use crate::model::FundError;

/// A fund's format is the number of these that it has been through. Add to the end, and never edit a released one.
pub(super) const STEPS: &[Step<FundError>] = &[
    // Format 1.
    Step::Sql(include_str!("tables.sql")),
    Step::Sql(include_str!("invocation_ids.sql")),
    Step::Sql(include_str!("controls.sql")),
    Step::Sql(include_str!("ledger.sql")),
    Step::Code(symbols::rekey),
];
