//! Claude Code: its command line, its events and its login.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use aumos_amp::manifest::Vendor;
use aumos_amp::time::Timestamp;
use aumos_home::{Code, Error, Result, Site};
use aumos_sandbox::{CopyMode, Pool, Program};
use aumos_vault::ExposeSecret;
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::login::{self, Login, Stored};
use crate::notice::{server_failed, text, usage_limit};
use crate::vendor::{self, Names, VendorCli};
use crate::{Notice, Setting, Start, Usage};

pub(crate) struct Claude;

impl Adapter for Claude {
    fn find(&self, site: &Site, pool: &Pool) -> Result<Option<Program>> {
        vendor::expose(site, pool, Vendor::Claude).map(Some)
    }

    fn prepare(&self, setting: &Setting, login: &Login, mut start: Start) -> Result<Start> {
        let layout = setting.account.layout();
        let mut servers = json!(setting.servers);
        for server in servers.as_object_mut().into_iter().flat_map(|servers| servers.values_mut()) {
            // Otherwise the tools' descriptions are held back until the model searches for them.
            server["alwaysLoad"] = true.into();
        }
        let config = layout.run.join("claude-mcp.json");
        setting.account.write(&config, json!({"mcpServers": servers}).to_string().as_bytes(), CopyMode::ReadOnly)?;

        // We are the sandbox, so its own prompts are off. With no setting sources, the package's `.claude/` is not read.
        let fixed = "-p --output-format stream-json --verbose --strict-mcp-config --no-session-persistence \
                     --permission-mode bypassPermissions --setting-sources=";
        start.args = fixed.split_whitespace().map(String::from).collect();
        start.args.push(format!("--plugin-dir={}", layout.package.display()));
        start.args.push(format!("--mcp-config={}", config.display()));
        start.args.extend(setting.model.map(|model| format!("--model={model}")));

        // A prompt that begins like `/usage` would be taken for a command, and the model never asked.
        if start.stdin.trim_start().starts_with('/') {
            start.stdin.insert_str(0, "Your instructions follow.\n\n");
        }

        if let Login::Token(token) = login {
            let kind = if token.expose_secret().starts_with("sk-ant-api") { "API_KEY" } else { "OAUTH_TOKEN" };
            start.environment.insert(format!("CLAUDE_CODE_{kind}_FILE_DESCRIPTOR"), "3".into());
            start.token = Some(token.clone());
        }
        Ok(start)
    }

    fn notices(&self, event: &Value) -> Vec<Notice> {
        match event["type"].as_str() {
            Some("system") if event["subtype"] == "init" => items(&event["mcp_servers"])
                .filter(|server| !matches!(server["status"].as_str(), Some("connected" | "pending")))
                .map(|server| Notice::Fatal(server_failed(&text(&server["name"]), "")))
                .collect(),
            Some("assistant") if event["error"] == "authentication_failed" => {
                vec![Notice::Trouble(login::rejected(Vendor::Claude))]
            }
            Some("assistant") if event["error"] == "rate_limit" => {
                vec![Notice::Trouble(usage_limit(Vendor::Claude, None, ""))]
            }
            Some("assistant") => items(&event["message"]["content"]).filter_map(block_notice).collect(),
            Some("rate_limit_event") if event["rate_limit_info"]["status"] == "rejected" => {
                let resets = event["rate_limit_info"]["resetsAt"].as_i64();
                let resets = resets.and_then(|at| Timestamp::from_second(at).ok());
                vec![Notice::Trouble(usage_limit(Vendor::Claude, resets, ""))]
            }
            Some("result") => [Notice::Usage(usage(event))].into_iter().chain(failure(event)).collect(),
            _ => Vec::new(),
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The gateway reports its own calls, so those are left out.
fn block_notice(block: &Value) -> Option<Notice> {
    match block["type"].as_str()? {
        "text" => Some(Notice::Message(text(&block["text"]))),
        "tool_use" if !text(&block["name"]).starts_with("mcp__aumos__") => Some(Notice::Tool(text(&block["name"]))),
        _ => None,
    }
}

/// A result's `subtype` says `success` for failures too.
fn failure(result: &Value) -> Option<Notice> {
    let said = result["result"].as_str().or(result["subtype"].as_str()).unwrap_or_default();
    let error = Error::new(Code::VendorError, format!("claude failed: {said:.500}"));
    (result["is_error"] == true).then_some(Notice::Trouble(error))
}

/// Summed over the models, since `usage` leaves out subagents.
fn usage(result: &Value) -> Usage {
    let models = result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let sum = |key: &str| models.clone().filter_map(|model| model[key].as_u64()).fold(0, u64::saturating_add);
    let cached = sum("cacheReadInputTokens");
    Usage {
        input_tokens: sum("inputTokens").saturating_add(sum("cacheCreationInputTokens")).saturating_add(cached),
        cached_input_tokens: cached,
        output_tokens: sum("outputTokens"),
        cost_usd: result["total_cost_usd"].as_f64(),
    }
}

impl VendorCli for Claude {
    fn names(&self) -> &'static Names {
        &Names {
            npm_package: "@anthropic-ai/claude-code",
            folder_variable: "CLAUDE_CONFIG_DIR",
            folder: ".claude",
            login_variables: &[
                "ANTHROPIC_API_KEY",
                "ANTHROPIC_AUTH_TOKEN",
                "CLAUDE_CODE_OAUTH_TOKEN",
                "CLAUDE_CODE_USE_BEDROCK",
                "CLAUDE_CODE_USE_FOUNDRY",
                "CLAUDE_CODE_USE_VERTEX",
            ],
            login_remedy: "run `claude auth login`, or give `aumos-supervisor login claude` a token from \
                           `claude setup-token`",
        }
    }

    fn binary_in_package(&self) -> String {
        "claude".into()
    }

    fn stored_login(&self, folder: &Path) -> Option<Stored> {
        let saved = saved_login(folder)?;
        Some(Stored {
            login: Login::Token(saved["accessToken"].as_str().filter(|token| !token.is_empty())?.into()),
            expires: saved["expiresAt"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
        })
    }

    /// Left alone, claude renews only in a token's last minutes. Given the refresh token, `auth login` does it now.
    fn renew(&self, folder: &Path, mut claude: Command) -> io::Result<()> {
        let saved = saved_login(folder).unwrap_or_default();
        let Some(refresh_token) = saved["refreshToken"].as_str().filter(|token| !token.is_empty()) else {
            return Ok(());
        };
        let scopes: Vec<&str> = items(&saved["scopes"]).filter_map(Value::as_str).collect();
        claude.env("CLAUDE_CODE_OAUTH_REFRESH_TOKEN", refresh_token).env("CLAUDE_CODE_OAUTH_SCOPES", scopes.join(" "));
        login::finish(claude.args(["auth", "login"]).stdin(Stdio::null()).stdout(Stdio::null()).spawn()?)
    }
}

fn saved_login(folder: &Path) -> Option<Value> {
    let in_keychain = || {
        let asked = Command::new("/usr/bin/security")
            .args(["find-generic-password", "-s", "Claude Code-credentials", "-w"])
            .output();
        asked.ok().filter(|found| found.status.success()).map(|found| found.stdout)
    };
    let bytes = cfg!(target_os = "macos")
        .then(in_keychain)
        .flatten()
        .or_else(|| std::fs::read(folder.join(".credentials.json")).ok())?;
    Some(serde_json::from_slice::<Value>(&bytes).ok()?.get_mut("claudeAiOauth")?.take())
}
