//! Puts a process under the Seatbelt profile of its plan.

use std::ffi::CString;
use std::os::fd::OwnedFd;

use aumos_plan::Plan;

use super::{seatbelt, sys};
use crate::enforced::Enforced;
use crate::error::cannot;

/// A plan in Seatbelt's terms, written once in the keeper and applied in each child.
pub(crate) struct Rules {
    profile: CString,
    processes: u32,
}

impl Rules {
    pub fn compile(plan: &Plan, enforced: &mut Enforced) -> Result<Self, String> {
        // Seatbelt judges a path after its links: /etc and /var are links into /private.
        let profile = seatbelt::profile(plan, |path| std::fs::canonicalize(path).ok())?;
        enforced.note("seatbelt", true);
        // macOS counts the system's shared cache against RLIMIT_DATA, so only the measured total bounds memory.
        enforced.note("memory-per-process", false);
        let profile = CString::new(profile).map_err(cannot("write the Seatbelt profile"))?;
        Ok(Self { profile, processes: plan.limits.processes })
    }

    pub fn ruleset(&self) -> Result<OwnedFd, String> {
        Err("on macOS a confined process cannot be confined further, so each needs its own start".into())
    }

    /// Seatbelt has one profile for both, and [`Self::restrict_calls`], the later step, applies it.
    pub fn restrict_paths(&self) -> Result<(), String> {
        Ok(())
    }

    pub fn restrict_calls(&self) -> Result<(), String> {
        sys::limit_processes(self.processes).map_err(cannot("set RLIMIT_NPROC"))?;
        sys::enter_sandbox(&self.profile).map_err(|cause| format!("cannot apply the Seatbelt profile: {cause}"))
    }
}
