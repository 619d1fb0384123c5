//! The policies in force, and the commands that show, explain, check and try them.

mod load;

pub use load::load;
