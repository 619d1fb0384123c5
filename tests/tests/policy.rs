//! `policy show`, `explain`, `check` and `selftest`, and the operator's overrides.

mod run_support;

use std::collections::BTreeSet;
use std::net::TcpListener;

use aumos_tests::{Machine, Run, machine};
use run_support::*;
use serde_json::{Value, json};

fn selftest(m: &Machine, status: i32) -> Vec<Value> {
    m.supervisor(["policy", "selftest", "--json"]).exits(status).json()["probes"].as_array().unwrap().clone()
}

fn with_result<'a>(probes: &'a [Value], result: &str, profile: &str) -> Vec<&'a str> {
    let matching = probes.iter().filter(|probe| probe["result"] == result && probe["profile"] == profile);
    matching.map(|probe| probe["probe"].as_str().unwrap()).collect()
}

#[test]
fn selftest_passes_at_least_forty_probes_in_each_profile_and_leaves_nothing() {
    machine(|m| {
        let probes = selftest(m, 0);
        for profile in ["agent", "server", "recipe", "recipe-fresh", "recipe-fork"] {
            assert!(with_result(&probes, "passed", profile).len() >= 40, "{probes:#?}");
        }
        assert_nothing_left(m);
        assert_eq!(
            m.sh("ls -A /tmp /var/tmp /dev/shm .aumos | grep -c selftest; ipcs | grep -c 0x").run().stdout,
            "0\n0\n"
        );
    });
}

#[test]
fn selftest_shows_an_older_landlocks_gaps_as_lacking_and_a_widened_policy_as_failing() {
    machine(|m| {
        override_policy(m, "agent", "landlock.maximum_abi = 2");
        override_policy(
            m,
            "server",
            "syscalls.lasting-objects.answer = \"allow\"\nsyscalls.more = { calls = [\"shmctl\"], why = \"x\" }",
        );
        let probes = selftest(m, 1);
        assert_eq!(with_result(&probes, "failed", "agent"), [""; 0]);
        assert_eq!(
            with_result(&probes, "lacking", "agent"),
            ["truncate that file", "signal a process started apart from it",]
        );
        assert!(with_result(&probes, "failed", "server").contains(&"leave System V shared memory"));
    });
}

#[test]
fn a_run_passes_under_every_landlock_abi_and_records_what_each_enforced() {
    machine(|m| {
        install(m);
        let newest = agent(m, "true").ok().json()["enforced"]["landlockAbi"].as_u64().unwrap();
        for abi in 1..=newest {
            override_policy(m, "agent", &format!("landlock = {{ minimum_abi = 1, maximum_abi = {abi} }}"));
            let enforced = ended(
                &agent(m, &format!("! env -u LD_PRELOAD ls /tmp && {}", submit())).ok(),
                "decided",
                None,
            )["enforced"]
                .take();
            assert_eq!(enforced["landlockAbi"], abi);
            for (name, since) in
                [("rename", 2), ("truncate", 3), ("device-ioctl", 5), ("signals", 6), ("unix-sockets", 9)]
            {
                let list = if abi >= since { "protections" } else { "unavailable" };
                assert!(enforced[list].as_array().unwrap().contains(&json!(format!("landlock-{name}"))), "{enforced}");
            }
        }
    });
}

#[test]
fn the_stricter_profile_closes_a_brokers_port_and_keeps_the_webs() {
    machine(|m| {
        install(m);
        m.supervisor(["configure", MANAGER, "--allow", "127.0.0.1:4001", "--allow", "127.0.0.1:443"]).ok();
        let _listening = [4001, 443].map(|port| TcpListener::bind(("127.0.0.1", port)).unwrap());
        let connect = |port: u16| agent(m, &format!("bash -c ': < /dev/tcp/127.0.0.1/{port}'")).run();
        let abi = connect(4001).exits(0).json()["enforced"]["landlockAbi"].as_u64().unwrap();
        m.sh("mkdir -p .aumos/policies && aumos-supervisor policy show web-only > .aumos/policies/agent.toml").ok();
        m.supervisor(["policy", "check"]).ok().says("widens nothing").says("[53, 80, 443]");
        if abi < 4 {
            connect(4001).exits(3).says("needs Landlock ABI 4");
        } else {
            connect(4001).exits(1).says("Permission denied");
            connect(443).exits(0);
            m.supervisor(["configure", MANAGER, "--network", "open"]).ok();
            connect(4001).exits(1).says("Permission denied");
            connect(443).exits(0);
        }
    });
}

