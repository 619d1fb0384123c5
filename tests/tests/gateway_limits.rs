//! P9 at the gateway: an agent that floods it, never reads, or sends huge or broken messages harms only its own run.

mod gateway_support;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use aumos_tests::bench::peak_mib;
use aumos_tests::{Machine, Run, machine, wait_proposal, wait_until};
use gateway_support::{Client, Live, hello, request};
use serde_json::{Value, json};

fn hostile_run(m: &Machine) -> Live {
    m.package("hostile").install(&[]);
    m.package("bystander").install(&["--runtime", "reference"]);
    Live::start(m, "hostile", &[])
}

/// Another run decides meanwhile, and this one still can.
fn nothing_else_is_harmed(m: &Machine, mut run: Live, hostile: Vec<Client>) {
    assert_eq!(m.supervisor(["run", "bystander", "--json"]).ok().json()["outcome"], "decided");
    assert_eq!(run.call("decision_submit", wait_proposal())["accepted"], true);
    hostile.into_iter().for_each(Client::close);
    assert_eq!(run.finish(m)["outcome"], "decided");
    m.supervisor(["journal", "verify"]).ok();
}

fn call(id: u64, arguments: Value) -> String {
    request(id, "tools/call", json!({"name": "invocation_read", "arguments": arguments}))
}

#[test]
fn each_broken_message_is_refused_and_the_connection_goes_on() {
    machine(|m| {
        let run = hostile_run(m);
        let mut client = run.connect().initialized();
        let with = |text: String| call(7, json!({"a": "@"})).replace("\"@\"", &text).into_bytes();
        let id_last =
            format!(r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"a":"{}"}},"id":7}}"#, "x".repeat(33 << 20));
        for (message, id, expected) in [
            (b"{\"id\":7,".to_vec(), json!(7), "not JSON"),
            (b"\xff\xfe\0".to_vec(), json!(null), "not JSON"),
            (b"[1,2]".to_vec(), json!(null), "not a JSON-RPC"),
            (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.to_vec(), json!(null), "not a JSON-RPC"),
            (request(7, "orders/place", json!({})).into_bytes(), json!(7), "orders/place"),
            (
                request(7, "ping", json!({"_meta": {"a": vec![0; 20_000]}})).into_bytes(),
                json!(7),
                "only a tool's arguments",
            ),
            (with("[".repeat(100_000) + &"]".repeat(100_000)), json!(7), "depth 128"),
            (with(format!("[{}0]", r#"{"":0},"#.repeat(400_000))), json!(7), "too many values"),
            (id_last.into_bytes(), json!(7), "32 MiB"),
        ] {
            client.send(message);
            let refusal = client.receive();
            assert!(
                refusal["id"] == id && refusal["error"]["message"].as_str().unwrap().contains(expected),
                "{refusal}"
            );
        }
        assert!(client.call("invocation_read", json!({}))["asOf"].is_string());
        assert!(peak_mib(run.pid()).unwrap() < 150.0);
        nothing_else_is_harmed(m, run, vec![client]);
    });
}

#[test]
fn a_client_that_never_reads_is_made_to_wait_and_costs_no_memory() {
    machine(|m| {
        let mut run = hostile_run(m);
        let before = peak_mib(run.pid()).unwrap();
        let mut deaf = run.connect().initialized();
        let sent = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            // Each of these is answered with some 20 KB, and each cancellation tries to win a turn back.
            scope.spawn(|| {
                for id in 10..1_000_000 {
                    let cancel =
                        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
                    if writeln!(deaf.input, "{}\n{cancel}", request(id, "tools/list", json!({}))).is_err() {
                        return;
                    }
                    sent.fetch_add(1, Ordering::Relaxed);
                }
            });
            let mut last = 0;
            wait_until("the flood is held back", || {
                std::thread::sleep(Duration::from_millis(300));
                let now = sent.load(Ordering::Relaxed);
                now > 0 && std::mem::replace(&mut last, now) == now
            });
            let (answered, peak) = (run.call("invocation_read", json!({})), peak_mib(run.pid()).unwrap());
            deaf.bridge.kill().unwrap();
            assert!(last < 10_000 && answered["asOf"].is_string() && peak < before + 20.0, "{last} sent, {peak} MiB");
        });
        nothing_else_is_harmed(m, run, vec![deaf]);
    });
}

#[test]
fn connections_past_the_limit_wait_their_turn() {
    machine(|m| {
        let run = hostile_run(m);
        let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", run.pid())).unwrap().count();
        let before = descriptors();
        let served: Vec<_> = (1..32).map(|_| run.connect().initialized()).collect();
        let mut waiting: Vec<_> = (0..20).map(|_| run.connect()).collect();
        waiting.iter_mut().for_each(|client| client.send(request(1, "initialize", hello())));
        assert_eq!(m.supervisor(["run", "bystander", "--json"]).ok().json()["outcome"], "decided");
        assert_eq!(descriptors(), before + 31);
        served.into_iter().for_each(Client::close);
        assert!(waiting.iter_mut().all(|client| client.receive()["result"].is_object()));
        nothing_else_is_harmed(m, run, waiting);
    });
}

#[test]
fn a_flood_fills_a_bounded_log_and_may_still_submit() {
    machine(|m| {
        let mut run = hostile_run(m);
        // Each backslash takes four bytes in the log, so that it fills soon.
        let flood = (10..17_000).map(|id| call(id, json!({"a": "\\".repeat(520)})) + "\n").collect::<String>();
        let mut bridge = run.account.sh(&format!("aumos-supervisor bridge {} | grep -c call-limit", run.socket));
        let refused: u32 =
            bridge.feed(request(1, "initialize", hello()) + "\n" + &flood).exits(0).stdout.trim().parse().unwrap();
        let log = std::fs::metadata(run.folder.join("mcp-audit.jsonl")).unwrap().len();
        assert!(refused > 0 && (30 << 20..32 << 20).contains(&log), "{refused} refused, {log} bytes");
        run.refused("invocation_read", json!({}), "call-limit");
        assert!(peak_mib(run.pid()).unwrap() < 100.0);
        nothing_else_is_harmed(m, run, Vec::new());
    });
}

#[test]
fn refused_proposals_are_bounded_too() {
    machine(|m| {
        let mut run = hostile_run(m);
        for _ in 0..100 {
            run.refused("decision_submit", json!({"action": "PANIC"}), "invalid-proposal");
        }
        run.refused("decision_submit", wait_proposal(), "call-limit");
        assert_eq!(run.finish(m)["proposal"], json!({"action": "PANIC"}));
    });
}
