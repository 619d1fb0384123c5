//! Rules on system calls, by name. The sandbox turns them into filters for the machine that it runs on.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

/// One answer to some system calls. A refusal beats an allowance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SyscallRule {
    /// Their names, as in syscalls(2).
    pub calls: BTreeSet<String>,
    /// The rule applies where all of these hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
    /// What such a call gets.
    #[serde(default)]
    pub answer: Answer,
    /// The policy's reason.
    pub why: String,
}

/// A test of the low 32 bits of one argument. Exactly one of the three tests is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    /// Which argument, from 0.
    pub arg: u8,
    /// Holds where the argument is one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub is: Vec<u32>,
    /// Holds where it is none of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub is_not: Vec<u32>,
    /// Holds where the argument has any of these bits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_any: Option<u32>,
}

/// What a system call gets: the kernel, a pretended success, or an errno.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Answer {
    /// The kernel carries it out.
    #[default]
    #[serde(rename = "allow")]
    Allow,
    /// Does nothing, and reports success.
    #[serde(rename = "skip")]
    Skip,
    /// Fails as not permitted.
    Eperm,
    /// Fails as denied.
    Eacces,
    /// Fails as an invalid argument.
    Einval,
    /// Fails as a call that the kernel lacks, so that a program falls back to an older one.
    Enosys,
    /// Fails as a request that the device does not know.
    Enotty,
    /// Fails as an unsupported operation.
    Eopnotsupp,
    /// Fails as an unsupported address family.
    Eafnosupport,
    /// Fails as an unsupported protocol.
    Eprotonosupport,
}

impl SyscallRule {
    /// Says what is wrong with the rule, if anything. It also bounds the size of the filter that the rule can make.
    pub fn check(&self) -> Result<(), String> {
        let known = |call: &str| {
            call.parse::<syscalls::x86_64::Sysno>().is_ok() || call.parse::<syscalls::aarch64::Sysno>().is_ok()
        };
        if let Some(call) = self.calls.iter().find(|call| !known(call)) {
            return Err(format!("`{call}` is no system call; spell it as syscalls(2) does"));
        }
        if self.when.len() > 2 {
            return Err("`when` holds more than two conditions".into());
        }
        for Condition { arg, is, is_not, has_any } in &self.when {
            let tests = [!is.is_empty(), !is_not.is_empty(), has_any.is_some_and(|bits| bits != 0)];
            if *arg > 5 || tests.iter().filter(|given| **given).count() != 1 || *has_any == Some(0) {
                return Err("a condition takes `arg` from 0 to 5, and one of `is`, `is_not` and `has_any`".into());
            }
            if is.len() + is_not.len() > 32 {
                return Err("a condition lists more than 32 values".into());
            }
        }
        Ok(())
    }
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self { arg, has_any: Some(bits), .. } => write!(f, "argument {arg} has any of the bits {bits:#x}"),
            Self { arg, is, .. } if !is.is_empty() => write!(f, "argument {arg} is one of {is:?}"),
            Self { arg, is_not, .. } => write!(f, "argument {arg} is none of {is_not:?}"),
        }
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
