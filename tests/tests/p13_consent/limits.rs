//! The deadline and the budget that a run's accounts share, and the operator's own files that a run is handed.

use aumos_tests::{Finished, Machine, PackageBuilder, Run, machine, wait_until};
use nix::sys::signal::Signal;
use serde_json::{Map, json};

use crate::run_support::*;

/// A package with `count` servers, each of which gets the one credential since none names it.
fn with_servers(m: &Machine, count: usize) -> PackageBuilder<'_> {
    let server = |number| (format!("s{number}"), json!({"command": "node", "args": ["server.mjs"]}));
    let servers = json!({"mcpServers": (0..count).map(server).collect::<Map<_, _>>()});
    let package = m.package(MANAGER).set("credentials", json!([{"name": "key"}]));
    package.file(".mcp.json", servers.to_string()).file("server.mjs", SHELL_SERVER).file("ask.mjs", ASK)
}

fn install_with_a_server(m: &Machine) {
    with_servers(m, 1).install(&["--runtime", "reference"]);
    m.supervisor(["credential", "set", MANAGER, "key"]).feed("some-value").exits(0);
}

#[test]
fn the_keepers_end_a_run_whose_supervisor_is_stopped() {
    machine(|m| {
        install_with_a_server(m);
        let script = "trap '' INT; node ask.mjs s0 'setsid sleep 601 > /dev/null 2>&1 &'; echo ready; sleep 602";
        let run = started(agent_with(m, &["--timeout", "8s"], script));
        m.signal(run.id(), Signal::SIGSTOP);

        wait_until("only the keepers are left", || m.run_processes().len() == keepers(m).len());
        m.signal(run.id(), Signal::SIGCONT);
        ended(&Finished::of(run).exits(1), "timeout", Some("timeout"));
        assert_nothing_left(m);
    });
}

#[test]
fn the_agent_and_its_servers_share_one_budget_of_memory_and_processes() {
    let memory = r#"perl -e "vec(\$x, 150e6, 8) = 1; \$x =~ tr/\0/x/; sleep SECONDS""#;
    let processes = "for i in $(seq 50); do sleep SECONDS & done; wait";
    machine(|m| {
        install_with_a_server(m);
        for (limit, work) in [("total_memory_mib = 280", memory), ("processes = 100", processes)] {
            override_policy(m, "agent", &format!("limits.{limit}"));
            let (briefly, for_long) = (work.replace("SECONDS", "1"), work.replace("SECONDS", "600"));
            // Each keeper counts four times a second, so what the agent held stays in the total for a moment.
            agent(m, &format!("{briefly}; sleep 0.6; node ask.mjs s0 '{briefly}'")).ok();

            let at_once = format!("({for_long}) & node ask.mjs s0 '{for_long}'");
            let together = agent_with(m, &["--timeout", "30s"], &at_once).exits(1);
            ended(&together.says(limit.split(' ').next().unwrap()), "failed", Some("limit-exceeded"));
            assert_nothing_left(m);
        }
    });
}

