//! Checks the run's token, and keeps the real one fresh.

use std::sync::Arc;
use std::time::{Duration, Instant};

use aumos_vault::{ExposeSecret, SecretString};
use hyper::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use jiff::Timestamp;
use sha2::{Digest, Sha256};
use tokio::sync::Mutex;

/// The ChatGPT account that a run believes it has.
pub const DUMMY_ACCOUNT: &str = "00000000-0000-4000-8000-000000000000";
/// The headers that can hold a token, and what comes before it in each.
const CARRIERS: [(HeaderName, &str); 2] = [(AUTHORIZATION, "Bearer "), (HeaderName::from_static("x-api-key"), "")];
const ACCOUNT: HeaderName = HeaderName::from_static("chatgpt-account-id");
/// After a renewal that did not help, so that a CLI's retries do not each spend a refresh token.
const RENEWAL_PAUSE: Duration = Duration::from_secs(20);

/// What the vendor is shown.
#[derive(Clone)]
pub struct Credential {
    /// A key or an access token.
    pub token: SecretString,
    /// The ChatGPT workspace that pays.
    pub account_id: Option<String>,
    /// When the token ends, if it does.
    pub expires: Option<Timestamp>,
}

/// Gives a credential in place of one that has expired or been refused, if there is any. It may block.
pub type Renewal = Arc<dyn Fn(&Credential) -> Option<Credential> + Send + Sync>;

/// Whose token a run's requests carry.
pub enum Authentication {
    /// The run holds a dummy.
    Swapped {
        /// Accepted by this proxy alone.
        dummy: SecretString,
        /// Sent in its place.
        real: Credential,
        /// Asked when `real` no longer works.
        renewal: Renewal,
    },
    /// The operator gave the run these keys. They are sent on as they come, and no other is.
    Passed(Vec<SecretString>),
}

pub(crate) struct Login {
    /// Digests, so that the time of a comparison says nothing of a token.
    accepted: Vec<[u8; 32]>,
    real: Option<Mutex<Real>>,
}

struct Real {
    credential: Credential,
    renewal: Renewal,
    paused_until: Instant,
}

impl Login {
    pub fn new(authentication: Authentication) -> Self {
        let (tokens, real) = match authentication {
            Authentication::Passed(keys) => (keys, None),
            Authentication::Swapped { dummy, real, renewal } => {
                (vec![dummy], Some(Mutex::new(Real { credential: real, renewal, paused_until: Instant::now() })))
            }
        };
        Self { accepted: tokens.iter().map(|token| Sha256::digest(token.expose_secret()).into()).collect(), real }
    }

    /// Whether there is a token, and each is the run's own. Another would let it write into a stranger's account.
    pub fn accepts(&self, headers: &HeaderMap) -> bool {
        let is_own = |token: &[u8]| self.accepted.contains(&Sha256::digest(token).into());
        let mut verdicts = Vec::new();
        for (name, scheme) in CARRIERS {
            let tokens =
                headers.get_all(name).into_iter().map(|value| value.as_bytes().strip_prefix(scheme.as_bytes()));
            verdicts.extend(tokens.map(|token| token.is_some_and(is_own)));
        }
        !verdicts.is_empty() && !verdicts.contains(&false)
    }

    /// The credential to send now, or none where the run's own is sent on.
    pub async fn current(&self) -> Option<Credential> {
        let mut real = self.real.as_ref()?.lock().await;
        if real.credential.expires.is_some_and(|at| at <= Timestamp::now()) {
            real.renew().await;
        }
        Some(real.credential.clone())
    }

    /// Whether there is now another credential to try. Requests that were refused together share one renewal.
    pub async fn replace(&self, refused: &Credential) -> bool {
        let Some(real) = &self.real else { return false };
        let mut real = real.lock().await;
        if real.credential.is(refused) {
            real.renew().await;
        }
        !real.credential.is(refused)
    }

    /// The vendor refuses even fresh tokens, so more of them will not help.
    pub async fn pause_renewals(&self) {
        if let Some(real) = &self.real {
            real.lock().await.paused_until = Instant::now() + RENEWAL_PAUSE;
        }
    }
}

impl Real {
    async fn renew(&mut self) {
        if Instant::now() < self.paused_until {
            return;
        }
        let (renewal, stale) = (self.renewal.clone(), self.credential.clone());
        match tokio::task::spawn_blocking(move || renewal(&stale)).await {
            Ok(Some(fresh)) if !fresh.is(&self.credential) => self.credential = fresh,
            _ => self.paused_until = Instant::now() + RENEWAL_PAUSE,
        }
    }
}

impl Credential {
    fn is(&self, other: &Self) -> bool {
        self.token.expose_secret() == other.token.expose_secret()
    }

    /// Puts it where the dummy is, which keeps the order of the headers.
    pub(crate) fn put_into(&self, headers: &mut HeaderMap) -> Result<(), String> {
        let value = |text: &str| HeaderValue::from_str(text).map_err(|_| "the login does not fit a header".to_owned());
        for (name, scheme) in CARRIERS {
            if headers.contains_key(&name) {
                headers.insert(name, value(&format!("{scheme}{}", self.token.expose_secret()))?);
            }
        }
        match &self.account_id {
            Some(account) => headers.insert(ACCOUNT, value(account)?),
            None => headers.remove(ACCOUNT),
        };
        Ok(())
    }
}

pub(crate) fn carries_token(name: &HeaderName) -> bool {
    CARRIERS.iter().any(|(carrier, _)| carrier == name)
}
