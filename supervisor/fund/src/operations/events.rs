//! Events that wait for an instance. One stays pending until a run that was shown it seals a judgement.

use aumos_amp::invocation::Event;
use aumos_amp::{Asset, EventKind, Trigger, time};
use jiff::Timestamp;
use serde_json::json;

use crate::db::{Db, Fund};
use crate::model::{FundError, Instance, Listing, Result, check_name, new_id};

const LONGEST_SUMMARY: usize = 4000;

/// Something that a host or a person has to tell managers.
#[derive(Clone, Debug)]
pub struct NewEvent {
    /// The poster's own id for it. An instance that was told of this id before is not told again.
    pub id: Option<String>,
    /// What plans can wait for it by.
    pub kind: EventKind,
    /// The asset that it concerns.
    pub subject: Option<Asset>,
    /// What happened, in up to 4,000 characters.
    pub summary: String,
    /// Now, unless given.
    pub occurred_at: Option<Timestamp>,
    /// How much it matters: `low`, `medium` or `high`.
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

/// What came of posting an event.
#[derive(Debug)]
pub struct Posted {
    /// As managers will see it.
    pub event: Event,
    /// The names of the instances that will see it.
    pub told: Vec<String>,
    /// The names of those among them that it wakes.
    pub woken: Vec<String>,
}

impl Fund {
    /// Leaves an event pending for its audience, and fires the plans that were waiting for it.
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

            let addressed = matches!(audience, Audience::Instance(_));
            let instances = db.not_yet_told(audience, &event.event_id)?;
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
        self.read(|db| db.pending_events())
    }
}

impl Db<'_> {
    fn not_yet_told(&self, audience: Audience, event_id: &str) -> Result<Vec<Instance>> {
        let everybody = match audience {
            Audience::Instance(name) => vec![self.instance(name)?],
            Audience::Portfolio(id) => self.instances_on(&self.portfolio_or_default(id)?.id)?,
            Audience::Everyone => self.instances()?,
        };
        let told = self.told_of(event_id)?;
        Ok(everybody.into_iter().filter(|instance| !told.contains(&instance.id)).collect())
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
}
