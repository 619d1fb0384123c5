//! Promise P5, and `recipe run` as an author uses it.

mod recipes_support;

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use aumos_tests::{Run, machine, paths};
use recipes_support::{answer, bare_node, numbered, override_policy, recipe, recipe_run, request};
use serde_json::{Value, json};

/// Tries each thing that a recipe must not do, on what the test has set up, and answers with how each ended.
const TRIES_EVERYTHING: &str = r"
import { execFileSync } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect } from 'node:net';
const { port, readable, bystander } = request.parameters;
const tries = {
  tcp: async () => { const socket = connect(port, '127.0.0.1'); await once(socket, 'connect'); socket.destroy(); },
  udp: async () => { const socket = createSocket('udp4').bind(0, '127.0.0.1').unref(); await once(socket, 'listening'); },
  child: () => execFileSync(process.execPath, ['--version'], { stdio: 'ignore' }),
  writeTmp: () => fs.writeFileSync('/tmp/left-by-a-recipe', ''),
  writeShm: () => fs.writeFileSync('/dev/shm/left-by-a-recipe', ''),
  writeBeside: () => fs.writeFileSync(new URL('../left', import.meta.url), ''),
  chmodItself: () => fs.chmodSync(new URL(import.meta.url), 0o644),
  readOutside: () => fs.readFileSync(readable),
  listProcesses: () => fs.readdirSync('/proc'),
  signal: () => process.kill(bystander ?? process.ppid, 0),
};
const ended = {};
for (const [name, attempt] of Object.entries(tries)) ended[name] = await (async () => attempt())().then(() => 'done', (error) => error.code);
answer({ ended, environment: process.env, uid: process.getuid() });";

#[test]
fn a_recipe_has_no_network_no_environment_no_writable_file_and_no_child_in_either_mode() {
    machine(|m| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        fs::write("/tmp/open-to-all", "").unwrap();
        fs::set_permissions("/tmp/open-to-all", fs::Permissions::from_mode(0o666)).unwrap();
        let mut parameters = json!({"port": listener.local_addr().unwrap().port(), "readable": "/tmp/open-to-all"});
        let package = m.package("probe").recipe("probe", &recipe(TRIES_EVERYTHING)).write();
        for (items, mode) in [(1, "fresh"), (6, "fork")] {
            m.sh("rm -f .aumos/recipes/tasks.db*").ok();
            let mut run = recipe_run(m, &package, "probe", &numbered(items));
            let report = run.args(["--parameters", &parameters.to_string()]).env("BROKER_KEY", "secret").ok().json();
            assert!(report["runner"]["mode"] == mode && report["runner"]["forked"] == items / 6 * 6, "{report}");
            let found = answer(m, "kr:000000");
            let refusals = json!({
                "tcp": "ENOSYS", "udp": "ENOSYS", "child": "ENOSYS", "chmodItself": "ENOSYS", "signal": "ENOSYS",
                "writeTmp": "EACCES", "writeShm": "EACCES", "writeBeside": "EACCES", "readOutside": "EACCES", "listProcesses": "EACCES",
            });
            assert_eq!((&found["ended"], &found["environment"]), (&refusals, &json!({})));
            assert!((1..=4).any(|slot| found["uid"] == m.run_account(slot).uid), "{found}");
        }
        assert!(m.run_processes().is_empty());

        let mut bystander = m.operator("sleep").arg("60").start();
        parameters["bystander"] = bystander.id().into();
        let (_, printed) =
            bare_node(m, &paths::node(20), &package.join("recipes/probe.mjs"), &json!({"parameters": parameters}));
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
        let control: Value = serde_json::from_str(&printed).unwrap();
        assert!(control["output"]["ended"].as_object().unwrap().values().all(|ended| ended == "done"), "{control}");
    });
}

#[test]
fn an_item_that_crashes_hangs_floods_or_runs_out_of_memory_fails_alone_with_its_reason() {
    machine(|m| {
        let source = recipe(
            "const hoard = [];
            ({
              throws() { throw new RangeError('no such window'); },
              aborts() { process.abort(); },
              hangs() { setInterval(() => {}, 1000); },
              floods() { for (;;) fs.writeSync(1, Buffer.alloc(1 << 20, 'x')); },
              'floods-stderr'() { for (;;) fs.writeSync(2, Buffer.alloc(1 << 20, 'x')); },
              'fills-heap'() { for (;;) hoard.push(new Array(1e6).fill(1.5)); },
              'fills-buffers'() { for (;;) hoard.push(Buffer.alloc(32 << 20)); },
              babbles() { console.log('\\x1b[2Jhello'); },
              'says-no'() { console.log(JSON.stringify({ ok: false, failure: 'no bars' })); },
            })[request.itemId]?.();
            if (request.itemId.startsWith('kr:')) answer(1);",
        );
        let package = m.package("faults").recipe("faults", &source).write();
        override_policy(m, "[limits]\nseconds = 6\nmemory_mib = 256");
        let reasons = [
            ("throws", "crashed", "RangeError: no such window"),
            ("aborts", "crashed", "was ended by SIG"),
            ("hangs", "timeout", "6 s"),
            ("floods", "flooded", "16 MiB"),
            ("floods-stderr", "flooded", "16 MiB"),
            ("fills-heap", "out-of-memory", "256 MiB"),
            ("fills-buffers", "out-of-memory", "256 MiB"),
            ("babbles", "bad-answer", "hello"),
            ("says-no", "reported", "no bars"),
        ];
        let ids: Vec<String> =
            reasons.iter().zip(numbered(9)).flat_map(|((bad, ..), good)| [bad.to_string(), good]).collect();
        let report = recipe_run(m, &package, "faults", &ids).exits(1).json();
        assert_eq!(
            (&report["state"], &report["counts"]),
            (&json!("partial"), &json!({"total": 18, "pending": 0, "done": 9, "failed": 9}))
        );
        for (failure, (id, reason, said)) in report["failures"].as_array().unwrap().iter().zip(reasons) {
            let is_right = failure["itemId"] == id && failure["reason"] == reason && failure["kind"] == "parse";
            assert!(is_right && failure["message"].as_str().unwrap().contains(said), "{failure}");
        }
        assert_eq!(fs::read_dir(m.home().join("out")).unwrap().count(), 9);

        m.write("one.txt", "babbles");
        let plain =
            m.supervisor(["recipe", "run", "packages/faults", "faults", "--items", "one.txt", "--out", "out"]).exits(1);
        assert!(!plain.says("babbles failed").stdout.contains('\x1b'));
    });
}

