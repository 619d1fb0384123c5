//! macOS: ids, Seatbelt and the sweep, under the same names as the Linux module.
//!
//! None of it has been run on a Mac. The profile is made by a pure function, which is tested everywhere.

mod seatbelt;

#[cfg(target_os = "macos")]
mod processes;
#[cfg(target_os = "macos")]
mod rules;
#[cfg(target_os = "macos")]
mod sys;

#[cfg(target_os = "macos")]
pub(crate) use self::{
    processes::{
        Cgroup, become_account, become_keeper, held_by_account, sweep_descendants, sweep_strays, unlinked_bytes,
    },
    rules::{Interceptor, Rules, can_limit_tcp},
};

/// No folder is shared here, so each account gets its own copy of a package.
#[cfg(target_os = "macos")]
pub(crate) fn admit_only(_folder: &std::path::Path, _uids: &[u32]) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
