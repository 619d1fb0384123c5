//! Bounds on what a run can make the supervisor hold: threads, and the descriptors that go with them.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const STACK: usize = 512 << 10;

/// A fixed number of something.
pub(crate) struct Slots {
    most: usize,
    taken: Mutex<usize>,
    freed: Condvar,
}

/// Dropping it gives it back.
pub(crate) struct Slot(Arc<Slots>);

impl Slots {
    pub fn new(most: usize) -> Arc<Self> {
        Arc::new(Self { most, taken: Mutex::new(0), freed: Condvar::new() })
    }

    pub fn has_room(&self) -> bool {
        *self.taken() < self.most
    }

    pub fn take(self: &Arc<Self>) -> Option<Slot> {
        let mut taken = self.taken();
        (*taken < self.most).then(|| {
            *taken += 1;
            Slot(self.clone())
        })
    }

    /// Does `work` in a thread that holds a slot, and says whether there was room for it.
    pub fn spawn(self: &Arc<Self>, work: impl FnOnce() + Send + 'static) -> bool {
        let Some(slot) = self.take() else { return false };
        let holding = move || {
            work();
            drop(slot);
        };
        std::thread::Builder::new().stack_size(STACK).spawn(holding).is_ok()
    }

    pub fn wait_until_free(&self, longest: Duration) {
        drop(self.freed.wait_timeout_while(self.taken(), longest, |taken| *taken > 0));
    }

    fn taken(&self) -> MutexGuard<'_, usize> {
        self.taken.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        *self.0.taken() -= 1;
        self.0.freed.notify_all();
    }
}
