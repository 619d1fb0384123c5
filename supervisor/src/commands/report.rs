//! `report`.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use aumos_home::{Error, Home, Result};
use serde_json::json;

use crate::output::{self, Format};
use crate::show;

#[derive(clap::Args)]
pub struct Command {
    /// Where to write the page, or - for stdout
    #[arg(long, value_name = "FILE", default_value = "aumos-report.html")]
    out: PathBuf,
    /// How long after each judgement it is scored
    #[arg(long, value_name = "DAYS", default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..=3650))]
    horizon_days: u16,
    /// How many of the newest runs to show
    #[arg(long, value_name = "N", default_value_t = 50)]
    runs: usize,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let fund = home.open_fund()?;
        aumos_run::recover(home, &fund)?;
        let (tracks, orders) = (fund.forward_record(self.horizon_days)?, fund.orders(false)?);
        let page = show::report::page(home, &fund, &tracks, &orders, self.horizon_days, self.runs)?;
        if self.out.as_os_str() == "-" {
            return output::text(&page);
        }

        // It shows holdings, so a new file is the operator's alone.
        let path = self.out.to_string_lossy();
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&self.out);
        file.and_then(|mut file| file.write_all(page.as_bytes())).map_err(Error::io(format!("write {path}")))?;

        let figures =
            json!({"path": path, "horizonDays": self.horizon_days, "forwardRecord": tracks, "orders": orders});
        self.format.print(&figures, || format!("Wrote {path}"))
    }
}
