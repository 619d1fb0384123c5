//! What an upgrade says that it widens, refusing that unattended, and going back.

use aumos_tests::{Machine, PackageBuilder, Run, machine};
use serde_json::{Value, json};

use crate::book_support::{ask, calls};
use crate::folded;
use crate::packages_support::{Catalogue, bare_machine};

fn skill(command: &str, body: &str) -> String {
    format!("---\nname: screen\nhooks:\n  Stop:\n    - command: {command}\n---\n{body}")
}

/// Has a named source, a hook, a server and an executable.
fn version<'m>(m: &'m Machine, version: &str) -> PackageBuilder<'m> {
    m.sh("rm -rf packages/grower").ok();
    m.package("grower")
        .set("version", json!(version))
        .set("capabilities", json!([{"kind": "source:passthrough", "sources": ["fred"]}, {"kind": "thesis:read"}]))
        .file("skills/screen/SKILL.md", skill("sh notes.txt", "Screen."))
        .file("notes.txt", "echo one")
        .file(".mcp.json", r#"{"mcpServers": {"own": {"command": "node", "args": ["server.mjs"]}}}"#)
        .file("server.mjs", "import './lib/work.mjs'")
        .file("lib/work.mjs", "// one")
        .executable("bin/tool", "#!/bin/sh\n")
}

fn installed(m: &Machine) -> Value {
    ask(m, "list")[0]["package"]["version"].take()
}

#[test]
fn each_widening_is_said_first_and_refused_unattended() {
    type Change = fn(PackageBuilder) -> PackageBuilder;
    let changes: [(Change, &str); 11] = [
        (
            |it| it.capabilities(&["source:passthrough"]),
            "reaches every one that you have or add, where it reached only fred",
        ),
        (|it| it.edit(|it| it["capabilities"][0]["sources"] = json!(["fred", "sec"])), "reaches only fred, sec"),
        (|it| it.edit(|it| it["capabilities"][1]["kind"] = json!("brief:write")), "brief:write is new"),
        (|it| it.set("memory", json!({"persistent": true})), "Its folder is kept between runs"),
        (|it| it.edit(|it| it["contributes"]["managers"][0]["assetClasses"] = json!(["crypto"])), "Orders in crypto"),
        (|it| it.file("skills/screen/SKILL.md", skill("sh other", "Screen.")), "command: sh other"),
        (|it| it.file("notes.txt", "echo two"), "notes.txt, which its programs may load, has changed"),
        (|it| it.file("lib/work.mjs", "// two"), "lib/work.mjs, which its programs may load, has changed"),
        (|it| it.executable("bin/tool", "#!/bin/sh\ntrue\n"), "Executable bin/tool has changed"),
        (|it| it.set("credentials", json!([{"name": "key"}])), "own is handed your key"),
        (|it| it.set("publisher", json!("another")), "another, by its own claim"),
    ];
    bare_machine(|m| {
        version(m, "1.0.0").install(&[]);
        for (change, said) in changes {
            change(version(m, "1.1.0")).write();
            let screen = folded(&m.supervisor(["upgrade", "grower"]).exits(2).stdout);
            let (first, _) = screen.split_once("This is what").unwrap();
            assert!(first.starts_with("This widens") && first.contains(said), "{said:?} in {screen}");
            assert!(!screen.contains("asks for nothing"), "{screen}");
            let refused = m.supervisor(["upgrade", "grower", "--no-new-access", "--yes", "--json"]).exits(1);
            assert_eq!(refused.json()["error"]["code"], "access-widened");
        }
        version(m, "1.1.0").write();
        m.supervisor(["upgrade", "grower", "--no-new-access", "--network", "open"]).exits(1).says("Any host");
        assert_eq!(installed(m), "1.0.0");

        let narrower = version(m, "1.1.0").edit(|it| drop(it["capabilities"].as_array_mut().unwrap().pop()));
        narrower
            .file("PROMPT.md", "Think harder.")
            .file("skills/screen/SKILL.md", skill("sh notes.txt", "Better."))
            .write();
        assert!(
            m.supervisor(["upgrade", "grower"]).exits(2).stdout.starts_with("It asks for nothing that 1.0.0 did not.")
        );
        assert_eq!(ask(m, "upgrade grower --no-new-access")["widened"], json!([]));
        assert_eq!(installed(m), "1.1.0");
    });
}

#[test]
fn a_rollback_needs_no_source_and_keeps_the_folder() {
    machine(|m| {
        let memory = ["manager-memory:read", "manager-memory:write"];
        let version = |version: &str| {
            m.package("back")
                .set("version", json!(version))
                .set("memory", json!({"persistent": true}))
                .capabilities(&memory)
        };
        version("1.0.0").install(&["--runtime", "reference"]);
        m.supervisor(["upgrade", "back", "--rollback"]).exits(2).says("no earlier version");
        calls(m, "back", &[("files_write", json!({"path": "note", "content": "kept"}))]);
        let before = ask(m, "list")[0].take();

        let wider = version("2.0.0").set("config", json!({"schema": "schema.json"})).file("schema.json", "{}");
        wider.capabilities(&["brief:write"]).write();
        m.supervisor(["upgrade", "back", "--yes", "--config"]).arg(m.write("config.json", "{}")).ok();
        m.supervisor(["upgrade", "back"]).ok().says("is up to date");
        m.sh("rm -r packages").ok();

        // Going back gives it its folder again, which is asked about like any widening.
        m.supervisor(["upgrade", "back", "--rollback"]).exits(2).says("manager-memory:read is new");
        m.supervisor(["upgrade", "back", "--rollback", "--yes"]).ok();
        assert_eq!(ask(m, "list")[0], before);
        assert_eq!(calls(m, "back", &[("files_read", json!({"path": "note"}))]).1[0]["data"]["content"], "kept");

        m.sh("echo x | tee -a .aumos/instances/*/previous/sha256-*/PROMPT.md").ok();
        m.supervisor(["upgrade", "back", "--rollback", "--yes"]).exits(2).says("PROMPT.md");
    });
}

#[test]
fn a_withdrawn_version_cannot_be_rolled_back_to() {
    bare_machine(|m| {
        let mut catalogue = Catalogue::new(m, "catalogue");
        catalogue.publish(&m.package("steady").write());
        m.supervisor(["catalogue", "add", "catalogue"]).ok();
        m.supervisor(["install", "steady", "--yes"]).ok();
        catalogue.publish(&m.package("steady").set("version", json!("1.0.1")).write());
        m.supervisor(["upgrade", "steady", "--no-new-access"]).ok();
        for expected in ["1.0.0", "1.0.1"] {
            m.supervisor(["upgrade", "steady", "--rollback"]).ok().says("(downloaded)");
            assert_eq!(installed(m), expected);
        }

        catalogue.withdraw(json!([{"id": "steady", "versions": ["1.0.0"], "reason": "Harmful."}]));
        m.supervisor(["catalogue", "refresh"]).ok();
        m.supervisor(["upgrade", "steady", "--rollback"]).exits(1).says("Harmful.");
    });
}
