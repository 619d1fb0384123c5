//! The service's work beside runs. Each chore may wait on a network, a disk or another program, so none is done on
//! the loop's own thread.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_fund::Fund;
use aumos_home::{Error, Home};
use aumos_runtimes::Runtime;
use aumos_sandbox::Pool;
use jiff::{SignedDuration, Timestamp};

/// When a chore is next due. The wall clock decides, since the other one stands still while a laptop sleeps.
pub struct Timer {
    period: SignedDuration,
    last: Option<Timestamp>,
    is_busy: bool,
}

impl Timer {
    /// It is due at once, and then after each `period`.
    pub const fn every(period: SignedDuration) -> Self {
        Self { period, last: None, is_busy: false }
    }

    /// Says whether to start the chore now. If so, it is not due again before [`Self::done`].
    pub fn start(&mut self, now: Timestamp) -> bool {
        self.start_after(self.period, now)
    }

    /// The same, with another pause since the last time.
    pub fn start_after(&mut self, pause: SignedDuration, now: Timestamp) -> bool {
        let is_due = !self.is_busy && self.last.is_none_or(|last| now.duration_since(last).abs() >= pause);
        if is_due {
            (self.last, self.is_busy) = (Some(now), true);
        }
        is_due
    }

    pub fn done(&mut self) {
        self.is_busy = false;
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    pub fn make_due(&mut self) {
        self.last = None;
    }
}

/// Fires the price and drift plans that have come true. Returns why some could not be checked, by instance id.
pub fn walk_market_plans(fund: &Fund) -> BTreeMap<String, String> {
    match fund.fire_market_plans() {
        Ok(fired) => fired.unchecked.into_iter().collect(),
        Err(error) => {
            tracing::error!(%error, "cannot check the price plans");
            BTreeMap::new()
        }
    }
}

/// Gets each vendor ready as a run of `lasting` would, which has its own CLI renew a login that would not last. So a
/// manager that is woken once a month still finds one. Returns what is wrong, by vendor.
pub fn renew_logins(
    home: &Home,
    vendors: &BTreeSet<Vendor>,
    pass_env: &[String],
    lasting: Duration,
) -> BTreeMap<String, String> {
    let passed = pass_env.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?))).collect();
    let fault = |&vendor: &Vendor| {
        let pool = Pool::open().map_err(Error::from);
        let failure = pool.and_then(|pool| Runtime::Vendor(vendor).get_ready(home, &pool, &passed, lasting)).err()?;
        tracing::warn!(%vendor, code = %failure.code, why = failure.message, "the vendor's CLI needs a person");
        Some((vendor.to_string(), failure.message))
    };
    vendors.iter().filter_map(fault).collect()
}

/// Removes the transcripts and logs of runs that ended more than `days` ago. The journal is in the fund, and a run's
/// invocation and list of calls are small, so those stay.
pub fn prune_transcripts(home: &Home, fund: &Fund, days: u16) {
    let Ok(unfinished) = fund.unfinished_runs() else { return };
    let unfinished: BTreeSet<_> = unfinished.into_iter().map(|run| std::ffi::OsString::from(run.id)).collect();
    let kept_for = Duration::from_secs(u64::from(days) * 24 * 3600);
    let is_old = |file: &fs::DirEntry| {
        file.metadata().and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > kept_for))
    };
    let is_bulky = |file: &fs::DirEntry| {
        file.file_name() == "transcript.jsonl" || file.path().extension().is_some_and(|extension| extension == "log")
    };
    let entries = |folder| fs::read_dir(folder).into_iter().flatten().flatten();
    let runs = entries(home.path().join("runs")).filter(|run| !unfinished.contains(&run.file_name()));
    let files = runs.flat_map(|run| entries(run.path())).filter(|file| is_bulky(file) && is_old(file));
    let removed = files.filter(|file| fs::remove_file(file.path()).is_ok()).count();
    if removed > 0 {
        tracing::info!(files = removed, days, "old transcripts pruned");
    }
}
