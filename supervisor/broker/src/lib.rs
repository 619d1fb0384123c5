//! Decides, dials and records each connection of a run.

#![forbid(unsafe_code)]
