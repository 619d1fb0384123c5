//! Reads from a request's body which model it asks, and what it would have the vendor reach.

use hyper::Uri;
use serde::Deserialize;
use serde_json::Value;

use crate::AllowList;

/// The entry of an allow-list that lets the vendor search the web for a run.
pub const WEB_SEARCH: &str = "web-search";
const WEB_FETCH: &str = "web-fetch";
const LONGEST_MODEL: usize = 200;

/// The kinds of tool that the vendor only describes to the model, and the run carries out.
const LOCAL_TOOLS: [&str; 13] = [
    "apply-patch",
    "bash",
    "computer",
    "custom",
    "function",
    "local-shell",
    "mcp-toolset",
    "memory",
    "namespace",
    "text-editor",
    "tool-search",
    "tool-search-tool-bm25",
    "tool-search-tool-regex",
];
/// Members that hold a schema, in which any word can be a key.
const SCHEMAS: [&str; 4] = ["input_schema", "output_schema", "parameters", "schema"];

/// The model that a request asks, if its answer can be metered.
pub(crate) fn model(body: &[u8]) -> Result<String, String> {
    /// A member that comes twice is an error, so the vendor cannot read another model than we do.
    #[derive(Deserialize)]
    struct Asked {
        model: String,
        background: Option<bool>,
    }

    let asked: Asked = serde_json::from_slice(body).map_err(|error| format!("its body cannot be read: {error}"))?;
    if asked.background == Some(true) {
        return Err("an answer that is made in the background cannot be metered".into());
    }
    if asked.model.len() > LONGEST_MODEL {
        return Err(format!("its model's name is over {LONGEST_MODEL} bytes"));
    }
    Ok(asked.model)
}

/// Refuses a request that has the vendor reach something which is not on the list.
pub(crate) fn check_reach(body: &[u8], list: &AllowList) -> Result<(), String> {
    check(&aumos_amp::json::parse(body).map_err(|error| format!("its body cannot be read: {error}"))?, list)
}

