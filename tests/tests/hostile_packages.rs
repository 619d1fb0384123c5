//! A package that is malformed or malicious is refused by file and field, and nothing of it is kept.

mod packages_support;

use aumos_tests::{Machine, Run};
use packages_support::{bare_machine, instances, sh_in, stored};
use serde_json::{Map, json};

/// Damages a sound package with `script`, and expects a refusal that says each of `expected`.
#[track_caller]
fn refused(m: &Machine, script: &str, expected: &[&str]) {
    m.sh("chmod -R u+rwX packages; rm -rf packages").run();
    let package = m.package("hostile").write();
    m.supervisor(["inspect"]).arg(&package).ok();
    sh_in(m, &package, script);
    let refusal = m.supervisor(["install", "--yes"]).arg(&package).exits(2);
    assert!(!refusal.stderr.contains("SECRET") && refusal.stdout.is_empty(), "{refusal}");
    expected.iter().fold(refusal, |refusal, text| refusal.says(text));
    assert_eq!((instances(m).len(), stored(m)), (0, vec![]));
}

fn setting(member: &str) -> String {
    format!("sed -i '1a {member},' aumos.json")
}

#[test]
fn a_bad_manifest_is_refused_by_file_line_and_field() {
    bare_machine(|m| {
        refused(m, "rm aumos.json", &["aumos.json", "no such file"]);
        refused(m, ": > aumos.json", &["aumos.json:1", "JSON was expected"]);
        refused(m, "sed -i '3a // note' aumos.json", &["aumos.json:4", "JSON has no comments"]);
        refused(m, &setting(r#""id": "other""#), &["aumos.json:", "\"id\" appears twice"]);
        refused(m, &setting(r#""memory": {"persistant": true}"#), &["aumos.json:2", "memory.persistant"]);
        let trading = r#"sed -i 's/"capabilities": \[/&{"kind": "broker:write"}/' aumos.json"#;
        refused(m, trading, &["aumos.json:3", "capabilities[0].kind", "no manager can"]);
        refused(m, "printf '[%.0s' $(seq 5000) > aumos.json", &["aumos.json", "128 levels"]);
        refused(
            m,
            r#"echo '{"mcpServers": {"Aumos": {"command": "x"}}}' > .mcp.json"#,
            &[".mcp.json:1", "mcpServers.Aumos"],
        );
    });
}

#[test]
fn a_path_cannot_leave_the_package() {
    bare_machine(|m| {
        let secret = m.write("secret", "SECRET").display().to_string();
        refused(m, &setting(r#""readme": "../../secret""#), &["aumos.json:2", "readme", "../../secret"]);
        refused(m, &setting(&format!(r#""prompt": "{secret}""#)), &["aumos.json:2", "prompt", "is absolute"]);
        refused(m, &setting(r#""config": {"schema": "a/../../../secret"}"#), &["config.schema"]);
        let recipe = r#""recipes": [{"id": "r", "version": "1.0.0", "entrypoint": "../r.mjs"}]"#;
        refused(m, &setting(recipe), &["recipes[0].entrypoint"]);
        let by_reference = format!(
            r#"echo '{{"$ref": "file://{secret}"}}' > s.json && {}"#,
            setting(r#""config": {"schema": "s.json"}"#)
        );
        refused(m, &by_reference, &["s.json:1", "refers to no other file"]);
    });
}

#[test]
fn a_symlink_cannot_leave_the_package() {
    bare_machine(|m| {
        m.write("secret", "SECRET");
        refused(m, "ln -s ~/secret README.md", &["README.md", "leaves the package"]);
        refused(m, "rm aumos.json && ln -s ../../secret aumos.json", &["aumos.json", "leaves the package"]);
        refused(m, "mkdir a && ln -s .. a/up && ln -s a/up/.. out", &["out:1", "leaves the package"]);
        refused(m, "ln -s ../hostile/PROMPT.md back", &["back:1", "leaves the package"]);
        refused(m, "ln -s loop loop && ln -s absent dangling", &["loop:1", "dangling:1", "leads to nothing"]);
        refused(m, "mkdir .git && echo SECRET > .git/config && ln -s .git/config c", &["c:1", "leads to nothing"]);
    });
}

#[test]
fn only_files_with_readable_names_are_taken() {
    bare_machine(|m| {
        refused(m, "mkdir data && mkfifo data/pipe", &["data/pipe", "a FIFO"]);
        refused(m, "rm aumos.json && mkfifo aumos.json", &["aumos.json", "a FIFO"]);
        refused(m, "rm PROMPT.md && mkfifo PROMPT.md", &["PROMPT.md", "a FIFO"]);
        refused(m, r#"touch "$(printf 'a\033[2Jb')""#, &[r"a\u{1b}[2Jb", "control character"]);
        refused(m, r#"touch "$(printf 'caf\351')""#, &["not UTF-8"]);
        refused(m, "touch closed && chmod 0 closed", &["\"closed\"", "Permission denied"]);
    });
}

#[test]
fn a_package_past_a_limit_is_refused() {
    bare_machine(|m| {
        refused(m, "truncate -s 1T huge", &["\"huge\"", "512 MiB"]);
        refused(m, "truncate -s 1M one && for n in $(seq 512); do ln -s one $n.md; done", &[".md", "512 MiB"]);
        refused(m, "mkdir many && cd many && seq 50000 | xargs touch", &["\"", "50000 files"]);
        refused(m, "mkdir -p $(printf 'd/%.0s' $(seq 200))", &["d/d/d", "64 levels"]);
        refused(m, "head -c 1048576 /dev/zero | tr '\\0' ' ' >> aumos.json", &["aumos.json", "1 MiB"]);
    });
}

#[test]
fn a_config_schema_cannot_hang_the_install() {
    bare_machine(|m| {
        let twice = |next: usize| json!({ "anyOf": [{ "$ref": format!("#/$defs/{next}") }, { "$ref": format!("#/$defs/{next}") }] });
        let mut definitions: Map<_, _> = (0..60).map(|index| (index.to_string(), twice(index + 1))).collect();
        definitions.insert("60".into(), json!(false));
        m.write("bomb.json", json!({ "$ref": "#/$defs/0", "$defs": definitions }).to_string());
        refused(m, &format!("cp ~/bomb.json . && {}", setting(r#""config": {"schema": "bomb.json"}"#)), &["bomb.json"]);
    });
}

#[test]
fn a_flood_of_hooks_and_capabilities_hides_no_other_permission() {
    bare_machine(|m| {
        let group = json!({ "matcher": "x".repeat(400_000), "hooks": vec![0; 200_000] });
        let kinds = [vec!["thesis:read"; 2000], vec!["brief:write"], vec!["thesis:read"; 2000]].concat();
        let package =
            m.package("flood").capabilities(&kinds).file("hooks/hooks.json", json!({ "Stop": [group] }).to_string());
        let screen = m.supervisor(["inspect"]).arg(package.write()).ok().says("brief:write").says("and 3960 more");
        assert!(screen.stdout.lines().count() < 120, "{screen}");
    });
}

#[test]
fn the_state_directory_never_becomes_part_of_a_package() {
    bare_machine(|m| {
        let package = m.package("greedy").write();
        for command in [&["install", "--yes"][..], &["try", "--runtime", "reference"]] {
            m.supervisor(command)
                .arg(&package)
                .env("AUMOS_HOME", package.join("state"))
                .exits(2)
                .says("holds the state directory");
        }
    });
}
