//! Passes bytes between a run's connection and the far host's, and counts them.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::ops::Range;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::socket::{setsockopt, sockopt};

use self::bulk::Pipe;
use crate::hello::{self, Hello};
use crate::record::Counts;
use crate::slots::Slots;

const BUFFER: usize = 64 << 10;
/// After this many bytes a direction asks for a pipe, through which the kernel passes them without copying.
const BULK: u64 = 256 << 10;
/// A hello is parsed anew as each piece arrives.
const MOST_HELLO_PIECES: u32 = 64;
/// How long one side may stay silent after the other has closed.
const HALF_CLOSED_MILLISECONDS: i32 = 300_000;

/// Says whether a connection that begins with this hello may go on.
pub(crate) type HelloCheck<'a> = &'a dyn Fn(&Hello) -> bool;

pub(crate) struct Relay<'a> {
    pub run: &'a TcpStream,
    pub host: &'a TcpStream,
    pub counts: &'a Counts,
    /// What the run has sent already.
    pub first_bytes: &'a [u8],
    /// With one, nothing leaves before the hello has passed it.
    pub check: Option<HelloCheck<'a>>,
    pub pipes: &'a Arc<Slots>,
    /// Becomes readable when the run is over.
    pub stop: BorrowedFd<'a>,
}

/// One direction of a connection.
struct Flow<'a> {
    from: &'a TcpStream,
    to: &'a TcpStream,
    count: &'a AtomicU64,
    buffer: Vec<u8>,
    pipe: Option<Pipe>,
    /// What was read and is not yet written: a part of the buffer, or that many bytes in the pipe.
    held: Range<usize>,
    moved: u64,
    check: Option<(HelloCheck<'a>, u32)>,
    is_over: bool,
}

impl Relay<'_> {
    /// Returns when both directions have ended. If one breaks, both sides see a reset.
    pub fn run(self) {
        if self.pass_bytes().is_err() {
            reset(self.run);
            reset(self.host);
        }
    }

    fn pass_bytes(&self) -> io::Result<()> {
        self.run.set_nonblocking(true)?;
        self.host.set_nonblocking(true)?;
        let mut out = Flow::new(self.run, self.host, &self.counts.sent, self.first_bytes);
        out.check = self.check.map(|check| (check, 0));
        let mut flows = vec![out, Flow::new(self.host, self.run, &self.counts.received, &[])];

        while !flows.is_empty() {
            let stop = PollFd::new(self.stop, PollFlags::POLLIN);
            let mut polled: Vec<PollFd> = flows.iter().map(Flow::awaited).chain([stop]).collect();
            let patience = if flows.len() == 1 { HALF_CLOSED_MILLISECONDS } else { -1 };
            match poll(&mut polled, PollTimeout::try_from(patience).unwrap_or(PollTimeout::NONE)) {
                Ok(0) => return Err(ErrorKind::TimedOut.into()),
                Ok(_) | Err(Errno::EINTR) => {}
                Err(errno) => return Err(errno.into()),
            }
            let ready: Vec<bool> = polled.iter().map(|polled| polled.any() != Some(false)).collect();

            // What the run sent just before its end still goes out.
            let is_stopped = ready[flows.len()];
            for (flow, _) in flows.iter_mut().zip(&ready).filter(|(_, ready)| **ready) {
                flow.advance(self.pipes)?;
            }
            flows.retain(|flow| !flow.is_over && !is_stopped);
        }
        Ok(())
    }
}

impl<'a> Flow<'a> {
    fn new(from: &'a TcpStream, to: &'a TcpStream, count: &'a AtomicU64, first_bytes: &[u8]) -> Self {
        let mut buffer = vec![0; BUFFER.max(first_bytes.len())];
        let held = 0..first_bytes.len();
        buffer[held.clone()].copy_from_slice(first_bytes);
        Self { from, to, count, buffer, pipe: None, held, moved: 0, check: None, is_over: false }
    }

    fn wants_input(&self) -> bool {
        self.held.is_empty() || self.check.is_some()
    }

