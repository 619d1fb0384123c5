//! The keeper: one unprivileged process for each leased account.
//!
//! Its effective ids are the run account's, so it owns that account's files and can signal its processes. Its real and
//! saved ids are another reserved account's, so those processes cannot signal or limit it. It runs no package code.
//! Stdin is its socket to the supervisor, and stdout is the account's lock, held until it exits.
//! One thread does all that is here. Others answer the run's socket calls, and this one never waits for them.

mod disk_use;
mod folder;
mod package_copy;
mod spawn;
mod watch;
mod wipe;

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use cap_std::fs::Dir;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::{Mode, umask};
use nix::unistd::{Pid, geteuid, getuid};

use self::package_copy::PackageCopy;
use self::watch::Watch;
use crate::fault::{Fault, cannot};
use crate::frame::{self, Frame};
pub use crate::protocol::ARGUMENT;
use crate::protocol::{Exit, Greeting, Reply, Request};
use crate::{os, sys};

/// An account that cannot be emptied in this time is set aside.
const SWEEP_TIME: Duration = Duration::from_secs(10);

struct Keeper {
    root: PathBuf,
    folder: Dir,
    package: PackageCopy,
    supervisor: UnixStream,
    child_alarm: UnixStream,
    confinements: Vec<spawn::Compiled>,
    children: Vec<Running>,
    watch: Watch,
}

struct Running {
    pid: Pid,
    /// Signals to send come in on it, and the exit goes out.
    status: UnixStream,
}

/// Serves one lease. Call it before any thread is started. `root` is the account's folder.
pub fn main(root: &Path) -> ExitCode {
    let supervisor = match take_on_identity().and_then(|()| greet()) {
        Ok(socket) => socket,
        Err(why) => {
            eprintln!("{why}");
            return ExitCode::FAILURE;
        }
    };

    let kept = Keeper::start(root, &supervisor).and_then(|mut keeper| {
        let served = keeper.serve();
        keeper.clean_up().and(served)
    });
    // Where the supervisor has died, nobody is left to tell.
    let _ = frame::send(&supervisor, &kept.clone().map_or_else(Reply::Failed, |()| Reply::Done), &[], &[]);
    if kept.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn greet() -> Result<UnixStream, Fault> {
    let supervisor = UnixStream::from(io::stdin().as_fd().try_clone_to_owned().map_err(cannot("use stdin"))?);
    // With the supervisor gone, the account is still swept before the keeper gives up.
    let _ = frame::send(&supervisor, &Greeting::CURRENT, &[], &[]);
    Ok(supervisor)
}

fn take_on_identity() -> Result<(), Fault> {
    // Only the launcher leaves the ids like this. Started any other way, a keeper would sweep its caller's processes.
    if getuid() == geteuid() || getuid().is_root() || geteuid().is_root() {
        return Err(Fault::Unsupported("a keeper is started by aumos-launcher, and never by hand".into()));
    }
    os::become_keeper()?;
    // Whatever ends the supervisor must leave the keeper to clean up.
    for signal in [Signal::SIGHUP, Signal::SIGINT, Signal::SIGTERM, Signal::SIGQUIT, Signal::SIGTSTP, Signal::SIGTTOU] {
        sys::ignore(signal).map_err(cannot("ignore a signal"))?;
    }
    umask(Mode::from_bits_truncate(0o077));
    // More descriptors let it measure deeper trees. It works without them.
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, most, most));
    Ok(())
}

impl Keeper {
    fn start(root: &Path, supervisor: &UnixStream) -> Result<Self, Fault> {
        let child_alarm = sys::child_alarm().map_err(cannot("listen for children"))?;
        os::sweep_strays(Instant::now() + SWEEP_TIME)?;
        let folder = folder::open_and_wipe(root)?;
        for name in ["home", "tmp", "run"] {
            folder.create_dir(name).map_err(cannot("make the run's folders"))?;
        }
        Ok(Self {
            root: root.into(),
            folder,
            package: PackageCopy::default(),
            supervisor: supervisor.try_clone().map_err(cannot("use stdin"))?,
            child_alarm,
            confinements: Vec::new(),
            children: Vec::new(),
            watch: Watch::default(),
        })
    }

