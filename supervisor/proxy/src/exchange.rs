//! One request's way: judged, sent with the real token, and answered.

use std::error::Error;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_amp::Tokens;
use aumos_vault::{ExposeSecret, Mask};
use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap, HeaderValue};
use hyper::http::{request, response};
use hyper::{Request, Response, StatusCode};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::answer::{self, Answer, Bill, LONGEST_SILENCE};
use crate::api::{Endpoint, Purpose};
use crate::login::{self, Login};
use crate::upstream::{Connection, Upstream};
use crate::usage::UsageReader;
use crate::workspace::{self, Binding};
use crate::{AllowList, Api, BaseUrl, Config, Credential, Overseer, WEB_SEARCH};

/// Further requests wait their turn. So this many answers, at most, can pass a budget.
pub(crate) const REQUESTS_AT_ONCE: u32 = 8;
/// Of a request, and of an answer that is not a stream.
const LARGEST_BODY: usize = 64 << 20;
/// The token in hand, one that another run has renewed since, and one renewed for this request.
const TOKENS_TRIED: usize = 3;
/// These concern one connection, and are not passed on.
const HOP_HEADERS: [&str; 8] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
];

type Fault = Box<dyn Error + Send + Sync>;

/// What all of a run's requests share.
pub(crate) struct Exchange {
    api: Api,
    base_url: Option<BaseUrl>,
    allow_list: Option<AllowList>,
    overseer: Arc<dyn Overseer>,
    login: Login,
    upstream: Upstream,
    binding: Mutex<Binding>,
    /// One is held from before a request's body is read until its answer has been charged.
    pub turns: Arc<Semaphore>,
}

/// A request that may be sent.
struct Admitted {
    endpoint: Endpoint,
    head: request::Parts,
    body: Bytes,
    /// For a request that has a model answer.
    model: Option<String>,
    turn: OwnedSemaphorePermit,
}

/// The vendor's answer to one try.
enum Reply {
    Whole(response::Parts, Bytes),
    Stream(Response<Incoming>, Box<Bill>, Connection),
}

impl Exchange {
    pub fn new(config: Config) -> Self {
        Self {
            api: config.api,
            base_url: config.base_url,
            allow_list: config.allow_list,
            overseer: config.overseer,
            login: Login::new(config.authentication),
            upstream: Upstream::new(config.outbound),
            binding: Mutex::default(),
            turns: Arc::new(Semaphore::new(REQUESTS_AT_ONCE as usize)),
        }
    }

    pub async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Answer {
        // A WebSocket could not be metered. On this status codex goes over to plain requests at once.
        if request.headers().contains_key(header::UPGRADE) {
            return answer::error(StatusCode::UPGRADE_REQUIRED, "WebSockets are not served");
        }

        let asked = format!("{:.16} {:.200}", request.method().as_str(), request.uri().path());
        let admitted = match self.judge(request).await {
            Ok(admitted) => admitted,
            Err((status, reason)) => {
                self.overseer.refused(&format!("{asked}: {reason}"));
                return answer::error(status, &reason);
            }
        };
        if let Some(Err(reason)) = admitted.model.as_ref().map(|model| self.overseer.admit(model)) {
            return answer::error(StatusCode::BAD_REQUEST, &reason);
        }

        let Some((to, path)) = self.destination(&admitted.endpoint) else {
            return match admitted.endpoint.purpose {
                Purpose::Workspace => answer::json(StatusCode::OK, &workspace::unbound()),
                _ => answer::error(StatusCode::NOT_FOUND, "a base URL has no such path"),
            };
        };
        self.forward(admitted, &to, &path).await.unwrap_or_else(|fault| {
            let reason = format!("the vendor proxy cannot get an answer from {}: {fault}", to.authority);
            self.overseer.refused(&reason);
            answer::error(StatusCode::BAD_GATEWAY, &reason)
        })
    }

