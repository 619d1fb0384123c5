//! Stands between a run and its model's vendor. The run holds a dummy token, and the proxy puts the real one in its
//! place, serves only the model's paths, and reads from each answer what it cost.
//!
//! ```
//! use std::sync::Arc;
//!
//! use aumos_amp::Tokens;
//! use aumos_net::Outbound;
//! use aumos_proxy::{Api, Authentication, Config, Credential, Overseer, Proxy};
//!
//! struct Unlimited;
//!
//! impl Overseer for Unlimited {
//!     fn admit(&self, _model: &str) -> Result<(), String> {
//!         Ok(())
//!     }
//!     fn charge(&self, model: &str, tokens: Tokens) {
//!         println!("{model}: {} tokens", tokens.total());
//!     }
//!     fn refused(&self, _reason: &str) {}
//! }
//!
//! let proxy = Proxy::start(Config {
//!     api: Api::Anthropic,
//!     base_url: None,
//!     authentication: Authentication::Swapped {
//!         dummy: "sk-ant-api03-dummy".into(),
//!         real: Credential { token: "sk-ant-api03-real".into(), account_id: None, expires: None },
//!         renewal: Arc::new(|_| None),
//!     },
//!     allow_list: None,
//!     outbound: Outbound::from_variables(|_| None),
//!     overseer: Arc::new(Unlimited),
//! })?;
//! println!("trust {} and ask https://{}", proxy.authority_pem(), proxy.listen_on_loopback()?);
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod answer;
mod api;
mod certificate;
mod config;
mod exchange;
mod login;
mod request;
mod server;
mod upstream;
mod usage;
mod workspace;

pub use self::api::Api;
pub use self::config::{AllowList, Config, Overseer};
pub use self::login::{Authentication, Credential, DUMMY_ACCOUNT, Renewal};
pub use self::request::WEB_SEARCH;
pub use self::server::{INTERNAL_HOST, Proxy};
pub use self::upstream::BaseUrl;
pub use self::usage::{anthropic_tokens, openai_tokens};
