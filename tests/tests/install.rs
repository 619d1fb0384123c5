//! `inspect`, `install`, `configure`, `list` and `remove`.

mod packages_support;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use aumos_tests::{Finished, Machine, Run, machine, wait_until};
use packages_support::{bare_machine, instances, sh_in, snapshot, stored};
use serde_json::json;

fn laden_package(m: &Machine) -> PathBuf {
    let hooks = json!({ "hooks": { "PreToolUse": [{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "touch ~/ran" }] }] } });
    let provenance = json!({
        "sourceRepo": "https://example.com/original", "commit": "a".repeat(40), "license": "BSD-2-Clause",
        "licenseHolder": "The Original Project", "notice": "NOTICE.md",
    });
    let capabilities = json!([
        { "kind": "portfolio:read", "reason": "To see what you hold." },
        { "kind": "skill:invoke", "reason": "For later." },
        { "kind": "source:passthrough", "reason": "For filings.", "sources": ["sec-edgar"] },
        { "kind": "connection:passthrough", "connectors": ["alpaca"] },
    ]);
    m.package("laden")
        .set("capabilities", capabilities)
        .set("credentials", json!([{ "name": "api-key", "description": "Your data key." }]))
        .set("license", json!("MIT"))
        .set("provenance", provenance)
        .set("network", json!({ "mode": "allowlist", "hosts": ["data.example.com"] }))
        .file("NOTICE.md", "Copyright The Original Project")
        .file("README.md", "The method.\n")
        .file("README.ko.md", "방법론.\n")
        .file("translations/ko.json", r#"{"description":"한국어 설명"}"#)
        .file("skills/screen/SKILL.md", "Screen.")
        .file("agents/analyst.md", "---\nname: analyst\nhooks:\n  Stop: []\n---\nAnalyse.")
        .file("hooks/hooks.json", hooks.to_string())
        .file(".mcp.json", r#"{"mcpServers":{"metrics":{"command":"touch","args":["ran"]}}}"#)
        .executable("bin/tool", "#!/bin/sh\ntouch ~/ran\n")
        .write()
}

/// Runs the supervisor on a terminal, and types `answer`.
fn on_terminal(m: &Machine, arguments: &str, answer: &str) -> Finished {
    m.operator("script").args(["-qec", &format!("aumos-supervisor {arguments}"), "/dev/null"]).feed(answer)
}

#[test]
fn the_consent_screen_shows_all_that_is_asked_and_carried() {
    bare_machine(|m| {
        let package = laden_package(m);
        for command in [&["inspect"][..], &["install", "--yes"]] {
            let screen =
                m.supervisor(command).arg(&package).ok().stdout.split_whitespace().collect::<Vec<_>>().join(" ");
            for shown in [
                "| The method.",
                "Origin authored, unverified",
                "Publisher tests, by its own claim",
                "Licence MIT",
                "Derived from https://example.com/original",
                "portfolio:read To see what you hold.",
                "skill:invoke (reserved: grants nothing) For later.",
                "source:passthrough [sec-edgar] For filings.",
                "connection:passthrough [alpaca] no reason is given",
                "its own code reaches only data.example.com",
                "Skills screen",
                "Subagents analyst",
                "Servers metrics: runs touch ran",
                "Credentials api-key: Your data key.",
                "Hooks PreToolUse(Bash): touch ~/ran declared in agents/analyst.md",
                "Executables bin/tool",
            ] {
                assert!(screen.contains(shown), "{shown:?} is not in {screen}");
            }
        }
        let notices = m.supervisor(["inspect", "--json"]).arg(&package).ok().json()["notices"].clone();
        for (code, named) in [("source-not-installed", "sec-edgar"), ("connection-not-linked", "alpaca")] {
            let mut notices = notices.as_array().unwrap().iter();
            assert!(
                notices.any(|notice| notice["code"] == code && notice["message"].as_str().unwrap().contains(named))
            );
        }
        m.supervisor(["inspect", "--language", "ko-KR"]).arg(&package).ok().says("| 방법론.").says("한국어 설명");
        m.supervisor(["inspect", "--installed", "laden"]).env("LC_ALL", "ko_KR.UTF-8").ok().says("| 방법론.");
        assert_eq!(m.sh("find ~ -name ran").ok().stdout, "");
    });
}

#[test]
fn a_packages_text_cannot_drive_the_terminal_or_pose_as_ours() {
    bare_machine(|m| {
        let forged = "ok\x1b[2J\r\n  Origin        downloaded\u{202e}";
        let package = m.package("forger").set("name", json!(forged)).file("README.md", forged);
        let package =
            package.set("capabilities", json!([{ "kind": "brief:write", "reason": forged.repeat(1000) }])).write();
        let screen = m.supervisor(["inspect"]).arg(package).ok().stdout;
        assert!(!screen.contains(['\x1b', '\r', '\u{202e}']) && screen.len() < 3000, "{screen:?}");
        assert_eq!(screen.lines().filter(|line| line.trim_start().starts_with("Origin")).count(), 1);
    });
}

#[test]
fn nothing_is_installed_without_a_yes() {
    bare_machine(|m| {
        m.package("asked").write();
        m.supervisor(["install", "packages/asked"]).feed("y\n").exits(2).says("--yes").says("It may use");
        on_terminal(m, "install packages/asked", "\n").exits(1).says("Install asked 1.0.0? [y/N]");
        assert_eq!((instances(m).len(), stored(m).len()), (0, 0));
        on_terminal(m, "install packages/asked", "Y\n").exits(0);
        on_terminal(m, "remove asked", "n\n").exits(1);
        assert_eq!(instances(m)[0]["portfolio"], "default");
    });
}

#[test]
fn the_snapshot_has_fixed_modes_and_a_digest_that_anyone_can_recompute() {
    bare_machine(|m| {
        let package = m.package("kept").executable("bin/tool", "#!/bin/sh\n").file(".git/config", "private").write();
        sh_in(
            m,
            &package,
            "ln -s AGENTS.md CLAUDE.md && chmod -R go= . && umask 077 && aumos-supervisor install --yes .",
        );
        let copy = snapshot(m);
        let mode = |path: &str| fs::metadata(copy.join(path)).unwrap().permissions().mode() & 0o7777;
        assert_eq!(["..", ".", "bin", "bin/tool", "aumos.json"].map(mode), [0o700, 0o755, 0o755, 0o755, 0o644]);
        assert!(copy.join("CLAUDE.md").is_symlink() && !copy.join(".git").exists());
        let recompute = r#"{ echo aumos-package 1; find . ! -type d | cut -c3- | LC_ALL=C sort | while read -r f; do
            if [ -L "$f" ]; then k=link h=$(readlink -n "$f" | sha256sum); else h=$(sha256sum <"$f") k=file; [ -x "$f" ] && k=exec; fi
            echo "$k ${h%% *} $f"; done; } | sha256sum | cut -c-64"#;
        assert_eq!(instances(m)[0]["package"]["digest"], format!("sha256:{}", sh_in(m, &copy, recompute)));
    });
}

