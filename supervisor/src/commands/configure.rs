//! `configure`.

use aumos_home::packages::{self, Origin, Row, settings};
use aumos_home::{Home, Result};
use serde_json::json;

use crate::flags::SettingsFlags;
use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
pub struct Configure {
    /// Its name, as `list` shows it
    instance: String,
    #[command(flatten)]
    settings: SettingsFlags,
    #[command(flatten)]
    format: Format,
}

impl Configure {
    pub fn run(self, home: &Home) -> Result {
        let instance = packages::configure(home, &home.open_fund()?, &self.instance, &self.settings.settings())?;

        let package = &instance.package;
        let mut rows = vec![
            Row::new("Package", format!("{} {}", package.id, package.version)),
            Row::new("Origin", Origin::of(package)?.to_string()),
        ];
        rows.extend(settings::describe(&instance));
        self.format.print(&json!({ "instance": instance }), || show::consent::rows(&rows))
    }
}
