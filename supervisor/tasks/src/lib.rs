//! Resumable batches of recipe items.

#![forbid(unsafe_code)]
