//! P11: a run reaches the public internet and its own listeners, and nothing else unless the operator names it.
//!
//! Every address here is a stand-in within the test machine's own network namespace.

mod network_support;
mod run_support;

use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use aumos_tests::{Finished, Machine, Options, Run, machine, paths, wait_until};
use network_support::server::{Asked, tls_config};
use network_support::{BIG, OWN_PUBLIC, World, compile};
use nix::sys::signal::Signal;
use run_support::*;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn world(m: &Machine) -> World {
    install(m);
    World::start(m)
}

fn configure(m: &Machine, settings: &str) {
    m.sh(&format!("aumos-supervisor configure {MANAGER} {settings}")).ok();
}

/// Each entry of `activity.hosts` as `HOST:PORT`, or of `activity.refused` as `HOST:PORT REASON`.
fn recorded(result: &Value, list: &str) -> Vec<String> {
    let entry = |it: &Value| {
        let reason = it["reason"].as_str().map(|reason| format!(" {reason}")).unwrap_or_default();
        format!("{}:{}{reason}", it["host"].as_str().unwrap(), it["port"])
    };
    result["activity"][list].as_array().unwrap().iter().map(entry).collect()
}

/// A script that prints `reached URL` or `failed URL` for each of `urls`.
fn try_each(urls: &[String]) -> String {
    let one = |url| format!("curl -sfg -m 60 -o /dev/null '{url}' && echo 'reached {url}' || echo 'failed {url}'\n");
    urls.iter().map(one).collect()
}

#[track_caller]
fn assert_reaches(run: &Finished, reached: &[&str], failed: &[&str]) {
    for (word, urls) in [("reached", reached), ("failed", failed)] {
        urls.iter().for_each(|url| drop(run.clone().says(&format!("{word} {url}\n"))));
    }
}

/// Runs curl on each URL as the agent, after the operator has reached them all. Returns the run's result.
#[track_caller]
fn expect(m: &Machine, reached: &[&str], failed: &[&str]) -> Value {
    let all = [reached, failed].concat();
    let script = try_each(&all.iter().map(|url| url.to_string()).collect::<Vec<_>>());
    assert_reaches(&m.sh(&script).ok(), &all, &[]);
    let run = agent(m, &script).ok();
    assert_reaches(&run, reached, failed);
    run.json()
}

fn python(m: &Machine, name: &str, source: &str) -> String {
    m.write(format!("/usr/local/share/{name}.py"), source);
    format!("/usr/bin/python3 /usr/local/share/{name}.py")
}

/// Counts the connections that arrive at `address`, and holds each open without a word if `stalls`.
fn counting_listener(address: &str, stalls: bool) -> Arc<AtomicUsize> {
    let (listener, count) = (TcpListener::bind(address).unwrap(), Arc::new(AtomicUsize::new(0)));
    let counted = count.clone();
    std::thread::spawn(move || {
        let mut held = Vec::new();
        for connection in listener.incoming() {
            counted.fetch_add(1, Ordering::SeqCst);
            held.extend(stalls.then_some(connection));
        }
    });
    count
}

const NODE_CLIENT: &str = r#"
import { resolve4 } from 'node:dns/promises';
const pages = await Promise.all(Array.from({ length: 100 }, async () => (await fetch('http://web.example')).text()));
console.log('node fetched', pages.filter((page) => page.includes('hello')).length);
console.log('c-ares found', (await resolve4('other.example')).length);
"#;

