//! Flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use aumos_home::packages::settings::{parse_language, parse_model, parse_timeout};
use aumos_home::packages::{Named, Settings};

/// The package that a command is about.
#[derive(clap::Args, Clone)]
pub struct PackageFlags {
    /// A directory, or an id in a catalogue
    pub package: String,
    /// Look the id up in this catalogue alone
    #[arg(long, value_name = "URL")]
    catalogue: Option<String>,
}

impl PackageFlags {
    /// The package, as the library takes it.
    pub fn named(&self) -> Named {
        Named::new(&self.package, self.catalogue.clone())
    }
}

/// How an instance is run, for `install`, `configure`, `upgrade`, `try` and `conformance`.
#[derive(clap::Args, Clone)]
#[group(id = "Settings")]
pub struct SettingsFlags {
    /// The agent CLI [default: the first that the package lists]. `reference` uses no model
    #[arg(long, value_parser = ["claude", "codex", "reference"], ignore_case = true)]
    runtime: Option<String>,
    /// The vendor's name for a model, or `none` for the CLI's own choice
    #[arg(long, value_parser = parse_model)]
    model: Option<String>,
    /// A JSON file that fits the package's config schema, or `none`
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The language that the manager writes in, such as ko-KR [default: en]
    #[arg(long, value_name = "TAG", value_parser = parse_language)]
    language: Option<String>,
    /// When the service wakes it, as five cron fields; repeat for several, or give `none` [default: the package's]
    #[arg(long, value_name = "CRON")]
    schedule: Vec<String>,
    /// The IANA zone of the schedule [default: the one that it has, or this machine's]
    #[arg(long, value_name = "ZONE")]
    time_zone: Option<String>,
    /// How long a run may take, such as 30m [default: 4h]
    #[arg(long, value_name = "DURATION", value_parser = parse_timeout)]
    timeout: Option<Duration>,
}

impl SettingsFlags {
    /// The changes that the flags ask for.
    pub fn settings(&self) -> Settings {
        let Self { runtime, model, config, language, schedule, time_zone, timeout } = self.clone();
        Settings { runtime, model, config, language, schedule, time_zone, timeout }
    }
}
