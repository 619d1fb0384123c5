//! P8: when a run ends, or the supervisor dies, none of its processes or files remains for the next one.

mod run_support;

use std::process::Child;

use aumos_tests::{Finished, Machine, Options, Run, machine, wait_until};
use nix::sys::signal::Signal;
use run_support::*;

/// Grandchildren that leave the session and ignore the polite signals, and one that keeps forking and exiting.
const STUBBORN: &str = r#"
trap '' TERM INT HUP
echo left > $HOME/file
(setsid sleep 600 &)
(setsid sh -c 'sleep 600 & sleep 600' &)
(setsid perl -e 'for (1..200000) { exit if fork; select undef, undef, undef, 0.002 }' &)
echo ready
"#;

fn assert_next_run_is_clean(m: &Machine) {
    let account = &m.run_account(1).name;
    let run = agent(m, "echo files: $(ls -A $HOME $TMPDIR | wc -l)").ok().says("files: 3");
    assert_eq!(&run.json()["account"], account, "the account is usable again");
    assert_nothing_left(m);
}

#[test]
fn no_grandchild_outlives_an_exit_a_timeout_or_the_supervisor() {
    machine(|m| {
        install(m);
        agent(m, STUBBORN).ok();
        assert_nothing_left(m);
        agent_with(m, &["--timeout", "1s"], &format!("{STUBBORN} sleep 600")).exits(1);
        assert_nothing_left(m);

        let run = started(agent(m, &format!("{STUBBORN} sleep 600")));
        assert!(m.run_processes().len() >= 5);
        m.signal(run.id(), Signal::SIGKILL);
        Finished::of(run);
        wait_until("the keeper has gone", || keepers(m).is_empty());
        assert_nothing_left(m);
    });
}

#[test]
fn a_killed_keeper_is_replaced_to_clean_up() {
    machine(|m| {
        install(m);
        let run = started(agent(m, &format!("{STUBBORN} sleep 600")));
        m.signal(keepers(m)[0], Signal::SIGKILL);
        ended(&Finished::of(run).exits(1), "failed", Some("keeper-lost"));
        assert_nothing_left(m);
        assert_next_run_is_clean(m);
    });
}

/// Has every program of the machine load `source`, which is C.
fn preload(m: &Machine, source: &str) {
    let source = m.write("preloaded.c", source);
    root(&format!("cc -shared -fPIC -o /usr/local/lib/preloaded.so {}", source.display())).ok();
    root("echo /usr/local/lib/preloaded.so > /etc/ld.so.preload").ok();
}

/// Kills a keeper at the Nth of its forks, and holds the child back until it has died. `/tmp/fatal-fork` holds N, and is
/// emptied then. With -N the keeper is only stopped, for the test to kill.
const KILLED_AT_FORK: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

pid_t fork(void) {
    static int forks;
    int fatal = 0;
    FILE *file = getuid() == geteuid() ? NULL : fopen("/tmp/fatal-fork", "re");
    int is_fatal = file && fscanf(file, "%d", &fatal) == 1 && ++forks == abs(fatal) && truncate("/tmp/fatal-fork", 0) == 0;
    if (file) fclose(file);

    pid_t keeper = getpid(), child = ((pid_t (*)(void))dlsym(RTLD_NEXT, "fork"))();
    if (is_fatal && child > 0) raise(fatal < 0 ? SIGSTOP : SIGKILL);
    while (is_fatal && getppid() == keeper) usleep(1000);
    return child;
}
"#;

fn make_fatal(fork: i32) {
    root(&format!("rm -f /tmp/fatal-fork; umask 0; echo {fork} > /tmp/fatal-fork")).ok();
}

