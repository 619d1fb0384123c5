//! The gateway as rmcp sees it.

use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult, MetaObject,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, object,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use crate::dispatch::Gateway;
use crate::served::Served;

const INSTRUCTIONS: &str = include_str!("instructions.txt");
/// Without this, claude shows the model 2 KB of any result over some 50,000 characters. It allows no more.
const RESULT_CHARS_SHOWN: u32 = 500_000;

pub(super) struct Handler(pub Arc<Gateway>);

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(aumos_amp::GATEWAY_NAME, env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.served().iter().map(listed).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let gateway = Arc::clone(&self.0);
        let call = move || gateway.call(&request.name, request.arguments.unwrap_or_default());
        let reply = tokio::task::spawn_blocking(call).await;
        let reply = reply.map_err(|_| ErrorData::internal_error("the tool crashed", None))?;
        let content = vec![ContentBlock::text(reply.text)];
        Ok(if reply.error.is_some() { CallToolResult::error(content) } else { CallToolResult::success(content) }.into())
    }
}

fn listed(served: &Served) -> Tool {
    let meta = MetaObject(object(json!({ "anthropic/maxResultSizeChars": RESULT_CHARS_SHOWN })));
    Tool::new(served.tool.name, served.description(), object(served.input_schema())).with_meta(meta)
}