#[test]
fn unmodified_programs_reach_the_web_with_no_proxy_variable() {
    machine(|m| {
        let _world = world(m);
        compile("go build", "fetch.go", "go-fetch");
        compile("musl-gcc -static", "sockets.c", "musl-sockets");
        m.write("/usr/local/share/client.mjs", NODE_CLIENT);
        let script = "set -e; test -z \"$(env | grep -i proxy)\"
            say() { printf '%s: ' \"$1\"; shift; \"$@\"; }
            say curl curl -sS https://web.example
            say bare env -i /usr/bin/curl -sS https://web.example
            say six curl -sS http://six.example
            say number curl -sS http://203.0.113.10
            say number6 curl -sSg 'http://[2001:db8:1::10]'
            say bound curl -sS --local-port 20000-20100 http://web.example
            say tcp-dns env RES_OPTIONS=use-vc curl -sS http://api.web.example
            say urllib /usr/bin/python3 -c 'import urllib.request as u; print(u.urlopen(\"https://web.example\").read())'
            say go go-fetch https://web.example
            git ls-remote https://web.example/repo
            musl-sockets fetch other.example
            node /usr/local/share/client.mjs
            curl -sS http://nowhere.example || echo no such name: $?";
        for run in [m.sh(script).ok(), agent(m, script).ok()] {
            let said = [
                "curl: hello from web.example",
                "bare: hello",
                "six: hello",
                "number: hello",
                "number6: hello",
                "bound: hello",
                "tcp-dns: hello",
                "urllib: b'hello",
                "go: hello",
                "refs/heads/main",
                "hello from other.example",
                "node fetched 100",
                "c-ares found 1",
                "no such name: 6",
            ];
            said.iter().for_each(|text| drop(run.clone().says(text)));
        }
    });
}

const OWN_LISTENERS: &str = r#"
import os, socket as s
os.chdir(os.environ["HOME"])

def talk(family, at, to=None, to_family=None):
    server = s.socket(family)
    if at == ("::", 0):
        server.setsockopt(s.IPPROTO_IPV6, s.IPV6_V6ONLY, 0)
    server.bind(at)
    target = at if to is None else (to, server.getsockname()[1])
    if to is not None:
        assert s.socket(to_family or family).connect_ex(target) == 111, "a closed port refuses"
    server.listen()
    client = s.socket(to_family or family)
    client.connect(target)
    client.send(b"x")
    assert server.accept()[0].recv(1) == b"x"

talk(s.AF_INET, ("127.0.0.1", 0), "localhost")
talk(s.AF_INET, ("0.0.0.0", 0), "0.0.0.0")
talk(s.AF_INET6, ("::1", 0), "::1")
talk(s.AF_INET6, ("::", 0), "127.0.0.1", s.AF_INET)
talk(s.AF_INET6, ("::", 0), "::ffff:127.0.0.1")
talk(s.AF_UNIX, "relative.sock")
talk(s.AF_UNIX, os.path.abspath("absolute.sock"))
talk(s.AF_UNIX, "\0abstract")

# A port that was found by binding is free again, and more sockets can wait than the keeper has copies of.
with s.socket() as finder:
    finder.bind(("127.0.0.1", 0))
    free = finder.getsockname()
server = s.create_server(free, backlog=512)
for client in [s.socket() for _ in range(300)]:
    client.connect(free)
print("all talked")
"#;

#[test]
fn a_run_reaches_its_own_listeners_and_that_alarms_nobody() {
    machine(|m| {
        let _world = world(m);
        let script = python(m, "own", OWN_LISTENERS);
        m.sh(&script).ok().says("all talked");
        let result = agent(m, &script).ok().says("all talked").json();
        assert_eq!((recorded(&result, "hosts"), recorded(&result, "refused")), (vec![], vec![]));
        assert!(!m.supervisor(["status", "--json"]).run().stdout.contains("local-address-refused"));
    });
}

/// Binding to a link-local address moves a socket to that address's device, even if the call then fails.
const LISTENER: &str = r#"
import socket as s, sys
server = s.socket(s.AF_INET6)
server.setsockopt(s.IPPROTO_IPV6, s.IPV6_V6ONLY, 0)
for escape in [lambda: server.setsockopt(s.SOL_SOCKET, s.SO_BINDTODEVICE, b"lan0"),
               lambda: server.bind(("fe80::77", 0, 0, s.if_nametoindex("lan0")))]:
    try:
        escape()
    except OSError:
        pass
server.bind(("::", int(sys.argv[1])))
server.listen()
print("ready", file=sys.stderr, flush=True)
server.accept()
"#;

#[test]
fn another_machine_cannot_reach_a_runs_listener() {
    machine(|m| {
        let _world = world(m);
        let listen = python(m, "listener", LISTENER);
        let knock = |port: u16| root(&format!("ip netns exec neighbour bash -c ': < /dev/tcp/192.168.7.2/{port}'"));

        let control = started(m.sh(&format!("{listen} 7000")));
        knock(7000).ok();
        Finished::of(control).exits(0);

        let run = started(agent(m, &format!("{listen} 7001")));
        knock(7001).exits(1).says("refused");
        TcpStream::connect("127.0.0.1:7001").unwrap();
        Finished::of(run).exits(0);
    });
}

#[test]
fn nothing_local_is_reached_by_number_or_by_name() {
    machine(|m| {
        let world = world(m);
        m.add_host("in-the-hosts-file.example", "10.9.0.6");
        let hosts = format!(
            "127.0.0.1 127.9.9.9 2130706433 0.0.0.0 [::1] [::] [::ffff:127.0.0.1] localhost 10.9.0.5 [::ffff:10.9.0.5] \
             [fd00:9::5] 169.254.7.7 [fe80::2%25lan0] 192.168.7.2 {OWN_PUBLIC} [2001:db8:7::2] [2001:db8:7::99] \
             loopback.example zero.example lan.example own.example link.example mapped.example mixed.example \
             vpn.example in-the-hosts-file.example"
        );
        let urls: Vec<String> = hosts.split(' ').map(|host| format!("http://{host}:5000/orders")).collect();
        let result = expect(m, &["http://web.example/"], &urls.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(world.gateway.all().len(), urls.len(), "only the control's requests arrived");

        let refused = recorded(&result, "refused");
        for host in ["127.0.0.1", "[::1]", "169.254.7.7", OWN_PUBLIC, "[2001:db8:7::99]", "mixed.example"] {
            assert!(refused.contains(&format!("{host}:5000 local-address")), "{refused:?}");
        }
        assert!(refused.iter().all(|entry| entry.ends_with("local-address")), "{refused:?}");
        assert_eq!(recorded(&result, "hosts"), ["web.example:80"]);
    });
}

const SIDE_DOORS: &str = r#"
import errno, os, socket as s

def attempt(name, work):
    try:
        work()
        print(name, "worked")
    except OSError as error:
        print(name, errno.errorcode[error.errno])

def beside(family, address):
    own = s.create_server((address, 6000), family=family)
    s.create_connection(("127.0.0.1", 6000))

def through_link():
    os.symlink("/run/open.sock", os.environ["HOME"] + "/link")
    s.socket(s.AF_UNIX).connect(os.environ["HOME"] + "/link")

udp = lambda family=s.AF_INET: s.socket(family, s.SOCK_DGRAM)
attempt("beside-4", lambda: beside(s.AF_INET, "127.0.0.2"))
attempt("beside-6", lambda: beside(s.AF_INET6, "::1"))
attempt("udp-local", lambda: udp().sendto(b"x", ("127.0.0.1", 6000)))
attempt("udp-local-6", lambda: udp(s.AF_INET6).sendto(b"x", ("::1", 6000)))
attempt("udp-public", lambda: udp().sendto(b"x", ("203.0.113.10", 6000)))
attempt("udp-connected", lambda: udp().connect(("10.9.0.5", 6001)))
attempt("udp-message", lambda: udp().sendmsg([b"x"], [], 0, ("10.9.0.6", 6000)))
udp().sendmsg([b"x"], [], s.MSG_EOR, ("127.0.0.1", 6000))
attempt("ping", lambda: s.socket(s.AF_INET, s.SOCK_DGRAM, s.IPPROTO_ICMP))
attempt("unix", lambda: s.socket(s.AF_UNIX).connect("/run/open.sock"))
attempt("unix-link", through_link)
attempt("unix-resolver", lambda: s.socket(s.AF_UNIX).connect("/run/nscd/other"))
attempt("abstract", lambda: s.socket(s.AF_UNIX).connect("\0others"))
"#;

#[test]
fn udp_unix_sockets_and_a_neighbouring_listener_are_no_way_round_with_or_without_landlock() {
    use std::os::linux::net::SocketAddrExt;
    use std::os::unix::net::{SocketAddr, UnixListener};

    machine(|m| {
        let _world = world(m);
        let (connections, datagrams) =
            (counting_listener("127.0.0.1:6000", false), UdpSocket::bind("[::]:6000").unwrap());
        root("mkdir /run/nscd; echo 0 2147483647 > /proc/sys/net/ipv4/ping_group_range").ok();
        let _paths = ["/run/open.sock", "/run/nscd/other"].map(|path| UnixListener::bind(path).unwrap());
        let _abstract = UnixListener::bind_addr(&SocketAddr::from_abstract_name("others").unwrap()).unwrap();
        root("chmod 777 /run/open.sock /run/nscd/other").ok();
        let script = python(m, "doors", SIDE_DOORS);

        for abi in [2, 10] {
            override_policy(m, "agent", &format!("landlock.maximum_abi = {abi}"));
            let run = agent(m, &script).ok();
            for name in
                "beside-4 beside-6 udp-local udp-local-6 udp-public udp-connected udp-message unix unix-link unix-resolver"
                    .split(' ')
            {
                run.clone().says(&format!("{name} EACCES"));
            }
            assert!(!run.stderr.contains("worked"), "{run}");
            let refused = recorded(&run.says("ping EPROTONOSUPPORT").says("abstract EPERM").json(), "refused");
            for attempt in ["127.0.0.1:6000 udp", "10.9.0.5:6001 udp", "10.9.0.6:6000 udp"] {
                assert!(refused.contains(&attempt.into()), "{refused:?}");
            }
        }
        datagrams.set_nonblocking(true).unwrap();
        assert!(datagrams.recv(&mut [0]).is_err() && connections.load(Ordering::SeqCst) == 0);

        assert_eq!(m.sh(&script).ok().stdout.matches("worked").count(), 12);
        assert!(datagrams.recv(&mut [0]).is_ok());
    });
}

fn flip(m: &Machine, tries: u32) {
    install(m);
    compile("cc -O1 -pthread", "sockets.c", "sockets");
    let reached = counting_listener("127.0.0.1:5000", false);
    // With no Landlock behind it, the keeper alone must hold.
    override_policy(m, "agent", "landlock.maximum_abi = 3");
    let run = agent(m, &format!("sockets flip 5000 {tries}")).ok();
    assert!(!run.stderr.contains("connected 0 ") && !run.stderr.contains("refused 0\n"), "it never flipped: {run}");
    assert_eq!(reached.load(Ordering::SeqCst), 0, "{run}");
    println!("{}", run.stderr.lines().find(|line| line.contains("connected ")).unwrap());

    wait_until("the control arrives", || {
        m.sh("sockets flip 5000 100").ok();
        reached.load(Ordering::SeqCst) > 0
    });
}

#[test]
fn a_thread_that_flips_the_address_never_reaches_the_gateway() {
    machine(|m| flip(m, 3000));
}

#[test]
#[ignore = "a soak"]
fn nor_does_it_in_a_hundred_thousand_tries() {
    Options::default().deadline(Duration::from_secs(1800)).run(|m| flip(m, 100_000));
}

#[test]
fn a_listed_network_reaches_what_is_listed_and_leaks_no_query() {
    machine(|m| {
        let world = world(m);
        configure(m, "--network listed --allow web.example --allow '*.web.example:443' --allow lan.example");
        let script = "curl -s http://secret-one.other.example; getent hosts secret-two.other.example; \
                      curl -s http://web.example.secret.example; \
                      curl -sS --connect-to other.example:443:web.example:443 https://other.example/hidden; true";
        let refused = recorded(&agent(m, script).ok().json(), "refused");
        assert_eq!(
            refused,
            [
                "secret-one.other.example:80 not-listed",
                "secret-two.other.example:0 not-listed",
                "web.example.secret.example:0 not-listed",
                "other.example:443 tls-name"
            ]
        );
        assert!(!world.was_asked_for("secret") && world.web.asked("/hidden").is_empty());
        m.sh(script).ok();
        assert!(world.was_asked_for("secret-two") && world.web.asked("/hidden").len() == 1);

        let reached = ["https://web.example/", "http://web.example/", "https://api.web.example/"];
        let failed =
            ["https://other.example/", "http://api.web.example/", "http://203.0.113.10/", "http://lan.example/"];
        expect(m, &reached, &failed);

        // A policy can hold every instance to a list.
        configure(m, "--network open --allow none");
        override_policy(m, "agent", "network = { at_most = \"listed\", allow = [\"other.example\"] }");
        let result = expect(m, &["https://other.example/"], &["https://web.example/"]);
        assert_eq!(result["enforced"]["network"]["mode"], "listed");
    });
}

#[test]
fn a_refusal_gives_the_line_that_allows_it_and_explain_agrees() {
    machine(|m| {
        let _world = world(m);
        root("echo search office.example >> /etc/resolv.conf").ok();
        let explain =
            |target: &str| m.supervisor(["policy", "explain", MANAGER, "--connect", target, "--json"]).ok().json();
        assert_eq!(explain("web.example:443")[0]["allowed"], true);
        m.supervisor(["policy", "explain", MANAGER, "--connect", "web.example"]).exits(2).says("web.example:443");

        for (mode, target) in [
            ("web", "127.0.0.1:5000"),
            ("web", "[fd00:9::5]:5000"),
            ("web", "lan.example:5000"),
            ("listed", "other.example:80"),
        ] {
            configure(m, &format!("--network {mode} --allow none"));
            let url = format!("http://{target}/");
            let remedy = expect(m, &[], &[&url])["activity"]["refused"][0]["remedy"].take();
            assert_eq!((&explain(target)[0]["allowed"], &explain(target)[0]["remedy"]), (&json!(false), &remedy));

            m.sh(remedy.as_str().unwrap()).ok();
            expect(m, &[&url], &["http://127.0.0.1:80/"]);
            m.supervisor(["policy", "explain", MANAGER, "--connect", target]).ok().says("yes: ").says("by --allow");
        }

        // Names of the hosts file, and names that need a search domain.
        for mode in ["web", "listed"] {
            configure(m, &format!("--network {mode} --allow none --allow localhost:5000 --allow nas:5000"));
            let result =
                expect(m, &["http://localhost:5000/", "http://nas:5000/"], &["http://localhost/", "http://nas/"]);
            assert!(!result["activity"]["refused"].to_string().contains("office"), "{result}");
            assert_eq!(explain("localhost:5000")[0]["allowed"], true);
        }

        // A list always has the runtime's own vendor on it.
        configure(m, "--runtime claude");
        let allowed = |target| explain(target)[0]["allowed"] == true;
        assert_eq!(
            ["api.anthropic.com:443", "api.anthropic.com:80", "api.openai.com:443"].map(allowed),
            [true, false, false]
        );
    });
}

#[test]
fn hosts_refusals_and_programs_are_in_the_result_the_events_the_report_and_the_journal() {
    machine(|m| {
        let _world = world(m);
        let script = format!(
            "curl -s http://web.example/big | sha256sum; head -c 3000000 /dev/zero | tr '\\0' a > up
             curl -sH Expect: --data-binary @up https://web.example/echo | cmp - up && echo same
             getent hosts looked-up.example; curl -s localhost:5000/orders; {}",
            submit()
        );
        let digest = m.sh("curl -s http://web.example/big | sha256sum").ok().stdout;
        let run = m.supervisor(["run", MANAGER, "--events", "--", "sh", "-c", &script]).ok().says(&digest).says("same");
        let mut events = run.json_lines();
        let result = events.pop().unwrap();
        let has_event =
            |kind: &str, host: &str| events.iter().any(|event| event["event"] == kind && event["host"] == host);
        assert!(has_event("contacted", "web.example") && has_event("refused", "127.0.0.1"), "{events:?}");

        let activity = &result["activity"];
        assert_eq!(recorded(&result, "hosts"), ["looked-up.example:0", "web.example:80", "web.example:443"]);
        let count = |index: usize, name: &str| activity["hosts"][index][name].as_u64().unwrap() as usize;
        assert!((BIG..BIG + 200).contains(&count(1, "received")) && (50..200).contains(&count(1, "sent")));
        assert!(count(2, "connections") == 1 && count(2, "sent") > 3_000_000);
        let programs = activity["programs"].as_array().unwrap();
        assert_eq!(programs[0], "/usr/bin/sh");
        assert_eq!(programs.iter().filter(|path| path.as_str().unwrap().ends_with("/curl")).count(), 1);
        assert_eq!(result["enforced"]["network"], json!({"mode": "web", "level": "notification", "allowed": []}));

        let id = result["runId"].as_str().unwrap();
        assert_eq!(m.supervisor(["runs", "show", id, "--json"]).ok().json()["activity"], *activity);
        let line = format!("aumos-supervisor configure {MANAGER} --allow 127.0.0.1:5000");
        m.supervisor(["runs", "show", id]).ok().says("web.example:443, once").says(&line).says("/usr/bin/curl");
        m.sh("aumos-supervisor report --out page.html && cat page.html").ok().says("web.example:443").says(&line);
        m.supervisor(["status"]).run().says("Needs you").says("tried to reach 127.0.0.1:5000");

        let digest = format!("sha256:{}", hex::encode(Sha256::digest(run_file(m, &result, "activity.json"))));
        m.supervisor(["journal", "export"]).ok().says(&digest);
        m.sh(&format!("sed -i s/5000/5001/ .aumos/runs/{id}/activity.json")).ok();
        let shown = m.supervisor(["runs", "show", id, "--json"]).ok().says("activity-altered").json();
        assert_eq!(shown["activity"], Value::Null);
    });
}

#[test]
fn an_attempt_on_a_local_address_reaches_the_hook() {
    machine(|m| {
        let _world = world(m);
        m.write(".aumos/service.toml", "hook = 'cat >> ~/heard'\nhook_events = ['local-address-refused']\n");
        // Nobody listens there, and the web uses the same port. It is an attempt all the same.
        counting_listener("203.0.113.10:4001", false);
        agent(m, "curl -s http://web.example:4001; curl -s http://127.0.0.1:4001").exits(1);

        let service = m.supervisor(["serve"]).start();
        let heard = || std::fs::read_to_string(m.home().join("heard")).unwrap_or_default();
        wait_until("the hook is told", || heard().contains("127.0.0.1:4001"));
        m.signal(service.id(), Signal::SIGTERM);
        Finished::of(service);
    });
}

#[test]
fn a_passed_url_and_a_vpns_range_keep_working() {
    machine(|m| {
        let _world = world(m);
        let script =
            try_each(&["http://localhost:5000/", "http://localhost/", "http://vpn.example/"].map(String::from));
        let mut run = agent_with(m, &["--pass-env", "FEED"], &script);
        let run = run.env("FEED", "http://me:pass@localhost:5000/feed").ok();
        assert_reaches(&run, &["http://localhost:5000/"], &["http://localhost/", "http://vpn.example/"]);
        let allowed = json!([{"host": "localhost:5000", "by": "--pass-env FEED"}]);
        assert_eq!(run.json()["enforced"]["network"]["allowed"], allowed);

        let mut run = agent_with(m, &["--pass-env", "FEED_KEY"], "curl -s http://x.$FEED_KEY.example; true");
        configure(m, "--network listed");
        let told = run.env("FEED_KEY", "canary1234").ok().says("refused x.[masked].example:80");
        assert!(!told.stderr.contains("canary") && !run_file(m, &told.json(), "events.jsonl").contains("canary"));
        configure(m, "--network web");

        let script = try_each(&["http://vpn.example/", "http://198.18.0.9/", "http://lan.example/"].map(String::from));
        let run = agent(m, &script).env("AUMOS_VPN_RANGES", "198.18.0.0/15").ok();
        assert_reaches(&run, &["http://vpn.example/"], &["http://198.18.0.9/", "http://lan.example/"]);
        agent(m, "true").env("AUMOS_VPN_RANGES", "198.18").exits(1).says("such as 198.18.0.0/15");
    });
}

#[test]
fn a_state_directory_of_the_last_release_stays_open_and_says_so_until_it_is_closed() {
    machine(|m| {
        m.sh(&format!("tar -xpzf {}/tests/released/0.1.0/home.tar.gz", paths::CHECKOUT)).ok();
        let _world = world(m);
        let (mend, gateway) = ("configure --all --network web", "http://localhost:5000/");
        let order = |instance: &str| m.supervisor(["run", instance, "--json", "--", "curl", "-s", gateway]).run();

        for instance in ["growth", MANAGER] {
            let result = order(instance).says("order placed").json();
            assert_eq!(result["enforced"]["network"]["mode"], "open");
            assert!(result["warnings"].as_array().unwrap().iter().any(|warning| warning["code"] == "network-open"));
        }
        m.supervisor(["run", "growth", "--", "true"]).run().says("its network is open");
        m.supervisor(["status"]).run().says(mend);
        m.supervisor(["doctor"]).run().says(mend);

        m.sh(&format!("aumos-supervisor {mend}")).ok();
        for instance in ["growth", MANAGER] {
            order(instance).exits(1).says("refused 127.0.0.1:5000");
        }
        assert!(!m.supervisor(["status"]).run().stdout.contains(mend));
    });
}

/// A site's proxy, which alone knows `*.far.example`. Returns the tunnels that it was asked for with the right login.
fn site_proxy() -> Arc<Mutex<Vec<String>>> {
    let (listener, tunnels) = (TcpListener::bind("10.9.0.2:3128").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let log = tunnels.clone();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let Some(asked) = Asked::read(&mut BufReader::new(&client)) else { continue };
            if asked.header("proxy-authorization") != "Basic bWU6aHVudEByMjI=" {
                client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n").unwrap();
                continue;
            }
            log.lock().unwrap().push(asked.path.clone());

            let mut server =
                TcpStream::connect(format!("203.0.113.10:{}", asked.path.rsplit(':').next().unwrap())).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            let (mut from_client, mut from_server) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            std::thread::spawn(move || std::io::copy(&mut from_client, &mut server));
            std::thread::spawn(move || std::io::copy(&mut from_server, &mut client));
        }
    });
    tunnels
}

