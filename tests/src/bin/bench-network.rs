//! What the broker costs: the same `curl` in a run, unconfined, and under `@anthropic-ai/sandbox-runtime`.
//!
//! The server is on this machine and the client trusts one certificate, so no round trip or start-up hides the cost.

#![forbid(unsafe_code)]

#[path = "../../tests/network_support/mod.rs"]
mod network_support;

use std::io::{BufReader, Read, Write};
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use aumos_tests::bench::{Row, median, report};
use aumos_tests::{Machine, Options, Run, paths};
use network_support::World;
use network_support::server::{ADDRESS, Asked, tls_config};
use rustls::{ServerConnection, StreamOwned};
use serde_json::json;

const ROUNDS: usize = 5;
const DOWNLOAD_MIB: usize = 512;
const REQUESTS_PER_ROUND: usize = 40;

/// Answers `/N` with N MiB, as fast as it can.
fn serve() {
    let (listener, tls) = (TcpListener::bind((ADDRESS, 8443)).unwrap(), tls_config());
    std::thread::spawn(move || {
        let mebibyte = vec![b'x'; 1 << 20];
        for tcp in listener.incoming().flatten() {
            tcp.set_nodelay(true).unwrap();
            let mut stream = BufReader::new(StreamOwned::new(ServerConnection::new(Arc::clone(&tls)).unwrap(), tcp));
            let count: usize = Asked::read(&mut stream).unwrap().path[1..].parse().unwrap();
            let head = format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", count << 20);
            stream.get_mut().write_all(head.as_bytes()).unwrap();
            (0..count).for_each(|_| stream.get_mut().write_all(&mebibyte).unwrap());
            stream.get_mut().flush().unwrap();
            // sandbox-runtime drops what it has not yet passed on when the server hangs up, so the client goes first.
            let _ = stream.read(&mut [0]);
        }
    });
}

/// The median time that curl reports for fetching `mib`, from the look-up to the last byte: ours, direct, the peer's.
fn times(m: &Machine, srt: &str, mib: usize, each_round: usize) -> [Duration; 3] {
    let curl = "curl -sSf --cacert /usr/local/share/ca.pem --capath /nowhere -o /dev/null -w 'took %{time_total}\\n'";
    let script =
        m.write("/usr/local/share/fetch", format!("{curl} https://web.example:8443/{mib}\n").repeat(each_round));
    let mut commands: [Command; 3] = [m.supervisor(["run", "plain", "--"]), m.operator("env"), m.operator(srt)];
    commands.iter_mut().for_each(|command| _ = command.args(["sh", "-e"]).arg(&script));

    let mut times = [const { Vec::new() }; 3];
    for _ in 0..ROUNDS {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            let done = command.ok();
            let seconds = done.stdout.lines().chain(done.stderr.lines()).filter_map(|line| line.strip_prefix("took "));
            times.extend(seconds.map(|seconds| Duration::from_secs_f64(seconds.parse().unwrap())));
        }
    }
    times.map(|mut times| median(&mut times))
}

fn main() {
    Options::accounts(1).deadline(Duration::from_secs(900)).run(|m| {
        let srt = format!("{}/peers/node_modules/.bin/srt", paths::TOOLS);
        assert!(Path::new(&srt).exists(), "the peers are not installed; run tests/bench");
        let settings = json!({
            "network": {"allowedDomains": ["web.example"], "deniedDomains": []},
            "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []},
        });
        m.write(".srt-settings.json", settings.to_string());
        m.package("plain").install(&["--runtime", "reference"]);
        m.write("/usr/local/share/ca.pem", std::fs::read(World::start(m).web.ca).unwrap());
        serve();

        let [ours, direct, theirs] =
            times(m, &srt, DOWNLOAD_MIB, 1).map(|time| DOWNLOAD_MIB as f64 / time.as_secs_f64());
        let download = || Row::new("HTTPS download", ours, "MiB/s");
        let downloads =
            [download().beside("unconfined", direct).at_least(0.8), download().beside("sandbox-runtime", theirs)];

        let [ours, direct, theirs] = times(m, &srt, 0, REQUESTS_PER_ROUND);
        let request = || Row::time("Short HTTPS request", ours);
        let requests = [
            request().beside_time("unconfined", direct).at_most(1.3),
            request().beside_time("sandbox-runtime", theirs),
        ];
        report("network", &Vec::from_iter(downloads.into_iter().chain(requests)));
    });
}
