//! `journal verify`, `repair`, `key` and `export`.

use std::io::{BufReader, BufWriter, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};

use aumos_fund::{Audit, Fund, FundError, OnLoss, TextEncoding};
use aumos_home::{Code, Error, Home, Result, signing, stores};
use serde_json::json;

use crate::output::{self, Format};
use crate::process::{self, home};
use crate::show;

const LARGEST_KEY_FILE: u64 = 16 << 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Recompute every hash, check the tables against the entries, and name what is wrong
    Verify {
        /// A hash that you kept elsewhere; fail unless the journal still leads through it
        #[arg(long, value_name = "HASH", value_parser = hash)]
        expect_head: Option<String>,
        /// Check this export, or stdin for -, in place of your own fund
        #[arg(long, value_name = "EXPORT")]
        file: Option<PathBuf>,
        /// The public key that must have signed all of the export: the line that `journal key` prints, or a file of it
        #[arg(long, value_name = "PUBLIC-KEY", requires = "file")]
        key: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Rebuild mandates, holdings, orders, plans and instances from the journal, after keeping a copy
    Repair {
        /// Where something is gone for good and you have no backup, go on from what is left. The journal says so
        #[arg(long)]
        accept_loss: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print the public half of the key that signs the journal. The first call makes the key
    Key(Format),
    /// Print every entry with its hash, as JSON lines. Once there is a key, the last is a signed checkpoint
    Export {
        /// Accepted for symmetry: an export is always JSON
        #[arg(long)]
        json: bool,
    },
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Verify { expect_head, file: None, format, .. } => {
                report("journal", &stores::audit(&home()?, expect_head.as_deref())?, format)
            }
            Self::Verify { expect_head, file: Some(file), key, format } => {
                report("export", &verify_export(&file, key.as_deref(), expect_head.as_deref())?, format)
            }
            Self::Repair { accept_loss, format } => repair(&home()?, accept_loss, format),
            Self::Key(format) => key(&home()?, format),
            Self::Export { .. } => export(&home()?),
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

fn report(what: &str, audit: &Audit, format: Format) -> Result {
    let failure = stores::audit_failure(audit);
    if format.json {
        let mut report = json!(audit);
        report["ok"] = failure.is_none().into();
        // A report that is not ok always has a `fault`.
        if let (None, Some(first)) = (&audit.chain.fault, audit.damage.first()) {
            report["fault"] = json!(first);
        }
        output::json(&report)?;
    } else if failure.is_none() {
        output::text(&show::journal::sound(what, audit))?;
    }
    failure.map_or(Ok(()), Err)
}

fn verify_export(file: &Path, key: Option<&str>, expected: Option<&str>) -> Result<Audit> {
    let unreadable = |path: &Path, why: &dyn std::fmt::Display| {
        Error::new(Code::UnreadableFile, format!("cannot read {}: {why}", path.display()))
    };
    let key = match key {
        None => {
            output::note("note: without --key this shows only that the chain is whole, and not who wrote it");
            None
        }
        Some(typed) if typed.trim_start().starts_with("ssh-") && typed.contains(' ') => Some(typed.to_owned()),
        Some(path) => {
            let bytes =
                aumos_store::read_file(path, LARGEST_KEY_FILE).map_err(|error| unreadable(path.as_ref(), &error))?;
            Some(aumos_amp::json::decode(&bytes).map_err(|error| unreadable(path.as_ref(), &error))?.into_owned())
        }
    };

    let export = process::open_input(file).and_then(|bytes| aumos_fund::read_text(bytes, Some(TextEncoding::UTF_8)));
    let export = export.map_err(|error| unreadable(file, &error))?;
    aumos_fund::verify_export(BufReader::new(export), key.as_deref(), expected).map_err(|error| match error {
        FundError::Unreadable(why) => unreadable(file, &why),
        other => other.into(),
    })
}

fn repair(home: &Home, accept_loss: bool, format: Format) -> Result {
    let repair = Fund::repair(home.fund_path()?, if accept_loss { OnLoss::Accept } else { OnLoss::Refuse })?;
    format.print(&repair, || show::journal::repaired(&repair))?;
    repair.remaining.first().map_or(Ok(()), |remaining| Err(Error::new(Code::JournalBroken, remaining)))
}

fn key(home: &Home, format: Format) -> Result {
    let signed = signing::sign(home, &home.open_fund()?)?;
    format.print(&json!({"key": signed.key, "checkpoint": signed.checkpoint}), || signed.key.clone())
}

fn export(home: &Home) -> Result {
    let fund = home.open_fund()?;
    // A journal that cannot be signed, being damaged or on a full disk, must still get out.
    let signed = signing::sign_if_keyed(home, &fund);
    match &signed {
        Ok(None) if std::io::stderr().is_terminal() => {
            output::note("note: this export is not signed; after `aumos-supervisor journal key`, each one is");
        }
        Ok(_) => {}
        Err(error) => output::note(&format!("warning: this export is not signed: {error}")),
    }
    let last = signed.ok().flatten().map_or(i64::MAX, |checkpoint| checkpoint.seq);

    match fund.export_printable_journal(last, &mut BufWriter::with_capacity(1 << 16, std::io::stdout().lock())) {
        Err(FundError::Export(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        Err(FundError::Export(error)) => Err(Error::io("write the export")(error)),
        done => Ok(done?),
    }
}
