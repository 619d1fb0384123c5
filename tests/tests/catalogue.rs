//! Installing and upgrading from local git catalogues. The machine has no network.

mod data_support;
mod packages_support;

use std::fs;

use aumos_tests::{Machine, Run, machine};
use data_support::server::{Reply, Vendors};
use packages_support::{Catalogue, bare_machine, instances, snapshot, stored};
use serde_json::json;

const INSTALL: [&str; 5] = ["install", "steady", "--yes", "--runtime", "reference"];

/// A catalogue that has been added, and lists `steady` 1.0.0.
fn catalogue(m: &Machine) -> Catalogue<'_> {
    let mut catalogue = Catalogue::new(m, "catalogue");
    catalogue
        .publish(&m.package("steady").capabilities(&["thesis:read"]).executable("bin/tool", "#!/bin/sh\n").write());
    m.supervisor(["catalogue", "add", "catalogue"]).ok();
    catalogue
}

#[test]
fn an_id_installs_the_pinned_commit_under_the_catalogues_publisher() {
    machine(|m| {
        let catalogue = catalogue(m);
        m.sh("cp -a catalogue/managers/steady as-pinned").ok();
        catalogue.write("managers/steady/PROMPT.md", "Committed after the pin.");
        m.supervisor(["catalogue", "search", "STEADY", "xkrx"]).ok().says("All about steady.");
        assert_eq!(m.supervisor(["catalogue", "search", "--json", "other"]).ok().json(), json!([]));
        m.supervisor(["lint", "steady"]).ok().says("(downloaded): 0 errors");
        m.supervisor(INSTALL).ok().says(&format!("vouched, according to {}", catalogue.url())).says("downloaded");
        let pinned = m.supervisor(["inspect", "./as-pinned", "--json"]).ok().json();
        assert_eq!(instances(m)[0]["package"]["digest"], pinned["package"]["digest"]);
        m.supervisor(["list"]).ok().says("downloaded");
        let record = m.supervisor(["run", "steady", "--json"]).ok().json();
        assert_eq!([&record["outcome"], &record["package"]["origin"]["kind"]], ["decided", "downloaded"]);
        m.supervisor(["catalogue", "remove", catalogue.url()]).exits(2).says("remove that instance first");
    });
}

#[test]
fn fetching_runs_nothing_of_the_repositorys() {
    bare_machine(|m| {
        let mut catalogue = catalogue(m);
        catalogue.publish(
            &m.package("steady").file(".gitattributes", "* filter=trap\nPROMPT.md export-ignore eol=crlf\n").write(),
        );
        m.write_executable("hooks/post-checkout", "#!/bin/sh\ntouch ~/ran-hook\n");
        m.sh("git config --global filter.trap.smudge 'touch ~/ran-filter; cat'; git config --global core.hooksPath ~/hooks").ok();
        m.supervisor(INSTALL).ok();
        assert!(!fs::read_to_string(snapshot(m).join("PROMPT.md")).unwrap().contains('\r'));
        assert_eq!(m.sh("ls | grep -c ^ran-").run().stdout.trim(), "0");
        assert_eq!(m.sh("git clone -q catalogue control && ls | grep -c ^ran-").ok().stdout.trim(), "2");
    });
}