    async fn judge(&self, request: Request<Incoming>) -> Result<Admitted, (StatusCode, String)> {
        let (head, incoming) = request.into_parts();
        let Some(endpoint) = self.api.endpoint(&head.method, head.uri.path()) else {
            return Err((StatusCode::NOT_FOUND, "only the model's paths are served".into()));
        };
        if endpoint.purpose != Purpose::Public && !self.login.accepts(&head.headers) {
            return Err((StatusCode::UNAUTHORIZED, "the token is not this run's".into()));
        }

        let refuse = |reason: String| (StatusCode::BAD_REQUEST, reason);
        let turn = self.turns.clone().acquire_owned().await.map_err(|_| refuse("the run has ended".into()))?;
        let read = Limited::new(incoming, LARGEST_BODY).collect().await;
        let body =
            read.map_err(|_| refuse(format!("its body broke off, or is over {} MiB", LARGEST_BODY >> 20)))?.to_bytes();

        match (endpoint.purpose, &self.allow_list) {
            (Purpose::Answer | Purpose::Count, Some(list)) => {
                crate::request::check_reach(&body, list).map_err(refuse)?
            }
            (Purpose::Search, Some(list)) => crate::request::check_name(WEB_SEARCH, list).map_err(refuse)?,
            _ => {}
        }
        let is_charged = matches!(endpoint.purpose, Purpose::Answer | Purpose::Search);
        let model = is_charged.then(|| crate::request::model(&body)).transpose().map_err(refuse)?;
        Ok(Admitted { endpoint, head, body, model, turn })
    }

    /// The server, and the path on it. With a base URL the token goes nowhere else, so some paths lead nowhere.
    fn destination(&self, endpoint: &Endpoint) -> Option<(BaseUrl, String)> {
        if let Some(base) = &self.base_url {
            let below_base = endpoint.path.strip_prefix(self.api.base_path())?;
            return Some((base.clone(), format!("{}{below_base}", base.path)));
        }
        let bound = self.binding().origin.clone().filter(|_| endpoint.purpose == Purpose::Answer);
        Some((bound.unwrap_or_else(|| BaseUrl::https(endpoint.host)), endpoint.path.into()))
    }

    async fn forward(self: &Arc<Self>, admitted: Admitted, to: &BaseUrl, path: &str) -> Result<Answer, Fault> {
        let mut tries_left = TOKENS_TRIED;
        let (reply, credential) = loop {
            let is_public = admitted.endpoint.purpose == Purpose::Public;
            let credential = if is_public { None } else { self.login.current().await };
            let request = self.rewrite(&admitted, to, path, credential.as_ref())?;
            let reply = timeout(LONGEST_SILENCE, self.send(&admitted, to, request)).await??;

            let Some(refused) = credential.as_ref().filter(|_| reply.refuses_token()) else {
                break (reply, credential);
            };
            tries_left -= 1;
            if tries_left == 0 {
                self.login.pause_renewals().await;
            }
            if tries_left == 0 || !self.login.replace(refused).await {
                break (reply, credential);
            }
        };

        let is_workspace = admitted.endpoint.purpose == Purpose::Workspace;
        Ok(match reply {
            Reply::Whole(head, body)
                if is_workspace && [StatusCode::OK, StatusCode::NOT_FOUND].contains(&head.status) =>
            {
                let account = credential.as_ref().and_then(|credential| credential.account_id.as_deref());
                *self.binding() = Binding::of(account, &body);
                answer::json(StatusCode::OK, &workspace::unbound())
            }
            Reply::Whole(head, body) => {
                // A vendor or a gateway may quote the token, as in an error.
                let mask = Mask::default().with(credential.iter().map(|credential| credential.token.expose_secret()));
                let body = Full::from(mask.bytes(&body).into_owned());
                Response::from_parts(for_the_run(head, credential.as_ref()), Either::Left(body))
            }
            Reply::Stream(response, bill, connection) => {
                let (head, from_vendor) = response.into_parts();
                let (pieces, feeding) = answer::stream(from_vendor, *bill);
                let (exchange, turn) = (self.clone(), admitted.turn);
                tokio::spawn(async move {
                    if feeding.await {
                        exchange.upstream.keep(connection);
                    }
                    drop(turn);
                });
                Response::from_parts(for_the_run(head, credential.as_ref()), Either::Right(pieces))
            }
        })
    }

