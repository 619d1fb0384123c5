//! The kinds of notice. A kind's word is published, and is never renamed.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// What a notice tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoticeKind {
    /// A judgement's orders wait for a person.
    OrderWaiting,
    /// A run that the service started failed.
    RunFailed,
    /// A run that the service started ended without proposing anything.
    NoProposal,
    /// The Kernel overruled the judgement of a run that the service started.
    Overruled,
    /// A run tried to reach an address of this machine or its network.
    LocalAddressRefused,
    /// A budget stopped a run, or kept it from starting.
    OverBudget,
    /// A manager's plans have woken it as often as they may in a day.
    WakeLimit,
    /// The service did not start a run that could not have done its job.
    WakeSkipped,
    /// A scheduled backup was not made.
    BackupFailed,
    /// The journal has a new head, for those who keep it elsewhere.
    JournalHead,
}

impl NoticeKind {
    /// Whether it shows under "Needs you". The others are for the hook alone.
    pub fn needs_a_person(self) -> bool {
        self != Self::JournalHead
    }

    /// Whether it stops mattering once its instance has sealed a later judgement.
    pub fn ends_with_next_judgement(self) -> bool {
        matches!(self, Self::NoProposal | Self::Overruled | Self::WakeSkipped)
    }
}

impl fmt::Display for NoticeKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for NoticeKind {
    type Err = serde::de::value::Error;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        Self::deserialize(word.into_deserializer())
    }
}
