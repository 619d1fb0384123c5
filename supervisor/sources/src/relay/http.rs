//! One exchange with a vendor: no redirect, no private address, and a limit on time and size.

use std::io::{self, Read};
use std::time::Duration;

use aumos_net::{NetError, Outbound, Reach};
use jiff::{SignedDuration, Timestamp};
use ureq::http::{Method, Request};
use ureq::{AsSendBody, Error};

use super::curl;
use crate::error::{Result, SourceError};

/// After decompression. Escaped as a tool's result, an ordinary answer of this size still fits one message.
pub(super) const LARGEST_ANSWER: u64 = 24 << 20;
/// A whole exchange may take this many times the silence that is tolerated within it.
pub(super) const WHOLE_EXCHANGE: u32 = 6;

pub(super) struct Response {
    pub status: u16,
    pub content_type: String,
    pub location: String,
    pub retry_after: Option<Timestamp>,
    pub body: Vec<u8>,
}

impl Response {
    /// `header` gives a header's value by its name in lower case, or nothing.
    pub fn new<'a>(status: u16, header: impl Fn(&str) -> &'a str, body: Vec<u8>) -> Self {
        let retry_after = retry_after(header("retry-after"), Timestamp::now());
        Self {
            status,
            content_type: header("content-type").into(),
            location: header("location").into(),
            retry_after,
            body,
        }
    }
}

/// Plain HTTP is spoken to loopback alone, and TLS to public addresses alone.
pub(super) fn exchange(outbound: &Outbound, request: Request<impl AsSendBody>, silence: Duration) -> Result<Response> {
    let host = request.uri().host().unwrap_or_default().to_owned();
    if host == curl::HOST && request.method() == Method::GET {
        return curl::get(outbound, &request, silence);
    }

    let reach = if request.uri().scheme_str() == Some("http") { Reach::Loopback } else { Reach::Public };
    let agent = outbound.agent(&host, reach).map_err(|error| match error {
        NetError::OutOfReach => SourceError::UnsafeHost(host.clone()),
        setting => SourceError::BadSite(setting.to_string()),
    })?;

    let request = agent
        .configure_request(request)
        .timeout_connect(Some(silence))
        .timeout_per_read(Some(silence))
        .timeout_global(Some(silence * WHOLE_EXCHANGE))
        .build();
    let (head, body) = agent.run(request).map_err(|error| explain(&host, error))?.into_parts();

    let too_large = || SourceError::too_large(&host, LARGEST_ANSWER);
    let announced = body.content_length().unwrap_or(0);
    if announced > LARGEST_ANSWER {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(announced).unwrap_or(0));
    let read = body.into_reader().take(LARGEST_ANSWER + 1).read_to_end(&mut bytes);
    read.map_err(|error| match explain(&host, error.into()) {
        SourceError::Unreachable { host, .. } => SourceError::CutOff(host),
        other => other,
    })?;
    if bytes.len() as u64 > LARGEST_ANSWER {
        return Err(too_large());
    }

    let header = |name: &str| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    Ok(Response::new(head.status.as_u16(), header, bytes))
}

fn retry_after(header: &str, now: Timestamp) -> Option<Timestamp> {
    match header.trim().parse::<u32>() {
        Ok(seconds) => now.checked_add(SignedDuration::from_secs(seconds.into())).ok(),
        Err(_) => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header.trim()).ok(),
    }
}

fn explain(host: &str, error: Error) -> SourceError {
    let host = host.to_owned();
    match error {
        _ if NetError::within(&error).is_some() => SourceError::UnsafeHost(host),
        Error::Timeout(_) => SourceError::TimedOut(host),
        Error::Io(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => SourceError::CutOff(host),
        // This is how rustls reports a handshake that failed.
        Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => match cause.downcast() {
            Ok(cause) => explain(&host, Error::Rustls(cause)),
            Err(cause) => SourceError::Untrusted { host, cause: cause.to_string() },
        },
        Error::Rustls(cause @ rustls::Error::InvalidCertificate(_)) => SourceError::untrusted_certificate(host, cause),
        Error::Rustls(cause) => {
            let needed = "TLS 1.3, or 1.2 with forward secrecy, is needed, and the vendor may not offer it";
            SourceError::Untrusted { host, cause: format!("{cause}; {needed}") }
        }
        // These would quote the URL, which may hold a credential.
        Error::BadUri(_) | Error::RequireHttpsOnly(_) => SourceError::Unreachable { host, cause: "bad URL".into() },
        other => SourceError::Unreachable { host, cause: other.to_string() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-09-01T00:00:00Z".parse().unwrap();
        let expected = "2026-09-01T00:02:00Z".parse().ok();
        assert_eq!(retry_after("120", now), expected);
        assert_eq!(retry_after("Tue, 01 Sep 2026 00:02:00 GMT", now), expected);
        assert_eq!(retry_after("soon", now), None);
    }
}
