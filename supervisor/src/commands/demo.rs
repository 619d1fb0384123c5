//! `demo`: the bundled example manager, run for real on the reference runtime against a scratch fund.

use std::fs;
use std::path::Path;

use aumos_home::packages::Settings;
use aumos_home::{Code, Error, Result};
use aumos_run::{Book, Request, Scratch};

use crate::output::{self, Format};
use crate::show;
use crate::show::progress::Progress;

/// Each file of `examples/demo`: its path and its bytes.
const FILES: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/demo.rs"));

pub fn command(format: Format) -> Result {
    let home = crate::process::home()?;
    let scratch = Scratch::new(&home)?;
    let directory = scratch.home.folder("aumos-demo")?;
    unpack(&directory).map_err(Error::io(format!("write {}", directory.display())))?;
    let settings = Settings { runtime: Some("reference".into()), ..Settings::default() };
    let instance = scratch.install(&directory, &settings)?;

    let request = Request::new(instance.id).book(Book::Scratch(scratch.clone(), None));
    let report = super::run::carry_out(&home, request, Progress::ForPeople)?;
    if format.json {
        output::json(&report)?;
    }
    report.result()?;

    let journal = scratch.fund.verify_journal(None)?;
    if let Some(fault) = journal.fault {
        return Err(Error::new(Code::JournalBroken, fault));
    }
    if !format.json {
        output::text(&format!(
            "\n{}\nThe journal's {} entries were recomputed, and hold. Your own fund was not touched.\n\
             Next: `aumos-supervisor policy selftest` tries the sandbox, and `aumos-supervisor new NAME` starts a manager.",
            show::run::summary(&report, report.outcome.as_str()),
            journal.head.seq
        ))?;
    }
    Ok(())
}

fn unpack(directory: &Path) -> std::io::Result<()> {
    for (name, content) in FILES {
        let path = directory.join(name);
        fs::create_dir_all(path.parent().unwrap_or(directory))?;
        fs::write(path, content)?;
    }
    Ok(())
}
