//! Holds a run open, and talks to its gateway as the run's own account would.

#![allow(dead_code, reason = "each test file uses a part of this")]

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use aumos_tests::{Account, Finished, Machine, Run, wait_until};
use nix::sys::signal::Signal;
use nix::unistd::{Uid, User};
use serde_json::{Value, json};

/// A run whose agent only sleeps.
pub struct Live {
    supervisor: Child,
    pub account: Account,
    pub config: PathBuf,
    pub socket: String,
    pub folder: PathBuf,
    pub as_of: String,
    client: Client,
}

/// One connection, through the real `bridge`.
pub struct Client {
    pub bridge: Child,
    pub input: ChildStdin,
    output: BufReader<ChildStdout>,
    requests: u64,
}

impl Live {
    pub fn start(m: &Machine, instance: &str, flags: &[&str]) -> Self {
        Self::of(m, m.supervisor(["run", instance]).args(flags))
    }

    /// `run` is a `run` or `try` command, to which the rest is added.
    pub fn of(m: &Machine, run: &mut Command) -> Self {
        let mut supervisor =
            run.args(["--json", "--", "sh", "-c", "echo config=$AUMOS_MCP_CONFIG; exec sleep 600"]).start();
        let mut said = BufReader::new(supervisor.stderr.take().unwrap()).lines().map_while(Result::ok);
        let config = said.find_map(|line| Some(PathBuf::from(line.split_once("config=")?.1)));
        let Some(config) = config else { panic!("the run did not start: {}", Finished::of(supervisor)) };
        std::thread::spawn(move || said.count());
        let servers: Value = serde_json::from_slice(&std::fs::read(&config).unwrap()).unwrap();
        let socket = servers["mcpServers"]["aumos"]["args"][1].as_str().unwrap().to_owned();
        let owner = Uid::from_raw(std::fs::metadata(&socket).unwrap().uid());
        let account = m.account(&User::from_uid(owner).unwrap().unwrap().name);
        let mut client = Client::raw(&account, &socket).initialized();
        let invocation = client.call("invocation_read", json!({}));
        let as_of = invocation["asOf"].as_str().unwrap().into();
        let is_ours = |folder: &PathBuf| {
            let stored = std::fs::read_to_string(folder.join("invocation.json")).unwrap_or_default();
            stored.contains(invocation["invocationId"].as_str().unwrap())
        };
        let runs = std::fs::read_dir(m.state().join("runs")).into_iter().flatten();
        let folder = runs.map(|entry| entry.unwrap().path()).find(is_ours).unwrap_or_default();
        Self { supervisor, account, config, socket, folder, as_of, client }
    }

    pub fn pid(&self) -> u32 {
        self.supervisor.id()
    }

    pub fn connect(&self) -> Client {
        Client::raw(&self.account, &self.socket)
    }

    /// `aumos-supervisor call ARGS`, as the agent's shell would run it.
    pub fn shell_call(&self, args: &[&str]) -> Command {
        let mut command = self.account.command("aumos-supervisor");
        command.env("AUMOS_MCP_CONFIG", &self.config).env("AUMOS_AS_OF", &self.as_of).arg("call").args(args);
        command
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.client.request("tools/list", json!({}))["result"]["tools"].as_array().unwrap().clone()
    }

    pub fn tool(&mut self, name: &str) -> Option<Value> {
        self.tools().into_iter().find(|tool| tool["name"] == name)
    }

    /// The answer or the refusal, with `asOf` filled in.
    pub fn call(&mut self, tool: &str, mut arguments: Value) -> Value {
        arguments.as_object_mut().unwrap().entry("asOf").or_insert(json!(self.as_of));
        self.client.call(tool, arguments)
    }

    #[track_caller]
    pub fn data(&mut self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.call(tool, arguments);
        assert!(answer["error"].is_null(), "{tool}: {answer}");
        answer["data"].take()
    }

    /// Asserts that the call is refused with `code`, and returns the message.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let answer = self.call(tool, arguments.clone());
        assert_eq!(answer["error"]["code"], code, "{tool} {arguments}: {:.2000}", answer.to_string());
        answer["error"]["message"].as_str().unwrap().into()
    }

    pub fn audit(&self) -> Vec<Value> {
        let log = std::fs::read_to_string(self.folder.join("mcp-audit.jsonl")).unwrap();
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Cancels the run unless it has ended, and returns its result.
    pub fn finish(self, m: &Machine) -> Value {
        m.signal(self.supervisor.id(), Signal::SIGTERM);
        let mut bridge = self.client.bridge;
        drop(self.client.input);
        // The sweep cannot confirm that the account is empty while a zombie of ours is left.
        wait_until("the bridge ends", || bridge.try_wait().unwrap().is_some());
        Finished::of(self.supervisor).json()
    }
}

impl Client {
    pub fn raw(account: &Account, socket: &str) -> Self {
        let mut command = account.command("aumos-supervisor");
        let mut bridge = command.args(["bridge", socket]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) =
            (bridge.stdin.take().unwrap(), BufReader::with_capacity(64 << 10, bridge.stdout.take().unwrap()));
        Self { bridge, input, output, requests: 0 }
    }

    pub fn initialized(mut self) -> Self {
        assert!(self.request("initialize", hello())["result"].is_object());
        self
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.input.write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// The next message, or null once the gateway has hung up.
    pub fn receive(&mut self) -> Value {
        let mut line = Vec::new();
        self.receive_into(&mut line);
        if line.is_empty() { Value::Null } else { serde_json::from_slice(&line).unwrap() }
    }

    pub fn receive_into(&mut self, line: &mut Vec<u8>) {
        line.clear();
        self.output.read_until(b'\n', line).unwrap();
    }

    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        self.requests += 1;
        self.send(request(self.requests, method, parameters));
        let response = self.receive();
        assert_eq!(response["id"], self.requests, "{response}");
        response
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}))["result"].take();
        let answer: Value = serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap();
        assert_eq!(result["isError"] == true, answer["error"].is_object());
        answer
    }

    pub fn close(mut self) {
        self.bridge.kill().unwrap();
        self.bridge.wait().unwrap();
    }
}

pub fn hello() -> Value {
    json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}})
}

pub fn request(id: u64, method: &str, parameters: Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": parameters}).to_string()
}
