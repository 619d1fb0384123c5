//! The supervisor's handle on a compiled plan.

use std::collections::BTreeMap;

use crate::enforced::Enforced;

/// A plan that the keeper has compiled, ready for any number of processes.
#[derive(Clone, Debug)]
pub struct Confinement {
    /// Its place in the keeper's list.
    pub(crate) id: usize,
    pub(crate) environment: BTreeMap<String, String>,
    /// What each process that is started under it is held to.
    pub enforced: Enforced,
}
