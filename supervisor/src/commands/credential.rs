//! `credential`, and asking for credentials after an install.

use aumos_amp::text;
use aumos_fund::Instance;
use aumos_home::{Home, Result, credentials};

use crate::{output, prompt};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a credential for a package's own MCP server. The value comes from stdin or a hidden prompt
    Set {
        /// The installed manager
        instance: String,
        /// The credential, as its manifest names it
        name: String,
    },
}

impl Command {
    pub fn run(self) -> Result {
        let Self::Set { instance, name } = self;
        let home = crate::process::home()?;
        let instance = home.open_fund()?.instance(&instance)?;
        credentials::set(&home, &instance, &name, || prompt::secret(&name))?;
        output::text(&format!("Stored {name} for {}.", instance.name))
    }
}

/// Asks a person for each credential that is not stored yet. With no terminal, it says how to store them.
pub fn ask_for_missing(home: &Home, instance: &Instance) -> Result {
    for credential in credentials::missing(home, instance)? {
        let (owner, name) = (&instance.name, &credential.name);
        if prompt::has_terminal() {
            let purpose = credential.description.map(|why| format!(" ({})", text::line(&why))).unwrap_or_default();
            output::note(&format!("{owner} needs the credential {name}{purpose}. Leave it empty to set it later."));
            match prompt::secret(name) {
                Ok(value) => {
                    credentials::set(home, instance, name, || Ok(value))?;
                    continue;
                }
                Err(refused) => output::note(&refused.message),
            }
        }
        output::note(&format!("Before its first run: aumos-supervisor credential set {owner} {name}"));
    }
    Ok(())
}
