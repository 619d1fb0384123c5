//! `lint`: each rule, with its file and line. Published manifests and proposals pass.

mod packages_support;

use std::fs;

use aumos_amp::{Manifest, Proposal, json, manifest_schema, schema};
use aumos_tests::{Machine, PackageBuilder, Run, paths};
use packages_support::{bare_machine, sh_in};
use serde_json::{Value, json};

/// `RULE FILE` for each finding, after checking that it is complete.
fn findings(m: &Machine, package: &std::path::Path) -> Vec<String> {
    let linted = m.supervisor(["lint", "--json"]).arg(package).run();
    let findings = linted.json()["findings"].as_array().unwrap().clone();
    linted.exits(findings.iter().any(|finding| finding["severity"] == "error").into());
    let text = |finding: &Value, key| finding[key].as_str().filter(|text| !text.is_empty()).unwrap().to_owned();
    assert!(
        findings
            .iter()
            .all(|finding| text(finding, "cause") != text(finding, "remedy") && finding["line"].as_u64() > Some(0))
    );
    findings.iter().map(|finding| format!("{} {}", text(finding, "rule"), text(finding, "file"))).collect()
}

#[test]
fn each_rule_finds_its_fault_and_no_other() {
    bare_machine(|m| {
        let finds = |expected: &[&str], package: PackageBuilder, script: &str| {
            let package = package.write();
            sh_in(m, &package, script);
            assert_eq!(findings(m, &package), expected);
            m.sh("rm -r packages").ok();
        };
        let p = || m.package("p");
        let provenance = |commit: &str| json!({ "sourceRepo": "https://example.com/x", "commit": commit, "license": "MIT", "licenseHolder": "X Project", "notice": "NOTICE" });
        let entrypoint = |path: &str| json!([{ "id": "r", "version": "1.0.0", "entrypoint": path }]);

        finds(&[], p(), "");
        finds(&[], p(), "mv AGENTS.md MANAGERS.md");
        finds(&[], p().set("runtimes", json!(["claude"])).set("x-notes", json!(1)), "rm AGENTS.md");
        finds(&[], p().recipe("r", "").set("validates", json!({ "r": ["state/**"] })).file("README.pt-BR.md", "x"), "");
        finds(&["package-files pipe"], p(), "mkfifo pipe");
        finds(&["manifest-present aumos.json"], p(), "rm aumos.json");
        finds(&["manifest-present aumos.json"], p(), "echo { > aumos.json");
        finds(&["manifest-valid aumos.json"], p().set("publisher", json!("Some One")), "");
        finds(&["engine-range aumos.json"], p().set("engines", json!({ "aumos": "^0.4" })), "");
        finds(&["prompt-present aumos.json"], p(), "mv PROMPT.md prompt.md");
        finds(&["prompt-present PROMPT.md"], p().file("PROMPT.md", "\u{feff} \r\n"), "");
        finds(&["prompt-has-no-placeholder PROMPT.md"], p().file("PROMPT.md", "{{INVOCATION}}"), "");
        finds(&["declared-path-resolves aumos.json"], p().set("readme", json!("./README.md")), "");
        finds(&["declared-path-resolves aumos.json"], p().set("config", json!({ "schema": "s.json" })), "");
        finds(&["declared-path-resolves aumos.json"], p().set("provenance", provenance(&"a".repeat(40))), "");
        finds(
            &["config-schema-is-valid s.json"],
            p().set("config", json!({ "schema": "s.json" })).file("s.json", r#"{"type":7}"#),
            "",
        );
        finds(&["translation-locale-tag translations/korean.json"], p().file("translations/korean.json", "{}"), "");
        finds(&["translated-readme-locale README.ko_KR.md"], p().file("README.ko_KR.md", "x"), "");
        finds(&["translation-is-a-document translations/ko.json"], p().file("translations/ko.json", "ko"), "");
        finds(
            &["translation-is-a-document translations/ko.json"],
            p().file("translations/ko.json", r#"{"name":"x"}"#),
            "",
        );
        let stranger = r#"{"managers":[{"id":"other","description":"x"}]}"#;
        finds(&["translation-names-an-manager translations/ko.json"], p().file("translations/ko.json", stranger), "");
        finds(
            &["no-execution-capability aumos.json", "manifest-valid aumos.json"],
            p().capabilities(&["orders:place"]),
            "",
        );
        let derived = |commit: &str, notice: &str| p().set("provenance", provenance(commit)).file("NOTICE", notice);
        finds(&["notice-travels-with-the-derivative NOTICE"], derived(&"a".repeat(40), "Mine"), "");
        finds(
            &["notice-travels-with-the-derivative aumos.json", "manifest-valid aumos.json"],
            derived("abc1234", "X Project"),
            "",
        );
        finds(&["runtime-files-are-present aumos.json"], p(), "rm AGENTS.md");
        finds(&["runtime-files-are-present aumos.json"], p(), "rm -r .claude-plugin");
        for servers in
            ["{", r#"{"mcpServers":[]}"#, r#"{"mcpServers":{"a":1}}"#, r#"{"mcpServers":{"aumos":{"command":"x"}}}"#]
        {
            finds(&["mcp-config-is-readable .mcp.json"], p().file(".mcp.json", servers), "");
        }
        finds(&["credential-is-nameable aumos.json"], p().set("credentials", json!([{ "name": "api--key" }])), "");
        finds(
            &["directory-matches-id aumos.json"],
            p().set("id", json!("q")),
            r#"sed -i 's/"p"/"q"/' .claude-plugin/*"#,
        );
        finds(&["plugin-matches-manifest .claude-plugin/plugin.json"], p().set("version", json!("2.0.0")), "");
        finds(&["required-skill-is-granted aumos.json"], p().set("requires", json!({ "skills": ["task_get"] })), "");
        finds(
            &["schedule-is-valid aumos.json"],
            p().set("schedule", json!({ "cron": "0 9 * * *", "timeZone": "Mars" })),
            "",
        );
        finds(&["invalid-recipe-entrypoint aumos.json"], p().set("recipes", entrypoint("r.js")), "touch r.js");
        finds(&["invalid-recipe-entrypoint aumos.json"], p().set("recipes", entrypoint("r.mjs")), "");
        finds(
            &["invalid-recipe-entrypoint aumos.json"],
            p().set("recipes", entrypoint("l/r.mjs")),
            "touch r.mjs; ln -s . l",
        );
        finds(&["ambiguous-recipe aumos.json"], p().recipe("fixture-scan", ""), "");
        finds(&["validates-glob aumos.json"], p().recipe("r", "").set("validates", json!({ "r": ["../*"] })), "");
        finds(&["validates-names-a-recipe aumos.json"], p().set("validates", json!({ "r": ["*"] })), "");
        finds(&["misspelt-key aumos.json"], p().set("validate", json!({})), "");
        finds(&["capability-grants-nothing aumos.json"], p().capabilities(&["skill:invoke"]), "");
        finds(&["capability-grants-nothing aumos.json"], p().capabilities(&["source-cache:write"]), "");
        finds(&["character aumos.json"], p().set("character", json!("smiling")), "");
    });
}

#[test]
fn all_findings_come_at_once_each_on_its_line() {
    bare_machine(|m| {
        let package =
            m.package("p").capabilities(&["portfolio:reed"]).set("Recipies", json!([])).set("readme", json!("gone.md"));
        let package = package.file(".mcp.json", "{\n\"mcpServers\": {\n\"a\": {}}}").write();
        let manifest = std::fs::read_to_string(package.join("aumos.json")).unwrap();
        let line = |text| manifest.lines().position(|line| line.contains(text)).unwrap() + 1;
        m.supervisor(["lint", "."])
            .current_dir(&package)
            .exits(1)
            .says(".mcp.json:3: error: mcpServers.a: needs a command or a url")
            .says(&format!(
                "aumos.json:{}: warning: Recipies: is not a manifest key, and is ignored; write recipes",
                line("Recipies")
            ))
            .says(&format!("aumos.json:{}: error: capabilities[0].kind:", line("portfolio:reed")))
            .says(&format!("aumos.json:{}: error: readme:", line("gone.md")))
            .says("(authored, unverified): 3 errors, 1 warning");
        let warned = m.package("w").capabilities(&["skill:invoke"]).write();
        m.supervisor(["lint", "--strict"]).arg(warned).exits(1);
    });
}

#[test]
#[cfg_attr(not(has_samples), ignore = "needs ../shared")]
fn the_manifest_printed_in_the_specification_parses() {
    let page = paths::shared("spec/build-a-manager.txt");
    let page = fs::read_to_string(page).unwrap();
    let printed = &page[page.find("\n{\n").unwrap()..page.find("\n}\n").unwrap() + 2];
    let manifest = Manifest::from_value(&json::parse(printed.as_bytes()).unwrap()).unwrap();
    assert_eq!((manifest.id.as_str(), manifest.character.is_some()), ("undervalued-now", true));
    assert_eq!(json!(manifest).get("cadence"), None);
}

#[test]
#[cfg_attr(not(has_samples), ignore = "needs ../shared")]
fn every_published_manifest_parses_and_is_granted_what_it_requires() {
    let folder = paths::shared("catalogue/manifests");
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let document = json::parse(&fs::read(&file).unwrap()).unwrap();
        let manifest = Manifest::from_value(&document).unwrap_or_else(|issues| panic!("{file:?}: {issues:?}"));
        assert_eq!(schema::check(manifest_schema(), &document), Ok(vec![]));
        assert!(manifest.requires.skills.iter().all(|skill| manifest.granted_tools().contains(skill.as_str())));
        assert!(manifest.schedule.iter().all(|entry| entry.parse().is_ok()));
        assert_eq!(Manifest::from_checked(document), Ok(manifest));
    }
}

#[test]
#[cfg_attr(not(has_samples), ignore = "needs ../shared")]
fn every_published_proposal_fits_our_schema() {
    let file = paths::shared("catalogue/proposals/amp-decision-proposals.json");
    let fixture = json::parse(&fs::read(file).unwrap()).unwrap();
    assert!(!fixture["cases"].as_array().unwrap().is_empty());
    for case in fixture["cases"].as_array().unwrap() {
        assert_eq!(Proposal::from_value(&case["proposal"]).err(), None, "{}", case["name"]);
    }
}
