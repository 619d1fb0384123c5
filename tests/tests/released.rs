//! What a release stored, printed and made public still holds. `tests/released/record` says how it was kept.

#[cfg(target_os = "linux")]
#[allow(warnings, clippy::all, reason = "it is generated, and only has to compile")]
#[rustfmt::skip]
#[path = "../released/0.1.0/library.rs"]
mod library;

use std::fs;

use aumos_tests::{Machine, Run, machine, paths};
use serde_json::{Value, json};

const ANY: &str = r#"{"$any": "value"}"#;
const REPORT: &str = "aumos report --json";

/// Recorded values that were wrong, and are no longer expected: the start of the command, a JSON pointer into the list
/// of what it printed, and the JSON that is expected there now.
const CORRECTED: &[(&str, &str, &str)] = &[
    // The end of the interrupted run is journalled after the migration's baseline entry.
    ("aumos journal export", "/37/entry/prev", ANY),
    ("aumos journal export", "/37/entry/seq", ANY),
    ("aumos runs show run_01kjqh0hee8k2c3w9fdgz3849h --json", "/0/journal/seq", ANY),
    // A score is that of the whole shares that approval would trade: 66 that lose 5 each, of a book of 65,950.
    (REPORT, "/0/forwardRecord/0/judgements/1/edge", "-0.00500379"),
    (REPORT, "/0/forwardRecord/0/judgements/1/score", "0.01015921"),
    // These trades gain or lose 1,000, of a book of 100,100.
    (REPORT, "/0/forwardRecord/1/judgements/1/edge", "-0.00999001"),
    (REPORT, "/0/forwardRecord/1/judgements/1/score", "0.00999001"),
    (REPORT, "/0/forwardRecord/1/judgements/3/edge", "0.00999001"),
    (REPORT, "/0/forwardRecord/1/judgements/3/score", "0.01998002"),
    (REPORT, "/0/forwardRecord/1/judgements/4/edge", "-0.00999001"),
    (REPORT, "/0/forwardRecord/1/judgements/4/score", "0"),
    // No model made these judgements, so they count in no mean.
    (REPORT, "/0/forwardRecord/0/meanEdge", "null"),
    (REPORT, "/0/forwardRecord/0/meanScore", "null"),
    (REPORT, "/0/forwardRecord/0/scored", "0"),
    (REPORT, "/0/forwardRecord/1/meanEdge", "null"),
    (REPORT, "/0/forwardRecord/1/meanScore", "null"),
    (REPORT, "/0/forwardRecord/1/scored", "0"),
    // An import that shows none of an order's shares does not settle it.
    ("aumos portfolio import real.csv --as real --json", "/0/settled", "[]"),
];

/// The commands run in their recorded order: first those that read each stored format, then runs of its managers.
#[test]
fn a_released_state_directory_opens_whole_and_its_managers_run() {
    machine(|m| {
        shell(m, "tar -xpzf $RELEASED/0.1.0/home.tar.gz").exits(0);
        let recorded = fs::read_to_string(paths::repository().join("tests/released/0.1.0/outputs.jsonl")).unwrap();

        let faults: Vec<String> = recorded.lines().flat_map(|line| repeat(m, line.parse().unwrap())).collect();
        assert!(faults.is_empty(), "{} released results have changed:\n{}", faults.len(), faults.join("\n"));
    });
}

#[test]
fn the_comparison_allows_additions_and_nothing_else() {
    let released = json!({"id": {"$any": "string"}, "rows": [{"n": 1}, {"n": 2}], "type": "string", "required": ["a"]});
    let with = |key: &str, value: Value| {
        let mut changed = released.clone();
        changed["id"] = json!("run_2");
        changed[key] = value;
        differences(&released, &changed, "")
    };
    let additions = [
        ("new", json!(true)),
        ("rows", json!([{"n": 1, "new": 0}, {"n": 9}, {"n": 2.0}])),
        ("type", json!(["string", "null"])),
        ("required", json!([])),
    ];
    for (key, value) in additions {
        assert_eq!(with(key, value), [""; 0]);
    }
    let breaks = [
        ("id", json!(7)),
        ("rows", json!([{"n": 1}])),
        ("rows", json!([{"n": 2}, {"n": 1}])),
        ("rows", json!([{"n": 1}, {"m": 2}])),
        ("type", json!("number")),
        ("required", json!(["a", "b"])),
    ];
    for (key, value) in breaks {
        assert_ne!(with(key, value.clone()), [""; 0], "{key}: {value}");
    }
}