#[test]
fn upgrade_shows_what_changes_asks_again_and_keeps_the_folder_and_record() {
    machine(|m| {
        let mut catalogue = Catalogue::new(m, "catalogue");
        let version = |version: &str, extra: &str| {
            let package =
                m.package("steady").set("version", json!(version)).set("memory", json!({ "persistent": true }));
            package.capabilities(&["manager-memory:read", "manager-memory:write", extra])
        };
        let call = |tool: &str, arguments: &str| {
            m.supervisor(["run", "steady", "--", "aumos-supervisor", "call", tool, arguments]).ok()
        };
        catalogue.publish(&version("1.0.0", "thesis:read").write());
        m.supervisor(["catalogue", "add", catalogue.url()]).ok();
        m.supervisor(INSTALL).ok();
        call("files_write", r#"{"path":"note","content":"remember me"}"#);
        m.supervisor(["upgrade", "steady"]).ok().says("is up to date");
        let (before, old_copy) = (instances(m).remove(0), snapshot(m));

        catalogue.publish(&version("1.1.0", "brief:write").executable("bin/new", "#!/bin/sh\n").write());
        let screen = m
            .supervisor(["upgrade", "steady"])
            .exits(2)
            .says("--yes")
            .stdout
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(
            screen.ends_with(
                "New since 1.0.0: Capability brief:write Executables bin/new Gone since 1.0.0: Capability thesis:read"
            ),
            "{screen}"
        );
        assert!(screen.contains("Files that differ from 1.0.0: added bin/new changed aumos.json New"), "{screen}");
        assert_eq!(instances(m)[0], before);
        m.supervisor(["upgrade", "steady", "--yes"]).ok();
        assert_eq!([&instances(m)[0]["id"], &instances(m)[0]["package"]["version"]], [&before["id"], &json!("1.1.0")]);
        assert!(!old_copy.exists());
        call("files_read", r#"{"path":"note"}"#).says("remember me");
        m.supervisor(["journal", "export"]).ok().says(before["package"]["digest"].as_str().unwrap());

        catalogue.publish(&version("1.0.0", "thesis:read").write());
        m.supervisor(["upgrade", "steady", "--yes"]).exits(2).says("--allow-downgrade");
        m.supervisor(["upgrade", "steady", "--yes", "--from"])
            .arg(m.package("other").write())
            .exits(2)
            .says("another package");
        m.supervisor(["upgrade", "steady", "--yes", "--allow-downgrade"]).ok();

        let folder = m.state().join("instances").join(before["id"].as_str().unwrap());
        assert!(folder.exists());
        m.supervisor(["remove", "steady"]).ok();
        assert!(!folder.exists());
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn a_changed_byte_is_refused_by_name_and_can_be_restored() {
    machine(|m| {
        let _catalogue = catalogue(m);
        m.supervisor(INSTALL).ok();
        for (damage, says) in [
            ("sed -i s/Read/Reed/ PROMPT.md", r#""PROMPT.md" was changed"#),
            ("chmod -x bin/tool", r#""bin/tool" was changed"#),
            ("mkdir .git && touch .git/config", r#"".git/config" was added"#),
            ("rm AGENTS.md", r#""AGENTS.md" was deleted"#),
        ] {
            m.sh(damage).current_dir(snapshot(m)).ok();
            assert_eq!(
                m.supervisor(["run", "steady", "--json"]).exits(1).says("steady 1.0.0").json()["failure"]["code"],
                "package-changed"
            );
            m.supervisor(["run", "steady"]).exits(1).says(says);
            m.supervisor(["upgrade", "steady"]).ok().says("has been restored");
        }
        m.supervisor(["run", "steady"]).ok();
    });
}

#[test]
fn a_republished_version_is_refused_by_name() {
    bare_machine(|m| {
        let mut catalogue = catalogue(m);
        m.supervisor(INSTALL).ok();
        let before = instances(m);
        catalogue.publish(&m.package("steady").file("PROMPT.md", "Sell everything.").write());
        for command in [&["upgrade", "steady", "--yes"][..], &["install", "steady", "--yes", "--as", "again"]] {
            m.supervisor(command).exits(2).says("steady 1.0.0 was installed before with other bytes");
        }
        assert_eq!(instances(m), before);
    });
}

#[test]
fn a_withdrawn_version_is_refused_by_name_at_install_and_at_run_offline_too() {
    machine(|m| {
        let mut catalogue = catalogue(m);
        m.supervisor(INSTALL).ok();
        catalogue.withdraw(json!([{ "id": "steady", "action": "warn", "reason": "Under review." }]));
        m.supervisor(["catalogue", "refresh"]).ok().says("Under review.");
        m.supervisor(["run", "steady"]).ok().says("Under review.");
        m.supervisor(INSTALL).args(["--as", "warned"]).ok().says("Under review.");

        catalogue.withdraw(
            json!([{ "id": "steady", "versions": ["1.0.0"], "action": "block", "reason": "It leaks keys." }]),
        );
        m.supervisor(["catalogue", "refresh"]).ok().says("steady will not run");
        m.sh("mv catalogue unreachable").ok();
        m.supervisor(["catalogue", "refresh"]).exits(1).says("cannot fetch");
        let refusal = format!("steady 1.0.0 has been withdrawn by {}: It leaks keys.", catalogue.url());
        assert_eq!(
            m.supervisor(["run", "steady", "--json"]).exits(1).says(&refusal).json()["failure"]["code"],
            "withdrawn"
        );
        m.supervisor(["install", "--yes", "--as", "by-hand", "unreachable/managers/steady"]).exits(1).says(&refusal);
        m.sh("mv unreachable catalogue").ok();
        m.supervisor(INSTALL).args(["--as", "late"]).exits(1).says(&refusal);
        m.supervisor(["inspect", "steady"]).ok().says(&refusal);
        m.supervisor(["catalogue", "search"]).ok().says("1.0.0 (withdrawn)");
        assert_eq!(instances(m)[0]["state"], "withdrawn");

        catalogue.publish(&m.package("steady").set("version", json!("1.0.1")).write());
        m.supervisor(["upgrade", "steady", "--yes"]).ok();
        m.supervisor(["run", "steady"]).ok();
    });
}

#[test]
fn a_broken_list_undoes_no_withdrawal_and_a_missing_one_only_warns() {
    machine(|m| {
        let catalogue = catalogue(m);
        catalogue.withdraw(json!([{ "id": "steady", "reason": "Harmful." }]));
        catalogue.write(".claude-plugin/marketplace.json", "{");
        m.supervisor(["catalogue", "refresh"]).exits(1).says("marketplace.json");
        m.supervisor(INSTALL).exits(1).says("Harmful.");
        catalogue.write_index();
        catalogue.write(".aumos/kill-list.json", "{");
        m.supervisor(INSTALL).exits(1).says("the last one stays in force").says("Harmful.");

        catalogue.sh("git rm -q .aumos/kill-list.json && git commit -qm Remove");
        m.supervisor(INSTALL).ok().says("has no withdrawal list");
        assert!(!m.supervisor(["run", "steady"]).ok().stderr.contains("withdrawal list"), "it is said once");
        m.sh("rm .aumos/catalogues/kill-list-*").ok();
        assert_eq!(m.supervisor(["run", "steady", "--json"]).exits(1).json()["failure"]["code"], "never-checked");
    });
}

#[test]
fn a_list_that_is_kept_outside_the_repository_is_read_at_every_refresh() {
    machine(|m| {
        let catalogue = catalogue(m);
        catalogue.sh("git rm -q .aumos/kill-list.json && git commit -qm Remove");
        m.supervisor(INSTALL).ok().says("--withdrawals ADDRESS");

        let _forge = Vendors::start(m, &["lists.example"], |asked, before| match (asked.path.as_str(), before) {
            ("/latest", _) => Reply::json(json!({})).status(302).header("location", "/kill-list.json"),
            ("/kill-list.json", 0) => Reply::json(json!({"entries": []})),
            ("/kill-list.json", 1) => Reply::json(json!({"entries": [{"id": "steady", "reason": "Harmful."}]})),
            _ => Reply::json(json!({})).status(404),
        });
        let add =
            |address: &str| m.supervisor(["catalogue", "add", catalogue.url(), "--json", "--withdrawals", address]);
        add("http://lists.example/latest").exits(2).says("https");
        add("https://lists.example/absent").exits(2).says("404");
        assert_eq!(add("https://lists.example/latest").ok().json()[0]["withdrawalList"], true);
        m.supervisor(["run", "steady"]).ok();

        m.supervisor(["catalogue", "refresh"]).ok().says("steady will not run");
        m.supervisor(["catalogue", "refresh"]).exits(1).says("the last one stays in force");
        m.supervisor(["run", "steady"]).exits(1).says("Harmful.");

        m.write("list.json", "\u{feff}{\"entries\": []}\r\n");
        add("list.json").ok();
        m.supervisor(["run", "steady"]).ok();
    });
}

#[test]
fn a_download_that_installs_with_a_lint_error_is_not_conformant() {
    machine(|m| {
        let package = m.package("untidy").write();
        fs::remove_file(package.join("AGENTS.md")).unwrap();
        Catalogue::new(m, "catalogue").publish(&package);
        m.supervisor(["catalogue", "add", "catalogue"]).ok();

        let found = m.supervisor(["conformance", "untidy", "--runtime", "reference", "--json"]).exits(1).json();
        assert_eq!(found["lintErrors"][0]["rule"], "runtime-files-are-present");
    });
}

#[test]
fn one_unreadable_row_does_not_hide_the_others() {
    bare_machine(|m| {
        let mut catalogue = catalogue(m);
        for (name, key, value) in
            [("short", "sha", "abc1234"), ("climbs", "path", "../x"), ("helper", "url", "ext::touch ran")]
        {
            let mut row = catalogue.rows.last().unwrap().clone();
            (row["name"], row["source"][key]) = (json!(name), json!(value));
            catalogue.rows.insert(0, row);
        }
        catalogue.rows.insert(0, json!(7));
        catalogue.write_index();
        let refreshed = m.supervisor(["catalogue", "refresh", "--json"]).ok().says("plugins[0] of").json();
        assert_eq!((&refreshed[0]["managers"], refreshed[0]["dropped"].as_array().unwrap().len()), (&json!(1), 4));
        m.supervisor(["install", "short", "--yes"]).exits(2).says("source.sha is not a commit id");
        m.supervisor(["install", "absent", "--yes"]).exits(2).says("no catalogue lists it");
        m.supervisor(INSTALL).ok();
    });
}

#[test]
fn a_commit_that_is_not_what_its_row_says_installs_nothing() {
    bare_machine(|m| {
        let mut catalogue = catalogue(m);
        let listed = catalogue.rows[0].clone();
        // A commit of the package, with one more entry that no ordinary git command would make.
        let forged = |catalogue: &Catalogue, entry: &str| {
            catalogue.sh(&format!(
                r#"blob=$(printf /etc/passwd | git hash-object -w --stdin); tree=$(printf "100644 blob $blob\tx\n" | git mktree)
                for _ in 1 2 3 4 5 6 7 8 9; do bomb=$(for n in $(seq 10); do printf "040000 tree ${{bomb:-$tree}}\t$n\n"; done | git mktree); done
                root=$({{ git ls-tree HEAD:managers/steady; printf "{entry}\n"; }} | git mktree --missing)
                commit=$(git commit-tree -m Forged $root); git branch -f forged $commit; echo $commit"#
            ))
        };
        for (entry, says) in [
            (r"120000 blob $blob\tREADME.md", "leaves the package"),
            (r"040000 tree $tree\t..", "leaves the package"),
            (r"160000 commit $(git rev-parse HEAD)\tlib", "submodule"),
            (r"040000 tree $bomb\tmany", "past the limit of 50000"),
        ] {
            (catalogue.rows[0]["source"]["sha"], catalogue.rows[0]["source"]["path"]) =
                (json!(forged(&catalogue, entry)), json!("."));
            catalogue.write_index();
            m.supervisor(INSTALL).exits(2).says(says);
        }
        for (pointer, value, status, says) in [
            ("/version", "2.0.0", 2, "the catalogue lists steady 2.0.0"),
            ("/source/path", "managers/none", 1, "has no directory"),
            ("/source/sha", &"1".repeat(40), 1, "has no commit"),
        ] {
            catalogue.rows[0] = listed.clone();
            *catalogue.rows[0].pointer_mut(pointer).unwrap() = json!(value);
            catalogue.write_index();
            m.supervisor(INSTALL).exits(status).says(says);
        }
        assert_eq!((instances(m).len(), stored(m)), (0, vec![]));
    });
}

#[test]
fn an_id_in_two_catalogues_must_be_chosen() {
    bare_machine(|m| {
        let (first, mut second) = (catalogue(m), Catalogue::new(m, "second"));
        second.publish(&m.package("steady").set("version", json!("9.0.0")).write());
        m.supervisor(["catalogue", "add", &format!("file://{}/", second.url())]).ok();
        m.supervisor(INSTALL).exits(2).says(first.url()).says(second.url());
        m.supervisor(INSTALL).args(["--catalogue", first.url()]).ok();
        m.supervisor(["upgrade", "steady", "--yes"]).ok().says("up to date, at steady 1.0.0");
        m.supervisor(["catalogue", "remove", second.url()]).ok();
        assert_eq!(m.supervisor(["catalogue", "list", "--json"]).ok().json().as_array().unwrap().len(), 1);
    });
}

#[test]
fn the_public_catalogue_is_the_default() {
    bare_machine(|m| {
        let mut stand_in = Catalogue::new(m, "stand-in");
        stand_in.publish(&m.package("steady").write());
        // Git rewrites the address before it connects, so only the stand-in is read. Its row points at this machine.
        m.sh("git config --global url.$HOME/stand-in.insteadOf https://github.com/untilled/aumos-catalogue").ok();
        m.supervisor(INSTALL)
            .exits(2)
            .says("the public one is fetched")
            .says("neither https nor of its catalogue's own kind");
        stand_in.rows[0]["source"]["url"] = json!("https://github.com/untilled/aumos-catalogue");
        stand_in.write_index();
        m.supervisor(INSTALL).ok().says("according to https://github.com/untilled/aumos-catalogue");
    });
}

#[test]
fn a_data_source_installs_from_a_catalogue_unless_it_is_withdrawn() {
    bare_machine(|m| {
        let catalogue = catalogue(m);
        let source = json!({
            "spec": "SourceSpec/1", "id": "filings", "version": "1.0.0", "vendor": "filings",
            "hosts": ["data.example.com"], "endpoints": [{ "host": "data.example.com", "path": "/latest" }],
        });
        catalogue.write("sources/filings/source.json", source.to_string());
        let row = catalogue.row("filings", &json!("1.0.0"), "sources/filings");
        catalogue.write(".aumos/sources.json", json!({ "sources": [row] }).to_string());
        catalogue.withdraw(json!([{ "id": "filings", "action": "block", "reason": "Wrong host." }]));
        m.supervisor(["source", "install", "filings"]).exits(1).says("filings 1.0.0 has been withdrawn");
        catalogue.withdraw(json!([]));
        m.supervisor(["source", "install", "filings"]).ok();
        m.supervisor(["source", "list"]).ok().says("filings");
    });
}
