//! The login that Claude Code keeps, and how it is made to renew it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use aumos_amp::time::Timestamp;
use aumos_home::Site;
use aumos_vault::ExposeSecret;
use serde_json::Value;

use super::Claude;
use crate::login::{Login, Plan};
use crate::vendor::{Names, VendorCli};
use crate::{adapter, renewal};

const LONGEST_REQUEST: Duration = Duration::from_secs(5);
const LARGEST_REQUEST: u64 = 4 << 20;

impl VendorCli for Claude {
    fn names(&self) -> &'static Names {
        &Names {
            npm_package: "@anthropic-ai/claude-code",
            folder_variable: "CLAUDE_CONFIG_DIR",
            folder: ".claude",
            key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"],
            provider_variables: &["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_FOUNDRY", "CLAUDE_CODE_USE_VERTEX"],
            base_url_variable: "ANTHROPIC_BASE_URL",
            login_remedy: "give `aumos-supervisor login claude` a token from `claude setup-token`, or run \
                           `claude auth login`",
        }
    }

    fn binary_in_package(&self) -> String {
        "claude".into()
    }

    fn stored_login(&self, folder: &Path) -> Option<Login> {
        let saved = saved_login(folder)?;
        let text = |key: &str| saved[key].as_str().filter(|text| !text.is_empty()).map(String::from);
        Some(Login {
            token: text("accessToken")?.into(),
            expires: saved["expiresAt"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
            plan: Plan::Claude { subscription: text("subscriptionType"), rate_limit_tier: text("rateLimitTier") },
        })
    }

    fn dummy(&self, real: &Login, nonce: &str) -> Login {
        let kind = if is_key(real) { "api03" } else { "oat01" };
        Login { plan: real.plan.clone(), ..Login::of_token(format!("sk-ant-{kind}-aumos-dummy-{nonce}").into()) }
    }

    /// claude has no command for an ordinary renewal: `auth login` asks for a year's token, which a subscription's
    /// scopes rule out. It does renew when its token is refused, so it is pointed at a listener that refuses it.
    fn renew(&self, site: &Site, stale: &Login, mut claude: Command) -> io::Result<()> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;

        claude.env(self.names().base_url_variable, format!("http://{}", listener.local_addr()?));
        claude.envs(adapter::loopback_exemption(|name| site.variable(name)));
        claude.env("CLAUDE_CODE_MAX_RETRIES", "2").env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        claude.args([
            "-p",
            "Say OK.",
            "--tools=",
            "--setting-sources=",
            "--strict-mcp-config",
            "--no-session-persistence",
        ]);

        renewal::finish(claude.stdin(Stdio::null()).stdout(Stdio::null()).spawn()?, || {
            while let Ok((connection, _)) = listener.accept() {
                let _ = turn_away(&connection, stale);
            }
        })
    }
}

pub(super) fn is_key(login: &Login) -> bool {
    login.token.expose_secret().starts_with("sk-ant-api")
}

/// Answers the `stale` token with 401, and any other with an error that makes claude give up.
fn turn_away(mut connection: &TcpStream, stale: &Login) -> io::Result<()> {
    connection.set_nonblocking(false)?;
    connection.set_read_timeout(Some(LONGEST_REQUEST))?;
    let mut request = BufReader::new(connection.take(LARGEST_REQUEST));
    let head: Vec<String> =
        request.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();

    let is_stale = head.iter().any(|line| line.ends_with(&format!("Bearer {}", stale.token.expose_secret())));
    let status = if is_stale { "401 Unauthorized" } else { "422 Unprocessable Content" };
    write!(connection, "HTTP/1.1 {status}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")?;

    // Closing with the body unread would reset the connection, and lose the answer.
    connection.shutdown(std::net::Shutdown::Write)?;
    io::copy(&mut request, &mut io::sink()).map(drop)
}

fn saved_login(folder: &Path) -> Option<Value> {
    let in_keychain = || {
        let asked = Command::new("/usr/bin/security")
            .args(["find-generic-password", "-s", "Claude Code-credentials", "-w"])
            .output();
        asked.ok().filter(|found| found.status.success()).map(|found| found.stdout)
    };
    let bytes = cfg!(target_os = "macos")
        .then(in_keychain)
        .flatten()
        .or_else(|| std::fs::read(folder.join(".credentials.json")).ok())?;
    Some(serde_json::from_slice::<Value>(&bytes).ok()?.get_mut("claudeAiOauth")?.take())
}
