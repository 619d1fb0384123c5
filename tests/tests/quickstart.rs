//! `setup-scripts/quickstart`, from a machine with nothing set up to a finished demo.

use std::fs;
use std::process::Command;

use aumos_tests::paths::{self, BIN, CHECKOUT};
use aumos_tests::{Machine, Options, Run};

/// A release build takes minutes, so `cargo` is a stand-in that notes how it was called, and the programs that it
/// would have made are the ones under test.
fn quickstart(m: &Machine, mut shell: Command) -> Command {
    let built = m.make_folder("/tmp/target/release");
    for program in paths::PROGRAMS {
        Command::new("mv").arg(format!("{BIN}/{program}")).arg(&built).ok();
    }
    m.write_executable("/tmp/bin/cargo", "#!/bin/sh\necho \"$*\" >>/tmp/target/calls; echo cargo 1.999.0\n");
    shell.env("PATH", format!("/tmp/bin:{BIN}:/usr/bin:/bin")).env("CARGO_TARGET_DIR", "/tmp/target");
    shell.args(["-c", &format!("umask 077; {CHECKOUT}/setup-scripts/quickstart --first-id {}", m.first_run_id())]);
    shell
}

#[test]
fn a_user_with_sudo_gets_to_the_demo_and_can_repeat_it() {
    Options::accounts(0).run(|m| {
        fs::write("/etc/sudoers.d/investor", "investor ALL=(ALL) NOPASSWD: ALL\n").unwrap();
        let mut quickstart = quickstart(m, m.operator("sh"));
        quickstart.ok().says("_aumos-run").says("decided");
        assert!(fs::read_to_string("/tmp/target/calls").unwrap().contains("build --locked --release"));
        quickstart.ok().says("Nothing to change").says("decided");
        m.supervisor(["doctor"]).run().says("_aumos-run");
    });
}

#[test]
fn root_gets_an_ordinary_operator_and_never_runs_the_demo_itself() {
    Options::accounts(0).run(|m| {
        let mut root = Command::new("sh");
        root.env_remove("SUDO_USER");
        quickstart(m, root).ok().says("decided").says("su - aumos");
        assert!(m.account("aumos").home.join(".aumos").exists());
    });
}