#[test]
fn a_keeper_killed_at_any_of_its_forks_ends_the_run_and_strands_nothing() {
    machine(|m| {
        install(m);
        preload(m, KILLED_AT_FORK);

        let mut codes = Vec::new();
        for fork in 1.. {
            make_fatal(fork);
            let result = agent(m, &submit()).run().json();
            wait_until("the keeper's child has gone", || m.run_processes().is_empty());
            assert_nothing_left(m);
            if !std::fs::read("/tmp/fatal-fork").unwrap().is_empty() {
                assert_eq!(result["outcome"], "decided", "with no fork fatal: {result}");
                break;
            }
            codes.push(result["failure"]["code"].clone());
        }

        // The first fork proves the account empty, and another account is leased in its place.
        assert_eq!(codes, [serde_json::Value::Null, "keeper-lost".into(), "keeper-lost".into()]);
    });
}

/// Holds a child back from executing `true held` until its keeper has died. Meanwhile its name is `held`.
const HELD_AT_EXEC: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int execve(const char *path, char *const args[], char *const environment[]) {
    pid_t keeper = getppid();
    if (args[1] && strcmp(args[1], "held") == 0 && prctl(PR_SET_NAME, "held") == 0)
        while (getppid() == keeper) usleep(1000);
    return ((typeof(execve) *)dlsym(RTLD_NEXT, "execve"))(path, args, environment);
}
"#;

#[test]
fn an_agent_that_cannot_start_because_its_keeper_was_killed_is_not_blamed() {
    machine(|m| {
        install(m);
        preload(m, HELD_AT_EXEC);
        let run = m.supervisor(["run", MANAGER, "--json", "--", "/bin/true", "held"]).start();
        let is_held = |pid: u32| std::fs::read(format!("/proc/{pid}/comm")).is_ok_and(|name| name == b"held\n");
        wait_until("the agent is about to start", || m.run_processes().iter().any(|process| is_held(process.pid)));
        m.signal(keepers(m)[0], Signal::SIGKILL);
        ended(&Finished::of(run).exits(1), "failed", Some("keeper-lost"));
        assert_nothing_left(m);

        let not_a_program = m.supervisor(["run", MANAGER, "--json", "--", "no-such-program"]).run();
        ended(&not_a_program, "failed", Some("agent-not-started"));
    });
}

fn start_stubborn(m: &Machine) -> Child {
    let run = started(agent(m, &format!("{STUBBORN} sleep 600")));
    // Without its keeper, a run can execute nothing more.
    let sleepers = || m.run_processes().iter().filter(|process| process.command == "sleep 600").count();
    wait_until("all four sleep", || sleepers() == 4);
    run
}

fn kill_with_its_keeper(m: &Machine, run: Child) {
    m.signal(run.id(), Signal::SIGSTOP);
    m.signal(keepers(m)[0], Signal::SIGKILL);
    m.signal(run.id(), Signal::SIGKILL);
    Finished::of(run);
    wait_until("the keeper has gone", || keepers(m).is_empty());
    assert!(m.run_processes().len() >= 4 && !left_in_accounts().is_empty());
}

#[test]
fn a_sweep_after_a_crash_is_finished_though_it_is_killed_in_its_turn() {
    machine(|m| {
        install(m);
        m.supervisor(["install", m.package("other").write().to_str().unwrap(), "--yes"]).ok();
        preload(m, KILLED_AT_FORK);

        for kills_the_command_too in [false, true] {
            // What is left is in the second account, and the sweep is killed in the first.
            let mut first = started(m.supervisor(["run", "other", "--", "sh", "-c", "echo ready; sleep 60"]));
            let run = start_stubborn(m);
            m.signal(first.id(), Signal::SIGTERM);
            first.wait().unwrap();
            kill_with_its_keeper(m, run);

            if kills_the_command_too {
                make_fatal(-1);
                let mut sweeping = m.supervisor(["list"]).start();
                wait_until("its keeper has forked", || keepers(m).len() == 2);
                m.signal(sweeping.id(), Signal::SIGKILL);
                assert_eq!(sweeping.wait().unwrap().code(), None);
                keepers(m).into_iter().for_each(|keeper| m.signal(keeper, Signal::SIGKILL));
                assert!(!left_in_accounts().is_empty());
            } else {
                make_fatal(1);
            }
            m.supervisor(["list"]).ok();
            assert_eq!(std::fs::read("/tmp/fatal-fork").unwrap(), b"");
            wait_until("the killed keeper's child has gone", || keepers(m).is_empty());
            assert_nothing_left(m);
        }
    });
}

