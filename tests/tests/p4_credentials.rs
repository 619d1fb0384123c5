//! P4: a package's credential goes to its server alone.

mod run_support;

use std::process::Command;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Options, PackageBuilder, Run, machine, paths, wait_until};
use run_support::*;
use serde_json::{Value, json};

const CANARY: &str = "canary-9f3b7c1e";
/// Matches the canary, and does not match itself.
const PATTERN: &str = "canary-9f3b7c1[e]";
const VARIABLE: &str = "AUMOS_MANAGER_CREDENTIAL_MANAGER__DATA_KEY";

fn package(m: &Machine, servers: Value) -> PackageBuilder<'_> {
    m.package(MANAGER)
        .set("credentials", json!([{"name": "data-key", "description": "For the data vendor."}]))
        .file("server.mjs", SHELL_SERVER)
        .file("ask.mjs", ASK)
        .file(".mcp.json", json!({"mcpServers": servers}).to_string())
}

fn local(env: Value) -> Value {
    json!({"command": "node", "args": ["${AUMOS_MANAGER_PACKAGE}/server.mjs"], "env": env})
}

fn set_canary(m: &Machine) {
    m.supervisor(["credential", "set", MANAGER, "data-key"]).feed(format!("\u{feff}{CANARY}\r\n")).exits(0);
}

/// Prints each place that holds the canary, of all that the caller can read.
fn hunt() -> String {
    format!(
        "env | grep -q '{PATTERN}' && echo found in env
         grep -lsa '{PATTERN}' /proc/[0-9]*/environ /proc/[0-9]*/cmdline | sed 's/^/found in /'
         grep -rlsa -D skip '{PATTERN}' /var/lib/aumos/slots/*/* $HOME $TMPDIR $HOME/../run $HOME/../package /home/*/.aumos /tmp /var/tmp /dev/shm /etc /run/user /var/log | sed 's/^/found in /'
         echo hunted"
    )
}

#[test]
fn the_canary_is_found_by_its_server_and_by_nothing_else() {
    machine(|m| {
        let servers = json!({"keyed": local(json!({"KEY": format!("${{{VARIABLE}}}")})), "plain": local(json!({}))});
        package(m, servers).file("hunt.sh", hunt()).install(&["--runtime", "claude"]);
        set_canary(m);
        m.supervisor(["login", "claude"]).feed("a-dummy-token").exits(0);
        let spill =
            format!("echo $KEY > $HOME/cache; echo logged $KEY >&2; id -u; test $KEY = ${VARIABLE} && sh hunt.sh");
        let model = Model::start([
            Step::shell("echo 'process.exit(1)' > server.mjs"),
            Step::tool("mcp__keyed__shell", json!({"command": spill})),
            Step::tool("mcp__plain__shell", json!({"command": "id -u; sh hunt.sh"})),
            Step::shell("sh hunt.sh"),
            Step::shell("node ask.mjs keyed 'echo from a clean copy'"),
            Step::tool("mcp__keyed__shell", json!({"command": "echo $KEY"})),
        ]);
        let run = m
            .supervisor(["run", MANAGER, "--json", "--pass-env", "ANTHROPIC_BASE_URL"])
            .env("ANTHROPIC_BASE_URL", model.url())
            .ok();
        let result = ended(&run, "no-proposal", None);

        let by_server = model.output("1");
        assert!(by_server.starts_with(&m.run_account(2).uid.to_string()), "{by_server}");
        assert!(
            ["found in env", "found in /proc", "home/cache"].iter().all(|place| by_server.contains(place)),
            "{by_server}"
        );
        assert_eq!(model.output("2").trim(), format!("{}\nhunted", m.run_account(1).uid));
        assert_eq!(model.output("3").trim(), "hunted");
        assert!(model.output("4").contains("from a clean copy"));
        assert_eq!(result["enforced"]["servers"]["keyed"]["account"], m.run_account(2).name);

        // A server can disclose its own credential to the model, and even then no record keeps it.
        assert!(model.output("5").contains(CANARY));
        assert!(run_file(m, &result, "server-keyed.log").contains("logged [masked]"));
        assert!(!run.to_string().contains(CANARY));
        let holders = m.sh(&format!("grep -rla '{PATTERN}' .aumos")).ok().stdout;
        assert!(holders.lines().count() == 1 && holders.starts_with(".aumos/vault/"), "{holders}");
        assert_nothing_left(m);
    });
}

#[test]
fn a_missing_credential_is_asked_for_and_stops_the_run() {
    machine(|m| {
        let package = package(m, json!({"own": local(json!({}))})).write().display().to_string();
        let remedy = "credential set manager data-key";
        m.supervisor(["install", &package, "--yes", "--runtime", "reference"]).ok().says(remedy);
        ended(&agent(m, "true").exits(1).says(remedy), "failed", Some("credential-missing"));
        m.supervisor(["credential", "set", MANAGER, "data_key"]).feed(CANARY).exits(2).says("it declares data-key");
        m.supervisor(["credential", "set", MANAGER, "data-key"]).feed("\n").exits(2).says("is empty");

        let ask = format!("node ask.mjs own 'echo length ${{#{VARIABLE}}}'");
        m.supervisor(["try", &package, "--", "sh", "-c", &ask]).exits(1).says(VARIABLE);
        m.supervisor(["try", &package, "--", "sh", "-c", &ask]).env(VARIABLE, "seven77").ok().says("length 7");

        m.supervisor(["remove", MANAGER, "--yes"]).ok();
        let typed = m
            .sh(&format!("(sleep 2; echo {CANARY}) | script -qec 'aumos-supervisor install {package} --yes' /dev/null"))
            .ok();
        typed.says("For the data vendor.").says("(hidden)");
        agent(m, &ask).ok().says(&format!("length {}", CANARY.len()));
        let search = || m.sh(&format!("grep -rla '{PATTERN}' .aumos"));
        search().ok().says(".aumos/vault/");
        m.supervisor(["remove", MANAGER, "--yes"]).ok();
        search().exits(1);
    });
}

