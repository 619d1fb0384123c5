//! How an instance is run: the settings that an operator can change, and the checks on them.

use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_amp::lint::MAX_DOCUMENT_BYTES;
use aumos_amp::manifest::Schedule;
use aumos_amp::{canonical, json, time};
use aumos_fund::Instance;
use aumos_package::Package;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::sheet::Row;
use crate::controls::{Budget, ControlChanges, Controls};
use crate::{Code, Error, Result};

/// Clears a setting.
const NONE: &str = "none";
const REFERENCE: &str = "reference";
const MAX_SCHEDULES: usize = 8;
const MAX_TIMEOUT: Duration = Duration::from_secs(7 * 86_400);

/// Changes to an instance's settings. Whatever is left out stays as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// One of the agent CLIs that the package lists, or `reference`.
    pub runtime: Option<String>,
    /// What [`parse_model`] returns. `none` leaves the choice to the CLI.
    pub model: Option<String>,
    /// A JSON file that fits the package's config schema, or `none`.
    pub config: Option<PathBuf>,
    /// What [`parse_language`] returns.
    pub language: Option<String>,
    /// Five cron fields each, in place of the whole schedule, or `none`.
    pub schedule: Vec<String>,
    /// The IANA zone of the schedule.
    pub time_zone: Option<String>,
    /// What [`parse_timeout`] returns.
    pub timeout: Option<Duration>,
    /// Its network, token, budgets and wakes.
    pub controls: ControlChanges,
}

impl Settings {
    pub(super) fn changes_only_controls(&self) -> bool {
        *self == Self { controls: self.controls.clone(), ..Self::default() }
    }

    /// Changes `instance` as these say, and then checks all its settings against `package`.
    pub(super) fn apply(&self, package: &Package, instance: &mut Instance) -> Result {
        let runtime = self.runtime.as_deref().map(str::to_lowercase);
        if let Some(runtime) = runtime.filter(|runtime| *runtime != instance.runtime) {
            // One vendor's model names mean nothing to another.
            (instance.runtime, instance.model) = (runtime, None);
        }
        if let Some(model) = &self.model {
            instance.model = Some(model.clone()).filter(|model| model != NONE);
        }
        if let Some(file) = &self.config {
            instance.config = (file != Path::new(NONE)).then(|| read_config(file)).transpose()?;
        }
        if let Some(language) = &self.language {
            instance.language.clone_from(language);
        }
        if let Some(timeout) = self.timeout {
            instance.timeout_seconds = Some(timeout.as_secs());
        }
        instance.schedule = self.schedule_after(&instance.schedule)?;

        check_runtime(package, &instance.runtime)?;
        self.check_config(package, instance.config.as_ref())
    }

    fn schedule_after(&self, before: &[Schedule]) -> Result<Vec<Schedule>> {
        let refuse = |message: String| Error::new(Code::InvalidSchedule, message);
        let mut schedule = match &self.schedule[..] {
            [] => before.to_vec(),
            [none] if none.eq_ignore_ascii_case(NONE) => Vec::new(),
            crons if crons.len() > MAX_SCHEDULES => {
                return Err(refuse(format!("an instance takes at most {MAX_SCHEDULES} schedules")));
            }
            crons => {
                let time_zone = zone_of(before);
                let entry =
                    |cron: &String| Schedule { cron: cron.trim().into(), time_zone: time_zone.clone(), label: None };
                crons.iter().map(entry).collect()
            }
        };
        if schedule.is_empty() && self.time_zone.is_some() {
            return Err(refuse("--time-zone is the zone of a schedule, and there is none; give --schedule too".into()));
        }

        let is_unchanged = self.schedule.is_empty() && self.time_zone.is_none();
        let remedy = if is_unchanged { " (--schedule replaces the package's own)" } else { "" };
        for entry in &mut schedule {
            entry.time_zone = self.time_zone.as_ref().unwrap_or(&entry.time_zone).trim().into();
            let (_, zone) = entry.parse().map_err(|error| refuse(format!("{error}{remedy}")))?;
            entry.time_zone = zone.iana_name().unwrap_or(&entry.time_zone).into();
        }
        Ok(schedule)
    }

    fn check_config(&self, package: &Package, config: Option<&Value>) -> Result {
        let id = &package.manifest.id;
        let message = match (package.check_config(config.unwrap_or(&json!({})))?, config) {
            (None, Some(_)) => format!("{id} takes no config; leave --config out, or give `--config none`"),
            (Some(issues), _) if !issues.is_empty() => {
                let what = match (&self.config, config) {
                    (_, None) => format!("{id} needs a config; give one with --config FILE"),
                    (Some(file), _) => format!("{} does not fit the config schema of {id}", file.display()),
                    (None, _) => {
                        format!("the present config does not fit the schema of {id}; give another with --config FILE")
                    }
                };
                format!("{what}:{}", issues.iter().map(|issue| format!("\n  {issue}")).collect::<String>())
            }
            _ => return Ok(()),
        };
        Err(Error::new(Code::InvalidConfig, message))
    }
}

/// The zone that all of `schedule` shares, or else this machine's.
fn zone_of(schedule: &[Schedule]) -> String {
    match schedule {
        [first, rest @ ..] if rest.iter().all(|other| other.time_zone == first.time_zone) => first.time_zone.clone(),
        _ => TimeZone::system().iana_name().unwrap_or("UTC").into(),
    }
}

fn check_runtime(package: &Package, runtime: &str) -> Result {
    let listed: Vec<&str> = package.manifest.runtimes.iter().map(|vendor| vendor.as_str()).collect();
    if runtime == REFERENCE || listed.contains(&runtime) {
        return Ok(());
    }
    let (id, listed) = (&package.manifest.id, listed.join(" or "));
    Err(Error::new(
        Code::RuntimeNotSupported,
        format!("aumos.json: runtimes: {id} is not written for {runtime}; give --runtime {listed}"),
    ))
}

