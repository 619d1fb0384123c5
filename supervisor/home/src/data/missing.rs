//! What a package asks for that this machine cannot serve yet, for the consent screen and for a run's warnings.

use aumos_amp::{Capability, CapabilityKind, Manifest};
use aumos_package::catalogue::Notice;
use aumos_sources::{Connector, Relay, Vendors};

use crate::Home;

/// Each source and login that `manifest` wants and that is not ready, with the remedy. None of them stops an install.
pub fn missing(home: &Home, manifest: &Manifest) -> Vec<Notice> {
    let vendors = super::vendors(home, aumos_fund::DEFAULT_PORTFOLIO);
    let mut notices: Vec<_> = manifest.capabilities.iter().flat_map(|grant| missing_for(grant, &vendors)).collect();
    notices.dedup();
    notices
}

/// Each tool that `manifest` requires and that has no source or login to reach, with the remedy.
pub fn unserved_tools<'a>(home: &Home, manifest: &'a Manifest) -> Vec<(&'a str, String)> {
    let vendors = super::vendors(home, aumos_fund::DEFAULT_PORTFOLIO);
    let why_unserved = |tool: &str| {
        let mut reasons = Vec::new();
        for grant in manifest.capabilities.iter().filter(|grant| grant.kind.tools().contains(&tool)) {
            let notices = missing_for(grant, &vendors);
            // One of those that it names is enough for the tool to be served.
            if notices.len() < (grant.sources.len() + grant.connectors.len()).max(1) {
                return None;
            }
            reasons.extend(notices.into_iter().map(|notice| notice.message));
        }
        (!reasons.is_empty()).then(|| reasons.join("; or "))
    };
    manifest.requires.skills.iter().filter_map(|tool| Some((tool.as_str(), why_unserved(tool)?))).collect()
}

fn missing_for(grant: &Capability, vendors: &Vendors) -> Vec<Notice> {
    match grant.kind {
        CapabilityKind::SourcePassthrough => {
            absent(&grant.sources, vendors.sources()).map(|name| source(name, vendors.sources())).collect()
        }
        CapabilityKind::ConnectionPassthrough => absent(&grant.connectors, vendors.connections()).map(login).collect(),
        _ => Vec::new(),
    }
}

/// The names that nothing answers to. A capability that names none wants any one at all, which is `None`.
fn absent<'a>(names: &'a [String], installed: &'a [Relay]) -> impl Iterator<Item = Option<&'a str>> {
    let wanted = names.iter().map(|name| Some(name.as_str())).chain(names.is_empty().then_some(None));
    let serves =
        |relay: &Relay, name: Option<&str>| relay.lacking().is_empty() && name.is_none_or(|it| relay.answers_to(it));
    wanted.filter(move |&name| !installed.iter().any(|relay| serves(relay, name)))
}

fn source(name: Option<&str>, installed: &[Relay]) -> Notice {
    let remedy = "`aumos-supervisor source install FILE`";
    let message = match (name, installed.iter().find(|relay| name.is_some_and(|name| relay.answers_to(name)))) {
        (Some(name), Some(relay)) => {
            format!("the data source {name} lacks {}; enter that with {remedy}", relay.lacking().join(", "))
        }
        (Some(name), None) => format!("the data source {name} is not installed; add it with {remedy}"),
        (None, _) => format!("no data source is ready, so its runs will have no source_request; add one with {remedy}"),
    };
    Notice { code: "source-not-installed", message }
}

fn login(name: Option<&str>) -> Notice {
    let remedy = |broker| format!("link it with `aumos-supervisor connection add {broker}`");
    let message = match name.map(|name| (name, Connector::named(name))) {
        Some((_, Some(known))) => format!("the broker login {} is not linked; {}", known.id, remedy(known.id)),
        Some((name, None)) => {
            format!("the broker login {name} cannot be linked, since this build has no such connector")
        }
        None => format!("it reads through a broker login, and there is none; {}", remedy("alpaca|toss")),
    };
    Notice { code: "connection-not-linked", message }
}
