//! The operator's own vendor login, with refresh tokens that work once, against a stand-in for each vendor's token
//! service inside the machine.

mod run_support;

use std::fs;
use std::process::Command;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Finished, Machine, Run, machine, wait_until};
use base64::Engine;
use run_support::*;
use serde_json::{Value, json};

const HOSTS: [&str; 4] = ["platform.claude.com", "api.anthropic.com", "auth.openai.com", "chatgpt.com"];

/// Refresh token N buys access token N+1 and refresh token N+1, once. Each exchange is a line of /tmp/exchanges.
const TOKEN_SERVICE: &str = r#"
const fs = require('fs');
let current = 1;
const jwt = (claims) => ['{"alg":"none"}', JSON.stringify(claims), 'x'].map((part) => Buffer.from(part).toString('base64url')).join('.');
require('https').createServer({ key: fs.readFileSync('/tmp/site.key'), cert: fs.readFileSync('/tmp/site.pem') }, async (request, response) => {
  let body = '';
  for await (const chunk of request) body += chunk;
  const answer = (status, json) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
  if (!request.url.endsWith('/oauth/token')) return answer(404, {});
  const valid = body.includes(`refresh-${current}`);
  fs.appendFileSync('/tmp/exchanges', valid ? 'renewed\n' : 'reused\n');
  if (!valid) return answer(400, { error: 'invalid_grant' });
  current += 1;
  const exp = Math.floor(Date.now() / 1000) + 28800;
  const access = request.headers.host === 'auth.openai.com' ? jwt({ exp, n: current }) : `access-${current}`;
  answer(200, { access_token: access, id_token: jwt({ exp }), refresh_token: `refresh-${current}`, expires_in: 28800, scope: 'user:inference user:profile' });
}).listen(443, '127.0.0.9', () => fs.writeFileSync('/tmp/exchanges', ''));
"#;

fn start_token_service(m: &Machine) {
    HOSTS.iter().for_each(|host| m.add_host(host, "127.0.0.9"));
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let names = HOSTS.map(|host| format!("DNS:{host}")).join(",");
    root(&format!(
        "cd /tmp; {new} -subj /CN=test-ca -keyout ca.key -out ca.pem
         {new} -subj /CN=site -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key -addext subjectAltName={names} -addext basicConstraints=CA:FALSE"
    ))
    .ok();
    // It ends with the machine.
    drop(Command::new(aumos_tests::paths::node(20)).args(["-e", TOKEN_SERVICE]).spawn());
    wait_until("the token service listens", || fs::exists("/tmp/exchanges").unwrap());
}

fn in_an_hour() -> i64 {
    jiff::Timestamp::now().as_second() + 3600
}

fn run(m: &Machine, instance: &str, model: &Model) -> Command {
    let mut run =
        m.supervisor(["run", instance, "--json", "--pass-env", "ANTHROPIC_BASE_URL", "--pass-env", "OPENAI_BASE_URL"]);
    run.env("ANTHROPIC_BASE_URL", model.url()).env("OPENAI_BASE_URL", format!("{}/v1", model.url()));
    run.env("NODE_EXTRA_CA_CERTS", "/tmp/ca.pem").env("SSL_CERT_FILE", "/tmp/ca.pem");
    run
}

/// `file` holds a login with an hour left, which is too little for a run of four.
fn stays_logged_in(m: &Machine, vendor: &str, file: &str, new_token: impl Fn(&Value) -> &Value) {
    start_token_service(m);
    let package = m.package(MANAGER).write();
    for name in ["a", "b"] {
        m.supervisor(["install", package.to_str().unwrap(), "--yes", "--as", name, "--runtime", vendor]).ok();
    }
    let model = Model::start([Step::shell("grep -rh 'refresh-[0-9]' $HOME /proc/$PPID/environ; echo searched")]);

    ended(&run(m, "a", &model).args(["--timeout", "5m"]).ok(), "no-proposal", None);
    assert_eq!(fs::read_to_string("/tmp/exchanges").unwrap(), "", "a login that lasts is left alone");

    let before = model.requests().len();
    let together = ["a", "b"].map(|name| run(m, name, &model).start()).map(Finished::of);
    for finished in together.into_iter().chain([run(m, "a", &model).run()]) {
        ended(&finished, "no-proposal", None);
    }
    assert_eq!(fs::read_to_string("/tmp/exchanges").unwrap(), "renewed\n");
    let saved: Value = serde_json::from_slice(&fs::read(m.home().join(file)).unwrap()).unwrap();
    assert!(saved.to_string().contains("refresh-2"), "the operator holds the refresh token that works");
    let bearer = format!("Bearer {}", new_token(&saved).as_str().unwrap());
    let requests = model.requests();
    let sent: Vec<_> = requests[before..].iter().filter_map(|request| request.header("authorization")).collect();
    assert!(sent.len() >= 6 && sent.iter().all(|sent| *sent == bearer), "{sent:?}");
    for result in model.results() {
        assert!(
            result.output.contains("searched")
                && !result.output.contains("refresh-1")
                && !result.output.contains("refresh-2")
        );
    }

    let too_long = run(m, "a", &model).args(["--timeout", "20h"]).exits(1).says("shorten --timeout");
    assert!(ended(&too_long, "failed", Some("login-expiring"))["journal"].is_null());
}

#[test]
fn claudes_login_is_renewed_once_and_outside_the_runs() {
    machine(|m| {
        let login = json!({"accessToken": "access-1", "refreshToken": "refresh-1", "expiresAt": in_an_hour() * 1000, "scopes": ["user:inference", "user:profile"]});
        m.write(".claude/.credentials.json", json!({"claudeAiOauth": login}).to_string());
        stays_logged_in(m, "claude", ".claude/.credentials.json", |saved| &saved["claudeAiOauth"]["accessToken"]);
    });
}

#[test]
fn codexs_login_is_renewed_once_and_outside_the_runs() {
    machine(|m| {
        let claims = json!({"exp": in_an_hour(), "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}});
        let jwt = [r#"{"alg":"none"}"#, &claims.to_string(), "x"]
            .map(|part| base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(part))
            .join(".");
        let tokens =
            json!({"access_token": jwt, "id_token": jwt, "refresh_token": "refresh-1", "account_id": "account"});
        m.write(
            ".codex/auth.json",
            json!({"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": jiff::Timestamp::now()}).to_string(),
        );
        stays_logged_in(m, "codex", ".codex/auth.json", |saved| &saved["tokens"]["access_token"]);
    });
}
