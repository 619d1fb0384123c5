//! What the end of a run means for the scheduler and for the hook.

use aumos_amp::{Action, Proposal, time};
use aumos_fund::{Instance, Outcome, Ruling};
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Code, Error};
use aumos_run::Report;
use serde::Deserialize;

use crate::scheduler::{Cause, Ending, RunFailure};

/// A run that is over.
pub struct EndedRun {
    pub instance_id: String,
    pub run_id: Option<String>,
    pub ending: Ending,
    /// What the hook should hear of.
    pub failure: Option<RunFailure>,
    pub fruitless: Option<Fruitless>,
}

/// How a run that did not fail still came to nothing.
pub enum Fruitless {
    NoProposal,
    Overruled(Box<Ruling>, Action),
}

impl Fruitless {
    fn of(report: &Report) -> Option<Self> {
        if report.outcome == Outcome::NoProposal {
            return Some(Self::NoProposal);
        }
        let (proposed, ruling) =
            (Proposal::deserialize(report.proposal.as_ref()?).ok()?.action, report.ruling.as_ref()?);
        (ruling.action != proposed).then(|| Self::Overruled(Box::new(ruling.clone()), proposed))
    }

    pub fn notice(&self, instance: &Instance, run_id: &str) -> Notice {
        let (name, see) = (&instance.name, format!("see `aumos-supervisor runs show {run_id}`"));
        let notice = match self {
            Self::NoProposal => Notice::new(NoticeKind::NoProposal, format!("a run of {name} proposed nothing; {see}")),
            Self::Overruled(ruling, proposed) => {
                let why = ruling.reasons.first().map_or("", |reason| &reason.message);
                let message =
                    format!("{name} proposed {proposed}, which was ruled {}: {why:.300}; {see}", ruling.action);
                Notice::new(NoticeKind::Overruled, message).detail("ruling", ruling)
            }
        };
        notice.about(instance).run(run_id)
    }
}

impl EndedRun {
    /// `by_service` says that it was the service's own end, and no person, that cancelled it.
    pub fn reported(instance_id: &str, report: &Report, by_service: bool) -> Self {
        let run_id = Some(report.run_id.to_string());
        let ending = match (report.outcome, &report.failure) {
            (Outcome::Decided, _) => Ending::Judged,
            (Outcome::Cancelled, _) if by_service => Ending::Interrupted,
            (Outcome::NoProposal | Outcome::Cancelled, _) | (_, None) => Ending::Unjudged(None),
            (_, Some(failure)) => {
                let error = Error::new(failure.code, &failure.message).with_retry_at(failure.retry_at);
                return Self::failed(instance_id, run_id, error);
            }
        };
        Self { instance_id: instance_id.into(), run_id, ending, failure: None, fruitless: Fruitless::of(report) }
    }

    /// A run whose process ended with no report.
    pub fn unreported(instance_id: &str, run_id: Option<String>, by_service: bool) -> Self {
        if by_service {
            return Self {
                instance_id: instance_id.into(),
                run_id,
                ending: Ending::Interrupted,
                failure: None,
                fruitless: None,
            };
        }
        Self::failed(
            instance_id,
            run_id,
            Error::new(Code::Interrupted, "the run's supervisor died before it could report"),
        )
    }

    /// A wake for which no run was started. A tick is thereby served. A plan that came true stays owed, and is looked
    /// at again after a pause.
    pub fn skipped(instance_id: &str, cause: Cause, message: String) -> Self {
        let owed = RunFailure { at: time::now(), code: NoticeKind::WakeSkipped.to_string(), message };
        let ending = Ending::Unjudged((cause != Cause::Schedule).then_some(owed));
        Self { instance_id: instance_id.into(), run_id: None, ending, failure: None, fruitless: None }
    }

    pub fn failed(instance_id: &str, run_id: Option<String>, error: Error) -> Self {
        let failure = RunFailure { at: time::now(), code: error.code.to_string(), message: error.message };
        let ending = match error.code {
            Code::Busy => Ending::Busy,
            Code::UsageLimit => Ending::UsageLimit(error.retry_at),
            Code::InvalidProposal | Code::Timeout => Ending::Unjudged(Some(failure.clone())),
            // A run's budget went on the manager's turn, and another try would spend it again.
            Code::OverBudget if error.retry_at.is_none() => Ending::Unjudged(Some(failure.clone())),
            _ => Ending::Failed(failure.clone()),
        };
        let failure = (ending != Ending::Busy).then_some(failure);
        Self { instance_id: instance_id.into(), run_id, ending, failure, fruitless: None }
    }
}