    /// The run's request, with its headers in their order and their letter case.
    fn rewrite(
        &self,
        admitted: &Admitted,
        to: &BaseUrl,
        path: &str,
        credential: Option<&Credential>,
    ) -> Result<Request<Full<Bytes>>, Fault> {
        let mut head = admitted.head.clone();
        head.uri = head.uri.query().map_or_else(|| path.to_owned(), |query| format!("{path}?{query}")).parse()?;

        let is_public = admitted.endpoint.purpose == Purpose::Public;
        head.headers = keeping(&head.headers, |name, value| {
            let is_for_this_hop = HOP_HEADERS.contains(&name.as_str()) && value != "keep-alive";
            !(is_for_this_hop || name == workspace::REGION_HEADER || is_public && login::carries_token(name))
        });
        head.headers.insert(header::HOST, to.authority.parse()?);
        // A compressed answer could not be read as it passes.
        head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if let Some(region) = self.binding().region.clone().filter(|_| admitted.endpoint.purpose == Purpose::Answer) {
            head.headers.insert(workspace::REGION_HEADER, region);
        }
        if let Some(credential) = credential {
            credential.put_into(&mut head.headers)?;
        }
        Ok(Request::from_parts(head, Full::new(admitted.body.clone())))
    }

    async fn send(&self, admitted: &Admitted, to: &BaseUrl, request: Request<Full<Bytes>>) -> Result<Reply, Fault> {
        let mut connection = self.upstream.connect(to).await?;
        let mut bill =
            admitted.model.clone().filter(|_| admitted.endpoint.purpose == Purpose::Answer).map(|model| Bill {
                model,
                usage: Some(UsageReader::new(self.api, admitted.body.len())),
                overseer: self.overseer.clone(),
            });

        let sent = connection.sender.send_request(request).await;
        let has_succeeded = sent.as_ref().is_ok_and(|response| response.status().is_success());
        if let Some(mut unowed) = bill.take_if(|_| !has_succeeded) {
            unowed.usage = None;
        }
        let response = sent?;
        if has_succeeded && response.headers().get(header::CONTENT_ENCODING).is_some_and(|name| name != "identity") {
            return Err("it compresses its answers though asked not to, and those cannot be metered".into());
        }

        // ChatGPT's streams may have no content type.
        let content_type = response.headers().get(header::CONTENT_TYPE).map(HeaderValue::as_bytes);
        if let Some(bill) = bill.take_if(|_| !content_type.is_some_and(|kind| kind.starts_with(b"application/json"))) {
            return Ok(Reply::Stream(response, bill.into(), connection));
        }

        let (head, incoming) = response.into_parts();
        let body = Limited::new(incoming, LARGEST_BODY).collect().await?.to_bytes();
        self.upstream.keep(connection);
        if let Some(usage) = bill.as_mut().and_then(|bill| bill.usage.as_mut()) {
            usage.read_whole(&body);
        }
        if let (Purpose::Search, Some(model), true) = (admitted.endpoint.purpose, &admitted.model, has_succeeded) {
            let mut one_search = Tokens::default();
            one_search.searches = 1;
            self.overseer.charge(model, one_search);
        }
        Ok(Reply::Whole(head, body))
    }

    fn binding(&self) -> MutexGuard<'_, Binding> {
        self.binding.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Reply {
    /// Anthropic answers a token that has been revoked with 403.
    fn refuses_token(&self) -> bool {
        let Self::Whole(head, body) = self else { return false };
        let is_revoked = || String::from_utf8_lossy(body).contains("\"OAuth token has been revoked");
        head.status == StatusCode::UNAUTHORIZED || head.status == StatusCode::FORBIDDEN && is_revoked()
    }
}

/// The length is left out, since masking can change it.
fn for_the_run(mut head: response::Parts, credential: Option<&Credential>) -> response::Parts {
    let quotes_token = |value: &HeaderValue| {
        let value = String::from_utf8_lossy(value.as_bytes());
        credential.is_some_and(|credential| value.contains(credential.token.expose_secret()))
    };
    head.headers = keeping(&head.headers, |name, value| {
        !(HOP_HEADERS.contains(&name.as_str()) || name == header::CONTENT_LENGTH || quotes_token(value))
    });
    head
}

/// Removing a header from a map would move another into its place.
fn keeping(headers: &HeaderMap, keep: impl Fn(&header::HeaderName, &HeaderValue) -> bool) -> HeaderMap {
    headers
        .iter()
        .filter(|(name, value)| keep(name, value))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}
