//! What the scheduler remembers of one instance.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{DAY, Manager, later};

/// The wait after one failure. Each further one in a row makes it four times as long.
const FIRST_BACKOFF: SignedDuration = SignedDuration::from_mins(1);
const LONGEST_BACKOFF: SignedDuration = SignedDuration::from_hours(6);

/// What must outlive the process, by instance id.
pub type Standings = BTreeMap<String, Standing>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Standing {
    awake_since: Timestamp,
    /// No tick up to this instant is owed.
    pub(super) served_until: Timestamp,
    /// Moves on by a share of a day with each wake for a plan. Such wakes wait while it is a day ahead.
    pub(super) plan_wakes_paid_until: Timestamp,
    pub(super) last_started: Timestamp,
    /// Failures in a row.
    pub failures: u32,
    /// The last of them.
    #[serde(rename = "trouble")]
    pub failure: Option<RunFailure>,
    pub(super) retry_at: Option<Timestamp>,
    /// The runtime whose usage limit it met, and when that ends.
    pub(super) usage_limit: Option<(String, Timestamp)>,
    /// Stored before a run is started, so that a restart can find out what became of it.
    pub(super) attempt: Option<Attempt>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Attempt {
    pub(super) started: Timestamp,
    pub(super) plan_came_true: Option<Timestamp>,
}

/// Why a run came to nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RunFailure {
    pub at: Timestamp,
    pub code: String,
    pub message: String,
}

impl Standing {
    /// Follows what a person did to the instance, or to the clock.
    pub(super) fn adjust(&mut self, now: Timestamp, manager: &Manager, was_asleep: bool) {
        let is_retrying = self.retry_at.is_some();
        if self.awake_since != manager.awake_since {
            self.awake_since = manager.awake_since;
            // Resuming an instance that is failing means "try again now", so its tick stays owed.
            if !is_retrying {
                self.served_until = manager.awake_since;
            }
            self.plan_wakes_paid_until = Timestamp::UNIX_EPOCH;
            self.clear_failures();
        } else if was_asleep && manager.wakeable {
            self.serve(now);
        }

        // The clock was once far ahead. Without this, nothing would be owed until that date came round.
        let is_ahead = |instant: Timestamp| instant > later(now, DAY);
        if is_ahead(self.last_started) || is_ahead(self.awake_since.min(self.served_until)) {
            *self = Self { awake_since: self.awake_since, served_until: now, attempt: self.attempt, ..Self::default() };
        }
    }

    pub(super) fn serve(&mut self, until: Timestamp) {
        self.served_until = self.served_until.max(until);
    }

    pub(super) fn clear_failures(&mut self) {
        (self.failures, self.failure, self.retry_at, self.usage_limit) = (0, None, None, None);
    }

    pub(super) fn back_off(&mut self, now: Timestamp, failure: RunFailure) {
        let wait = FIRST_BACKOFF.saturating_mul(4_i32.saturating_pow(self.failures)).min(LONGEST_BACKOFF);
        self.failures = self.failures.saturating_add(1);
        (self.failure, self.retry_at) = (Some(failure), Some(later(now, wait)));
    }

    /// When the service last tried, if it is waiting to try again.
    pub fn retrying_since(&self) -> Option<Timestamp> {
        self.retry_at.filter(|_| self.attempt.is_none()).map(|_| self.last_started)
    }
}
