//! The specification's reference implementation: the smallest manager that conforms. It analyses nothing, so it
//! answers WATCH when it has an event and a thesis to attach it to, and WAIT otherwise.

use serde_json::{Map, Value, json};

use crate::error::Result;
use crate::{Client, rehearsal};

const RISK: &str = "Nothing was analysed, so a real opportunity or a real threat would pass unnoticed.";

/// Makes the calls of the package's `reference.json`, if any, and submits a judgement. `say` gets lines of progress.
pub fn run(say: &dyn Fn(&str)) -> Result {
    let calls = rehearsal::listed()?;
    let mut gateway = Client::open()?;
    let invocation = gateway.call("invocation_read", Map::new())?.accepted()?;
    let rehearsed = rehearsal::perform(&mut gateway, calls, say)?;
    if rehearsed.submitted {
        return Ok(());
    }

    let mut proposal = judge(&invocation);
    if !rehearsed.evidence_ids.is_empty() {
        proposal.insert("evidenceIds".into(), rehearsed.evidence_ids.into());
    }
    say(&format!("submitting {}", proposal["action"].as_str().unwrap_or_default()));
    gateway.call("decision_submit", proposal)?.accepted().map(drop)
}

fn judge(invocation: &Value) -> Map<String, Value> {
    let each = |key| invocation[key].as_array().into_iter().flatten();
    let excluded = |asset: &Value| {
        let symbols = invocation["mandate"]["constraints"]["excludedSymbols"].as_array();
        symbols.is_some_and(|symbols| symbols.contains(&asset["symbol"]))
    };
    let attached = each("events").find_map(|event| {
        let subject = event.get("subject").or(invocation.get("subject")).filter(|subject| !excluded(subject))?;
        Some((event, each("theses").find(|thesis| thesis["subject"]["symbol"] == subject["symbol"])?))
    });

    let mut proposal = Map::new();
    let mut set = |key: &str, value| proposal.insert(key.into(), value);
    let rationale = |conclusion, reason| json!({ "conclusion": conclusion, "keyReasons": [reason], "risks": [RISK] });
    if let Some((event, thesis)) = attached {
        let subject = &thesis["subject"];
        let trigger = json!({ "kind": "event", "eventKind": event["kind"], "subject": subject });
        let intent = "Look at the thesis again at the next event of this kind.";
        let reason = "An event concerns an asset that has a thesis, and the reference runtime cannot weigh it.";
        set("action", json!("WATCH"));
        set("subject", subject.clone());
        set(
            "thesisRefs",
            json!([format!("{}@{}", thesis["thesisId"].as_str().unwrap_or_default(), thesis["version"])]),
        );
        set("watches", json!([{ "subject": subject, "intent": intent, "trigger": trigger }]));
        set("rationale", rationale("Change nothing, and watch for the next such event.", reason));
    } else {
        let reason = "The reference runtime does no analysis, and has no event to attach to a thesis.";
        set("action", json!("WAIT"));
        set("thesisRefs", json!([]));
        set("rationale", rationale("Change nothing.", reason));
        invocation.get("subject").and_then(|subject| set("subject", subject.clone()));
    }
    proposal
}

#[cfg(test)]
mod tests {
    use aumos_amp::{Action, Proposal};

    use super::*;

    #[test]
    fn it_watches_only_an_event_on_an_allowed_asset_with_a_thesis() {
        let asset = |symbol| json!({ "class": "equity", "symbol": symbol });
        let judged = |event, thesis, excluded| {
            let invocation = json!({
                "subject": asset(event),
                "events": [{ "kind": "earnings", "subject": asset(event) }],
                "theses": [{ "thesisId": "th_1", "version": 2, "subject": asset(thesis) }],
                "mandate": { "constraints": { "excludedSymbols": [excluded] } },
            });
            Proposal::from_value(&judge(&invocation).into()).unwrap()
        };
        let watch = judged("A", "A", "Z");
        assert_eq!((watch.action, watch.watches.len(), watch.thesis_refs), (Action::Watch, 1, vec!["th_1@2".into()]));
        assert_eq!(judged("A", "B", "Z").action, Action::Wait);
        assert_eq!(judged("A", "A", "A").action, Action::Wait);
    }
}
