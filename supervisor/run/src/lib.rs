//! One run of a manager, from the lease of its accounts to its entry in the journal.

#![forbid(unsafe_code)]