#[test]
fn a_keeper_that_is_killed_as_it_sweeps_after_a_crash_is_replaced() {
    machine(|m| {
        install(m);
        preload(m, KILLED_AT_FORK);
        kill_with_its_keeper(m, start_stubborn(m));

        make_fatal(1);
        m.supervisor(["list"]).ok();
        assert_eq!(std::fs::read("/tmp/fatal-fork").unwrap(), b"");
        assert_nothing_left(m);
    });
}

#[test]
fn what_outlives_both_keeper_and_supervisor_is_swept_by_the_next_lease_or_command() {
    machine(|m| {
        install(m);
        kill_with_its_keeper(m, start_stubborn(m));
        m.supervisor(["list"]).ok();
        assert_nothing_left(m);

        // From another state directory, which knows nothing of that run.
        kill_with_its_keeper(m, start_stubborn(m));
        let package = m.package("other").write();
        let mut elsewhere = m.supervisor(["try", package.to_str().unwrap(), "--", "sh", "-c", "! ls $HOME/file"]);
        elsewhere.env("AUMOS_HOME", m.home().join("elsewhere")).ok().says(&m.run_account(1).name).says("No such file");
        assert_nothing_left(m);
    });
}

#[test]
fn hostile_leavings_are_all_removed_without_following_a_link() {
    machine(|m| {
        install(m);
        // The account could change this folder, were it to follow the link.
        root("mkdir -m 777 /tmp/outside; touch /tmp/outside/kept").ok();
        let script = r#"
            cd $HOME; mkfifo fifo; env -u LD_PRELOAD ln -s /tmp/outside link; ln -s loop loop
            mkdir -p closed/inner deep-1; touch closed/inner/file "$(printf 'a\n\377')"; chmod 000 closed/inner closed
            perl -e 'for (1..5000) { mkdir "d" or die; open F, ">f"; chdir "d" or die; chmod 0, ".." }' && echo deep
            sleep 0.4; chmod 777 $HOME/..; chmod 000 $TMPDIR $HOME"#;
        agent(m, script).ok().says("deep");
        assert_nothing_left(m);
        root("test -f /tmp/outside/kept && test $(stat -c %a /var/lib/aumos/slots/1) = 700").ok();
        assert_next_run_is_clean(m);
    });
}

#[test]
fn nothing_can_be_left_outside_its_folders() {
    machine(|m| {
        install(m);
        for folder in ["/tmp", "/var/tmp", "/dev/shm"] {
            refused(m, &format!("env -u LD_PRELOAD touch {folder}/left-$$"), "Permission denied");
            agent(m, &format!("touch {folder}/private")).ok();
            assert!(!std::fs::exists(format!("{folder}/private")).unwrap());
        }
        for kind in ["-M 1", "-S 1", "-Q"] {
            refused(m, &format!("ipcmk {kind}"), "Operation not permitted");
        }
    });
}

#[test]
fn an_account_that_cannot_be_wiped_is_set_aside() {
    Options::accounts(2).run(|m| {
        install(m);
        let spoil = |slot: u32| {
            root(&format!("mkdir /var/lib/aumos/slots/{slot}/roots; touch /var/lib/aumos/slots/{slot}/roots/file")).ok()
        };
        spoil(1);
        assert_eq!(agent(m, "true").ok().says("set aside").json()["account"], m.run_account(2).name);
        spoil(2);
        ended(&agent(m, "true").exits(3).says("cannot wipe"), "failed", Some("no-run-account"));
    });
}
