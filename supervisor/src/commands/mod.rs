//! One file for each command: it parses, calls a library, and shows the answer.

pub mod catalogue;
pub mod configure;
pub mod credential;
pub mod demo;
mod input;
pub mod inside;
pub mod inspect;
pub mod install;
pub mod journal;
pub mod lint;
pub mod list;
pub mod login;
mod mandate;
pub mod manual;
pub mod new;
pub mod orders;
pub mod packages;
pub mod portfolio;
mod portfolio_import;
pub mod prices;
pub mod recipe;
pub mod remove;
pub mod report;
pub mod run;
pub mod runs;
pub mod upgrade;
pub mod validate;
