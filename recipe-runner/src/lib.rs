//! Runs a recipe in one confined process per item.

#![forbid(unsafe_code)]
