//! The Responses API, as `codex` uses it. In code mode, a tool is called from a line of JavaScript.

use serde_json::{Value, json};

use super::http::Response;
use super::{Call, Dialect, INPUT_TOKENS, OUTPUT_TOKENS, Step, items};

pub struct Responses;

impl Dialect for Responses {
    fn offers_tools(&self, request: &Value) -> bool {
        tools(request).next().is_some()
    }

    fn results<'r>(&self, request: &'r Value) -> Vec<(&'r str, &'r Value, Option<bool>)> {
        let result = |item: &'r Value| Some((item["call_id"].as_str()?, item.get("output")?, None));
        items(&request["input"]).filter_map(result).collect()
    }

    fn answer(&self, request: &Value, step: &Step, call: &Call) -> Response {
        let item = match step {
            Step::Tool { name, input } => tool_call(request, call, name, input),
            Step::Shell(command) => {
                tool_call(request, call, "exec_command", &json!({"cmd": command, "yield_time_ms": 30_000}))
            }
            Step::ListTools => {
                json!({"type": "custom_tool_call", "call_id": call.id, "name": "exec", "input": "text(JSON.stringify(ALL_TOOLS));"})
            }
            Step::Text(text) => json!({
                "type": "message", "role": "assistant", "id": format!("msg_{}", call.id),
                "content": [{"type": "output_text", "text": text}],
            }),
            Step::UsageLimit { resets_at } => {
                let error = json!({"type": "usage_limit_reached", "plan_type": "plus", "resets_at": resets_at});
                return Response::json(429, &json!({"error": error}));
            }
            Step::Subagent { .. } => panic!("only claude can be scripted to start a subagent"),
            Step::Fail { .. } | Step::After(..) | Step::Slow(..) => unreachable!("these are the same in every dialect"),
        };
        let id = format!("resp_{}", call.id);
        let total = INPUT_TOKENS + OUTPUT_TOKENS;
        let usage = json!({
            "input_tokens": INPUT_TOKENS, "input_tokens_details": {"cached_tokens": call.cached_tokens},
            "output_tokens": OUTPUT_TOKENS, "total_tokens": total,
        });
        Response::events(&[
            json!({"type": "response.created", "response": {"id": id}}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
        ])
    }
}

/// Tools come at the top of the request or as an item of its input, and alone or in a namespace.
fn tools(request: &Value) -> impl Iterator<Item = &Value> {
    let added = items(&request["input"]).filter(|item| item["type"] == "additional_tools");
    let listed = std::iter::once(request).chain(added).flat_map(|holder| items(&holder["tools"]));
    listed.flat_map(|tool| std::iter::once(tool).chain(items(&tool["tools"])))
}

fn tool_call(request: &Value, call: &Call, name: &str, input: &Value) -> Value {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if tools(request).any(|tool| tool["type"] == "custom" && tool["name"] == "exec") {
        let source = format!("// @exec: {{\"yield_time_ms\": 600000}}\ntext(await tools.{name}({input}));");
        return json!({"type": "custom_tool_call", "call_id": call.id, "name": "exec", "input": source});
    }
    let mut item = json!({"type": "function_call", "call_id": call.id, "name": name, "arguments": input.to_string()});
    if let Some((server, tool)) = name.strip_prefix("mcp__").and_then(|rest| rest.split_once("__")) {
        item["namespace"] = format!("mcp__{server}").into();
        item["name"] = tool.into();
    }
    item
}
