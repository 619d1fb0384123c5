//! A policy file, read strictly: an unknown key or a grant with no reason is an error.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::network::{Allow, Network, NetworkMode};
use crate::syscall::SyscallRule;
use crate::template;

/// The optional stricter policy for the agent.
pub const WEB_ONLY: &str = include_str!("../../web-only.toml");

const FORMAT_VERSION: i64 = 1;
const LONGEST_FILE: usize = 256 * 1024;

/// The kinds of process that have a policy each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// The vendor CLI and all that it starts.
    Agent,
    /// A package's MCP server that holds a credential.
    Server,
    /// One recipe item, or one check of a write.
    Recipe,
}

impl Profile {
    /// Every profile.
    pub const ALL: [Self; 3] = [Self::Agent, Self::Server, Self::Recipe];

    /// Its name in file names and in `extends`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Server => "server",
            Self::Recipe => "recipe",
        }
    }

    /// The reverse of [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|profile| profile.name() == name)
    }

    /// Its shipped policy file, comments included.
    pub fn built_in_text(self) -> &'static str {
        match self {
            Self::Agent => include_str!("../../agent.toml"),
            Self::Server => include_str!("../../server.toml"),
            Self::Recipe => include_str!("../../recipe.toml"),
        }
    }
}

/// Why a policy file was refused.
#[derive(Debug, thiserror::Error)]
pub enum PolicyError {
    /// The file is past the limit on size.
    #[error("a policy may be 256 KiB at most")]
    TooLong,
    /// It is not TOML, or has an unknown key or a value of the wrong type.
    #[error("{0}")]
    Syntax(Box<toml::de::Error>),
    /// Its `version` is missing, or is one that this release does not read.
    #[error("it must begin with `version = {FORMAT_VERSION}`, the only format that this release reads")]
    Version,
    /// A rule is well formed and makes no sense.
    #[error("{key}: {problem}")]
    Invalid {
        /// The rule, as in `paths.own`.
        key: String,
        /// What is wrong, and how to mend it.
        problem: String,
    },
}

impl From<toml::de::Error> for PolicyError {
    fn from(error: toml::de::Error) -> Self {
        Self::Syntax(Box::new(error))
    }
}

/// A checked policy, with whatever it extends already merged in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Policy {
    version: i64,
    /// The Landlock ABIs that it accepts.
    pub landlock: Landlock,
    #[serde(default)]
    pub(crate) paths: BTreeMap<String, PathRule>,
    /// Absent, any port is open to a profile whose system calls allow sockets.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tcp: Option<Tcp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    network: Option<Network>,
    #[serde(default)]
    pub(crate) environment: BTreeMap<String, EnvironmentRule>,
    /// How much a run may use.
    pub limits: Limits,
    /// The rules on system calls, by name. A call that none allows gets ENOSYS.
    #[serde(default)]
    pub syscalls: BTreeMap<String, SyscallRule>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fork: Option<Fork>,
}

/// Whether batches of recipe items may be forked from a template process, and what that process needs besides.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fork {
    pub enabled: bool,
    pub why: String,
    #[serde(default)]
    pub syscalls: BTreeMap<String, SyscallRule>,
}

/// A range of Landlock ABIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Landlock {
    /// On a kernel that offers less, nothing is started.
    pub minimum_abi: u8,
    /// What later ABIs add goes unused.
    pub maximum_abi: u8,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct PathRule {
    pub paths: BTreeSet<String>,
    pub access: BTreeSet<Access>,
    pub why: String,
}

/// What a grant allows at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Read files and list folders.
    Read,
    /// Create, change, rename and remove.
    Write,
    /// Run programs.
    Execute,
    /// Connect to a Unix socket.
    Connect,
    /// Control a device.
    Ioctl,
}

impl std::fmt::Display for Access {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A limit on TCP, by port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tcp {
    /// The ports that may be connected to, on any host.
    pub connect: BTreeSet<u16>,
    /// The policy's reason.
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct EnvironmentRule {
    /// The rule applies under this runtime only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub set: BTreeMap<String, String>,
    /// The operator's variables that are handed on.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub pass: BTreeSet<String>,
    /// Likewise, where the value names a file or folder that the run must be able to read.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub pass_paths: BTreeSet<String>,
    pub why: String,
}

/// How much a run may use. A total that is absent is not limited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Processes and threads of the whole account.
    pub processes: u32,
    /// Open descriptors of each process.
    pub descriptors: u32,
    /// The size of any one file that it writes.
    pub file_mib: u32,
    /// Private memory of each process.
    pub memory_mib: u32,
    /// Memory of all the account's processes together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_memory_mib: Option<u32>,
    /// Disk space of all the account's folders.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder_mib: Option<u32>,
    /// Files and folders in them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder_files: Option<u32>,
    /// What is kept of each output stream.
    pub output_mib: u32,
    /// The longest that it may run.
    pub seconds: u32,
}

impl Limits {
    /// Each limit under its key in a policy file.
    pub fn named(&self) -> [(&'static str, Option<u32>); 9] {
        [
            ("processes", Some(self.processes)),
            ("descriptors", Some(self.descriptors)),
            ("file_mib", Some(self.file_mib)),
            ("memory_mib", Some(self.memory_mib)),
            ("total_memory_mib", self.total_memory_mib),
            ("folder_mib", self.folder_mib),
            ("folder_files", self.folder_files),
            ("output_mib", Some(self.output_mib)),
            ("seconds", Some(self.seconds)),
        ]
    }
}

impl Policy {
    /// The shipped policy of `profile`.
    pub fn built_in(profile: Profile) -> Self {
        Self::parse(profile.built_in_text()).expect("the built-in policies are valid, and a test says so")
    }