/// The kernel does the counting here: one account alone is never ended for its processes by measurement.
#[test]
#[ignore = "needs the cgroup that tests/qemu delegates"]
fn under_a_cgroup_a_run_that_passes_a_limit_is_ended_and_its_neighbour_finishes() {
    machine(|m| {
        // As systemd does for a unit with Delegate=yes. Whatever this process starts from now on is inside.
        let cgroup = "/sys/fs/cgroup/delegated";
        root(&format!("chown -R {} {cgroup}", m.operator_account().uid)).ok();
        std::fs::write(format!("{cgroup}/supervisor/cgroup.procs"), "0").unwrap();

        install(m);
        m.package("neighbour").install(&["--runtime", "reference"]);
        let patient = format!("echo ready; until [ -e /etc/go-on ]; do sleep 1; done; {}", submit());
        let neighbour = started(m.supervisor(["run", "neighbour", "--json", "--", "sh", "-c", &patient]));

        let memory = "dd if=/dev/zero of=/dev/null bs=200M count=1";
        let processes = "for i in $(seq 30); do sleep 600 & done";
        for (limit, work) in [("total_memory_mib = 50", memory), ("processes = 20", processes)] {
            override_policy(m, "agent", &format!("limits.{limit}"));
            let run = agent(m, &format!("({work}); sleep 600")).exits(1).says(limit.split(' ').next().unwrap());
            let result = ended(&run, "failed", Some("limit-exceeded"));
            assert!(result["enforced"]["protections"].as_array().unwrap().contains(&json!("cgroup")), "{result}");
            assert!(result["journal"].is_object());
        }

        // A keeper's own measurement can come before the kernel's limit, so this run's keeper is stopped meanwhile.
        override_policy(m, "agent", "limits.total_memory_mib = 50");
        let others = keepers(m);
        let grow = "(echo ready; until [ -e /etc/grow ]; do :; done; a=x; while :; do a=$a$a; done); sleep 600";
        let run = started(agent(m, grow));
        let keeper = keepers(m).into_iter().find(|pid| !others.contains(pid)).unwrap();
        let kills = || root(&format!("grep '^oom_kill ' {cgroup}/memory.events")).ok().stdout;
        let before = kills();
        m.signal(keeper, nix::sys::signal::Signal::SIGSTOP);
        root("touch /etc/grow").ok();
        aumos_tests::wait_until("the kernel kills it", || kills() != before);
        m.signal(keeper, nix::sys::signal::Signal::SIGCONT);
        ended(&Finished::of(run).says("total_memory_mib"), "failed", Some("limit-exceeded"));

        root("touch /etc/go-on").ok();
        ended(&Finished::of(neighbour).exits(0), "decided", None);
        assert_nothing_left(m);
        root(&format!("! ls -d {cgroup}/_aumos*")).ok();
    });
}

#[test]
fn the_accounts_that_a_package_takes_are_shown_and_limited() {
    crate::packages_support::bare_machine(|m| {
        m.supervisor(["install", "--yes"]).arg(with_servers(m, 15).write()).exits(2).says("needs 16 run accounts");
        let package = with_servers(m, 5).write();
        let screen = m.supervisor(["install", "--yes"]).arg(package).ok();
        screen
            .says("6 run accounts, with 8 GiB of memory and 1024 processes in all")
            .says("Your key, by its server s4");
    });
}

#[test]
fn a_private_ca_file_is_handed_over_without_its_key() {
    machine(|m| {
        install(m);
        let block = |label: &str, body: &str| format!("-----BEGIN {label}-----\r\n{body}\r\n-----END {label}-----\r\n");
        let pem =
            [block("CERTIFICATE", "Zmlyc3Q"), block("EC PRIVATE KEY", "c2VjcmV0"), block("CERTIFICATE", "bGFzdA")]
                .concat();
        let folder = m.write("certs/0a1b2c3d.0", &pem).with_file_name("");

        let mut run = agent(m, "cat $NODE_EXTRA_CA_CERTS $SSL_CERT_DIR/*");
        let shown = run.env("NODE_EXTRA_CA_CERTS", m.write("ca.pem", &pem)).env("SSL_CERT_DIR", folder).ok().stderr;
        assert_eq!(["Zmlyc3Q", "bGFzdA", "c2VjcmV0"].map(|body| shown.matches(body).count()), [2, 2, 0], "{shown}");
    });
}

#[test]
fn a_private_script_is_never_left_where_other_users_can_read_it() {
    machine(|m| {
        install(m);
        let script = m.write_executable("wrapper.sh", "#!/bin/sh\n# key-of-the-wrapper\necho ready; sleep 600\n");
        m.sh("chmod 700 wrapper.sh").ok();
        let search = "grep -rlsF -D skip --include='*.sh' key-of-the-wrapper /var/lib/aumos";

        let mut command = m.supervisor(["run", MANAGER, "--"]);
        command.arg(script);
        let run = started(command);
        root(search).ok();
        assert_eq!(m.add_user("neighbour").sh(search).run().stdout, "");
        m.signal(run.id(), Signal::SIGTERM);
        Finished::of(run).exits(1);
        root(search).exits(1);
    });
}
