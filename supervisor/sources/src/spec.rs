//! SourceSpec/1: the document that says which requests may be made of a vendor, and how they are signed.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::{Issue, schema};
use aumos_net::{is_loopback_host, is_public_host};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ureq::http::HeaderName;

use crate::error::{Result, SourceError};

pub(crate) const SPEC: &str = "SourceSpec/1";
/// The size of a source document, in bytes.
pub const LARGEST_DOCUMENT: usize = 1 << 20;
const PLACEHOLDER: &str = "{symbol}";
/// These say where a request goes, what it does or how it is framed, which is not a document's to say.
const RESERVED_HEADERS: [&str; 9] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "proxy-authorization",
    "transfer-encoding",
    "upgrade",
    "x-http-method-override",
];

/// A data source, as its author describes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SourceSpec {
    /// Always `SourceSpec/1`.
    pub spec: String,
    /// The name that managers and the operator call it by.
    #[schemars(pattern(r"^[a-z0-9]+(-[a-z0-9]+)*$"), length(max = 64))]
    pub id: String,
    /// The document's own exact version.
    pub version: String,
    /// Whose API it is. Several sources may share one, and a manifest may name either.
    #[schemars(length(min = 1, max = 64))]
    pub vendor: String,
    /// What the author wants a manager to know before it relies on the data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 600))]
    pub caveat: Option<String>,
    /// Every host that a request or a credential may go to.
    #[schemars(length(min = 1, max = 32))]
    pub hosts: Vec<String>,
    /// Every request that may be made.
    #[schemars(length(min = 1, max = 500))]
    pub endpoints: Vec<Endpoint>,
    /// A server on this machine, which is spoken to in plain HTTP.
    #[serde(default)]
    pub local: bool,
    /// Sent with each request.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// How the catalogue files the source. It changes no request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub port: Option<String>,
    /// What the operator is asked for on installing it.
    #[serde(default)]
    #[schemars(length(max = 16))]
    pub credentials: Vec<Credential>,
    /// How credentials are exchanged for a token, if they are.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auth: Option<Auth>,
}

/// One GET request that may be made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    /// One of the document's hosts.
    pub host: String,
    /// The path, with at most one `{symbol}`.
    #[schemars(length(max = 500))]
    pub path: String,
    /// The scheme's usual port, if there is none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub port: Option<u16>,
    /// The names of the parameters that a caller may give.
    #[serde(default)]
    #[schemars(inner(pattern(r"^[!-~]{1,100}$")))]
    pub query: Vec<String>,
}

/// A value that the operator supplies, and that is added to each request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    /// What the operator enters it as.
    #[schemars(pattern(r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$"))]
    pub name: String,
    /// The header that carries it, unless `inject` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
    /// The header or the parameter that carries it, unless `header` says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inject: Option<Inject>,
    /// Published with the document, and so no secret.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// Whether the source is withheld from runs until it has a value.
    #[serde(default = "yes")]
    pub required: bool,
}

