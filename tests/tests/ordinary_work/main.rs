//! Ordinary work inside a run, each case beside the same work unconfined. The cases are in `work/`.

#[path = "../run_support/mod.rs"]
mod run_support;

use std::fs;
use std::path::PathBuf;

use aumos_tests::{Machine, PackageBuilder, Run, machine, paths};
use run_support::*;
use serde_json::json;

const SHARED: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// What `tests/run` installs for these cases.
fn libraries() -> String {
    format!("{}/libraries", paths::TOOLS)
}

/// A package that holds every case, and whose runs may read the libraries.
fn package(m: &Machine) -> PackageBuilder<'_> {
    let grant = format!("paths = [\"{}\"], access = [\"read\", \"execute\"], why = \"For tests.\"", libraries());
    for profile in ["agent", "server"] {
        override_policy(m, profile, &format!("paths.libraries = {{ {grant} }}"));
    }
    let cases = fs::read_dir(paths::repository().join("tests/tests/ordinary_work/work")).unwrap().flatten();
    cases.fold(m.package(MANAGER), |package, case| {
        package.file(case.file_name().to_str().unwrap(), fs::read(case.path()).unwrap())
    })
}

fn in_shared_folders() -> Vec<PathBuf> {
    SHARED.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path()).collect()
}

/// Runs `script` in a run and then unconfined, and asserts that both print `expected`.
#[track_caller]
fn both_print(m: &Machine, script: &str, expected: &str) {
    let script = format!("export LIBRARIES={}; {script}", libraries());
    let before = in_shared_folders();
    let confined = agent(m, &format!("({script}) > $HOME/out && sed 's/^/out: /' $HOME/out")).ok();
    let printed: String =
        confined.stderr.lines().filter_map(|line| Some(format!("{}\n", line.strip_prefix("out: ")?))).collect();
    assert_eq!(printed, expected, "{confined}");
    assert_eq!(in_shared_folders(), before, "the run wrote in the machine's folders");
    assert_nothing_left(m);

    assert_eq!(m.sh(&format!("cd packages/{MANAGER}; {script}")).ok().stdout, expected, "the control");
}

/// A test of one case, on a machine of its own.
macro_rules! case {
    ($name:ident, $script:literal, $expected:expr) => {
        #[test]
        fn $name() {
            machine(|m| {
                package(m).install(&["--runtime", "reference"]);
                both_print(m, $script, &$expected);
            });
        }
    };
}

fn what_the_shell_prints() -> String {
    let in_each = SHARED.map(|folder| format!("one\ntwo\n{folder}/c\n{folder}/c/b\n{folder}/c/y\nc/\nc/b/\nc/y\n"));
    in_each.concat() + "/tmp/tmp.\nstarted\nstarted\nusr\n"
}

case!(the_shell_and_its_tools_use_the_shared_folders_and_list_the_root, "sh shell.sh", what_the_shell_prints());
case!(zsh_has_here_documents, "sh zsh.sh", "here-document\n");
case!(
    python_has_process_pools_queues_and_shared_memory,
    "python3 pools.py",
    "fork [1, 2, 3]\nqueued\nspawn [1, 2, 3]\nqueued\nforkserver [1, 2, 3]\nqueued\n[4]\n5 6\n7 True\nb'child\\x00'\nb'in memory'\n"
);
case!(
    python_has_temporary_files_sockets_and_a_home,
    "python3 temporary.py",
    "['b.txt', 'c.txt'] b'written'\nb'connected'\nFalse True True\n"
);
case!(
    node_has_temporary_files_and_a_home,
    "node temporary.mjs",
    "[ 'a.mjs', 'c.mjs' ] 26\nimported a.mjs\nc.mjs\n\nfalse true true\n"
);
case!(java_has_temporary_files_and_a_home, "java Temporary.java", "written\nat home\n");
case!(c_has_temporary_files_and_named_semaphores, "cc temporary.c -o /tmp/c && /tmp/c", "unnamed\n1 1\n");
case!(make_runs_jobs_side_by_side, "sh make.sh", "made\nmade\nmade a\nmade b\n");
case!(pip_installs_into_a_venv_in_tmp, "sh venv.sh", "&lt; True\nMarkupSafe==3.0.3\n");
case!(
    pandas_writes_to_sqlite_in_wal_mode,
    "PYTHONPATH=$LIBRARIES/python python3 data.py",
    "{'A': 2.0, 'B': 5.0}\n('wal',)\n(9,)\n"
);
case!(git_commits_and_clones, "sh git.sh", " M file\nFirst\nssh-ed25519\n");
case!(npm_packs_installs_and_runs, "sh npm.sh", "tool-1.0.0.tgz\nthe tool ran\n");
case!(headless_chromium_renders_a_page, "sh chromium.sh 2>/dev/null; echo", "rendered 42<\nPNG\n");