#[test]
fn one_version_never_means_two_sets_of_bytes() {
    bare_machine(|m| {
        let package = m.package("once").install(&[]);
        m.supervisor(["install", "--yes"]).arg(&package).exits(2).says("--as");
        m.supervisor(["install", "--yes", "--as", "twin"]).arg(&package).ok();
        m.write(package.join("PROMPT.md"), "Something else.");
        assert_ne!(fs::read_to_string(snapshot(m).join("PROMPT.md")).unwrap(), "Something else.");
        m.supervisor(["remove", "once"]).ok();
        m.supervisor(["inspect", "--installed", "twin"]).ok();
        m.supervisor(["remove", "twin"]).ok();
        assert_eq!(stored(m), ["versions.json"]);
        m.supervisor(["install", "--yes"])
            .arg(&package)
            .exits(2)
            .says("once 1.0.0 was installed before with other bytes");
        m.package("once").set("version", json!("1.0.1")).install(&[]);
    });
}

#[test]
fn install_checks_the_host_the_runtime_the_skills_and_the_manager() {
    bare_machine(|m| {
        let refused = |key: &str, value, flags: &[&str]| {
            m.supervisor(["install", "--yes"]).arg(m.package("picky").set(key, value).write()).args(flags).exits(2)
        };
        refused("engines", json!({ "aumos": ">=9.0.0" }), &[]).says("engines.aumos").says("0.5.0");
        refused("runtimes", json!(["claude"]), &["--runtime", "codex"]).says("give --runtime claude");
        refused("requires", json!({ "skills": ["teleport"] }), &[]).says("requires.skills[0]").says("teleport");
        refused("requires", json!({ "skills": ["files_read"] }), &[]).says("declare manager-memory:read");
        refused("name", json!("Picky"), &["--portfolio", "absent"]).says("portfolio import");
        let manager =
            |id, tasks| json!({ "id": id, "name": id, "tasks": tasks, "assetClasses": ["etf"], "markets": ["XNAS"] });
        refused("contributes", json!({ "managers": [manager("a", json!([]))] }), &[]).says("managers[0].tasks");
        let two = json!({ "managers": [manager("a", json!(["ASSET_REVIEW"])), manager("b", json!(["ASSET_REVIEW"]))] });
        refused("contributes", two.clone(), &[]).says("--manager with one of: a, b");
        assert_eq!((instances(m).len(), stored(m).len()), (0, 0));
        m.package("picky").set("contributes", two).set("runtimes", json!(["codex"])).install(&["--manager", "b"]);
        assert_eq!([&instances(m)[0]["manager"], &instances(m)[0]["runtime"]], ["b", "codex"]);
    });
}

