//! Starts one confined process. Every step is checked, and a step that fails means that the program never runs.

use std::convert::Infallible;
use std::ffi::CString;
use std::fs::OpenOptions;
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use aumos_plan::{Limits, Plan};
use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::unistd::{Pid, chdir, execve, setsid};

use crate::enforced::{Enforced, Protection};
use crate::fault::{Fault, cannot};
use crate::protocol::{Exit, Source, Spawn, Way};
use crate::{frame, os, sys};

const LARGEST_STACK: u64 = 64 << 20;

/// A plan, ready to be applied in each child.
pub(super) struct Compiled {
    kernel: os::Rules,
    /// Present where the keeper answers socket calls.
    interceptor: Option<os::Interceptor>,
    limits: Limits,
}

impl Compiled {
    pub fn compile(plan: &Plan, way: Way, broker: Option<OwnedFd>) -> Result<(Self, Enforced), Fault> {
        let mut enforced = Enforced {
            policy: plan.policy_hash.clone(),
            landlock_abi: 0,
            protections: Vec::new(),
            unavailable: Vec::new(),
            limits: plan.limits,
        };
        enforced.note(Protection::Account, true);
        enforced.note(Protection::Rlimits, true);
        let kernel = os::Rules::compile(plan, way, &mut enforced)?;

        let interceptor = match (way, broker) {
            (Way::Notification, Some(broker)) => Some(os::Interceptor::new(plan, broker)?),
            (Way::Notification, None) => return Err(Fault::bad_request("no line to the broker came with it")),
            (Way::Open | Way::Proxy(_), _) => None,
        };
        if way != Way::Open {
            enforced.note(Protection::NetworkBroker, true);
        }
        Ok((Self { kernel, interceptor, limits: plan.limits }, enforced))
    }
}

/// Returns the process and its status socket.
pub(super) fn start(spawn: &Spawn, sent: Vec<OwnedFd>, all: &[Compiled]) -> Result<(Pid, UnixStream), Fault> {
    let find = |id: usize| all.get(id).ok_or_else(|| Fault::bad_request("there is no such confinement"));
    let confinement = find(spawn.confinement)?;
    // The standard streams must all be replaced: the keeper's own are its socket and the account's lock.
    if !(3..sys::MOST_DESCRIPTORS).contains(&spawn.descriptors.len()) {
        return Err(Fault::bad_request(format!("a process takes from 3 to {} descriptors", sys::MOST_DESCRIPTORS - 1)));
    }
    // Everything that the child needs is moved above the numbers that it will fill.
    let lifted = |descriptor: OwnedFd| {
        sys::copy_above(descriptor.as_fd(), sys::MOST_DESCRIPTORS as RawFd).map_err(cannot("copy a descriptor"))
    };
    let mut sent = sent.into_iter();
    let mut next_sent = || sent.next().ok_or_else(|| Fault::bad_request("a descriptor is missing"));
    let status = UnixStream::from(lifted(next_sent()?)?);
    let mut descriptors = Vec::new();
    for source in &spawn.descriptors {
        descriptors.push(lifted(match source {
            Source::Sent => next_sent()?,
            Source::Null => {
                OpenOptions::new().read(true).write(true).open("/dev/null").map_err(cannot("open /dev/null"))?.into()
            }
            Source::Ruleset(id) => find(*id)?.kernel.ruleset()?,
        })?);
    }

    let mut to_interceptor = None;
    if let Some(interceptor) = &confinement.interceptor {
        let program = candidates(spawn).into_iter().find(|path| Path::new(&spawn.directory).join(path).is_file());
        to_interceptor = Some(UnixStream::from(lifted(interceptor.await_child(program)?.into())?));
    }

    let pid = sys::fork(|| {
        let exit = match confine(spawn, confinement, &descriptors, &status, to_interceptor.as_ref()) {
            Ok(()) => execute(spawn).map_or_else(|why| Exit::NotStarted(why.to_string()), |never| match never {}),
            Err(why) => Exit::NotConfined(why.to_string()),
        };
        let _ = frame::send_plainly(&status, &exit);
        127
    });
    Ok((pid.map_err(cannot("start a process"))?, status))
}

