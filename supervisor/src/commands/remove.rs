//! `remove`.

use aumos_home::{Home, Result, packages};
use serde_json::json;

use crate::output::Format;
use crate::prompt;

#[derive(clap::Args)]
pub struct Remove {
    /// Its name, as `list` shows it
    instance: String,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: Format,
}

impl Remove {
    pub fn run(self, home: &Home) -> Result {
        let fund = home.open_fund()?;
        let instance = fund.instance(&self.instance)?;
        if !self.yes && prompt::has_terminal() {
            prompt::confirm(&format!("Delete {}, with its folder and credentials?", instance.name))?;
        }

        packages::remove(home, &fund, &instance)?;
        let removed = json!({ "removed": { "name": instance.name, "id": instance.id } });
        self.format.print(&removed, || format!("Removed {}. Its runs and judgements stay on record.", instance.name))
    }
}
