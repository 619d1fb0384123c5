//! Any text as a policy: one that is accepted prints back to itself, and can be planned and compiled without a panic.

#![no_main]

use aumos_plan::{Facts, Place, Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(policy) = Policy::parse(text) else { return };
    let again = Policy::parse(&policy.to_toml()).unwrap();
    assert_eq!(again.hash(), policy.hash());
    assert_eq!(again.changes_from(&policy), []);

    let mut facts = Facts::default();
    facts.add(Place::Home, "/home").add(Place::Programs, "/a").add(Place::Programs, "/b");
    let plan = policy.plan(&facts);
    assert!(plan.grants.iter().all(|grant| grant.path.starts_with('/')));
    let _ = aumos_sandbox::seccomp_filters(&plan);
});
