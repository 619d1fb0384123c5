//! Running a command to its end, and saying all that it printed when it does not end as expected.

use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

/// A command that has ended.
#[derive(Clone, Debug)]
pub struct Finished {
    /// Its words, for a failure's message.
    pub command: String,
    /// None if a signal ended it.
    pub code: Option<i32>,
    /// With bytes that are not UTF-8 replaced.
    pub stdout: String,
    /// With bytes that are not UTF-8 replaced.
    pub stderr: String,
}

/// Ways to run a [`Command`] that keep all that it prints.
pub trait Run {
    /// Runs it with `input` on stdin.
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Finished;

    /// Starts it with no stdin, and with stdout and stderr piped. [`Finished::of`] waits for it.
    fn start(&mut self) -> Child;

    /// Runs it, whatever comes of it.
    fn run(&mut self) -> Finished {
        self.feed("")
    }

    /// Runs it, and asserts that it exits 0.
    #[track_caller]
    fn ok(&mut self) -> Finished {
        self.run().exits(0)
    }

    /// Runs it, and asserts its exit status.
    #[track_caller]
    fn exits(&mut self, code: i32) -> Finished {
        self.run().exits(code)
    }
}

impl Run for Command {
    fn feed(&mut self, input: impl AsRef<[u8]>) -> Finished {
        let input = input.as_ref();
        let mut child = spawn(self.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() }));
        let stdin = child.stdin.take();
        let finished = std::thread::scope(|scope| {
            // A command may rightly end before it has read everything.
            scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
            Finished::of(child)
        });
        Finished { command: describe(self), ..finished }
    }

    fn start(&mut self) -> Child {
        spawn(self.stdin(Stdio::null()))
    }
}

fn spawn(command: &mut Command) -> Child {
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    child.unwrap_or_else(|error| panic!("cannot start {}: {error}", describe(command)))
}

fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

impl Finished {
    /// Waits for a child that [`Run::start`] started.
    pub fn of(child: Child) -> Self {
        let command = format!("process {}", child.id());
        let Output { status, stdout, stderr } = child.wait_with_output().expect("wait for the command");
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Self { command, code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// Asserts its exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit status {code} from {self}");
        self
    }

    /// Asserts that stdout or stderr holds `text`. A number at its end must end there, so `3` is not found in `30`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let digit = |c: char| c.is_ascii_digit();
        let ends_there = |rest: &str| !(text.ends_with(digit) && rest.starts_with(digit));
        let holds = |output: &str| output.match_indices(text).any(|(at, _)| ends_there(&output[at + text.len()..]));
        assert!(holds(&self.stdout) || holds(&self.stderr), "expected {text:?} from {self}");
        self
    }

    /// Stdout as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in the output of {self}"))
    }

    /// Stdout as JSON lines.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        let lines = self.stdout.lines().map(serde_json::from_str).collect::<Result<_, _>>();
        lines.unwrap_or_else(|error| panic!("{error} in the output of {self}"))
    }
}

impl std::fmt::Display for Finished {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { command, code, stdout, stderr } = self;
        write!(out, "`{command}`, which ended with {code:?}\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}

/// Polls until `condition` holds. The deadline is for a hang, and long enough for a busy machine.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(90);
    let mut pause = Duration::from_millis(2);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(100));
    }
}