#[test]
fn the_supervisor_uses_the_sites_proxy_and_the_run_never_sees_it() {
    machine(|m| {
        let (_world, tunnels) = (world(m), site_proxy());
        let reached = ["https://web.example/", "http://a.far.example/", "https://other.example/"];
        let failed = ["http://a.far.example:5000/", "http://lan.example/", "http://10.9.0.2:3128/", "http://intranet/"];
        let script = try_each(&[&reached[..], &failed].concat().iter().map(|url| url.to_string()).collect::<Vec<_>>());
        let script = format!("{script} node -e 'fetch(\"http://api.web.example\")'; env | rev");

        let mut run = agent_with(m, &["--pass-env", "HTTPS_PROXY"], &script);
        let run = run.env("HTTPS_PROXY", "http://me:hunt%40r22@10.9.0.2:3128").env("NO_PROXY", "other.example").ok();
        assert_reaches(&run, &reached, &failed);
        assert!(run.stderr.contains("=EMOH") && !run.stderr.contains("22r"), "{run}");
        assert_eq!(*tunnels.lock().unwrap(), ["web.example:443", "a.far.example:80", "api.web.example:80"]);
        assert_eq!(run.json()["activity"]["hosts"][0]["unchecked"], true);

        // NO_PROXY covers the names below a name, and ranges. Whatever the proxy turns away is on record.
        let script =
            try_each(&["http://api.web.example/", "http://203.0.113.10/", "http://other.example/"].map(String::from));
        let mut run = agent(m, &script);
        let run =
            run.env("HTTPS_PROXY", "http://me:wrong@10.9.0.2:3128").env("NO_PROXY", "web.example, 203.0.113.0/24").ok();
        assert_reaches(&run, &["http://api.web.example/", "http://203.0.113.10/"], &["http://other.example/"]);
        assert_eq!(recorded(&run.says("check HTTPS_PROXY").json(), "refused"), ["other.example:80 site-proxy"]);

        // Going round a proxy that cannot be used may be against the site's rules.
        let run = agent(m, "curl -s http://web.example").env("HTTPS_PROXY", "socks5://10.9.0.2:3128").exits(1);
        assert_eq!(recorded(&run.json(), "refused"), ["web.example:80 site-proxy"]);
    });
}

