//! Broker logins. The key that reads is also the key that trades, so the paths below are all that is ever signed
//! with one. Each is market data, and none reads an account or touches an order.

use jiff::SignedDuration;
use jiff::tz::Offset;

use crate::dates::{NEW_YORK, SEOUL};
use crate::spec::{Auth, AuthKind, Credential, Endpoint, SPEC, SourceSpec};

/// A broker that can be linked, with the read-only requests that may be signed for it.
pub struct Connector {
    /// Its name on the command line and in a manifest's `connectors`.
    pub id: &'static str,
    /// Another name that published packages call it by.
    pub(crate) alias: &'static str,
    host: &'static str,
    /// Each credential's name, and the header that carries it.
    credentials: [(&'static str, Option<&'static str>); 2],
    token_path: Option<&'static str>,
    paths: &'static [ReadOnly],
    pub(crate) per_minute: u32,
    /// This many seconds' worth of requests may go at once.
    pub(crate) burst_seconds: i32,
    /// A cheap request that shows whether a login works.
    pub(crate) probe: (&'static str, &'static [(&'static str, &'static str)]),
}

/// A path, its parameters, and the one among them that bounds the answer in time.
struct ReadOnly(&'static str, &'static str, Option<Bound>);

#[derive(Clone, Copy)]
pub(crate) enum Bound {
    /// An instant, which must be at least this far in the past.
    Instant(&'static str, Option<SignedDuration>),
    /// A date at this offset.
    Date(&'static str, Offset),
}

/// A free Alpaca account is refused the last 15 minutes. One more allows for a fast clock.
const ALPACA_END: Option<Bound> = Some(Bound::Instant("end", Some(SignedDuration::from_mins(16))));
const TOSS_BEFORE: Option<Bound> = Some(Bound::Instant("before", None));
const TOSS_UNTIL: Option<Bound> = Some(Bound::Date("until", SEOUL));

pub(crate) static ALPACA: Connector = Connector {
    id: "alpaca",
    alias: "alpaca-market",
    host: "data.alpaca.markets",
    credentials: [("api-key-id", Some("APCA-API-KEY-ID")), ("api-secret-key", Some("APCA-API-SECRET-KEY"))],
    token_path: None,
    paths: &[
        ReadOnly(
            "/v2/stocks/bars",
            "symbols timeframe start end limit adjustment asof feed currency sort page_token",
            ALPACA_END,
        ),
        ReadOnly("/v2/stocks/snapshots", "symbols feed currency", None),
        ReadOnly(
            "/v1/corporate-actions",
            "symbols cusips types start end limit sort page_token",
            Some(Bound::Date("end", NEW_YORK)),
        ),
        ReadOnly(
            "/v1beta1/news",
            "symbols start end limit sort include_content exclude_contentless page_token",
            ALPACA_END,
        ),
        ReadOnly(
            "/v1beta3/crypto/us/bars",
            "symbols timeframe start end limit sort page_token",
            Some(Bound::Instant("end", None)),
        ),
    ],
    // With the burst, the 200 a minute of the free plan.
    per_minute: 160,
    burst_seconds: 15,
    probe: ("/v2/stocks/bars", &[("symbols", "SPY"), ("timeframe", "1Day"), ("start", "2024-01-02"), ("limit", "1")]),
};

pub(crate) static TOSS: Connector = Connector {
    id: "toss",
    alias: "toss-market",
    host: "openapi.tossinvest.com",
    credentials: [("client-id", None), ("client-secret", None)],
    token_path: Some("/oauth2/token"),
    paths: &[
        ReadOnly("/api/v1/candles", "symbol interval count before adjusted", TOSS_BEFORE),
        ReadOnly("/api/v1/market-indicators/{symbol}/candles", "interval count before", TOSS_BEFORE),
        ReadOnly("/api/v1/market-indicators/{symbol}/investor-trading", "interval count until", TOSS_UNTIL),
        ReadOnly("/api/v1/market-indicators/prices", "symbols", None),
        ReadOnly(
            "/api/v1/exchange-rate",
            "baseCurrency quoteCurrency dateTime",
            Some(Bound::Instant("dateTime", None)),
        ),
        ReadOnly("/api/v1/stocks/{symbol}/investor-trading", "count until", TOSS_UNTIL),
        ReadOnly("/api/v1/stocks/{symbol}/short-selling", "count until", TOSS_UNTIL),
        ReadOnly("/api/v1/stocks/{symbol}/credit-trades", "count until", TOSS_UNTIL),
        ReadOnly("/api/v1/stocks/{symbol}/program-trades", "count until", TOSS_UNTIL),
        ReadOnly("/api/v1/stocks/{symbol}/securities-lending", "count until", TOSS_UNTIL),
        ReadOnly("/api/v1/stocks/{symbol}/warnings", "", None),
        ReadOnly("/api/v1/stocks", "symbols", None),
        ReadOnly("/api/v1/stocks/all", "market status securityType commonShare", None),
        ReadOnly("/api/v1/prices", "symbols", None),
        ReadOnly("/api/v1/price-limits", "symbol", None),
        ReadOnly("/api/v1/orderbook", "symbol", None),
        ReadOnly("/api/v1/trades", "symbol count", None),
        ReadOnly("/api/v1/rankings", "type marketCountry duration excludeInvestmentCaution count", None),
        ReadOnly("/api/v1/market-calendar/KR", "date", None),
        ReadOnly("/api/v1/market-calendar/US", "date", None),
    ],
    per_minute: 180,
    burst_seconds: 1,
    probe: ("/api/v1/exchange-rate", &[("baseCurrency", "USD"), ("quoteCurrency", "KRW")]),
};

/// In the order in which they are asked for prices.
pub static CONNECTORS: [&Connector; 2] = [&ALPACA, &TOSS];

impl Connector {
    /// The connector with this id or alias, in any letter case.
    pub fn named(name: &str) -> Option<&'static Self> {
        CONNECTORS.into_iter().find(|known| [known.id, known.alias].iter().any(|id| id.eq_ignore_ascii_case(name)))
    }

    /// The list as a source document, so that both relays share one way of admitting and signing a request.
    pub fn spec(&self) -> SourceSpec {
        let endpoint = |ReadOnly(path, query, _): &ReadOnly| Endpoint {
            host: self.host.into(),
            path: (*path).into(),
            port: None,
            query: query.split_whitespace().map(String::from).collect(),
        };
        let credential = |(name, header): (&str, Option<&str>)| Credential {
            name: name.into(),
            header: header.map(String::from),
            inject: None,
            default: None,
            required: true,
        };
        let [(client_id, _), (client_secret, _)] = self.credentials;
        SourceSpec {
            spec: SPEC.into(),
            id: self.id.into(),
            version: env!("CARGO_PKG_VERSION").into(),
            vendor: self.id.into(),
            hosts: vec![self.host.into()],
            endpoints: self.paths.iter().map(endpoint).collect(),
            headers: [("accept".into(), "application/json".into())].into(),
            credentials: self.credentials.map(credential).into(),
            auth: self.token_path.map(|path| Auth {
                kind: AuthKind::ClientCredentials,
                token_url: format!("https://{}{path}", self.host),
                client_id: client_id.into(),
                client_secret: client_secret.into(),
                header: None,
            }),
            ..SourceSpec::default()
        }
    }

    pub(crate) fn bound(&self, endpoint: &Endpoint) -> Option<Bound> {
        self.paths.iter().find(|ReadOnly(path, ..)| endpoint.host == self.host && endpoint.path == *path)?.2
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_list_is_a_valid_document_whose_bounds_are_declared() {
        for connector in CONNECTORS {
            let spec = connector.spec();
            spec.check().unwrap();
            for endpoint in &spec.endpoints {
                // A placeholder at the end would also admit whatever the vendor adds beside it.
                assert!(!endpoint.path.ends_with('}'), "{}", endpoint.path);
                if let Some(Bound::Instant(name, _) | Bound::Date(name, _)) = connector.bound(endpoint) {
                    assert!(endpoint.query.iter().any(|declared| declared == name), "{}", endpoint.path);
                }
            }
        }
    }

    #[test]
    fn no_order_or_account_path_can_be_signed() {
        let paths = "/v2/orders /v2/orders/1 /v2/positions /v2/account /api/v1/orders /api/v1/orders/1/cancel \
                     /api/v1/conditional-orders /api/v1/accounts /api/v1/holdings /api/v1/buying-power /oauth2/token \
                     /api/v1/stocks/../orders/warnings /api/v1/stocks/../warnings";
        for (connector, path) in CONNECTORS.iter().flat_map(|c| paths.split_whitespace().map(move |path| (c, path))) {
            assert!(connector.spec().endpoint(path).is_none(), "{} signs {path}", connector.id);
        }
    }
}
