//! The `events` table, with a row for each instance that an event is for.

use aumos_amp::invocation::Event;
use jiff::Timestamp;
use rusqlite::params;

use super::sql::{At, Db, Json, body};
use crate::model::{Mode, Result};

/// How many events one invocation carries. The rest wait for the next.
const MOST_EVENTS: i64 = 200;

impl Db<'_> {
    pub fn deliver(&self, instance_id: &str, event: &Event, wakes: bool) -> Result<()> {
        let row = params![instance_id, event.event_id, At(event.detected_at), wakes, Json(event)];
        self.execute("INSERT INTO events (instance, id, at, wakes, body) VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }

    /// The events for a run at `as_of`, those that wake first. A replay also gets those that were used up since.
    pub fn events_for(&self, instance_id: &str, mode: Mode, as_of: Timestamp) -> Result<Vec<Event>> {
        let used_since = At(if mode == Mode::Replay { as_of } else { Timestamp::MAX });
        let select = "SELECT body, wakes, at, rowid FROM events WHERE instance = ?1 AND used IS NULL AND at <= ?2
                      UNION ALL
                      SELECT body, wakes, at, rowid FROM events WHERE instance = ?1 AND used >= ?3 AND at <= ?2
                      ORDER BY 2 DESC, 3, 4 LIMIT ?4";
        self.all(select, params![instance_id, At(as_of), used_since, MOST_EVENTS], body)
    }

    pub fn use_up(&self, instance_id: &str, events: &[Event], as_of: Timestamp) -> Result<()> {
        let update = "UPDATE events SET used = ? WHERE instance = ? AND used IS NULL AND id = ?";
        events
            .iter()
            .try_for_each(|event| self.execute(update, params![At(as_of), instance_id, event.event_id]).map(drop))
    }

    /// Marks every event that is pending for an instance as answered now.
    pub fn use_up_all(&self, instance_id: &str) -> Result<()> {
        let update = "UPDATE events SET used = ? WHERE instance = ? AND used IS NULL";
        self.execute(update, params![At(self.now), instance_id]).map(drop)
    }

    /// The ids of the instances that an event was delivered to.
    pub fn told_of(&self, event_id: &str) -> Result<Vec<String>> {
        self.all("SELECT instance FROM events WHERE id = ?", [event_id], |row| row.get(0))
    }

    /// Those that should wake an installed instance, oldest first, with that instance's id.
    pub fn pending_events(&self) -> Result<Vec<(String, Event)>> {
        let select = "SELECT body, instance FROM events
                      WHERE instance IN (SELECT id FROM instances) AND used IS NULL AND wakes ORDER BY at, rowid";
        self.all(select, [], |row| Ok((row.get(1)?, body(row)?)))
    }
}
