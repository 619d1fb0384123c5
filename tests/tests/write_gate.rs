//! Promise P6: nothing lands on a validated path unjudged, and the judge is the installed recipe.

mod recipes_support;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, PackageBuilder, Run, machine, wait_proposal};
use recipes_support::{Agent, manager, numbered, override_policy, recipe, refuses, task};
use serde_json::{Value, json};

const REFUSED: &str = "validation-refused";

/// `bad` is refused in `state/*.json`, and `ugly` anywhere below `state`.
fn guarded(m: &Machine) -> PackageBuilder<'_> {
    manager(m, "guarded")
        .recipe("no-bad", &refuses("bad"))
        .recipe("no-ugly", &refuses("ugly"))
        .recipe("echo", &recipe("answer(request.itemId)"))
        .set("validates", json!({"no-bad": ["state/*.json"], "no-ugly": ["state/**"], "undeclared": ["**"]}))
}

#[test]
fn a_write_a_batch_a_move_a_directory_move_and_a_task_s_answers_are_all_judged() {
    machine(|m| {
        guarded(m).install(&["--runtime", "reference"]);
        let mut agent = Agent::start(m, "guarded");
        for path in ["state/x.json", "./state/x.json", "state//x.json", "a/../state/x.json", "state/x.json/."] {
            let said = agent.refused("files_write", json!({"path": path, "content": "bad"}), REFUSED);
            assert_eq!(said, "recipe `no-bad` refused state/x.json: state/x.json holds bad");
        }
        agent.refused("files_write", json!({"path": "state/x.json", "content": "ugly"}), REFUSED);

        let batch = |last: &str| {
            (0..10)
                .map(|n| json!({"path": format!("state/{n}.json"), "content": if n == 9 { last } else { "" }}))
                .collect::<Value>()
        };
        agent.refused("files_write_many", json!({"files": batch("bad")}), REFUSED);
        agent.write("drafts/x.json", "bad");
        agent.refused("files_move", json!({"from": "drafts/x.json", "to": "state/x.json"}), REFUSED);
        agent.refused("files_move", json!({"from": "drafts", "to": "state"}), REFUSED);
        assert_eq!(agent.files(), ["drafts/x.json"]);

        // What passes as state/deep/x.json is judged again when it becomes state/x.json.
        agent.ok("files_move", json!({"from": "drafts", "to": "state/deep"}));
        agent.refused("files_move", json!({"from": "state/deep/x.json", "to": "state/x.json"}), REFUSED);
        agent.ok("files_write_many", json!({"files": batch("good")}));

        let id =
            agent.ok("task_start", task("echo", &[numbered(7), vec!["bad".into()]].concat(), "state"))["taskRunId"]
                .take();
        let status = agent.finish_task(&id);
        assert!(status["counts"]["done"] == 7 && status["failures"][0]["reason"] == "not-written", "{status}");
        agent.refused("files_read", json!({"path": "state/bad.json"}), "not-found");

        // An answer that is cached from an unguarded folder is judged like a new one.
        for (folder, state) in [("elsewhere", "completed"), ("state", "failed")] {
            let id = agent.ok("task_start", task("echo", &["bad"], folder))["taskRunId"].take();
            assert_eq!(agent.finish_task(&id)["state"], state);
        }
        agent.end();
    });
}

#[test]
fn a_checker_that_crashes_hangs_is_missing_or_says_no_refuses() {
    machine(|m| {
        let source = recipe(
            "import('../lib/nothing.mjs').then(() => ({
              throws() { throw new Error('the checker is broken'); },
              aborts() { process.abort(); },
              hangs() { setInterval(() => {}, 1000); },
              'says-no'() { console.log(JSON.stringify({ ok: false, failure: 'no' })); },
              echoes() { console.log(JSON.stringify(request)); process.exit(1); },
            })[request.path]?.());",
        );
        let package = manager(m, "broken")
            .recipe("check", &source)
            .recipe("typo", "import {")
            .recipe("gone", "")
            .file("lib/nothing.mjs", "");
        let package = package.edit(|manifest| manifest["recipes"][2]["entrypoint"] = "recipes/elsewhere.mjs".into());
        package
            .set("validates", json!({"check": ["*"], "typo": ["typo/*"], "gone": ["gone/*"]}))
            .install(&["--runtime", "reference"]);
        override_policy(m, "[limits]\nseconds = 5");
        let mut agent = Agent::start(m, "broken");
        for (path, said) in [
            ("throws", "the checker is broken"),
            ("aborts", "was ended by SIG"),
            ("hangs", "5 s"),
            ("says-no", "\"failure\":\"no\""),
            ("typo/x", "SyntaxError"),
            ("gone/x", "names no file"),
            ("echoes", "\"path\":\"echoes\",\"content\":\"\u{feff}한\\r\\n\\u0000\"}"),
        ] {
            let refusal = agent.refused("files_write", json!({"path": path, "content": "\u{feff}한\r\n\0"}), REFUSED);
            assert!(refusal.contains(said), "{refusal}");
        }
        agent.write("fine", "");
        assert_eq!(agent.files(), ["fine"]);
        agent.end();
    });
}

