//! What the tests and benchmarks of recipes, tasks and folders share.

#![allow(dead_code, reason = "each file that includes this uses a part of it")]

pub mod workloads;

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};

use aumos_tests::{Finished, Machine, PackageBuilder, Run, wait_until};
use serde_json::{Value, json};

pub const AS_OF: &str = "2026-09-01T00:00:00.000Z";

/// A recipe whose `body` sees `request`, `fs` and `answer(output)`.
pub fn recipe(body: &str) -> String {
    format!(
        "import fs from 'node:fs';\nconst request = JSON.parse(fs.readFileSync(0, 'utf8'));\n\
         const answer = (output) => console.log(JSON.stringify({{ ok: true, output }}));\n{body}\n"
    )
}

/// A checker that refuses content which holds `word`.
pub fn refuses(word: &str) -> String {
    recipe(&format!(
        "if (request.content.includes('{word}')) {{ console.error(`${{request.path}} holds {word}`); process.exit(1); }}"
    ))
}

/// A package that may use every tool of the folders and the tasks, and keeps its folder.
pub fn manager<'m>(m: &'m Machine, id: &str) -> PackageBuilder<'m> {
    let kinds = [
        "manager-memory:read",
        "manager-memory:write",
        "brief:read",
        "brief:write",
        "research:prepare",
        "research:read",
    ];
    m.package(id).capabilities(&kinds).set("memory", json!({"persistent": true}))
}

pub fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("kr:{number:06}")).collect()
}

/// `recipe run --json` over `lines`, into `~/out`.
pub fn recipe_run(m: &Machine, package: &Path, recipe: &str, lines: &[impl AsRef<str>]) -> Command {
    m.write("items.txt", lines.iter().flat_map(|line| [line.as_ref(), "\n"]).collect::<String>());
    let mut command = m.supervisor(["recipe", "run"]);
    command.arg(package).args([recipe, "--items", "items.txt", "--out", "out", "--as-of", AS_OF, "--json"]);
    command
}

#[track_caller]
pub fn answer(m: &Machine, id: &str) -> Value {
    serde_json::from_slice(&fs::read(m.home().join(format!("out/{id}.json"))).expect(id)).unwrap()
}

/// Lays `toml` over the built-in recipe policy.
pub fn override_policy(m: &Machine, toml: &str) {
    m.write(".aumos/policies/recipe.toml", format!("version = 1\nextends = \"recipe\"\n{toml}\n"));
}

/// A live run whose agent does as the test says: its connection to the gateway is led out over loopback.
pub struct Agent {
    pub supervisor: Child,
    connection: BufReader<TcpStream>,
    as_of: Value,
}

impl Agent {
    pub fn start(m: &Machine, instance: &str) -> Self {
        Self::start_with(m, &[instance], "true")
    }

    /// The agent runs the shell command `first` before it connects.
    pub fn start_with(m: &Machine, run_arguments: &[&str], first: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let port = listener.local_addr().unwrap().port();
        let bridge = "aumos-supervisor bridge \"${AUMOS_MCP_CONFIG%/*}/gateway.sock\"";
        let script = format!("{first}\nexec {bridge} <>/dev/tcp/127.0.0.1/{port} >&0");
        let mut command = m.supervisor(["run", "--json"]);
        command.args(["--pass-env", "TEST_URL"]).env("TEST_URL", format!("tcp://127.0.0.1:{port}"));
        command.args(run_arguments).args(["--", "bash", "-c", &script]).stdout(std::process::Stdio::piped());
        let log = m.home().join(format!("agent-{port}.log"));
        let mut supervisor = command.stderr(fs::File::create(&log).unwrap()).spawn().unwrap();
        let mut connection = None;
        wait_until("the agent connects", || {
            assert!(supervisor.try_wait().unwrap().is_none(), "the run ended: {}", fs::read_to_string(&log).unwrap());
            connection = listener.accept().ok();
            connection.is_some()
        });
        let (connection, _) = connection.unwrap();
        connection.set_nodelay(true).unwrap();
        let mut agent = Self { supervisor, connection: BufReader::new(connection), as_of: Value::Null };
        let client = json!({"name": "test", "version": "1"});
        agent.ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        agent.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent.as_of = agent.call("invocation_read", json!({}))["asOf"].take();
        agent
    }

    fn send(&mut self, message: &Value) {
        self.connection.get_mut().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.connection.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).expect("an answer from the gateway")["result"].take()
    }

    /// The whole envelope, or the refusal.
    pub fn call(&mut self, tool: &str, mut arguments: Value) -> Value {
        if !self.as_of.is_null() {
            arguments["asOf"] = self.as_of.clone();
        }
        let result = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        serde_json::from_str(result["content"][0]["text"].as_str().unwrap()).unwrap()
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> Value {
        let mut answer = self.call(tool, arguments);
        assert!(answer["error"].is_null(), "{tool} was refused: {answer}");
        answer["data"].take()
    }

    /// Asserts the code, and gives the message.
    #[track_caller]
    pub fn refused(&mut self, tool: &str, arguments: Value, code: &str) -> String {
        let answer = self.call(tool, arguments);
        assert_eq!(answer["error"]["code"], code, "{tool} gave {answer}");
        answer["error"]["message"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn write(&mut self, path: &str, content: &str) {
        self.ok("files_write", json!({"path": path, "content": content}));
    }

    #[track_caller]
    pub fn read(&mut self, path: &str) -> String {
        self.ok("files_read", json!({"path": path}))["content"].as_str().unwrap().into()
    }

    /// The path of every file in the manager's folder.
    pub fn files(&mut self) -> Vec<String> {
        let listing = self.ok("files_list", json!({"recursive": true}));
        let files = listing["entries"].as_array().unwrap().iter().filter(|entry| entry["kind"] == "file");
        files.map(|entry| entry["path"].as_str().unwrap().into()).collect()
    }

    /// What `task_get` says once the task has ended.
    pub fn finish_task(&mut self, id: &Value) -> Value {
        loop {
            let status = self.ok("task_get", json!({"taskRunId": id, "waitSeconds": 45}));
            if status["state"] != "running" {
                return status;
            }
        }
    }

    /// Lets the agent exit, and gives the run's result.
    pub fn end(self) -> Value {
        drop(self.connection);
        Finished::of(self.supervisor).exits(0).json()
    }
}

/// The arguments of `task_start`.
pub fn task(recipe: &str, ids: &[impl AsRef<str>], output_path: &str) -> Value {
    let items: Vec<Value> = ids.iter().map(|id| json!({"id": id.as_ref()})).collect();
    json!({"recipeId": recipe, "items": items, "parameters": {}, "outputPath": output_path})
}

/// What `node entrypoint < request > file` prints, unconfined and with no environment, and its status.
pub fn bare_node(m: &Machine, node: &Path, entrypoint: &Path, request: &Value) -> (Option<i32>, String) {
    m.write("request.json", request.to_string());
    let mut shell = m.sh("exec env -i \"$0\" \"$1\" < request.json > printed");
    (shell.arg(node).arg(entrypoint).run().code, fs::read_to_string(m.home().join("printed")).unwrap())
}

/// What the host sends a recipe for an item with nothing of its own.
pub fn request(recipe: &str, id: &str) -> Value {
    json!({"recipeId": recipe, "recipeVersion": "1.0.0", "asOf": AS_OF, "itemId": id, "parameters": {}, "readings": []})
}
