//! Everyday machines and everyday work, where a sandbox must not get in the way. Leftover files and processes are in
//! p8_cleanup.rs, floods of output in p9_resources.rs, the CLIs' own sandboxes in vendors.rs and their logins in
//! vendor_logins.rs.

mod run_support;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Options, Run, machine, paths};
use run_support::*;
use serde_json::json;

fn whole_run(m: &Machine) -> String {
    as_operator(m, &format!("aumos-supervisor run {MANAGER} --json"))
}

#[test]
fn user_namespaces_are_not_needed() {
    machine(|m| {
        install(m);
        // The kernel makes none inside a chroot.
        root("mkdir /tmp/root; mount --rbind / /tmp/root").ok();
        root(&format!("chroot /tmp/root {}", as_operator(m, "unshare --user true"))).exits(1).says("not permitted");
        ended(&root(&format!("chroot /tmp/root {}", whole_run(m))).ok(), "decided", None);
    });
}

#[test]
fn a_container_with_no_admin_rights_cgroup_or_securityfs_runs_and_says_what_it_lacks() {
    machine(|m| {
        install(m);
        root("mount -t tmpfs -o ro tmpfs /sys/fs/cgroup; mount -t tmpfs -o ro tmpfs /sys/kernel").ok();
        let run = root(&format!("setpriv --bounding-set -all,+setuid,+setgid {}", whole_run(m))).ok();
        let enforced = &ended(&run, "decided", None)["enforced"];
        assert!(enforced["unavailable"].as_array().unwrap().contains(&json!("cgroup")));
        assert!(enforced["protections"].as_array().unwrap().contains(&json!("landlock-paths")));
    });
}

#[test]
fn hidden_processes_are_still_swept() {
    machine(|m| {
        install(m);
        root("mount -t proc -o hidepid=2 proc /proc").ok();
        let untraceable = "setsid python3 -c 'import ctypes, time; ctypes.CDLL(None).prctl(4, 0); print(1, flush=True); time.sleep(600)'";
        agent(m, &format!("({untraceable} &) | head -1")).ok();
        assert_nothing_left(m);
    });
}

/// Executes its arguments under a filter that makes Landlock's first call, 444 everywhere, look absent.
const WITHOUT_LANDLOCK: &str = r#"
import ctypes, os, struct, sys
ops = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50000 | 38), (6, 0, 0, 0x7fff0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *op) for op in ops))
assert ctypes.CDLL(None).prctl(22, 2, struct.pack("HP", len(ops), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])
"#;

#[test]
fn a_landlock_that_is_missing_or_too_old_is_refused_by_number() {
    machine(|m| {
        install(m);
        let missing = root(&format!("python3 -c '{WITHOUT_LANDLOCK}' {}", whole_run(m))).exits(3);
        ended(&missing.says("needs Landlock ABI 2 and this kernel offers none"), "failed", Some("cannot-confine"));

        let found = agent(m, "true").ok().json()["enforced"]["landlockAbi"].take();
        override_policy(m, "agent", "landlock = { minimum_abi = 99, maximum_abi = 99 }");
        let old =
            agent(m, "echo started").exits(3).says(&format!("needs Landlock ABI 99 and this machine offers {found}"));
        assert!(!old.stderr.contains("started"));
    });
}

#[test]
fn programs_that_are_links_into_a_store_run() {
    machine(|m| {
        install(m);
        let prefix = paths::node(22).canonicalize().unwrap();
        let prefix = prefix.ancestors().nth(2).unwrap().display();
        root(&format!("mkdir -p /opt/store/abc-node; mount --bind {prefix} /opt/store/abc-node; ln -sf /opt/store/abc-node/bin/node /usr/local/bin/node")).ok();
        agent(m, "node -p process.execPath").ok().says("/opt/store/abc-node/bin/node");
        m.supervisor(["doctor"]).ok().says("starts confined, from /opt/store/abc-node/bin/node");
    });
}

