//! Run-account leases, the keeper, and the kernel's confinement.

#![forbid(unsafe_code)]
