//! Turns a confinement policy into a plan, with no I/O.

#![forbid(unsafe_code)]
