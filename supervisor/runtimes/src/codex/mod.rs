//! Codex: how it is started. It has no plugin folder, so the package is linked into its home.

mod events;
mod login;

use std::path::Path;

use aumos_amp::manifest::Vendor;
use aumos_home::{Code, Error, Result, Site};
use aumos_proxy::Api;
use aumos_sandbox::{CopyMode, Pool, Program};
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::login::{Login, Plan};
use crate::notice::server_failed;
use crate::vendor::{self, VendorCli};
use crate::{Notice, Setting, Start};

pub(crate) struct Codex;

impl Adapter for Codex {
    fn find(&self, site: &Site, pool: &Pool) -> Result<Option<Program>> {
        vendor::expose(site, pool, Vendor::Codex).map(Some)
    }

    fn prepare(&self, setting: &Setting, login: Option<&Login>, mut start: Start) -> Result<Start> {
        let layout = setting.account.layout();
        let home = layout.home.join(".codex");
        setting.account.write(&home.join("config.toml"), config(setting, login)?.as_bytes(), CopyMode::Writable)?;
        if let Some(auth) = login.map(login::auth_file) {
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

        if let Some(proxy) = setting.proxy {
            start.environment.insert("CODEX_CA_CERTIFICATE".into(), setting.write_authorities(proxy)?);
            start.environment.extend(base_url(setting, login).map(|url| (self.names().base_url_variable.into(), url)));
        }
        Ok(start)
    }

    fn notices(&self, event: &Value) -> Vec<Notice> {
        events::notices(event)
    }

    fn failure_in(&self, stderr: &str) -> Option<Error> {
        let (name, detail) = stderr.rsplit_once("required MCP servers failed to initialize: ")?.1.split_once(": ")?;
        Some(server_failed(name, &format!(": {detail}")))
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

/// Where it asks the model, if not at the vendor's own host.
fn base_url(setting: &Setting, login: Option<&Login>) -> Option<String> {
    let Some(proxy) = setting.proxy else { return setting.environment.get(Codex.names().base_url_variable).cloned() };
    let is_chatgpt = login.is_some_and(|login| matches!(login.plan, Plan::ChatGpt { .. }));
    let api = if is_chatgpt { Api::ChatGpt } else { Api::OpenAi };
    Some(format!("{}{}", proxy.origin.as_ref()?, api.base_path()))
}

fn config(setting: &Setting, login: Option<&Login>) -> Result<String> {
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
        "shell_environment_policy": {"inherit": "all", "exclude": Vec::from_iter(Codex.names().login_variables())},
        "tool_output_token_limit": 100_000,
        // Trusted, the package's own `.codex/config.toml` would apply.
        "projects": {setting.account.layout().package.to_string_lossy(): {"trust_level": "untrusted"}},
        "mcp_servers": servers,
    });
    if let Some(url) = base_url(setting, login) {
        config["openai_base_url"] = url.into();
    }
    if let Some(proxy) = setting.proxy {
        // The proxy reads each request.
        config["features"]["enable_request_compression"] = false.into();
        if let Some(origin) = &proxy.origin {
            config["chatgpt_base_url"] = format!("{origin}/backend-api/").into();
        }
    }

    // It would offer these with every request, and the proxy would refuse them all.
    if !setting.may_search {
        config["web_search"] = "disabled".into();
    }
    if setting.is_listed {
        config["features"]["image_generation"] = false.into();
    }
    toml::to_string(&config)
        .map_err(|error| Error::new(Code::Io, format!("cannot write codex's configuration: {error}")))
}
