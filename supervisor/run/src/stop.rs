//! Everything that can cancel a run: a signal, `runs cancel`, or a host that has closed our stdout.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::time::Duration;

use aumos_home::{Code, Error, Home, Result};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::liveness::Doorbell;

pub(super) struct Stop {
    signalled: &'static UnixStream,
    doorbell: Doorbell,
}

/// From the first call, a signal no longer ends this process. It makes the socket readable for good, and so cancels
/// the run under way and any that would follow it.
pub(super) fn catch_signals() -> Result<&'static UnixStream> {
    static SIGNALLED: OnceLock<Result<UnixStream>> = OnceLock::new();
    let catch = || {
        let (signalled, raised) = UnixStream::pair()?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::low_level::pipe::register(signal, raised.try_clone()?)?;
        }
        Ok(signalled)
    };
    SIGNALLED.get_or_init(|| catch().map_err(Error::io("listen for signals"))).as_ref().map_err(Error::clone)
}

impl Stop {
    pub fn listen(home: &Home, run_id: &str) -> Result<Self> {
        Ok(Self { signalled: catch_signals()?, doorbell: Doorbell::hang(home, run_id)? })
    }

    /// Waits until one of `others` is readable or `timeout` has passed. Once cancelled, it fails every time.
    pub fn wait(&self, others: &[BorrowedFd], timeout: Duration) -> Result {
        let stdout = std::io::stdout();
        let readable = [self.signalled.as_fd(), self.doorbell.fifo.as_fd()].into_iter().chain(others.iter().copied());
        let mut polled = vec![PollFd::new(stdout.as_fd(), PollFlags::empty())];
        polled.extend(readable.map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN)));
        // An interruption is a signal, which the next call finds. The extra millisecond rounds up.
        let _ =
            poll(&mut polled, PollTimeout::try_from(timeout + Duration::from_micros(999)).unwrap_or(PollTimeout::MAX));
        let happened =
            |index: usize| polled[index].revents().is_some_and(|events| !(events - PollFlags::POLLNVAL).is_empty());
        let causes = ["its stdout was closed", "the supervisor was signalled", "`runs cancel` asked for it"];
        match (0..causes.len()).find(|index| happened(*index)) {
            Some(index) => Err(Error::new(Code::Cancelled, format!("the run was cancelled: {}", causes[index]))),
            None => Ok(()),
        }
    }
}
