//! The service's child processes: how they are started, read and ended.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_home::{Error, Home, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::systemd::SOCKET_VARIABLE;

/// How many bytes of a child's stderr reach the log. Some of them may be a package's.
const MOST_STDERR: u64 = 8 << 10;

/// A program with the operator's variables, on this state directory. In a group of its own, a Ctrl-C meant for the
/// service does not pass for a person cancelling it.
pub fn as_operator(program: impl AsRef<OsStr>, home: &Home) -> Command {
    let mut command = Command::new(program);
    command.env_clear().envs(home.site().variables()).env("AUMOS_HOME", home.path()).env_remove(SOCKET_VARIABLE);
    command.process_group(0);
    command
}

/// The installed `aumos-supervisor`, for [`ChildHandle::run`].
pub fn supervisor(home: &Home) -> Command {
    let mut command = as_operator(home.site().program(), home);
    command.current_dir("/").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Lets the service end a child that another thread is waiting for.
#[derive(Clone, Default)]
pub struct ChildHandle(Arc<Mutex<Shared>>);

#[derive(Default)]
struct Shared {
    /// Taken away before the child is reaped, so it never names another process.
    pid: Option<Pid>,
    was_signalled: bool,
}

impl ChildHandle {
    /// A child that has not started yet never will.
    pub fn signal(&self, signal: Signal) {
        let mut shared = self.lock();
        shared.was_signalled = true;
        let _ = shared.pid.map(|pid| kill(pid, signal));
    }

    pub fn was_signalled(&self) -> bool {
        self.lock().was_signalled
    }

    /// Runs `command` to its end, and says whether it succeeded. `on_stderr` gets only its first lines.
    pub fn run(
        &self,
        command: &mut Command,
        on_stdout: impl FnMut(String),
        on_stderr: impl FnMut(String) + Send,
    ) -> Result<bool> {
        let mut shared = self.lock();
        if shared.was_signalled {
            return Ok(false);
        }
        let mut child = command.spawn().map_err(Error::io(format!("start {}", command.get_program().display())))?;
        shared.pid = Some(Pid::from_raw(child.id().cast_signed()));
        drop(shared);

        if let (Some(stdout), Some(mut stderr)) = (child.stdout.take(), child.stderr.take()) {
            std::thread::scope(|scope| {
                scope.spawn(move || {
                    lines_of((&mut stderr).take(MOST_STDERR)).for_each(on_stderr);
                    std::io::copy(&mut stderr, &mut std::io::sink())
                });
                lines_of(stdout).for_each(on_stdout);
            });
        }

        self.lock().pid = None;
        Ok(child.wait().map_err(Error::io("wait for a run"))?.success())
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn lines_of(stream: impl Read) -> impl Iterator<Item = String> {
    BufReader::new(stream).split(b'\n').map_while(|line| Some(String::from_utf8_lossy(&line.ok()?).into_owned()))
}
