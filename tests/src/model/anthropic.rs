//! The Messages API, as `claude` uses it.

use serde_json::{Value, json};

use super::http::Response;
use super::{Call, Dialect, INPUT_TOKENS, OUTPUT_TOKENS, Step, items};

pub struct Messages;

impl Dialect for Messages {
    fn offers_tools(&self, request: &Value) -> bool {
        // A search is a request of its own, whose one tool runs at the vendor.
        items(&request["tools"]).any(|tool| tool["name"] != "web_search")
    }

    fn results<'r>(&self, request: &'r Value) -> Vec<(&'r str, &'r Value, Option<bool>)> {
        let blocks = items(&request["messages"]).flat_map(|message| items(&message["content"]));
        let result = |block: &'r Value| {
            Some((block["tool_use_id"].as_str()?, &block["content"], Some(block["is_error"] == true)))
        };
        blocks.filter_map(result).collect()
    }

    fn answer(&self, request: &Value, step: &Step, call: &Call) -> Response {
        let tool = |name: &str, input: &Value| {
            let block = json!({"type": "tool_use", "id": call.id, "name": name, "input": {}});
            (block, json!({"type": "input_json_delta", "partial_json": input.to_string()}), "tool_use")
        };
        let (block, delta, stop_reason) = match step {
            Step::Tool { name, input } => tool(name, input),
            Step::Shell(command) => tool("Bash", &json!({"command": command})),
            Step::Subagent { kind, .. } => {
                tool("Agent", &json!({"description": "Help", "prompt": call.subagent_prompt, "subagent_type": kind}))
            }
            Step::Text(text) => {
                (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
            }
            Step::UsageLimit { resets_at } => return usage_limit(*resets_at),
            Step::ListTools => panic!("claude is shown its tools in each request"),
            Step::Fail { .. } | Step::After(..) | Step::Slow(..) => unreachable!("these are the same in every dialect"),
        };
        let fresh = INPUT_TOKENS - call.cached_tokens;
        let usage = json!({"input_tokens": fresh, "cache_read_input_tokens": call.cached_tokens, "output_tokens": 0});
        let mut message = json!({
            "id": format!("msg_{}", call.id), "type": "message", "role": "assistant", "model": request["model"],
            "content": [], "stop_reason": null, "usage": usage,
        });
        if request["stream"] != true {
            message["usage"]["output_tokens"] = OUTPUT_TOKENS.into();
            return Response::json(200, &message);
        }
        Response::events(&[
            json!({"type": "message_start", "message": message}),
            json!({"type": "content_block_start", "index": 0, "content_block": block}),
            json!({"type": "content_block_delta", "index": 0, "delta": delta}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": {"output_tokens": OUTPUT_TOKENS}}),
            json!({"type": "message_stop"}),
        ])
    }
}

fn usage_limit(resets_at: i64) -> Response {
    let body = json!({"type": "error", "error": {"type": "rate_limit_error", "message": "scripted usage limit"}});
    let fields = [("status", "rejected"), ("reset", &resets_at.to_string()), ("representative-claim", "five_hour")];
    let headers = fields.map(|(name, value)| (format!("anthropic-ratelimit-unified-{name}"), value.into()));
    Response::json(429, &body).with_headers(headers)
}
