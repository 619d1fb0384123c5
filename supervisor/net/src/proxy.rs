//! The site's proxy, and the hosts that it is not for.

use std::net::IpAddr;

use ipnet::IpNet;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use crate::error::NetError;

pub(crate) struct SiteProxy {
    pub proxy: Proxy,
    /// Never connected to, and only asked what `NO_PROXY` exempts: ureq takes that list through a builder alone.
    exemptions: Option<Proxy>,
    exempt_ranges: Vec<IpNet>,
}

impl SiteProxy {
    /// The proxy that the first of `names` to be set gives.
    pub fn from_variables(
        names: &[&'static str],
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, NetError> {
        let Some((name, url)) = names.iter().copied().find_map(|name| Some((name, variable(name)?))) else {
            return Ok(None);
        };
        let usable = |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
        let proxy = Proxy::new(&url).ok().filter(usable).ok_or(NetError::BadProxy(name))?;

        let exempt = variable("NO_PROXY").or_else(|| variable("no_proxy")).unwrap_or_default();
        let entries = exempt.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let exempt_ranges = entries.clone().filter_map(|entry| entry.parse().ok()).collect();

        // To curl, Go and Python, a name covers the names below it too.
        let exemptions = entries.fold(Proxy::builder(ProxyProtocol::Http), |builder, entry| {
            builder.no_proxy(entry).no_proxy(&format!(".{entry}"))
        });
        Ok(Some(Self { proxy, exemptions: exemptions.build().ok(), exempt_ranges }))
    }

    pub fn serves(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        if address.is_ok_and(|address| self.exempt_ranges.iter().any(|range| range.contains(&address))) {
            return false;
        }

        let uri = format!("https://{host}/").parse::<Uri>().ok();
        !self.exemptions.as_ref().zip(uri).is_some_and(|(exemptions, uri)| exemptions.is_no_proxy(&uri))
    }
}
