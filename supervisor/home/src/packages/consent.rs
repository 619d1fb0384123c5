//! Asking the investor.

use std::io::{IsTerminal, Write};

use aumos_package::Package;
use aumos_package::catalogue::Notice;

use super::origin::Origin;
use super::resolve::check_withdrawals;
use crate::output::{self, Format};
use crate::{Code, Error, Home, Result};

/// What should be known before agreeing to `package`. Fails if it may not be installed at all.
pub fn notices(home: &Home, package: &Package, origin: &Origin) -> Result<Vec<Notice>> {
    let manifest = &package.manifest;
    let mut notices = check_withdrawals(home, &manifest.id, &manifest.version, origin)?;
    notices.extend(crate::data::missing(home, manifest));
    Ok(notices)
}

/// Shows `screen`, and goes on only with `--yes` or a yes from a terminal.
pub fn obtain(screen: &str, question: &str, yes: bool, format: Format) -> Result {
    match (format.json, yes) {
        (false, _) => output::text(screen)?,
        (true, false) => output::note(screen),
        (true, true) => {}
    }
    if !yes && !std::io::stdin().is_terminal() {
        return Err(Error::new(
            Code::ConsentNeeded,
            "there is no terminal to ask on, so nothing was changed; give --yes to agree",
        ));
    }
    if yes { Ok(()) } else { ask(question) }
}

pub fn ask(question: &str) -> Result {
    let mut answer = String::new();
    let asked = write!(std::io::stderr(), "\n{} [y/N] ", aumos_amp::text::line(question));
    asked.and_then(|()| std::io::stdin().read_line(&mut answer)).map_err(Error::io("ask on the terminal"))?;
    let agreed = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    if agreed { Ok(()) } else { Err(Error::new(Code::Declined, "declined, so nothing was changed")) }
}
