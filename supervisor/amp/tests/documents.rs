//! Manifests and proposals: what the published schemas accept is what we accept.

use aumos_amp::{Action, CapabilityKind, Manifest, Proposal, proposal_schema, schema};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

fn manifest() -> Value {
    json!({
        "manifestVersion": 1, "ampVersion": 1, "id": "a", "publisher": "p", "name": "A", "version": "1.0.0",
        "engines": { "aumos": ">=0.4.0" },
        "contributes": { "managers": [
            { "id": "a", "name": "A", "tasks": ["ASSET_REVIEW"], "assetClasses": ["etf"], "markets": ["XNAS"] },
        ] },
        "capabilities": [{ "kind": "source:passthrough", "reason": "r", "sources": ["s"] }],
        "requires": { "skills": [] },
        "network": { "mode": "allowlist", "hosts": ["example.com"] },
        "recipes": [{ "id": "r", "version": "1.0.0", "entrypoint": "r.mjs" }],
        "validates": { "r": ["*.json"] },
        "schedule": [{ "cron": "0 22 LW * *", "timeZone": "UTC" }],
        "memory": { "persistent": true },
    })
}

fn proposal() -> Value {
    let asset = json!({ "class": "equity", "symbol": "A", "market": "XNAS" });
    let price = json!({ "currency": "USD", "minorUnits": 12_345, "exponent": 4 });
    json!({
        "action": "BUY", "subject": asset, "confidence": 0.5, "thesisRefs": ["t@1"], "evidenceIds": ["ev_1"],
        "rationale": { "conclusion": "c", "keyReasons": ["k"], "risks": ["r"] },
        "forecast": { "horizonDays": 30, "expectedReturnRange": [-0.1, 0.2] },
        "target": { "type": "position-weight", "asset": asset, "targetWeight": 0.1 },
        "targets": [{ "type": "cash-weight", "targetWeight": 0.5 }, { "type": "exit", "asset": asset }],
        "watches": [{ "key": "stop", "intent": "i", "trigger": { "kind": "price-below", "asset": asset, "price": price } }],
        "plans": [
            { "intent": "i", "trigger": { "kind": "at-time", "at": "2026-09-01T09:00:00+09:00", "rule": null } },
            { "intent": "i", "trigger": { "kind": "event", "eventKind": "news" }, "expiresAt": "2027-01-01T00:00:00Z" },
        ],
        "priceLevels": [{ "purpose": "stop", "asset": asset, "price": { "kind": "point", "value": price }, "reason": "r" }],
        "effectiveConstraints": [{ "field": "cashFloor", "declared": 0.1, "effective": 0.2, "reason": "r", "unlocks": "u" }],
    })
}

fn with(mut document: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match document.pointer_mut(parent).unwrap() {
        Value::Array(items) => items[key.parse::<usize>().unwrap()] = value,
        object => object[key] = value,
    }
    document
}

#[test]
fn the_top_of_a_manifest_is_lenient() {
    let lone = json!({ "cron": "0 9 * * *", "timeZone": "UTC" });
    let read = |pointer, value| Manifest::from_value(&with(manifest(), pointer, value)).unwrap();
    assert_eq!(read("/fromTheFuture", json!(1)), Manifest::from_value(&manifest()).unwrap());
    assert_eq!(read("/schedule", lone.clone()), read("/schedule", json!([lone])));
    for face in [json!(7), json!(["g", "s"]), json!({ "generator": "g" }), json!({ "generator": "g", "seed": 1 })] {
        assert_eq!(read("/character", face).character, None);
    }
}

