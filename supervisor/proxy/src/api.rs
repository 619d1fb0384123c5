//! The paths that are served. A login opens many more, such as its owner's files, conversations and keys.

use hyper::Method;

const ANTHROPIC: &str = "api.anthropic.com";
const OPENAI: &str = "api.openai.com";
const CHATGPT: &str = "chatgpt.com";

/// The interface that a login is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Api {
    /// claude, on a key or a subscription.
    Anthropic,
    /// codex on a key.
    OpenAi,
    /// codex on a subscription.
    ChatGpt,
}

/// What a path is for, which decides how it is judged and whether it is charged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Has a model answer.
    Answer,
    /// Counts a request's tokens, for nothing.
    Count,
    /// Searches the web, with no model.
    Search,
    /// Reads the settings or the models that apply to the login.
    Settings,
    /// Asks which servers a ChatGPT workspace must use.
    Workspace,
    /// Needs no login, and is given none.
    Public,
}

#[derive(Clone, Copy)]
pub(crate) struct Endpoint {
    pub host: &'static str,
    pub path: &'static str,
    pub purpose: Purpose,
}

impl Api {
    /// The hosts that its CLI asks when it is given no base URL. The model's comes first.
    pub fn hosts(self) -> &'static [&'static str] {
        match self {
            Self::Anthropic => &[ANTHROPIC],
            Self::OpenAi => &[OPENAI, CHATGPT],
            Self::ChatGpt => &[CHATGPT],
        }
    }

    /// The start of a path that a base URL stands for.
    pub fn base_path(self) -> &'static str {
        match self {
            Self::Anthropic => "",
            Self::OpenAi => "/v1",
            Self::ChatGpt => "/backend-api/codex",
        }
    }

    /// The path must match to the letter, so no spelling can mean one thing here and another to the vendor.
    pub(crate) fn endpoint(self, method: &Method, path: &str) -> Option<Endpoint> {
        let served: &[_] = match self {
            Self::Anthropic => &[
                ("POST", ANTHROPIC, "/v1/messages", Purpose::Answer),
                ("POST", ANTHROPIC, "/v1/messages/count_tokens", Purpose::Count),
                ("GET", ANTHROPIC, "/api/claude_code/settings", Purpose::Settings),
                ("GET", ANTHROPIC, "/api/claude_code/policy_limits", Purpose::Settings),
                ("GET", ANTHROPIC, "/api/web/domain_info", Purpose::Public),
            ],
            Self::OpenAi => &[
                ("POST", OPENAI, "/v1/responses", Purpose::Answer),
                ("POST", OPENAI, "/v1/responses/compact", Purpose::Answer),
                ("POST", OPENAI, "/v1/alpha/search", Purpose::Search),
                ("GET", OPENAI, "/v1/models", Purpose::Settings),
                ("GET", CHATGPT, "/backend-api/codex/models", Purpose::Settings),
            ],
            Self::ChatGpt => &[
                ("POST", CHATGPT, "/backend-api/codex/responses", Purpose::Answer),
                ("POST", CHATGPT, "/backend-api/codex/responses/compact", Purpose::Answer),
                ("POST", CHATGPT, "/backend-api/codex/alpha/search", Purpose::Search),
                ("GET", CHATGPT, "/backend-api/codex/models", Purpose::Settings),
                ("GET", CHATGPT, "/backend-api/wham/settings/user", Purpose::Settings),
                ("GET", CHATGPT, "/backend-api/wham/accounts/check", Purpose::Workspace),
            ],
        };
        let found =
            served.iter().find(|(served_method, _, served_path, _)| method == *served_method && path == *served_path);
        found.map(|&(_, host, path, purpose)| Endpoint { host, path, purpose })
    }
}
