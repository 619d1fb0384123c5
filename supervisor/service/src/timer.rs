//! When one of the service's chores is next due.

use jiff::{SignedDuration, Timestamp};

/// The wall clock decides, since the other one stands still while a laptop sleeps.
pub struct Timer {
    period: SignedDuration,
    last: Option<Timestamp>,
    is_busy: bool,
}

impl Timer {
    /// It is due at once, and then after each `period`.
    pub const fn every(period: SignedDuration) -> Self {
        Self { period, last: None, is_busy: false }
    }

    /// Says whether to start the chore now. If so, it is not due again before [`Self::done`].
    pub fn start(&mut self, now: Timestamp) -> bool {
        self.start_after(self.period, now)
    }

    /// The same, with another pause since the last time.
    pub fn start_after(&mut self, pause: SignedDuration, now: Timestamp) -> bool {
        let is_due = !self.is_busy && self.last.is_none_or(|last| now.duration_since(last).abs() >= pause);
        if is_due {
            (self.last, self.is_busy) = (Some(now), true);
        }
        is_due
    }

    pub fn done(&mut self) {
        self.is_busy = false;
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn make_due(&mut self) {
        self.last = None;
    }
}
