//! Everything that can cancel a run: a signal, `runs cancel`, or a host that has closed our stdout.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::SigId;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::liveness::Doorbell;
use crate::failure::{Failure, Result};
use crate::home::Home;

pub(super) struct Stop {
    signalled: UnixStream,
    handlers: Vec<SigId>,
    doorbell: Doorbell,
}

impl Stop {
    pub fn listen(home: &Home, run_id: &str) -> Result<Self> {
        let listening = || Failure::io("listen for signals");
        let (signalled, raised) = UnixStream::pair().map_err(listening())?;
        let register = |signal| signal_hook::low_level::pipe::register(signal, raised.try_clone()?);
        let handlers =
            [SIGINT, SIGTERM, SIGHUP].into_iter().map(register).collect::<std::io::Result<_>>().map_err(listening())?;
        Ok(Self { signalled, handlers, doorbell: Doorbell::hang(home, run_id)? })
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
            Some(index) => Err(Failure::failed("cancelled", format!("the run was cancelled: {}", causes[index]))),
            None => Ok(()),
        }
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        for handler in &self.handlers {
            signal_hook::low_level::unregister(*handler);
        }
    }
}
