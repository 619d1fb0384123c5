//! Makes and removes the run accounts, the launcher and the service.

#![forbid(unsafe_code)]

fn main() {}
