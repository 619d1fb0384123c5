//! Wakes managers on their schedules and plans, and tells the operator.

#![forbid(unsafe_code)]
