//! `task_start`, `task_get` and `task_cancel`, across runs and crashes.

mod recipes_support;

use std::collections::BTreeMap;
use std::fs;

use aumos_tests::{Finished, Machine, Run, machine, wait_until};
use nix::sys::signal::Signal;
use recipes_support::{Agent, manager, numbered, recipe, task};
use serde_json::{Value, json};

/// No two computations give one answer, so an answer that is the same was not computed again.
fn slow() -> String {
    recipe(
        "setTimeout(answer, request.parameters.millis ?? 0, { id: request.itemId, asOf: request.asOf, nonce: Math.random() });",
    )
}

fn slow_task(items: usize, millis: u32) -> Value {
    let mut arguments = task("slow", &numbered(items), "out");
    arguments["parameters"] = json!({"millis": millis});
    arguments
}

fn answers_on_disk(m: &Machine) -> BTreeMap<String, String> {
    let instance = fs::read_dir(m.state().join("instances")).unwrap().next().unwrap().unwrap().path();
    let files = fs::read_dir(instance.join("files/out")).into_iter().flatten().flatten();
    files.map(|file| (file.file_name().display().to_string(), fs::read_to_string(file.path()).unwrap())).collect()
}

fn await_some(agent: &mut Agent, id: &Value) {
    wait_until("some items are done", || {
        agent.ok("task_get", json!({"taskRunId": id}))["counts"]["done"].as_u64() >= Some(3)
    });
}

