//! The launcher gives an operator its own run accounts, and nobody anything else.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use aumos_tests::paths::LAUNCHER;
use aumos_tests::{Account, Finished, Machine, Run, machine};

const TABLE: &str = "/etc/aumos/accounts";

fn launch(caller: &Account, slot: &str) -> Finished {
    caller.command(LAUNCHER).args([slot, "/usr/bin/id", "-u"]).run()
}

#[track_caller]
fn assert_refused(finished: Finished, cause: &str) {
    let finished = finished.exits(126).says(cause);
    assert!(finished.stdout.is_empty() && finished.stderr.lines().count() == 1, "{finished}");
}

/// The control for each refusal.
#[track_caller]
fn assert_operator_can_launch(m: &Machine) {
    assert_eq!(launch(&m.operator_account(), "1").exits(0).stdout.trim(), m.run_account(1).uid.to_string());
}

fn as_root(script: &str) {
    Command::new("sh").args(["-ec", script]).ok();
}

#[test]
fn the_program_has_the_accounts_ids_and_no_group_or_capability() {
    machine(|m| {
        let (operator, run) = (m.operator_account().uid, m.run_account(2).uid);
        let keeper = m.account(&format!("_aumos-keeper{operator}")).uid;
        let status = |through: &[&str]| {
            let mut command = Command::new("setpriv");
            command.args([format!("--reuid={operator}"), format!("--regid={operator}")]);
            command.args(["--groups=4,27", "--inh-caps=+net_raw", "--ambient-caps=+net_raw"]).args(through);
            let lines =
                command.args(["/bin/grep", "-E", "^(Uid|Gid|Groups|Cap[IPEA])", "/proc/self/status"]).ok().stdout;
            lines.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        assert!(status(&[]).contains("Groups: 4 27 CapInh: 0000000000002000"));
        let (ids, none) = (format!("{keeper} {run} {run} {run}"), "0000000000000000");
        assert_eq!(
            status(&[LAUNCHER, "2"]),
            format!("Uid: {ids} Gid: {ids} Groups: CapInh: {none} CapPrm: {none} CapEff: {none} CapAmb: {none}")
        );
    });
}

#[test]
fn no_variable_descriptor_or_directory_is_inherited() {
    machine(|m| {
        let through =
            |launcher: &str, program: &str| m.sh(&format!("KEY=secret {launcher} {program} 7</etc/passwd")).ok().stdout;
        let launcher = format!("{LAUNCHER} 1");
        assert!(through("", "/usr/bin/env").contains("KEY=secret"));
        assert_eq!(through(&launcher, "/usr/bin/env"), "");
        // 3 is the listing's own.
        assert_eq!(through("", "/bin/ls /proc/self/fd"), "0\n1\n2\n3\n7\n");
        assert_eq!(through(&launcher, "/bin/ls /proc/self/fd"), "0\n1\n2\n3\n");
        assert_eq!(through(&launcher, "/bin/pwd"), "/\n");
    });
}

#[test]
fn a_stranger_root_a_run_account_and_a_keeper_are_refused() {
    machine(|m| {
        assert_operator_can_launch(m);
        let keeper = m.account(&format!("_aumos-keeper{}", m.operator_account().uid));
        for caller in [m.add_user("stranger"), m.run_account(1), m.run_account(2), keeper] {
            assert_refused(launch(&caller, "1"), "is not an operator");
        }
        assert_refused(launch(&m.account("root"), "1"), "root is never an operator");
        assert_refused(m.operator(LAUNCHER).args(["1", LAUNCHER, "2", "/usr/bin/id"]).run(), "is not an operator");
    });
}

#[test]
fn another_operators_slot_is_refused() {
    machine(|m| {
        let other = m.add_user("other");
        m.setup(&["install", "--operator", "other", "--accounts", "1"]).ok();
        assert_eq!(launch(&other, "5").exits(0).stdout.trim(), m.run_account(5).uid.to_string());
        assert_operator_can_launch(m);
        assert_refused(launch(&other, "1"), "slot 1 does not belong");
        for slot in ["5", "0", "6", &m.run_account(1).uid.to_string()] {
            assert_refused(launch(&m.operator_account(), slot), "does not belong");
        }
    });
}

#[test]
fn a_malformed_argument_is_refused() {
    machine(|m| {
        assert_operator_can_launch(m);
        for slot in ["", "+1", "-1", "01", " 1", "1\n", "1.0", "0x1", "١", "4294967297", "../1", "root"] {
            assert_refused(launch(&m.operator_account(), slot), "usage:");
        }
        for arguments in [&[][..], &["1"], &["1", "id"], &["1", "./id"], &["1", ""]] {
            assert_refused(m.operator(LAUNCHER).args(arguments).run(), "usage:");
        }
        assert_refused(m.operator(LAUNCHER).arg(OsStr::from_bytes(b"\xff")).arg("/usr/bin/id").run(), "usage:");
        assert_refused(m.operator(LAUNCHER).args(["1", "/no\nsuch\x1b[2J"]).run(), r#""/no\nsuch\u{1b}[2J""#);
    });
}

#[test]
fn the_program_is_opened_as_the_run_account() {
    machine(|m| {
        let private = m.write_executable("private", "#!/bin/sh\n");
        m.operator(&private).ok();
        assert_refused(m.operator(LAUNCHER).arg("1").arg(private).run(), "Permission denied");
    });
}

#[test]
fn a_table_that_is_not_roots_alone_is_refused() {
    machine(|m| {
        for path in [TABLE, "/etc/aumos", "/etc"] {
            for (spoil, mend) in
                [("chown investor", "chown root"), ("chmod g+w", "chmod g-w"), ("chmod o+w", "chmod o-w")]
            {
                as_root(&format!("{spoil} {path}"));
                assert_refused(launch(&m.operator_account(), "1"), &format!("{path} is not root's alone"));
                as_root(&format!("{mend} {path}"));
                assert_operator_can_launch(m);
            }
        }
        as_root(&format!("mv {TABLE} /tmp/table; ln -s /tmp/table {TABLE}"));
        assert_refused(launch(&m.operator_account(), "1"), "symbolic links");
        fs::remove_file(TABLE).unwrap();
        assert_refused(launch(&m.operator_account(), "1"), "sudo aumos-setup install");
    });
}

#[test]
fn a_table_that_is_newer_or_names_root_or_the_operator_is_refused() {
    machine(|m| {
        let (good, me) = (fs::read_to_string(TABLE).unwrap(), m.operator_account().uid);
        fs::write(TABLE, good.replace("aumos-accounts 1", "aumos-accounts 2")).unwrap();
        assert_refused(launch(&m.operator_account(), "1"), "does not start with `aumos-accounts 1`");

        let ids = ["0 7", "7 0", "4294967295 7", "7 4294967295", &format!("{me} 7"), "7"];
        let lines = ids.map(|ids| format!("slot {me} 9 {ids} name")).into_iter();
        for line in lines.chain([format!("slot {me} 9 7 7 name\nslot {me} 9 8 8 twin")]) {
            fs::write(TABLE, format!("{good}{line}\n")).unwrap();
            assert_refused(launch(&m.operator_account(), "9"), "is malformed");
        }
        fs::write(TABLE, format!("{good}slot {me} 9 {0} {0} name\n", m.first_run_id() + 9)).unwrap();
        launch(&m.operator_account(), "9").exits(0);
    });
}

#[test]
fn void_capabilities_are_named_with_their_cause() {
    machine(|m| {
        assert_operator_can_launch(m);
        assert_refused(
            m.operator("setpriv").args(["--no-new-privs", LAUNCHER, "1", "/bin/true"]).run(),
            "no_new_privs",
        );
        assert_refused(m.operator("aumos-launcher").args(["1", "/bin/true"]).run(), "this file has none");
        as_root("mount -o remount,bind,nosuid /usr/local");
        assert_refused(launch(&m.operator_account(), "1"), "mounted nosuid");
        m.setup(&["install"]).exits(1).says("mounted nosuid");
    });
}

#[test]
fn the_launcher_can_be_read_in_one_sitting() {
    let sources = fs::read_dir(aumos_tests::paths::repository().join("setup-scripts/launcher/src")).unwrap();
    let lines: usize = sources.map(|file| fs::read_to_string(file.unwrap().path()).unwrap().lines().count()).sum();
    assert!(lines <= 300, "{lines} lines");
}