fn confine(
    spawn: &Spawn,
    confinement: &Compiled,
    descriptors: &[OwnedFd],
    status: &UnixStream,
    to_interceptor: Option<&UnixStream>,
) -> Result<(), Fault> {
    // A session of its own has no controlling terminal.
    setsid().map_err(cannot("start a session"))?;
    sys::restore_signals();
    os::become_account()?;
    chdir(spawn.directory.as_str()).map_err(cannot(format!("enter {}", spawn.directory)))?;
    // In this order: the path rules need a descriptor of the keeper's, and the system-call rules may forbid the rest.
    confinement.kernel.restrict_paths()?;
    if let Some((interceptor, socket)) = confinement.interceptor.as_ref().zip(to_interceptor) {
        let kept: Vec<_> = descriptors.iter().map(AsFd::as_fd).chain([status.as_fd()]).collect();
        interceptor.enter(socket, &kept)?;
    }
    for (number, descriptor) in (0..).zip(descriptors) {
        sys::place(descriptor, number).map_err(cannot("hand over a descriptor"))?;
    }
    set_limits(&confinement.limits)?;
    confinement.kernel.restrict_calls()
}

fn set_limits(limits: &Limits) -> Result<(), Fault> {
    // RLIMIT_AS is left alone: JavaScript engines reserve tens of gigabytes that they never touch.
    // On macOS, its own rules set the limit on processes, and the record says that there is none on memory.
    for (resource, most) in [
        (Resource::RLIMIT_CORE, 0),
        #[cfg(target_os = "linux")]
        (Resource::RLIMIT_NPROC, u64::from(limits.processes)),
        (Resource::RLIMIT_NOFILE, u64::from(limits.descriptors)),
        (Resource::RLIMIT_FSIZE, u64::from(limits.file_mib) << 20),
        #[cfg(target_os = "linux")]
        (Resource::RLIMIT_DATA, u64::from(limits.memory_mib) << 20),
        (Resource::RLIMIT_STACK, LARGEST_STACK),
    ] {
        let (soft, hard) = getrlimit(resource).map_err(cannot(format!("read {resource:?}")))?;
        let hard = hard.min(most);
        // The soft limit of the stack is also the size of every thread's, so it is not raised.
        let soft = if resource == Resource::RLIMIT_STACK { soft.min(8 << 20).min(hard) } else { hard };
        setrlimit(resource, soft, hard).map_err(cannot(format!("set {resource:?}")))?;
    }
    Ok(())
}

fn execute(spawn: &Spawn) -> Result<Infallible, Fault> {
    let failed = |cause: &str| Fault::step(format!("execute {}", spawn.program), cause);
    let c_string = |text: String| CString::new(text).map_err(|_| failed("an argument or a variable holds a NUL"));
    let args =
        std::iter::once(&spawn.program).chain(&spawn.args).cloned().map(c_string).collect::<Result<Vec<_>, _>>()?;
    let environment = spawn.environment.iter().map(|(name, value)| c_string(format!("{name}={value}")));
    let environment = environment.collect::<Result<Vec<_>, _>>()?;

    let mut cause = Errno::ENOENT;
    for candidate in candidates(spawn) {
        let Err(error) = execve(&c_string(candidate)?, &args, &environment);
        if error != Errno::ENOENT && error != Errno::ENOTDIR {
            cause = error;
        }
    }
    Err(failed(cause.desc()))
}

/// Where the program may be, in the order of the PATH.
fn candidates(spawn: &Spawn) -> Vec<String> {
    match spawn.environment.get("PATH") {
        Some(path) if !spawn.program.contains('/') => {
            path.split(':').map(|dir| format!("{dir}/{}", spawn.program)).collect()
        }
        _ => vec![spawn.program.clone()],
    }
}