#[test]
fn a_task_runs_under_an_account_of_its_own_and_answers_in_the_published_shapes() {
    machine(|m| {
        let source = recipe(
            "if (request.itemId === 'bad') console.log('{\"ok\":false,\"failure\":\"no bars\"}');
            else if (request.itemId === 'none') console.log('{\"ok\":true,\"empty\":true,\"reason\":\"unlisted\"}');
            else answer({ input: request.input, parameters: request.parameters, uid: process.getuid() });",
        );
        manager(m, "one").recipe("scan", &source).install(&["--runtime", "reference"]);
        let mut agent = Agent::start(m, "one");
        let items = json!([{"id": "kr:005930", "input": {"market": "XKRX"}}, {"id": "bad"}, {"id": "none"}]);
        let started = agent.ok(
            "task_start",
            json!({"recipeId": "scan", "items": items, "parameters": {"n": 2}, "outputPath": "./scan//a"}),
        );
        let status = agent.finish_task(&started["taskRunId"]);
        assert_eq!(
            (&status["state"], &status["outputPath"], &status["pendingItems"]),
            (&json!("partial"), &json!("scan/a"), &json!([]))
        );
        assert_eq!(status["counts"], json!({"total": 3, "pending": 0, "done": 2, "failed": 1}));
        assert_eq!(status["outputs"][0], json!({"itemId": "kr:005930", "path": "scan/a/kr:005930.json"}));
        assert_eq!(
            status["failures"],
            json!([{"itemId": "bad", "kind": "parse", "reason": "reported", "message": "no bars"}])
        );
        assert_eq!(agent.read("scan/a/none.json"), r#"{"empty":true,"reason":"unlisted"}"#);
        let found: Value = serde_json::from_str(&agent.read("scan/a/kr:005930.json")).unwrap();
        assert_eq!((&found["input"], &found["parameters"]), (&json!({"market": "XKRX"}), &json!({"n": 2})));

        agent.refused("task_start", task("other", &["a"], "x"), "unknown-recipe");
        agent.refused("task_start", task("scan", &["../../a"], "x"), "invalid-arguments");
        agent.refused("task_start", task("scan", &["a"], "../x"), "invalid-path");
        agent.refused("task_get", json!({"taskRunId": "task_0"}), "not-found");
        let agents_uid = m.account(agent.end()["account"].as_str().unwrap()).uid;
        assert!(found["uid"] != agents_uid && (1..=4).any(|slot| found["uid"] == m.run_account(slot).uid));
        assert!(m.run_processes().is_empty());
    });
}

#[test]
fn asking_again_gives_the_same_task_or_its_cached_answers_and_mends_a_missing_file() {
    machine(|m| {
        manager(m, "one").recipe("slow", &slow()).install(&["--runtime", "reference"]);
        let mut agent = Agent::start(m, "one");
        let id = agent.ok("task_start", slow_task(210, 0))["taskRunId"].take();
        assert_eq!(agent.ok("task_start", slow_task(210, 0))["taskRunId"], id);
        assert_eq!(agent.finish_task(&id)["runner"], json!({"mode": "fork", "forked": 210, "fresh": 0}));
        assert_eq!(agent.call("task_get", json!({"taskRunId": id}))["omitted"]["outputs"], 10);
        assert_eq!(agent.ok("task_get", json!({"taskRunId": id, "offset": 200}))["outputs"][9]["itemId"], "kr:000209");
        let again = agent.ok("task_start", slow_task(210, 0));
        assert_eq!(
            (&again["cached"], &again["status"], &again["counts"]["done"]),
            (&json!(true), &json!("completed"), &json!(210))
        );

        let before = answers_on_disk(m);
        agent.ok("files_remove", json!({"path": "out/kr:000001.json"}));
        agent.write("out/kr:000002.json", "edited");
        let mending = agent.ok("task_start", slow_task(210, 0));
        assert_eq!(
            (&mending["cached"], &agent.finish_task(&mending["taskRunId"])["fromCache"]),
            (&json!(false), &json!(210))
        );
        assert_eq!(answers_on_disk(m), before);

        let keyed = |items| json!({"recipeId": "slow", "items": task("", &numbered(items), "")["items"], "outputPath": "k", "idempotencyKey": "sweep"});
        let id = agent.ok("task_start", keyed(1))["taskRunId"].take();
        agent.ok("task_cancel", json!({"taskRunId": id}));
        assert_eq!(agent.ok("task_start", keyed(1))["taskRunId"], id);
        agent.refused("task_start", keyed(2), "invalid-arguments");
        agent.end();
    });
}

#[test]
fn cancelling_ends_the_items_at_once_and_the_next_task_runs() {
    machine(|m| {
        manager(m, "one").recipe("slow", &slow()).install(&["--runtime", "reference"]);
        let mut agent = Agent::start(m, "one");
        let [first, second, third] = [slow_task(8, 25_000), slow_task(9, 25_000), slow_task(2, 0)]
            .map(|task| agent.ok("task_start", task)["taskRunId"].take());
        wait_until("an item runs", || m.run_processes().iter().any(|process| process.command.contains("slow.mjs")));
        for (id, total) in [(second, 9), (first, 8)] {
            let status = agent.ok("task_cancel", json!({"taskRunId": id}));
            assert_eq!((&status["state"], &status["counts"]["pending"]), (&json!("cancelled"), &json!(total)));
        }
        assert_eq!(agent.finish_task(&third)["state"], "completed");
        assert_eq!(agent.ok("task_cancel", json!({"taskRunId": third}))["state"], "completed");
        wait_until("no item is left", || !m.run_processes().iter().any(|process| process.command.contains("slow.mjs")));
        agent.end();
    });
}

#[test]
fn a_task_survives_kill_9_and_a_run_s_end_and_computes_no_finished_item_again() {
    machine(|m| {
        manager(m, "one").recipe("slow", &slow()).install(&["--runtime", "reference"]);
        let items = 60 * std::thread::available_parallelism().unwrap().get().min(32);
        let mut agent = Agent::start(m, "one");
        let id = agent.ok("task_start", slow_task(items, 60))["taskRunId"].take();
        await_some(&mut agent, &id);
        m.signal(agent.supervisor.id(), Signal::SIGKILL);
        Finished::of(agent.supervisor);
        wait_until("the run's processes are gone", || m.run_processes().is_empty());
        let after_crash = answers_on_disk(m);

        // The next run carries on without being asked, and its end pauses the task again.
        let agent = Agent::start(m, "one");
        wait_until("more answers land", || answers_on_disk(m).len() > after_crash.len());
        agent.end();
        let after_pause = answers_on_disk(m);
        assert!(after_pause.len() < items && m.run_processes().is_empty());

        let resumed = m.supervisor(["recipe", "resume", "one", "--json"]).ok().json();
        assert_eq!((&resumed["tasks"][0]["taskRunId"], &resumed["tasks"][0]["state"]), (&id, &json!("completed")));
        let all = answers_on_disk(m);
        assert_eq!(all.len(), items);
        assert!(after_crash.iter().chain(&after_pause).all(|(name, content)| all[name] == *content));
        let first_as_of = resumed["tasks"][0]["asOf"].as_str().unwrap();
        assert!(all.values().all(|content| content.contains(first_as_of)));
        m.supervisor(["recipe", "resume", "one"]).ok().says("no unfinished task");
    });
}

#[test]
fn a_task_ends_with_its_run_where_the_folder_does_and_fails_when_the_package_has_changed() {
    machine(|m| {
        manager(m, "brief")
            .recipe("slow", &slow())
            .set("memory", json!({"persistent": false}))
            .install(&["--runtime", "reference"]);
        manager(m, "lasting").recipe("slow", &slow()).install(&["--runtime", "reference"]);
        let [brief, lasting] = ["brief", "lasting"].map(|instance| {
            let mut agent = Agent::start(m, instance);
            let id = agent.ok("task_start", slow_task(2, 25_000))["taskRunId"].take();
            agent.end();
            id
        });
        let mut agent = Agent::start(m, "brief");
        agent.refused("task_get", json!({"taskRunId": brief}), "not-found");
        agent.end();

        manager(m, "lasting").recipe("slow", &recipe("answer(2)")).set("version", json!("1.1.0")).write();
        m.supervisor(["upgrade", "lasting", "--yes"]).ok();
        let mut agent = Agent::start(m, "lasting");
        let status = agent.finish_task(&lasting);
        assert!(
            status["state"] == "failed" && status["error"].as_str().unwrap().contains("package has changed"),
            "{status}"
        );
        agent.end();
    });
}