fn read_config(file: &Path) -> Result<Value> {
    let refuse = |cause: String| Error::new(Code::InvalidConfig, format!("{}: {cause}", file.display()));
    let config = read_json(file, MAX_DOCUMENT_BYTES).map_err(refuse)?;
    if !config.is_object() {
        return Err(refuse("a config is a JSON object, in braces".into()));
    }
    canonical::to_string(&config).map_err(|error| refuse(error.to_string()))?;
    Ok(config)
}

/// Reads a JSON file that a person named, which may be a pipe. An error is its cause, without the file's name.
pub fn read_json(file: &Path, limit: u64) -> std::result::Result<Value, String> {
    let bytes = aumos_store::read_file(file, limit).map_err(|error| match aumos_store::is_too_large(&error) {
        true => format!("it is past the limit of {} MiB", limit >> 20),
        false => error.to_string(),
    })?;
    json::parse(&bytes).map_err(|error| error.to_string())
}

/// The settings of `instance`, as rows of a screen.
pub fn describe(instance: &Instance, controls: &Controls) -> Vec<Row> {
    let Instance { name, manager, portfolio, runtime, .. } = instance;
    let model = instance.model.as_ref().map(|model| format!(", model {model}")).unwrap_or_default();
    let mut rows = vec![
        Row::new("Instance", format!("{name}: manager {manager}, on portfolio {portfolio}")),
        Row::new("Runtime", format!("{runtime}{model}")),
        Row::new("Language", &instance.language),
    ];

    let timeout = instance.timeout_seconds.map(Duration::from_secs);
    rows.extend(instance.config.iter().map(|config| Row::new("Config", config.to_string())));
    rows.extend(timeout.map(|timeout| Row::new("Timeout", time::format_duration(timeout))));
    rows.extend(instance.schedule.iter().map(|entry| Row::new("Schedule", describe_schedule(entry))));
    rows.extend(instance.schedule.is_empty().then(|| Row::new("Schedule", NONE)));
    rows.extend(describe_controls(controls));
    rows
}

/// `controls` in the words of their flags, as rows of a screen.
pub fn describe_controls(controls: &Controls) -> Vec<Row> {
    let or_none = |budget: Option<Budget>| budget.map_or(NONE.into(), String::from);
    let wakes = controls.wakes_per_day.map_or("as the service allows".into(), |wakes| wakes.to_string());

    let mut rows = vec![Row::new("Network", controls.network.to_string())];
    rows.extend(controls.allow.iter().map(|entry| Row::new("Allow", entry.to_string())));
    rows.extend([
        Row::new("Token", controls.token.to_string()),
        Row::new("Run budget", or_none(controls.run_budget)),
        Row::new("Month budget", or_none(controls.month_budget)),
        Row::new("Wakes a day", wakes),
    ]);
    rows
}

pub(crate) fn describe_schedule(entry: &Schedule) -> String {
    let in_words =
        entry.parse().map(|(cron, _)| format!(" ({})", cron.describe().trim_end_matches('.'))).unwrap_or_default();
    format!("{} in {}{in_words}", entry.cron, entry.time_zone)
}

/// Checks that a model's name could not be taken for a flag of the CLI that it is handed to.
pub fn parse_model(typed: &str) -> std::result::Result<String, String> {
    let sound =
        typed.starts_with(char::is_alphanumeric) && typed.len() <= 200 && typed.chars().all(|c| c.is_ascii_graphic());
    if sound {
        Ok(typed.into())
    } else {
        Err("a model's name starts with a letter or a digit, and has no spaces".into())
    }
}

/// Reads how long a run may take, such as `30m`.
pub fn parse_timeout(typed: &str) -> std::result::Result<Duration, String> {
    let duration = time::parse_duration(typed).map_err(|error| error.to_string())?;
    let allowed = (Duration::from_secs(1)..=MAX_TIMEOUT).contains(&duration);
    if allowed { Ok(duration) } else { Err("a timeout is from 1 second to 7 days".into()) }
}

/// Spells a BCP 47 tag in its usual case. A POSIX locale such as `ko_KR.UTF-8` is taken too.
pub fn parse_language(typed: &str) -> std::result::Result<String, String> {
    let tag = typed.trim().split(['.', '@']).next().unwrap_or_default().to_ascii_lowercase();
    let parts = tag.split(['-', '_']).enumerate().map(|(index, part)| match (index, part.len()) {
        _ if !part.bytes().all(|c| c.is_ascii_lowercase() || (index > 0 && c.is_ascii_digit())) => None,
        (0, 2 | 3) => Some(part.to_owned()),
        (1..=4, 2) => Some(part.to_ascii_uppercase()),
        (1..=4, 4) => Some(part[..1].to_ascii_uppercase() + &part[1..]),
        (1..=4, 3..=8) => Some(part.to_owned()),
        _ => None,
    });
    let parts: Option<Vec<String>> = parts.collect();
    parts.map(|parts| parts.join("-")).ok_or_else(|| "write a language tag, such as en, ko or pt-BR".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_is_spelled_one_way() {
        for (typed, tag) in
            [("KO-kr", "ko-KR"), ("ko_KR.UTF-8", "ko-KR"), ("zh-hant-tw", "zh-Hant-TW"), ("es-419", "es-419")]
        {
            assert_eq!(parse_language(typed).as_deref(), Ok(tag));
        }
        for typed in ["", "C", "korean", "ko-", "../x", "한국어"] {
            assert!(parse_language(typed).is_err(), "{typed}");
        }
    }
}