/// Tools and links can be at any depth: in a namespace, an item of the input, or a tool's result.
fn check(value: &Value, list: &AllowList) -> Result<(), String> {
    let Value::Object(members) = value else { return items(value).try_for_each(|item| check(item, list)) };

    items(&value["tools"]).try_for_each(|tool| check_tool(tool, list))?;
    items(&value["mcp_servers"]).try_for_each(|server| check_url(&server["url"], "an MCP server", list))?;
    let source = (value["type"] == "url").then(|| &value["url"]);
    for link in source.into_iter().chain(value.get("image_url")).chain(value.get("file_url")) {
        let is_inline = link.is_null() || link.as_str().is_some_and(|link| link.starts_with("data:"));
        if !is_inline && !list(WEB_FETCH, 443) {
            check_url(link, "a file", list)?;
        }
    }

    let is_arguments = |key: &str| key == "input" && value["type"] == "tool_use" && value.get("model").is_none();
    let mut read_by_vendor = members.iter().filter(|(key, _)| !SCHEMAS.contains(&key.as_str()) && !is_arguments(key));
    read_by_vendor.try_for_each(|(_, member)| check(member, list))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// A kind that we do not know may run at the vendor, so it needs allowing too.
fn check_tool(tool: &Value, list: &AllowList) -> Result<(), String> {
    match tool["type"].as_str().map(undated).as_deref() {
        None => Ok(()),
        Some(name) if LOCAL_TOOLS.contains(&name) => Ok(()),
        Some("mcp") if tool.get("connector_id").is_none() => check_url(&tool["server_url"], "an MCP server", list),
        Some(name) => check_name(name, list),
    }
}

/// `web_search_20250305` and `web_search_preview` are both `web-search`.
fn undated(kind: &str) -> String {
    let is_version = |word: &&str| *word == "preview" || word.starts_with(|c: char| c.is_ascii_digit());
    kind.split('_').filter(|word| !is_version(word)).collect::<Vec<_>>().join("-")
}

pub(crate) fn check_name(name: &str, list: &AllowList) -> Result<(), String> {
    if list(name, 443) {
        return Ok(());
    }
    Err(format!("{name:.100} runs at the vendor, and the network is `listed`; `--allow {name:.100}` would permit it"))
}

fn check_url(url: &Value, what: &str, list: &AllowList) -> Result<(), String> {
    // Parsers disagree on where a user's name ends, so a URL that has one is not judged at all.
    let url = url.as_str().and_then(|url| url.parse::<Uri>().ok());
    let authority = url.as_ref().filter(|url| url.scheme().is_some()).and_then(Uri::authority);
    let Some(authority) = authority.filter(|authority| !authority.as_str().contains('@')) else {
        return Err(format!("it has the vendor reach {what} whose host cannot be told"));
    };

    let host = authority.host().to_ascii_lowercase();
    if list(&host, authority.port_u16().unwrap_or(443)) {
        return Ok(());
    }
    let authority = authority.as_str();
    Err(format!(
        "it has the vendor reach {what} at {host:.253}, and the network is `listed`; `--allow {authority:.260}` would \
         permit it"
    ))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use serde_json::json;

    use super::*;

    fn judged(body: &Value, allowed: &'static str) -> Result<(), String> {
        check_reach(body.to_string().as_bytes(), &(Arc::new(move |host: &str, _| host == allowed) as AllowList))
    }

    #[test]
    fn whatever_runs_at_the_vendor_needs_its_name_on_the_list() {
        let image = json!({"type": "image", "source": {"type": "url", "url": "https://a.example/?holdings"}});
        let nested = json!([{"type": "additional_tools", "tools": [{"type": "web_search_preview"}]}]);
        for (body, name) in [
            (json!({"tools": [{"type": "web_search_20250305"}]}), "web-search"),
            (json!({"tools": [{"type": "web_fetch_20250910"}]}), "web-fetch"),
            (json!({"tools": [{"type": "code_execution_20250825"}]}), "code-execution"),
            (json!({"input": nested}), "web-search"),
            (json!({"model": "m", "type": "tool_use", "input": nested}), "web-search"),
            (json!({"tools": [{"type": "mcp", "server_url": "https://a.example/mcp"}]}), "a.example"),
            (json!({"tools": [{"type": "mcp", "connector_id": "mail"}]}), "mcp"),
            (json!({"mcp_servers": [{"url": "https://A.example/mcp"}]}), "a.example"),
            (json!({"messages": [{"content": [{"type": "tool_result", "content": [image]}]}]}), "a.example"),
            (json!({"input": [{"content": [{"type": "input_file", "file_url": "https://a.example/x"}]}]}), "web-fetch"),
        ] {
            assert!(judged(&body, "other.example").is_err(), "{body}");
            assert_eq!(judged(&body, name), Ok(()), "{body}");
        }
        assert!(judged(&json!({"mcp_servers": [{"url": "https://b.example@a.example/"}]}), "a.example").is_err());
    }

    #[test]
    fn a_runs_own_tools_and_their_arguments_pass() {
        let lookalike = json!({"tools": [{"type": "web_search"}], "image_url": "https://a.example/"});
        let body = json!({
            "tools": [{"name": "Bash", "input_schema": lookalike}, {"type": "function", "parameters": lookalike}],
            "messages": [{"content": [{"type": "tool_use", "input": lookalike}, {"image_url": "data:image/png;base64,"}]}],
        });
        assert_eq!(judged(&body, ""), Ok(()));
    }

    #[test]
    fn a_request_that_could_not_be_metered_is_refused() {
        assert_eq!(model(br#"{"model": "a", "background": false}"#).as_deref(), Ok("a"));
        for body in [r#"{"model": "a", "model": "b"}"#, r#"{"model": "a", "background": true}"#, "{}", "\u{1f}"] {
            assert!(model(body.as_bytes()).is_err(), "{body}");
        }
    }
}
