//! The fund's database, its journal and the Kernel.

#![forbid(unsafe_code)]
