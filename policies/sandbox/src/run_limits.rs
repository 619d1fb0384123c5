//! One deadline, and one budget of memory and processes, for all the accounts of a run.

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use aumos_plan::Limits;

use crate::protocol::Share;
use crate::tally::{RunLimit, Tally};
use crate::{Account, Error, os};

/// The limits that a run's accounts share. Their keepers hold them, and end every process of the run when one is passed.
pub struct RunLimits {
    tally: Tally,
}

impl RunLimits {
    /// Holds `accounts` together to the `total_memory_mib` and `processes` of `limits`, in one cgroup where the system
    /// delegates any. Call it before any of them is confined. `scratch` is an empty file that nobody else can open.
    pub fn impose(accounts: &[&Account], limits: &Limits, scratch: File) -> Result<Self, Error> {
        let setting_up = || Error::io("set up the delegated cgroup");
        let name = accounts.first().map_or("", |account| account.name());
        let cgroup = os::Cgroup::create(name, accounts.len(), limits).map_err(setting_up())?.map(Arc::new);
        let cgroup_events = cgroup.as_deref().map_or(Ok(Vec::new()), os::Cgroup::events).map_err(setting_up())?;

        let (memory_mib, processes) = (limits.total_memory_mib, limits.processes);
        let share = Share { place: 0, accounts: accounts.len(), memory_mib, processes };
        let tally = Tally { file: scratch, cgroup_events, share };
        tally.clear().map_err(Error::io("write the run's limits"))?;

        for (place, account) in accounts.iter().enumerate() {
            account.join(&tally, Share { place, ..share }, cgroup.as_ref())?;
        }
        Ok(Self { tally })
    }

    /// Has the keepers end the run when this long has passed, in place of any earlier deadline.
    pub fn end_in(&self, time: Duration) -> Result<(), Error> {
        self.tally.set_deadline(time).map_err(Error::io("write the run's deadline"))
    }

    /// The limit that the run was ended for, if it was, with words that complete "it was ended: …".
    pub fn passed(&self) -> Result<Option<(RunLimit, String)>, Error> {
        let passed = self.tally.passed().map_err(Error::io("read the run's limits"))?;
        Ok(passed.map(|limit| (limit, self.tally.describe(limit))))
    }
}
