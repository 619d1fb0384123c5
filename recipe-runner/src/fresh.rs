//! Fresh mode: a new `node` for one item. It is the reference that fork mode is held to, and what that falls back on.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use aumos_sandbox::{Child, Exit};

use crate::error::Result;
use crate::host::Host;
use crate::item::{Ending, Finished, Streams};

/// V8 accepts a code cache only under the flags that it was made with.
const CACHE_FLAGS: [&str; 1] = ["--experimental-vm-modules"];

/// How a process gets the recipe's modules.
#[derive(Clone, Copy)]
pub(crate) enum Loading<'a> {
    /// As `node ENTRY` does, once the item is there.
    Plain,
    /// While it waits for the item.
    Ahead,
    /// From a file that [`code_cache`] made.
    Cached(&'a Path),
}

/// A confined process that has run no package code, and waits for its item.
pub(crate) struct Waiting {
    child: Child,
    streams: Streams,
    gate: UnixStream,
}

impl Waiting {
    pub fn start(host: &Host, entry: &Path, loading: Loading) -> Result<Self> {
        match loading {
            Loading::Plain => Self::spawn(host, &[], "launcher.cjs", &[Path::new("fresh"), entry]),
            Loading::Ahead => Self::spawn(host, &[], "launcher.cjs", &[Path::new("spare"), entry]),
            Loading::Cached(cache) => {
                Self::spawn(host, &CACHE_FLAGS, "launcher.cjs", &[Path::new("fresh"), entry, cache])
            }
        }
    }

    fn spawn(host: &Host, flags: &[&str], script: &str, arguments: &[&Path]) -> Result<Self> {
        let confinement = host.confinement()?;
        let (streams, (gate, other_end)) = (Streams::new()?, UnixStream::pair()?);
        let command = streams.given_to(host.node(flags, script, arguments)).descriptor(3, &other_end);
        let child = host.setup.account.spawn(&confinement, command)?;
        Ok(Self { child, streams, gate })
    }

    pub fn run(mut self, host: &Host, request: &[u8], cancelled: &AtomicBool) -> Result<Finished> {
        self.streams.fill_stdin(request)?;

        // A process that could not load the recipe has gone already, and its exit says why.
        let word = getrandom::u64().map_err(std::io::Error::other)?.to_ne_bytes();
        let _ = self.gate.write_all(&word);

        let exit = host.await_item(cancelled, |patience| self.await_exit(word, patience))?;
        self.child.kill();
        self.streams.finished(exit, &host.setup.policy.limits)
    }

    /// A spare sends `word` back as it exits with 0. Believing it is safe, since a recipe chooses its own status anyway.
    fn await_exit(&mut self, word: [u8; 8], patience: Duration) -> Option<Exit> {
        let mut said = [0; 8];
        match self.gate.set_read_timeout(Some(patience)).and_then(|()| self.gate.read(&mut said)) {
            Ok(_) if said == word => Some(Exit::Code(0)),
            Err(error) if error.kind() == ErrorKind::WouldBlock => self.child.wait_timeout(Duration::ZERO),
            _ => self.child.wait_timeout(patience),
        }
    }
}

/// V8's code cache for `entry`, if it can have one. V8 trusts those bytes, so no package code runs while they are made.
pub(crate) fn code_cache(host: &Host, entry: &Path, cancelled: &AtomicBool) -> Result<Option<Vec<u8>>> {
    let built = Waiting::spawn(host, &CACHE_FLAGS, "code-cache.cjs", &[entry])?.run(host, b"", cancelled)?;
    Ok(Some(built.stdout).filter(|cache| built.ending == Ending::Exited(0) && !cache.is_empty()))
}
