//! `journal verify` and `journal export`.

use std::io::{BufWriter, ErrorKind, IsTerminal};

use aumos_fund::{Fund, FundError};
use aumos_home::{Code, Error, Result};
use serde_json::json;

use crate::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Recompute every hash, and name the first bad entry
    Verify {
        /// A hash that you kept elsewhere; fail unless the journal still leads through it
        #[arg(long, value_name = "HASH", value_parser = hash)]
        expect_head: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Print every entry with its hash, as JSON lines
    Export {
        /// Accepted for symmetry: an export is always JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::Verify { expect_head, format } => verify(fund, expect_head.as_deref(), format),
            Self::Export { .. } => export(fund),
        }
    }
}

/// Reads a SHA-256 as it may have been pasted.
pub(super) fn hash(typed: &str) -> std::result::Result<String, &'static str> {
    let typed = typed.trim().to_ascii_lowercase();
    let digits = typed.strip_prefix("sha256:").unwrap_or(&typed);
    let sound = digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    sound.then(|| digits.into()).ok_or("a hash is 64 hexadecimal digits")
}

fn verify(fund: &Fund, expected: Option<&str>, format: Format) -> Result {
    let found = fund.verify_journal(expected)?;
    if format.json {
        let mut report = json!(found);
        report["ok"] = found.fault.is_none().into();
        output::json(&report)?;
    } else if found.fault.is_none() {
        let pinned = found.expected_at.map(|seq| format!("\nThe expected hash is that of entry {seq}."));
        let (count, hash) = (found.head.seq, &found.head.hash);
        output::text(&format!("The journal is sound. Entries: {count}. Head: {hash}{}", pinned.unwrap_or_default()))?;
    }
    found.fault.map_or(Ok(()), |fault| Err(Error::new(Code::JournalBroken, fault)))
}

fn export(fund: &Fund) -> Result {
    let stdout = std::io::stdout();
    if stdout.is_terminal() {
        // Canonical JSON leaves some control characters as they are, and a terminal might act on them.
        let mut bytes = Vec::new();
        fund.export_journal(&mut bytes)?;
        return output::text(&String::from_utf8_lossy(&bytes));
    }
    match fund.export_journal(&mut BufWriter::with_capacity(1 << 16, stdout.lock())) {
        Err(FundError::Export(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(FundError::Export(error)) => Err(Error::io("write the export")(error)),
        done => Ok(done?),
    }
}
