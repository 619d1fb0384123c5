//! What the threat model tells a reviewer about the source is true of it.

use std::fs;
use std::path::Path;

use aumos_tests::paths;

fn sources(folder: &Path, found: &mut Vec<(String, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.strip_prefix(paths::repository()).unwrap().to_string_lossy().into_owned();
        if path.is_dir() && !name.starts_with('.') && !name.ends_with("target") {
            sources(&path, found);
        } else if name.ends_with(".rs") && name != file!() {
            found.push((name, fs::read_to_string(&path).unwrap()));
        }
    }
}

#[test]
fn unsafe_is_allowed_in_the_named_system_layers_only() {
    let mut all = Vec::new();
    sources(paths::repository(), &mut all);
    all.sort();
    let lifts_the_lint = |source: &str| source.replace("forbid(unsafe_code)", "").contains("unsafe_code");
    let allowed: Vec<&str> =
        all.iter().filter(|(_, source)| lifts_the_lint(source)).map(|(name, _)| name.as_str()).collect();
    assert_eq!(
        allowed,
        [
            "policies/sandbox/src/linux/probe.rs",
            "policies/sandbox/src/linux/sys.rs",
            "policies/sandbox/src/macos/sys.rs",
            "policies/sandbox/src/sys.rs",
            "setup-scripts/launcher/src/macos.rs",
        ]
    );
}

#[test]
fn each_test_that_a_promise_cites_exists() {
    let page = fs::read_to_string(paths::repository().join("docs/threat-model.md")).unwrap();
    let promises: Vec<&str> = page.lines().filter(|line| line.starts_with("| P")).collect();
    assert_eq!(promises.len(), 13);
    for cited in promises.iter().flat_map(|row| row.rsplit('|').nth(1).unwrap().split(',')) {
        let path = paths::repository().join("tests/tests").join(cited.trim().trim_matches('`'));
        assert!(path.with_extension("rs").is_file() || path.is_dir(), "{cited}");
    }
}
