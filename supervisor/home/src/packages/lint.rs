//! `lint`.

use std::path::Path;

use aumos_amp::lint::{Finding, Severity};
use serde_json::json;

use super::origin::{AUTHORED, DOWNLOADED};
use super::resolve::{self, Named};
use crate::output::Format;
use crate::{Code, Error, Result};

#[derive(clap::Args)]
pub struct Lint {
    #[command(flatten)]
    named: Named,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    format: Format,
}

impl Lint {
    pub fn run(self) -> Result {
        let (findings, origin) = if self.named.is_id() {
            let home = crate::process::home()?;
            (self.named.row(&home)?.lint(&resolve::store(&home)?)?, DOWNLOADED)
        } else {
            (lint_directory(self.named.package.as_ref())?, AUTHORED)
        };
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let passed = errors == 0 && (warnings == 0 || !self.strict);
        let counted = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        let name = aumos_amp::text::line(&self.named.package);
        self.format.print(
            &json!({ "ok": passed, "errors": errors, "warnings": warnings, "findings": findings }),
            || {
                let lines: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
                format!("{lines}{name} ({origin}): {}, {}", counted(errors, "error"), counted(warnings, "warning"))
            },
        )?;
        if passed { Ok(()) } else { Err(Error::new(Code::LintFailed, format!("{name} does not pass lint"))) }
    }
}

fn lint_directory(directory: &Path) -> Result<Vec<Finding>> {
    let real = directory.canonicalize().unwrap_or_default();
    Ok(aumos_package::lint(directory, real.file_name().map(|name| name.to_string_lossy()).as_deref())?)
}