    /// Reads and checks a policy file.
    pub fn parse(text: &str) -> Result<Self, PolicyError> {
        if text.len() > LONGEST_FILE {
            return Err(PolicyError::TooLong);
        }
        let policy: Self = flatten(text.trim_start_matches('\u{feff}'))?.try_into()?;
        policy.check()?;
        Ok(policy)
    }

    /// Equal for equal policies, however their files are laid out.
    pub fn hash(&self) -> String {
        let sorted = serde_json::to_vec(self).expect("a policy has string keys only");
        format!("sha256:{}", hex::encode(Sha256::digest(sorted)))
    }

    /// The whole policy as one file that extends nothing.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("a policy came from TOML")
    }

    /// The policy of a fork template: this one, with the rules of `fork.syscalls` added or in place of their
    /// namesakes. `None` where forking is off.
    pub fn template(&self) -> Option<Self> {
        let fork = self.fork.as_ref().filter(|fork| fork.enabled)?;
        let mut template = self.clone();
        template.syscalls.extend(fork.syscalls.clone());
        Some(template)
    }

    /// The mode that a run of an instance which is set to `wanted` gets under this policy.
    pub fn network_mode(&self, wanted: NetworkMode) -> NetworkMode {
        self.network.as_ref().map_or(wanted, |network| network.at_most.min(wanted))
    }

    /// The hosts that this policy allows to every instance.
    pub fn allowed_hosts(&self) -> impl Iterator<Item = &Allow> {
        self.network.iter().flat_map(|network| &network.allow)
    }

    /// Every variable that a run can get from this policy.
    pub fn variable_names(&self) -> impl Iterator<Item = &str> {
        let set = self.environment.values().flat_map(|rule| rule.set.keys()).map(String::as_str);
        set.chain(self.passed_variables()).chain(self.passed_paths())
    }

    /// The operator's variables that a run is handed as they are.
    pub fn passed_variables(&self) -> impl Iterator<Item = &str> {
        self.environment.values().flat_map(|rule| &rule.pass).map(String::as_str)
    }

    /// The operator's variables that name a file or folder for the run to read.
    pub fn passed_paths(&self) -> impl Iterator<Item = &str> {
        self.environment.values().flat_map(|rule| &rule.pass_paths).map(String::as_str)
    }

