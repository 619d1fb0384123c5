//! Data sources and broker logins in words.

use aumos_amp::text;
use aumos_home::data::Summary;
use aumos_home::data::source::Found;

/// What whoever is about to type a key sees first: where it will go.
pub fn found(named: &str, Found { spec, origin, warnings, .. }: &Found) -> String {
    let mut lines: Vec<String> = origin.iter().map(|origin| format!("{named} is {origin}")).collect();
    lines.extend(warnings.iter().map(|warning| format!("warning: {}", warning.message)));

    lines.push(format!("{} {} lets managers make these GET requests:", spec.id, spec.version));
    for endpoint in &spec.endpoints {
        let port = endpoint.port.map(|port| format!(":{port}")).unwrap_or_default();
        lines.push(format!("  {}{port}{}", endpoint.host, endpoint.path));
    }
    if !spec.credentials.is_empty() {
        lines.push(format!("Its credentials are sent to {}.", spec.hosts.join(" and ")));
    }
    lines.extend(spec.caveat.iter().map(|caveat| format!("Its author notes: {caveat}")));
    lines.iter().map(|line| text::line(line) + "\n").collect()
}

/// What is still to be done about a source that was just installed.
pub fn warnings(installed: &Summary) -> Vec<String> {
    let lacking = installed.missing_credentials.join(", ");
    let unusable = format!("warning: no run can use it until it has {lacking}; install it again to enter that");
    let defaulted = installed.default_credentials.iter().map(|(name, value)| {
        format!("warning: requests go out with its author's {name}, {value:?}, and not yours; install it again to enter your own")
    });
    (!lacking.is_empty()).then_some(unusable).into_iter().chain(defaulted).collect()
}

pub fn table(summaries: &[Summary]) -> String {
    let row = |it: &Summary| {
        let lacking = it.missing_credentials.join(", ");
        let defaulted = Vec::from_iter(it.default_credentials.keys().cloned()).join(", ");
        let state = match (lacking.is_empty(), defaulted.is_empty()) {
            (false, _) => format!("needs {lacking}"),
            (true, false) => format!("ready, with its author's default {defaulted}"),
            (true, true) => "ready".into(),
        };
        let [paths, rate] = [it.declared_paths.len().to_string(), it.limits.per_minute.to_string()];
        [it.id.clone(), it.version.clone(), it.hosts.join(", "), paths, rate, state]
    };
    super::table(["ID", "VERSION", "HOSTS", "PATHS", "PER MINUTE", "STATE"], summaries.iter().map(row))
}
