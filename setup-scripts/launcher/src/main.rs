//! Becomes one run account, drops every privilege and executes a program.

#![forbid(unsafe_code)]

fn main() {}
