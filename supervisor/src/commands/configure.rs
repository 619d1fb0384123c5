//! `configure`.

use aumos_home::packages::{self, Configured, Origin, Row, settings};
use aumos_home::{Home, Result};

use crate::flags::SettingsFlags;
use crate::output::Format;
use crate::show::consent::rows;

#[derive(clap::Args)]
pub struct Configure {
    /// Its name, as `list` shows it
    #[arg(required_unless_present = "all")]
    instance: Option<String>,
    /// Set the network, token, budgets or wakes of every instance, and the defaults for new ones
    #[arg(long, conflicts_with_all = ["instance", "portfolio"])]
    all: bool,
    /// Move it to this portfolio. Its waiting orders and its plans lapse
    #[arg(long, value_name = "ID")]
    portfolio: Option<String>,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    format: Format,
}

impl Configure {
    pub fn run(self, home: &Home) -> Result {
        let (fund, changes) = (home.open_fund()?, self.settings.settings());
        let Some(name) = &self.instance else {
            let all = packages::configure_all(home, &fund, &changes)?;
            let each = all.instances.iter().map(|one| (one.instance.name.as_str(), &one.controls));
            let shown = each.chain([("New instances", &all.defaults)]);
            let shown =
                shown.map(|(whose, controls)| format!("{whose}:\n{}", rows(&settings::describe_controls(controls))));
            return self.format.print(&all, || shown.collect::<Vec<_>>().join("\n"));
        };

        let configured = packages::configure(home, &fund, name, &changes, self.portfolio.as_deref())?;
        let Configured { instance, controls, .. } = &configured;
        let mut shown = vec![
            Row::new("Package", format!("{} {}", instance.package.id, instance.package.version)),
            Row::new("Origin", Origin::of(&instance.package)?.to_string()),
        ];
        shown.extend(settings::describe(instance, controls));
        self.format.print(&configured, || rows(&shown))
    }
}
