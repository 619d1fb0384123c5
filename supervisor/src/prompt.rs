//! Asking the person at the terminal.

use std::io::{IsTerminal, Write};

use aumos_amp::text;
use aumos_home::{Code, Error, Result, credentials};
use aumos_vault::SecretString;

use crate::output::{self, Format};

/// Whether there is a person to ask.
pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal()
}

/// Shows `screen`, and goes on only with `--yes` or a yes from a terminal.
pub fn consent(screen: &str, question: &str, yes: bool, format: Format) -> Result {
    match (format.json, yes) {
        (false, _) => output::text(screen)?,
        (true, false) => output::note(screen),
        (true, true) => {}
    }
    if !yes && !has_terminal() {
        let message = "there is no terminal to ask on, so nothing was changed; give --yes to agree";
        return Err(Error::new(Code::ConsentNeeded, message));
    }
    if yes { Ok(()) } else { confirm(question) }
}

/// Fails unless `question` is answered with a yes.
pub fn confirm(question: &str) -> Result {
    if agrees(question)? { Ok(()) } else { Err(Error::new(Code::Declined, "declined, so nothing was changed")) }
}

/// Whether `question` is answered with a yes.
pub fn agrees(question: &str) -> Result<bool> {
    let mut answer = String::new();
    let asked = write!(std::io::stderr(), "\n{} [y/N] ", text::line(question));
    asked.and_then(|()| std::io::stdin().read_line(&mut answer)).map_err(Error::io("ask on the terminal"))?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

/// Reads the secret `what` from a hidden prompt, or from stdin.
pub fn secret(what: &str) -> Result<SecretString> {
    if !has_terminal() {
        return credentials::read_secret(what, std::io::stdin());
    }
    let typed = rpassword::prompt_password(format!("{} (hidden): ", text::line(what)));
    credentials::check_secret(what, &typed.map_err(Error::io(format!("read {what}")))?)
}
