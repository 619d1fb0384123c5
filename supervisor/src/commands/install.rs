//! `install`.

use aumos_fund::DEFAULT_PORTFOLIO;
use aumos_home::packages::{self, InstallRequest, settings};
use aumos_home::{Home, Result};
use serde_json::json;

use super::credential;
use crate::flags::{PackageFlags, SettingsFlags};
use crate::output::Format;
use crate::{prompt, show};

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    package: PackageFlags,
    /// The instance's name [default: the package's id]
    #[arg(long = "as", value_name = "INSTANCE")]
    name: Option<String>,
    /// The portfolio that it judges. `default` is a paper portfolio, made on first use
    #[arg(long, value_name = "ID", default_value = DEFAULT_PORTFOLIO)]
    portfolio: String,
    /// Which of the package's managers, if it has several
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

impl Install {
    pub fn run(self, home: &Home) -> Result {
        let Self { package, name, portfolio, manager, yes, settings, format } = self;
        let fund = home.open_fund()?;
        let request = InstallRequest { name, portfolio: Some(portfolio), manager, settings: settings.settings() };
        let install = packages::Install::prepare(home, &fund, &package.named(), request)?;

        let what = format!("{} {}", install.sheet.package.id, install.sheet.package.version);
        let settings = show::consent::rows(&settings::describe(&install.instance, &install.sheet.access.controls));
        let screen = format!("{}\nIt will be installed as:\n{settings}", show::consent::sheet(&install.sheet));
        prompt::consent(&screen, &format!("Install {what}?"), yes, format)?;

        let (instance, sheet) = install.commit(home, &fund)?;
        credential::ask_for_missing(home, &instance)?;
        format.print(&json!({ "instance": instance, "notices": sheet.notices }), || {
            let (name, origin) = (&instance.name, sheet.origin.label());
            format!("\nInstalled {what} ({origin}) as {name}. Run it with: aumos-supervisor run {name}")
        })
    }
}
