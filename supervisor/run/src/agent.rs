//! The agent while it runs: its streams, what it and the gateway report, and how it is brought to an end.

use std::io::{PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use aumos_amp::{schema, time};
use aumos_fund::Sealed;
use aumos_home::output;
use aumos_home::{Code, Error, Result};
use aumos_runtimes::{Notice, Runtime, Start, Usage};
use aumos_sandbox::{Account, Child, Command, Confinement, Exit};
use aumos_vault::{ExposeSecret, Mask};
use nix::sys::signal::Signal;
use serde_json::Value;

use super::logs::Log;
use super::progress::{Event, Queue};
use super::stop::Stop;

/// After its judgement is sealed, for writing its last files.
const GRACE: Duration = Duration::from_secs(5);
/// After SIGINT, for reporting its usage. Codex takes two seconds.
const LAST_CALL: Duration = Duration::from_secs(3);

pub(super) enum Note {
    Gateway(aumos_gateway::Event),
    Vendor(Notice),
}

/// What has been learnt of a run. It does not grow, however much the agent says.
#[derive(Default)]
pub(super) struct Learnt {
    pub sealed: Option<Sealed>,
    /// The last proposal that did not fit the schema, and why.
    pub refused: Option<(Value, String)>,
    pub usage: Option<Usage>,
    trouble: Option<Error>,
    fatal: Option<Error>,
}

/// Where the gateway, the relays and the agent's streams report. Sending never blocks.
#[derive(Clone)]
pub(super) struct Inbox(Arc<Shared>);

struct Shared {
    learnt: Mutex<Learnt>,
    progress: Queue,
    bell: UnixStream,
    rung: UnixStream,
}

impl Inbox {
    pub fn new(progress: Queue) -> Result<Self> {
        let pair =
            UnixStream::pair().and_then(|(a, b)| a.set_nonblocking(true).and(b.set_nonblocking(true)).map(|()| (a, b)));
        let (bell, rung) = pair.map_err(Error::io("make a socket pair"))?;
        Ok(Self(Arc::new(Shared { learnt: Mutex::default(), progress, bell, rung })))
    }

    pub fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.0.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn send(&self, note: Note) {
        use aumos_gateway::Event as Gateway;
        let (mut learnt, say) = (self.learnt(), |event| self.0.progress.say(event));
        match note {
            Note::Gateway(Gateway::ToolCalled { tool, error, millis }) => say(Event::Call { tool, error, millis }),
            Note::Gateway(Gateway::ProposalRefused { proposal, issues }) => {
                let issues = format!("{:.2000}", schema::summary(&issues));
                learnt.refused = Some((proposal, issues.clone()));
                say(Event::ProposalRefused { issues });
            }
            Note::Gateway(Gateway::Decided(sealed)) => {
                let action = sealed.proposal["action"].as_str().unwrap_or_default().into();
                say(Event::Decided { action, seq: sealed.journal.seq, hash: sealed.journal.hash.clone() });
                learnt.sealed = Some(*sealed);
            }
            Note::Vendor(Notice::Message(text)) => say(Event::Message { text: format!("{text:.2000}") }),
            Note::Vendor(Notice::Tool(tool)) => say(Event::Tool { tool: format!("{tool:.200}") }),
            Note::Vendor(Notice::Usage(usage)) => learnt.usage = Some(usage),
            // The first is the cause, unless a later one knows when to try again.
            Note::Vendor(Notice::Trouble(trouble)) if learnt.trouble.is_none() || trouble.retry_at.is_some() => {
                learnt.trouble = Some(trouble);
            }
            Note::Vendor(Notice::Trouble(_)) => {}
            Note::Vendor(Notice::Fatal(trouble)) => drop(learnt.fatal.get_or_insert(trouble)),
        }
        if learnt.sealed.is_some() || learnt.fatal.is_some() {
            let _ = (&self.0.bell).write(b"x");
        }
    }
}

pub(super) struct Agent {
    runtime: Runtime,
    child: Child,
    inbox: Inbox,
    /// Each stream's last words, sent when it ends: stdout, then stderr.
    streams: [Receiver<String>; 2],
}

impl Agent {
    pub fn start(
        account: &Account,
        confinement: &Confinement,
        runtime: &Runtime,
        start: Start,
        folder: &Path,
        mask: &Mask,
        inbox: &Inbox,
    ) -> Result<Self> {
        let pipe = || aumos_sandbox::pipe().map_err(Error::io("make a pipe"));
        let feed = |text: String| {
            let (reader, mut writer) = pipe()?;
            // It may exit without reading.
            let mut write = move |text: String| drop(writer.write_all(text.as_bytes()));
            if text.len() <= libc::PIPE_BUF {
                write(text)
            } else {
                drop(std::thread::spawn(move || write(text)))
            }
            Ok::<_, Error>(reader)
        };
        let (stdin, (from_stdout, stdout), (from_stderr, stderr)) = (feed(start.stdin)?, pipe()?, pipe()?);
        let token = start.token.map(|token| feed(token.expose_secret().into())).transpose()?;
        let mut command = Command::new(start.program, &account.layout().package).args(start.args);
        command.environment = start.environment;
        command = command.descriptor(0, &stdin).descriptor(1, &stdout).descriptor(2, &stderr);
        if let Some(token) = &token {
            command = command.descriptor(3, token);
        }
        let child = account.spawn(confinement, command)?;

        let keep = |name: &str, stream: PipeReader, has_events: bool| {
            let log =
                Log { path: folder.join(name), limit_mib: confinement.enforced.limits.output_mib, mask: mask.clone() };
            let (runtime, inbox, (ended, last_words)) = (runtime.clone(), inbox.clone(), channel());
            std::thread::spawn(move || {
                ended.send(log.keep(stream, |line, within_limit| match runtime {
                    Runtime::Vendor(_) if has_events => {
                        runtime.notices(line).into_iter().for_each(|notice| inbox.send(Note::Vendor(notice)))
                    }
                    Runtime::Reference | Runtime::Command(_) if within_limit => {
                        output::note(&String::from_utf8_lossy(line))
                    }
                    _ => {}
                }))
            });
            last_words
        };
        let transcript = if matches!(runtime, Runtime::Vendor(_)) { "transcript.jsonl" } else { "stdout.log" };
        let streams = [keep(transcript, from_stdout, true), keep("stderr.log", from_stderr, false)];
        Ok(Self { runtime: runtime.clone(), child, inbox: inbox.clone(), streams })
    }

    /// Waits until the agent exits, or says why it must be ended.
    pub fn watch(&self, stop: &Stop, timeout: Duration) -> std::result::Result<Exit, Error> {
        let mut deadline = Instant::now() + timeout;
        let mut sealed = false;
        loop {
            stop.wait(
                &[self.child.as_fd(), self.inbox.0.rung.as_fd()],
                deadline.saturating_duration_since(Instant::now()),
            )?;
            let _ = (&self.inbox.0.rung).read(&mut [0; 4096]);
            if let Some(exit) = self.child.wait_timeout(Duration::ZERO) {
                return Ok(exit);
            }
            let learnt = self.inbox.learnt();
            if let Some(fatal) = &learnt.fatal {
                return Err(fatal.clone());
            }
            if learnt.sealed.is_some() && !std::mem::replace(&mut sealed, true) {
                deadline = Instant::now() + GRACE;
            }
            if Instant::now() >= deadline {
                let message = format!(
                    "the run passed its timeout of {}; raise it with --timeout",
                    time::format_duration(timeout)
                );
                return Err(Error::new(Code::Timeout, message));
            }
        }
    }

    pub fn interrupt(&self) {
        self.child.signal(Signal::SIGINT);
        self.child.wait_timeout(LAST_CALL);
    }

    /// Why the run failed, if it did. Call it after the sweep, when the streams have no writer left.
    pub fn verdict(self, ending: std::result::Result<Exit, Error>) -> Option<Error> {
        // A reader of our stderr that has stalled, or a pipe that was passed to another program, is not waited for.
        let [_, last_words] = self.streams.map(|ended| ended.recv_timeout(Duration::from_secs(5)).unwrap_or_default());
        let mut learnt = self.inbox.learnt();
        let exit = match ending {
            Ok(exit) => exit,
            Err(trouble) => return Some(trouble),
        };
        let failure = match &exit {
            Exit::NotConfined(why) => Error::new(Code::CannotConfine, why),
            Exit::NotStarted(why) => {
                Error::new(Code::AgentNotStarted, format!("{why}; `aumos-supervisor doctor` may say more"))
            }
            Exit::OverLimit(why) => Error::new(Code::LimitExceeded, format!("the agent was ended: {why}")),
            Exit::KeeperLost => Error::new(Code::KeeperLost, "the run's keeper was killed, so the run was ended"),
            _ if learnt.fatal.is_some() => return learnt.fatal.take(),
            _ if exit != Exit::Code(0) && learnt.trouble.is_some() => return learnt.trouble.take(),
            _ => match &learnt.refused {
                Some((_, issues)) => {
                    Error::new(Code::InvalidProposal, format!("the proposal was never corrected: {issues}"))
                }
                None if exit == Exit::Code(0) => return None,
                None if matches!(self.runtime, Runtime::Vendor(_)) => self.runtime.explain_exit(&exit, &last_words),
                None => self.runtime.explain_exit(&exit, ""),
            },
        };
        Some(failure)
    }
}
