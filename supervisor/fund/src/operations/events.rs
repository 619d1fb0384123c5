//! Events that wait for an instance. One stays pending until a run that was shown it seals a judgement.

use aumos_amp::invocation::Event;
use aumos_amp::{Asset, EventKind, Trigger, time};
use jiff::Timestamp;
use rusqlite::params;
use serde_json::json;

use crate::db::{At, Db, Fund, Json, body};
use crate::model::{FundError, Instance, Listing, Mode, Result, check_name, new_id};

/// How many events one invocation carries. The rest wait for the next.
const MOST_EVENTS: i64 = 200;

const LONGEST_SUMMARY: usize = 4000;

/// Something that a host or a person has to tell managers.
#[derive(Clone, Debug)]
pub struct NewEvent {
    /// The poster's own id for it. An instance that was told of this id before is not told again.
    pub id: Option<String>,
    pub kind: EventKind,
    pub subject: Option<Asset>,
    pub summary: String,
    /// Now, unless given.
    pub occurred_at: Option<Timestamp>,
    pub materiality: String,
}

/// Who is told of an event.
#[derive(Clone, Copy, Debug)]
pub enum Audience<'a> {
    /// The instance of this name, which is woken for it.
    Instance(&'a str),
    /// Every instance on this portfolio. Those that armed a plan for it are woken, and the others see it when next run.
    Portfolio(&'a str),
    /// The same, on every portfolio.
    Everyone,
}

#[derive(Debug)]
pub struct Posted {
    pub event: Event,
    /// The names of the instances that will see it, and of those among them that it wakes.
    pub told: Vec<String>,
    pub woken: Vec<String>,
}

impl Fund {
    pub fn post_event(&self, audience: Audience, new: NewEvent) -> Result<Posted> {
        if new.summary.trim().is_empty() || new.summary.chars().count() > LONGEST_SUMMARY {
            return Err(FundError::Refused(format!("an event needs a summary of 1 to {LONGEST_SUMMARY} characters")));
        }
        new.id.as_ref().map_or(Ok(()), |id| check_name(&id.replace(':', "-"), "an event"))?;
        self.write(|db| {
            let occurred_at = new.occurred_at.unwrap_or(db.now);
            if occurred_at > db.now {
                return Err(FundError::InTheFuture(time::format(occurred_at)));
            }
            let event = Event {
                event_id: new.id.unwrap_or_else(|| new_id("evt")),
                kind: new.kind,
                subject: new.subject,
                occurred_at,
                detected_at: db.now,
                summary: new.summary,
                materiality: new.materiality.into(),
                evidence_ids: Vec::new(),
                plan_id: None,
                extra: serde_json::Map::new(),
            };
            let (everybody, addressed) = match audience {
                Audience::Instance(name) => (vec![db.instance(name)?], true),
                Audience::Everyone => (db.all("SELECT body FROM instances ORDER BY name", [], body)?, false),
                Audience::Portfolio(id) => {
                    db.portfolio_or_default(id)?;
                    let select = "SELECT body FROM instances WHERE body ->> 'portfolio' = ? ORDER BY name";
                    (db.all::<Instance>(select, [id], body)?, false)
                }
            };
            let mut instances = Vec::new();
            for instance in everybody {
                if db.number("SELECT 1 FROM events WHERE id = ? AND instance = ?", [&event.event_id, &instance.id])?
                    == 0
                {
                    instances.push(instance);
                }
            }
            let ids: Vec<&String> = instances.iter().map(|instance| &instance.id).collect();
            if !ids.is_empty() {
                db.append("event-posted", json!({"instanceIds": ids, "event": event}))?;
            }
            let mut woken = Vec::new();
            for instance in &instances {
                db.deliver(&instance.id, &event, addressed)?;
                if db.fire_plans_for(&instance.id, &event)? || addressed {
                    woken.push(instance.name.clone());
                }
            }
            Ok(Posted { event, told: instances.into_iter().map(|instance| instance.name).collect(), woken })
        })
    }

    /// Every pending event that should wake its instance, oldest first, with that instance's id.
    pub fn pending_events(&self) -> Result<Vec<(String, Event)>> {
        let select = "SELECT body, instance FROM events
                      WHERE instance IN (SELECT id FROM instances) AND used IS NULL AND wakes ORDER BY at, rowid";
        self.read(|db| db.all(select, [], |row| Ok((row.get(1)?, body(row)?))))
    }
}

impl Db<'_> {
    pub fn deliver(&self, instance_id: &str, event: &Event, wakes: bool) -> Result<()> {
        let row = params![instance_id, event.event_id, At(event.detected_at), wakes, Json(event)];
        self.execute("INSERT INTO events (instance, id, at, wakes, body) VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }

    /// Whether any plan was waiting for `event`.
    fn fire_plans_for(&self, instance_id: &str, event: &Event) -> Result<bool> {
        let concerns = |watched: &Asset| {
            event.subject.as_ref().is_some_and(|subject| Listing::from(subject).could_be(&watched.into()))
        };
        let mut fired = false;
        for plan in self.live_plans(instance_id, self.now)? {
            if let Trigger::Event { event_kind, subject } = &plan.trigger
                && *event_kind == event.kind
                && subject.as_ref().is_none_or(concerns)
            {
                let cause = (event.occurred_at, format!("{} event {} was posted", event.kind, event.event_id));
                fired |= self.fire(instance_id, &plan, cause, self.now)?.is_some();
            }
        }
        Ok(fired)
    }

    /// The events for a run at `as_of`, those that wake first. A replay also gets those that were used up since.
    pub fn events_for(&self, instance_id: &str, mode: Mode, as_of: Timestamp) -> Result<Vec<Event>> {
        let used_since = At(if mode == Mode::Replay { as_of } else { Timestamp::MAX });
        let select =
            "SELECT body, wakes, at, rowid FROM events WHERE instance = ?1 AND used IS NULL AND at <= ?2 UNION ALL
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
}
