//! The proposal's schema in a few lines of text.
//!
//! codex shows its model a large schema only down to some depth, and `unknown` below that, where the triggers and the
//! targets are. So they are spelled out in the tool's description and in its refusals, from the schema itself.

use std::sync::LazyLock;

use aumos_amp::proposal_schema;
use serde_json::Value;

/// The shapes that are given names, and a place in the schema where each is found.
const NAMED: [(&str, &str); 7] = [
    ("Asset", "/properties/subject"),
    ("Money", "/properties/plans/items/properties/trigger/oneOf/0/properties/price"),
    ("Target", "/properties/target"),
    ("Trigger", "/properties/plans/items/properties/trigger"),
    ("Plan", "/properties/plans/items"),
    ("ThesisUpdate", "/properties/thesisUpdates/items"),
    ("PriceLevel", "/properties/priceLevels/items"),
];

pub(crate) static SHAPES: LazyLock<String> = LazyLock::new(|| {
    let whole = proposal_schema();
    let parts = NAMED.iter().filter_map(|(name, pointer)| Some((*name, whole.pointer(pointer)?)));
    let lines =
        [("Proposal", whole)].into_iter().chain(parts).map(|(name, part)| format!("{name} = {}\n", spelled(part)));
    lines.collect::<String>() + include_str!("shapes.txt").trim_end()
});

/// The name of `schema` if it has one, and otherwise its shape.
fn named(schema: &Value) -> String {
    let is_it = |pointer| {
        let known = proposal_schema().pointer(pointer).unwrap_or(&Value::Null);
        ["properties", "oneOf"].iter().all(|key| known.get(key) == schema.get(key))
    };
    NAMED.iter().find(|(_, pointer)| is_it(pointer)).map_or_else(|| spelled(schema), |(name, _)| (*name).into())
}

/// `schema` as TypeScript would write it.
fn spelled(schema: &Value) -> String {
    let either = |choices: Vec<String>| choices.join(" | ");
    if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")).and_then(Value::as_array) {
        return either(choices.iter().map(named).collect());
    }
    if let Some(words) = schema["enum"].as_array() {
        return either(words.iter().map(Value::to_string).collect());
    }
    if let Some(word) = schema.get("const") {
        return word.to_string();
    }
    if let Some(members) = schema["properties"].as_object() {
        let is_required = |name: &str| schema["required"].as_array().is_some_and(|names| names.contains(&name.into()));
        let member =
            |(name, of): (&String, _)| format!("{name}{}: {}", if is_required(name) { "" } else { "?" }, named(of));
        return format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(", "));
    }
    match &schema["type"] {
        _ if schema["format"] == "date-time" => "Instant".into(),
        Value::String(kind) if kind == "array" => format!("{}[]", named(&schema["items"])),
        Value::Array(kinds) => either(kinds.iter().filter_map(Value::as_str).map(String::from).collect()),
        kind => kind.as_str().unwrap_or("unknown").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_shape_is_spelled_out_and_every_example_is_a_proposal() {
        assert!(!SHAPES.contains("unknown"), "{}", *SHAPES);
        for (name, _) in NAMED {
            assert!(SHAPES.contains(&format!("\n{name} = ")) && SHAPES.contains(&format!(": {name}")), "{}", *SHAPES);
        }
        let examples: Vec<_> = SHAPES.lines().filter(|line| line.starts_with('{')).collect();
        assert_eq!(examples.len(), 2);
        for example in examples {
            aumos_amp::Proposal::from_value(&serde_json::from_str(example).unwrap()).unwrap();
        }
    }
}
