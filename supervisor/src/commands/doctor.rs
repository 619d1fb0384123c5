//! `doctor`.

use aumos_checks::doctor::{self, Examination};
use aumos_home::Result;
use serde_json::json;

use crate::output::Format;
use crate::show;

pub fn run(format: Format) -> Result {
    let Examination { checks, failure, .. } = doctor::examine(crate::process::home());
    format.print(&json!({"schema": 1, "ok": failure.is_none(), "checks": checks}), || show::checks::doctor(&checks))?;
    failure.map_or(Ok(()), Err)
}
