//! The selftest, the doctor, explanations of policy, and conformance.

#![forbid(unsafe_code)]
