//! A run's network, hosts and programs in words.

use aumos_broker::{Contact, Reason, Refusal};
use aumos_run::Activity;
use aumos_run::network::NetworkEnforcement;
use indicatif::HumanBytes;

/// Of each kind. `--json` has them all.
const MOST_SHOWN: usize = 50;

pub fn network(NetworkEnforcement { mode, level, allowed, .. }: &NetworkEnforcement) -> String {
    let level = level.map(|level| format!(", by {level}")).unwrap_or_default();
    let allowed: String = allowed.iter().map(|allowed| format!("; {} ({})", allowed.host, allowed.by)).collect();
    format!("{mode}{level}{allowed}")
}

/// Each with its label.
pub fn lines(Activity { hosts, refused, programs, omitted, .. }: &Activity) -> Vec<(&'static str, String)> {
    let mut lines: Vec<_> = hosts.iter().take(MOST_SHOWN).map(|host| ("host", contact(host))).collect();
    for Refusal { host, port, reason, remedy, .. } in refused.iter().take(MOST_SHOWN) {
        lines.push(("refused", refusal(host, *port, *reason, remedy.as_deref())));
    }
    if !programs.is_empty() {
        let shown = programs[..programs.len().min(MOST_SHOWN)].join(", ");
        lines.push(("programs", format!("{shown} (a record, and no proof)")));
    }

    let unshown: usize =
        [hosts.len(), refused.len(), programs.len()].map(|all| all.saturating_sub(MOST_SHOWN)).iter().sum();
    if unshown > 0 {
        lines.push(("more", format!("{unshown} are shown by `runs show --json` only")));
    }
    if *omitted > 0 {
        lines.push(("more", format!("{omitted} refusals and programs were past the record's limit")));
    }
    lines
}

pub fn refusal(host: &str, port: u16, reason: Reason, remedy: Option<&str>) -> String {
    let port = if port == 0 { String::new() } else { format!(":{port}") };
    let remedy = remedy.map(|remedy| format!("; to allow it: {remedy}")).unwrap_or_default();
    format!("{host}{port}, as {reason}{remedy}")
}

fn contact(Contact { host, port, connections, sent, received, unchecked, .. }: &Contact) -> String {
    if *connections == 0 {
        return format!("{host}, looked up only");
    }
    let times = if *connections == 1 { "once".into() } else { format!("{connections} times") };
    let unchecked = if *unchecked { "; only the site's proxy knew its address" } else { "" };
    format!("{host}:{port}, {times}, {} sent, {} received{unchecked}", HumanBytes(*sent), HumanBytes(*received))
}
