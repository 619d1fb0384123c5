//! What Claude Code's events mean.

use aumos_amp::Tokens;
use aumos_amp::manifest::Vendor;
use aumos_amp::time::Timestamp;
use aumos_home::{Code, Error};
use serde_json::Value;

use crate::notice::{items, server_failed, text, usage_limit};
use crate::{Notice, ToolKind, login};

pub(super) fn notices(event: &Value) -> Vec<Notice> {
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
        Some("assistant") => {
            let message = &event["message"];
            answer(message).into_iter().chain(items(&message["content"]).filter_map(block_notice)).collect()
        }
        Some("rate_limit_event") if event["rate_limit_info"]["status"] == "rejected" => {
            let resets = event["rate_limit_info"]["resetsAt"].as_i64();
            let resets = resets.and_then(|at| Timestamp::from_second(at).ok());
            vec![Notice::Trouble(usage_limit(Vendor::Claude, resets, ""))]
        }
        Some("result") => [session(event)].into_iter().chain(failure(event)).collect(),
        _ => Vec::new(),
    }
}

/// The gateway reports its own calls, so those are left out.
fn block_notice(block: &Value) -> Option<Notice> {
    match block["type"].as_str()? {
        "text" => Some(Notice::Message(text(&block["text"]))),
        "tool_use" if !text(&block["name"]).starts_with("mcp__aumos__") => {
            Some(tool(text(&block["name"]), &block["input"]))
        }
        _ => None,
    }
}

fn tool(name: String, input: &Value) -> Notice {
    let (kind, key) = match name.as_str() {
        "Bash" | "Monitor" => (ToolKind::Shell, "command"),
        "WebSearch" => (ToolKind::Search, "query"),
        "WebFetch" => (ToolKind::Fetch, "url"),
        "Write" | "Edit" | "MultiEdit" => (ToolKind::Write, "file_path"),
        "NotebookEdit" => (ToolKind::Write, "notebook_path"),
        "Read" => (ToolKind::Other, "file_path"),
        "Agent" => (ToolKind::Other, "subagent_type"),
        _ => return Notice::Tool { name, kind: ToolKind::Other, subject: input.to_string() },
    };
    Notice::Tool { name, kind, subject: input[key].as_str().map_or_else(|| input.to_string(), String::from) }
}

/// A message that claude makes up itself has used nothing.
fn answer(message: &Value) -> Option<Notice> {
    let tokens = aumos_proxy::anthropic_tokens(&message["usage"]);
    (tokens.total() > 0).then(|| Notice::Answer { id: text(&message["id"]), model: text(&message["model"]), tokens })
}

/// Summed over the models, since `usage` leaves out subagents.
fn session(result: &Value) -> Notice {
    let models = result["modelUsage"].as_object().into_iter().flat_map(|models| models.values());
    let sum = |key: &str| models.clone().filter_map(|model| model[key].as_u64()).fold(0, u64::saturating_add);
    let mut tokens = Tokens::default();
    tokens.fresh_input = sum("inputTokens");
    tokens.cache_read = sum("cacheReadInputTokens");
    tokens.cache_write = sum("cacheCreationInputTokens");
    tokens.output = sum("outputTokens");
    tokens.searches = sum("webSearchRequests");
    Notice::Session { tokens, cost_usd: result["total_cost_usd"].as_f64() }
}

/// A result's `subtype` says `success` for failures too.
fn failure(result: &Value) -> Option<Notice> {
    let said = result["result"].as_str().or(result["subtype"].as_str()).unwrap_or_default();
    let error = Error::new(Code::VendorError, format!("claude failed: {said:.500}"));
    (result["is_error"] == true).then_some(Notice::Trouble(error))
}