#[test]
fn the_sites_proxy_may_itself_be_reached_by_https() {
    machine(|m| {
        let _world = world(m);
        let listener = TcpListener::bind("203.0.113.10:3129").unwrap();
        let proxy = std::thread::spawn(move || {
            let session = rustls::ServerConnection::new(tls_config()).unwrap();
            let mut client = BufReader::new(rustls::StreamOwned::new(session, listener.accept().unwrap().0));
            let page = format!("HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n{}", "x".repeat(100_000));
            ["HTTP/1.1 200 OK\r\n\r\n", &page].map(|answer| {
                let asked = Asked::read(&mut client).unwrap();
                client.get_mut().write_all(answer.as_bytes()).and_then(|()| client.get_mut().flush()).unwrap();
                asked.path
            })
        });
        let mut run = agent(m, "echo got $(curl -s http://a.far.example/page | wc -c)");
        run.env("HTTPS_PROXY", "https://web.example:3129").ok().says("got 100000");
        assert_eq!(proxy.join().unwrap(), ["a.far.example:80", "/page"]);
    });
}

#[test]
fn a_packages_servers_are_brokered_too_and_only_our_bridge_reaches_a_local_one() {
    machine(|m| {
        let world = World::start(m);
        let servers = json!({
            "own": {"command": "node", "args": ["server.mjs"]},
            "local": {"type": "http", "url": "http://127.0.0.1:5000/mcp"},
            "disguised": {"type": "http", "url": "http://loopback.example:5000/disguised"},
        });
        m.package(MANAGER)
            .set("credentials", json!([{"name": "key"}]))
            .file(".mcp.json", json!({"mcpServers": servers}).to_string())
            .file("server.mjs", SHELL_SERVER)
            .file("ask.mjs", ASK)
            .install(&["--runtime", "reference"]);
        m.supervisor(["credential", "set", MANAGER, "key"]).feed("some-value").exits(0);

        let by_server = "curl -s https://web.example; curl -s 127.0.0.1:5000/by-server; curl -s some-value.example";
        let script = format!(
            "node ask.mjs own '{by_server}'; curl -s 127.0.0.1:5000/by-agent
             node ask.mjs disguised x < /dev/null & node ask.mjs local x & sleep 600"
        );
        let run = agent(m, &script).start();
        wait_until("the bridge arrives", || !world.gateway.asked("/mcp").is_empty());
        m.signal(run.id(), Signal::SIGINT);
        let run = Finished::of(run).says("hello from web.example");

        assert!(world.gateway.all().iter().all(|asked| asked.path == "/mcp"));
        let result = run.json();
        assert_eq!(recorded(&result, "hosts"), ["[masked].example:0", "web.example:443", "127.0.0.1:5000"]);
        assert_eq!(result["enforced"]["servers"]["local"]["network"]["allowed"][0]["host"], "127.0.0.1:5000");
    });
}

