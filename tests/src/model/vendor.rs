//! The vendors' own hosts: their names, their TLS, and their logins, whose renewal revokes the old token at once.

use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;

use base64::Engine;
use jiff::Timestamp;
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};

use super::http::{Request, Response};
use crate::{Machine, Run};

/// The authority that vouches for the stand-in. The machine's own store has it too.
pub const AUTHORITY: &str = "/tmp/vendor-pki/ca.pem";
/// Where the ChatGPT workspace's answers must be asked for.
pub const REGIONAL_HOST: &str = "us.chatgpt.com";
/// That workspace.
pub const ACCOUNT: &str = "the-operators-workspace";
/// Any token with this in it is a working key.
pub const KEY_MARK: &str = "canary";

const HOSTS: [&str; 6] =
    ["api.anthropic.com", "platform.claude.com", "api.openai.com", "auth.openai.com", "chatgpt.com", REGIONAL_HOST];
const ADDRESS: &str = "203.0.113.77";

pub(super) fn listen(m: &Machine) -> (TcpListener, Arc<ServerConfig>) {
    HOSTS.iter().for_each(|host| m.add_host(host, ADDRESS));
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let names = HOSTS.map(|host| format!("DNS:{host}")).join(",");
    let make = format!(
        "mkdir -m 755 /tmp/vendor-pki; cd /tmp/vendor-pki; {new} -subj /CN=test-ca -keyout ca.key -out ca.pem
         {new} -subj /CN=vendor -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
           -addext basicConstraints=CA:FALSE -addext subjectAltName={names}
         chmod a+r ca.pem; cat ca.pem >>/etc/ssl/certs/ca-certificates.crt"
    );
    Command::new("sh").args(["-ec", &make]).ok();

    let certificate = CertificateDer::from_pem_file("/tmp/vendor-pki/cert.pem").expect("read the certificate");
    let key = PrivateKeyDer::from_pem_file("/tmp/vendor-pki/key.pem").expect("read the key");
    let builder = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().expect("the default versions").with_no_client_auth();
    let tls = builder.with_single_cert(vec![certificate], key).expect("a matching key");
    (TcpListener::bind((ADDRESS, 443)).expect("listen as the vendors"), Arc::new(tls))
}

/// One subscription. Refresh token N buys access token N+1 and refresh token N+1, once.
#[derive(Clone, Debug)]
pub struct Subscription {
    /// The N of the tokens that work.
    pub generation: u32,
    /// When that access token ends, in Unix time.
    pub expires: i64,
    /// Whether it was revoked before that.
    pub is_revoked: bool,
    /// In seconds, of each renewed one.
    pub lifetime: i64,
    /// How many renewals were refused.
    pub refused_renewals: u32,
}

impl Subscription {
    pub(super) fn new() -> Self {
        let expires = Timestamp::now().as_second() + 3600;
        Self { generation: 1, expires, is_revoked: false, lifetime: 8 * 3600, refused_renewals: 0 }
    }

    /// The access token that works now, as `vendor` would spell it.
    pub fn access_token(&self, vendor: &str) -> String {
        match vendor {
            "claude" => format!("sk-ant-oat01-access-{}-secret", self.generation),
            _ => web_token(&json!({"exp": self.expires, "n": self.generation})),
        }
    }

    /// Stores it as the operator's own CLI would, and returns the file.
    pub fn log_in(&self, m: &Machine, vendor: &str) -> std::path::PathBuf {
        let (access, refresh) = (self.access_token(vendor), format!("refresh-{}", self.generation));
        if vendor == "claude" {
            let login = json!({
                "accessToken": access, "refreshToken": refresh, "expiresAt": self.expires * 1000,
                "scopes": ["user:inference", "user:profile", "user:mcp_servers"], "subscriptionType": "max",
            });
            return m.write(".claude/.credentials.json", json!({"claudeAiOauth": login}).to_string());
        }
        let tokens =
            json!({"access_token": access, "id_token": id_token(), "refresh_token": refresh, "account_id": ACCOUNT});
        let login = json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": Timestamp::now()});
        m.write(".codex/auth.json", login.to_string())
    }

    /// The answer to a request that never reaches the model, if this is one.
    pub(super) fn intercept(&mut self, request: &Request) -> Option<Response> {
        let host = request.header("host").unwrap_or_default();
        let vendor = if host.contains("anthropic") || host.contains("claude") { "claude" } else { "codex" };
        let refusal = |status, message: String| {
            Some(Response::json(status, &json!({"type": "error", "error": {"type": "auth", "message": message}})))
        };
        if request.path.ends_with("/oauth/token") {
            return Some(self.renew(vendor, request));
        }
        if request.path.starts_with("/api/web/domain_info") {
            return Some(Response::json(200, &json!({"can_fetch": true})));
        }

        let token = request.token().unwrap_or_default();
        if !token.contains(KEY_MARK) {
            let is_current = token == self.access_token(vendor) && !self.is_revoked;
            if !is_current && vendor == "claude" && token.contains("-access-") {
                return refusal(403, "OAuth token has been revoked. Please obtain a new token.".into());
            }
            if !is_current || self.expires <= Timestamp::now().as_second() {
                return refusal(401, format!("Incorrect token provided: {token}"));
            }
        }

        match request.path.split('?').next()? {
            "/api/claude_code/settings" | "/api/claude_code/policy_limits" => {
                Some(Response::json(200, &json!({"settings": {}, "restrictions": {}})))
            }
            "/backend-api/wham/accounts/check" => {
                let origin = format!("https://{REGIONAL_HOST}");
                let account =
                    json!({"id": ACCOUNT, "workspace_backend_origin": origin, "account_routing_override": "us"});
                Some(Response::json(200, &json!({"accounts": [account]})))
            }
            _ => None,
        }
    }

    /// A token of the caller's own length is refused to a subscription's scopes, as Anthropic is reported to do.
    fn renew(&mut self, vendor: &str, request: &Request) -> Response {
        let asks_too_much = request.body.get("expires_in").is_some() && request.raw.contains("user:mcp_servers");
        if asks_too_much || !request.raw.contains(&format!("refresh-{}", self.generation)) {
            self.refused_renewals += 1;
            return Response::json(400, &json!({"error": "invalid_grant"}));
        }

        self.generation += 1;
        (self.expires, self.is_revoked) = (Timestamp::now().as_second() + self.lifetime, false);
        let tokens = json!({
            "access_token": self.access_token(vendor), "id_token": id_token(), "expires_in": self.lifetime,
            "refresh_token": format!("refresh-{}", self.generation), "scope": "user:inference user:profile user:mcp_servers",
        });
        Response::json(200, &tokens)
    }
}

fn id_token() -> String {
    let account = json!({"chatgpt_plan_type": "plus", "chatgpt_account_id": ACCOUNT});
    web_token(&json!({"email": "investor@example.org", "https://api.openai.com/auth": account}))
}

fn web_token(claims: &Value) -> String {
    let parts = [r#"{"alg":"none"}"#, &claims.to_string(), "signature"];
    parts.map(|part| base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(part)).join(".")
}
