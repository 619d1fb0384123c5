//! Claude Code: how it is started.

mod events;
mod login;

use aumos_amp::manifest::Vendor;
use aumos_home::{Result, Site};
use aumos_sandbox::{CopyMode, Pool, Program};
use serde_json::{Value, json};

use crate::adapter::Adapter;
use crate::login::{Login, Plan};
use crate::vendor::{self, VendorCli};
use crate::{Notice, Setting, Start};

pub(crate) struct Claude;

impl Adapter for Claude {
    fn find(&self, site: &Site, pool: &Pool) -> Result<Option<Program>> {
        vendor::expose(site, pool, Vendor::Claude).map(Some)
    }

    fn prepare(&self, setting: &Setting, login: Option<&Login>, mut start: Start) -> Result<Start> {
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

        if setting.is_listed {
            // Before each fetch it would ask Anthropic about the host, which a gateway's run cannot reach.
            start.args.push(format!("--settings={}", json!({"skipWebFetchPreflight": true})));
        }
        if !setting.may_search {
            start.args.push("--disallowed-tools=WebSearch".into());
        }

        if let Some(proxy) = setting.proxy {
            start.environment.insert("NODE_EXTRA_CA_CERTS".into(), setting.write_authorities(proxy)?);
            start
                .environment
                .extend(proxy.origin.clone().map(|origin| (self.names().base_url_variable.into(), origin)));
        }
        if let Some(login) = login {
            hand_over(login, &mut start);
        }
        Ok(start)
    }

    fn notices(&self, event: &Value) -> Vec<Notice> {
        events::notices(event)
    }
}

fn hand_over(login: &Login, start: &mut Start) {
    let kind = if login::is_key(login) { "API_KEY" } else { "OAUTH_TOKEN" };
    start.environment.insert(format!("CLAUDE_CODE_{kind}_FILE_DESCRIPTOR"), "3".into());
    start.token = Some(login.token.clone());

    // A token alone does not tell it the plan, and so its default model would not be the operator's.
    if let Plan::Claude { subscription, rate_limit_tier } = &login.plan {
        for (name, value) in [("SUBSCRIPTION_TYPE", subscription), ("RATE_LIMIT_TIER", rate_limit_tier)] {
            start.environment.extend(value.clone().map(|value| (format!("CLAUDE_CODE_{name}"), value)));
        }
    }
}