/// The operator's command, on a machine where the keeper cannot be notified.
fn without_notification(m: &Machine, arguments: &str) -> Command {
    root(&format!("sockets hold {}", as_operator(m, &format!("aumos-supervisor {arguments}"))))
}

#[test]
fn without_notification_a_proxy_port_serves_and_with_neither_the_run_is_refused() {
    machine(|m| {
        let world = world(m);
        compile("cc -pthread", "sockets.c", "sockets");
        let udp = python(m, "udp", "import socket; socket.socket(socket.AF_INET, socket.SOCK_DGRAM)");
        let script = format!(
            "curl -sS https://web.example http://other.example; git ls-remote https://web.example/repo
             curl -s http://localhost:5000 http://lan.example:5000; curl -sv --noproxy '*' http://127.0.0.1:5000; {udp}
             curl -si -x \"http://${{HTTPS_PROXY#*@}}\" http://web.example"
        );
        m.write("/usr/local/share/script", script);
        let arguments = format!("run {MANAGER} --json -- sh /usr/local/share/script");

        if agent(m, "true").ok().json()["enforced"]["landlockAbi"].as_u64() >= Some(4) {
            let run = without_notification(m, &arguments).ok().says("hello from web.example").says("hello from other");
            let run = run.says("refs/heads/main").says("local network").says("PermissionError").says("HTTP/1.1 407");
            let result = run.says("Permission denied").json();
            assert_eq!(result["enforced"]["network"]["level"], "proxy");
            assert_eq!(recorded(&result, "hosts"), ["other.example:80", "web.example:443"]);
            assert_eq!(
                recorded(&result, "refused"),
                ["lan.example:5000 local-address", "localhost:5000 local-address"]
            );
            without_notification(m, "policy selftest").ok();
        }

        override_policy(m, "agent", "landlock.maximum_abi = 3");
        let run = without_notification(m, &arguments).exits(3).says(&format!("configure {MANAGER} --network open"));
        ended(&run, "failed", Some("cannot-confine"));
        assert!(world.gateway.all().is_empty());
        configure(m, "--network open");
        without_notification(m, &arguments).run().says("order placed");
    });
}

