//! Everything that can go wrong between a manager's question and a vendor's answer.

use std::io;
use std::path::{Path, PathBuf};

use aumos_amp::{Issue, schema, time};
use aumos_vault::VaultError;
use jiff::Timestamp;

pub(crate) type Result<T> = std::result::Result<T, SourceError>;

/// No variant holds a credential: whatever a vendor said is masked before it gets here.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    #[error("{}", schema::summary(.0))]
    BadDocument(Vec<Issue>),
    #[error("{0}")]
    BadCredential(String),
    /// The request names a source, a path or a parameter that was not declared.
    #[error("{0}")]
    Undeclared(String),
    #[error("{0}")]
    BadArguments(String),
    #[error("{0}")]
    NoRows(String),
    #[error("{0:?} is not a market of the cache; use kr, us, or the MIC of a venue in either, such as XKRX or XNAS")]
    UnknownMarket(String),
    #[error("no broker login or imported price covers it; the investor can add one with `connection add` ({0})")]
    NoSourceForMarket(String),
    #[error("{0}")]
    NoPrices(String),
    #[error("{0} resolves to an address that is not on the public internet, so nothing was sent")]
    UnsafeHost(String),
    #[error("{host} redirected to {to}; redirects are never followed, so the source needs a newer document")]
    Redirected { host: String, status: u16, to: String },
    #[error(
        "{host} refused the credential (HTTP {status}); the investor must enter it again, or may lack that plan: {said}"
    )]
    Unauthorized { host: String, status: u16, said: String },
    #[error("{id} is over its rate limit{}: {said}", retry_at.map(|at| format!(" until {}", time::format(at))).unwrap_or_default())]
    RateLimited { id: String, retry_at: Option<Timestamp>, said: String },
    #[error("{host} refused the request (HTTP {status}): {said}")]
    Refused { host: String, status: u16, said: String },
    #[error("{host} is failing (HTTP {status}); try later: {said}")]
    Unavailable { host: String, status: u16, said: String },
    #[error("cannot reach {host}: {cause}")]
    Unreachable { host: String, cause: String },
    #[error("{host} failed TLS: {cause}; if this site has its own CA, name its file in SSL_CERT_FILE")]
    Untrusted { host: String, cause: String },
    #[error("{0} did not answer in time")]
    TimedOut(String),
    #[error("the answer from {0} was cut off")]
    CutOff(String),
    #[error("the answer from {host} is over {mebibytes} MiB, which is the limit; ask for less")]
    TooLarge { host: String, mebibytes: u64 },
    #[error("cannot read the answer from {id}: {cause}")]
    Malformed { id: String, cause: String },
    #[error("{0}")]
    BadSite(String),
    #[error("{} has format {found}, and this build reads {known}; upgrade aumos-supervisor", path.display())]
    Newer { path: PathBuf, found: i64, known: i64 },
    #[error("{} is damaged ({cause}); remove it and add it again", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("cannot use the filings cache: {0}")]
    Cache(#[from] rusqlite::Error),
    #[error(transparent)]
    Vault(#[from] VaultError),
}

impl SourceError {
    /// Packages match on these, so none is ever renamed.
    pub fn code(&self) -> &'static str {
        match self {
            Self::BadDocument(_) => "invalid-source",
            Self::BadCredential(_) => "invalid-credential",
            Self::Undeclared(_) => "source-failed",
            Self::BadArguments(_) => "invalid-arguments",
            Self::NoRows(_) => "rows-not-found",
            Self::UnknownMarket(_) => "unknown-market",
            Self::NoSourceForMarket(_) => "no-source-for-market",
            Self::NoPrices(_) => "price-unavailable",
            Self::UnsafeHost(_) => "unsafe-host",
            Self::Redirected { .. } => "vendor-redirected",
            Self::Unauthorized { .. } => "vendor-unauthorized",
            Self::RateLimited { .. } => "vendor-rate-limited",
            Self::Refused { .. } => "vendor-refused",
            Self::Unavailable { .. } => "vendor-unavailable",
            Self::Unreachable { .. } => "vendor-unreachable",
            Self::Untrusted { .. } => "vendor-untrusted",
            Self::TimedOut(_) => "vendor-timeout",
            Self::CutOff(_) => "vendor-cut-off",
            Self::TooLarge { .. } => "answer-too-large",
            Self::Malformed { .. } => "vendor-malformed",
            Self::BadSite(_) => "network-settings",
            Self::Newer { .. } => "newer-format",
            Self::Damaged { .. } | Self::Io { .. } | Self::Cache(_) | Self::Vault(_) => "io",
        }
    }

    /// The vendor's HTTP status, where it gave one.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Redirected { status, .. }
            | Self::Unauthorized { status, .. }
            | Self::Refused { status, .. }
            | Self::Unavailable { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether the caller's input is at fault, and not the vendor or the machine.
    pub fn is_bad_input(&self) -> bool {
        use SourceError::{BadArguments, BadCredential, BadDocument, Undeclared, UnknownMarket};
        matches!(self, BadDocument(_) | BadCredential(_) | Undeclared(_) | BadArguments(_) | UnknownMarket(_))
    }

    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }

    pub(crate) fn malformed(id: &str, cause: impl ToString) -> Self {
        Self::Malformed { id: id.into(), cause: cause.to_string().chars().take(300).collect() }
    }
}
