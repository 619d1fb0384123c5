//! P9: a manager cannot use more processes, memory, output or time than policy allows, nor wedge the supervisor.

mod run_support;

use aumos_tests::{Finished, Machine, Run, machine};
use nix::sys::signal::Signal;
use run_support::*;

/// `script` works under the built-in policy, and under `limit` fails with `code` and says `said`.
fn limited(m: &Machine, limit: &str, script: &str, code: &str, said: &str) {
    override_policy(m, "agent", "");
    agent(m, script).ok();
    override_policy(m, "agent", &format!("limits.{limit}"));
    let waiting = if code == "limit-exceeded" { script.replace("sleep 0", "sleep 600") } else { script.into() };
    ended(&agent(m, &waiting).exits(1).says(said), "failed", Some(code));
    assert_nothing_left(m);
}

#[test]
fn each_process_is_held_to_its_rlimits() {
    machine(|m| {
        install(m);
        limited(m, "processes = 20", "for i in $(seq 30); do sleep 600 & done", "agent-failed", "Cannot fork");
        limited(
            m,
            "descriptors = 64",
            r#"perl -e 'open $f[$_], "/dev/null" or die $! for 1..100'"#,
            "agent-failed",
            "Too many open files",
        );
        limited(m, "file_mib = 1", "head -c 2000000 /dev/zero > big", "agent-failed", "File size limit");
        limited(m, "memory_mib = 64", r#"perl -e '$x = "x" x shift' 80000000"#, "agent-failed", "Out of memory");
        refused(m, "env -u LD_PRELOAD python3 -c 'import mmap; mmap.mmap(-1, 4096)'", "Operation not permitted");
        refused(m, ": <> /dev/zero", "Permission denied");
        refused(m, "ulimit -n 1000 && ulimit -Hn && ulimit -d 900000", "Operation not permitted");
    });
}

#[test]
fn a_run_that_passes_a_total_is_ended() {
    machine(|m| {
        install(m);
        let fill = "for i in 1 2 3 4; do head -c 2000000 /dev/zero > $i; done";
        limited(m, "folder_mib = 5", &format!("{fill}; sleep 0"), "limit-exceeded", "limits.folder_mib");
        limited(
            m,
            "folder_mib = 5",
            &format!("mkdir hidden; cd hidden; {fill}; chmod 0 .; sleep 0"),
            "limit-exceeded",
            "limits.folder_mib",
        );
        limited(
            m,
            "folder_mib = 5",
            "exec 3> gone; rm gone; head -c 8000000 /dev/zero >&3; sleep 0",
            "limit-exceeded",
            "limits.folder_mib",
        );
        limited(m, "folder_files = 100", "seq 200 | xargs touch; sleep 0", "limit-exceeded", "limits.folder_files");
        let hogs = r#"for i in 1 2 3; do perl -e '$x = "x" x shift; sleep 0' 20000000 & done; wait"#;
        limited(m, "total_memory_mib = 50", hogs, "limit-exceeded", "limits.total_memory_mib");
    });
}

#[test]
fn a_fork_bomb_is_held_and_swept() {
    machine(|m| {
        install(m);
        override_policy(m, "agent", "limits.processes = 40");
        let bomb = r#"exec perl -e '$SIG{INT} = sub { exit }; my $said;
            for (1..300000) { defined fork or $said++ or print STDERR "ready\n"; select undef, undef, undef, 0.02 }'"#;
        let run = started(agent(m, bomb));
        let count = m.run_processes().iter().filter(|process| process.command.starts_with("perl")).count();
        assert!((30..=40).contains(&count), "{count} processes under a limit of 40");
        m.signal(run.id(), Signal::SIGTERM);
        ended(&Finished::of(run).exits(1), "cancelled", Some("cancelled"));
        assert_nothing_left(m);

        ended(&agent_with(m, &["--timeout", "1s"], bomb).exits(1), "timeout", Some("timeout"));
        assert_nothing_left(m);
    });
}

#[test]
fn a_flood_of_output_beside_an_unread_prompt_is_bounded_and_does_not_deadlock() {
    machine(|m| {
        m.package(MANAGER).file("PROMPT.md", "Think. ".repeat(300_000)).install(&["--runtime", "reference"]);
        override_policy(m, "agent", "limits.output_mib = 1");
        let run = agent(
            m,
            &format!(
                "yes 'a line of noise that goes on for a while' | head -c 10000000 >&2; echo read $(wc -c); {}",
                submit()
            ),
        )
        .ok();
        assert!(run.stderr.len() < 2 << 20 && run.stderr.contains("read 2100000"));
        let log = run_file(m, &ended(&run, "decided", None), "stderr.log");
        assert!(log.len() < (1 << 20) + 200 && log.contains("limits.output_mib"));
    });
}

#[test]
fn a_host_that_never_reads_does_not_stop_the_timeout() {
    machine(|m| {
        install(m);
        let mut run = agent_with(m, &["--timeout", "1s"], "yes").start();
        let outcome = || m.supervisor(["runs", "list", "--json"]).ok().json()[0]["outcome"].clone();
        aumos_tests::wait_until("the run has ended", || outcome() == "timeout");
        assert_nothing_left(m);
        drop(run.stderr.take());
        assert_eq!(run.wait().unwrap().code(), Some(1));
    });
}

#[test]
fn the_agent_cannot_stop_slow_or_limit_its_keeper() {
    machine(|m| {
        install(m);
        for attempt in ["kill -CONT", "renice -n 1 -p", "prlimit --nofile=900 --pid", "taskset -p 1"] {
            m.sh(&format!("sleep 2 > /dev/null 2>&1 & {attempt} $!")).ok();
            // With the oldest Landlock, it is the ids that protect it.
            override_policy(m, "agent", "landlock.maximum_abi = 2");
            agent(m, &format!("{attempt} $PPID")).exits(1).says("not permitted");
        }
    });
}
