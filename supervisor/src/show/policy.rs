//! Policies and plans in words.

use std::collections::BTreeMap;
use std::path::Path;

use aumos_amp::text;
use aumos_checks::connections::{Connection, Reach};
use aumos_checks::explain::{Answer, Explanation};
use aumos_checks::policies::{Checked, Listed};
use aumos_plan::{Direction, Plan};

pub fn listed(policies: &[Listed]) -> String {
    let shown = |it: &Listed| format!("# The {} policy: {}, {}\n{}", it.name, it.source, it.hash, it.text);
    policies.iter().map(shown).collect::<Vec<_>>().join("\n")
}

/// `example` is where an override would be, for when there is none.
pub fn checked(overrides: &[Checked], example: &Path) -> String {
    if overrides.is_empty() {
        return format!("The built-in policies are in force. An override would be {}.", example.display());
    }
    let mut lines = String::new();
    for Checked { file, profile, changes, .. } in overrides {
        let verdict = match changes.iter().filter(|change| change.direction == Direction::Widens).count() {
            0 => "widens nothing".into(),
            widenings => format!("has {widenings} widenings"),
        };
        lines += &format!("{file} is valid, and {verdict} beside the built-in {} policy.\n", profile.name());
        for change in changes {
            let direction = if change.direction == Direction::Widens { "WIDENS " } else { "narrows" };
            lines += &format!("  {direction} {}\n", text::line(&change.what));
        }
    }
    lines
}

pub fn answer(Answer { path, access, allowed, why, .. }: &Answer) -> String {
    let verdict = if *allowed { "yes: it may" } else { "no: it may not" };
    text::line(&format!("{verdict} {access} {path}. {why}")) + "\n"
}

pub fn connection(Connection { host, port, allowed, why, remedy, .. }: &Connection) -> String {
    let verdict = if *allowed { "yes: it may" } else { "no: it may not" };
    let remedy = remedy.as_ref().map(|remedy| format!(" To allow it: {remedy}")).unwrap_or_default();
    text::line(&format!("{verdict} connect to {host}:{port}, as {why}.{remedy}")) + "\n"
}

fn reach(Reach { mode, allowed, .. }: &Reach) -> String {
    let allowed = allowed.iter().map(|allowed| format!(", and {} ({})", allowed.host, allowed.by));
    format!("{mode}{}", allowed.collect::<String>())
}

pub fn explanation(explanation: &Explanation) -> String {
    let Explanation { instance, profile, account, tools, network, plan, dropped_variables, .. } = explanation;
    let (profile, hash) = (profile.name(), &plan.policy_hash);
    let heading = format!("The {profile} of {instance} runs as a leased account, here {account}, under policy {hash}.");
    let tools = if tools.is_empty() { "none".into() } else { list(tools) };
    let network = network.as_ref().map_or("none".into(), reach);
    format!("{heading}\n\nGateway tools\n  {tools}\n\nNetwork\n  {network}\n{}", described(plan, dropped_variables))
}

fn described(plan: &Plan, dropped_variables: &[String]) -> String {
    let grants = plan.grants.iter().map(|grant| (&*grant.why, format!("{} ({})", grant.path, list(&grant.access))));
    let mut out = section("Paths; all others are refused", grants);

    let variables = plan.environment.iter().map(|(name, set)| (&*set.why, format!("{name}={}", set.value)));
    out += &section("Environment", variables);
    let remedy = "`run --pass-env NAME` hands one to the agent, and `pass` in a policy does so for every run.";
    out += &section(
        "Your variables that are dropped",
        (!dropped_variables.is_empty()).then(|| (remedy, list(dropped_variables))),
    );
    if let Some(tcp) = &plan.tcp {
        out += &section("TCP ports; all others are refused", [(&*tcp.why, list(&tcp.connect))]);
    }

    let calls = plan.syscalls.values().map(|rule| {
        let when: String = rule.when.iter().map(|condition| format!(", where {condition}")).collect();
        (&*rule.why, format!("{}: {}{when}", rule.answer, Vec::from_iter(rule.calls.iter().cloned()).join(" ")))
    });
    out += &section("System calls; all others get ENOSYS", calls);

    let limits = list(plan.limits.named().into_iter().filter_map(|(name, limit)| Some(format!("{name} {}", limit?))));
    let (least, most) = (plan.landlock.minimum_abi, plan.landlock.maximum_abi);
    format!("{out}\nLimits\n  {limits}\n\nLandlock ABI\n  at least {least}, at most {most}\n")
}

/// A title, and then the entries under their reasons.
fn section<'a>(title: &str, entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut by_reason: BTreeMap<&str, String> = BTreeMap::new();
    for (why, what) in entries {
        *by_reason.entry(why).or_default() += &format!("    {}\n", text::line(&what));
    }
    let body: String = by_reason.iter().map(|(why, entries)| format!("  {}\n{entries}", text::line(why))).collect();
    format!("\n{title}\n{}", if body.is_empty() { "  none\n" } else { &body })
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
