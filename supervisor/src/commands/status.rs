//! `status`, `pause` and `resume`.

use aumos_home::{Home, Result};
use aumos_service::Status;
use jiff::tz::TimeZone;

use crate::output::{self, Format};
use crate::show;

pub fn status(home: &Home, format: Format) -> Result {
    let fund = home.open_fund()?;
    // Filling may ask a broker for prices, so it is tried only where the investor would be told that it is late.
    if !fund.overdue_standing_orders()?.is_empty() {
        super::portfolio_copy::fill_standing_orders(&fund);
    }

    let status = Status::of(home, &fund, &TimeZone::system())?;
    format.print(&status, || show::status::status(&status))
}

pub fn pause(home: &Home, instance: &str) -> Result {
    let name = aumos_service::pause(home, instance)?.name;
    output::text(&format!("{name} is paused; `aumos-supervisor resume {name}` undoes that."))
}

pub fn resume(home: &Home, instance: &str) -> Result {
    let name = aumos_service::resume(home, instance)?.name;
    output::text(&format!("{name} is resumed; `aumos-supervisor status` shows its next wake."))
}