    /// Returns when the supervisor says so, or is gone.
    fn serve(&mut self) -> Result<(), Fault> {
        frame::send(&self.supervisor, &Reply::Vacant, &[], &[]).map_err(cannot("reach the supervisor"))?;
        loop {
            let sockets = [&self.supervisor, &self.child_alarm]
                .into_iter()
                .chain(self.children.iter().map(|child| &child.status));
            let mut polled: Vec<PollFd> =
                sockets.map(|socket| PollFd::new(socket.as_fd(), PollFlags::POLLIN)).collect();
            let timeout =
                self.watch.due_in().map_or(PollTimeout::NONE, |wait| wait.try_into().unwrap_or(PollTimeout::MAX));
            match poll(&mut polled, timeout) {
                Ok(_) | Err(Errno::EINTR) => {}
                Err(error) => return Err(cannot("wait")(error)),
            }
            let ready: Vec<bool> = polled.iter().map(|socket| socket.any() == Some(true)).collect();

            let mut asked = ready[2..].iter();
            self.children.retain(|child| asked.next() != Some(&true) || child.pass_on_signal());
            if ready[1] {
                self.reap();
            }
            if let Some(breach) = self.watch.check(&self.folder) {
                let swept = os::sweep_descendants(Instant::now() + SWEEP_TIME);
                self.children.drain(..).for_each(|child| child.report(&Exit::OverLimit(breach.clone())));
                swept?;
            }
            if ready[0] && !self.answer() {
                return Ok(());
            }
        }
    }

    fn reap(&mut self) {
        let _ = self.child_alarm.read(&mut [0; 4096]);
        // Bounded, so that processes which die as fast as they are reaped cannot keep the keeper from its sockets.
        for _ in 0..4096 {
            let Ok(Some((pid, status))) = sys::reap() else { return };
            if let Some(index) = self.children.iter().position(|child| child.pid == pid) {
                let signalled = libc::WIFSIGNALED(status).then(|| Exit::Signal(libc::WTERMSIG(status)));
                self.children.swap_remove(index).report(&signalled.unwrap_or(Exit::Code(libc::WEXITSTATUS(status))));
            }
        }
    }

    /// Serves one request, and says whether to go on.
    fn answer(&mut self) -> bool {
        let Ok(request) = frame::receive::<Request>(&self.supervisor) else { return false };
        if matches!(request.message, Request::Finish) {
            return false;
        }
        let mut listener = None;
        let reply = self.carry_out(request, &mut listener).unwrap_or_else(Reply::Failed);
        frame::send(&self.supervisor, &reply, &[], listener.as_ref().map(AsFd::as_fd).as_slice()).is_ok()
    }

    fn carry_out(&mut self, request: Frame<Request>, listener: &mut Option<UnixListener>) -> Result<Reply, Fault> {
        let Frame { message, payload, mut descriptors } = request;
        match message {
            Request::Copy { to, mode } => {
                let source = Dir::from(descriptors.pop().ok_or_else(|| Fault::bad_request("no folder came with it"))?);
                self.package =
                    PackageCopy::make(&source, &self.folder, to.as_ref(), mode).map_err(cannot("copy the package"))?;
            }
            Request::Write { path, mode, executable } => {
                let written = folder::write(&self.folder, path.as_ref(), &payload, mode, executable);
                written.map_err(cannot(format!("write {path}")))?;
            }
            Request::Link { path, target } => {
                folder::link(&self.folder, path.as_ref(), &target).map_err(cannot(format!("link {path}")))?;
            }
            Request::Listen { path } => {
                *listener = Some(UnixListener::bind(self.root.join(&path)).map_err(cannot(format!("bind {path}")))?);
            }
            Request::Join(share) => self.watch.join(share, descriptors)?,
            Request::CanIntercept if self.children.is_empty() => {
                return os::Interceptor::is_possible().map(Reply::CanIntercept);
            }
            Request::CanIntercept => {
                return Err(Fault::bad_request("a process was started before the network's probe"));
            }
            Request::Confine(plan, way) => {
                let (confinement, mut enforced) = spawn::Compiled::compile(&plan, way, descriptors.pop())?;
                self.watch.hold_to(&plan.limits, &mut enforced);
                self.confinements.push(confinement);
                return Ok(Reply::Confined { id: self.confinements.len() - 1, enforced });
            }
            Request::Spawn(spawn) => {
                let (pid, status) = spawn::start(&spawn, descriptors, &self.confinements)?;
                self.children.push(Running { pid, status });
                return Ok(Reply::Spawned { pid: pid.as_raw() });
            }
            Request::Finish => {}
        }
        Ok(Reply::Done)
    }

    fn clean_up(self) -> Result<(), Fault> {
        let swept = os::sweep_descendants(Instant::now() + SWEEP_TIME);
        self.children.into_iter().for_each(|child| child.report(&Exit::Signal(libc::SIGKILL)));
        swept?;

        self.package.remove_files(&self.folder);
        folder::open_and_wipe(&self.root).map(drop)
    }
}

impl Running {
    /// Sends the signal that the supervisor asked for, or kills a child that it let go of. Says whether it still cares.
    fn pass_on_signal(&self) -> bool {
        let mut number = [libc::SIGKILL as u8];
        let cares = (&self.status).read(&mut number).is_ok_and(|count| count == 1);
        // The child is not reaped yet, so its id cannot have passed to another process.
        let _ = Signal::try_from(i32::from(number[0])).and_then(|signal| kill(self.pid, signal));
        cares
    }

    fn report(self, exit: &Exit) {
        let _ = frame::send(&self.status, exit, &[], &[]);
    }
}
