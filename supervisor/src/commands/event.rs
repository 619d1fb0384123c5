//! `event`: how a host or a person tells managers that something has happened.

use aumos_amp::time::{self, Timestamp};
use aumos_amp::{Asset, EventKind};
use aumos_fund::{Audience, NewEvent};
use aumos_home::{Code, Error, Home, Result};
use aumos_service::Presence;
use serde_json::json;

use crate::output;

#[derive(clap::Args)]
pub struct Command {
    /// earnings, price-move, news, filing, macro, schedule or manual
    kind: EventKind,
    /// What happened, as the managers will read it
    summary: String,
    /// The asset that it concerns, as in AAPL or XNAS:AAPL
    #[arg(long, value_name = "ASSET")]
    subject: Option<Asset>,
    /// Tell this instance alone, and wake it whatever it armed
    #[arg(long, conflicts_with = "portfolio")]
    instance: Option<String>,
    /// Tell this portfolio's instances alone [default: tell every instance]
    #[arg(long, value_name = "ID")]
    portfolio: Option<String>,
    /// Your own id for the event. Posting it again tells nobody twice
    #[arg(long)]
    id: Option<String>,
    /// When it happened [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    at: Option<Timestamp>,
    /// How much it matters
    #[arg(long, default_value = "medium", value_parser = ["low", "medium", "high"], ignore_case = true)]
    materiality: String,
    #[command(flatten)]
    format: output::Format,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let Self { kind, summary, subject, instance, portfolio, id, at, materiality, format } = self;
        if kind == EventKind::PlanTrigger {
            return Err(Error::new(Code::BadEvent, "only a plan that came true makes a plan-trigger; post `manual`"));
        }

        let audience = match (&instance, &portfolio) {
            (Some(name), _) => Audience::Instance(name),
            (None, Some(id)) => Audience::Portfolio(id),
            (None, None) => Audience::Everyone,
        };
        let event = NewEvent { id, kind, subject, summary, occurred_at: at, materiality: materiality.to_lowercase() };
        let posted = home.open_fund()?.post_event(audience, event)?;

        if !posted.woken.is_empty() && !Presence::of(home).running {
            output::note("The service is not running, so the event waits for it, or for the next `run`.");
        }
        let list = |names: &[String]| if names.is_empty() { "nobody".into() } else { names.join(", ") };
        format.print(&json!({"schema": 1, "event": posted.event, "told": posted.told, "woken": posted.woken}), || {
            format!("event  {}\ntold   {}\nwakes  {}", posted.event.event_id, list(&posted.told), list(&posted.woken))
        })
    }
}
