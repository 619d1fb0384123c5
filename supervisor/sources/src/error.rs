//! Everything that can go wrong between a manager's question and a vendor's answer.

use std::io;
use std::path::{Path, PathBuf};

use aumos_amp::{Issue, schema, time};
use aumos_vault::VaultError;
use jiff::Timestamp;

pub(crate) type Result<T> = std::result::Result<T, SourceError>;

/// Why a source could not be installed or asked. No variant holds a credential: what a vendor said is masked first.
#[derive(Debug, thiserror::Error)]
pub enum SourceError {
    /// A source document breaks the format, in each of these ways.
    #[error("{}", schema::summary(.0))]
    BadDocument(Vec<Issue>),
    /// A credential's value cannot be stored or sent.
    #[error("{0}")]
    BadCredential(String),
    /// The request names a source, a path or a parameter that was not declared.
    #[error("{0}")]
    Undeclared(String),
    /// The request could never be answered as it stands.
    #[error("{0}")]
    BadArguments(String),
    /// `rows.at` names no array in the answer.
    #[error("{0}")]
    NoRows(String),
    /// The cache files nothing under this market.
    #[error(
        "{0:?} is not a market of the cache; use kr, us, crypto, or the MIC of a Korean or American venue, such as XKRX or XNAS"
    )]
    UnknownMarket(String),
    /// No price source covers the asset.
    #[error("no broker login or imported price covers it; the investor can add one with `connection add` ({0})")]
    NoSourceForMarket(String),
    /// A price source covers the asset, and failed.
    #[error("{0}")]
    NoPrices(String),
    /// The host's name leads into a private network.
    #[error("{0} resolves to an address that is not on the public internet, so nothing was sent")]
    UnsafeHost(String),
    /// The vendor answered with a redirect.
    #[error("{host} redirected to {to}; redirects are never followed, so the source needs a newer document")]
    Redirected {
        /// The host that answered.
        host: String,
        /// Its HTTP status.
        status: u16,
        /// Where it pointed, without the query.
        to: String,
    },
    /// The vendor turned the credential down.
    #[error(
        "{host} refused the credential (HTTP {status}); the investor must enter it again, or may lack that plan: {said}"
    )]
    Unauthorized {
        /// The host that answered.
        host: String,
        /// Its HTTP status.
        status: u16,
        /// The start of its answer.
        said: String,
    },
    /// The vendor's limit on requests, or the operator's, has been reached.
    #[error("{id} is over its rate limit{}: {said}", retry_at.map(|at| format!(" until {}", time::format(at))).unwrap_or_default())]
    RateLimited {
        /// The source or login.
        id: String,
        /// When it may be asked again, if that is known.
        retry_at: Option<Timestamp>,
        /// The start of the vendor's answer.
        said: String,
    },
    /// The vendor turned the request down, and would do so again.
    #[error("{host} refused the request (HTTP {status}): {said}")]
    Refused {
        /// The host that answered.
        host: String,
        /// Its HTTP status.
        status: u16,
        /// The start of its answer.
        said: String,
    },
    /// The vendor reports a failure of its own.
    #[error("{host} is failing (HTTP {status}); try later: {said}")]
    Unavailable {
        /// The host that answered.
        host: String,
        /// Its HTTP status.
        status: u16,
        /// The start of its answer.
        said: String,
    },
    /// No connection could be made.
    #[error("cannot reach {host}: {cause}")]
    Unreachable {
        /// The host that was tried.
        host: String,
        /// What the resolver or the system said.
        cause: String,
    },
    /// The TLS handshake failed.
    #[error("{host} failed TLS: {cause}")]
    Untrusted {
        /// The host that was tried.
        host: String,
        /// What the TLS library said, and the remedy.
        cause: String,
    },
    /// This host stayed silent for longer than its limit.
    #[error("{0} did not answer in time")]
    TimedOut(String),
    /// This host closed the connection in the middle of its answer.
    #[error("the answer from {0} was cut off")]
    CutOff(String),
    /// The answer, or what it unpacks to, is over the limit.
    #[error("the answer from {host} is over {mebibytes} MiB, which is the limit; ask for less")]
    TooLarge {
        /// The host that answered.
        host: String,
        /// The limit.
        mebibytes: u64,
    },
    /// The answer is not in the shape that the vendor documents.
    #[error("cannot read the answer from {id}: {cause}")]
    Malformed {
        /// The source or login.
        id: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The machine's proxy or CA settings cannot be used.
    #[error("{0}")]
    BadSite(String),
    /// A later release wrote this file.
    #[error("{} has format {found}, and this build reads {known}; upgrade aumos-supervisor", path.display())]
    Newer {
        /// The file.
        path: PathBuf,
        /// The format that it states.
        found: i64,
        /// The format that this build reads.
        known: i64,
    },
    /// The record of a source or a login cannot be understood.
    #[error("{} is damaged ({cause}); remove it and add it again", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A file in the state directory cannot be read or written.
    #[error("cannot use {}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's error.
        source: io::Error,
    },
    /// SQLite failed on the filings cache.
    #[error("cannot use the filings cache: {0}")]
    Cache(#[from] rusqlite::Error),
    /// A credential cannot be read or stored.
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

    pub(crate) fn untrusted_certificate(host: String, cause: impl std::fmt::Display) -> Self {
        Self::Untrusted { host, cause: format!("{cause}; if this site has its own CA, name its file in SSL_CERT_FILE") }
    }

    pub(crate) fn too_large(host: &str, limit: u64) -> Self {
        Self::TooLarge { host: host.into(), mebibytes: limit >> 20 }
    }

    pub(crate) fn malformed(id: &str, cause: impl ToString) -> Self {
        Self::Malformed { id: id.into(), cause: cause.to_string().chars().take(300).collect() }
    }
}
