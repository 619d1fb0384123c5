//! Relays 5 MB answers from a stand-in vendor over TLS, beside `curl` fetching the same.

#![forbid(unsafe_code)]

#[path = "../../tests/gateway_support/mod.rs"]
mod gateway_support;
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/data_support/server.rs"]
mod server;

use std::fs::File;
use std::io::Write;
use std::sync::atomic::{AtomicU32, Ordering};

use aumos_tests::bench::{Row, medians, peak_mib, report, run_silently};
use aumos_tests::{Machine, Options, Run};
use gateway_support::{Live, request};
use serde_json::json;
use server::{Reply, Vendors};

const HOST: &str = "data.vendor.example";
const KEY: &str = "a-key-that-must-be-masked";
const ANSWER_BYTES: usize = 5_000_000;
const ANSWERS: usize = 200;
/// Memory is compared after this many answers, and after all.
const SETTLED: usize = 20;

fn main() {
    // Filing Evidence is part of relaying, so it gets a real disk.
    Options::accounts(2).on_disk().run(measure);
}

fn measure(m: &Machine) {
    // Shaped like the SEC's company facts: one byte in six is a quote, which the gateway has to escape.
    let fact = |n| {
        format!(r#"{{"end":"2025-06-28","val":{n},"accn":"0000320193-25-{n:06}","fy":2025,"fp":"Q3","form":"10-Q"}},"#)
    };
    let facts: String = (0..ANSWER_BYTES / fact(50_000).len()).map(fact).collect();
    // No two answers are alike, so that none is served from a cache or stored only once.
    let vendors = Vendors::untrusted(m, &[HOST], move |asked, _| {
        Reply::bytes("application/json", [r#"{"facts":["#, &facts, r#"0],"of":""#, &asked.path, "\"}"].concat())
    });
    let document = json!({
        "spec": "SourceSpec/1", "id": "vendor", "version": "1.0.0", "vendor": "vendor", "hosts": [HOST],
        "credentials": [{"name": "key", "header": "x-key"}], "endpoints": [{"host": HOST, "path": "/facts/{symbol}"}],
    });
    let file = m.write("source.json", document.to_string());
    m.supervisor(["source", "install", "--rate", "1000000"]).arg(file).feed(KEY).exits(0);
    m.package("reader").capabilities(&["source:passthrough"]).install(&[]);
    let run = Live::of(m, m.supervisor(["run", "reader"]).env("SSL_CERT_FILE", &vendors.ca));

    let serial = AtomicU32::new(0);
    let path = || format!("/facts/{}", serial.fetch_add(1, Ordering::Relaxed));
    let arguments = || json!({"asOf": run.as_of, "source": "vendor", "path": path()});
    let shell_call = || run.shell_call(&["source_request", &arguments().to_string()]);
    assert!(shell_call().ok().json()["data"]["facts"].as_array().is_some_and(|facts| facts.len() > 50_000));
    // As an agent CLI asks: over its open bridge, until the answer's last byte.
    let (mut client, mut line) = (run.connect().initialized(), Vec::new());
    let mut relay = || {
        client.send(request(2, "tools/call", json!({"name": "source_request", "arguments": arguments()})));
        client.receive_into(&mut line);
        assert!(line.len() > ANSWER_BYTES);
    };
    // With the one CA that it needs: reading the system's store would add tens of milliseconds to each curl.
    let mut curl = || {
        let mut curl = m.operator("curl");
        curl.args(["-sSf", "-H", &format!("x-key: {KEY}"), &format!("https://{HOST}{}", path()), "--cacert"]);
        run_silently(curl.arg(&vendors.ca));
    };
    let durable_write = &mut || {
        let mut file = File::create(m.state().join(path().replace('/', "-"))).expect("create a file");
        file.write_all(&vec![b'x'; ANSWER_BYTES]).and_then(|()| file.sync_all()).expect("write it");
    };
    (1..SETTLED).for_each(|_| relay());
    let early = peak_mib(run.pid()).expect("the run is alive");
    let [ours, theirs] = medians(ANSWERS - SETTLED - 1, [&mut relay, &mut curl]);
    let late = peak_mib(run.pid()).expect("the run is alive");
    let [from_shell, beside, disk] = medians(20, [&mut || run_silently(&mut shell_call()), &mut curl, durable_write]);
    client.close();
    run.finish(m);
    let memory = Row::new(format!("peak memory after {ANSWERS} such answers"), late, "MiB");
    let rows = [
        Row::time("a 5 MB answer over MCP, masked and filed as Evidence", ours)
            .beside_time("curl", theirs)
            .at_most(2.0),
        memory.beside(format!("after {SETTLED}"), early).at_most(1.2).detail(),
        Row::time("the same through `call`, in a process of its own", from_shell).beside_time("curl", beside).detail(),
        Row::time("writing and syncing 5 MB, which filing includes", disk).detail(),
    ];
    report("relay", &rows);
}
