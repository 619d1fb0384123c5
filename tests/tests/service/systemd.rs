//! The installed unit, under a real systemd that is PID 1 of its own namespaces.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use aumos_tests::model::{Model, Step};
use aumos_tests::{Finished, Machine, Run, machine, paths, wait_until};
use nix::sys::signal::Signal;

use crate::support::*;

const UNIT: &str = "aumos-supervisor@investor.service";

struct Systemd<'m> {
    machine: &'m Machine,
    boot: Child,
    pid: u32,
    /// A new cgroup of the real machine's, which is all of the hierarchy that this systemd sees.
    cgroup: PathBuf,
}

impl<'m> Systemd<'m> {
    fn boot(machine: &'m Machine) -> Self {
        Command::new("sh").args(["-ec", "mkdir /run/cgroups; mount -t cgroup2 cgroup2 /run/cgroups"]).ok();
        let membership = fs::read_to_string("/proc/self/cgroup").unwrap();
        let own = membership.lines().find_map(|line| line.strip_prefix("0::")).unwrap();
        let cgroup = PathBuf::from(format!("/run/cgroups{own}/aumos-test-{}", machine.first_run_id()));
        fs::create_dir_all(&cgroup).unwrap();

        let script = paths::repository().join("tests/tests/service/boot-systemd");
        let boot = Command::new(script).arg(&cgroup).stdin(Stdio::null()).spawn().unwrap();
        let mut systemd = Self { machine, pid: boot.id(), boot, cgroup };
        wait_until("systemd is PID 1", || {
            assert_eq!(systemd.boot.try_wait().unwrap(), None, "systemd did not boot");
            let found =
                machine.processes().into_iter().find(|it| it.command.starts_with("/usr/lib/systemd/systemd --unit"));
            found.inspect(|process| systemd.pid = process.pid).is_some()
        });
        wait_until("systemd has booted", || systemd.sh("systemctl is-active multi-user.target").code == Some(0));
        systemd
    }

    /// Runs a script as root, in there.
    fn sh(&self, script: &str) -> Finished {
        Command::new("nsenter").args(["--all", "--target", &self.pid.to_string(), "sh", "-ec", script]).run()
    }

    fn property(&self, name: &str) -> String {
        self.sh(&format!("systemctl show --value --property {name} {UNIT}")).exits(0).stdout.trim().into()
    }

    /// As `systemctl edit` would.
    fn override_unit(&self, line: &str) {
        let folder = format!("/etc/systemd/system/{UNIT}.d");
        self.sh(&format!("mkdir {folder}; printf '[Service]\\n{line}\\n' >{folder}/override.conf")).exits(0);
    }

    fn install_service(&self) -> Finished {
        self.sh("aumos-setup install --operator investor --service").exits(0)
    }
}

impl Drop for Systemd<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.sh("journalctl --no-pager"));
        }
        self.machine.signal(self.pid, Signal::SIGKILL);
        self.boot.wait().unwrap();
        Command::new("find").arg(&self.cgroup).args(["-depth", "-type", "d", "-delete"]).ok();
    }
}

/// Those of the operator, and of every account after it.
fn operators_processes(m: &Machine) -> usize {
    m.processes().iter().filter(|process| process.real_uid >= m.operator_account().uid).count()
}

