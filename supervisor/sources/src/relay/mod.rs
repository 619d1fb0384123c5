//! The one way to a vendor: admit a request against the declared list, sign it, send it, and mask what comes back.

mod body;
mod bound;
mod curl;
mod http;
mod pace;
mod token;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use aumos_vault::{ExposeSecret, Mask, SecretString};
use jiff::{SignedDuration, Timestamp};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ureq::AsSendBody;
use ureq::http::{HeaderName, HeaderValue, Request};

pub use self::body::{Body, Fetched};
use self::http::Response;
use self::pace::{LONGEST_WAIT, Pace};
use crate::connectors::{ALPACA, Connector};
use crate::error::{Result, SourceError};
use crate::registry::{Limits, Secrets, Slot};
use crate::spec::{Credential, Endpoint, Location, SourceSpec};

/// A request's parameters by name, before percent-encoding.
pub type Query = BTreeMap<String, String>;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const LONGEST_QUERY: usize = 16 << 10;
/// The pauses before the second and the third attempt, where the vendor names none.
const PAUSES: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(1)];
/// The SEC throttles with a 403 whose page has this title, and relents once the caller has kept away for ten minutes.
const SEC_THROTTLE: (&str, SignedDuration) = ("Request Rate Threshold Exceeded", SignedDuration::from_mins(10));

/// An installed source or a broker login, ready to be asked.
pub struct Relay {
    /// Which requests may be made, and how they are signed.
    pub spec: SourceSpec,
    /// The pace and the patience that the operator set.
    pub limits: Limits,
    /// When it was last installed or linked.
    pub added_at: Timestamp,
    pub(crate) connector: Option<&'static Connector>,
    pub(crate) slot: Slot,
    pub(crate) secrets: Secrets,
    mask: Mutex<Mask>,
}

impl Relay {
    pub(crate) fn new(spec: SourceSpec, limits: Limits, added_at: Timestamp, slot: Slot, secrets: Secrets) -> Self {
        let mask = Mutex::new(hiding(&secrets, &Mask::default()));
        Self { spec, limits, added_at, connector: slot.connector, slot, secrets, mask }
    }

    /// The id of its document, or of its connector.
    pub fn id(&self) -> &str {
        &self.spec.id
    }

    /// The required credentials that have no value. Until they have, no run is offered this source.
    pub fn lacking(&self) -> Vec<&str> {
        let required = self.spec.credentials.iter().filter(|c| c.required && c.default.is_none());
        required.map(|credential| credential.name.as_str()).filter(|name| !self.secrets.contains_key(*name)).collect()
    }

    /// The credentials that have no value, and are sent with the default of the document's author.
    pub fn defaulted(&self) -> Vec<&Credential> {
        let has_default = self.spec.credentials.iter().filter(|credential| credential.default.is_some());
        has_default.filter(|credential| !self.secrets.contains_key(&credential.name)).collect()
    }