    fn check(&self) -> Result<(), PolicyError> {
        let Landlock { minimum_abi, maximum_abi } = self.landlock;
        if minimum_abi == 0 || minimum_abi > maximum_abi {
            return Err(invalid("landlock", "`minimum_abi` must be at least 1, and no more than `maximum_abi`"));
        }
        if let Some(tcp) = &self.tcp {
            if minimum_abi < 4 {
                return Err(invalid("tcp", "ports can be limited from Landlock ABI 4; set `landlock.minimum_abi = 4`"));
            }
            check_rule("tcp", &tcp.why, Ok(()))?;
        }
        if let Some(network) = &self.network {
            check_rule("network", &network.why, Ok(()))?;
        }
        if let Some((name, _)) = self.limits.named().iter().find(|(_, value)| *value == Some(0)) {
            return Err(invalid(&format!("limits.{name}"), "it must be at least 1"));
        }
        for (name, rule) in &self.paths {
            check_rule(&format!("paths.{name}"), &rule.why, rule.check())?;
        }
        for (name, rule) in &self.environment {
            check_rule(&format!("environment.{name}"), &rule.why, rule.check())?;
        }
        for (name, rule) in &self.syscalls {
            check_rule(&format!("syscalls.{name}"), &rule.why, rule.check())?;
        }
        if let Some(fork) = &self.fork {
            check_rule("fork", &fork.why, Ok(()))?;
            for (name, rule) in &fork.syscalls {
                check_rule(&format!("fork.syscalls.{name}"), &rule.why, rule.check())?;
            }
        }
        Ok(())
    }
}

impl PathRule {
    fn check(&self) -> Result<(), String> {
        for path in &self.paths {
            template::check(path)?;
            let rooted = path.starts_with(['/', '$']) && !path.starts_with("$USER") && !path.starts_with("$AS_OF");
            if !rooted || path.split('/').any(|part| part == "..") {
                return Err(format!("`{path}` must be an absolute path with no `..`"));
            }
        }
        if self.access.is_empty() {
            Err("`access` is empty; to drop a grant, write `paths = []`".into())
        } else {
            Ok(())
        }
    }
}

impl EnvironmentRule {
    fn check(&self) -> Result<(), String> {
        let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
        if let Some(name) = self.set.keys().chain(&self.pass).chain(&self.pass_paths).find(|name| !is_name(name)) {
            return Err(format!("`{name}` is no variable's name; use letters, digits and `_`"));
        }
        if !matches!(self.runtime.as_deref(), None | Some("claude" | "codex" | "reference" | "command")) {
            return Err("`runtime` must be claude, codex, reference or command".into());
        }
        self.set.values().try_for_each(|value| template::check(value))
    }
}

fn invalid(key: &str, problem: &str) -> PolicyError {
    PolicyError::Invalid { key: key.into(), problem: problem.into() }
}

fn check_rule(key: &str, why: &str, checked: Result<(), String>) -> Result<(), PolicyError> {
    if why.trim().is_empty() {
        return Err(invalid(key, "`why` is empty; give the reason"));
    }
    checked.map_err(|problem| invalid(key, &problem))
}

/// The file's tables, laid over those of the built-in policy that it extends.
fn flatten(text: &str) -> Result<toml::Table, PolicyError> {
    let mut file: toml::Table = text.parse()?;
    if file.get("version").and_then(toml::Value::as_integer) != Some(FORMAT_VERSION) {
        return Err(PolicyError::Version);
    }
    let Some(extends) = file.remove("extends") else { return Ok(file) };
    let base = extends.as_str().and_then(Profile::named);
    let mut table =
        flatten(base.ok_or_else(|| invalid("extends", "it must be agent, server or recipe"))?.built_in_text())?;
    lay_over(&mut table, file, 2);
    Ok(table)
}

/// Merges `levels` of tables. Below that a value is replaced whole, so that `set` can lose a variable.
fn lay_over(base: &mut toml::Table, over: toml::Table, levels: u8) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(toml::Value::Table(inner)), toml::Value::Table(value)) if levels > 0 => {
                lay_over(inner, value, levels - 1);
            }
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(rest: &str) -> String {
        Policy::parse(&format!("version = 1\nextends = \"agent\"\n{rest}")).unwrap_err().to_string()
    }

    #[test]
    fn every_shipped_policy_reads_and_prints_back_to_itself() {
        for text in Profile::ALL.map(Profile::built_in_text).into_iter().chain([WEB_ONLY]) {
            let policy = Policy::parse(text).unwrap();
            assert_eq!(Policy::parse(&policy.to_toml()).unwrap().hash(), policy.hash());
        }
    }

    #[test]
    fn a_file_saved_on_windows_is_the_same_policy() {
        let saved = format!("\u{feff}{}", Profile::Agent.built_in_text().replace('\n', "\r\n"));
        assert_eq!(Policy::parse(&saved).unwrap(), Policy::built_in(Profile::Agent));
    }

    #[test]
    fn the_server_loses_what_its_file_replaces() {
        let server = Policy::built_in(Profile::Server);
        assert!(!server.environment["run"].set.contains_key("AUMOS_MCP_CONFIG"));
        assert!(!server.paths["own"].paths.contains("$PACKAGE"));
        assert_eq!(server.syscalls, Policy::built_in(Profile::Agent).syscalls);
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, named) in [
            ("[limits]\nproceses = 3", "proceses"),
            ("[limits]\nprocesses = 0", "limits.processes"),
            ("[paths.x]\npaths = [\"/x\"]\naccess = [\"read\"]", "why"),
            ("[paths.own]\nwhy = \" \"", "paths.own"),
            ("[paths.own]\npaths = [\"x\"]", "absolute"),
            ("[paths.own]\npaths = [\"$HOME/../x\"]", "`..`"),
            ("[paths.own]\npaths = [\"$HOEM\"]", "$HOEM"),
            ("[paths.own]\npaths = [\"$PROGRAMS$PROGRAMS\"]", "stand alone"),
            ("[syscalls.files]\ncalls = [\"opne\"]", "opne"),
            ("[syscalls.files]\nwhen = [{ arg = 9, is = [1] }]", "arg"),
            ("[environment.locale]\npass = [\"A=B\"]", "A=B"),
            ("[tcp]\nconnect = [443]\nwhy = \"web\"", "minimum_abi = 4"),
            ("[network]\nallow = [\"localhost\"]", "needs its port"),
            ("[network]\nat_most = \"closed\"", "listed"),
            ("[landlock]\nminimum_abi = 0", "minimum_abi"),
        ] {
            assert!(refusal(text).contains(named), "{text}: {}", refusal(text));
        }
        assert!(matches!(Policy::parse("version = 2"), Err(PolicyError::Version)));
    }
}
