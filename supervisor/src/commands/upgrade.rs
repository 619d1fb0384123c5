//! `upgrade`.

use aumos_home::packages::{self, UpgradeRequest, UpgradeResult, settings};
use aumos_home::{Home, Result};

use super::credential;
use crate::flags::SettingsFlags;
use crate::output::Format;
use crate::{prompt, show};

#[derive(clap::Args)]
pub struct Upgrade {
    /// Its name, as `list` shows it
    instance: String,
    /// Take it from this directory or catalogue id [default: where it was installed from]
    #[arg(long, value_name = "PACKAGE")]
    from: Option<String>,
    /// Go back to the version that it ran before its last upgrade. You are asked only if that widens its access
    #[arg(long, conflicts_with = "from")]
    rollback: bool,
    /// Upgrade without asking if its access does not widen, and fail if it does. A changed hook, server or executable
    /// counts
    #[arg(long)]
    no_new_access: bool,
    /// Accept a version lower than the installed one
    #[arg(long)]
    allow_downgrade: bool,
    /// The manager to go on with, if the package no longer has the present one
    #[arg(long, value_name = "ID")]
    manager: Option<String>,
    /// Agree without being asked
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    format: Format,
}

impl Upgrade {
    pub fn run(self, home: &Home) -> Result {
        let Self { instance, from, rollback, no_new_access, allow_downgrade, manager, yes, settings, format } = self;
        let fund = home.open_fund()?;
        let request =
            UpgradeRequest { from, rollback, no_new_access, allow_downgrade, manager, settings: settings.settings() };
        let upgrade = packages::Upgrade::prepare(home, &fund, &instance, &request)?;

        let (name, origin) = (upgrade.old.name.clone(), upgrade.sheet.origin.label());
        let what = format!("{} {}", upgrade.new.package.id, upgrade.new.package.version);
        if upgrade.needs_consent() {
            let (sheet, since) = (&upgrade.sheet, &upgrade.old.package.version);
            let settings = show::consent::rows(&settings::describe(&upgrade.new, &sheet.access.controls));
            let screen = [
                show::consent::widening(&upgrade.changes, since),
                show::consent::sheet(sheet),
                format!("It will run as:\n{settings}"),
                show::consent::changes(&upgrade.changes, since),
            ];
            prompt::consent(&screen.join("\n"), &format!("Move {name} to {what}?"), yes, format)?;
        }

        let upgraded = upgrade.commit(home, &fund)?;
        credential::ask_for_missing(home, &upgraded.instance)?;
        let said = match upgraded.result {
            UpgradeResult::Current => "is up to date, at",
            UpgradeResult::Restored => "has been restored to",
            _ => "now runs",
        };
        format.print(&upgraded, || format!("{name} {said} {what} ({origin})."))
    }
}
