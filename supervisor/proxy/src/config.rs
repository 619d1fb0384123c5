//! What a proxy is started with.

use std::sync::Arc;

use aumos_amp::Tokens;
use aumos_net::Outbound;

use crate::{Api, Authentication, BaseUrl};

/// Everything about one run's proxy.
pub struct Config {
    /// Which paths are served, and where they lead.
    pub api: Api,
    /// A gateway of the operator's, in the vendor's place.
    pub base_url: Option<BaseUrl>,
    /// What the run shows, and what the vendor is shown.
    pub authentication: Authentication,
    /// With a list, the vendor may not be asked to reach anything that is not on it.
    pub allow_list: Option<AllowList>,
    /// The site's roots and proxy, for reaching the vendor.
    pub outbound: Outbound,
    /// Who keeps the budget and the record.
    pub overseer: Arc<dyn Overseer>,
}

/// Says whether a host and port are allowed. A vendor's tool is asked for as a host, such as `web-search`, on 443.
pub type AllowList = Arc<dyn Fn(&str, u16) -> bool + Send + Sync>;

/// Keeps a run's budget. It is called from one thread, so no request is admitted while a charge is being made.
pub trait Overseer: Send + Sync {
    /// Whether `model` may be asked now, or else why not.
    fn admit(&self, model: &str) -> Result<(), String>;

    /// An answer used these tokens. The run does not see the end of the answer before this returns.
    fn charge(&self, model: &str, tokens: Tokens);

    /// The proxy did not pass a request on, for a reason of its own.
    fn refused(&self, reason: &str);
}
