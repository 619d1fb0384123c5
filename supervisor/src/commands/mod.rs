//! One file for each command: it parses, calls a library, and shows the answer.

pub mod catalogue;
pub mod configure;
pub mod credential;
pub mod demo;
pub mod inside;
pub mod inspect;
pub mod install;
pub mod lint;
pub mod list;
pub mod login;
pub mod manual;
pub mod new;
pub mod packages;
pub mod remove;
pub mod upgrade;
