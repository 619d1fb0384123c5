//! Linux: ids, Landlock, seccomp, cgroups and the sweep. Another system's module offers the same names.

mod access_list;
mod cgroup;
mod identity;
mod landlock;
pub(crate) mod probe;
mod processes;
mod seccomp;
pub(crate) mod sockets;
mod sys;
mod unlinked;

use std::os::fd::OwnedFd;

use aumos_plan::Plan;
use seccompiler::BpfProgram;

pub(crate) use self::access_list::admit_only;
pub(crate) use self::cgroup::Cgroup;
pub(crate) use self::identity::{become_account, become_keeper};
pub(crate) use self::landlock::can_limit_tcp;
pub(crate) use self::processes::{held_by_account, sweep_descendants, sweep_strays};
pub use self::seccomp::seccomp_filters;
pub(crate) use self::sockets::Interceptor;
pub use self::sys::{landlock_abi, splice};
pub(crate) use self::unlinked::unlinked_bytes;
use crate::enforced::{Enforced, Protection};
use crate::fault::Fault;
use crate::protocol::Way;

/// A plan in the kernel's terms, compiled once in the keeper and applied in each child.
pub(crate) struct Rules {
    paths: ::landlock::RulesetCreated,
    calls: BpfProgram,
}

impl Rules {
    pub fn compile(plan: &Plan, way: Way, enforced: &mut Enforced) -> Result<Self, Fault> {
        let rules = Self {
            paths: landlock::compile(plan, way, enforced)?,
            calls: seccomp::compile(plan).map_err(Fault::Unsupported)?,
        };
        enforced.note(Protection::Seccomp, true);
        Ok(rules)
    }

    pub fn ruleset(&self) -> Result<OwnedFd, Fault> {
        landlock::descriptor(&self.paths)
    }

    pub fn restrict_paths(&self) -> Result<(), Fault> {
        landlock::enter(&self.paths)
    }

    pub fn restrict_calls(&self) -> Result<(), Fault> {
        seccomp::install(&self.calls)
    }
}