#[test]
fn programs_under_a_closed_home_run_and_the_home_stays_closed() {
    machine(|m| {
        m.package(MANAGER).install(&["--runtime", "claude"]);
        let node = paths::node(22).canonicalize().unwrap();
        let (nvm, claude) =
            (m.make_folder(".nvm/versions/node/v22.0.0"), m.write(".local/share/claude/versions/2.1.0", ""));
        let (node, nvm, claude) = (node.ancestors().nth(2).unwrap().display(), nvm.display(), claude.display());
        root(&format!("mount --bind {node} {nvm}; mount --bind {} {claude}", paths::claude().display())).ok();
        m.sh(&format!("mkdir -p .local/bin .cargo/bin; ln -s {claude} .local/bin/claude; install -m 700 /usr/local/bin/aumos-supervisor .cargo/bin")).ok();
        m.supervisor(["login", "claude"]).feed("a-dummy-token").exits(0);

        let model = Model::start([Step::shell(&format!(
            "node -p process.version; aumos-supervisor call invocation_read; ls {nvm}; true"
        ))]);
        let mirrors = || root("stat -c '%n %i' /var/lib/aumos/programs/*/*/").ok().stdout;
        let run = || {
            // As under a service manager, with nothing useful on the PATH.
            let mut run = m.operator(m.home().join(".cargo/bin/aumos-supervisor"));
            run.args(["run", MANAGER, "--pass-env", "ANTHROPIC_BASE_URL"])
                .env("ANTHROPIC_BASE_URL", model.url())
                .env("PATH", "/nowhere")
                .ok();
            mirrors()
        };
        let first = run();
        assert!(
            ["v22.", "invocationId", "Permission denied"].iter().all(|said| model.output("0").contains(said)),
            "{}",
            model.output("0")
        );
        assert_eq!((first.lines().count(), run()), (3, first.clone()), "each is mirrored once");
        assert_eq!(m.sh("stat -c %a .").ok().stdout, "700\n");
    });
}

#[test]
fn a_launcher_whose_capabilities_are_void_is_refused_with_the_cause() {
    machine(|m| {
        install(m);
        ended(
            &root(&format!("setpriv --no-new-privs {}", whole_run(m))).exits(3).says("no_new_privs"),
            "failed",
            Some("launcher-refused"),
        );
        root("cd /usr/local/libexec; mount --bind aumos aumos; mount -o remount,bind,nosuid aumos").ok();
        agent(m, "true").exits(3).says("nosuid");
    });
}

#[test]
fn a_umask_of_077_changes_nothing() {
    Options::accounts(0).run(|m| {
        nix::sys::stat::umask(nix::sys::stat::Mode::from_bits_truncate(0o077));
        m.setup(&["install", "--accounts", "2"]).ok();
        m.package(MANAGER).executable("bin/tool", "#!/bin/sh\necho tool ran").install(&["--runtime", "reference"]);
        m.sh("install -m 700 /usr/local/bin/aumos-supervisor own").ok();
        m.sh(&format!("test $(umask) = 0077 && ./own run {MANAGER} -- tool && ./own demo"))
            .ok()
            .says("tool ran")
            .says("decided");
    });
}

#[test]
fn the_resolvers_link_into_run_is_readable_and_the_rest_of_run_is_not() {
    machine(|m| {
        install(m);
        root(
            "mkdir /run/resolve; echo '# linked' > /run/resolve/stub.conf; echo x > /run/resolve/other
              umount /etc/resolv.conf || true; ln -sf /run/resolve/stub.conf /etc/resolv.conf",
        )
        .ok();
        m.add_host("vendor.test", "127.0.0.7");
        agent(m, "cat /etc/resolv.conf; getent hosts vendor.test").ok().says("# linked").says("127.0.0.7");
        refused(m, "cat /run/resolve/other", "Permission denied");
        refused(m, "ls /run", "Permission denied");
    });
}

#[test]
fn devices_proc_renames_and_lock_files_work_for_the_agent() {
    machine(|m| {
        install(m);
        let script = r#"set -e
            echo x > /dev/null; head -c1 /dev/urandom > /dev/null; echo to stdout > /dev/stdout; echo to stderr > /dev/stderr
            python3 -c 'import os; a, b = os.openpty(); os.write(b, b"through a pty"); print(os.read(a, 99).decode())'
            sh -c 'sh -c "grep -q stack /proc/self/maps"'
            mkdir $HOME/a $TMPDIR/b; echo x > $HOME/a/f
            python3 -c 'import os; e = os.environ; os.rename(e["HOME"] + "/a/f", e["TMPDIR"] + "/b/f"); os.link(e["TMPDIR"] + "/b/f", "f")'
            flock $HOME/.config.lock mktemp; echo modes $(stat -c %a $HOME $TMPDIR)
            cp -a $HOME/a copy; tar cf - . | tar xf - -C $TMPDIR/b; git init -q repo; ps -e > /dev/null"#;
        agent(m, script).ok().says("to stdout").says("to stderr").says("through a pty").says("modes 700 700");
    });
}

