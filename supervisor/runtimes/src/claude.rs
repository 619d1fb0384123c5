//! Claude Code: its command line, its events and its login.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use aumos_amp::manifest::Vendor;
use aumos_amp::time::Timestamp;
use aumos_home::{Code, Error, Result};
use aumos_sandbox::CopyMode;
use aumos_vault::ExposeSecret;
use serde_json::{Value, json};

use super::login::{self, Login, Stored};
use super::{Notice, Setting, Start, Usage};

pub(super) fn prepare(setting: &Setting, login: &Login, mut start: Start) -> Result<Start> {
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

pub(super) fn notices(event: &Value) -> Vec<Notice> {
    let items = |list: &Value| list.as_array().cloned().unwrap_or_default().into_iter();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    match event["type"].as_str() {
        Some("system") if event["subtype"] == "init" => items(&event["mcp_servers"])
            .filter(|server| !matches!(server["status"].as_str(), Some("connected" | "pending")))
            .map(|server| Notice::Fatal(super::server_failed(&text(&server["name"]), "").into()))
            .collect(),
        Some("assistant") if event["error"] == "authentication_failed" => {
            vec![Notice::Trouble(login::rejected(Vendor::Claude).into())]
        }
        Some("assistant") if event["error"] == "rate_limit" => {
            vec![Notice::Trouble(super::usage_limit(Vendor::Claude, None, ""))]
        }
        Some("assistant") => items(&event["message"]["content"])
            .filter_map(|block| match block["type"].as_str()? {
                "text" => Some(Notice::Message(text(&block["text"]))),
                "tool_use" if !text(&block["name"]).starts_with("mcp__aumos__") => {
                    Some(Notice::Tool(text(&block["name"])))
                }
                _ => None,
            })
            .collect(),
        Some("rate_limit_event") if event["rate_limit_info"]["status"] == "rejected" => {
            let resets = event["rate_limit_info"]["resetsAt"].as_i64().and_then(|at| Timestamp::from_second(at).ok());
            vec![Notice::Trouble(super::usage_limit(Vendor::Claude, resets, ""))]
        }
        Some("result") => {
            let mut notices = vec![Notice::Usage(usage(event))];
            // `subtype` says `success` for failures too.
            if event["is_error"] == true {
                let said = event["result"].as_str().or(event["subtype"].as_str()).unwrap_or_default();
                notices
                    .push(Notice::Trouble(Error::new(Code::VendorError, format!("claude failed: {said:.500}")).into()));
            }
            notices
        }
        _ => Vec::new(),
    }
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

pub(super) fn config_folder() -> Option<PathBuf> {
    login::folder("CLAUDE_CONFIG_DIR", ".claude")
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

pub(super) fn stored(folder: &Path) -> Option<Stored> {
    let saved = saved_login(folder)?;
    Some(Stored {
        login: Login::Token(saved["accessToken"].as_str().filter(|token| !token.is_empty())?.into()),
        expires: saved["expiresAt"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
    })
}

/// Left alone, claude renews only in a token's last minutes. Given the refresh token, `auth login` does it now.
pub(super) fn renew(folder: &Path, mut claude: Command) -> std::io::Result<()> {
    let saved = saved_login(folder).unwrap_or_default();
    let Some(refresh_token) = saved["refreshToken"].as_str().filter(|token| !token.is_empty()) else { return Ok(()) };
    let scopes: Vec<&str> = saved["scopes"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    claude.env("CLAUDE_CODE_OAUTH_REFRESH_TOKEN", refresh_token).env("CLAUDE_CODE_OAUTH_SCOPES", scopes.join(" "));
    login::finish(claude.args(["auth", "login"]).stdin(Stdio::null()).stdout(Stdio::null()).spawn()?)
}
