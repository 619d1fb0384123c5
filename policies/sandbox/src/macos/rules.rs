//! Puts a process under the Seatbelt profile of its plan.

use std::ffi::CString;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use aumos_plan::Plan;

use super::{seatbelt, sys};
use crate::enforced::{Enforced, Protection};
use crate::fault::{Fault, cannot};
use crate::protocol::Way;

/// A plan in Seatbelt's terms, written once in the keeper and applied in each child.
pub(crate) struct Rules {
    profile: CString,
    processes: u32,
}

impl Rules {
    pub fn compile(plan: &Plan, way: Way, enforced: &mut Enforced) -> Result<Self, Fault> {
        let proxy_port = if let Way::Proxy(port) = way { Some(port) } else { None };
        // Seatbelt judges a path after its links: /etc and /var are links into /private.
        let profile =
            seatbelt::profile(plan, proxy_port, |path| std::fs::canonicalize(path).ok()).map_err(Fault::Unsupported)?;
        enforced.note(Protection::Seatbelt, true);
        // macOS counts the system's shared cache against RLIMIT_DATA, so only the measured total bounds memory.
        enforced.note(Protection::MemoryPerProcess, false);
        let profile = CString::new(profile).map_err(cannot("write the Seatbelt profile"))?;
        Ok(Self { profile, processes: plan.limits.processes })
    }

    pub fn ruleset(&self) -> Result<OwnedFd, Fault> {
        Err(Fault::Unsupported(
            "on macOS a confined process cannot be confined further, so each needs its own start".into(),
        ))
    }

    /// Seatbelt has one profile for both, and [`Self::restrict_calls`], the later step, applies it.
    pub fn restrict_paths(&self) -> Result<(), Fault> {
        Ok(())
    }

    pub fn restrict_calls(&self) -> Result<(), Fault> {
        sys::limit_processes(self.processes).map_err(cannot("set RLIMIT_NPROC"))?;
        sys::enter_sandbox(&self.profile).map_err(|cause| Fault::step("apply the Seatbelt profile", cause))
    }
}

/// Seatbelt always can.
pub(crate) fn can_limit_tcp(_plan: &Plan) -> bool {
    true
}

/// macOS cannot bring a process's socket calls to the keeper.
pub(crate) enum Interceptor {}

impl Interceptor {
    pub fn is_possible() -> Result<bool, Fault> {
        Ok(false)
    }

    pub fn new(_plan: &Plan, _broker: OwnedFd) -> Result<Self, Fault> {
        Err(Fault::Unsupported("on macOS the keeper cannot answer socket calls".into()))
    }

    pub fn await_child(&self, _program: Option<String>) -> Result<UnixStream, Fault> {
        match *self {}
    }

    pub fn enter(&self, _keeper: &UnixStream, _kept: &[BorrowedFd]) -> Result<(), Fault> {
        match *self {}
    }
}
