//! AMP/1 wire types, schemas, lint and conformance rules, with no I/O.

#![forbid(unsafe_code)]

pub mod canonical;
pub mod invocation;
pub mod text;
