//! What the commands print for people.

pub mod consent;