    /// The parameter of `endpoint` into which `asOf` is written.
    pub fn bounded_by(&self, endpoint: &Endpoint) -> Option<&'static str> {
        Some(self.connector?.bound(endpoint)?.parameter())
    }

    /// Makes a GET request, if it is declared. Only a broker login is bounded by `as_of`.
    pub fn get(&self, path: &str, mut query: Query, as_of: Timestamp) -> Result<Fetched> {
        let endpoint = self.admit(path, &query)?;
        query.values_mut().for_each(|value| *value = decoded(value).into_owned());
        // Alpaca refuses a free account its last minutes whichever relay asks.
        if let Some(bound) = self.connector.unwrap_or(&ALPACA).bound(endpoint) {
            bound.apply(&mut query, self.connector.map(|_| as_of), Timestamp::now())?;
        }

        let send =
            |token: Option<&SecretString>| self.persist(&endpoint.host, || self.signed(endpoint, path, &query, token));
        let response = match &self.spec.auth {
            None => send(None)?,
            Some(auth) => {
                let token = self.token(auth, None)?;
                match send(Some(&token)) {
                    Err(SourceError::Unauthorized { status: 401, .. }) => send(Some(&self.token(auth, Some(&token))?))?,
                    other => other?,
                }
            }
        };

        let Response { status, content_type, body, .. } = response;
        let (id, host) = (self.id().into(), endpoint.host.clone());
        let mut fetched = Fetched { id, host, status, content_type, query, body, masked: false };
        fetched.hide(&self.mask())?;
        Ok(fetched)
    }

    /// The parameter whose bound in time was `asked` later than it was sent, with the value that was sent.
    pub fn trimmed<'a>(&self, path: &str, asked: &Query, fetched: &'a Fetched) -> Option<(&'static str, &'a str)> {
        let name = self.connector.unwrap_or(&ALPACA).bound(self.spec.endpoint(path)?)?.parameter();
        let (asked, sent) = (decoded(asked.get(name)?.trim()), fetched.query.get(name)?.trim());
        // An instant that was only cut down to its date has lost nothing.
        (!asked.is_empty() && !asked.starts_with(sent.trim_end_matches('Z'))).then_some((name, sent))
    }

    /// [`Self::get`], for our own readers.
    pub(crate) fn ask(&self, path: &str, query: &[(&str, &str)], as_of: Timestamp) -> Result<Fetched> {
        let given = query.iter().filter(|(_, value)| !value.is_empty());
        self.get(path, given.map(|&(name, value)| (name.into(), value.into())).collect(), as_of)
    }

    fn admit(&self, path: &str, query: &Query) -> Result<&Endpoint> {
        let SourceSpec { id, version, endpoints, .. } = &self.spec;
        let quoted = |text: &str| format!("{:?}", text.chars().take(200).collect::<String>());
        let endpoint = self.spec.endpoint(path).ok_or_else(|| {
            let paths: Vec<_> = endpoints.iter().map(|endpoint| endpoint.path.as_str()).collect();
            let hint = if path.contains('?') { " (parameters go in query)" } else { "" };
            let (path, paths) = (quoted(path), paths.join(", "));
            SourceError::Undeclared(format!("{id} {version} does not declare {path}{hint}; declaredPaths: {paths}"))
        })?;
        if let Some(name) = query.keys().find(|name| !endpoint.query.contains(name)) {
            let (name, path, known) = (quoted(name), &endpoint.path, endpoint.query.join(", "));
            let message = format!("{id} {version} does not declare the parameter {name} on {path}; it has [{known}]");
            return Err(SourceError::Undeclared(message));
        }
        if query.values().map(String::len).sum::<usize>() > LONGEST_QUERY {
            return Err(SourceError::BadArguments(format!("a query may be {LONGEST_QUERY} bytes at most")));
        }
        Ok(endpoint)
    }

    fn signed(
        &self,
        endpoint: &Endpoint,
        path: &str,
        query: &Query,
        token: Option<&SecretString>,
    ) -> ureq::http::Result<Request<()>> {
        let mut parameters: Vec<_> = query.iter().map(|(name, value)| (name.as_str(), Cow::from(value))).collect();
        let mut headers: Vec<_> =
            self.spec.headers.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
        for credential in self.spec.credentials.iter().filter(|credential| !self.spec.buys_token(credential)) {
            let value = self.secrets.get(&credential.name).map(ExposeSecret::expose_secret);
            match (credential.sent(), value.or(credential.default.as_deref())) {
                (Some((Location::Header, name)), Some(value)) => headers.push((name, value)),
                (Some((Location::Query, name)), Some(value)) => parameters.push((name, decoded(value))),
                _ => {}
            }
        }
        let bearer = token.map(|token| format!("Bearer {}", token.expose_secret()));
        let bearer_header = self.spec.auth.as_ref().and_then(|auth| auth.header.as_deref());
        headers.extend(bearer.as_deref().map(|bearer| (bearer_header.unwrap_or("authorization"), bearer)));
        let mut request = Request::get(self.url(endpoint, path, &parameters)).body(())?;
        for (name, value) in headers {
            let mut value = HeaderValue::from_str(value)?;
            value.set_sensitive(true);
            request.headers_mut().insert(name.parse::<HeaderName>()?, value);
        }
        Ok(request)
    }

    fn url(&self, endpoint: &Endpoint, path: &str, query: &[(&str, Cow<str>)]) -> String {
        let scheme = if self.spec.local { "http" } else { "https" };
        let port = endpoint.port.map(|port| format!(":{port}")).unwrap_or_default();
        let mut url = format!("{scheme}://{}{port}{path}", endpoint.host);
        for (index, (name, value)) in query.iter().enumerate() {
            let (name, value) = (utf8_percent_encode(name, ESCAPED), utf8_percent_encode(value, ESCAPED));
            url += &format!("{}{name}={value}", if index == 0 { '?' } else { '&' });
        }
        url
    }

    /// Sends a request until it succeeds, fails for good, or has been tried three times.
    fn persist<B: AsSendBody>(
        &self,
        host: &str,
        request: impl Fn() -> ureq::http::Result<Request<B>>,
    ) -> Result<Response> {
        let pace = self.pace();
        let mut pauses = PAUSES.into_iter();
        loop {
            pace.wait()?;
            let unsendable = |fault| SourceError::BadCredential(format!("cannot sign a request to {host}: {fault}"));
            let silence = Duration::from_secs(self.limits.timeout_seconds);
            let (error, retry_at) = match http::exchange(&self.slot.outbound, request().map_err(unsendable)?, silence) {
                Ok(response) if (200..300).contains(&response.status) => return Ok(response),
                Ok(response) => match self.refusal(host, &response) {
                    error @ SourceError::RateLimited { retry_at, .. } => (error, retry_at),
                    error => (error, response.retry_after),
                },
                Err(error) => (error, None),
            };
            use SourceError::{CutOff, RateLimited, Unavailable, Unreachable};
            if !matches!(error, RateLimited { .. } | Unavailable { .. } | Unreachable { .. } | CutOff(_)) {
                return Err(error);
            }
            retry_at.map(|at| pace.hold(at)).transpose()?;
            match pauses.next() {
                Some(pause) if retry_at.is_none_or(|at| at < Timestamp::now() + LONGEST_WAIT) => {
                    std::thread::sleep(pause)
                }
                _ => return Err(error),
            }
        }
    }

    fn refusal(&self, host: &str, response: &Response) -> SourceError {
        // Masked before it is cut, since half a secret would not be recognised.
        let quote = |bytes: &[u8]| -> String {
            let masked = self.mask().bytes(bytes).into_owned();
            let words: Vec<_> = masked[..masked.len().min(600)].split(u8::is_ascii_whitespace).collect();
            String::from_utf8_lossy(&words.join(&b' ')).trim().into()
        };
        let (host, status, said) = (host.into(), response.status, quote(&response.body));
        match status {
            300..=399 => {
                let to = response.location.split(['?', '#']).next().unwrap_or_default();
                SourceError::Redirected { host, status, to: quote(to.as_bytes()) }
            }
            403 if String::from_utf8_lossy(&response.body).contains(SEC_THROTTLE.0) => SourceError::RateLimited {
                id: self.id().into(),
                retry_at: response.retry_after.or(Some(Timestamp::now() + SEC_THROTTLE.1)),
                said: format!(
                    "{}; the SEC says so too to a user-agent that has no name and e-mail address",
                    SEC_THROTTLE.0
                ),
            },
            401 | 403 => SourceError::Unauthorized { host, status, said },
            429 => SourceError::RateLimited { id: self.id().into(), retry_at: response.retry_after, said },
            500.. => SourceError::Unavailable { host, status, said },
            _ => SourceError::Refused { host, status, said },
        }
    }

    fn pace(&self) -> Pace {
        let per_minute = i32::try_from(self.limits.per_minute).unwrap_or(i32::MAX).max(1);
        let burst_seconds = self.connector.map_or(1, |connector| connector.burst_seconds);
        Pace {
            id: self.id().into(),
            path: self.slot.file("pace"),
            interval: SignedDuration::from_mins(1) / per_minute,
            burst: (per_minute.saturating_mul(burst_seconds) / 60).max(1),
        }
    }

    /// `mask`, with this one's credentials added.
    pub fn hiding_in(&self, mask: &Mask) -> Mask {
        hiding(&self.secrets, mask)
    }

    fn mask(&self) -> Mask {
        self.mask.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn hide(&self, secret: &SecretString) {
        let mut mask = self.mask.lock().unwrap_or_else(PoisonError::into_inner);
        *mask = mask.with([secret.expose_secret()]);
    }
}

/// `mask` with `secrets` added, each as it was entered and as it is sent.
fn hiding(secrets: &Secrets, mask: &Mask) -> Mask {
    let values = secrets.values().map(ExposeSecret::expose_secret);
    mask.with(values.clone()).with(values.map(|value| decoded(value).into_owned()))
}

/// Vendors hand out keys and page tokens both plain and percent-encoded, and either must be sent encoded once. A value
/// with any `%` that is no escape is plain.
fn decoded(value: &str) -> Cow<'_, str> {
    let is_escape = |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|b| b.is_ascii_hexdigit()));
    let is_encoded = !value.contains(' ') && value.split('%').skip(1).all(is_escape);
    percent_decode_str(value).decode_utf8().ok().filter(|_| is_encoded).unwrap_or(value.into())
}
