//! Fork mode: a template that forks one child at a time. `../node/fork.c` is the other side.

use std::fs::File;
use std::io::{ErrorKind, IoSlice, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use aumos_sandbox::{Child, Confinement, Descriptor, Exit};
use nix::sys::socket::{ControlMessage, MsgFlags, sendmsg};

use crate::error::{Error, Result};
use crate::host::Host;
use crate::item::{Ending, Finished, Streams};
use crate::os;

/// A child has none of its template's other threads, so V8 must not count on them. The bytecode is kept for the children.
/// The memory reducer collects 8 seconds after start-up, which every child of an older template would find overdue.
/// A child is short-lived, so its functions get their inline caches at their first call.
const FLAGS: [&str; 5] = [
    "--single-threaded",
    "--v8-pool-size=1",
    "--no-flush-bytecode",
    "--no-memory-reducer",
    "--no-lazy-feedback-allocation",
];

/// The status with which the addon ends a child that it could not set up.
const GAVE_UP: i32 = 125;

/// What all the templates of one account share.
pub(crate) struct Forking {
    template: Confinement,
    item: Arc<Confinement>,
    filters: File,
    /// Counts up from a random start, so that no two children seed `Math.random` alike.
    next_seed: AtomicU32,
}

impl Forking {
    pub fn prepare(host: &Host) -> Result<Self> {
        let addon = os::ADDON.ok_or_else(|| Error::NoFork("it needs Linux".into()))?;
        let policy = host.setup.policy.template().ok_or_else(|| Error::NoFork("the policy turns it off".into()))?;
        let item = host.confinement()?;
        host.write("fork.node", addon)?;

        // A fresh process needs exec to start. A child could use it to outlive its template.
        let mut plan = host.plan(&host.setup.policy);
        for rule in plan.syscalls.values_mut() {
            rule.calls.retain(|call| !call.starts_with("execve"));
        }
        plan.syscalls.retain(|_, rule| !rule.calls.is_empty());
        let mut filters = os::scratch_file()?;
        for filter in os::seccomp_filters(&plan).map_err(Error::NoFork)? {
            filters.write_all(&[&(filter.len() as u64).to_ne_bytes()[..], &filter].concat())?;
        }
        let next_seed = AtomicU32::new(getrandom::u32().map_err(std::io::Error::other)?);
        Ok(Self { template: host.setup.account.confine(&host.plan(&policy))?, item, filters, next_seed })
    }

    /// V8 takes a positive 32-bit number, and zero to mean none.
    fn seed(&self) -> u32 {
        self.next_seed.fetch_add(1, Ordering::Relaxed) % i32::MAX.unsigned_abs() + 1
    }
}

/// Dropping it kills the template, and so its child.
pub(crate) struct Template {
    _process: Child,
    control: UnixStream,
    own_streams: Streams,
}

impl Template {
    pub fn start(host: &Host, forking: &Forking, entry: &Path) -> Result<Self> {
        let (own_streams, (control, other_end)) = (Streams::new()?, UnixStream::pair()?);
        let command = own_streams.given_to(host.node(&FLAGS, "launcher.cjs", &[Path::new("template"), entry]));
        let mut command = command.descriptor(3, &other_end).descriptor(5, &forking.filters);
        command.descriptors[4] = Descriptor::Ruleset(&forking.item);
        let process = host.setup.account.spawn(&forking.template, command)?;
        Ok(Self { _process: process, control, own_streams })
    }

    /// Gives the template back, if the item exited by itself. [`Error::NoFork`] means that the template is gone.
    pub fn run(
        mut self,
        host: &Host,
        forking: &Forking,
        request: &[u8],
        cancelled: &AtomicBool,
    ) -> Result<(Finished, Option<Self>)> {
        let streams = Streams::new()?;
        streams.fill_stdin(request)?;
        let descriptors = streams.0.each_ref().map(AsRawFd::as_raw_fd);
        let (seed, rights) = (forking.seed().to_ne_bytes(), [ControlMessage::ScmRights(&descriptors)]);
        if sendmsg::<()>(self.control.as_raw_fd(), &[IoSlice::new(&seed)], &rights, MsgFlags::empty(), None).is_err() {
            return Err(self.gone());
        }
        let mut status = [0; 4];
        let reported = host.await_item(cancelled, |patience| {
            match self.control.set_read_timeout(Some(patience)).and_then(|()| self.control.read_exact(&mut status)) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => None,
                read => Some(read.is_ok()),
            }
        })?;
        let status = ExitStatus::from_raw(i32::from_ne_bytes(status));
        let exit = match (reported, status.code()) {
            (None, _) => None,
            (Some(false), _) => return Err(self.gone()),
            (Some(true), Some(code)) => Some(Exit::Code(code)),
            (Some(true), None) => Some(Exit::Signal(status.signal().unwrap_or_default())),
        };
        let finished = streams.finished(exit, &host.setup.policy.limits)?;
        // A child that failed before it took its item has left that item for the next child.
        let reusable = matches!(finished.ending, Ending::Exited(status) if status != GAVE_UP);
        Ok((finished, reusable.then_some(self)))
    }

    fn gone(&self) -> Error {
        let printed = self.own_streams.stderr().unwrap_or_default();
        Error::NoFork(format!("the template ended: {}", crate::answer::gist(&printed)))
    }
}
