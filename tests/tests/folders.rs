//! The `files_*` and `fund_files_*` tools, and how long each folder lasts.

mod recipes_support;

use aumos_tests::{Run, machine};
use recipes_support::{Agent, manager};
use serde_json::json;
use sha2::{Digest, Sha256};

const REFERENCE: [&str; 2] = ["--runtime", "reference"];

#[test]
fn each_tool_does_what_it_says_and_refuses_by_code() {
    machine(|m| {
        manager(m, "one").install(&REFERENCE);
        let mut agent = Agent::start(m, "one");
        let hash = hex::encode(Sha256::digest("한"));
        let written = agent.ok("files_write", json!({"path": "./a//kr:1.json", "content": "한", "expectedHash": null}));
        assert_eq!(written, json!({"path": "a/kr:1.json", "hash": hash}));
        let read = agent.call("files_read", json!({"path": "a/kr:1.json"}));
        assert!(
            read["data"] == json!({"path": "a/kr:1.json", "hash": hash, "content": "한"})
                && read["evidenceId"].is_string(),
            "{read}"
        );
        assert_eq!(
            agent.ok("files_list", json!({"path": "a"}))["entries"],
            json!([{"path": "a/kr:1.json", "kind": "file", "size": 3, "hash": hash}])
        );

        for stale in [json!(null), json!("0".repeat(64))] {
            agent.refused(
                "files_write",
                json!({"path": "a/kr:1.json", "content": "", "expectedHash": stale}),
                "revision-conflict",
            );
        }
        agent.ok("files_write", json!({"path": "a/kr:1.json", "content": "2", "expectedHash": hash}));
        assert_eq!(agent.read("a/kr:1.json"), "2");
        let files =
            json!([{"path": "b", "content": ""}, {"path": "a/kr:1.json", "content": "3", "expectedHash": hash}]);
        agent.refused("files_write_many", json!({"files": files}), "revision-conflict");
        agent
            .ok("files_write_many", json!({"files": [{"path": "c/1", "content": ""}, {"path": "c/2", "content": ""}]}));
        agent.ok("files_mkdir", json!({"path": "d/e"}));
        agent.ok("files_move", json!({"from": "c", "to": "d/e/f"}));
        assert_eq!(agent.files(), ["a/kr:1.json", "d/e/f/1", "d/e/f/2"]);
        agent.refused("files_remove", json!({"path": "d"}), "invalid-path");
        agent.ok("files_remove", json!({"path": "d", "recursive": true}));
        agent.refused("files_read", json!({"path": "d/e/f/1"}), "not-found");

        for path in ["../tasks.db", "/etc/passwd", "a/../../staging/intent", "", "a"] {
            agent.refused("files_write", json!({"path": path, "content": ""}), "invalid-path");
        }
        agent.refused("files_write", json!({"path": "big", "content": "x".repeat((16 << 20) + 1)}), "limit-exceeded");
        assert_eq!(agent.files(), ["a/kr:1.json"]);
        agent.end();
    });
}

#[test]
fn a_folder_outlives_its_run_only_if_the_manifest_says_so_and_a_replay_sees_neither_folder() {
    machine(|m| {
        manager(m, "lasting").install(&REFERENCE);
        manager(m, "brief").set("memory", json!({"persistent": false})).install(&REFERENCE);
        for (instance, kept) in [("lasting", 1), ("brief", 0)] {
            let mut agent = Agent::start(m, instance);
            assert!(agent.files().is_empty());
            agent.write("note", instance);
            agent.ok("fund_files_write", json!({"path": instance, "content": "shared"}));
            agent.end();
            assert_eq!(m.sh("find .aumos/instances -name note | wc -l").ok().stdout.trim(), "1");
            let mut agent = Agent::start(m, instance);
            assert_eq!(agent.files().len(), kept);
            assert_eq!(agent.ok("fund_files_read", json!({"path": "lasting"}))["content"], "shared");
            agent.end();
        }

        let mut replay = Agent::start_with(m, &["lasting", "--replay", "--as-of", "2026-01-01"], "true");
        assert!(replay.files().is_empty() && replay.ok("fund_files_list", json!({}))["entries"] == json!([]));
        replay.write("note", "replayed");
        replay.ok("fund_files_write", json!({"path": "lasting", "content": "replayed"}));
        replay.end();
        m.sh("grep -r replayed .aumos/instances .aumos/portfolios").exits(1);
    });
}

#[test]
fn a_run_that_uses_no_folder_makes_none_and_leases_one_account() {
    aumos_tests::Options::accounts(1).run(|m| {
        manager(m, "one").install(&REFERENCE);
        m.supervisor(["run", "one", "--", "true"]).ok();
        assert_eq!(m.sh("find .aumos -name files -o -name staging -o -name tasks.db -o -name recipes").ok().stdout, "");
    });
}
