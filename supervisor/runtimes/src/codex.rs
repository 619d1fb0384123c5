//! Codex: its command line, its events and its login. It has no plugin folder, so the package is linked into its home.

use std::env::consts::{ARCH, OS};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use aumos_amp::GATEWAY_NAME;
use aumos_amp::manifest::Vendor;
use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error, Result, Site};
use aumos_sandbox::{CopyMode, Pool, Program};
use aumos_vault::ExposeSecret;
use base64::Engine;
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::login::{self, Login, Stored};
use crate::notice::{server_failed, text, usage_limit};
use crate::vendor::{self, Names, VendorCli};
use crate::{Notice, Setting, Start, Usage};

pub(crate) struct Codex;

impl Adapter for Codex {
    fn find(&self, site: &Site, pool: &Pool) -> Result<Option<Program>> {
        vendor::expose(site, pool, Vendor::Codex).map(Some)
    }

    fn prepare(&self, setting: &Setting, login: &Login, mut start: Start) -> Result<Start> {
        let layout = setting.account.layout();
        let home = layout.home.join(".codex");
        setting.account.write(&home.join("config.toml"), config(setting)?.as_bytes(), CopyMode::Writable)?;
        if let Some(auth) = auth_file(login) {
            setting.account.write(&home.join("auth.json"), auth.to_string().as_bytes(), CopyMode::Writable)?;
        }
        link_package(setting, &home)?;

        // Its own sandbox cannot start inside ours.
        let fixed = "exec --json --strict-config --skip-git-repo-check --ephemeral \
                     --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust";
        start.args = fixed.split_whitespace().map(String::from).collect();
        start.args.extend(setting.model.map(|model| format!("--model={model}")));
        start.args.push("-".into());

        // Hooks that were written for claude find their files through this.
        start.environment.insert("CLAUDE_PLUGIN_ROOT".into(), layout.package.to_string_lossy().into());
        Ok(start)
    }

    fn notices(&self, event: &Value) -> Vec<Notice> {
        let item = &event["item"];
        let count = |key: &str| event["usage"][key].as_u64().unwrap_or(0);
        let notice = match (event["type"].as_str().unwrap_or_default(), item["type"].as_str().unwrap_or_default()) {
            ("item.completed", "agent_message") => Notice::Message(text(&item["text"])),
            ("item.started", "command_execution") => Notice::Tool("shell".into()),
            ("item.started", "mcp_tool_call") if item["server"] != GATEWAY_NAME => {
                Notice::Tool(format!("mcp__{}__{}", text(&item["server"]), text(&item["tool"])))
            }
            ("turn.completed", _) => Notice::Usage(Usage {
                input_tokens: count("input_tokens"),
                cached_input_tokens: count("cached_input_tokens"),
                output_tokens: count("output_tokens"),
                cost_usd: None,
            }),
            ("turn.failed", _) => Notice::Trouble(failure(&text(&event["error"]["message"]))),
            _ => return Vec::new(),
        };
        vec![notice]
    }

    fn failure_in(&self, stderr: &str) -> Option<Error> {
        let (name, detail) = stderr.rsplit_once("required MCP servers failed to initialize: ")?.1.split_once(": ")?;
        Some(server_failed(name, &format!(": {detail}")))
    }
}

/// Codex gives the cause of a failed turn in words only.
fn failure(said: &str) -> Error {
    if said.contains("usage limit") {
        usage_limit(Vendor::Codex, None, &format!(" ({said:.300})"))
    } else if said.contains("status 401") || said.contains("access token") {
        login::rejected(Vendor::Codex)
    } else {
        Error::new(Code::VendorError, format!("codex failed: {said:.500}"))
    }
}

/// Puts the package's instructions, skills and hooks where codex looks for a user's.
fn link_package(setting: &Setting, codex_home: &Path) -> Result {
    let (account, package, layout) = (setting.account, setting.package, setting.account.layout());
    if let Some(file) = ["MANAGERS.md", "AGENTS.md"].into_iter().find(|file| package.has_file(file)) {
        account.write(&codex_home.join("AGENTS.md"), package.read_text(file)?.as_bytes(), CopyMode::Writable)?;
    }
    if package.directory().join("skills").is_dir() {
        account.link(&layout.home.join(".agents/skills"), &layout.package.join("skills"))?;
    }
    if package.has_file("hooks/hooks.json") {
        account.link(&codex_home.join("hooks.json"), &layout.package.join("hooks/hooks.json"))?;
    }
    Ok(())
}

