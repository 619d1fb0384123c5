//! Shorthand for the tests of a run and of its confinement.

#![allow(dead_code, reason = "each test file uses some of it")]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command};

use aumos_tests::{Finished, Machine, Run, wait_proposal};
use serde_json::Value;

/// The instance that [`install`] makes.
pub const MANAGER: &str = "manager";

pub fn install(m: &Machine) {
    m.package(MANAGER).install(&["--runtime", "reference"]);
}

/// A run of `script` in the agent's place. Its output is on stderr, and the result on stdout.
pub fn agent(m: &Machine, script: &str) -> Command {
    agent_with(m, &[], script)
}

pub fn agent_with(m: &Machine, flags: &[&str], script: &str) -> Command {
    m.supervisor([&["run", MANAGER, "--json"], flags, &["--", "sh", "-c", script]].concat())
}

/// The shell command that submits a WAIT.
pub fn submit() -> String {
    format!("aumos-supervisor call decision_submit '{}'", wait_proposal())
}

/// Runs `script` as the operator, where it must work, and as the agent, where it must fail with `error`.
pub fn refused(m: &Machine, script: &str, error: &str) {
    m.sh(script).ok();
    agent(m, script).exits(1).says(error);
}

/// Starts a run whose script prints `ready`, and returns when it has.
pub fn started(mut command: Command) -> Child {
    let mut child = command.start();
    let mut stderr = BufReader::new(child.stderr.take().unwrap());
    let mut said = String::new();
    while !said.ends_with("ready\n") {
        assert!(stderr.read_line(&mut said).unwrap() > 0, "the run ended before it was ready: {said}");
    }
    child.stderr = Some(stderr.into_inner());
    child
}

/// Overrides the built-in policy of `profile` with `tables`.
pub fn override_policy(m: &Machine, profile: &str, tables: &str) -> PathBuf {
    m.write(format!(".aumos/policies/{profile}.toml"), format!("version = 1\nextends = \"{profile}\"\n{tables}\n"))
}

/// Asserts the outcome and the failure code of a finished `run --json`, and returns its result.
pub fn ended(run: &Finished, outcome: &str, code: Option<&str>) -> Value {
    let result = run.json();
    assert_eq!((result["outcome"].as_str(), result["failure"]["code"].as_str()), (Some(outcome), code), "{run}");
    result
}

pub fn run_file(m: &Machine, result: &Value, name: &str) -> String {
    let path = m.state().join("runs").join(result["runId"].as_str().unwrap()).join(name);
    String::from_utf8_lossy(&fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))).into()
}

pub fn left_in_accounts() -> Vec<PathBuf> {
    let slots = fs::read_dir("/var/lib/aumos/slots").unwrap().map(|slot| slot.unwrap().path());
    slots.flat_map(|slot| fs::read_dir(slot).unwrap().map(|entry| entry.unwrap().path())).collect()
}

pub fn assert_nothing_left(m: &Machine) {
    assert!(m.run_processes().is_empty(), "{:#?}", m.run_processes());
    assert_eq!(left_in_accounts(), [""; 0].map(PathBuf::from));
}

/// The keepers that are alive. Their real and effective uids differ.
pub fn keepers(m: &Machine) -> Vec<u32> {
    m.run_processes()
        .iter()
        .filter(|process| process.real_uid != process.effective_uid)
        .map(|process| process.pid)
        .collect()
}

/// A shell script, as the machine's root.
pub fn root(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).env("PATH", "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    command
}

/// `command` as the operator, for the end of a line that root begins.
pub fn as_operator(m: &Machine, command: &str) -> String {
    let operator = m.operator_account();
    let (uid, gid, home) = (operator.uid, operator.gid, operator.home.display());
    format!(
        "setpriv --reuid {uid} --regid {gid} --clear-groups env -i HOME={home} PATH=/usr/local/bin:/usr/bin:/bin {command}"
    )
}

/// An MCP server for Node. Its one tool, `shell`, runs a command and returns what it printed.
pub const SHELL_SERVER: &str = r#"
import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
const tools = [{ name: 'shell', description: 'Runs a command.', inputSchema: { type: 'object', properties: { command: { type: 'string' } } } }];
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answers = {
    initialize: () => ({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'own', version: '1' } }),
    'tools/list': () => ({ tools }),
    'tools/call': () => {
      const done = spawnSync('sh', ['-c', params.arguments.command], { encoding: 'utf8' });
      process.stderr.write(done.stderr);
      return { content: [{ type: 'text', text: done.stdout }] };
    },
  };
  const answer = answers[method] ? { result: answers[method]() } : { error: { code: -32601, message: 'no' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
"#;

/// A client for Node: `node ask.mjs SERVER COMMAND` calls that tool through `$AUMOS_MCP_CONFIG`.
pub const ASK: &str = r#"
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
const [name, command] = process.argv.slice(2);
const entry = JSON.parse(readFileSync(process.env.AUMOS_MCP_CONFIG)).mcpServers[name];
const server = spawn(entry.command, entry.args, { env: { ...process.env, ...entry.env }, stdio: ['pipe', 'pipe', 'inherit'] });
const send = (message) => server.stdin.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n');
send({ id: 1, method: 'initialize', params: { protocolVersion: '2025-06-18' } });
process.exitCode = 1;
for await (const line of createInterface({ input: server.stdout })) {
  const { id, result } = JSON.parse(line);
  if (id === 1) send({ id: 2, method: 'tools/call', params: { name: 'shell', arguments: { command } } });
  if (id === 2) { console.log(result.content[0].text); process.exitCode = 0; server.stdin.end(); }
}
"#;
