//! Durable writes, bounded reads and migrations for everything that is stored.

#![forbid(unsafe_code)]
