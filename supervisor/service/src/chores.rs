//! The service's work beside runs. Each chore may wait on a network, a disk or another program, so none is done on
//! the loop's own thread.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_amp::text;
use aumos_fund::{Fund, Instance};
use aumos_home::{Home, packages};
use aumos_runtimes::login;

use crate::child::{self, ChildHandle};

/// Fills the orders under a standing approval whose close has come.
pub fn fill_standing_orders(fund: &Fund) {
    match fund.fill_standing_orders() {
        Ok(filled) => {
            filled.iter().for_each(|set| tracing::info!(instance = set.instance, id = set.id, "orders filled"))
        }
        Err(error) => tracing::error!(%error, "cannot fill the orders that have a standing approval"),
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

/// Has each vendor's own CLI renew a login that would end within `lasting`, so that a manager that is woken once a month
/// still finds one. Returns what is wrong, by vendor.
pub fn renew_logins(
    home: &Home,
    vendors: &BTreeSet<Vendor>,
    pass_env: &[String],
    lasting: Duration,
) -> BTreeMap<String, String> {
    let passed =
        pass_env.iter().filter_map(|name| Some((name.clone(), home.site().variable(name)?.to_owned()))).collect();
    let fault = |&vendor: &Vendor| {
        let keep_fresh =
            |_| if login::is_among(vendor, &passed) { Ok(()) } else { login::keep_fresh(home, vendor, lasting) };
        let failure = aumos_runtimes::locate(home.site(), vendor).and_then(keep_fresh).err()?;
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

/// Fetches each catalogue that is a day old, so that a withdrawal arrives unasked.
pub fn refresh_catalogues(home: &Home) {
    if let Err(error) = packages::catalogues::refresh_old(home) {
        tracing::warn!(code = %error.code, why = error.message, "a catalogue was not refreshed");
    }
}

/// Finishes the recipe tasks that the instance's last run left, with no agent, so that its next finds the answers.
pub fn finish_tasks(home: &Home, instance: &Instance, child: &ChildHandle) {
    let name = instance.name.as_str();
    tracing::info!(instance = name, "tasks resumed");

    let on_stderr = |line: String| tracing::info!(instance = name, line = text::line(&line), "tasks said");
    match child.run(child::supervisor(home).args(["recipe", "resume", &instance.id]), drop, on_stderr) {
        Ok(true) => tracing::info!(instance = name, "tasks finished"),
        Ok(false) if child.was_signalled() => tracing::info!(instance = name, "tasks paused"),
        Ok(false) => tracing::warn!(instance = name, "tasks did not finish"),
        Err(error) => tracing::warn!(instance = name, why = error.message, "tasks did not start"),
    }
}
