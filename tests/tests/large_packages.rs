//! A package of many files: copied whole on all cores, and shared by its servers, which cannot change it.

mod run_support;

use std::path::{Path, PathBuf};

use aumos_tests::{Account, Finished, Machine, Run, machine};
use run_support::*;
use serde_json::json;

const FILES: usize = 1200;
const SUM: &str = "cat lib/*/* | sha256sum";

fn write_large(m: &Machine, content: &str, version: &str) -> PathBuf {
    let server = json!({"command": "node", "args": ["${AUMOS_MANAGER_PACKAGE}/server.mjs"]});
    let package = m
        .package(MANAGER)
        .set("version", json!(version))
        .set("credentials", json!([{"name": "key", "description": "For the servers."}]))
        .file("server.mjs", SHELL_SERVER)
        .file("ask.mjs", ASK)
        .executable("lib/tools/run.sh", "echo executed\n")
        .file(".mcp.json", json!({"mcpServers": {"one": server, "two": server}}).to_string());
    let file = |number: usize| (format!("lib/{}/{number}.txt", number % 3), format!("{content} {number}\n"));
    (0..FILES).map(file).fold(package, |package, (path, content)| package.file(&path, content)).write()
}

fn start(m: &Machine) -> PathBuf {
    let package = write_large(m, "first", "1.0.0");
    m.supervisor(["install", "--yes", "--runtime", "reference"]).arg(&package).ok();
    m.supervisor(["credential", "set", MANAGER, "key"]).feed("a-key-for-the-servers").exits(0);
    package
}

fn sum_of(m: &Machine, package: &Path) -> String {
    m.sh(&format!("cd \"$0\" && LC_ALL=C; {SUM}")).arg(package).ok().stdout[..64].into()
}

fn servers_copy(m: &Machine) -> String {
    let asked = agent(m, "node ask.mjs one 'echo copy $(pwd -P) end'").ok();
    asked.stderr.split("copy ").nth(1).and_then(|rest| rest.split(" end").next()).expect("a folder").into()
}

#[test]
fn the_agent_gets_every_file_and_none_is_left_whatever_it_made_of_them() {
    machine(|m| {
        let sum = sum_of(m, &start(m));
        let rearrange = "mv lib/0 $HOME/moved && ln -s ../../run lib/0 && chmod 0 lib/1 && rm lib/2/2.txt \
                         && mkdir -p lib/2/2.txt/inner && echo rearranged";
        agent(m, &format!("{SUM}; lib/tools/run.sh; {rearrange}")).ok().says(&sum).says("executed").says("rearranged");
        assert_nothing_left(m);
        agent(m, SUM).ok().says(&sum);
    });
}

#[test]
fn servers_share_one_copy_that_nobody_else_can_read_and_that_they_cannot_change() {
    machine(|m| {
        let sum = sum_of(m, &start(m));
        let copy = servers_copy(m);
        assert!(copy.starts_with("/var/lib/aumos/programs/"), "{copy}");

        agent(m, &format!("node ask.mjs two '{SUM}; lib/tools/run.sh'")).ok().says(&sum).says("executed");
        for change in ["echo x >> ask.mjs", "rm ask.mjs", "chmod 777 ask.mjs", "touch ask.mjs", "mkdir new"] {
            let refusal = if change.starts_with("chmod") { "Operation not permitted" } else { "Permission denied" };
            agent(m, &format!("node ask.mjs one '({change}) 2>&1'")).ok().says(refusal);
            agent(m, &format!("{change} && echo changed its own")).ok().says("changed its own");
        }

        let read = format!("cat {copy}/PROMPT.md");
        m.sh(&read).ok().says("Read the invocation");
        refused(m, &read, "Permission denied");

        // These are not confined, so only the access list stands in their way.
        let accounts = Vec::from_iter((1..=4).map(|slot| m.run_account(slot)).chain([m.add_user("neighbour")]));
        let readers = || {
            let can_read = |account: &&Account| account.sh(&read).current_dir("/").run().code == Some(0);
            Vec::from_iter(accounts.iter().filter(can_read).map(|account| account.name.as_str())).join(" ")
        };
        let name_servers = "echo servers: $(for server in one two; do node ask.mjs $server 'id -un'; done | sort).";
        let going =
            started(agent(m, &format!("echo ready; until [ -e /etc/read ]; do sleep 0.05; done; {name_servers}")));
        let during_the_run = readers();
        root("touch /etc/read").ok();

        Finished::of(going).exits(0).says(&format!("servers: {during_the_run}."));
        assert_eq!(readers(), "");
        assert_nothing_left(m);
    });
}

#[test]
fn the_shared_copy_is_made_again_after_damage_and_after_an_upgrade() {
    machine(|m| {
        let sum = sum_of(m, &start(m));
        let first = servers_copy(m);
        m.sh(&format!("echo damaged > {first}/lib/1/1.txt")).ok();
        agent(m, &format!("node ask.mjs one '{SUM}'")).ok().says(&sum);

        let upgraded = sum_of(m, &write_large(m, "second", "1.1.0"));
        m.supervisor(["upgrade", MANAGER, "--yes"]).ok();
        agent(m, &format!("node ask.mjs one '{SUM}'")).ok().says(&upgraded);
        assert!(upgraded != sum && !PathBuf::from(first).exists());
    });
}
