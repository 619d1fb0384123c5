//! The agent while it runs: its streams, and how it is brought to an end.

use std::io::{PipeReader, PipeWriter, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use aumos_amp::time;
use aumos_home::{Code, Error, Result};
use aumos_runtimes::{Runtime, Start};
use aumos_sandbox::{Account, Child, Command, Confinement, Exit, RunLimit, RunLimits};
use aumos_vault::{ExposeSecret, Mask};
use nix::sys::signal::Signal;

use crate::cancellation::Cancellation;
use crate::inbox::Inbox;
use crate::logs::Log;
use crate::meter::Meter;
use crate::request::OutputReader;

/// After its judgement is sealed, for writing its last files.
const GRACE: Duration = Duration::from_secs(5);
/// After SIGINT, for reporting its usage. Codex takes two seconds.
const AFTER_INTERRUPT: Duration = Duration::from_secs(3);
/// The keepers end the run this long after the supervisor should have, in case that has been stopped or is stuck.
const KEEPERS_MARGIN: Duration = Duration::from_secs(1);
/// A reader of its output that has stalled, or a pipe that was passed to another program, is waited for no longer.
const LONGEST_DRAIN: Duration = Duration::from_secs(5);

/// Where what the agent writes goes.
pub(crate) struct Outputs<'a> {
    pub folder: &'a Path,
    pub mask: &'a Mask,
    pub inbox: &'a Inbox,
    /// A vendor's CLI has one.
    pub meter: Option<Arc<Meter>>,
    pub reader: Option<OutputReader>,
}

pub(crate) struct Agent {
    runtime: Runtime,
    child: Child,
    limits: Arc<RunLimits>,
    timeout: Duration,
    inbox: Inbox,
    /// Each stream's last words, sent when it ends.
    stdout_end: Receiver<String>,
    stderr_end: Receiver<String>,
}

impl Agent {
    pub fn start(
        account: &Account,
        confinement: &Confinement,
        runtime: &Runtime,
        start: Start,
        outputs: Outputs,
        limits: Arc<RunLimits>,
        timeout: Duration,
    ) -> Result<Self> {
        let stdin = pipe_holding(start.stdin)?;
        let token = start.token.map(|token| pipe_holding(token.expose_secret().into())).transpose()?;
        let (from_stdout, stdout) = pipe()?;
        let (from_stderr, stderr) = pipe()?;

        let mut command = Command::new(start.program, &account.layout().package).args(start.args);
        command.environment = start.environment;
        command = command.descriptor(0, &stdin).descriptor(1, &stdout).descriptor(2, &stderr);
        if let Some(token) = &token {
            command = command.descriptor(3, token);
        }
        limits.end_in(timeout + KEEPERS_MARGIN)?;
        let child = account.spawn(confinement, command)?;

        // A vendor's stdout is its events. What any other runtime writes is meant for the person who started it.
        let limit_mib = confinement.enforced.limits.output_mib;
        let log = |name: &str| Log { path: outputs.folder.join(name), limit_mib, mask: outputs.mask.clone() };
        let (stdout_end, stderr_end) = if let Some(meter) = outputs.meter.clone() {
            let (runtime, inbox) = (runtime.clone(), outputs.inbox.clone());
            let read_events = move |line: &[u8], _| {
                for notice in runtime.notices(line) {
                    meter.note(&notice);
                    inbox.note_vendor(notice);
                }
            };
            (keep(log("transcript.jsonl"), from_stdout, read_events), keep(log("stderr.log"), from_stderr, |_, _| {}))
        } else {
            let reader = outputs.reader.clone();
            let hand_over = move |line: &[u8], is_within_limit: bool| {
                if is_within_limit && let Some(reader) = &reader {
                    reader(&String::from_utf8_lossy(line));
                }
            };
            (keep(log("stdout.log"), from_stdout, hand_over.clone()), keep(log("stderr.log"), from_stderr, hand_over))
        };
        Ok(Self {
            runtime: runtime.clone(),
            child,
            limits,
            timeout,
            inbox: outputs.inbox.clone(),
            stdout_end,
            stderr_end,
        })
    }

