//! Keeps the operator's secrets, and masks them in text.

#![forbid(unsafe_code)]
