//! Reads, digests and installs manager packages.

#![forbid(unsafe_code)]