#[test]
fn what_is_explained_is_what_is_enforced() {
    machine(|m| {
        install(m);
        root("mkdir -m 777 /opt/data /opt/drop; touch /opt/data/file /opt/beside; ln -s /opt/beside /opt/data/link")
            .ok();
        let grants = "paths.data = { paths = [\"/opt/data\"], access = [\"read\"], why = \"Our own data.\" }
                      paths.drop = { paths = [\"/opt/drop\", \"/etc/passwd\"], access = [\"write\"], why = \"A drop box.\" }";
        override_policy(m, "agent", grants);
        let (own, key) = ("/var/lib/aumos/slots/1/home/new", m.write("key", "").display().to_string());
        let mut answers = BTreeSet::new();
        for path in [
            "/opt/data/file",
            "/opt/data/link",
            "/opt/data/../beside",
            "/opt/drop/new",
            "/etc/passwd",
            "/etc/shadow",
            own,
            &key,
        ] {
            for (flag, attempt) in
                [("--write", format!(": >> {path}")), ("--read", format!("touch {own}; cat {path} > /dev/null"))]
            {
                let answer = m.supervisor(["policy", "explain", MANAGER, flag, path, "--json"]).ok().json()[0].take();
                assert_eq!(answer["allowed"], agent(m, &attempt).run().json()["outcome"] == "no-proposal", "{answer}");
                answers.insert(answer["allowed"].to_string());
            }
        }
        assert_eq!(answers.len(), 2);
        m.supervisor(["policy", "explain", MANAGER, "--read", "/opt/data/file"])
            .ok()
            .says("yes: ")
            .says("Our own data.");
        m.supervisor(["policy", "explain", MANAGER]).ok().says("A drop box.").says("decision_submit").says("EPERM: ");

        let explained = m.supervisor(["policy", "explain", MANAGER, "--json"]).ok().json()["plan"]["policyHash"].take();
        assert_eq!(agent(m, "true").ok().json()["enforced"]["policy"], explained);
        assert_eq!(m.supervisor(["policy", "show", "agent", "--json"]).ok().json()[0]["hash"], explained);
        m.supervisor(["policy", "check"]).ok().says("WIDENS  may read /opt/data").says("WIDENS  may write /etc/passwd");
    });
}

#[test]
fn an_override_that_is_wrong_misnamed_or_writable_by_others_stops_every_run() {
    machine(|m| {
        install(m);
        let stopped = |said: &str| ended(&agent(m, "true").exits(3).says(said), "failed", Some("bad-policy"));
        let file = override_policy(m, "agent", "limits.proceses = 10").display().to_string();
        stopped("proceses");
        m.supervisor(["policy", "check", &file]).exits(2).says("proceses");

        override_policy(m, "agent", "");
        m.sh(&format!("chmod 664 {file}")).ok();
        agent(m, "true").ok();
        m.sh(&format!("chmod 666 {file}")).ok();
        stopped("chmod go-w");
        m.sh(&format!(
            "chmod 644 {file}; mkdir -m 777 /tmp/open; mv {file} /tmp/open; ln -s /tmp/open/agent.toml {file}"
        ))
        .ok();
        stopped("could write /tmp/open");
        root(&format!("chmod 755 /tmp/open; chown {} /tmp/open/agent.toml", m.run_account(1).uid)).ok();
        stopped("belongs to uid");
        m.sh(&format!("mv {file} .aumos/policies/agents.toml")).ok();
        stopped("would be ignored");
    });
}
