//! `conformance`.

use std::path::PathBuf;

use aumos_checks::conformance::Suite;
use aumos_home::{Code, Error, Home, Result};
use serde_json::json;

use super::run::carry_out;
use crate::flags::{PackageFlags, SettingsFlags};
use crate::output::{self, Format};
use crate::prompt;
use crate::show::{self, progress::Progress};

#[derive(clap::Args)]
pub struct Conformance {
    #[command(flatten)]
    package: PackageFlags,
    /// Which of the package's managers, if it has several
    #[arg(long, value_name = "ID")]
    manager: Option<String>,
    /// Run nothing, and judge the CASE.response.json files in this directory
    #[arg(long, value_name = "DIR", conflicts_with_all = ["record", "invocations", "command", "Settings"])]
    responses: Option<PathBuf>,
    /// Keep each invocation and response in this directory, for --responses
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Run nothing, and write the seven invocations into this directory, for another implementation to answer
    #[arg(long, value_name = "DIR", conflicts_with_all = ["record", "command", "Settings"])]
    invocations: Option<PathBuf>,
    #[command(flatten)]
    settings: SettingsFlags,
    /// Serve a catalogue's package your data sources and broker logins without being asked
    #[arg(long, short)]
    yes: bool,
    /// Hand one of your environment variables to the agent
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
    #[command(flatten)]
    format: Format,
    /// Start this in the vendor CLI's place, under the same confinement
    #[arg(last = true)]
    command: Vec<String>,
}

impl Conformance {
    pub fn run(self, home: &Home) -> Result {
        let mut suite = Suite::for_package(home, &self.package.named(), self.manager.as_deref())?;
        if let Some(folder) = &self.invocations {
            let files = suite.write_invocations(folder)?;
            let lines = || files.iter().map(|file| format!("{}\n", file.display())).collect();
            return self.format.print(&json!({ "invocations": files }), lines);
        }

        if self.responses.is_none() {
            self.settle_data(home, &mut suite)?;
        }
        match &self.responses {
            Some(folder) => suite.read_responses(folder)?,
            None => suite.run(home, &self.settings.settings(), self.record.as_deref(), |turn, request| {
                let runtime = if self.command.is_empty() { &turn.instance.runtime } else { "your command" };
                output::note(&format!("{} of {}: {}, on {runtime}", turn.number, turn.total, turn.name));
                carry_out(home, request.pass_env(&self.pass_env).command(&self.command), Progress::Silent)
            })?,
        }

        let found = suite.judge();
        self.format.print(&found, || show::checks::conformance(&found))?;
        let id = found.package.id.as_str().unwrap_or("?");
        let failed = match found.total - found.passed {
            0 => "lint".into(),
            count => format!("{count} of the checks"),
        };
        let message = format!("{} fails {failed}", aumos_amp::text::line(id));
        if found.conformant { Ok(()) } else { Err(Error::new(Code::NotConformant, message)) }
    }

    /// Names the sources and logins that the runs would use, and asks before a catalogue's package gets them.
    fn settle_data(&self, home: &Home, suite: &mut Suite) -> Result {
        let Some(wanted) = suite.wanted_data(home) else { return Ok(()) };
        let agrees = || Ok::<_, Error>(prompt::has_terminal() && prompt::agrees(&format!("Serve it {wanted}?"))?);
        if suite.serves_data() || self.yes || agrees()? {
            suite.serve_data();
            output::note(&format!("It is served {wanted}."));
        } else {
            output::note(&format!("It is not served {wanted}; give --yes to agree to that."));
        }
        Ok(())
    }
}
