//! Why a connection cannot be tried.

/// A setting of the site that cannot be used, or a host that may not be reached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// The trust store is empty.
    #[error("no CA certificate was found{cause}; install ca-certificates, or set SSL_CERT_FILE")]
    NoRoots {
        /// The first failure to read one, in brackets, or nothing.
        cause: String,
    },
    /// The variable with this name holds a proxy of another kind. Going round it may be against the site's rules.
    #[error("{0} must be an http:// or https:// proxy")]
    BadProxy(&'static str),
    /// `AUMOS_VPN_RANGES` holds this, which is no range of addresses.
    #[error("AUMOS_VPN_RANGES holds {0:?}; give ranges such as 198.18.0.0/15, with commas between them")]
    BadRange(String),
    /// The host has an address outside the [`crate::Reach`] that was asked for.
    #[error("the address is not allowed")]
    OutOfReach,
}

impl NetError {
    /// The error of ours that a request ended with, if it did.
    pub fn within(error: &ureq::Error) -> Option<&Self> {
        let ureq::Error::Other(cause) = error else { return None };
        cause.downcast_ref()
    }
}
