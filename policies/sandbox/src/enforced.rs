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
    pub protections: Vec<String>,
    /// What this kernel, or this policy's maximum ABI, could not give.
    pub unavailable: Vec<String>,
    pub limits: Limits,
}

impl Enforced {
    pub fn has(&self, protection: &str) -> bool {
        self.protections.iter().any(|name| name == protection)
    }

    pub(crate) fn note(&mut self, protection: &str, available: bool) {
        if available { &mut self.protections } else { &mut self.unavailable }.push(protection.into());
    }
}