#[test]
fn an_agent_that_rewrites_the_checker_or_writes_from_its_shell_changes_nothing() {
    machine(|m| {
        let directory = guarded(m).install(&["--runtime", "reference"]);
        let mut agent = Agent::start(m, "guarded");
        agent.write("state/x.json", "good");
        agent.end();
        let file = m.sh("ls \"$PWD\"/.aumos/instances/*/files/state/x.json").ok().stdout;
        // The directory that it was installed from is no longer the package either.
        m.write(directory.join("recipes/no-bad.mjs"), "");

        let tampering = format!(
            ": > recipes/no-bad.mjs && mkdir state && echo bad > state/x.json && [ -z \"$AUMOS_MANAGER_STORE\" ] || exit 1
            echo bad > '{}' && exit 1
            for slot in 1 2 3 4; do : > /var/lib/aumos/slots/$slot/package/recipes/no-bad.mjs && written=$((written + 1)); done
            [ \"$written\" = 1 ] || exit 1",
            file.trim()
        );
        let mut agent = Agent::start_with(m, &["guarded"], &tampering);
        for _ in 0..2 {
            agent.refused("files_write", json!({"path": "state/x.json", "content": "bad"}), REFUSED);
        }
        assert_eq!(agent.read("state/x.json"), "good");
        agent.end();
    });
}

#[test]
fn validate_gives_an_author_the_real_gate_s_verdict() {
    machine(|m| {
        guarded(m).write();
        let validate = |path: &str, content: &[u8]| {
            m.write("draft.json", content);
            m.supervisor(["validate", "packages/guarded", path, "--file", "draft.json"])
        };
        validate("state/x.json", b"good").ok().says("accepted by no-bad, no-ugly");
        validate("notes.md", b"bad").ok().says("no recipe stands in front");
        validate("state/x.json", b"\xff\xfeb\0a\0d\0").exits(1).says("state/x.json holds bad");
        let report = validate("./state/a/b", b"ugly").arg("--json").exits(1).json();
        let refusal = json!({"recipeId": "no-ugly", "printed": "state/a/b holds ugly"});
        assert_eq!(
            report,
            json!({"schema": 1, "path": "state/a/b", "accepted": false, "recipes": ["no-ugly"], "refusal": refusal})
        );
        validate("../x", b"").exits(2).says("leaves the folder");
        validate("x", b"caf\xe9").exits(2).says("UTF-8");
    });
}

#[test]
fn claude_starts_a_task_polls_it_reads_an_answer_has_a_write_refused_and_corrects_it() {
    machine(|m| {
        guarded(m).install(&["--runtime", "claude"]);
        let as_of = jiff::Timestamp::now().strftime("%Y-%m-%dT%H:%M:%S%.3fZ").to_string();
        let call = |tool: &str, mut arguments: Value| {
            arguments["asOf"] = as_of.as_str().into();
            Step::gateway(tool, arguments)
        };
        // The script cannot know the task's id, so the agent waits at a shell until the test has filled it in.
        let pause = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let pause_url = format!("http://{}", pause.local_addr().unwrap());
        let wait = Step::shell("curl --silent $PAUSE_URL; true");
        let opening = [call("task_start", task("echo", &numbered(8), "out")), wait];
        let model = Model::start(opening.clone());
        let mut run = m.supervisor(["run", "guarded", "--json", "--as-of", &as_of, "--pass-env", "ANTHROPIC_BASE_URL"]);
        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-for-the-scripted-model\n").exits(0);
        run.args(["--pass-env", "PAUSE_URL"]).env("PAUSE_URL", pause_url);
        let run = run.env("ANTHROPIC_BASE_URL", model.url()).start();

        pause.set_nonblocking(true).unwrap();
        let mut waiting = None;
        aumos_tests::wait_until("the agent waits", || {
            waiting = pause.accept().ok();
            waiting.is_some()
        });
        let started: Value = serde_json::from_str(model.output("0").lines().next().unwrap()).unwrap();
        let rest = [
            call("task_get", json!({"taskRunId": started["data"]["taskRunId"], "waitSeconds": 45})),
            call("files_read", json!({"path": "out/kr:000003.json"})),
            call("files_write", json!({"path": "state/x.json", "content": "bad"})),
            call("files_write", json!({"path": "state/x.json", "content": "good"})),
            call("decision_submit", wait_proposal()),
        ];
        model.set_script([&opening[..], &rest].concat());
        drop(waiting);

        assert_eq!(aumos_tests::Finished::of(run).exits(0).json()["outcome"], "decided");
        for (step, seen) in [
            ("2", "\"state\":\"completed\""),
            ("3", "\\\"kr:000003\\\""),
            ("4", "state/x.json holds bad"),
            ("5", "\"hash\""),
        ] {
            assert!(model.output(step).contains(seen), "step {step}: {}", model.output(step));
        }
        assert_eq!(m.sh("cat .aumos/instances/*/files/state/x.json").ok().stdout, "good");
    });
}
