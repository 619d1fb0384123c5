//! Trusted roots, the site's proxy, and which addresses are public: what every connection that leaves the machine has
//! in common.
//!
//! ```
//! use aumos_net::{Outbound, is_public};
//!
//! let outbound = Outbound::from_variables(|name| match name {
//!     "HTTPS_PROXY" => Some("http://proxy.example:3128".into()),
//!     "NO_PROXY" => Some(".inside.example".into()),
//!     _ => None,
//! });
//! assert_eq!(outbound.proxy_for("data.example")?.map(|proxy| proxy.port()), Some(3128));
//! assert!(outbound.proxy_for("feed.inside.example")?.is_none());
//! assert!(!is_public([169, 254, 0, 1].into()));
//! # Ok::<(), aumos_net::NetError>(())
//! ```

#![forbid(unsafe_code)]

mod dial;
mod error;
mod http;
mod outbound;
mod proxy;
mod trust;

pub use aumos_plan::{is_loopback_host, is_public, is_public_host};
pub use dial::{connect_any, loopback_pair, read_head};
pub use error::NetError;
pub use http::Reach;
pub use outbound::Outbound;
