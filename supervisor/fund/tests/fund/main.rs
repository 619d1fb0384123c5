//! The fund through its public interface, on a real database and a clock that the tests move.

mod growth;
mod import_holdings;
mod import_prices;
mod imports;
mod integrity;
mod journal;
mod layouts;
mod ledger;
mod marks;
mod model;
mod names;
mod orders;
mod plans;
mod properties;
mod rulings;
mod settlement;
mod sizing;
mod support;
mod text;
mod trial;