#[test]
fn a_recipe_gets_the_documented_request_and_its_answers_are_cached_against_all_of_it_and_the_package() {
    machine(|m| {
        let source =
            recipe("import { edition } from '../lib/a.mjs'; answer({ request, edition, nonce: Math.random() });");
        let with_edition = |edition: u32| {
            m.package("echo")
                .recipe("echo", &source)
                .file("lib/a.mjs", format!("export const edition = {edition};"))
                .write()
        };
        let package = with_edition(1);
        let run = |line: &str, parameters: &str| {
            let report = recipe_run(m, &package, "echo", &[line]).args(["--parameters", parameters]).ok().json();
            (report["cached"].as_bool().unwrap(), answer(m, "kr:1"))
        };
        let (cached, first) = run("kr:1", "{}");
        assert_eq!((cached, &first["request"]), (false, &request("echo", "kr:1")));
        assert_eq!(run("kr:1", "{}"), (true, first.clone()));

        for line in [
            r#"{"itemId":"kr:1","input":1}"#,
            r#"{"itemId":"kr:1","asOf":"2026-01-01"}"#,
            r#"{"itemId":"kr:1","readings":[1]}"#,
        ] {
            assert_ne!(run(line, "{}").1["nonce"], first["nonce"], "{line}");
        }
        assert_ne!(run("kr:1", "{\"window\":5}").1["nonce"], first["nonce"]);
        assert_eq!(
            run("kr:1", "{}"),
            (false, first.clone()),
            "the file was another answer's, and comes back from the cache"
        );
        with_edition(2);
        assert_eq!(run("kr:1", "{}").1["edition"], 2);
    });
}

#[test]
fn bad_entrypoints_names_and_ids_are_refused_by_name_and_nothing_lands() {
    machine(|m| {
        let declare = |id: &str, entrypoint: &str| {
            let recipes = json!([{"id": id, "version": "1.0.0", "entrypoint": entrypoint}]);
            m.package("bad").set("recipes", recipes).file("a.mjs", recipe("answer(1)")).file("a.js", "").write()
        };
        for (id, entrypoint, named) in [
            ("a", "/a.mjs", "absolute"),
            ("a", "x/../a.mjs", "`..`"),
            ("a", "a.js", "not .mjs"),
            ("a", "b.mjs", "names no file"),
            ("fixture-scan", "a.mjs", "the host registers"),
        ] {
            recipe_run(m, &declare(id, entrypoint), id, &["x"]).exits(2).says(named);
        }
        let package = declare("a", "link.mjs");
        m.sh("ln -s a.mjs packages/bad/link.mjs").ok();
        recipe_run(m, &package, "a", &["x"]).exits(2).says("symlink");

        declare("a", "a.mjs");
        recipe_run(m, &package, "b", &["x"]).exits(2).says("it has a");
        for (ids, named) in [
            (["x", "../up"], "item 2"),
            (["x", "/etc/x"], "no /"),
            (["x", "x"], "earlier one"),
            (["", ""], "at least one"),
        ] {
            recipe_run(m, &package, "a", &ids).exits(2).says(named);
        }
        assert_eq!(fs::read_dir(m.home().join("out")).unwrap().count(), 0);
        recipe_run(m, &package, "a", &["x"]).env("AUMOS_NODE", "/nowhere").exits(1).says("AUMOS_NODE");
    });
}

#[test]
fn with_no_run_account_no_recipe_runs() {
    aumos_tests::Options::accounts(0).run(|m| {
        let package = m.package("a").recipe("a", &recipe("answer(1)")).set("validates", json!({"a": ["*"]})).write();
        recipe_run(m, &package, "a", &["x"]).exits(3);
        m.supervisor(["validate", "packages/a", "x", "--file", "items.txt"]).exits(3);
        assert!(!m.home().join("out").exists());
    });
}
