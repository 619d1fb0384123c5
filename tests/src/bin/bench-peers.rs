//! What a manager waits for, beside bare `node`, bubblewrap and `@anthropic-ai/sandbox-runtime`, taking turns in one run.

#![forbid(unsafe_code)]

#[path = "../../tests/recipes_support/mod.rs"]
mod recipes_support;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use aumos_tests::bench::{Row, median, medians, report, run_silently};
use aumos_tests::{Finished, Machine, Options, Run, paths};
use recipes_support::workloads::{self, Workload, system_node};
use recipes_support::{Agent, numbered};
use serde_json::json;

/// Far less than a model takes over a turn, and enough for the next checker to have started.
const AGENTS_PAUSE: Duration = Duration::from_millis(300);
const ECHO_SERVER: &str = "require('node:readline').createInterface({ input: process.stdin })
  .on('line', (line) => console.log(JSON.stringify({ jsonrpc: '2.0', id: 1, result: JSON.parse(line).params })));";

/// Each peer's name, and the words that put a command behind it with no network and nothing writable.
type Peers<'a> = [(&'a str, Vec<&'a str>); 3];

fn behind(m: &Machine, wrapper: &[&str], words: &[&Path]) -> Command {
    let mut words = wrapper.iter().map(Path::new).chain(words.iter().copied());
    let mut command = m.operator(words.next().expect("a program"));
    command.args(words);
    command
}

/// The plot has every peer. The table has bare `node` and bubblewrap from other benchmarks.
fn shown_beside_one(row: Row, peer: &str) -> Row {
    if peer == "sandbox-runtime" { row } else { row.detail() }
}

fn launch(m: &Machine, peers: &Peers) -> Vec<Row> {
    m.package("plain").install(&["--runtime", "reference"]);
    let mut ours = m.supervisor(["run", "plain", "--", "true"]);
    let [mut bwrap, mut srt] = [&peers[1], &peers[2]].map(|(_, wrapper)| behind(m, wrapper, &[Path::new("true")]));
    let [ours, theirs @ ..] = medians(
        15,
        [&mut || run_silently(&mut ours), &mut || run_silently(&mut bwrap), &mut || run_silently(&mut srt)],
    );
    peers[1..]
        .iter()
        .zip(theirs)
        .map(|((name, _), time)| shown_beside_one(Row::time("Launch of `true`", ours).beside_time(*name, time), name))
        .collect()
}

fn throughput(workload: &Workload, peers: &Peers) -> Vec<Row> {
    const ROUNDS: usize = 2;
    let (samples, ours_each) = ([30, 30, 6], 500);
    let (mut ours, mut theirs) = (Duration::ZERO, [Duration::ZERO; 3]);
    for _ in 0..ROUNDS {
        ours += workload.ours(&numbered(ours_each), "fork");
        for ((time, (_, wrapper)), sample) in theirs.iter_mut().zip(peers).zip(samples) {
            *time += workload.theirs(&numbered(sample), wrapper);
        }
    }
    let rate = |items: usize, time: Duration| (ROUNDS * items) as f64 / time.as_secs_f64();
    let row = |peer: usize| {
        let row = Row::new("Recipe throughput", rate(ours_each, ours), "items/s");
        shown_beside_one(row.beside(peers[peer].0, rate(samples[peer], theirs[peer])), peers[peer].0)
    };
    (0..peers.len()).map(row).collect()
}

fn validated_write(m: &Machine, agent: &mut Agent, checker: &[&Path], peers: &Peers) -> Vec<Row> {
    let content = json!({"weight": 0.1, "note": "x".repeat(2000)}).to_string();
    let request = m.write("request.json", json!({"path": "state/x.json", "content": content}).to_string());
    let (mut ours, mut theirs) = (Vec::new(), [const { Vec::new() }; 3]);
    let timed = |work: &mut dyn FnMut()| {
        std::thread::sleep(AGENTS_PAUSE);
        let start = Instant::now();
        work();
        start.elapsed()
    };
    for _ in 0..15 {
        ours.push(timed(&mut || agent.write("state/x.json", &content)));
        for (times, (_, wrapper)) in theirs.iter_mut().zip(peers) {
            let mut command = behind(m, wrapper, checker);
            command.stdin(File::open(&request).unwrap());
            times.push(timed(&mut || assert!(command.status().unwrap().success())));
        }
    }
    let row = |((name, wrapper), mut times): (&(&str, Vec<&str>), Vec<Duration>)| {
        let row = Row::time("Validated write", median(&mut ours)).beside_time(*name, median(&mut times));
        if wrapper.is_empty() { row.at_most(0.1) } else { row.detail() }
    };
    peers.iter().zip(theirs).map(row).collect()
}

/// The peers have no gateway, so ours stands beside the least that a stdio server in Node could do, over the same hop.
fn round_trip(m: &Machine, agent: &mut Agent) -> Row {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!("exec node -e \"$0\" <>/dev/tcp/127.0.0.1/{} >&0", listener.local_addr().unwrap().port());
    let server = m.operator("bash").args(["-c", &script, ECHO_SERVER]).start();
    let mut connection = BufReader::new(listener.accept().unwrap().0);
    let mut echo = || {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "invocation_read"}});
        connection.get_mut().write_all(format!("{call}\n").as_bytes()).unwrap();
        assert!(connection.read_line(&mut String::new()).unwrap() > 0);
    };
    let [ours, theirs] = medians(1000, [&mut || drop(agent.ok("invocation_read", json!({}))), &mut echo]);
    drop(connection);
    Finished::of(server);
    Row::time("Gateway round trip", ours).beside_time("bare node", theirs)
}

fn main() {
    Options::accounts(3).on_disk().deadline(Duration::from_secs(900)).run(|m| {
        let srt = format!("{}/peers/node_modules/.bin/srt", paths::TOOLS);
        assert!(Path::new(&srt).exists(), "the peers are not installed; run tests/bench");
        let settings = json!({
            "network": {"allowedDomains": [], "deniedDomains": []},
            "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
        });
        m.write(".srt-settings.json", settings.to_string());
        let bwrap = vec!["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--unshare-all", "--die-with-parent"];
        let peers = [("bare node", vec![]), ("bubblewrap", bwrap), ("sandbox-runtime", vec![srt.as_str()])];

        let (package, node) = (workloads::package(m).install(&["--runtime", "reference"]), system_node(m));
        let mut rows = launch(m, &peers);
        let heavy = Workload {
            machine: m,
            package: &package,
            node: node.clone(),
            recipe: "heavy-imports",
            parameters: json!({}),
        };
        rows.extend(throughput(&heavy, &peers));
        let mut agent = Agent::start(m, "workloads");
        rows.extend(validated_write(m, &mut agent, &[&node, &package.join("recipes/check.mjs")], &peers));
        rows.push(round_trip(m, &mut agent));
        agent.end();
        report("peers", &rows);
    });
}
