//! Where the gateway, the package's servers and the agent's streams report while a run goes on.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_amp::schema;
use aumos_fund::Sealed;
use aumos_gateway::ObservedCall;
use aumos_home::{Code, Error, Result};
use aumos_runtimes::{Notice, ToolKind};

use crate::Event;
use crate::event::EventSender;
use crate::history::Refused;

/// So many commands, each cut to so many characters, reach the report and the journal. The story has the rest.
const MOST_COMMANDS: usize = 200;
const LONGEST_COMMAND: usize = 500;

/// What has been reported of a run. It does not grow, however much the agent says.
#[derive(Default)]
pub(crate) struct Reported {
    pub sealed: Option<Sealed>,
    pub refused: Option<Refused>,
    /// The first of the shell commands that the model gave.
    pub commands: Vec<String>,
    /// Why the fund could not take a judgement that the manager submitted.
    pub unsealed: Option<Error>,
    /// Why the vendor's CLI is about to fail. It counts only if the CLI then does.
    pub vendor_error: Option<Error>,
    /// Why the run must be ended now.
    pub fatal: Option<Error>,
}

/// Reporting never blocks. The inbox becomes readable once the run has a judgement or must be ended.
#[derive(Clone)]
pub(crate) struct Inbox(Arc<Shared>);

struct Shared {
    reported: Mutex<Reported>,
    events: EventSender,
    wake_sender: UnixStream,
    wake_receiver: UnixStream,
}

impl Inbox {
    pub fn new(events: EventSender) -> Result<Self> {
        let pair = || -> io::Result<_> {
            let (sender, receiver) = UnixStream::pair()?;
            sender.set_nonblocking(true)?;
            receiver.set_nonblocking(true)?;
            Ok((sender, receiver))
        };
        let (wake_sender, wake_receiver) = pair().map_err(Error::io("make a socket pair"))?;
        Ok(Self(Arc::new(Shared { reported: Mutex::default(), events, wake_sender, wake_receiver })))
    }

    pub fn reported(&self) -> MutexGuard<'_, Reported> {
        self.0.reported.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Ends the run with `error`, unless something else has already.
    pub fn end_run(&self, error: Error) {
        self.reported().fatal.get_or_insert(error);
        self.wake();
    }

    pub fn send(&self, event: Event) {
        self.0.events.send(event);
    }

    pub fn note_call(&self, ObservedCall { tool, subject, error, millis, .. }: ObservedCall) {
        self.send(Event::Call { tool, subject, error: error.map(String::from), millis });
    }

    pub fn note_gateway(&self, event: aumos_gateway::Event) {
        let events = &self.0.events;
        match event {
            aumos_gateway::Event::ToolCalled { tool, error, .. } => {
                if let Some(failure) = error.filter(|_| tool == "decision_submit").and_then(failure_to_seal) {
                    self.reported().unsealed = Some(failure);
                }
            }
            aumos_gateway::Event::ProposalRefused { proposal, issues } => {
                let issues = format!("{:.2000}", schema::summary(&issues));
                self.reported().refused = Some(Refused { proposal, issues: issues.clone() });
                events.send(Event::ProposalRefused { issues });
            }
            aumos_gateway::Event::Decided(sealed) => {
                let action = sealed.proposal["action"].as_str().unwrap_or_default().into();
                events.send(Event::Decided { action, seq: sealed.journal.seq, hash: sealed.journal.hash.clone() });
                self.reported().sealed = Some(*sealed);
                self.wake();
            }
        }
    }

    pub fn note_vendor(&self, notice: Notice) {
        match notice {
            Notice::Message(text) => self.0.events.send(Event::Message { text: format!("{text:.2000}") }),
            Notice::Tool { name, kind, subject } => {
                if kind == ToolKind::Shell && self.reported().commands.len() < MOST_COMMANDS {
                    self.reported().commands.push(format!("{subject:.LONGEST_COMMAND$}"));
                }
                self.send(Event::Tool { tool: format!("{name:.200}"), kind, subject: format!("{subject:.2000}") });
            }
            // These are for the meter.
            Notice::Answer { .. } | Notice::Session { .. } => {}
            Notice::Trouble(error) => {
                // The first is the cause, unless a later one knows when to try again.
                let mut reported = self.reported();
                if reported.vendor_error.is_none() || error.retry_at.is_some() {
                    reported.vendor_error = Some(error);
                }
            }
            Notice::Fatal(error) => self.end_run(error),
        }
    }

    /// Makes the inbox unreadable again.
    pub fn clear_wakes(&self) {
        let _ = (&self.0.wake_receiver).read(&mut [0; 4096]);
    }

    fn wake(&self) {
        // A socket that has no room is readable already.
        let _ = (&self.0.wake_sender).write(b"x");
    }
}

/// The run's failure, where `word` refused a judgement through no fault of the manager's.
fn failure_to_seal(word: &str) -> Option<Error> {
    let code = Code::named(word)?;
    let cause = match code {
        Code::DiskFull => "the disk is full; free some space and run it again",
        Code::FundDamaged => "the fund is damaged; `aumos-supervisor journal verify` says how, and what to do",
        Code::FundLocked => "another process kept the fund locked; resume or end that, and run it again",
        Code::NewerFormat => "a later release has migrated the fund; run it again with that one",
        Code::Io => "the fund could not be written; run `aumos-supervisor doctor`",
        _ => return None,
    };
    Some(Error::new(code, format!("the manager's judgement was not sealed, because {cause}")))
}

impl AsFd for Inbox {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.wake_receiver.as_fd()
    }
}
