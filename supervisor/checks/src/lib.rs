//! The selftest, the doctor, explanations of policy, and conformance.

#![forbid(unsafe_code)]

pub mod conformance;
pub mod doctor;
pub mod policy;
pub mod recipe_trial;
