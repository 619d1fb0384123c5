//! `lint`.

use aumos_amp::lint::Severity;
use aumos_home::packages::{AUTHORED, DOWNLOADED};
use aumos_home::{Code, Error, Result};
use serde_json::json;

use crate::flags::PackageFlags;
use crate::output::Format;

#[derive(clap::Args)]
pub struct Lint {
    #[command(flatten)]
    package: PackageFlags,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    format: Format,
}

impl Lint {
    pub fn run(self) -> Result {
        let named = self.package.named();
        let findings = named.lint(crate::process::home)?;
        let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
        let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
        let passed = errors == 0 && (warnings == 0 || !self.strict);

        let name = aumos_amp::text::line(&self.package.package);
        let origin = if named.directory().is_some() { AUTHORED } else { DOWNLOADED };
        let counted = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        let report = json!({ "ok": passed, "errors": errors, "warnings": warnings, "findings": findings });
        self.format.print(&report, || {
            let lines: String = findings.iter().map(|finding| format!("{finding}\n")).collect();
            format!("{lines}{name} ({origin}): {}, {}", counted(errors, "error"), counted(warnings, "warning"))
        })?;
        if passed { Ok(()) } else { Err(Error::new(Code::LintFailed, format!("{name} does not pass lint"))) }
    }
}
