//! The record of what a confinement really holds.

use aumos_plan::Limits;
use serde::{Deserialize, Serialize};

/// What the kernel really held a run to, as opposed to what the policy asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Enforced {
    /// The hash of the policy.
    pub policy: String,
    /// The ABI in use: the lower of the kernel's and the policy's maximum. Zero where the system is not Linux.
    pub landlock_abi: u8,
    /// The [`Protection::name`] of each one that is in force.
    pub protections: Vec<String>,
    /// What this kernel, or this policy's maximum ABI, could not give.
    pub unavailable: Vec<String>,
    /// The policy's limits.
    pub limits: Limits,
}

impl Enforced {
    /// Whether `protection` is in force.
    pub fn holds(&self, protection: Protection) -> bool {
        self.has(protection.name())
    }

    /// [`Self::holds`], for a protection that is known by its name.
    pub fn has(&self, protection: &str) -> bool {
        self.protections.iter().any(|name| name == protection)
    }

    /// The protections that were wanted and could not be had.
    pub fn lacking(&self) -> impl Iterator<Item = Protection> {
        self.unavailable.iter().filter_map(|name| Protection::named(name))
    }

    pub(crate) fn note(&mut self, protection: Protection, available: bool) {
        let list = if available { &mut self.protections } else { &mut self.unavailable };
        list.push(protection.name().into());
    }
}

/// One layer of a confinement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Protection {
    /// The processes belong to a run account.
    Account,
    /// Limits on each process's descriptors, file sizes and memory, and on the account's processes.
    Rlimits,
    /// Only the granted paths can be opened.
    LandlockPaths,
    /// Renames and links between folders are judged, and not refused outright.
    LandlockRename,
    /// A file outside the writable paths cannot be truncated.
    LandlockTruncate,
    /// Only the granted devices can be controlled.
    LandlockDeviceIoctl,
    /// A process that was started apart cannot be signalled.
    LandlockSignals,
    /// Other processes' abstract Unix sockets cannot be reached.
    LandlockAbstractSockets,
    /// Unix sockets outside the granted paths cannot be reached.
    LandlockUnixSockets,
    /// TCP is limited to certain ports.
    LandlockTcpPorts,
    /// System calls are filtered.
    Seccomp,
    /// Connections leave only through the broker.
    NetworkBroker,
    /// The keeper measures the account's memory and folders.
    MeasuredTotals,
    /// The kernel bounds the account's memory and processes as a whole.
    Cgroup,
    /// On macOS, the profile that stands for both Landlock and seccomp.
    Seatbelt,
    /// A limit on each process's memory. It is recorded only where it is lacking, on macOS.
    MemoryPerProcess,
}

impl Protection {
    /// Its name in a run's record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Account => "account",
            Self::Rlimits => "rlimits",
            Self::LandlockPaths => "landlock-paths",
            Self::LandlockRename => "landlock-rename",
            Self::LandlockTruncate => "landlock-truncate",
            Self::LandlockDeviceIoctl => "landlock-device-ioctl",
            Self::LandlockSignals => "landlock-signals",
            Self::LandlockAbstractSockets => "landlock-abstract-sockets",
            Self::LandlockUnixSockets => "landlock-unix-sockets",
            Self::LandlockTcpPorts => "landlock-tcp-ports",
            Self::Seccomp => "seccomp",
            Self::NetworkBroker => "network-broker",
            Self::MeasuredTotals => "measured-totals",
            Self::Cgroup => "cgroup",
            Self::Seatbelt => "seatbelt",
            Self::MemoryPerProcess => "memory-per-process",
        }
    }

    /// The reverse of [`Self::name`].
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}

impl std::fmt::Display for Protection {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