    /// Waits until the agent exits, or says why it must be ended.
    pub fn watch(&self, cancellation: &Cancellation) -> Result<Exit> {
        let mut deadline = Instant::now() + self.timeout;
        let mut is_in_grace = false;
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            cancellation.wait(&[self.child.as_fd(), self.inbox.as_fd()], left)?;
            self.inbox.clear_wakes();
            if let Some(exit) = self.child.wait_timeout(Duration::ZERO) {
                return Ok(exit);
            }

            let reported = self.inbox.reported();
            if let Some(fatal) = &reported.fatal {
                return Err(fatal.clone());
            }
            if reported.sealed.is_some() && !is_in_grace {
                (is_in_grace, deadline) = (true, Instant::now() + GRACE);
                self.limits.end_in(GRACE + KEEPERS_MARGIN)?;
            }
            if Instant::now() >= deadline {
                return Err(self.timed_out());
            }
        }
    }

    fn timed_out(&self) -> Error {
        let timeout = time::format_duration(self.timeout);
        Error::new(Code::Timeout, format!("the run passed its timeout of {timeout}; raise it with --timeout"))
    }

    pub fn interrupt(&self) {
        // If this fails, the keepers end it sooner.
        let _ = self.limits.end_in(AFTER_INTERRUPT + KEEPERS_MARGIN);
        self.child.signal(Signal::SIGINT);
        self.child.wait_timeout(AFTER_INTERRUPT);
    }

    /// Why the run failed, if it did. Call it after the sweep, when the streams have no writer left.
    pub fn verdict(self, ending: Result<Exit>) -> Result {
        let _ = self.stdout_end.recv_timeout(LONGEST_DRAIN);
        let last_words = self.stderr_end.recv_timeout(LONGEST_DRAIN).unwrap_or_default();

        // What the keepers saw outranks whatever the agent said, and explains a server that died.
        let was_cancelled = ending.as_ref().is_err_and(|error| error.code == Code::Cancelled);
        match self.limits.passed()? {
            Some((RunLimit::Deadline, _)) if matches!(ending, Ok(Exit::OverLimit(_))) => return Err(self.timed_out()),
            Some((limit, why)) if limit != RunLimit::Deadline && !was_cancelled => {
                return Err(Error::new(Code::LimitExceeded, format!("the run was ended: {why}")));
            }
            _ => {}
        }
        let exit = ending?;
        match &exit {
            Exit::NotConfined(why) => return Err(Error::new(Code::CannotConfine, why)),
            Exit::NotStarted(why) => {
                let message = format!("{why}; `aumos-supervisor doctor` may say more");
                return Err(Error::new(Code::AgentNotStarted, message));
            }
            Exit::OverLimit(why) => return Err(Error::new(Code::LimitExceeded, format!("the agent was ended: {why}"))),
            Exit::KeeperLost => {
                return Err(Error::new(Code::KeeperLost, "the run's keeper was killed, so the run was ended"));
            }
            _ => {}
        }

        let mut reported = self.inbox.reported();
        let succeeded = exit == Exit::Code(0);
        if let Some(error) = reported.fatal.take().or_else(|| reported.vendor_error.take().filter(|_| !succeeded)) {
            return Err(error);
        }
        if let Some(refused) = &reported.refused {
            let message = format!("the proposal was never corrected: {}", refused.issues);
            return Err(Error::new(Code::InvalidProposal, message));
        }
        if succeeded {
            return Ok(());
        }
        // Any other runtime's stderr has been handed over already.
        let last_words = if matches!(self.runtime, Runtime::Vendor(_)) { &last_words } else { "" };
        Err(self.runtime.explain_exit(&exit, last_words))
    }
}

pub(crate) fn pipe() -> Result<(PipeReader, PipeWriter)> {
    aumos_sandbox::pipe().map_err(Error::io("make a pipe"))
}

/// A pipe from which `text` can be read. Its reader may exit without reading.
fn pipe_holding(text: String) -> Result<PipeReader> {
    let (reader, mut writer) = pipe()?;
    let fits = text.len() <= libc::PIPE_BUF;
    let mut write = move || drop(writer.write_all(text.as_bytes()));
    if fits {
        write()
    } else {
        drop(std::thread::spawn(write))
    }
    Ok(reader)
}

/// Keeps `stream` in `log` on a thread of its own, which sends its last words when it ends.
fn keep(log: Log, stream: PipeReader, each_line: impl FnMut(&[u8], bool) + Send + 'static) -> Receiver<String> {
    let (ended, last_words) = channel();
    std::thread::spawn(move || ended.send(log.keep(stream, each_line)));
    last_words
}
