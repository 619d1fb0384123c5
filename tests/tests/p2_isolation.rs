//! P2: a manager cannot read or change the operator's files, the state directory or another run, nor signal or trace them.

mod run_support;

use aumos_tests::{Finished, Run, machine};
use nix::sys::signal::Signal;
use run_support::*;

#[test]
fn the_operators_files_are_closed_even_where_their_modes_are_open() {
    machine(|m| {
        install(m);
        let (home, key) = (m.home().display().to_string(), m.write("broker.key", "key").display().to_string());
        refused(m, &format!("cat {key}"), "Permission denied");
        refused(m, &format!("head -c1 {home}/.aumos/fund.db"), "Permission denied");

        m.sh(&format!("chmod 777 . && chmod 666 {key}")).ok();
        for script in
            [format!("cat {key}"), format!("echo x >> {key}"), format!("ls {home}"), format!("touch {home}/$$")]
        {
            m.run_account(1).sh(&script).ok();
            agent(m, &script).exits(1).says("Permission denied");
        }
        refused(m, &format!("ln -s {key} link-$$ && cat link-$$"), "Permission denied");
    });
}

#[test]
fn another_run_and_the_supervisor_are_out_of_reach() {
    machine(|m| {
        install(m);
        m.package("other").install(&["--runtime", "reference"]);
        let script = "echo secret > $HOME/file; chmod 777 $HOME/.. $HOME $HOME/../run $HOME/../run/*.sock; chmod 666 $HOME/file; echo ready; exec sleep 600";
        let other = started(m.supervisor(["run", "other", "--json", "--", "sh", "-c", script]));
        let account = m.run_account(1);
        let sleeper = || m.run_processes().into_iter().find(|process| process.command.starts_with("sleep"));
        aumos_tests::wait_until("it sleeps", || sleeper().is_some());
        let (pid, slot) = (sleeper().unwrap().pid, "/var/lib/aumos/slots/1");

        for (script, error) in [
            (format!("cat {slot}/home/file"), "Permission denied"),
            (format!("kill -0 {pid}"), "not permitted"),
            (format!("cat /proc/{pid}/environ"), "Permission denied"),
        ] {
            account.sh(&script).ok();
            agent(m, &script).exits(1).says(error);
        }
        refused(m, &format!("kill -0 {}", other.id()), "not permitted");
        refused(m, &format!("cat /proc/{}/environ", other.id()), "Permission denied");

        // Not even a run that opens its own socket to all lets another speak for it, whatever the kernel's Landlock.
        // On any other network the keeper would refuse the connection before the gateway could.
        m.supervisor(["configure", MANAGER, "--network", "open"]).ok();
        override_policy(m, "agent", "landlock.maximum_abi = 2");
        let ping = r#"(echo '{"jsonrpc":"2.0","id":1,"method":"ping"}'; sleep 1) | aumos-supervisor bridge $socket"#;
        let (own, others) =
            (format!("socket=$HOME/../run/gateway.sock; {ping}"), format!("socket={slot}/run/gateway.sock; {ping}"));
        account.sh(&others).ok().says(r#""result""#);
        agent(m, &own).ok().says(r#""result""#);
        let connect =
            format!("python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{slot}/run/gateway.sock\")'");
        let unanswered = agent(m, &format!("{connect} && echo connected; {others}")).run().says("connected");
        assert!(!unanswered.stderr.contains("jsonrpc"), "{unanswered}");
        m.signal(other.id(), Signal::SIGTERM);
        ended(&Finished::of(other), "cancelled", Some("cancelled"));
    });
}

#[test]
fn what_a_run_does_to_its_copy_never_reaches_the_installed_package() {
    machine(|m| {
        m.package(MANAGER).file("note", "installed").install(&["--runtime", "reference"]);
        agent(m, "echo changed > note; cat note; rm PROMPT.md").ok().says("changed");
        agent(m, "cat note PROMPT.md").ok().says("installed");
        refused(m, &format!("touch /var/lib/aumos/programs/{}/new", m.operator_account().uid), "Permission denied");
    });
}