    fn awaited(&self) -> PollFd<'a> {
        match self.wants_input() {
            true => PollFd::new(self.from.as_fd(), PollFlags::POLLIN),
            false => PollFd::new(self.to.as_fd(), PollFlags::POLLOUT),
        }
    }

    fn advance(&mut self, pipes: &Arc<Slots>) -> io::Result<()> {
        if self.wants_input() {
            match self.read(pipes) {
                Ok(0) => {
                    self.is_over = true;
                    // The other side may have gone already.
                    let _ = self.to.shutdown(Shutdown::Write);
                    return Ok(());
                }
                Ok(count) => self.held.end += count,
                Err(error) if is_passing(&error) => return Ok(()),
                Err(error) => return Err(error),
            }
            self.check_hello()?;
        }

        if !self.wants_input() {
            match self.write() {
                Ok(count) => {
                    self.held.start += count;
                    self.moved += count as u64;
                    self.count.fetch_add(count as u64, Ordering::Relaxed);
                }
                Err(error) if is_passing(&error) => {}
                // A host may answer and close before it has read everything, and its answer must still arrive.
                Err(_) => self.is_over = true,
            }
        }
        Ok(())
    }

    fn read(&mut self, pipes: &Arc<Slots>) -> io::Result<usize> {
        if self.held.is_empty() {
            self.held = 0..0;
            if self.moved >= BULK && self.pipe.is_none() {
                self.pipe = Pipe::new(pipes);
            }
        }
        match &self.pipe {
            Some(pipe) => pipe.fill_from(self.from),
            None => self.from.read(&mut self.buffer[self.held.end..]),
        }
    }

    fn write(&mut self) -> io::Result<usize> {
        match &self.pipe {
            Some(pipe) => pipe.drain_into(self.to, self.held.len()),
            None => self.to.write(&self.buffer[self.held.clone()]),
        }
    }

    fn check_hello(&mut self) -> io::Result<()> {
        let Some((check, pieces)) = self.check.take() else { return Ok(()) };
        match hello::read(&self.buffer[self.held.clone()]) {
            Hello::Incomplete if pieces < MOST_HELLO_PIECES && self.held.end < BUFFER => {
                self.check = Some((check, pieces + 1));
            }
            hello if check(&hello) => {}
            _ => return Err(ErrorKind::PermissionDenied.into()),
        }
        Ok(())
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Makes closing `stream` show as a failure at its other end, and not as an orderly end.
pub(crate) fn reset(stream: &TcpStream) {
    let _ = setsockopt(stream, sockopt::Linger, &libc::linger { l_onoff: 1, l_linger: 0 });
}

#[cfg(target_os = "linux")]
mod bulk {
    use std::io::{self, PipeReader, PipeWriter};
    use std::net::TcpStream;
    use std::os::fd::AsFd;
    use std::sync::Arc;

    use aumos_sandbox::splice;
    use nix::fcntl::{FcntlArg, fcntl};

    use crate::slots::{Slot, Slots};

    const SIZE: i32 = 1 << 20;

    pub(super) struct Pipe {
        reader: PipeReader,
        writer: PipeWriter,
        _slot: Slot,
    }

    impl Pipe {
        pub fn new(slots: &Arc<Slots>) -> Option<Self> {
            let (_slot, (reader, writer)) = (slots.take()?, io::pipe().ok()?);
            // One of the usual size works too.
            let _ = fcntl(&writer, FcntlArg::F_SETPIPE_SZ(SIZE));
            Some(Self { reader, writer, _slot })
        }

        pub fn fill_from(&self, socket: &TcpStream) -> io::Result<usize> {
            splice(socket.as_fd(), self.writer.as_fd(), SIZE as usize)
        }

        pub fn drain_into(&self, socket: &TcpStream, most: usize) -> io::Result<usize> {
            splice(self.reader.as_fd(), socket.as_fd(), most)
        }
    }
}

/// Only Linux can splice.
#[cfg(not(target_os = "linux"))]
mod bulk {
    use super::{Arc, Slots, TcpStream, io};

    pub(super) enum Pipe {}

    impl Pipe {
        pub fn new(_: &Arc<Slots>) -> Option<Self> {
            None
        }

        pub fn fill_from(&self, _: &TcpStream) -> io::Result<usize> {
            match *self {}
        }

        pub fn drain_into(&self, _: &TcpStream, _: usize) -> io::Result<usize> {
            match *self {}
        }
    }
}