#[test]
fn the_unit_runs_a_scheduled_manager_survives_a_kill_and_leaves_nothing_after_stop() {
    machine(|m| {
        scheduled(m, "daily").install(&["--runtime", "reference"]);
        sleep_through_three_ticks(m);
        let systemd = Systemd::boot(m);
        systemd.install_service();
        // The unit is of type notify, so setup returns only once the service has said that it is ready.
        assert_eq!(
            ["ActiveState", "UnitFileState", "Delegate"].map(|name| systemd.property(name)),
            ["active", "enabled", "yes"]
        );
        assert_eq!(systemd.install_service().stdout, "Nothing to change.\n");
        await_outcomes(m, "daily", &["decided"]);
        let run_id = runs(m, "daily")[0]["runId"].as_str().unwrap().to_owned();
        m.supervisor(["runs", "show", &run_id]).ok().says("_aumos-run");
        wait_until("the journal has the run's id", || {
            systemd.sh(&format!("journalctl -u {UNIT}")).stdout.contains(&run_id)
        });
        let cgroup = systemd.property("ControlGroup");
        systemd.sh(&format!("stat -c %U /sys/fs/cgroup{cgroup}")).says("investor");

        let first = systemd.property("MainPID");
        systemd.sh(&format!("kill -9 {first}")).exits(0);
        wait_until("it is back", || {
            systemd.property("NRestarts") == "1" && systemd.property("ActiveState") == "active"
        });
        assert_ne!(systemd.property("MainPID"), first);
        m.supervisor(["event", "news", "Again.", "--instance", "daily"]).ok();
        await_outcomes(m, "daily", &["decided", "decided"]);

        systemd.sh("aumos-setup uninstall").exits(0);
        assert_eq!((systemd.property("LoadState"), operators_processes(m)), ("not-found".into(), 0));
        assert_eq!(systemd.sh("ls -AR /etc/systemd/system").stdout, "/etc/systemd/system:\n");
    });
}

#[test]
fn the_real_claude_works_under_the_units_hardening_and_stop_leaves_nothing() {
    machine(|m| {
        scheduled(m, "daily").install(&["--runtime", "claude"]);
        sleep_through_three_ticks(m);
        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-dummy-token").exits(0);
        m.write(".aumos/service.toml", "pass_env = ['ANTHROPIC_BASE_URL']");
        let probe = "id -un; node -p 6*7; python3 -c 'import os; os.openpty(); print(\"terminal\")'";
        let model = Model::start([vec![Step::shell(probe)], deciding()].concat());
        let systemd = Systemd::boot(m);
        systemd.override_unit(&format!("Environment=ANTHROPIC_BASE_URL={}", model.url()));
        systemd.install_service();
        await_outcomes(m, "daily", &["decided"]);
        assert!(model.output("0").starts_with("_aumos-run1\n42\nterminal"), "{}", model.output("0"));

        model.set_script(stalling());
        m.supervisor(["event", "news", "Again.", "--instance", "daily"]).ok();
        await_stalled(m, 1);
        systemd.sh(&format!("systemctl stop {UNIT}")).exits(0);
        assert_eq!((systemd.property("Result"), operators_processes(m)), ("success".into(), 0));
        assert_eq!(systemd.sh("find /var/lib/aumos/slots -mindepth 2").exits(0).stdout, "");
        await_outcomes(m, "daily", &["decided", "cancelled"]);
    });
}

#[test]
fn the_watchdog_is_fed_and_replaces_a_service_that_hangs() {
    machine(|m| {
        let systemd = Systemd::boot(m);
        systemd.override_unit("WatchdogSec=6");
        systemd.install_service();
        let (first, started) = (systemd.property("MainPID"), systemd.property("WatchdogTimestampMonotonic"));
        wait_until("the watchdog is fed", || systemd.property("WatchdogTimestampMonotonic") != started);
        assert_eq!(systemd.property("MainPID"), first);
        systemd.sh(&format!("kill -STOP {first}")).exits(0);
        wait_until("it is replaced", || {
            systemd.property("NRestarts") == "1" && systemd.property("ActiveState") == "active"
        });
    });
}

#[test]
fn the_unit_verifies_and_has_the_score_that_the_docs_give() {
    machine(|m| {
        let systemd = Systemd::boot(m);
        systemd.install_service();
        let verified = systemd.sh(&format!("systemd-analyze verify /etc/systemd/system/{UNIT}")).exits(0);
        assert_eq!(verified.stdout + &verified.stderr, "");
        let scored =
            systemd.sh(&format!("systemd-analyze security --offline=yes /etc/systemd/system/{UNIT} | tail -n 1"));
        let score = scored.stdout.split(": ").last().unwrap().split(' ').next().unwrap();
        // Each release of systemd weighs the options anew.
        if systemd.sh("systemctl --version").stdout.starts_with("systemd 252 ") {
            let docs = fs::read_to_string(paths::repository().join("docs/service.md")).unwrap();
            assert!(docs.contains(&format!("**{score}**")), "{scored}");
        }
        assert!(score.parse::<f64>().unwrap() < 7.0, "{scored}");
    });
}