#[test]
fn a_fault_in_a_manifest_is_reported_at_its_field() {
    for (pointer, value, field, says) in [
        ("/capabilities/0/kind", json!("broker:write"), "capabilities[0].kind", "is not one of portfolio:read"),
        ("/capabilities/0/source", json!([]), "capabilities[0].source", "the keys here are connectors, kind"),
        ("/network", json!({ "mode": "deny", "hosts": ["h"] }), "network.hosts", "is not a known key"),
        ("/network", json!({ "mode": "open" }), "network.mode", "is not one of deny, allowlist"),
        ("/contributes/managers/0/tasks", json!([]), "contributes.managers[0].tasks", "must not be empty"),
        ("/version", json!("^1.0.0"), "version", "does not match"),
        ("/version", json!("1.0.0-01"), "version", "not an exact semver"),
        ("/id", json!("a\n"), "id", "does not match"),
        ("/engines/aumos", json!("newest"), "engines.aumos", "not a version range"),
        ("/readme", json!("../README.md"), "readme", "`..`"),
        ("/recipes/0/entrypoint", json!("/etc/x.mjs"), "recipes[0].entrypoint", "is absolute"),
        ("/manifestVersion", json!(2), "manifestVersion", "upgrade aumos-supervisor"),
    ] {
        let issues = Manifest::from_value(&with(manifest(), pointer, value)).unwrap_err();
        assert!(
            issues.iter().any(|issue| issue.path == field && issue.message.contains(says)),
            "{pointer}: {issues:?}"
        );
    }
}

#[test]
fn a_fault_in_a_proposal_is_reported_at_its_field() {
    for (pointer, value, field) in [
        ("/target/targetWeight", json!("10%"), "target.targetWeight"),
        ("/target/quantity", json!(5), "target.quantity"),
        ("/targets/0/type", json!("cash"), "targets[0].type"),
        ("/plans/0/trigger/at", json!("2026-02-30T00:00:00Z"), "plans[0].trigger.at"),
        ("/watches/0/trigger/price/minorUnits", json!(1.5), "watches[0].trigger.price.minorUnits"),
        ("/subject", json!(null), "subject"),
        ("/confidence", json!(60), "confidence"),
    ] {
        let issues = Proposal::from_value(&with(proposal(), pointer, value)).unwrap_err();
        assert_eq!(issues.iter().map(|issue| &issue.path).collect::<Vec<_>>(), [field], "{issues:?}");
    }
}

#[test]
fn a_proposal_lists_its_last_targets_and_survives_a_round_trip() {
    let proposal = Proposal::from_value(&proposal()).unwrap();
    assert_eq!((proposal.action, proposal.all_targets()), (Action::Buy, proposal.targets.iter().collect()));
    assert_eq!(Proposal::from_value(&json!(proposal)), Ok(proposal));
}

#[test]
fn each_tool_has_one_capability() {
    for kind in CapabilityKind::ALL {
        assert!(kind.tools().iter().all(|tool| CapabilityKind::granting(tool) == Some(*kind)));
    }
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, value)| (format!("{at}/{key}"), value)).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, value)| (format!("{at}/{index}"), value)).collect()
        }
        _ => Vec::new(),
    };
    inner.into_iter().flat_map(|(at, value)| pointers(value, &at).into_iter().chain([at])).collect()
}

fn altered(document: Value) -> impl Strategy<Value = Value> {
    let odd = json!([
        null,
        true,
        0,
        -1,
        3.0,
        0.5,
        1e300,
        u64::MAX,
        "",
        "x",
        "9999-12-31T23:59:59Z",
        "2026-06-30T23:59:60Z",
        [],
        [1],
        [1, 2, 3],
        {}
    ]);
    let choices =
        (prop::sample::select(pointers(&document, "")), prop::sample::select(odd.as_array().unwrap().clone()));
    choices.prop_map(move |(pointer, value)| with(document.clone(), &pointer, value))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_proposal_is_accepted_exactly_when_it_fits_the_published_schema(document in altered(proposal())) {
        let fits = schema::check(proposal_schema(), &document).unwrap().is_empty();
        prop_assert_eq!(Proposal::from_value(&document).is_ok(), fits);
    }

    #[test]
    fn a_run_reads_the_manifest_that_was_checked(document in altered(manifest())) {
        if let Ok(checked) = Manifest::from_value(&document) {
            prop_assert_eq!(Manifest::from_checked(document), Ok(checked));
        }
    }
}
