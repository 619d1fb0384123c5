//! The state directory, and what is installed in it.

#![forbid(unsafe_code)]
