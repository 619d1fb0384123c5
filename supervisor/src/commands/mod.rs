//! One file for each command: it parses, calls a library, and shows the answer.

pub mod demo;
pub mod manual;
pub mod packages;
