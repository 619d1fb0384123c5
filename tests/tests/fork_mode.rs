//! Fork mode gives up no isolation and no answer.

mod recipes_support;

use std::collections::BTreeSet;
use std::fs;

use aumos_tests::{Finished, Machine, Run, machine, paths, wait_until};
use nix::sys::signal::Signal;
use recipes_support::{answer, numbered, override_policy, recipe, recipe_run};
use serde_json::json;

/// How a recipe can tell that it was forked, so as to go wrong only then.
const IS_FORKED: &str = "const isForked = process.listenerCount('worker') > 0;";

#[test]
fn globals_module_state_random_numbers_and_descriptors_do_not_carry_to_the_next_item() {
    machine(|m| {
        let source = recipe(
            "import { randomBytes, randomUUID } from 'node:crypto';
            import { pid } from 'node:process';
            import { seen } from '../lib/state.mjs';
            seen.push(request.itemId);
            const carried = [seen.length, globalThis.mark ?? null, [].mark ?? null, fs.mark ?? null, process.env.MARK ?? null];
            globalThis.mark = Array.prototype.mark = fs.mark = process.env.MARK = request.itemId;
            const leftOpen = fs.openSync(new URL(import.meta.url), 'r');
            const own = [pid, Math.random(), randomUUID(), randomBytes(8).toString('hex')];
            answer({ carried, leftOpen, own });",
        );
        let package =
            m.package("state").recipe("state", &source).file("lib/state.mjs", "export const seen = [];").write();
        for major in paths::NODE_MAJORS {
            let ids: Vec<String> = (0..30).map(|number| format!("{major}-{number}")).collect();
            let report = recipe_run(m, &package, "state", &ids).env("AUMOS_NODE", paths::node(major)).ok().json();
            assert_eq!(report["runner"], json!({"mode": "fork", "forked": 30, "fresh": 0}));
            let answers: Vec<_> = ids.iter().map(|id| answer(m, id)).collect();
            assert!(
                answers.iter().all(|answer| answer["carried"] == json!([1, null, null, null, null])),
                "{answers:?}"
            );
            assert!(answers.iter().all(|answer| answer["leftOpen"] == answers[0]["leftOpen"]), "{answers:?}");
            let own: BTreeSet<String> = answers
                .iter()
                .flat_map(|answer| answer["own"].as_array().unwrap())
                .map(|value| value.to_string())
                .collect();
            assert_eq!(own.len(), 4 * ids.len());
        }
    });
}

#[test]
fn a_child_of_an_old_template_does_not_begin_by_collecting_the_whole_heap() {
    machine(|m| {
        // Only a full collection clears the reference. The first items wait until their template is old.
        let source = recipe(
            "const weak = new WeakRef({});
            const wait = Math.max(50, 10000 - 1000 * process.uptime());
            setTimeout(() => answer(weak.deref() === undefined ? 'collected' : 'kept'), wait);",
        );
        let (package, ids) = (m.package("old").recipe("old", &source).write(), numbered(8));
        assert_eq!(recipe_run(m, &package, "old", &ids).ok().json()["runner"]["forked"], 8);
        assert_eq!(ids.iter().map(|id| answer(m, id)).collect::<Vec<_>>(), ["kept"; 8]);
    });
}

/// What tells each open file of a process from every other: an inode, or an event descriptor's id.
fn open_files(pid: u32) -> BTreeSet<String> {
    let identity = |fd: fs::DirEntry| {
        let target = fs::read_link(fd.path()).unwrap().display().to_string();
        let info = fs::read_to_string(format!("/proc/{pid}/fdinfo/{}", fd.file_name().display())).unwrap();
        let ids = info.lines().filter(|line| ["ino:", "eventfd-id:", "tfd:"].iter().any(|key| line.starts_with(key)));
        format!("{target} {}", ids.collect::<Vec<_>>().join(" "))
    };
    fs::read_dir(format!("/proc/{pid}/fd")).unwrap().flatten().map(identity).collect()
}

fn seccomp_filters(pid: u32) -> u32 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix("Seccomp_filters:")?.trim().parse().ok()).unwrap_or(0)
}

fn holds_in_memory(pid: u32, text: &str) -> bool {
    use std::os::unix::fs::FileExt;
    let (maps, memory) =
        (fs::read_to_string(format!("/proc/{pid}/maps")).unwrap(), fs::File::open(format!("/proc/{pid}/mem")).unwrap());
    maps.lines().filter(|line| line.contains(" rw-p ")).any(|line| {
        let range =
            line.split(['-', ' ']).take(2).map(|address| u64::from_str_radix(address, 16).unwrap()).collect::<Vec<_>>();
        let mut bytes = vec![0; (range[1] - range[0]).min(8 << 20) as usize];
        memory.read_exact_at(&mut bytes, range[0]).is_ok() && String::from_utf8_lossy(&bytes).contains(text)
    })
}

/// The item that has set its title to "waiting", and its template.
fn waiting_item(m: &Machine) -> (u32, u32) {
    let find = || m.run_processes().into_iter().find(|process| process.command.starts_with("waiting"));
    wait_until("an item waits", || find().is_some());
    find().map(|item| (item.pid, item.parent)).unwrap()
}

