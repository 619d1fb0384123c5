//! A policy resolved for one run: real paths and real values, each with its reason.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::policy::{Access, Landlock, Limits, Policy, Tcp};
use crate::syscall::SyscallRule;
use crate::template::{self, Place};

/// What is known of one run.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    places: BTreeMap<Place, Vec<String>>,
    /// The operator's variables. Only those that the policy names reach the plan.
    pub operator_environment: BTreeMap<String, String>,
    /// The runtime's name, which selects the environment rules that are for one runtime only.
    pub runtime: Option<String>,
}

impl Facts {
    /// Adds a value to `place`.
    pub fn add(&mut self, place: Place, value: impl AsRef<Path>) -> &mut Self {
        self.places.entry(place).or_default().push(value.as_ref().to_string_lossy().into_owned());
        self
    }
}

/// All that the sandbox needs to confine a process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Plan {
    /// The [`Policy::hash`] of the policy that it came from.
    pub policy_hash: String,
    /// The Landlock ABIs that it accepts.
    pub landlock: Landlock,
    /// The only paths that may be used, sorted.
    pub grants: Vec<Grant>,
    /// The only TCP ports that may be reached, if they are limited.
    pub tcp: Option<Tcp>,
    /// The whole environment, by name.
    pub environment: BTreeMap<String, Variable>,
    /// How much it may use.
    pub limits: Limits,
    /// The rules on system calls, by their names in the policy.
    pub syscalls: BTreeMap<String, SyscallRule>,
}

/// Access to a file, or to a folder and all below it. A path that does not exist grants nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// An absolute path. A link stands for its target.
    pub path: String,
    /// What may be done there.
    pub access: BTreeSet<Access>,
    /// The policy's reason.
    pub why: String,
}

/// One variable of a confined process.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    /// The value, with every `$NAME` filled in.
    pub value: String,
    /// The policy's reason.
    pub why: String,
}

impl Policy {
    /// Fills in this policy for one run. A path or variable that names a place with no value is left out.
    pub fn plan(&self, facts: &Facts) -> Plan {
        let mut grants = Vec::new();
        for rule in self.paths.values() {
            for path in rule.paths.iter().flat_map(|path| template::expand(path, &facts.places)) {
                grants.push(Grant { path, access: rule.access.clone(), why: rule.why.clone() });
            }
        }
        grants.sort_by(|a, b| a.path.cmp(&b.path));
        grants.dedup();

        let mut environment = BTreeMap::new();
        for rule in self.environment.values().filter(|rule| rule.runtime.is_none() || rule.runtime == facts.runtime) {
            let passed = rule.pass.iter().chain(&rule.pass_paths);
            let passed = passed.filter_map(|name| Some((name, facts.operator_environment.get(name)?.clone())));
            let set =
                rule.set.iter().filter_map(|(name, text)| Some((name, template::expand(text, &facts.places).pop()?)));
            for (name, value) in passed.chain(set) {
                environment.insert(name.clone(), Variable { value, why: rule.why.clone() });
            }
        }

        Plan {
            policy_hash: self.hash(),
            landlock: self.landlock,
            grants,
            tcp: self.tcp.clone(),
            environment,
            limits: self.limits,
            syscalls: self.syscalls.clone(),
        }
    }
}

impl Plan {
    /// The grant that allows `access` to `path`. The kernel judges a link by its target, and `resolve` finds that.
    pub fn grant_for(
        &self,
        path: &Path,
        access: Access,
        resolve: impl Fn(&Path) -> std::path::PathBuf,
    ) -> Option<&Grant> {
        let path = resolve(path);
        let covers =
            |grant: &&Grant| grant.access.contains(&access) && path.starts_with(resolve(Path::new(&grant.path)));
        self.grants.iter().filter(covers).max_by_key(|grant| grant.path.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Profile;

    fn agent_plan(runtime: &str) -> Plan {
        let mut facts = Facts { runtime: Some(runtime.into()), ..Facts::default() };
        facts.add(Place::Home, "/slot/home").add(Place::Programs, "/opt/a").add(Place::Programs, "/opt/b");
        for name in ["LANG", "HOME", "BROKER_KEY"] {
            facts.operator_environment.insert(name.into(), "the operator's".into());
        }
        Policy::built_in(Profile::Agent).plan(&facts)
    }

    #[test]
    fn only_listed_variables_reach_the_plan() {
        let environment = agent_plan("codex").environment;
        assert_eq!(environment.keys().collect::<Vec<_>>(), ["CODEX_HOME", "HOME", "LANG", "TERM"]);
        assert_eq!(environment["HOME"].value, "/slot/home");
    }

    #[test]
    fn a_grant_covers_what_is_below_it_and_not_what_is_spelled_like_it() {
        let plan = agent_plan("claude");
        let may = |path: &str, access| plan.grant_for(Path::new(path), access, Path::to_path_buf).is_some();
        assert!(may("/slot/home/x", Access::Write) && may("/opt/b/x", Access::Execute));
        assert!(!may("/slot/homes", Access::Read) && !may("/etc/passwd", Access::Write) && !may("/tmp", Access::Read));
    }
}
