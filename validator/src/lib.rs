//! A manager's folder, and the gate before each write.
//!
//! [`Folder`] writes nothing but [`Judged`] files, and only its own [`Gate`] makes those.

#![forbid(unsafe_code)]

mod checkers;
mod disk;
mod error;
mod folder;
mod gate;
mod path;
mod pattern;
mod staging;
#[cfg(test)]
mod tests;
mod tree;

pub use checkers::Checkers;
pub use error::FolderError;
pub use folder::{Expected, FOLDER_LIMIT, Folder, MOST_IN_A_BATCH, hash};
pub use gate::{Case, FILE_LIMIT, Gate, Judge, Judged, Pace};
pub use path::FolderPath;
pub use tree::{Entry, Kind};
