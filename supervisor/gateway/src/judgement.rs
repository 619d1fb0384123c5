//! The two tools of every run: reading the question, and answering it.

use aumos_amp::schema::summary;
use aumos_amp::{Issue, PROTOCOL, Proposal, proposal_schema};
use aumos_fund::Envelope;
use serde_json::{Value, json};

use crate::dispatch::{Stage, locked};
use crate::shapes::SHAPES;
use crate::tool::{Answer, Call, NoArguments, Result, Tool, ToolError};
use crate::{Event, book, secrets};

pub(crate) const SUBMIT: &str = "decision_submit";
/// A proposal goes into the journal, which is kept for good.
const LARGEST_PROPOSAL: usize = 1 << 20;
/// Each refused proposal is reported whole, so their number is bounded too.
const MOST_REFUSALS: u32 = 100;

pub(crate) const TOOLS: &[Tool] = &[
    tool!(
        "invocation_read",
        "What you are asked: the task and its subject, asOf, the language to write in, the mandate, the portfolio, \
         events, theses and your recent decisions. Call this first.",
        read_invocation,
    ),
    Tool::new(
        SUBMIT,
        "Submits your judgement, and ends the run. The arguments are the proposal itself. One that does not fit this \
         schema comes back with its issues and may be corrected. Only one is ever accepted.",
        || proposal_schema().clone(),
        submit,
    )
    .with_appendix(|| &SHAPES),
];

fn read_invocation(call: &Call, _: NoArguments) -> Result<Answer> {
    Answer::new(&call.invocation)
}

/// Whether a call may start at this stage of the run.
pub(crate) fn admit(stage: Stage, needs_open_record: bool) -> Result<()> {
    match stage {
        Stage::Over => Err(ToolError::new("run-over", "this run has ended")),
        Stage::Sealed if needs_open_record => Err(ToolError::new(
            "run-sealed",
            "this run's judgement is sealed and its record is closed; keep this in your files for the next run",
        )),
        Stage::Open | Stage::Sealed => Ok(()),
    }
}

fn submit(call: &Call, arguments: Value) -> Result<Answer> {
    let mut stage = call.gateway.stage_to_change();
    admit(*stage, false)?;
    if *stage == Stage::Sealed {
        return Err(ToolError::new("already-submitted", "this run's judgement is sealed, and it cannot be replaced"));
    }
    if locked(&call.gateway.tally).refused_proposals >= MOST_REFUSALS {
        return Err(ToolError::new("call-limit", format!("{MOST_REFUSALS} proposals were refused; no more are read")));
    }
    let decision = unwrapped(arguments);
    let bytes = decision.to_string().len();
    if bytes > LARGEST_PROPOSAL {
        let issue = Issue::new("", format!("the proposal has {bytes} bytes, and the limit is {LARGEST_PROPOSAL}"));
        return Err(refuse(call, Value::Null, vec![issue]));
    }
    let mask = &call.gateway.mask;
    if let Some(path) = secrets::find(mask, &decision) {
        return Err(refuse(
            call,
            secrets::masked(mask, &decision).into_owned(),
            vec![Issue::new(path, secrets::FAULT)],
        ));
    }
    let checked = Proposal::from_value(&decision).and_then(|proposal| {
        aumos_amp::canonical::to_string(&decision).map_err(|fault| vec![Issue::new("", fault)])?;
        Ok(proposal)
    });
    let proposal = match checked {
        Ok(proposal) => proposal,
        Err(issues) => return Err(refuse(call, decision, issues)),
    };
    let envelope = Envelope {
        protocol: PROTOCOL.into(),
        invocation_id: call.invocation.invocation_id.clone(),
        decision,
        tools_used: locked(&call.gateway.tally).tools_used.iter().map(|&name| name.into()).collect(),
    };
    let sealed = book::seal(call, &proposal, &envelope)?;
    *stage = Stage::Sealed;
    let receipt = json!({ "accepted": true, "runId": call.run.id, "decisionId": sealed.decision_id });
    (call.on_event)(Event::Decided(Box::new(sealed)));
    Answer::new(&receipt)
}

/// Some packages tell the model to send `{decision: …}`, which is how a submission is stored.
fn unwrapped(mut arguments: Value) -> Value {
    let wrapped = arguments.as_object().is_some_and(|members| members.len() == 1) && arguments["decision"].is_object();
    if wrapped { arguments["decision"].take() } else { arguments }
}

fn refuse(call: &Call, proposal: Value, issues: Vec<Issue>) -> ToolError {
    locked(&call.gateway.tally).refused_proposals += 1;
    let message = format!("nothing was sealed; correct this and submit again: {}", summary(&issues));
    let error =
        ToolError::new("invalid-proposal", message).with("issues", json!(issues)).with("shapes", SHAPES.as_str());
    (call.on_event)(Event::ProposalRefused { proposal, issues });
    error
}
