//! The last stage: no process or file of the run is left, and only the journal's entry is still to be written.

use aumos_fund::Outcome;
use aumos_home::{Code, Result};
use aumos_sandbox::Exit;
use serde_json::json;

use super::checked::Checked;
use super::confined::Held;
use super::running::{Launched, Running};
use crate::agent::Agent;
use crate::history::UNSEALED_FILE;
use crate::{Activity, Report};

pub(super) struct Swept {
    /// Why the run failed, if it did. A sealed judgement outranks it.
    verdict: Result,
    held: Held,
}

impl Running {
    pub fn sweep(self) -> Swept {
        let Self { launched, held } = self;
        let ended = launched.map(|launched| launched.wait_and_stop(&held.checked));
        held.accounts.sweep();
        Swept { verdict: ended.and_then(|(agent, ending)| agent.verdict(ending)), held }
    }
}

impl Launched {
    fn wait_and_stop(self, checked: &Checked) -> (Agent, Result<Exit>) {
        let Self { agent, gateway, relays, session } = self;
        let ending = agent.watch(&checked.job.cancellation);

        // From here on nothing is sealed, so a run that was cancelled stays cancelled.
        drop((gateway, relays));
        if ending.is_err() {
            agent.interrupt();
        }
        session.workspace.close();
        (agent, ending)
    }
}

impl Swept {
    pub fn journal(mut self, report: &mut Report) {
        if let Some(vendor) = &mut self.held.vendor {
            report.usage = vendor.close();
            self.verdict = self.verdict.map_err(|error| vendor.explain(error));
        }

        let commands = std::mem::take(&mut self.held.inbox.reported().commands);
        let activity = Activity::of(self.held.network.finish(&self.held.checked.mask), commands);
        activity.keep(&self.held.folder, report);

        let Held { inbox, folder, checked, .. } = &self.held;
        let fund = &checked.job.fund;
        let mut reported = inbox.reported();

        // However the agent took a refusal to seal, that is the cause. Only the operator's cancelling outranks it.
        let verdict = match (self.verdict, reported.unsealed.take()) {
            (Err(error), _) if error.code == Code::Cancelled => Err(error),
            (verdict, unsealed) => unsealed.map_or(verdict, Err),
        };
        match verdict {
            Ok(()) => report.outcome = Outcome::NoProposal,
            Err(error) => {
                let masked = checked.mask.text(&error.message).into_owned();
                report.fail(error.with_message(masked));
            }
        }

        // The gateway may have sealed a judgement and been stopped before it could say so.
        if let Some(sealed) = reported.sealed.take().or_else(|| fund.sealed(&report.run_id).ok().flatten()) {
            report.decide(sealed);
        } else if let Some(refused) = reported.refused.take() {
            // The report holds it too, so a disk that has no room for this loses nothing.
            let _ = std::fs::write(folder.join(UNSEALED_FILE), json!(refused).to_string());
            report.proposal = Some(refused.proposal);
        }

        match fund.finish_run(&report.run_id, report.outcome, report.record()) {
            Ok(head) => report.journal = Some(head),
            // The judgement is durable, and the next command will close the run.
            Err(error) if report.outcome == Outcome::Decided => {
                tracing::warn!("cannot journal the end of the run: {error}");
            }
            Err(error) => report.fail(error.into()),
        }
    }
}
