//! The service's work beside runs. Each chore may wait on a network, a disk or another program, so none is done on
//! the loop's own thread.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_amp::text;
use aumos_fund::{Fund, Instance};
use aumos_home::backup::{self, Schedule};
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Home, packages, prune};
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

/// Removes the transcripts and logs of runs that ended more than `days` ago.
pub fn prune_transcripts(home: &Home, fund: &Fund, days: u16) {
    match prune::prune_run_files(home, fund, Duration::from_secs(u64::from(days) * 24 * 3600)) {
        Ok(freed) if freed.count == 0 => {}
        Ok(freed) => tracing::info!(files = freed.count, days, "old transcripts pruned"),
        Err(error) => tracing::warn!(why = error.message, "old transcripts were not pruned"),
    }
}

/// Makes a backup if one is due. A failure stands under "Needs you" until one succeeds.
pub fn back_up(home: &Home, schedule: &Schedule) {
    match backup::create_if_due(home, schedule) {
        Ok(None) => {}
        Ok(Some(made)) => {
            tracing::info!(file = %made.file.display(), bytes = made.bytes, "backup made");
            home.withdraw(NoticeKind::BackupFailed, None);
        }
        Err(error) => {
            tracing::error!(code = %error.code, why = error.message, "the backup failed");
            // The cause names a file that is dated, so only its kind goes into a notice that must not repeat.
            let message = format!("the scheduled backup failed ({}); the service's log has the cause", error.code);
            home.raise(Notice::new(NoticeKind::BackupFailed, message).detail("cause", &error.message));
        }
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