fn yes() -> bool {
    true
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Inject {
    pub location: Location,
    #[schemars(length(min = 1))]
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Location {
    Header,
    Query,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Auth {
    pub kind: AuthKind,
    pub token_url: String,
    /// This and the next name credentials.
    pub client_id: String,
    pub client_secret: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub header: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum AuthKind {
    #[serde(rename = "oauth2-client-credentials")]
    ClientCredentials,
}

impl SourceSpec {
    /// Reads a document, and refuses one that could reach a private address or forge a request.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let refuse = |path, message| SourceError::BadDocument(vec![Issue::new(path, message)]);
        if bytes.len() > LARGEST_DOCUMENT {
            return Err(refuse("", format!("a source document may be {} MiB at most", LARGEST_DOCUMENT >> 20)));
        }
        let mut document = aumos_amp::json::parse(bytes).map_err(|fault| refuse("", fault.to_string()))?;
        if document["spec"] != SPEC {
            let found: String = document["spec"].as_str().unwrap_or("missing").chars().take(40).collect();
            return Err(refuse("spec", format!("is {found}, and this build reads {SPEC}")));
        }
        // Editors add this for completion.
        document.as_object_mut().map(|members| members.remove("$schema"));
        let mut spec: Self = schema::read(&schema::of::<Self>(), &document).map_err(SourceError::BadDocument)?;
        let endpoint_hosts = spec.endpoints.iter_mut().map(|endpoint| &mut endpoint.host);
        spec.hosts.iter_mut().chain(endpoint_hosts).for_each(|host| host.make_ascii_lowercase());
        spec.check()?;
        Ok(spec)
    }

    /// The rules that a schema cannot state.
    pub(crate) fn check(&self) -> Result<()> {
        let mut issues = Vec::new();
        let mut require = |holds: bool, path: String, message: &str| {
            issues.extend((!holds).then(|| Issue::new(path, message)));
        };
        require(self.id != crate::cache::PRICES, "id".into(), "is the cache's name for daily prices; choose another");
        require(semver::Version::parse(&self.version).is_ok(), "version".into(), "must be exact, such as 1.0.0");
        self.check_destinations(&mut require);
        self.check_signing(&mut require);
        if issues.is_empty() { Ok(()) } else { Err(SourceError::BadDocument(issues)) }
    }

    fn check_destinations(&self, require: &mut impl FnMut(bool, String, &str)) {
        for (index, host) in self.hosts.iter().enumerate() {
            let (holds, message) = if host.contains(['{', '}']) {
                (false, "templated-authority: a host takes no placeholder")
            } else if self.local {
                (is_loopback_host(host), "unsafe-host: a local source may name only localhost or 127.x.x.x")
            } else {
                (is_public_host(host), "unsafe-host: must be a public name, with no scheme, port or path")
            };
            require(holds, format!("hosts[{index}]"), message);
        }
        let mut paths = BTreeSet::new();
        for (index, endpoint) in self.endpoints.iter().enumerate() {
            let at = |key| format!("endpoints[{index}].{key}");
            require(self.hosts.contains(&endpoint.host), at("host"), "host-not-declared: add it to hosts");
            let filled = endpoint.path.replacen(PLACEHOLDER, "x", 1);
            let rule = "must start with /, and hold only letters, digits, . _ ~ - and one {symbol}";
            require(is_path(&filled), at("path"), rule);
            require(paths.insert(&endpoint.path), at("path"), "is declared twice");
            let signed = |name: &String| self.credentials.iter().any(|c| c.sent() == Some((Location::Query, name)));
            require(!endpoint.query.iter().any(signed), at("query"), "lists the parameter that carries a credential");
        }
    }

    fn check_signing(&self, require: &mut impl FnMut(bool, String, &str)) {
        const BAD_HEADER: &str = "is not a header that a source may set";
        const BAD_VALUE: &str = "must be printable ASCII, of 200 characters at most";
        let is_value = |value: &str| value.len() <= 200 && is_printable(value);
        let signs = !self.credentials.is_empty() || self.auth.is_some();
        require(!(self.local && signs), "local".into(), "a local source takes no credentials and no auth");
        for (name, value) in &self.headers {
            require(is_header(name), format!("headers.{name}"), BAD_HEADER);
            require(is_value(value), format!("headers.{name}"), BAD_VALUE);
        }
        let mut names = BTreeSet::new();
        for (index, credential) in self.credentials.iter().enumerate() {
            let at = || format!("credentials[{index}]");
            require(names.insert(credential.name.to_ascii_lowercase()), at(), "has the name of another");
            let ways = usize::from(credential.header.is_some()) + usize::from(credential.inject.is_some());
            require(ways == 1 || ways == 0 && self.buys_token(credential), at(), "needs either header or inject");
            require(!matches!(credential.sent(), Some((Location::Header, name)) if !is_header(name)), at(), BAD_HEADER);
            require(credential.default.as_deref().is_none_or(is_value), format!("{}.default", at()), BAD_VALUE);
        }
        let Some(auth) = &self.auth else { return };
        let is_required = |name: &String| self.credentials.iter().any(|c| c.name == *name && c.required);
        let resolved = is_required(&auth.client_id) && is_required(&auth.client_secret);
        let rule = "unresolved-reference: clientId and clientSecret must name two different required credentials";
        require(resolved && auth.client_id != auth.client_secret, "auth".into(), rule);
        require(auth.header.as_deref().is_none_or(is_header), "auth.header".into(), BAD_HEADER);
        let (holds, message) = match auth.token_endpoint() {
            _ if auth.token_url.contains(['{', '}']) => (false, "templated-authority: it takes no placeholder"),
            Some(endpoint) => (self.hosts.contains(&endpoint.host), "host-not-declared: add its host to hosts"),
            None => (false, "must be https://HOST/PATH, with no query"),
        };
        require(holds, "auth.tokenUrl".into(), message);
    }

    /// Such a credential goes to the token endpoint, and nowhere else.
    pub(crate) fn buys_token(&self, credential: &Credential) -> bool {
        self.auth.as_ref().is_some_and(|auth| [&auth.client_id, &auth.client_secret].contains(&&credential.name))
    }

    /// The endpoint that a filled `path` belongs to. A literal path outranks one with a placeholder.
    pub(crate) fn endpoint(&self, path: &str) -> Option<&Endpoint> {
        let fills = |endpoint: &&Endpoint| {
            let ends = endpoint.path.split_once(PLACEHOLDER);
            let filling = ends.and_then(|(before, after)| path.strip_prefix(before)?.strip_suffix(after));
            filling.is_some_and(|filling| filling.len() <= 128 && is_segment(filling))
        };
        let literal = self.endpoints.iter().find(|endpoint| endpoint.path == path);
        literal.or_else(|| self.endpoints.iter().find(fills)).filter(|_| is_path(path))
    }
}

impl Credential {
    /// Where in a request it goes, and under what name.
    pub fn sent(&self) -> Option<(Location, &String)> {
        let injected = self.inject.as_ref().map(|inject| (inject.location, &inject.name));
        injected.or(self.header.as_ref().map(|name| (Location::Header, name)))
    }
}

impl Auth {
    pub(crate) fn token_endpoint(&self) -> Option<Endpoint> {
        let rest = self.token_url.strip_prefix("https://")?;
        let (authority, path) = rest.split_at(rest.find('/')?);
        let (host, port) = match authority.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (authority, None),
        };
        is_path(path).then(|| Endpoint { host: host.to_ascii_lowercase(), path: path.into(), port, query: Vec::new() })
    }
}

fn is_path(path: &str) -> bool {
    let segments = path.strip_prefix('/').map(|rest| rest.strip_suffix('/').unwrap_or(rest));
    path == "/" || segments.is_some_and(|segments| segments.split('/').all(is_segment))
}

/// Nothing in a segment can be decoded, or normalised, into another path.
fn is_segment(segment: &str) -> bool {
    segment.bytes().any(|byte| byte != b'.')
        && segment.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._~-".contains(&byte))
}

fn is_header(name: &str) -> bool {
    name.parse::<HeaderName>().is_ok_and(|name| !RESERVED_HEADERS.contains(&name.as_str()))
}

pub(crate) fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(change: impl FnOnce(&mut Value)) -> Result<SourceSpec> {
        let mut document = json!({
            "spec": SPEC, "id": "quotes", "version": "1.0.0", "vendor": "quotes", "hosts": ["API.quotes.example"],
            "credentials": [{ "name": "id" }, { "name": "secret", "header": "x-secret" },
                            { "name": "key", "inject": { "location": "query", "name": "key" } }],
            "auth": { "kind": "oauth2-client-credentials", "tokenUrl": "https://api.quotes.example/token",
                      "clientId": "id", "clientSecret": "secret" },
            "endpoints": [{ "host": "api.quotes.example", "path": "/v1/{symbol}/bars", "query": ["from"] },
                          { "host": "api.quotes.example", "path": "/v1/all/bars" }],
        });
        change(&mut document);
        SourceSpec::parse(document.to_string().as_bytes())
    }

    #[test]
    fn each_unsafe_document_is_refused_at_its_field() {
        for (pointer, value, expected) in [
            ("/spec", json!("SourceSpec/2"), "spec: is SourceSpec/2"),
            ("/id", json!("../x"), "id: "),
            ("/hosts/0", json!("192.168.0.1"), "hosts[0]: unsafe-host"),
            ("/hosts/0", json!("{symbol}.example"), "hosts[0]: templated-authority"),
            ("/endpoints/0/host", json!("other.example"), "endpoints[0].host: host-not-declared"),
            ("/endpoints/0/path", json!("/v1/../orders"), "endpoints[0].path"),
            ("/endpoints/0/path", json!("/{symbol}/{symbol}"), "endpoints[0].path"),
            ("/endpoints/0/path", json!("/v1/all/bars"), "declared twice"),
            ("/endpoints/0/query/0", json!("key"), "endpoints[0].query"),
            ("/credentials/1/header", json!("Host"), "credentials[1]"),
            ("/auth/clientSecret", json!("id"), "unresolved-reference"),
            ("/auth/tokenUrl", json!("https://other.example/token"), "auth.tokenUrl: host-not-declared"),
            ("/auth/tokenUrl", json!("https://api.quotes.example:1@other.example/t"), "auth.tokenUrl"),
            ("/auth/tokenUrl", json!("http://api.quotes.example/token"), "auth.tokenUrl"),
        ] {
            let said = read(|document| *document.pointer_mut(pointer).unwrap() = value).unwrap_err().to_string();
            assert!(said.contains(expected), "{pointer}: {said}");
        }
        let said = read(|document| document["local"] = true.into()).unwrap_err().to_string();
        assert!(said.contains("only localhost") && said.contains("no credentials"), "{said}");
    }

    #[test]
    fn a_placeholder_is_one_plain_segment() {
        let spec = read(|_| ()).unwrap();
        assert_eq!(spec.endpoint("/v1/BRK.B/bars").unwrap().path, "/v1/{symbol}/bars");
        assert_eq!(spec.endpoint("/v1/all/bars").unwrap().path, "/v1/all/bars");
        for filling in ["", "..", ".", "a/b", "%2e%2e", "a?b=", "a#", "a;b", "a\\b", "a b", "a\r\n", "{symbol}", "．"]
        {
            assert!(spec.endpoint(&format!("/v1/{filling}/bars")).is_none(), "{filling:?}");
        }
    }
}