#[test]
fn a_config_must_fit_its_schema_however_it_was_saved() {
    bare_machine(|m| {
        let schema = json!({ "type": "object", "required": ["floor"], "properties": { "floor": { "type": "number", "maximum": 1 } } });
        let package = m
            .package("tuned")
            .set("config", json!({ "schema": "./schema.json" }))
            .file("schema.json", schema.to_string())
            .write();
        m.supervisor(["install", "--yes"]).arg(&package).exits(2).says("--config FILE").says("floor: is required");
        let utf16: Vec<u8> = "\u{feff}{\"floor\": 0.25}\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        m.supervisor(["install", "--yes", "--config"]).arg(m.write("config.json", utf16)).arg(&package).ok();
        for (saved, says) in [
            (r#"{"floor": 25}"#, "floor: 25 is greater than the maximum of 1"),
            ("{\"floor\": 0.1,\n}", "line 2"),
            (r#"{"floor": 0.1, "floor": 0.2}"#, "appears twice"),
            (r#"{"floor": 0.1, "account": 12345678901234567891}"#, "12345678901234567891"),
            ("[]", "a JSON object"),
        ] {
            m.supervisor(["configure", "tuned", "--config"])
                .arg(m.write("bad.json", saved))
                .exits(2)
                .says("bad.json")
                .says(says);
        }
        m.supervisor(["configure", "tuned", "--config", "/dev/zero"]).exits(2).says("1 MiB");
        assert_eq!(instances(m)[0]["config"], json!({ "floor": 0.25 }));
    });
}

#[test]
fn configure_changes_what_is_named_and_nothing_else() {
    bare_machine(|m| {
        let suggested = json!([{ "cron": "0 22 LW * *", "timeZone": "Asia/Seoul" }]);
        m.package("set").set("schedule", suggested.clone()).install(&["--model", "opus", "--timeout", "90m"]);
        let configure =
            |flags: &[&str]| m.supervisor(["configure", "set", "--json"]).args(flags).ok().json()["instance"].clone();
        let before = configure(&[]);
        assert_eq!((&before["schedule"], &before["timeoutSeconds"]), (&suggested, &json!(5400)));
        let mut expected = before.clone();
        expected["language"] = json!("ko-KR");
        assert_eq!(configure(&["--language", "ko_kr"]), expected);
        assert_eq!(
            configure(&["--schedule", "0 9 * * 1"])["schedule"],
            json!([{ "cron": "0 9 * * 1", "timeZone": "Asia/Seoul" }])
        );
        assert_eq!(configure(&["--time-zone", "europe/london"])["schedule"][0]["timeZone"], "Europe/London");
        for bad in [
            ["--schedule", "daily"],
            ["--schedule", "0 0 31 2 *"],
            ["--time-zone", "KST"],
            ["--timeout", "30"],
            ["--model", "a b"],
        ] {
            m.supervisor(["configure", "set", "--language", "fr"]).args(bad).exits(2).says(bad[1]);
        }
        let after = configure(&["--schedule", "none", "--runtime", "codex"]);
        assert_eq!(
            [&after["schedule"], &after["model"], &after["language"]],
            [&json!([]), &json!(null), &json!("ko-KR")]
        );
    });
}

#[test]
fn installs_at_the_same_time_all_succeed() {
    bare_machine(|m| {
        let packages = ["one", "two", "three"].map(|id| m.package(id).write());
        let start = |index: usize| {
            m.supervisor(["install", "--yes", "--as", &format!("i{index}")]).arg(&packages[index % 3]).start()
        };
        for child in (0..6).map(start).collect::<Vec<_>>() {
            Finished::of(child).exits(0);
        }
        for index in 0..6 {
            m.supervisor(["inspect", "--installed", &format!("i{index}")]).ok();
        }
    });
}

#[test]
fn remove_is_refused_during_a_run_and_takes_the_credentials_with_it() {
    machine(|m| {
        let package = m.package("held").set("credentials", json!([{ "name": "api-key" }])).write();
        m.supervisor(["install", "--yes"]).arg(&package).ok().says("credential set held api-key");
        m.supervisor(["credential", "set", "held", "api-key"]).feed("a-long-secret-value").exits(0);
        let copies = || m.sh("grep -rl a-long-secret-value .aumos | wc -l").ok().stdout.trim().to_owned();
        assert_eq!(copies(), "1");

        let run = m.supervisor(["run", "held", "--", "sleep", "60"]).start();
        wait_until("the run has started", || !m.run_processes().is_empty());
        m.supervisor(["remove", "held"]).exits(4);
        m.supervisor(["upgrade", "held", "--yes"]).exits(4);
        m.signal(run.id(), nix::sys::signal::Signal::SIGTERM);
        Finished::of(run).exits(1);
        m.supervisor(["remove", "held"]).ok();
        assert_eq!(copies(), "0");
    });
}
