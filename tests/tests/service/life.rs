//! The service as a process: starting, stopping, dying, being replaced, and keeping house.

use std::fs;
use std::process::Command;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Options, Run, machine, paths, wait_proposal, wait_until};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::*;

/// A service whose one run, of `busy` on the real claude, is in the middle of a shell command.
fn service_at_work<'m>(m: &'m Machine, model: &Model) -> Service<'m> {
    scheduled(m, "busy").install(&["--runtime", "claude"]);
    sleep_through_three_ticks(m);
    let service = Service::with_model(m, model);
    await_stalled(m, 1);
    service
}

#[test]
fn sigterm_ends_the_runs_in_order_and_their_wakes_stay_owed() {
    machine(|m| {
        let model = Model::start(stalling());
        let service = service_at_work(m, &model);
        m.supervisor(["serve"]).exits(4).says(&format!("as process {}", service.child.id()));
        m.supervisor(["run", "busy"]).exits(4);
        m.supervisor(["journal", "verify"]).ok();
        assert_eq!(status_of(m, "busy")["state"], "running");

        assert_eq!(service.end(Signal::SIGTERM), Some(0));
        assert_eq!(m.processes().len(), 2, "{:#?}", m.processes());
        await_outcomes(m, "busy", &["cancelled"]);

        model.set_script(deciding());
        let _service = Service::with_model(m, &model);
        await_outcomes(m, "busy", &["cancelled", "decided"]);
    });
}

#[test]
fn a_killed_service_leaves_no_run_behind_and_the_next_one_makes_it_up() {
    machine(|m| {
        let model = Model::start(stalling());
        service_at_work(m, &model).end(Signal::SIGKILL);
        model.set_script(deciding());
        let stalled: Vec<u32> = m.run_processes().iter().map(|process| process.pid).collect();
        let _service = Service::with_model(m, &model);
        wait_until("the wake is made up", || runs(m, "busy").len() == 2);
        await_outcomes(m, "busy", &["cancelled", "decided"]);
        assert!(m.processes().iter().all(|process| !stalled.contains(&process.pid)));
    });
}

#[test]
fn a_run_sealed_just_before_the_service_was_killed_is_not_made_again() {
    machine(|m| {
        // The agent is given a few seconds after its judgement, and this one takes them.
        let model = Model::start([deciding(), stalling()].concat());
        service_at_work(m, &model).end(Signal::SIGKILL);
        let service = Service::with_model(m, &model);
        await_outcomes(m, "busy", &["decided"]);
        service.catch_up();
        assert_eq!((runs(m, "busy").len(), service.logged("run started").len()), (1, 1));
    });
}