fn auth_file(login: &Login) -> Option<Value> {
    match login {
        Login::None => None,
        Login::Token(key) => Some(json!({"auth_mode": "apikey", "OPENAI_API_KEY": key.expose_secret()})),
        Login::ChatGpt { access_token, id_token, account_id } => Some(json!({
            "auth_mode": "chatgpt",
            "tokens": {
                "access_token": access_token.expose_secret(),
                "id_token": id_token.expose_secret(),
                // It works once, so a run that used it would log the operator out.
                "refresh_token": "",
                "account_id": account_id,
            },
            "last_refresh": time::format(time::now()),
        })),
    }
}

fn config(setting: &Setting) -> Result<String> {
    let mut servers = json!(setting.servers);
    for server in servers.as_object_mut().into_iter().flat_map(|servers| servers.values_mut()) {
        server["required"] = true.into();
        server["startup_timeout_sec"] = 60.into();
        server["tool_timeout_sec"] = 600.into();
        server["env_vars"] = setting.environment.keys().cloned().collect();
    }

    let mut config = json!({
        "check_for_update_on_startup": false,
        "cli_auth_credentials_store": "file",
        // A login shell would read /etc/profile, which resets PATH.
        "allow_login_shell": false,
        "analytics": {"enabled": false},
        "feedback": {"enabled": false},
        "features": {"apps": false, "plugins": false, "unbounded_connection_retries": false},
        "shell_environment_policy": {"inherit": "all", "exclude": Codex.names().login_variables},
        "tool_output_token_limit": 100_000,
        // Trusted, the package's own `.codex/config.toml` would apply.
        "projects": {setting.account.layout().package.to_string_lossy(): {"trust_level": "untrusted"}},
        "mcp_servers": servers,
    });
    if let Some(url) = setting.environment.get("OPENAI_BASE_URL") {
        config["openai_base_url"] = url.as_str().into();
    }
    toml::to_string(&config)
        .map_err(|error| Error::new(Code::Io, format!("cannot write codex's configuration: {error}")))
}

impl VendorCli for Codex {
    fn names(&self) -> &'static Names {
        &Names {
            npm_package: "@openai/codex",
            folder_variable: "CODEX_HOME",
            folder: ".codex",
            login_variables: &["CODEX_API_KEY"],
            login_remedy: "run `codex login` with its file store, or give `aumos-supervisor login codex` an API key",
        }
    }

    fn binary_in_package(&self) -> String {
        let system = if OS == "macos" { "apple-darwin" } else { "unknown-linux-musl" };
        format!("vendor/{ARCH}-{system}/bin/codex")
    }

    fn helpers(&self, binary: &Path) -> Vec<PathBuf> {
        let Some(bin) = binary.parent() else { return Vec::new() };
        ["codex-code-mode-host", "../codex-package.json", "../codex-path"].map(|helper| bin.join(helper)).into()
    }

    fn stored_login(&self, folder: &Path) -> Option<Stored> {
        let saved: Value = serde_json::from_slice(&std::fs::read(folder.join("auth.json")).ok()?).ok()?;
        let tokens = &saved["tokens"];
        match tokens["access_token"].as_str().filter(|_| saved["auth_mode"] != "apikey") {
            Some(access_token) => Some(Stored {
                login: Login::ChatGpt {
                    access_token: access_token.into(),
                    id_token: tokens["id_token"].as_str()?.into(),
                    account_id: tokens["account_id"].as_str().map(String::from),
                },
                expires: expiry(access_token),
            }),
            None => Some(Stored { login: Login::Token(saved["OPENAI_API_KEY"].as_str()?.into()), expires: None }),
        }
    }

    /// Its app server renews the login when asked to, with no model called.
    fn renew(&self, _: &Path, mut codex: Command) -> io::Result<()> {
        let mut server = codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (Some(mut questions), Some(answers)) = (server.stdin.take(), server.stdout.take()) else { return Ok(()) };
        std::thread::spawn(move || {
            let mut answers = BufReader::new(answers).lines().map_while(std::result::Result::ok);
            let client = json!({"clientInfo": {"name": "aumos-supervisor", "version": env!("CARGO_PKG_VERSION")}});
            for (id, method, params) in [(1, "initialize", client), (2, "account/read", json!({"refreshToken": true}))]
            {
                writeln!(questions, "{}", json!({"id": id, "method": method, "params": params})).ok()?;
                answers.find(|line| serde_json::from_str::<Value>(line).is_ok_and(|answer| answer["id"] == id))?;
            }
            // Closing its stdin ends it.
            Some(())
        });
        login::finish(server)
    }
}

fn expiry(jwt: &str) -> Option<Timestamp> {
    let claims = base64::engine::general_purpose::URL_SAFE_NO_PAD.decode(jwt.split('.').nth(1)?).ok()?;
    Timestamp::from_second(serde_json::from_slice::<Value>(&claims).ok()?["exp"].as_i64()?).ok()
}
