//! `aumos-setup` on a real machine: what it makes, that it can be repeated and interrupted, and that it all goes again.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use aumos_tests::paths::LAUNCHER;
use aumos_tests::{Machine, Options, Run, machine, wait_until};
use nix::sys::signal::Signal;

fn bare_machine(body: impl FnOnce(&Machine)) {
    Options::accounts(0).run(body);
}

fn as_root(script: &str) -> String {
    Command::new("sh").args(["-ec", script]).ok().stdout
}

/// Everything that was ever written to the system folders, as it is now. The overlays' upper layers say what that is.
/// `useradd` keeps its own lock file and backups, which are not ours to remove.
fn system_state() -> String {
    as_root(
        r#"cd /run/test-machine/upper
        find etc usr var ! -name '*-' ! -name .pwd.lock ! -path 'usr/local/bin/*' | sort | while read -r path; do
            [ -e "/$path" ] || continue
            stat -c '%n %u:%g %a' "/$path"
            [ ! -f "/$path" ] || cksum <"/$path"
        done; ls -A /run"#,
    )
}

/// A machine on which every file and folder that setup touches is in the upper layer already.
fn touched_machine(body: impl FnOnce(&Machine)) {
    bare_machine(|m| {
        m.setup(&["install", "--accounts", "1"]).ok();
        m.setup(&["uninstall"]).ok();
        body(m);
    });
}

fn run_accounts() -> Vec<String> {
    as_root("cut -d: -f1 /etc/passwd").lines().filter(|name| name.starts_with("_aumos-run")).map(String::from).collect()
}

#[test]
fn sixteen_locked_accounts_work_at_once_whatever_the_umask() {
    bare_machine(|m| {
        as_root(&format!("umask 077; SUDO_USER=investor aumos-setup install --first-id {}", m.first_run_id()));
        assert_eq!(run_accounts().len(), 16);
        for slot in 1..=16 {
            let account = m.run_account(slot);
            let name = &account.name;
            assert_eq!(as_root(&format!("id -Gn {name}")).trim(), name);
            assert!(as_root(&format!("getent passwd {name}")).ends_with(":/nonexistent:/usr/sbin/nologin\n"));
            assert!(as_root(&format!("getent shadow {name}")).starts_with(&format!("{name}:!")));
            let access = |folder| {
                fs::metadata(format!("/var/lib/aumos/{folder}/{slot}")).map(|it| (it.uid(), it.mode() & 0o7777))
            };
            assert_eq!(access("slots").unwrap(), (account.uid, 0o700));
            assert_eq!(access("locks").unwrap(), (m.operator_account().uid, 0o600));
            m.operator(LAUNCHER).args([&slot.to_string(), "/usr/bin/id", "-un"]).ok().says(name);
        }
    });
}

#[test]
fn a_dry_run_prints_every_change_and_makes_none() {
    touched_machine(|m| {
        for command in [&["install", "--accounts", "2"][..], &["install", "--accounts", "1"], &["uninstall"]] {
            let before = system_state();
            let said = m.setup(command).arg("--dry-run").ok().stdout;
            assert_eq!(system_state(), before);
            let done = m.setup(command).ok().stdout;
            assert_ne!(system_state(), before);
            assert_eq!(said.trim_end().rsplit_once('\n').unwrap().0, done.trim_end().rsplit_once('\n').unwrap().0);
        }
        m.operator("aumos-setup").args(["install", "--dry-run"]).ok().says("--uid 60707");
    });
}

#[test]
fn installing_again_changes_nothing_but_mends_what_was_spoiled() {
    machine(|m| {
        let installed = system_state();
        assert_eq!(m.setup(&["install"]).ok().stdout, "Nothing to change.\n");
        as_root(&format!(
            "cd /var/lib/aumos; chmod 777 slots/1 /etc/aumos/accounts; rm locks/2; chown root locks/3; rmdir slots/4
             cp {LAUNCHER} /tmp/plain; mv /tmp/plain {LAUNCHER}"
        ));
        m.operator(LAUNCHER).args(["1", "/bin/true"]).exits(126);
        m.setup(&["install"]).ok();
        assert_eq!(system_state(), installed);
        m.operator(LAUNCHER).args(["1", "/bin/true"]).ok();
    });
}

