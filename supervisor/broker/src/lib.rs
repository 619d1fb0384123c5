//! Decides, dials and records each connection of a run. It lives in the operator's process, outside the run.
//!
//! A run has one [`Broker`], and each of its confinements is attached to that under [`Rules`] of its own. The run's
//! connections arrive from its keeper, or at a proxy port on a machine where the keeper cannot make them.
//!
//! ```
//! use aumos_broker::{Reason, Rules};
//! use aumos_net::Outbound;
//! use aumos_plan::{NetworkMode, Policy, Profile};
//!
//! let site = Outbound::from_variables(|_| None);
//! let mut rules = Rules::new(&Policy::built_in(Profile::Agent), NetworkMode::Web);
//! assert_eq!(rules.explain(&site, "127.0.0.1".parse()?, 5000), Err(Reason::LocalAddress));
//!
//! rules.allow("127.0.0.1:5000".parse()?, "--allow");
//! assert!(rules.explain(&site, "127.0.0.1".parse()?, 5000).is_ok());
//! # Ok::<(), String>(())
//! ```

#![forbid(unsafe_code)]

mod broker;
mod dns;
mod from_keeper;
mod from_proxy;
mod hello;
mod log;
mod machine;
mod names;
mod record;
mod relay;
mod rules;
mod session;
mod slots;

pub use broker::{Broker, PROXY_VARIABLES};
pub use log::{Contact, Log, Observation, Reason, Refusal};
pub use rules::{Allowed, Route, Rules};

/// Gives `bytes` to each parser of what a run sends: as a DNS query, a TLS hello and a request to the proxy.
#[doc(hidden)]
pub fn parse_for_fuzzing(bytes: &[u8]) {
    dns::answer(bytes, |_| dns::Found::At(std::net::Ipv4Addr::LOCALHOST));
    hello::read(bytes);
    from_proxy::Request::parse(&String::from_utf8_lossy(bytes));
}
