//! The policies in force, and the commands that show, explain, check and try them.

mod confined;
mod explain;
pub mod selftest;

use std::path::{Path, PathBuf};

use aumos_home::output::Format;
use aumos_home::policy::{self, load};
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::{Direction, Policy, Profile, WEB_ONLY};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};

pub use self::confined::Confined;

const STRICTER: &str = "web-only";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print the policies in force, with the reason for each grant
    ///
    /// `web-only` is an optional, stricter policy for the agent. To use it, save it as policies/agent.toml in the state
    /// directory.
    Show {
        /// One policy [default: the three in force]
        #[arg(value_parser = ["agent", "server", "recipe", STRICTER])]
        name: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Print what a run of an instance may do, or say whether it may read or write a path, and why
    Explain(explain::Args),
    /// Validate an override and show what it widens. With no FILE, check those in the state directory
    Check {
        /// A policy that is not installed yet
        file: Option<PathBuf>,
        /// The policy that FILE would replace [default: the one that it is named for, or agent]
        #[arg(long, value_parser = profile(), requires = "file")]
        profile: Option<Profile>,
        #[command(flatten)]
        format: Format,
    },
    /// Try each promise on this machine, under each policy, beside a control that is not confined
    Selftest {
        #[command(flatten)]
        format: Format,
    },
}

fn profile() -> impl TypedValueParser<Value = Profile> {
    PossibleValuesParser::new(Profile::ALL.map(Profile::name))
        .map(|name| Profile::named(&name).unwrap_or(Profile::Agent))
}

impl Command {
    pub fn run(self) -> Result {
        let home = aumos_home::process::home()?;
        match self {
            Self::Show { name, format } => show(&home, name.as_deref(), format),
            Self::Explain(args) => args.run(&home),
            Self::Check { file, profile, format } => check(&home, file.as_deref(), profile, format),
            Self::Selftest { format } => selftest::command(&home, format),
        }
    }
}

fn show(home: &Home, name: Option<&str>, format: Format) -> Result {
    let (mut entries, mut texts) = (Vec::new(), Vec::new());
    let mut add = |name: &str, source: &str, policy: Policy, text: String| {
        texts.push(format!("# The {name} policy: {source}, {}\n{text}", policy.hash()));
        entries.push(json!({"name": name, "source": source, "hash": policy.hash(), "policy": policy}));
    };
    if name == Some(STRICTER) {
        add(
            STRICTER,
            "optional",
            Policy::parse(WEB_ONLY).map_err(|error| Error::new(Code::BadPolicy, error))?,
            WEB_ONLY.into(),
        );
    }
    for profile in Profile::ALL.into_iter().filter(|profile| name.is_none_or(|name| name == profile.name())) {
        let policy = load(home, profile)?;
        match policy::override_of(home, profile)? {
            Some(path) => {
                add(profile.name(), &aumos_amp::text::line(&path.to_string_lossy()), policy.clone(), policy.to_toml())
            }
            None => add(profile.name(), "built in", policy, profile.built_in_text().into()),
        }
    }
    format.print(&entries, || texts.join("\n"))
}

fn check(home: &Home, file: Option<&Path>, profile: Option<Profile>, format: Format) -> Result {
    let mut checked = Vec::new();
    if let Some(file) = file {
        let named_for = file.file_stem().and_then(|stem| Profile::named(stem.to_str()?));
        checked.push((file.to_path_buf(), profile.or(named_for).unwrap_or(Profile::Agent), policy::read(file)?));
    } else {
        for profile in Profile::ALL {
            if let Some(path) = policy::override_of(home, profile)? {
                checked.push((path.clone(), profile, policy::read_trusted(&path)?));
            }
        }
    }
    let (mut entries, mut lines) = (Vec::<Value>::new(), Vec::new());
    for (path, profile, policy) in checked {
        let changes = policy.changes_from(&Policy::built_in(profile));
        let widenings = changes.iter().filter(|change| change.direction == Direction::Widens).count();
        let verdict = if widenings == 0 { "widens nothing".into() } else { format!("has {widenings} widenings") };
        lines.push(format!(
            "{} is valid, and {verdict} beside the built-in {} policy.",
            path.display(),
            profile.name()
        ));
        lines.extend(changes.iter().map(|change| {
            format!(
                "  {} {}",
                if change.direction == Direction::Widens { "WIDENS " } else { "narrows" },
                aumos_amp::text::line(&change.what)
            )
        }));
        entries.push(
            json!({"file": path.to_string_lossy(), "profile": profile, "hash": policy.hash(), "changes": changes}),
        );
    }
    if lines.is_empty() {
        lines.push(format!(
            "The built-in policies are in force. An override would be {}.",
            policy::override_path(home, Profile::Agent).display()
        ));
    }
    format.print(&entries, || lines.join("\n"))
}
