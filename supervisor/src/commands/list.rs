//! `list`.

use aumos_home::packages::{self, Listed};
use aumos_home::{Home, Result};

use crate::output::Format;

pub fn run(home: &Home, format: Format) -> Result {
    let listed = packages::list(home, &home.open_fund()?)?;
    let row = |listed: &Listed| {
        let Listed { instance, origin, state, .. } = listed.clone();
        let package = format!("{} {}", instance.package.id, instance.package.version);
        [instance.name, package, origin.label().into(), instance.portfolio, instance.runtime, state.to_string()]
    };
    format.print(&listed, || {
        if listed.is_empty() {
            return "Nothing is installed. Start with `aumos-supervisor catalogue search` or `aumos-supervisor new NAME`.".into();
        }
        crate::show::table(["INSTANCE", "PACKAGE", "ORIGIN", "PORTFOLIO", "RUNTIME", "STATE"], listed.iter().map(row))
    })
}
