//! `doctor`.

use aumos_checks::doctor::{self, Examination};
use aumos_home::Result;
use serde_json::json;

use crate::output::Format;
use crate::show::progress::Progress;
use crate::{process, show};

#[derive(clap::Args)]
pub struct Args {
    /// Also have each CLI that is logged in make one small request to its model, confined and through the vendor proxy
    #[arg(long)]
    live: bool,
    /// Hand one of your environment variables to that CLI, such as a base URL
    #[arg(long, value_name = "NAME", requires = "live")]
    pass_env: Vec<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result {
        let mut examination = doctor::examine(process::home());
        if self.live && examination.failure.is_none() {
            let home = process::home()?;
            examination.ask_models(&home, &mut |request| {
                super::run::carry_out(&home, request.pass_env(&self.pass_env), Progress::Silent)
            });
        }

        let Examination { checks, failure, .. } = examination;
        let result = json!({"schema": 1, "ok": failure.is_none(), "checks": checks});
        self.format.print(&result, || show::checks::doctor(&checks))?;
        failure.map_or(Ok(()), Err)
    }
}