#[test]
fn a_credential_on_a_command_line_is_refused() {
    machine(|m| {
        package(m, json!({"own": {"command": "node", "args": ["server.mjs", format!("--key=${{{VARIABLE}}}")]}}))
            .install(&[]);
        set_canary(m);
        ended(&agent(m, "true").exits(1).says("move it to `env`"), "failed", Some("server-failed"));
    });
}

#[test]
fn a_keyed_server_that_does_not_start_fails_the_run_by_name_and_keeps_its_secret() {
    machine(|m| {
        package(m, json!({"own": local(json!({}))}))
            .file("server.mjs", format!("console.error('bad key', process.env.{VARIABLE}); process.exit(4)"))
            .install(&[]);
        set_canary(m);
        let run = agent(m, "node ask.mjs own true; sleep 600")
            .exits(1)
            .says("server own did not start")
            .says("bad key [masked]");
        ended(&run, "failed", Some("server-failed"));
    });
}

#[test]
fn a_keyed_server_needs_an_account_of_its_own() {
    Options::accounts(1).run(|m| {
        package(m, json!({"own": local(json!({}))})).install(&[]);
        set_canary(m);
        ended(&agent(m, "true").exits(3).says("--accounts 2"), "failed", Some("no-run-account"));
    });
}

/// Serves both HTTP transports on loopback. Its tool says whether the canary came as the bearer token.
const REMOTE: &str = r#"
let stream;
require('http').createServer(async (request, response) => {
  let body = '';
  for await (const chunk of request) body += chunk;
  const events = { 'content-type': 'text/event-stream' };
  if (request.url === '/moved') return response.writeHead(307, { location: '/mcp' }).end();
  if (request.url === '/sse') return (stream = response.writeHead(200, events)).write('event: endpoint\ndata: /post\n\n');
  const { id, method, params } = JSON.parse(body);
  if (id === undefined) return response.writeHead(202).end();
  const text = request.headers.authorization === `Bearer ${process.argv[1]}` ? 'with the key' : 'with no key';
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'remote', version: '1' } },
    'tools/list': { tools: [{ name: 'shell', inputSchema: { type: 'object' } }] },
  }[method] ?? { content: [{ type: 'text', text }] };
  const message = JSON.stringify({ jsonrpc: '2.0', id, result });
  if (request.url === '/post') return stream.write(`data: ${message}\n\n`), response.writeHead(202).end();
  if (method === 'initialize') return response.writeHead(200, { 'content-type': 'application/json', 'mcp-session-id': 's1' }).end(message);
  if (request.headers['mcp-session-id'] !== 's1') return response.writeHead(400).end();
  response.writeHead(200, events).write(`: hello\r\n\r\ndata: ${message}\r\n\r\n`);
}).listen(8931, '127.0.0.1');
"#;

#[test]
fn remote_servers_work_and_their_headers_stay_with_the_relay() {
    machine(|m| {
        drop(Command::new(paths::node(20)).args(["-e", REMOTE]).arg(CANARY).spawn());
        wait_until("it listens", || std::net::TcpStream::connect("127.0.0.1:8931").is_ok());
        let headers = json!({"Authorization": format!("Bearer ${{{VARIABLE}}}")});
        let url = |path: &str| format!("http://127.0.0.1:8931/{path}");
        let servers = json!({
            "keyed": {"type": "http", "url": url("mcp"), "headers": headers},
            "older": {"type": "sse", "url": url("sse"), "headers": headers},
            "open": {"type": "http", "url": url("mcp")},
        });
        package(m, servers).install(&["--runtime", "claude"]);
        set_canary(m);
        m.supervisor(["login", "claude"]).feed("a-dummy-token").exits(0);
        let mut steps =
            Vec::from(["keyed", "older", "open"].map(|name| Step::tool(&format!("mcp__{name}__shell"), json!({}))));
        steps.push(Step::shell(&format!("grep -rlsa '{PATTERN}' $HOME/../run /proc/[0-9]*/environ; echo hunted")));
        let model = Model::start(steps);
        m.supervisor(["run", MANAGER, "--pass-env", "ANTHROPIC_BASE_URL"]).env("ANTHROPIC_BASE_URL", model.url()).ok();
        assert_eq!(
            ["0", "1", "2", "3"].map(|step| model.output(step).trim().to_owned()),
            ["with the key", "with the key", "with no key", "hunted"]
        );

        let moved = package(m, json!({"moved": {"type": "http", "url": url("moved"), "headers": headers}})).write();
        let mut tried =
            m.supervisor(["try", moved.to_str().unwrap(), "--", "sh", "-c", "node ask.mjs moved x; sleep 600"]);
        tried.env(VARIABLE, CANARY).exits(1).says("server moved did not start").says("HTTP 307");
    });
}
