//! Notices on their way to the hook.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Notice;

/// Counted by kind, so that a frequent kind cannot push out a rare one.
const MOST_OF_A_KIND: usize = 200;

/// Notices, oldest first. It keeps the latest 200 of each kind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Queue(VecDeque<Notice>);

impl Queue {
    /// Adds a notice, unless it is there already.
    pub fn push(&mut self, notice: Notice) {
        if self.0.iter().any(|queued| queued.id == notice.id) {
            return;
        }

        let alike: Vec<usize> = (0..self.0.len()).filter(|index| self.0[*index].kind == notice.kind).collect();
        if alike.len() >= MOST_OF_A_KIND {
            self.0.remove(alike[0]);
        }
        self.0.push_back(notice);
    }

    /// The notices in their order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Notice> {
        self.0.iter()
    }

    /// Keeps those for which `is_kept` holds.
    pub fn retain(&mut self, is_kept: impl FnMut(&Notice) -> bool) {
        self.0.retain(is_kept);
    }

    /// Moves the first notice behind all the others.
    pub fn defer_first(&mut self) {
        self.0.rotate_left(self.0.len().min(1));
    }
}

impl IntoIterator for Queue {
    type Item = Notice;
    type IntoIter = std::collections::vec_deque::IntoIter<Notice>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notices::NoticeKind;

    #[test]
    fn a_flood_of_one_kind_drops_only_its_own_oldest() {
        let mut queue = Queue::default();
        queue.push(Notice::new(NoticeKind::RunFailed, "rare"));
        (0..300).for_each(|number| queue.push(Notice::new(NoticeKind::JournalHead, number)));

        let messages: Vec<&str> = queue.iter().map(|notice| notice.message.as_str()).collect();
        assert_eq!((messages.len(), &messages[..2]), (201, &["rare", "100"][..]));
    }
}
