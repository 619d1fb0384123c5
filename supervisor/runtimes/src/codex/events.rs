//! What Codex's events mean.

use aumos_amp::GATEWAY_NAME;
use aumos_amp::manifest::Vendor;
use aumos_home::{Code, Error};
use serde_json::Value;

use crate::notice::{items, text, usage_limit};
use crate::{Notice, ToolKind, login};

pub(super) fn notices(event: &Value) -> Vec<Notice> {
    let item = &event["item"];
    let tool = |name: &str, kind, subject| Notice::Tool { name: name.into(), kind, subject };
    let notice = match (event["type"].as_str().unwrap_or_default(), item["type"].as_str().unwrap_or_default()) {
        ("item.completed", "agent_message") => Notice::Message(text(&item["text"])),
        ("item.started", "command_execution") => tool("shell", ToolKind::Shell, text(&item["command"])),
        // The gateway reports its own calls.
        ("item.started", "mcp_tool_call") if item["server"] != GATEWAY_NAME => {
            let name = format!("mcp__{}__{}", text(&item["server"]), text(&item["tool"]));
            tool(&name, ToolKind::Other, item["arguments"].to_string())
        }
        // What was searched for is known only at the end.
        ("item.completed", "web_search") => match item["action"]["url"].as_str() {
            Some(url) => tool("web_search", ToolKind::Fetch, url.into()),
            None => tool("web_search", ToolKind::Search, text(&item["query"])),
        },
        ("item.completed", "file_change") => {
            let paths = items(&item["changes"]).map(|change| text(&change["path"]));
            return paths.map(|path| tool("apply_patch", ToolKind::Write, path)).collect();
        }
        ("turn.completed", _) => {
            Notice::Session { tokens: aumos_proxy::openai_tokens(&event["usage"]), cost_usd: None }
        }
        ("turn.failed", _) => Notice::Trouble(failure(&text(&event["error"]["message"]))),
        _ => return Vec::new(),
    };
    vec![notice]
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
