//! `report`.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::thread::ScopedJoinHandle;

use aumos_fund::{Audit, Fund, OrderState, Record, Score, Track};
use aumos_home::{Error, Home, Result, stores};
use aumos_run::Comparison;
use aumos_service::Status;
use jiff::tz::TimeZone;
use serde_json::json;

use super::compare::Basis;
use crate::output::{self, Format};
use crate::show::report::Page;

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
    basis: Basis,
    #[command(flatten)]
    format: Format,
}

/// The parts of a report that read the whole history.
struct Figures {
    comparison: Comparison,
    scores: Vec<Score>,
    audit: Audit,
}

impl Command {
    pub fn run(self, home: &Home, fund: &Fund) -> Result {
        let attention = Status::of(home, fund, &TimeZone::system())?.attention;
        let Figures { comparison, scores, audit } = self.figures(home, fund)?;
        let orders = fund.orders(false)?;
        let handed_over = orders.iter().filter(|set| set.state == OrderState::HandedOver).cloned();
        let page = Page {
            attention,
            orders: fund.waiting_orders()?.into_iter().chain(handed_over).collect(),
            comparison,
            instances: fund.instances()?,
            horizon_days: self.horizon_days,
            records: Record::all(&scores),
            runs: fund.runs(None, self.runs)?,
            audit,
        };

        let html = page.html(home, fund)?;
        if self.out.as_os_str() == "-" {
            return output::text(&html);
        }

        // It shows holdings, so a new file is the operator's alone.
        let path = self.out.to_string_lossy();
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(&self.out);
        file.and_then(|mut file| file.write_all(html.as_bytes())).map_err(Error::io(format!("write {path}")))?;

        if !self.format.json {
            return output::text(&format!("Wrote {path}"));
        }
        output::json(&json!({
            "path": path, "horizonDays": self.horizon_days, "orders": orders,
            "comparison": page.comparison, "records": page.records, "forwardRecord": Track::all(scores),
        }))
    }

    /// They are worked out side by side, each on its own connection.
    fn figures(&self, home: &Home, fund: &Fund) -> Result<Figures> {
        std::thread::scope(|scope| {
            let scores = scope.spawn(|| -> Result<_> { Ok(home.open_fund()?.scores(self.horizon_days)?) });
            let audit = scope.spawn(|| stores::audit(home, None));
            Ok(Figures { comparison: self.basis.compare(fund, &[])?, scores: joined(scores)?, audit: joined(audit)? })
        })
    }
}

fn joined<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause))
}
