//! What the fund costs: a book tool's round trip, a run on a long journal, and `journal verify`.

#![forbid(unsafe_code)]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use aumos_tests::bench::{Row, medians, report, run_silently};
use aumos_tests::large_state::released_program;
use aumos_tests::{Machine, Options, Run, wait_proposal};
use rusqlite::{Connection, params};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const POSITIONS: usize = 20;
const ENTRIES: i64 = 100_000;

fn main() {
    if std::env::args().any(|argument| argument == "--inside-a-run") {
        return time_calls();
    }
    Options::accounts(2).on_disk().run(|m| {
        let column = |row: fn(usize) -> String| String::from_iter((0..POSITIONS).map(row));
        m.write("holdings.csv", format!("symbol,quantity\nUSD,5000\n{}", column(|n| format!("S{n},10\n"))));
        m.write("prices.csv", format!("symbol,date,close\n{}", column(|n| format!("S{n},2025-01-01,12.5\n"))));
        m.package("manager").capabilities(&["portfolio:read"]).write();
        released(m, "portfolio import holdings.csv --as main").ok();
        released(m, "prices import prices.csv").ok();
        released(m, "install packages/manager --yes --portfolio main --runtime reference").ok();
        let mut rows = long_journal(m);
        rows.insert(0, round_trip(m));
        report("fund", &rows);
    });
}

/// The history is made by release 0.1.0, whose tables never change and so can be lengthened by hand, and is then migrated.
fn released(m: &Machine, line: &str) -> Command {
    let mut command = m.operator(released_program());
    command.args(line.split(' '));
    command
}

fn round_trip(m: &Machine) -> Row {
    let ourselves = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    m.package("caller")
        .capabilities(&["portfolio:read"])
        .executable("bench", ourselves)
        .install(&["--portfolio", "main"]);
    let ran = m.supervisor(["run", "caller", "--", "sh", "-c", "./bench --inside-a-run"]).ok();
    let figures = ran.stderr.lines().find_map(|line| line.strip_prefix("medians ")).unwrap();
    let [tool, ping, commit]: [Duration; 3] = serde_json::from_str(figures).unwrap();
    Row::time(format!("portfolio_get, {POSITIONS} positions, Evidence filed"), tool)
        .beside_time("an MCP ping and a durable SQLite commit", ping + commit)
        .at_most(3.0)
}

/// As the agent of a run. `portfolio_get` is never answered from cache, so each call reads the fund and files Evidence.
fn time_calls() {
    let config: Value =
        serde_json::from_slice(&std::fs::read(std::env::var("AUMOS_MCP_CONFIG").unwrap()).unwrap()).unwrap();
    let client = || {
        let socket = UnixStream::connect(config["mcpServers"]["aumos"]["args"][1].as_str().unwrap()).unwrap();
        let (mut socket, mut id) = (BufReader::new(socket), 0);
        let mut request = move |method: &str, parameters: &Value| {
            id += 1;
            let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters});
            socket.get_mut().write_all(format!("{message}\n").as_bytes()).unwrap();
            let mut answer = String::new();
            socket.read_line(&mut answer).unwrap();
            if method == "initialize" {
                socket
                    .get_mut()
                    .write_all(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n")
                    .unwrap();
            }
            answer
        };
        let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}});
        request("initialize", &hello);
        request
    };
    let (mut caller, mut pinger) = (client(), client());
    let call = json!({"name": "portfolio_get", "arguments": {"asOf": std::env::var("AUMOS_AS_OF").unwrap()}});
    let peer = Connection::open("peer.db").unwrap();
    peer.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (text)").unwrap();
    let times = medians(
        1000,
        [
            &mut || assert!(caller("tools/call", &call).contains("evidenceId")),
            &mut || assert!(pinger("ping", &json!({})).contains("result")),
            &mut || assert_eq!(peer.execute("INSERT INTO rows VALUES ('one small row')", []), Ok(1)),
        ],
    );
    println!("medians {}", json!(times));
}

