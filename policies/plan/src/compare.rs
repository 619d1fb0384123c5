//! What one policy allows that another does not.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::network::NetworkMode;
use crate::policy::Policy;
use crate::syscall::Answer;

/// Which way a change goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// A run can do more.
    Widens,
    /// A run can do less.
    Narrows,
}

/// One difference between two policies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    /// Which way it goes.
    pub direction: Direction,
    /// The difference in words, as in "may write /srv".
    pub what: String,
}

impl Policy {
    /// How this policy differs from `base`, widenings first. A rule that is reworded may show on both sides; a
    /// widening is never left out.
    pub fn changes_from(&self, base: &Self) -> Vec<Change> {
        let mut changes = Vec::new();
        let mut note = |wider: bool, what: String| {
            changes.push(Change { direction: if wider { Direction::Widens } else { Direction::Narrows }, what });
        };
        let ((allowed, refused), (was_allowed, was_refused)) = (self.statements(), base.statements());
        allowed.difference(&was_allowed).for_each(|what| note(true, format!("may {what}")));
        was_allowed.difference(&allowed).for_each(|what| note(false, format!("may no longer {what}")));
        refused.difference(&was_refused).for_each(|what| note(false, format!("refuses {what}")));
        was_refused.difference(&refused).for_each(|what| note(true, format!("no longer refuses {what}")));

        for ((name, now), (_, was)) in self.limits.named().into_iter().zip(base.limits.named()) {
            if now != was {
                let show = |limit: Option<u32>| limit.map_or("none".into(), |limit| limit.to_string());
                note(
                    was.is_some() && now.is_none_or(|now| Some(now) > was),
                    format!("limits.{name}: {} to {}", show(was), show(now)),
                );
            }
        }
        for (name, now, was) in [
            ("minimum_abi", self.landlock.minimum_abi, base.landlock.minimum_abi),
            ("maximum_abi", self.landlock.maximum_abi, base.landlock.maximum_abi),
        ] {
            if now != was {
                note(now < was, format!("landlock.{name}: {was} to {now}"));
            }
        }
        let [now, was] = [self, base].map(|policy| policy.network_mode(NetworkMode::Open));
        if now != was {
            note(now > was, format!("network.at_most: {was} to {now}"));
        }
        match (&self.tcp, &base.tcp) {
            (Some(now), None) => {
                note(false, format!("may connect to TCP ports {:?} only", Vec::from_iter(&now.connect)))
            }
            (None, Some(_)) => note(true, "may connect to any TCP port".into()),
            (Some(now), Some(was)) => {
                for port in now.connect.symmetric_difference(&was.connect) {
                    note(now.connect.contains(port), format!("TCP port {port}"));
                }
            }
            (None, None) => {}
        }
        changes.sort();
        changes
    }

    /// Each thing that the policy allows, and each that it refuses outright.
    fn statements(&self) -> (BTreeSet<String>, BTreeSet<String>) {
        let (mut allowed, mut refused) = (BTreeSet::new(), BTreeSet::new());
        for rule in self.paths.values() {
            allowed.extend(
                rule.paths.iter().flat_map(|path| rule.access.iter().map(move |access| format!("{access} {path}"))),
            );
        }
        for rule in self.environment.values() {
            let under = rule.runtime.as_ref().map_or(String::new(), |runtime| format!(" under {runtime}"));
            allowed.extend(rule.pass.iter().map(|name| format!("see the operator's {name}{under}")));
            allowed.extend(rule.pass_paths.iter().map(|name| format!("read what the operator's {name} names{under}")));
            allowed.extend(rule.set.iter().map(|(name, value)| format!("see {name}={value}{under}")));
        }
        allowed.extend(self.allowed_hosts().map(|entry| format!("connect to {entry}")));
        let fork = self.fork.as_ref().filter(|fork| fork.enabled);
        allowed.extend(fork.map(|_| "fork items from a template".into()));
        let in_template = fork.iter().flat_map(|fork| fork.syscalls.values());
        let in_template = in_template.map(|rule| (rule, " in a fork template"));
        for (rule, whose) in self.syscalls.values().map(|rule| (rule, "")).chain(in_template) {
            let when: Vec<String> = rule.when.iter().map(|condition| format!(" where {condition}")).collect();
            let calls = rule.calls.iter().map(|call| format!("{call}{}{whose}", when.join(" and")));
            if rule.answer == Answer::Allow {
                allowed.extend(calls.map(|call| format!("call {call}")));
            } else if whose.is_empty() {
                refused.extend(calls);
            }
        }
        (allowed, refused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Profile, WEB_ONLY};

    fn widenings(text: &str) -> Vec<String> {
        let changes = Policy::parse(text).unwrap().changes_from(&Policy::built_in(Profile::Agent));
        changes.into_iter().filter(|change| change.direction == Direction::Widens).map(|change| change.what).collect()
    }

    #[test]
    fn the_stricter_profile_widens_nothing() {
        assert_eq!(widenings(WEB_ONLY), [""; 0]);
    }

    #[test]
    fn every_kind_of_widening_is_shown() {
        let text = r#"
            version = 1
            extends = "agent"
            landlock.maximum_abi = 5
            limits.processes = 2000
            paths.data = { paths = ["/srv"], access = ["write"], why = "x" }
            environment.key = { pass = ["KEY"], why = "x" }
            network.allow = ["localhost:5000"]
            syscalls.reserving.answer = "allow"
        "#;
        let expected = [
            "landlock.maximum_abi: 10 to 5",
            "limits.processes: 1024 to 2000",
            "may call fallocate",
            "may connect to localhost:5000",
            "may see the operator's KEY",
            "may write /srv",
            "no longer refuses fallocate",
        ];
        assert_eq!(widenings(text), expected);
    }
}