/// Kills setup once it has announced `steps` changes, and waits for a tool that it had started.
fn interrupt(m: &Machine, command: &[&str], steps: usize) {
    let mut setup = m.setup(command).start();
    BufReader::new(setup.stdout.take().unwrap()).lines().take(steps).for_each(drop);
    m.signal(setup.id(), Signal::SIGKILL);
    setup.wait().unwrap();
    wait_until("the tool ends", || m.processes().len() == 2);
}

#[test]
fn an_interruption_at_any_step_is_finished_or_undone_by_the_next_command() {
    touched_machine(|m| {
        let install = ["install", "--accounts", "1"];
        let clean = system_state();
        let steps = m.setup(&install).ok().stdout.lines().count();
        let installed = system_state();
        for step in 1..steps {
            interrupt(m, &["uninstall"], step);
            m.setup(&["uninstall"]).ok();
            assert_eq!(system_state(), clean, "uninstall, stopped at step {step}");
            interrupt(m, &install, step);
            if step % 2 == 0 {
                m.setup(&["uninstall"]).ok();
                assert_eq!(system_state(), clean, "install, stopped at step {step} and undone");
                interrupt(m, &install, step);
            }
            m.setup(&install).ok();
            assert_eq!(system_state(), installed, "install, stopped at step {step}");
        }
    });
}

#[test]
fn a_shared_folder_that_setup_left_half_made_is_finished_and_one_of_the_machines_own_is_left() {
    bare_machine(|m| {
        as_root("rm -rf /usr/local/libexec /etc/dbus-1; mkdir -m 751 /etc/dbus-1");
        m.setup(&["install"]).ok();

        // As a kill between making it and setting its mode leaves it.
        as_root("chmod 700 /usr/local/libexec");
        m.setup(&["install"]).ok();
        assert_eq!(as_root("stat -c %a /usr/local/libexec /etc/dbus-1"), "755\n751\n");
    });
}

#[test]
fn uninstall_removes_all_that_setup_made_and_no_user_data() {
    bare_machine(|m| {
        as_root("rm -rf /usr/local/libexec /etc/dbus-1 /etc/cron.deny; printf 'guest\\nnobody' >/etc/at.deny");
        as_root("groupadd --gid 59999 passing; groupdel passing");
        m.add_user("other");
        let fund = m.write(".aumos/fund.db", "precious");
        let clean = system_state();
        m.setup(&["install", "--accounts", "2"]).ok();
        m.setup(&["install", "--accounts", "1", "--operator", "other"]).ok();
        let litter = format!("cd /var/lib/aumos/slots/1; ln -s {} link; mkdir -p a/b; chmod 0 a", m.state().display());
        m.run_account(1).sh(&litter).ok();

        m.setup(&["uninstall"]).ok();
        let is_new = |line: &&str| line.starts_with('/') && !clean.contains(line) && !line.starts_with("/var/lib ");
        assert_eq!(
            system_state().lines().filter(is_new).filter(|line| !line.starts_with("/etc/sub")).collect::<Vec<_>>(),
            [""; 0]
        );
        assert_eq!(as_root("cat /etc/passwd /etc/shadow /etc/group /etc/gshadow | grep -c aumos || true"), "0\n");
        assert_eq!(fs::read_to_string("/etc/at.deny").unwrap(), "guest\nnobody");
        assert_eq!(fs::read_to_string(fund).unwrap(), "precious");
        assert_eq!(m.setup(&["uninstall"]).ok().stdout, "Nothing to change.\n");
    });
}

#[test]
fn the_pool_grows_and_shrinks_but_never_under_a_run() {
    machine(|m| {
        m.setup(&["install", "--accounts", "6"]).ok();
        assert_eq!(run_accounts().len(), 6);
        let lease = File::open("/var/lib/aumos/locks/6").unwrap();
        lease.lock().unwrap();
        let before = system_state();
        m.setup(&["install", "--accounts", "2"]).exits(4).says("a run is using _aumos-run6");
        m.setup(&["uninstall"]).exits(4);
        assert_eq!(system_state(), before);
        drop(lease);
        m.setup(&["install", "--accounts", "2"]).ok();
        assert_eq!(run_accounts(), ["_aumos-run1", "_aumos-run2"]);
        assert_eq!(as_root("cd /var/lib/aumos; echo slots/* locks/*"), "slots/1 slots/2 locks/1 locks/2\n");
        m.operator(LAUNCHER).args(["3", "/bin/true"]).exits(126);
    });
}