fn long_journal(m: &Machine) -> Vec<Row> {
    let mut proposal = wait_proposal();
    proposal["plans"] =
        json!([{"intent": "Look again.", "trigger": {"kind": "at-time", "at": "2099-01-01T00:00:00Z"}}]);
    let judge = format!("aumos-supervisor call portfolio_get && aumos-supervisor call decision_submit '{proposal}'");
    for _ in 0..48 {
        released(m, "run manager -- sh -c").arg(&judge).ok();
    }
    m.sh("cp -a .aumos long").ok();
    let long = m.home().join("long");
    lengthen(&long.join("fund.db"));
    let on_long = |arguments: &[&str]| {
        let mut command = m.supervisor(arguments);
        command.env("AUMOS_HOME", &long);
        command
    };
    m.sh("AUMOS_HOME=long aumos-supervisor journal export > export.jsonl && sync").ok();
    let run = ["run", "manager", "--", "true"];
    let [short_run, long_run] =
        medians(60, [&mut || run_silently(&mut m.supervisor(run)), &mut || run_silently(&mut on_long(&run))]);
    let [verify, sum] = medians(
        5,
        [&mut || run_silently(&mut on_long(&["journal", "verify"])), &mut || {
            run_silently(m.operator("sha256sum").arg("export.jsonl"))
        }],
    );
    let megabytes = std::fs::metadata(m.home().join("export.jsonl")).unwrap().len() / 1_000_000;
    let mut verifier = on_long(&["journal", "verify"]).start();
    let mut peak = 0.0;
    while verifier.try_wait().unwrap().is_none() {
        peak = aumos_tests::bench::peak_mib(verifier.id()).unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }
    vec![
        Row::time("run -- true, 100,000 journal entries", long_run).beside_time("100 entries", short_run).at_most(1.2),
        Row::time(format!("journal verify, {megabytes} MB"), verify)
            .beside_time("sha256sum of its export", sum)
            .at_most(5.0),
        Row::new("journal verify, peak memory", peak, "MiB").detail(),
    ]
}

/// Repeats the last run until the journal is long: its two entries, chained, and its rows in every table that grows.
fn lengthen(database: &Path) {
    let mut connection = Connection::open(database).unwrap();
    let sql = connection.transaction().unwrap();
    let last = "SELECT entry, hash, seq FROM journal ORDER BY seq DESC LIMIT 1 OFFSET ?";
    let [judgement, end] = [1, 0].map(|back| {
        sql.query_row(last, [back], |row| {
            Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?, row.get::<_, i64>(2)?))
        })
        .unwrap()
    });
    let (mut previous, sealed) = (end.1.clone(), judgement.2);
    for seq in end.2 + 1..=ENTRIES {
        let model = if (seq - sealed) % 2 == 0 { &judgement.0 } else { &end.0 };
        let entry =
            format!("{},\"prev\":\"{previous}\",\"seq\":{seq},\"v\":1}}", model.rsplit_once(",\"prev\":").unwrap().0);
        previous = hex::encode(Sha256::digest(&entry));
        sql.prepare_cached("INSERT INTO journal VALUES (?, ?, ?)")
            .unwrap()
            .execute(params![seq, entry, previous])
            .unwrap();
    }
    let copies = format!(
        "CREATE TEMP TABLE copies AS SELECT seq AS n FROM journal WHERE seq > {sealed} + 1 AND (seq - {sealed}) % 2 = 0;
         INSERT INTO runs SELECT id || n, instance, n, n + 1, body, NULL FROM copies, (SELECT * FROM runs WHERE sealed = {sealed});
         INSERT INTO decisions SELECT n, instance, scope, ordinal + (n - seq) / 2, as_of, levels
             FROM copies, (SELECT * FROM decisions WHERE seq = {sealed});
         INSERT INTO plans SELECT id || n, instance, decision || n, ended, fate, body
             FROM copies, (SELECT * FROM plans WHERE ended IS NOT NULL LIMIT 1);
         INSERT INTO evidence SELECT id || n, scope, run, shared, owner, as_of, kind, symbol, body
             FROM copies, (SELECT * FROM evidence LIMIT 1);"
    );
    sql.execute_batch(&copies).unwrap();
    sql.commit().unwrap();
}
