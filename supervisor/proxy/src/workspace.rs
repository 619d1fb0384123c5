//! A ChatGPT workspace can be bound to the servers of one region. Told of them, codex would go round the proxy, so it
//! is told of none, and the proxy keeps to them in its place.

use hyper::header::{HeaderName, HeaderValue};
use serde_json::{Value, json};

use crate::{BaseUrl, DUMMY_ACCOUNT};

pub(crate) const REGION_HEADER: HeaderName = HeaderName::from_static("x-openai-account-routing-override");
const UNBOUND: &str = "NO_CONSTRAINT";

#[derive(Clone, Default)]
pub(crate) struct Binding {
    pub origin: Option<BaseUrl>,
    pub region: Option<HeaderValue>,
}

impl Binding {
    /// Reads the vendor's answer to `accounts/check`.
    pub fn of(account_id: Option<&str>, answer: &[u8]) -> Self {
        let answer: Value = serde_json::from_slice(answer).unwrap_or_default();
        let mut accounts = answer["accounts"].as_array().into_iter().flatten();
        let account = accounts.find(|account| account["id"].as_str() == account_id);
        let bound = |key: &str| account?[key].as_str().filter(|value| *value != UNBOUND);
        Self {
            origin: bound("workspace_backend_origin")
                .filter(|url| url.starts_with("https://"))
                .and_then(|url| url.parse().ok()),
            region: bound("account_routing_override").and_then(|region| region.parse().ok()),
        }
    }
}

/// What the run is told.
pub(crate) fn unbound() -> Value {
    json!({"accounts": [{"id": DUMMY_ACCOUNT, "workspace_backend_origin": UNBOUND, "account_routing_override": UNBOUND}]})
}
