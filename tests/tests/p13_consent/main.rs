//! P13: a manager gets no data and has no effect that the consent screen did not show.

mod apart;
#[path = "../book_support/mod.rs"]
mod book_support;
#[path = "../data_support/mod.rs"]
mod data_support;
#[path = "../gateway_support/mod.rs"]
mod gateway_support;
mod limits;
#[path = "../packages_support/mod.rs"]
mod packages_support;
#[path = "../run_support/mod.rs"]
mod run_support;
mod screen;
mod served;
mod settings;
mod upgrades;

/// `text` with each run of spaces and line breaks as one space.
fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
