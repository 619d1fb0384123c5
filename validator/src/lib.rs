//! A manager's folder, and the gate before each write.

#![forbid(unsafe_code)]
