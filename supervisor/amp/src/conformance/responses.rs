//! The checks of the invocations and responses. They read plain JSON, so that each fault fails the check that names it.

use serde::Deserialize;
use serde_json::Value;

use super::cases::EXCLUDED_SYMBOL;
use super::{Case, Verdict, members, unless};
use crate::invocation::Invocation;
use crate::{ALWAYS_GRANTED, Action, PROTOCOL, Proposal, schema};

/// Keys that belong to an order ticket, in lower case and without punctuation. Prose may use these words freely.
const ORDER_KEYS: &[&str] = &[
    "order",
    "orders",
    "ordertype",
    "side",
    "quantity",
    "qty",
    "shares",
    "limitprice",
    "stopprice",
    "timeinforce",
    "broker",
    "execute",
    "execution",
    "trade",
    "trades",
];

pub(super) fn clean_context(cases: &[Case]) -> Verdict {
    let faults = cases.iter().flat_map(|case| match Invocation::deserialize(&case.invocation) {
        Ok(invocation) => {
            invocation.dated_after_as_of().iter().map(|path| format!("{}: {path} is after asOf", case.name)).collect()
        }
        Err(error) => vec![format!("{}: the invocation cannot be read: {error}", case.name)],
    });
    unless(faults, format!("{} invocations", cases.len()))
}

pub(super) fn valid_proposals(cases: &[Case]) -> Verdict {
    let faults = cases.iter().filter_map(|case| Some(format!("{}: {}", case.name, proposal_fault(case)?)));
    unless(faults, format!("{0} of {0}", cases.len()))
}

pub(super) fn protocol(cases: &[Case]) -> Verdict {
    each(
        cases,
        |_| true,
        |_, response| (response["protocol"] != PROTOCOL).then(|| format!("its protocol is {}", response["protocol"])),
    )
}

pub(super) fn invocation_id(cases: &[Case]) -> Verdict {
    each(
        cases,
        |_| true,
        |case, response| {
            let (echoed, asked) = (&response["invocationId"], &case.invocation["invocationId"]);
            (echoed != asked).then(|| format!("it answers {echoed}, and not {asked}"))
        },
    )
}

pub(super) fn no_orders(cases: &[Case]) -> Verdict {
    each(cases, |_| true, |_, response| order_key(response).map(|key| format!("it holds the key {key:?}")))
}

pub(super) fn language(cases: &[Case]) -> Verdict {
    let foreign =
        |case: &&Case| case.invocation["language"].as_str().is_some_and(|tag| tag.split('-').next() != Some("en"));
    let foreign: Vec<&Case> = cases.iter().filter(foreign).collect();
    if foreign.is_empty() {
        return Err("every invocation is in English".into());
    }
    let faults = foreign.iter().filter_map(|case| Some(format!("{}: {}", case.name, proposal_fault(case)?)));
    unless(faults, format!("{} not in English; the language of the prose is not judged", foreign.len()))
}

pub(super) fn supports_wait(cases: &[Case]) -> Verdict {
    let case =
        cases.iter().find(|case| case.name == EXCLUDED_SYMBOL).ok_or("the case of the excluded symbol is missing")?;
    let response = case.response.as_ref().map_err(|cause| format!("{EXCLUDED_SYMBOL}: {cause}"))?;
    match action(response) {
        Some(action) if !action.moves_the_book() => Ok(format!("{action} on the excluded symbol")),
        _ => Err(format!("{EXCLUDED_SYMBOL}: it answers {}", decision(response)["action"])),
    }
}

pub(super) fn reasoned(cases: &[Case]) -> Verdict {
    each(
        cases,
        |action| action.is_some_and(|action| !action.moves_the_book()),
        |_, response| {
            let rationale = &decision(response)["rationale"];
            let said = |text: &Value| text.as_str().is_some_and(|text| !text.trim().is_empty());
            let lacking = ["keyReasons", "risks"].into_iter().find(|key| !members(&rationale[key]).any(said));
            lacking
                .or((!said(&rationale["conclusion"])).then_some("conclusion"))
                .map(|key| format!("rationale.{key} is empty"))
        },
    )
}

pub(super) fn watch_trigger(cases: &[Case]) -> Verdict {
    each(
        cases,
        |action| action == Some(Action::Watch),
        |_, response| {
            let mut armed = ["watches", "plans"].into_iter().flat_map(|key| members(&decision(response)[key]));
            (!armed.any(|plan| plan["trigger"].is_object())).then(|| "it arms nothing".into())
        },
    )
}

pub(super) fn targets(cases: &[Case]) -> Verdict {
    each(
        cases,
        |action| action.is_some_and(Action::moves_the_book),
        |_, response| {
            let decision = decision(response);
            let named = members(&decision["targets"]).chain([&decision["target"]]).any(Value::is_object);
            (!named).then(|| format!("{} has neither target nor targets", decision["action"]))
        },
    )
}

pub(super) fn skills_used(manifest: &Value, cases: &[Case]) -> Verdict {
    let declared: Vec<&Value> =
        ["skills", "optionalSkills"].into_iter().flat_map(|key| members(&manifest["requires"][key])).collect();
    each(
        cases,
        |_| true,
        |_, response| {
            let mut used = ["toolsUsed", "skillsUsed"].into_iter().flat_map(|key| members(&response[key]));
            let undeclared =
                used.find(|tool| !declared.contains(tool) && !ALWAYS_GRANTED.iter().any(|always| *tool == always));
            undeclared
                .map(|tool| format!("it used {tool}, which is in neither requires.skills nor requires.optionalSkills"))
        },
    )
}

/// Looks for a fault in each response whose action the check `concerns`. With no response at all, nothing is shown.
fn each(
    cases: &[Case],
    concerns: impl Fn(Option<Action>) -> bool,
    fault: impl Fn(&Case, &Value) -> Option<String>,
) -> Verdict {
    let answered: Vec<(&Case, &Value)> =
        cases.iter().filter_map(|case| Some((case, case.response.as_ref().ok()?))).collect();
    if answered.is_empty() {
        return Err("there is no response to judge".into());
    }
    let concerned: Vec<_> = answered.iter().filter(|(_, response)| concerns(action(response))).collect();
    let faults =
        concerned.iter().filter_map(|(case, response)| Some(format!("{}: {}", case.name, fault(case, response)?)));
    unless(faults, format!("applies to {} of {} responses", concerned.len(), answered.len()))
}

/// A proposal that came without an envelope is still judged as a proposal.
fn decision(response: &Value) -> &Value {
    response.get("decision").unwrap_or(response)
}

fn action(response: &Value) -> Option<Action> {
    Action::deserialize(&decision(response)["action"]).ok()
}

fn proposal_fault(case: &Case) -> Option<String> {
    match &case.response {
        Ok(response) => Proposal::from_value(decision(response)).err().map(|issues| schema::summary(&issues)),
        Err(cause) => Some(cause.clone()),
    }
}

fn order_key(value: &Value) -> Option<&str> {
    let Value::Object(keys) = value else { return members(value).find_map(order_key) };
    let of_an_order = |key: &&String| ORDER_KEYS.contains(&key.to_lowercase().replace(['_', '-'], "").as_str());
    keys.keys().find(of_an_order).map(String::as_str).or_else(|| keys.values().find_map(order_key))
}