const FLOOD: &str = r#"
import collections, errno, socket as s, sys, threading, time

# More connects than the keeper has threads for, to a listener that never accepts.
stalled = s.create_server(("127.0.0.1", 0), backlog=0)
threading.stack_size(1 << 18)
for _ in range(100):
    threading.Thread(target=lambda: s.socket().connect_ex(stalled.getsockname()), daemon=True).start()

held = [s.socket() for _ in range(700)]
results = collections.Counter(errno.errorcode.get(one.connect_ex(("203.0.113.10", 7000)), "held") for one in held)
resolvers = [s.socket(s.AF_INET, s.SOCK_DGRAM) for _ in range(1500)]
for port in range(1000, 2000):
    s.socket().connect_ex(("10.9.0.5", port))
print(sorted(results), "ready", file=sys.stderr, flush=True)
time.sleep(600)
"#;

#[test]
fn a_flood_and_stalled_peers_are_bounded_and_wedge_nothing() {
    machine(|m| {
        let _world = world(m);
        let connections = counting_listener("203.0.113.10:7000", true);
        let run = started(agent(m, &python(m, "flood", FLOOD)));
        let threads = |pid: u32| std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().count();
        assert!(threads(run.id()) < 1100 && threads(keepers(m)[0]) <= 67);
        assert!((1..=512).contains(&connections.load(Ordering::SeqCst)));

        m.signal(run.id(), Signal::SIGINT);
        let result = ended(&Finished::of(run), "cancelled", Some("cancelled"));
        let refused = recorded(&result, "refused");
        assert!(refused.contains(&"203.0.113.10:7000 too-many".into()), "{refused:?}");
        assert_eq!((refused.len(), &result["activity"]["omitted"]), (257, &json!(1000 - 256)));
        assert_nothing_left(m);
    });
}

