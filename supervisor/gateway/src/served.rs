//! Which tools a run is served: those that its capabilities grant, by the table in `aumos_amp`, and no others.

use aumos_amp::ALWAYS_GRANTED;
use serde_json::{Value, json};

use crate::tool::Tool;
use crate::{Session, book, judgement, vendors, workspace};

const AREAS: [&[Tool]; 4] = [judgement::TOOLS, book::TOOLS, workspace::TOOLS, vendors::TOOLS];

pub(crate) struct Served {
    pub tool: &'static Tool,
    /// What the description says of this run.
    addition: String,
}

pub(crate) fn served(session: &Session) -> Vec<Served> {
    let granted = session.grants().tools;
    let offer = |tool: &'static Tool| Some(Served { tool, addition: (tool.offer)(session)? });
    AREAS.into_iter().flatten().filter(|tool| granted.contains(tool.name)).filter_map(offer).collect()
}

impl Served {
    pub fn description(&self) -> String {
        format!("{}\n{}{}", self.tool.description, self.addition, (self.tool.appendix)()).trim_end().into()
    }

    /// The two tools that every run gets need no `asOf`: one tells it, and the other's schema is the proposal's.
    pub fn needs_as_of(&self) -> bool {
        !ALWAYS_GRANTED.contains(&self.tool.name)
    }

    pub fn input_schema(&self) -> Value {
        let mut schema = (self.tool.schema)();
        if self.needs_as_of() {
            schema["properties"]["asOf"] = json!({"type": "string", "description": "The invocation's asOf, verbatim."});
            let mut required = vec![json!("asOf")];
            required.extend(schema["required"].as_array().into_iter().flatten().cloned());
            schema["required"] = required.into();
        } else if schema.get("properties").is_none() {
            schema["properties"] = json!({});
        }
        schema
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_has_its_own_name_and_takes_an_object() {
        let mut names = std::collections::BTreeSet::new();
        for tool in AREAS.into_iter().flatten() {
            assert!(names.insert(tool.name), "{} is defined twice", tool.name);
            assert_eq!((tool.schema)()["type"], "object", "{}", tool.name);
        }
    }
}
