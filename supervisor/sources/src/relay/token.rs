//! OAuth2 client credentials. Toss revokes a token when it issues the next, so all runs share one, through the vault.

use aumos_vault::{ExposeSecret, SecretString};
use jiff::Timestamp;
use percent_encoding::utf8_percent_encode;
use serde_json::Value;
use sha2::{Digest, Sha256};
use ureq::http::Request;

use super::{ESCAPED, Relay, pace};
use crate::error::{Result, SourceError};
use crate::spec::{Auth, is_printable};

/// A token is given up this many seconds before its end.
const MARGIN: i64 = 60;
/// For a vendor that does not say. A 401 renews a token in any case.
const ASSUMED_LIFE: i64 = 3600;

impl Relay {
    /// A live token, and another than `refused` if the vendor has just turned that one down.
    pub(super) fn token(&self, auth: &Auth, refused: Option<&SecretString>) -> Result<SecretString> {
        let secret = |name| self.secrets.get(name).map_or("", ExposeSecret::expose_secret);
        let encoded = |name| utf8_percent_encode(secret(name), ESCAPED);
        let (id, client_secret) = (encoded(&auth.client_id), encoded(&auth.client_secret));
        let form =
            SecretString::from(format!("grant_type=client_credentials&client_id={id}&client_secret={client_secret}"));
        // Ties a stored token to the login that bought it.
        let login = hex::encode(&Sha256::digest([&auth.token_url, form.expose_secret()].concat())[..6]);

        let (key, lock) = (self.slot.token_key(), self.slot.file("lock"));
        let _one_at_a_time = pace::locked(&lock).map_err(SourceError::io(&lock))?;
        let now = Timestamp::now().as_second();
        let stored = self.slot.vault.get(&key)?.and_then(|stored| {
            let (token, rest) = stored.expose_secret().split_once('\n')?;
            let live = rest.strip_prefix(&login)?.trim().parse::<i64>().ok()? > now;
            (live && refused.is_none_or(|refused| refused.expose_secret() != token)).then(|| SecretString::from(token))
        });
        let token = match stored {
            Some(token) => token,
            None => {
                let (token, life) = self.buy_token(auth, &form)?;
                let until = now.saturating_add(life - MARGIN.min(life / 2));
                self.slot.vault.set(&key, &format!("{}\n{login} {until}", token.expose_secret()).into())?;
                token
            }
        };
        self.hide(&token);
        Ok(token)
    }

    fn buy_token(&self, auth: &Auth, form: &SecretString) -> Result<(SecretString, i64)> {
        let unreadable = |cause| SourceError::malformed(self.id(), cause);
        let endpoint = auth.token_endpoint().ok_or_else(|| unreadable("its tokenUrl is not valid"))?;
        let request = || {
            let post = Request::post(self.url(&endpoint, &endpoint.path, &[])).header("accept", "application/json");
            post.header("content-type", "application/x-www-form-urlencoded").body(form.expose_secret())
        };
        let response = self.persist(&endpoint.host, request).map_err(|error| match error {
            // RFC 6749 lets a server answer bad client credentials with 400.
            SourceError::Refused { host, status: 400, said } => SourceError::Unauthorized { host, status: 400, said },
            other => other,
        })?;
        // No part of this answer is quoted: it holds a secret that the mask does not know yet.
        let answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        let token = answer["access_token"].as_str().filter(|token| !token.is_empty() && is_printable(token));
        let token = token.ok_or_else(|| unreadable("its token endpoint gave no access_token"))?;
        let life = answer["expires_in"].as_i64().or_else(|| answer["expires_in"].as_str()?.parse().ok());
        Ok((token.into(), life.unwrap_or(ASSUMED_LIFE).max(0)))
    }
}
