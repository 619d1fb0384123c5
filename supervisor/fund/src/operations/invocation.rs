//! Builds what a manager is asked, from the embedded book as it stood at `asOf`.

use aumos_amp::invocation::{EndedPlan, Event, Fate, History, Invocation, PastDecision, StandingPlan};
use aumos_amp::{Asset, PROTOCOL, Task, time};
use jiff::Timestamp;
use serde_json::json;

use crate::db::{Db, Fund, whole_milliseconds};
use crate::model::{FundError, Instance, Judgement, Mode, Result, Theses, new_id};

/// How many of its own judgements a manager is reminded of.
const RECENT_DECISIONS: i64 = 10;

/// What a run is about.
#[derive(Clone, Debug)]
pub struct Question {
    /// Which book it judges.
    pub mode: Mode,
    /// What it is asked to do.
    pub task: Task,
    /// The asset that it is asked about.
    pub subject: Option<Asset>,
    /// The instant that it judges.
    pub as_of: Timestamp,
}

impl Fund {
    /// Nothing in it is dated after its `asOf`. A live one first makes the fills and fires the plans that are due, so that they reach the
    /// manager whether or not the service runs.
    pub fn invocation(&self, instance: &Instance, question: &Question) -> Result<Invocation> {
        let as_of = whole_milliseconds(question.as_of);
        if question.mode != Mode::Scratch && as_of > self.now() {
            return Err(FundError::InTheFuture(time::format(as_of)));
        }
        if question.mode == Mode::Live {
            self.fill_standing_orders_on(&instance.portfolio)?;
            self.fire_plans_of(&instance.id, as_of)?;
        }

        // The ruling will rely on this book.
        let portfolio = self.checked(|| self.mark(&instance.portfolio, as_of))?;
        let mandate = self.checked(|| self.read(|db| db.mandate(&instance.portfolio, as_of)))?;
        let horizon = question.mode.horizon(as_of);
        self.read(|db| {
            let events = db.events_for(&instance.id, question.mode, as_of)?;
            let mut standing_plans = db.plans_at(&instance.id, horizon)?;
            standing_plans.retain(|plan| events.iter().all(|event| event.plan_id.as_ref() != Some(&plan.plan_id)));
            let Theses { listed, omitted } = db.theses(&instance.portfolio, &instance.id, horizon)?;
            Ok(Invocation {
                protocol: PROTOCOL.into(),
                invocation_id: new_id("inv"),
                as_of,
                language: instance.language.clone(),
                task: question.task,
                subject: question.subject.clone(),
                config: instance.config.clone(),
                mandate,
                portfolio,
                theses: listed,
                history: db.history(instance, horizon, as_of, &events)?,
                events,
                standing_plans: Some(standing_plans),
                price_levels: db.price_levels(instance, horizon)?,
                extra: (omitted > 0).then(|| ("thesesOmitted".into(), omitted.into())).into_iter().collect(),
            })
        })
    }
}

impl Db<'_> {
    /// Costs the same however long the history is.
    fn history(&self, instance: &Instance, horizon: Timestamp, as_of: Timestamp, events: &[Event]) -> Result<History> {
        // Orders can wait through more judgements than are listed, and their rejection must still be heard.
        let latest = self.latest_decisions(instance, horizon, RECENT_DECISIONS)?;
        let rejected = self.newly_rejected(instance, horizon, as_of)?;

        let mut recent_decisions = Vec::new();
        for &seq in latest.iter().chain(rejected.iter().filter(|seq| !latest.contains(seq))) {
            let Some(judgement) = self.judgement_if_sound(seq)? else { continue };
            let proposal = judgement.proposal()?;
            let Judgement { run, ruling, .. } = judgement;
            let ended = self.ended_plans(&ruling.decision_id, as_of)?;
            let orders_reason = self.orders_reason(&ruling.decision_id, as_of)?;
            let mut decision = PastDecision {
                orders_state: self.orders_state(&ruling.decision_id, as_of)?.map(|state| state.to_string()),
                decision_id: Some(ruling.decision_id),
                as_of: Some(run.as_of),
                proposed_action: proposal.action,
                action: ruling.action,
                subject: proposal.subject,
                conclusion: Some(proposal.rationale.conclusion),
                ruling_reasons: ruling.reasons.into_iter().map(|reason| reason.message).collect(),
                armed: Vec::new(),
                extra: orders_reason.map(|reason| ("ordersReason".into(), reason.into())).into_iter().collect(),
            };
            ended.into_iter().for_each(|(plan, fate)| list_plan(&mut decision, plan, fate, events));
            recent_decisions.push(decision);
        }

        let total_decisions = Some(self.count_decisions(instance, horizon)?);
        Ok(History { total_decisions, recent_decisions, extra: serde_json::Map::new() })
    }
}

/// Adds a plan that has ended to the `armed` of its decision, with what it was for.
fn list_plan(decision: &mut PastDecision, plan: StandingPlan, fate: Fate, events: &[Event]) {
    let members = [("intent".into(), json!(plan.intent)), ("trigger".into(), json!(plan.trigger))];
    decision.describe_plan(&plan.plan_id, members.into_iter().collect());

    let woke = events.iter().any(|event| event.plan_id.as_ref() == Some(&plan.plan_id));
    decision.armed.push(EndedPlan { plan_id: plan.plan_id, fate, review: woke.then(|| "this-run".into()) });
}
