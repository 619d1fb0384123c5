//! Keeps the run's secrets off the record without altering anybody's data.
//!
//! A call that would store or send one is refused, and the call log shows it masked. Answers are left as they are: ours
//! hold none but by chance, and each relay masks its own credentials in what its vendor says.

use std::borrow::Cow;

use aumos_amp::CapabilityKind::{self, *};
use aumos_vault::Mask;
use serde_json::Value;

use crate::Session;
use crate::tool::{Result, ToolError};
use crate::vendors::reachable;

pub(crate) const FAULT: &str = "holds one of this run's secrets, such as a credential; leave it out";

/// The capabilities whose tools neither keep nor send on what they are asked.
const ONLY_LOOK_UP: [CapabilityKind; 6] =
    [PortfolioRead, ThesisRead, EvidenceRead, ManagerMemoryRead, BriefRead, ResearchRead];

/// The session's secrets, and the credentials of the sources and logins that it can make requests to. No other may
/// count: a refusal would tell the run that it had guessed one.
pub(crate) fn within_reach(session: &Session) -> Mask {
    let relays = [SourcePassthrough, ConnectionPassthrough].into_iter().flat_map(|kind| reachable(session, kind));
    relays.fold(session.mask.clone(), |mask, relay| relay.hiding_in(&mask))
}

/// `decision_submit` is left to refuse its own, as a proposal that may be corrected.
pub(crate) fn refuse_in_arguments(mask: &Mask, tool: &str, arguments: &Value) -> Result<()> {
    let keeps_or_sends = CapabilityKind::granting(tool).is_some_and(|kind| !ONLY_LOOK_UP.contains(&kind));
    match keeps_or_sends.then(|| find(mask, arguments)).flatten() {
        Some(path) => Err(ToolError::new("holds-secret", format!("nothing was done: {path} {FAULT}"))),
        None => Ok(()),
    }
}

/// The path of the first member of `value` that holds a secret, itself masked.
pub(crate) fn find(mask: &Mask, value: &Value) -> Option<String> {
    let holds = |text: &str| matches!(mask.text(text), Cow::Owned(_));
    let below = |step: &str, rest: String| if rest.is_empty() { step.to_owned() } else { format!("{step}.{rest}") };
    match value {
        Value::Null | Value::Bool(_) => None,
        Value::Number(number) => holds(&number.to_string()).then(String::new),
        Value::String(text) => holds(text).then(String::new),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .find_map(|(index, item)| find(mask, item).map(|rest| below(&index.to_string(), rest))),
        Value::Object(members) => members.iter().find_map(|(key, member)| {
            let rest = if holds(key) { String::new() } else { find(mask, member)? };
            Some(below(&mask.text(key), rest))
        }),
    }
}

/// `value` as it may be put on record.
pub(crate) fn masked<'v>(mask: &Mask, value: &'v Value) -> Cow<'v, Value> {
    let mut shown = Cow::Borrowed(value);
    if find(mask, value).is_some() {
        mask.json(shown.to_mut());
    }
    shown
}
