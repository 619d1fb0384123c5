//! Finding, logging in to and starting claude, codex and the other runtimes.

#![forbid(unsafe_code)]
