//! Holds the vendor's token outside a run, and meters what the run spends.

#![forbid(unsafe_code)]
