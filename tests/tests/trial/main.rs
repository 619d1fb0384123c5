//! Managers on trial side by side.

#[path = "../book_support/mod.rs"]
mod book_support;
mod comparing;
#[allow(dead_code, reason = "it is the fund's own, and these tests use part of it")]
#[path = "../../../supervisor/fund/tests/fund/support.rs"]
mod desk;
mod history;
mod overview;