#[test]
fn an_id_or_a_name_in_use_is_never_taken_over() {
    bare_machine(|m| {
        let first = m.first_run_id();
        as_root(&format!("groupadd --gid {first} taken"));
        let nameless =
            aumos_tests::Account { uid: first + 1, gid: first + 1, home: "/".into(), name: "container".into() };
        let mut container = nameless.command("sleep").arg("600").start();
        m.setup(&["install", "--accounts", "1"]).ok();
        assert_eq!(m.run_account(1).uid, first + 3);
        container.kill().and_then(|()| container.wait()).unwrap();

        m.add_user("_aumos-run2");
        m.setup(&["install", "--accounts", "2"]).exits(1).says("_aumos-run2 exists");
        m.setup(&["uninstall"]).ok();
        assert_eq!(run_accounts(), ["_aumos-run2"]);
    });
}

#[test]
fn run_accounts_are_shut_out_of_the_system_bus() {
    bare_machine(|m| {
        // The stock configuration, so the bus finds our policy where a real one looks.
        as_root("mkdir /run/dbus; getent passwd messagebus || useradd --system messagebus");
        m.setup(&["install", "--accounts", "1"]).ok();
        as_root("dbus-daemon --system --fork --nopidfile --nosyslog 2>/dev/null");
        let ask = "dbus-send --system --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.GetId";
        m.sh(ask).ok();
        m.run_account(1).sh(ask).exits(1);

        // The same account gets in once the policy is gone, and the running bus notices setup putting it back.
        fs::remove_file("/etc/dbus-1/system.d/aumos.conf").unwrap();
        wait_until("the bus lets it in", || m.run_account(1).sh(ask).run().code == Some(0));
        m.setup(&["install"]).ok();
        wait_until("the bus shuts it out", || m.run_account(1).sh(ask).run().code == Some(1));
    });
}

#[test]
fn run_accounts_are_denied_cron_and_at_and_nobody_gains_them() {
    bare_machine(|m| {
        as_root("rm -f /etc/cron.allow /etc/cron.deny /etc/at.deny; touch /etc/debian_version");
        m.setup(&["install", "--accounts", "1"]).ok();
        let ours = format!("_aumos-keeper{}\n_aumos-run1\n", m.operator_account().uid);
        assert_eq!(fs::read_to_string("/etc/cron.deny").unwrap(), ours);
        assert!(!fs::exists("/etc/at.deny").unwrap(), "a new list would open `at` to everyone else");

        as_root(
            "echo guest >/etc/at.deny; chown root:1 /etc/at.deny; chmod 640 /etc/at.deny; echo guest >>/etc/cron.deny",
        );
        m.setup(&["install"]).ok();
        assert_eq!(as_root("stat -c '%g %a' /etc/at.deny; cat /etc/at.deny"), format!("1 640\n{ours}guest\n"));
        m.setup(&["uninstall"]).ok();
        assert_eq!(as_root("cat /etc/cron.deny /etc/at.deny"), "guest\nguest\n");
    });
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    machine(|m| {
        let before = system_state();
        m.operator("aumos-setup").arg("install").exits(2).says("repeat it with sudo");
        m.setup(&["install"]).env_remove("SUDO_USER").exits(2).says("root is never an operator");
        m.setup(&["install", "--operator=nobody-here"]).exits(2).says("there is no user \"nobody-here\"");
        m.setup(&["install", "--operator", "_aumos-run1"]).exits(2).says("cannot be an operator");
        for count in ["0", "257", "many"] {
            m.setup(&["install", "--accounts", count]).exits(2).says("from 1 to 256");
        }
        m.setup(&["uninstall", "--accounts", "1"]).exits(2).says("not an option");
        m.setup(&[]).exits(2).says("--help");
        m.setup(&["install", "--help"]).ok().says("--dry-run");
        as_root("cp /usr/local/bin/aumos-setup /tmp");
        Command::new("/tmp/aumos-setup").args(["install", "--operator", "investor"]).exits(1).says("must be beside");
        assert_eq!(system_state(), before);

        as_root("sed -i 's/aumos-accounts 1/aumos-accounts 2/' /etc/aumos/accounts");
        m.setup(&["install"]).exits(1).says("if a newer aumos-setup wrote it");
    });
}
