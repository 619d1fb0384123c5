//! P1: a manager never runs as the operator or as root, and a machine with no run account refuses to run.

mod run_support;

use aumos_tests::{Options, Run, machine};
use run_support::*;
use serde_json::json;

#[test]
fn the_agent_is_wholly_a_run_account_with_no_capability() {
    machine(|m| {
        install(m);
        let account = m.run_account(1);
        let status = agent(m, "cat /proc/self/status").ok();
        let (uid, gid) = (account.uid, account.gid);
        let status = status
            .says(&format!("Uid:\t{uid}\t{uid}\t{uid}\t{uid}"))
            .says(&format!("Gid:\t{gid}\t{gid}\t{gid}\t{gid}"));
        status.says("Groups:\t \n").says("CapPrm:\t0000000000000000").says("NoNewPrivs:\t1").says("Seccomp:\t2");
    });
}

#[test]
fn a_set_uid_program_gives_it_nothing() {
    machine(|m| {
        install(m);
        root("install -m 4755 /usr/bin/id /usr/local/bin/root-id").ok();
        assert_eq!(m.sh("root-id -u").ok().stdout, "0\n");
        agent(m, "echo is $(root-id -u)").ok().says(&format!("is {}", m.run_account(1).uid));
    });
}

#[test]
fn with_no_run_account_nothing_starts() {
    Options::accounts(0).run(|m| {
        let package = m.package(MANAGER).install(&["--runtime", "reference"]);
        let run = agent(m, "touch /tmp/started").exits(3).says("sudo aumos-setup install");
        ended(&run, "failed", Some("no-run-account"));
        m.supervisor(["try", package.to_str().unwrap(), "--", "touch", "/tmp/started"]).exits(3);
        m.supervisor(["demo"]).exits(3);
        assert!(!std::fs::exists("/tmp/started").unwrap());
        assert_eq!(m.supervisor(["runs", "list", "--json"]).ok().json(), json!([]));
    });
}

#[test]
fn root_and_a_stranger_have_no_run_account() {
    machine(|m| {
        root("AUMOS_HOME=/tmp/roots aumos-supervisor demo").exits(3).says("root cannot be an operator");
        m.add_user("stranger").sh("aumos-supervisor demo").exits(3).says("no run accounts");
    });
}

#[test]
fn a_keeper_started_by_hand_sweeps_nothing() {
    machine(|m| {
        let file = m.write("folder/file", "kept");
        m.supervisor(["keeper", file.parent().unwrap().to_str().unwrap()]).exits(1).says("never by hand");
        assert!(file.exists());
    });
}