fn shell(m: &Machine, command: &str) -> aumos_tests::Finished {
    let folder = format!("{}/tests/released", paths::CHECKOUT);
    m.sh(&format!(". $RELEASED/functions.sh\n{command}")).env("RELEASED", folder).run()
}

/// Runs a recorded command again, and says how its result falls short of the recorded one.
fn repeat(m: &Machine, mut recorded: Value) -> Vec<String> {
    let command = recorded["command"].as_str().unwrap().to_owned();
    for (_, pointer, value) in CORRECTED.iter().filter(|(start, ..)| command.starts_with(start)) {
        *recorded["prints"].pointer_mut(pointer).expect("a recorded value") = value.parse().unwrap();
    }

    let finished = shell(m, &command);
    if json!(finished.code) != recorded["status"] {
        return vec![format!("expected exit status {} from {finished}", recorded["status"])];
    }
    let printed = serde_json::Deserializer::from_str(&finished.stdout).into_iter::<Value>();
    let printed: Value = printed.collect::<Result<_, _>>().unwrap_or_else(|error| panic!("{error} from {finished}"));
    differences(&recorded["prints"], &printed, &format!("`{command}`: "))
}

/// What `now` lacks of `released`. An object may gain members, and a list items.
fn differences(released: &Value, now: &Value, at: &str) -> Vec<String> {
    let holds = match (released, now) {
        (Value::Object(members), _) if members.contains_key("$any") => match members["$any"].as_str() {
            Some("string") => now.is_string(),
            Some("number") => now.is_number(),
            Some("boolean") => now.is_boolean(),
            _ => true,
        },
        (Value::Object(members), Value::Object(_)) => {
            return members.iter().flat_map(|(key, member)| member_differences(key, member, now, at)).collect();
        }
        (Value::Array(items), Value::Array(items_now)) => return item_differences(items, items_now, at),
        (Value::Number(number), Value::Number(number_now)) => number.as_f64() == number_now.as_f64(),
        _ => released == now,
    };
    if holds { Vec::new() } else { vec![format!("{at} was {released}, and is {now}")] }
}

/// What describes an input may ask for less than it did, and may take more types.
fn member_differences(key: &str, released: &Value, holder: &Value, at: &str) -> Vec<String> {
    let at = format!("{at}/{key}");
    match (key, released, holder.get(key)) {
        ("required", Value::Array(_), None) => Vec::new(),
        ("required", Value::Array(names), Some(Value::Array(names_now))) => {
            let added = names_now.iter().filter(|name| !names.contains(name));
            added.map(|name| format!("{at} has gained {name}")).collect()
        }
        ("type", _, Some(Value::Array(types))) if types.contains(released) => Vec::new(),
        (_, _, Some(now)) => differences(released, now, &at),
        (_, _, None) => vec![format!("{at} is gone")],
    }
}

/// The released items must all be there, in their order. One that is not is compared with its closest likeness.
fn item_differences(released: &[Value], mut rest: &[Value], at: &str) -> Vec<String> {
    let mut faults = Vec::new();
    for (index, item) in released.iter().enumerate() {
        let at = format!("{at}/{index}");
        let compared = rest.iter().map(|candidate| differences(item, candidate, &at)).enumerate();
        match compared.min_by_key(|(_, faults)| faults.len()) {
            Some((place, found)) => {
                faults.extend(found);
                rest = &rest[place + 1..];
            }
            None => faults.push(format!("{at} is gone")),
        }
    }
    faults
}
