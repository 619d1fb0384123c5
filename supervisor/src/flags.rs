//! Flags that several commands share.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use aumos_home::controls::{Budget, ControlChanges, TokenPlace};
use aumos_home::packages::settings::{parse_language, parse_model, parse_timeout};
use aumos_home::packages::{Named, Settings};
use aumos_plan::{Allow, NetworkMode};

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
    /// What a run may reach. web: the public internet. listed: the vendor, and what --allow names. open: anything,
    /// this machine and your own network included, with no record [default: web]
    #[arg(long, value_name = "web|listed|open")]
    network: Option<NetworkMode>,
    /// Add a name, *.name or address to what a run may reach. One that is not public needs its port. `none` clears
    /// the list
    #[arg(long, value_name = "HOST[:PORT]", num_args = 1.., value_delimiter = ',')]
    allow: Vec<OrNone<Allow>>,
    /// Where the vendor's token is kept during a run. Inside, the package can read it [default: outside]
    #[arg(long, value_name = "outside|inside")]
    token: Option<TokenPlace>,
    /// The most that one run may spend, such as "5 USD" or "2000000 tokens", or `none`
    #[arg(long, value_name = "AMOUNT")]
    run_budget: Option<OrNone<Budget>>,
    /// The most that its runs may spend in a calendar month, or `none`
    #[arg(long, value_name = "AMOUNT")]
    month_budget: Option<OrNone<Budget>>,
    /// How often its own plans may wake it; 0 for never, or `default` for the service's plan_wakes_per_day
    #[arg(long, value_name = "N", value_parser = wakes)]
    wakes_per_day: Option<OrNone<u32>>,
}

impl SettingsFlags {
    /// The changes that the flags ask for.
    pub fn settings(&self) -> Settings {
        let Self { runtime, model, config, language, schedule, time_zone, timeout, allow, .. } = self.clone();
        let controls = ControlChanges {
            network: self.network,
            allow: allow.into_iter().map(|entry| entry.0).collect(),
            token: self.token,
            run_budget: self.run_budget.map(|budget| budget.0),
            month_budget: self.month_budget.map(|budget| budget.0),
            wakes_per_day: self.wakes_per_day.map(|wakes| wakes.0),
        };
        Settings { runtime, model, config, language, schedule, time_zone, timeout, controls }
    }
}

/// A value, or the word `none`.
#[derive(Clone, Copy)]
struct OrNone<T>(Option<T>);

impl<T: FromStr> FromStr for OrNone<T> {
    type Err = T::Err;

    fn from_str(typed: &str) -> Result<Self, T::Err> {
        let typed = typed.trim();
        (!typed.eq_ignore_ascii_case("none")).then(|| typed.parse()).transpose().map(Self)
    }
}

/// It does not take `none`, which could be meant as no wakes or as no limit.
fn wakes(typed: &str) -> Result<OrNone<u32>, &'static str> {
    match typed.parse() {
        Ok(wakes @ 0..=86_400) => Ok(OrNone(Some(wakes))),
        _ if typed.eq_ignore_ascii_case("default") => Ok(OrNone(None)),
        _ => Err("write a whole number from 0 to 86400, or `default`"),
    }
}
