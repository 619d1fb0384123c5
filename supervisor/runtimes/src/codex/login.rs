//! The login that Codex keeps, and how it is made to renew it.

use std::env::consts::{ARCH, OS};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use aumos_amp::time::{self, Timestamp};
use aumos_home::Site;
use aumos_proxy::DUMMY_ACCOUNT;
use aumos_vault::ExposeSecret;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::Codex;
use crate::login::{Login, Plan};
use crate::renewal;
use crate::vendor::{Names, VendorCli};

/// The claim of an id token that holds the plan and the account.
const ACCOUNT_CLAIM: &str = "https://api.openai.com/auth";

impl VendorCli for Codex {
    fn names(&self) -> &'static Names {
        &Names {
            npm_package: "@openai/codex",
            folder_variable: "CODEX_HOME",
            folder: ".codex",
            key_variables: &["CODEX_API_KEY"],
            provider_variables: &[],
            base_url_variable: "OPENAI_BASE_URL",
            login_remedy: "run `codex login` with its file store, or give `aumos-supervisor login codex` an API key",
        }
    }

    fn binary_in_package(&self) -> String {
        let system = if OS == "macos" { "apple-darwin" } else { "unknown-linux-musl" };
        format!("vendor/{ARCH}-{system}/bin/codex")
    }

    fn helpers(&self, binary: &Path) -> Vec<PathBuf> {
        let Some(bin) = binary.parent() else { return Vec::new() };
        ["codex-code-mode-host", "../codex-package.json", "../codex-path"].map(|helper| bin.join(helper)).into()
    }

    fn stored_login(&self, folder: &Path) -> Option<Login> {
        let saved: Value = serde_json::from_slice(&std::fs::read(folder.join("auth.json")).ok()?).ok()?;
        let tokens = &saved["tokens"];
        let Some(access_token) = tokens["access_token"].as_str().filter(|_| saved["auth_mode"] != "apikey") else {
            return Some(Login::of_token(saved["OPENAI_API_KEY"].as_str()?.into()));
        };
        Some(Login {
            token: access_token.into(),
            expires: claims(access_token)["exp"].as_i64().and_then(|at| Timestamp::from_second(at).ok()),
            plan: Plan::ChatGpt {
                id_token: tokens["id_token"].as_str()?.into(),
                account_id: tokens["account_id"].as_str().map(String::from),
            },
        })
    }

    /// Of a real id token it keeps the plan, and not who the operator is. Codex checks no signature.
    fn dummy(&self, real: &Login, nonce: &str) -> Login {
        let dummy = Login::of_token(format!("sk-aumos-dummy-{nonce}").into());
        let Plan::ChatGpt { id_token, .. } = &real.plan else { return dummy };

        let real_account = &claims(id_token.expose_secret())[ACCOUNT_CLAIM];
        let mut account = json!({"chatgpt_account_id": DUMMY_ACCOUNT});
        for key in ["chatgpt_plan_type", "chatgpt_account_is_fedramp"] {
            if let Some(value) = real_account.get(key) {
                account[key] = value.clone();
            }
        }

        let parts = [json!({"alg": "none"}), json!({ACCOUNT_CLAIM: account}), json!("unsigned")];
        let id_token = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".").into();
        Login { plan: Plan::ChatGpt { id_token, account_id: Some(DUMMY_ACCOUNT.into()) }, ..dummy }
    }

    /// Its app server renews the login when asked to, with no model called.
    fn renew(&self, _: &Site, _: &Login, mut codex: Command) -> io::Result<()> {
        let mut server = codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (Some(mut questions), Some(answers)) = (server.stdin.take(), server.stdout.take()) else { return Ok(()) };
        std::thread::spawn(move || {
            let mut answers = BufReader::new(answers).lines().map_while(std::result::Result::ok);
            let client = json!({"clientInfo": {"name": "aumos-supervisor", "version": env!("CARGO_PKG_VERSION")}});
            for (id, method, params) in [(1, "initialize", client), (2, "account/read", json!({"refreshToken": true}))]
            {
                writeln!(questions, "{}", json!({"id": id, "method": method, "params": params})).ok()?;
                answers.find(|line| serde_json::from_str::<Value>(line).is_ok_and(|answer| answer["id"] == id))?;
            }
            // Closing its stdin ends it.
            Some(())
        });
        renewal::finish(server, || {})
    }
}

/// A run's `auth.json`.
pub(super) fn auth_file(login: &Login) -> Value {
    let Plan::ChatGpt { id_token, account_id } = &login.plan else {
        return json!({"auth_mode": "apikey", "OPENAI_API_KEY": login.token.expose_secret()});
    };
    json!({
        "auth_mode": "chatgpt",
        "tokens": {
            "access_token": login.token.expose_secret(),
            "id_token": id_token.expose_secret(),
            // It works once, so a run that used it would log the operator out.
            "refresh_token": "",
            "account_id": account_id,
        },
        "last_refresh": time::format(time::now()),
    })
}

/// Null for anything but a JSON web token.
fn claims(token: &str) -> Value {
    let decoded = token.split('.').nth(1).and_then(|claims| URL_SAFE_NO_PAD.decode(claims).ok());
    decoded.and_then(|claims| serde_json::from_slice(&claims).ok()).unwrap_or_default()
}