#[test]
fn no_more_run_at_once_than_allowed_and_one_that_a_person_cancels_stays_cancelled() {
    machine(|m| {
        for id in ["a", "b", "c"] {
            scheduled(m, id).install(&["--runtime", "claude"]);
        }
        sleep_through_three_ticks(m);
        m.write(".aumos/service.toml", "max_runs = 2");
        let model = Model::start(stalling());
        let service = Service::with_model(m, &model);
        await_stalled(m, 2);
        let started = service.logged("run started");
        assert_eq!(started.len(), 2);

        m.supervisor(["runs", "cancel", started[0]["run_id"].as_str().unwrap()]).ok();
        service.await_logged("run started", 3);
        let cancelled = started[0]["instance"].as_str().unwrap();
        await_outcomes(m, cancelled, &["cancelled"]);
        assert_eq!(
            ["a", "b", "c"].map(|id| service
                .logged("run started")
                .iter()
                .filter(|line| line["instance"] == id)
                .count()),
            [1; 3]
        );
        assert!(
            status_of(m, cancelled)["nextWake"]["at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap()
                > jiff::Timestamp::now()
        );
    });
}

#[test]
fn node_and_the_cli_are_found_in_the_home_with_no_path_at_all() {
    machine(|m| {
        fs::remove_file("/usr/local/bin/claude").unwrap();
        let (claude, nvm) =
            (m.make_folder(".local/bin").join("claude"), m.make_folder(".nvm/versions/node").join("v24.0.0"));
        std::os::unix::fs::symlink(paths::claude(), claude).unwrap();
        std::os::unix::fs::symlink(paths::node(24).ancestors().nth(2).unwrap(), nvm).unwrap();
        scheduled(m, "daily").install(&["--runtime", "claude"]);
        sleep_through_three_ticks(m);

        let model = Model::start([Step::shell("node --version"), Step::gateway("decision_submit", wait_proposal())]);
        let mut serve = Service::command_with_model(m, &model);
        serve.env_remove("PATH");
        let _service = Service::from(m, serve);
        await_outcomes(m, "daily", &["decided"]);
        assert!(model.output("0").starts_with("v24."));
    });
}

#[test]
fn a_new_release_takes_over_in_the_same_process() {
    machine(|m| {
        let service = Service::start(m);
        let replace = "cd /usr/local/bin; cp aumos-supervisor new; mv new aumos-supervisor";
        Command::new("sh").args(["-ec", replace]).ok();
        service.await_logged("service started", 2);
        assert_eq!(status(m)["service"]["pid"], service.child.id());
        assert_eq!(
            fs::read_link(format!("/proc/{}/exe", service.child.id())).unwrap(),
            *"/usr/local/bin/aumos-supervisor"
        );
        service.catch_up();
    });
}

#[test]
fn old_transcripts_are_pruned_and_the_journal_is_not() {
    machine(|m| {
        m.package("talker").install(&["--runtime", "reference"]);
        let [old, recent] = [91, 89].map(|days| {
            let run =
                m.supervisor(["run", "talker", "--json", "--", "sh", "-c", "echo said; echo also >&2"]).ok().json();
            let folder = m.state().join("runs").join(run["runId"].as_str().unwrap());
            m.write(folder.join("transcript.jsonl"), "{}\n");
            m.sh(&format!("touch -d '{days} days ago' {}/*", folder.display())).ok();
            folder
        });
        let journal = m.supervisor(["journal", "export"]).ok().stdout;

        Service::start(m).await_logged("old transcripts pruned", 1);
        for file in ["transcript.jsonl", "stdout.log", "stderr.log"] {
            assert_eq!([&old, &recent].map(|folder| folder.join(file).exists()), [false, true], "{file}");
        }
        assert!(old.join("invocation.json").exists());
        assert_eq!(m.supervisor(["journal", "export"]).ok().stdout, journal);
        m.supervisor(["runs", "show"]).arg(old.file_name().unwrap()).ok().says("no-proposal");
    });
}

#[test]
fn a_machine_with_no_run_account_is_told_so_at_once() {
    Options::accounts(0).run(|m| {
        m.supervisor(["serve"]).exits(3).says("aumos-setup install");
        m.setup(&["install", "--service"]).exits(1).says("needs systemd");
        assert!(!fs::exists("/etc/aumos").unwrap());
    });
}

/// A service that is finishing a task of `batch` whose item takes `seconds`.
fn service_finishing_a_task(m: &Machine, seconds: u32) -> Service<'_> {
    let recipe = format!("setTimeout(() => console.log(JSON.stringify({{ok: true, output: 'late'}})), {seconds}e3);");
    let package = m.package("batch").capabilities(&[
        "research:prepare",
        "research:read",
        "manager-memory:read",
        "manager-memory:write",
    ]);
    package.set("memory", json!({"persistent": true})).recipe("slow", &recipe).install(&["--runtime", "reference"]);
    let task = json!({"recipeId": "slow", "items": [{"id": "one"}], "parameters": {}, "outputPath": "out"});
    m.supervisor(["run", "batch", "--", "aumos-supervisor", "call", "task_start", &task.to_string()]).ok();
    let service = Service::start(m);
    service.await_logged("tasks resumed", 1);
    service
}

#[test]
fn a_task_that_a_run_left_is_finished_with_no_agent() {
    machine(|m| {
        service_finishing_a_task(m, 2).await_logged("tasks finished", 1);
        m.sh("find .aumos/instances -name one.json -exec cat {} +").ok().says("late");
        assert_eq!(runs(m, "batch").len(), 1);
    });
}

#[test]
fn a_task_gives_way_to_a_wake_and_to_a_stop() {
    machine(|m| {
        let service = service_finishing_a_task(m, 25);
        m.supervisor(["event", "news", "Now.", "--instance", "batch"]).ok();
        await_outcomes(m, "batch", &["no-proposal", "decided"]);
        service.await_logged("tasks resumed", 2);
        assert_eq!((service.logged("tasks paused").len(), service.logged("tasks finished").len()), (1, 0));
        assert_eq!(service.end(Signal::SIGTERM), Some(0));
        wait_until("its recipes have ended", || m.run_processes().is_empty());
    });
}
