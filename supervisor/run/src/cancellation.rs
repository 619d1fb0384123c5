//! Cancelling a run, from its own process or from another. Both write a byte to the run's FIFO.

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use aumos_amp::RunId;
use aumos_home::{Code, Error, Home, Result};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::liveness::LiveMark;

/// Cancels one run. It can be cloned and sent to other threads, and does nothing once the run has ended.
#[derive(Clone)]
pub struct Canceller {
    fifo: Arc<File>,
    reason: Arc<OnceLock<String>>,
}

impl Canceller {
    /// Asks the run to end, and returns at once. `reason` completes "the run was cancelled: …".
    ///
    /// A judgement that is sealed already stands.
    pub fn cancel(&self, reason: &str) {
        if self.reason.set(reason.into()).is_ok() {
            // A FIFO that has no room holds a request to cancel already.
            let _ = (&*self.fifo).write(b"x");
        }
    }
}

/// The run's own side: every wait of the run goes through it.
pub(crate) struct Cancellation {
    mark: LiveMark,
    reason: Arc<OnceLock<String>>,
}

impl Cancellation {
    pub fn register(home: &Home, run_id: &RunId) -> Result<Self> {
        Ok(Self { mark: LiveMark::create(home, run_id)?, reason: Arc::default() })
    }

    pub fn canceller(&self) -> Canceller {
        Canceller { fifo: self.mark.fifo.clone(), reason: self.reason.clone() }
    }

    /// Fails if the run has been cancelled.
    pub fn check(&self) -> Result {
        self.wait(&[], Duration::ZERO)
    }

    /// Waits until one of `others` is readable or `timeout` has passed. Once cancelled, it fails every time.
    pub fn wait(&self, others: &[BorrowedFd], timeout: Duration) -> Result {
        let readable = std::iter::once(self.mark.fifo.as_fd()).chain(others.iter().copied());
        let mut polled: Vec<_> = readable.map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN)).collect();

        // An interruption only makes the wait shorter, and every caller waits in a loop.
        let rounded_up = timeout + Duration::from_micros(999);
        let _ = poll(&mut polled, PollTimeout::try_from(rounded_up).unwrap_or(PollTimeout::MAX));
        if polled[0].any() != Some(true) {
            return Ok(());
        }
        let reason = self.reason.get().map_or("`runs cancel` asked for it", String::as_str);
        Err(Error::new(Code::Cancelled, format!("the run was cancelled: {reason}")))
    }
}
