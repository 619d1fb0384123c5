//! P12: the vendor's token never enters a run, and a run cannot spend past its budget. The CLIs are the real ones, and
//! a stand-in answers under the vendors' own host names.

mod logins;
mod requests;
#[path = "../run_support/mod.rs"]
mod run_support;
mod spending;
mod story;
mod support;
mod token;
