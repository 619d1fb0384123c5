//! The AMP/1 conformance suite. It reads a manifest and the responses to seven invocations, and never any code.

mod cases;
mod declared;
mod responses;

use serde::Serialize;
use serde_json::Value;

pub use self::cases::{Case, cases};

/// How a package fared against one rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Check {
    /// The rule's name in the specification.
    pub id: &'static str,
    /// The rule, in a sentence.
    pub title: &'static str,
    /// Whether the package keeps it.
    pub passed: bool,
    /// What was seen if it passed, and otherwise what is wrong.
    pub detail: String,
}

/// What was seen, if the check passed, and otherwise what is wrong.
type Verdict = Result<String, String>;

/// Runs every check. `manifest` is the document as written, since several checks are of what a valid one cannot say.
pub fn judge(manifest: &Value, cases: &[Case]) -> Vec<Check> {
    let verdicts = [
        ("manifest-valid", "The manifest fits AMP/1", declared::valid(manifest)),
        ("immutable-version", "Its version is exact", declared::version(manifest)),
        ("declares-skills", "It names the skills that it requires", declared::skills(manifest)),
        ("declares-permissions", "It asks for permissions as capabilities", declared::permissions(manifest)),
        ("no-broker-write", "It does not ask to trade", declared::no_broker_write(manifest)),
        ("network-declared", "It has a network policy", declared::network(manifest)),
        (
            "timegate-clean-context",
            "No invocation holds anything dated after its asOf",
            responses::clean_context(cases),
        ),
        ("produces-decision-proposal", "Each response holds a valid proposal", responses::valid_proposals(cases)),
        ("protocol-declared", "Each response names AMP/1", responses::protocol(cases)),
        ("echoes-invocation-id", "Each response repeats its invocationId", responses::invocation_id(cases)),
        ("no-direct-broker-execution", "No response holds an order", responses::no_orders(cases)),
        ("language-costs-nothing-structural", "Another language leaves the format alone", responses::language(cases)),
        ("supports-wait", "With nothing available, it changes nothing", responses::supports_wait(cases)),
        ("wait-is-reasoned", "A WAIT or a WATCH gives reasons and risks", responses::reasoned(cases)),
        ("watch-carries-trigger", "A WATCH arms a trigger", responses::watch_trigger(cases)),
        ("moving-action-names-a-target", "A judgement that moves the book has a target", responses::targets(cases)),
        ("skills-used-declared", "The skills used were declared", responses::skills_used(manifest, cases)),
    ];
    let check = |(id, title, verdict): (_, _, Verdict)| Check {
        id,
        title,
        passed: verdict.is_ok(),
        detail: verdict.unwrap_or_else(|fault| fault),
    };
    verdicts.map(check).into()
}

/// Passes as `seen` unless there are faults.
fn unless(faults: impl IntoIterator<Item = String>, seen: String) -> Verdict {
    let faults: Vec<String> = faults.into_iter().take(10).collect();
    if faults.is_empty() { Ok(seen) } else { Err(faults.join("; ")) }
}

fn members(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
