//! What executes under a run account.

#![forbid(unsafe_code)]
