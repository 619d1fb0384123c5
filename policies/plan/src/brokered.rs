//! What becomes of a plan when its run's network goes through the broker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::syscall::SyscallRule;

/// How a run's connections are brought to the broker. It depends on what the machine can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NetworkLevel {
    /// The keeper is notified of every socket call, and answers it. Programs need no setting.
    Notification,
    /// The run may connect to one port, where the broker is an HTTP proxy. Programs must obey `HTTPS_PROXY`.
    Proxy,
}

impl std::fmt::Display for NetworkLevel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

static CHANGES: LazyLock<Changes> = LazyLock::new(|| {
    toml::from_str(include_str!("../../brokered.toml")).expect("the file is valid, and a test says so")
});

#[derive(Deserialize)]
struct Changes {
    withheld: Withheld,
    always: BTreeMap<String, SyscallRule>,
    notification: BTreeMap<String, SyscallRule>,
    proxy: BTreeMap<String, SyscallRule>,
}

#[derive(Deserialize)]
struct Withheld {
    variables: BTreeSet<String>,
    paths: BTreeSet<String>,
}

impl Plan {
    /// Whether [`Self::brokered`] takes away the variable `name`.
    pub fn withholds(name: &str) -> bool {
        CHANGES.withheld.variables.contains(name)
    }

    /// This plan, with every way round the broker closed.
    #[must_use]
    pub fn brokered(mut self, level: NetworkLevel) -> Self {
        self.environment.retain(|name, _| !Self::withholds(name));
        self.grants.retain(|grant| !CHANGES.withheld.paths.contains(&grant.path));
        self.syscalls.extend(CHANGES.always.clone());
        self.syscalls.extend(match level {
            NetworkLevel::Notification => CHANGES.notification.clone(),
            NetworkLevel::Proxy => CHANGES.proxy.clone(),
        });
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Facts, Policy, Profile};

    #[test]
    fn the_sites_proxy_and_resolver_are_withheld() {
        let mut facts = Facts::default();
        facts.operator_environment.insert("HTTPS_PROXY".into(), "http://me:secret@proxy".into());
        let reaches = |plan: &Plan| {
            (plan.environment.contains_key("HTTPS_PROXY"), plan.grants.iter().any(|grant| grant.path == "/run/nscd"))
        };
        let open = Policy::built_in(Profile::Agent).plan(&facts);
        assert_eq!(reaches(&open), (true, true));

        for level in [NetworkLevel::Notification, NetworkLevel::Proxy] {
            let brokered = open.clone().brokered(level);
            assert_eq!(reaches(&brokered), (false, false));
            brokered.syscalls.values().try_for_each(SyscallRule::check).unwrap();
        }
    }
}