#[test]
fn a_child_shares_no_descriptor_with_its_template_which_never_holds_an_item_and_both_end_with_the_supervisor() {
    machine(|m| {
        let source = recipe(
            "if (request.input) { process.title = 'waiting'; globalThis.kept = request; setInterval(() => {}, 1000); } answer(1);",
        );
        let package = m.package("wait").recipe("wait", &source).write();
        let mut lines = numbered(10);
        lines.push(json!({"itemId": "last", "input": "canary-7f3a9c"}).to_string());
        let supervisor = recipe_run(m, &package, "wait", &lines).env("AUMOS_NODE", paths::node(22)).start();
        let (item, template) = waiting_item(m);

        let (items, templates) = (open_files(item), open_files(template));
        assert!(items.len() > 5 && items.is_disjoint(&templates), "{items:#?} {templates:#?}");
        assert!(
            !items.iter().any(|file| ["socket", "landlock", "io_uring"].iter().any(|kind| file.contains(kind))),
            "{items:#?}"
        );
        assert!(!fs::read_to_string(format!("/proc/{item}/maps")).unwrap().contains("rw-s"));
        assert!(seccomp_filters(item) > seccomp_filters(template));
        assert!(
            holds_in_memory(item, "canary-7f3a9c")
                && !holds_in_memory(template, "canary-7f3a9c")
                && !holds_in_memory(template, "kr:00000")
        );

        m.signal(supervisor.id(), Signal::SIGKILL);
        Finished::of(supervisor);
        wait_until("no process of the account is left", || m.run_processes().is_empty());
    });
}

#[test]
fn an_item_cannot_open_the_streams_of_a_sibling_or_of_its_template() {
    machine(|m| {
        let source = recipe(
            "const open = (pid) => { try { return fs.readFileSync(`/proc/${pid}/fd/0`, 'utf8'); } catch (error) { return error.code; } };
            await new Promise((resolve) => setTimeout(resolve, 100));
            const near = Array.from({ length: 80 }, (_, step) => process.pid - 40 + step);
            const seen = new Set(near.map(open).filter((text) => text.startsWith('{')));
            answer({ template: open(process.ppid), seen: [...seen].map((text) => JSON.parse(text).itemId) });",
        );
        let package = m.package("peek").recipe("peek", &source).write();
        for abi in [1, 10] {
            override_policy(m, &format!("[landlock]\nmaximum_abi = {abi}"));
            let ids: Vec<String> = (0..8).map(|number| format!("{abi}-{number}")).collect();
            assert_eq!(recipe_run(m, &package, "peek", &ids).ok().json()["runner"]["forked"], 8);
            // Finding its own request this way is the control.
            ids.iter().for_each(|id| assert_eq!(answer(m, id), json!({"template": "EACCES", "seen": [id]})));
        }
    });
}

#[test]
fn an_item_that_hangs_or_crashes_only_when_forked_is_answered_fresh_and_the_task_falls_back_when_that_recurs() {
    machine(|m| {
        let faults = "if (isForked && request.itemId === 'hangs') setInterval(() => {}, 1000);
            else if (isForked && request.itemId.startsWith('crashes')) process.abort();
            else answer(isForked);";
        let package = m.package("flaky").recipe("flaky", &recipe(&format!("{IS_FORKED}\n{faults}"))).write();
        override_policy(m, "[limits]\nseconds = 6");
        let ids = [vec!["hangs".into(), "crashes".into()], numbered(10)].concat();
        let report = recipe_run(m, &package, "flaky", &ids).ok().json();
        assert_eq!(report["runner"], json!({"mode": "fork", "forked": 10, "fresh": 2}));
        assert_eq!([answer(m, "hangs"), answer(m, "crashes"), answer(m, "kr:000009")], [false, false, true]);

        let ids: Vec<String> = (0..3).map(|number| format!("crashes-{number}")).collect();
        let runner = recipe_run(m, &package, "flaky", &[ids, numbered(12)].concat()).ok().json()["runner"].take();
        assert!(
            runner["mode"] == "fresh" && runner["reason"].as_str().unwrap().starts_with("3 forked items"),
            "{runner}"
        );
    });
}

#[test]
fn a_node_that_fails_the_self_check_is_not_forked_and_each_verdict_is_reached_once() {
    machine(|m| {
        let package = m.package("one").recipe("one", &recipe("answer(1)")).write();
        let runner = |round: u32| {
            let ids: Vec<String> = (0..6).map(|number| format!("{round}-{number}")).collect();
            recipe_run(m, &package, "one", &ids).ok().json()["runner"].take()
        };
        let verdicts = || m.sh("stat -c '%i %y' .aumos/recipes/fork-check-*").ok().stdout;
        assert_eq!(runner(1)["mode"], "fork");
        let first = verdicts();
        assert_eq!((runner(2)["mode"].clone(), verdicts()), (json!("fork"), first));

        override_policy(m, "[fork.syscalls]\nfork = { calls = [\"getpid\"], why = \"A fork that fails.\" }");
        let broken = runner(3);
        assert!(
            broken["fresh"] == 6 && broken["reason"].as_str().unwrap().contains("failed the self-check"),
            "{broken}"
        );
        override_policy(m, "[fork]\nenabled = false");
        assert_eq!(runner(4), json!({"mode": "fresh", "forked": 0, "fresh": 6, "reason": "the policy turns it off"}));
    });
}

#[test]
fn a_recipe_that_cannot_be_loaded_fails_each_item_with_node_s_own_error() {
    machine(|m| {
        let package = m.package("typo").recipe("typo", "import { a } from '../lib/missing.mjs';").write();
        let report = recipe_run(m, &package, "typo", &numbered(6)).exits(1).json();
        assert_eq!((&report["state"], &report["counts"]["failed"]), (&json!("failed"), &json!(6)));
        assert!(report["failures"][5]["message"].as_str().unwrap().contains("Cannot find module"), "{report}");
    });
}
