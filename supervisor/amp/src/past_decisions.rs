//! The wire form of a manager's past decisions, in which each row of `armed` may have further members.
//!
//! [`EndedPlan`](crate::invocation::EndedPlan) is a released type with no room for them, so they are held in its
//! decision's `extra`, by the plan's id.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use crate::invocation::PastDecision;

/// The member of `extra` that holds them.
const FURTHER: &str = "armedPlans";
/// The members that the type does have.
const TYPED: [&str; 3] = ["planId", "fate", "review"];

impl PastDecision {
    /// Gives the row of `armed` that has this id further members.
    pub fn describe_plan(&mut self, plan_id: &str, members: Map<String, Value>) {
        let further = self.extra.entry(FURTHER).or_insert_with(|| Map::new().into());
        if let Some(further) = further.as_object_mut() {
            further.insert(plan_id.into(), members.into());
        }
    }
}

pub(crate) fn serialize<S: Serializer>(decisions: &[PastDecision], to: S) -> Result<S::Ok, S::Error> {
    let written: Result<Vec<Value>, _> = decisions.iter().map(written).collect();
    written.map_err(serde::ser::Error::custom)?.serialize(to)
}

pub(crate) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<PastDecision>, D::Error> {
    let read = |(index, document): (usize, &Value)| {
        read(document).map_err(|error| serde::de::Error::custom(format!("in number {index}, {error}")))
    };
    Vec::<Value>::deserialize(from)?.iter().enumerate().map(read).collect()
}

fn written(decision: &PastDecision) -> serde_json::Result<Value> {
    let mut document = serde_json::to_value(decision)?;
    let further = document.as_object_mut().and_then(|members| members.remove(FURTHER)).unwrap_or_default();

    for (index, plan) in decision.armed.iter().enumerate() {
        for (name, member) in further[&plan.plan_id].as_object().into_iter().flatten() {
            document["armed"][index][name] = member.clone();
        }
    }
    Ok(document)
}

fn read(document: &Value) -> Result<PastDecision, serde_path_to_error::Error<serde_json::Error>> {
    let mut decision: PastDecision = serde_path_to_error::deserialize(document)?;

    for row in document["armed"].as_array().into_iter().flatten() {
        let mut members = row.as_object().cloned().unwrap_or_default();
        members.retain(|name, _| !TYPED.contains(&name.as_str()));
        if let Some(plan_id) = row["planId"].as_str().filter(|_| !members.is_empty()) {
            decision.describe_plan(plan_id, members);
        }
    }
    Ok(decision)
}