#[test]
fn a_server_on_the_official_sdk_works_under_its_own_account() {
    machine(|m| {
        let server =
            |package: &str| json!({"command": "node", "args": [format!("{package}/sdk-server.mjs"), libraries()]});
        let mut keyed = server("${AUMOS_MANAGER_PACKAGE}");
        keyed["env"] = json!({"KEY": "${AUMOS_MANAGER_CREDENTIAL_MANAGER__DATA_KEY}"});
        let folder = package(m)
            .set("credentials", json!([{"name": "data-key", "description": "For a test."}]))
            .file(".mcp.json", json!({"mcpServers": {"notes": keyed}}).to_string())
            .install(&["--runtime", "reference"]);
        m.supervisor(["credential", "set", MANAGER, "data-key"]).feed("a-key-of-the-servers").exits(0);
        m.write(folder.join(".mcp.json"), json!({"mcpServers": {"notes": server(".")}}).to_string());

        both_print(
            m,
            "node sdk-client.mjs && if test -n \"$AUMOS_AS_OF\"; then test ! -e /tmp/note; fi",
            "kept a note\n",
        );
    });
}

#[test]
fn the_folders_are_private_to_one_run_and_the_machines_stay_closed() {
    machine(|m| {
        install(m);
        for folder in SHARED {
            root(&format!("echo the-machines > {folder}/open; chmod 666 {folder}/open")).ok();
            let read = format!("cat {folder}/open");
            m.sh(&read).ok().says("the-machines");
            agent(m, &read).exits(1).says("No such file");
            for round_the_library in [format!("env -u LD_PRELOAD {read}"), format!("cat /usr/..{folder}/open")] {
                refused(m, &round_the_library, "Permission denied");
            }
        }

        let write = SHARED.map(|folder| format!("echo ours > {folder}/open")).join(" && ");
        let first = started(agent(m, &format!("{write} && echo ready && exec sleep 600")));
        m.package("other").install(&["--runtime", "reference"]);
        let list = "echo holds $(find /tmp /var/tmp /dev/shm -mindepth 1 | wc -l) files";
        m.supervisor(["run", "other", "--", "sh", "-c", list]).ok().says("holds 0 files");
        m.signal(first.id(), nix::sys::signal::Signal::SIGTERM);
        aumos_tests::Finished::of(first);

        agent(m, list).ok().says("holds 0 files");
        agent(m, &format!("{write}; {list}")).ok().says("holds 3 files");
        assert!(SHARED.iter().all(|folder| fs::read_to_string(format!("{folder}/open")).unwrap() == "the-machines\n"));
        assert_nothing_left(m);
    });
}

#[test]
fn shared_memory_counts_against_the_folder_and_the_kernel_refuses_the_other_kinds() {
    machine(|m| {
        install(m);
        for call in ["mmap.mmap(-1, 4096)", "os.memfd_create(\"x\")"] {
            let python = format!("python3 -c 'import mmap, os; {call}'");
            agent(m, &python).ok();
            refused(m, &format!("env -u LD_PRELOAD {python}"), "Errno");
        }

        override_policy(m, "agent", "limits.folder_mib = 16");
        let holding = |fill: &str, mib: u32, then: &str| {
            agent(m, &format!("python3 -c 'import mmap, os, time; size = {mib} << 20; {fill}; {then}'")).run()
        };
        for fill in [
            "held = mmap.mmap(-1, size); held.write(bytes(size))",
            "os.write(os.memfd_create(\"x\"), bytes(size))",
            "open(\"/dev/shm/x\", \"wb\").write(bytes(size))",
        ] {
            ended(&holding(fill, 4, "time.sleep(0.6)").exits(0), "no-proposal", None);
            ended(&holding(fill, 32, "time.sleep(20)").says("limits.folder_mib"), "failed", Some("limit-exceeded"));
        }

        let in_eight_processes = "held = mmap.mmap(-1, size); held.write(bytes(size)); [os.fork() for _ in range(3)]";
        ended(&holding(in_eight_processes, 4, "time.sleep(1.5)").exits(0), "no-proposal", None);
    });
}

#[test]
fn what_a_policy_grants_in_the_machines_tmp_stays_where_it_is() {
    machine(|m| {
        install(m);
        root("mkdir -p /tmp/data/sets; echo granted > /tmp/data/sets/a; echo beside > /tmp/data/b").ok();
        let grant = |path| format!("paths.data = {{ paths = [\"{path}\"], access = [\"read\"], why = \"Our data.\" }}");
        let explained = |path| m.supervisor(["policy", "explain", MANAGER, "--read", path]).ok();

        override_policy(m, "agent", &grant("/tmp/data/sets"));
        agent(m, "cat /tmp/data/sets/a && touch /tmp/own && cat /tmp/data/b")
            .exits(1)
            .says("granted")
            .says("No such file");
        explained("/tmp/data/sets/a").says("yes: ");
        explained("/tmp/data/b").says("no: ").says("a private one");

        override_policy(m, "agent", &grant("/tmp"));
        agent(m, "cat /tmp/data/b").ok().says("beside");
    });
}

#[test]
fn explain_names_the_variables_that_a_run_does_not_get() {
    machine(|m| {
        install(m);
        let explain = |flags: &[&str]| {
            let mut explain = m.supervisor([&["policy", "explain", MANAGER], flags].concat());
            explain.env("PIP_INDEX_URL", "https://me:hush@index.example").env("ALL_PROXY", "hush").env("TZ", "UTC").ok()
        };
        assert_eq!(explain(&["--json"]).json()["droppedVariables"], json!(["ALL_PROXY", "PIP_INDEX_URL"]));
        assert!(!explain(&[]).says("ALL_PROXY, PIP_INDEX_URL").says("--pass-env").stdout.contains("hush"));
    });
}
