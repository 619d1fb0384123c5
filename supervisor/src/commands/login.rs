//! `login`: a vendor token for runs to use in place of the CLI's own login.

use aumos_amp::manifest::Vendor;
use aumos_home::Result;
use aumos_runtimes::login;

use crate::{output, process, prompt};

#[derive(clap::Args)]
pub struct Args {
    /// claude or codex
    vendor: Vendor,
    /// Forget the stored token, and use the CLI's own login again
    #[arg(long)]
    forget: bool,
}

impl Args {
    pub fn run(self) -> Result {
        let (home, vendor) = (process::home()?, self.vendor);
        if self.forget {
            login::forget_token(&home, vendor)?;
            return output::text(&format!("Runs on {vendor} now use its own login."));
        }

        let what = match vendor {
            Vendor::Claude => "the token from `claude setup-token`, or an API key",
            Vendor::Codex => "the OpenAI API key",
        };
        login::set_token(&home, vendor, &prompt::secret(what)?)?;
        output::text(&format!("Runs on {vendor} now use this token."))
    }
}
