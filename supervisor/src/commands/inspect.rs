//! `inspect`.

use aumos_home::packages::Sheet;
use aumos_home::packages::settings::parse_language;
use aumos_home::{Home, Result};

use crate::flags::PackageFlags;
use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    package: PackageFlags,
    /// Take PACKAGE as the name of an instance, and show the copy that it runs
    #[arg(long, conflicts_with = "catalogue")]
    installed: bool,
    /// Show the README and descriptions in this language, where the package has it [default: the terminal's]
    #[arg(long, value_name = "TAG", value_parser = parse_language)]
    language: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Inspect {
    pub fn run(self, home: &Home) -> Result {
        let language = self.language.as_deref();
        let sheet = if self.installed {
            let fund = home.open_fund()?;
            Sheet::of_installed(home, &fund, &fund.instance(&self.package.package)?, language)?
        } else {
            Sheet::of_named(home, &self.package.named(), language)?
        };
        self.format.print(&sheet, || show::consent::sheet(&sheet))
    }
}
