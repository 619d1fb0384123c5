//! The command line. It is small enough that root need not run a parser library.

use std::ffi::OsString;
use std::ops::RangeInclusive;

use crate::error::{Error, Result};

const HELP: &str = "\
Makes and removes what aumos-supervisor needs from root: run accounts, the launcher and the service.

Usage: aumos-setup install [--operator USER] [--accounts N] [--first-id ID] [--service] [--dry-run]
       aumos-setup uninstall [--dry-run]

install is safe to repeat. uninstall removes all that install made, for every operator, and no user data.

Options:
      --operator USER  The user who will run managers [default: the one who called sudo]
      --accounts N     How many run accounts that user has, from 1 to 256 [default: as now, or 16]
      --first-id ID    Where to start looking for free user and group ids [default: 60706]
      --service        Also install and start `aumos-supervisor serve` for that user, with systemd or launchd
      --dry-run        Print every change, and make none
  -h, --help           Print help
  -V, --version        Print version";

/// The command line, parsed.
pub struct Arguments {
    pub action: Action,
    pub dry_run: bool,
}

/// What setup is asked to do.
pub enum Action {
    Install(Request),
    Uninstall,
    Print(&'static str),
}

/// The flags of `install`.
#[derive(Default)]
pub struct Request {
    pub operator: Option<String>,
    pub accounts: Option<u32>,
    pub first_id: Option<u32>,
    pub service: bool,
}

impl Arguments {
    pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Self> {
        let words: Vec<String> = words.map(|word| word.to_string_lossy().into_owned()).collect();
        let print = |text| Ok(Self { action: Action::Print(text), dry_run: false });
        if words.iter().any(|word| word == "-h" || word == "--help") {
            return print(HELP);
        }
        let mut words = words.iter().map(String::as_str);
        let mut action = match words.next() {
            Some("install") => Action::Install(Request::default()),
            Some("uninstall") => Action::Uninstall,
            Some("help") => return print(HELP),
            Some("-V" | "--version") => return print(concat!("aumos-setup ", env!("CARGO_PKG_VERSION"))),
            Some(other) => return Err(Error::Usage(format!("{other:?} is neither `install` nor `uninstall`"))),
            None => return Err(Error::Usage("say `install` or `uninstall`".into())),
        };
        let mut dry_run = false;
        while let Some(word) = words.next() {
            let (option, attached) = word.split_once('=').map_or((word, None), |(option, value)| (option, Some(value)));
            let mut value =
                || attached.or_else(|| words.next()).ok_or_else(|| Error::Usage(format!("{option} needs a value")));
            match (option, &mut action) {
                ("--dry-run", _) if attached.is_none() => dry_run = true,
                ("--service", Action::Install(request)) if attached.is_none() => request.service = true,
                ("--operator", Action::Install(request)) => request.operator = Some(value()?.into()),
                ("--accounts", Action::Install(request)) => request.accounts = Some(number(option, value()?, 1..=256)?),
                // Some programs take an id for a signed number, so the upper half is avoided.
                ("--first-id", Action::Install(request)) => {
                    request.first_id = Some(number(option, value()?, 100..=2_000_000_000)?);
                }
                _ => return Err(Error::Usage(format!("{word:?} is not an option of this command"))),
            }
        }
        Ok(Self { action, dry_run })
    }
}

fn number(option: &str, text: &str, allowed: RangeInclusive<u32>) -> Result<u32> {
    text.parse().ok().filter(|number| allowed.contains(number)).ok_or_else(|| {
        Error::Usage(format!("{option} takes a number from {} to {}, not {text:?}", allowed.start(), allowed.end()))
    })
}