#[test]
fn a_long_state_directory_with_spaces_and_korean_works() {
    machine(|m| {
        let state = m.home().join(format!("나의 펀드 {}", "상태 ".repeat(28)));
        assert!(state.as_os_str().len() > 200);
        let package = m.package(MANAGER).write();
        m.supervisor(["install", package.to_str().unwrap(), "--yes", "--runtime", "reference"])
            .env("AUMOS_HOME", &state)
            .ok();
        ended(&m.supervisor(["run", MANAGER, "--json"]).env("AUMOS_HOME", &state).ok(), "decided", None);
        m.supervisor(["demo"]).env("AUMOS_HOME", &state).ok();
    });
}

const ASYNCIO: &str =
    "import asyncio\nasync def main(): print(await asyncio.to_thread(lambda: 'asyncio woke'))\nasyncio.run(main())";
const NODE_WORK: &str = r#"
import { execFileSync } from 'node:child_process';
import { createServer } from 'node:http';
const bytes = Buffer.alloc(300000, 'exact');
console.log('piped', execFileSync('cat', { input: bytes }).equals(bytes));
const memory = new WebAssembly.Memory({ initial: 100, maximum: 65536 });
const server = createServer((_, response) => response.end('fetched')).listen(0, '127.0.0.1', async () => {
  console.log(await (await fetch(`http://127.0.0.1:${server.address().port}`)).text(), memory.buffer.byteLength);
  process.exit();
});
"#;

#[test]
fn asyncio_piped_children_fetch_and_webassembly_work_for_the_agent_and_for_a_server() {
    machine(|m| {
        m.package(MANAGER)
            .set("credentials", json!([{"name": "key"}]))
            .file(".mcp.json", json!({"mcpServers": {"own": {"command": "node", "args": ["server.mjs"]}}}).to_string())
            .file("server.mjs", SHELL_SERVER)
            .file("ask.mjs", ASK)
            .file("wake.py", ASYNCIO)
            .file("work.mjs", NODE_WORK)
            .install(&["--runtime", "reference"]);
        m.supervisor(["credential", "set", MANAGER, "key"]).feed("some-value").exits(0);
        let work = "python3 wake.py && node work.mjs && echo address space $(ulimit -v)";
        for (script, major) in [(work.into(), 18), (work.into(), 24), (format!("node ask.mjs own '{work}'"), 24)] {
            let run = agent(m, &script).env("AUMOS_NODE", paths::node(major)).ok();
            run.says("asyncio woke").says("piped true").says("fetched 6553600").says("address space unlimited");
        }
    });
}

#[test]
fn the_sites_proxy_and_certificate_authority_are_passed_by_name() {
    machine(|m| {
        install(m);
        m.supervisor(["configure", MANAGER, "--network", "open"]).ok();
        root("mkdir /opt/site; echo public CA > /opt/site/ca.pem; echo x > /opt/site/beside").ok();
        let script =
            "echo via $HTTPS_PROXY; cat $NODE_EXTRA_CA_CERTS $SSL_CERT_FILE; ls $SSL_CERT_DIR; ! cat /opt/site/beside";
        let folder = m.write("certs/0a1b2c3d.0", "").with_file_name("");
        m.write("certs/private.key", "");
        let mut run = agent(m, script);
        run.env("HTTPS_PROXY", "http://me:hunter22@proxy.test:3128")
            .env("SSL_CERT_FILE", "/opt/site/ca.pem")
            .env("SSL_CERT_DIR", folder);
        let run = run.env("NODE_EXTRA_CA_CERTS", m.write("site/ca.pem", "CA from the home\n")).ok();
        assert!(!run.stderr.contains("private.key"));
        run.says("via http://me:[masked]@proxy.test:3128")
            .says("/opt/site/beside: Permission denied")
            .says("public CA")
            .says("CA from the home")
            .says("0a1b2c3d.0");
    });
}