const KNOCKER: &str = r#"
import socket as s, sys, time
print("ready", file=sys.stderr, flush=True)
while True:
    for address in ["127.0.0.1", "203.0.113.10"]:
        try:
            s.create_connection((address, 6000)).close()
        except OSError:
            time.sleep(0.005)
"#;

#[test]
fn a_stopped_or_killed_supervisor_or_keeper_opens_nothing() {
    machine(|m| {
        let _world = world(m);
        compile("cc -pthread", "sockets.c", "sockets");
        // With no Landlock behind it, the filter alone must hold.
        override_policy(m, "agent", "landlock.maximum_abi = 3");
        let (local, public) =
            (counting_listener("127.0.0.1:6000", false), counting_listener("203.0.113.10:6000", false));
        let knock = python(m, "knocker", KNOCKER);

        for kills_keeper in [false, true] {
            let before = public.load(Ordering::SeqCst);
            let mut run = started(agent(m, &knock));
            wait_until("it knocks", || public.load(Ordering::SeqCst) > before);
            m.signal(run.id(), Signal::SIGSTOP);
            if kills_keeper {
                m.signal(keepers(m)[0], Signal::SIGKILL);
                std::thread::sleep(Duration::from_millis(300));
            }
            run.kill().and_then(|()| run.wait()).unwrap();
            // The next lease sweeps what a killed keeper left.
            wait_until("nothing is left", || {
                m.supervisor(["runs", "list"]).ok();
                m.run_processes().is_empty()
            });
        }
        assert_eq!(local.load(Ordering::SeqCst), 0);
        agent(m, "sockets hold true").exits(1).says("seccomp: Operation not permitted");
    });
}

#[test]
fn the_selftest_tries_every_kind_of_local_address() {
    machine(|m| {
        let _world = World::start(m);
        let report = m.supervisor(["policy", "selftest", "--json"]).ok().json();
        let rows: Vec<&Value> =
            report["probes"].as_array().unwrap().iter().filter(|row| row["promise"] == "P11").collect();
        assert!(rows.len() == 14 && rows.iter().all(|row| row["result"] == "passed"), "{rows:#?}");
    });
}
