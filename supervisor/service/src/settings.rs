//! `service.toml` in the state directory. The file and each of its keys are optional.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use aumos_home::backup::Schedule;
use aumos_home::notices::NoticeKind;
use aumos_home::{Code, Error, Home, Result};
use serde::{Deserialize, Deserializer};

use crate::scheduler::Limits;

const FORMAT_VERSION: i64 = 1;
const LARGEST_FILE: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: i64,
    max_runs: u16,
    plan_wakes_per_day: u32,
    /// For 0, for ever.
    pub keep_transcripts_days: u16,
    #[serde(deserialize_with = "duration")]
    pub backup_every: Option<Duration>,
    backup_folder: Option<PathBuf>,
    keep_backups: u16,
    pub hook: Option<String>,
    hook_events: Vec<NoticeKind>,
    pub pass_env: Vec<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            max_runs: 4,
            plan_wakes_per_day: aumos_home::controls::USUAL_WAKES_PER_DAY,
            keep_transcripts_days: 90,
            backup_every: None,
            backup_folder: None,
            keep_backups: 7,
            hook: None,
            // A hook that was written when there were no other kinds must never be surprised by one.
            hook_events: vec![NoticeKind::OrderWaiting, NoticeKind::RunFailed],
            pass_env: Vec::new(),
        }
    }
}

/// Settings that outrank those of `service.toml`, however that changes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// How many runs may go on at once.
    pub max_runs: Option<u16>,
    /// A shell command to call with each notice.
    pub hook: Option<String>,
    /// The kinds of notice that the hook is called with, unless this is empty.
    pub hook_events: Vec<NoticeKind>,
    /// The site's variables to hand to every agent, beside those that the file names.
    pub pass_env: Vec<String>,
}

impl Settings {
    pub fn path(home: &Home) -> PathBuf {
        home.path().join("service.toml")
    }

    pub fn load(home: &Home, overrides: &Overrides) -> Result<Self> {
        let path = Self::path(home);
        let refused = |why: String| Error::new(Code::BadSettings, format!("{}: {why}", path.display()));
        let mut settings = match aumos_store::read_file(&path, LARGEST_FILE) {
            Ok(bytes) => Self::parse(&bytes).map_err(refused)?,
            Err(error) if error.kind() == ErrorKind::NotFound => Self::default(),
            Err(error) if aumos_store::is_too_large(&error) => {
                return Err(refused("it is over the limit of 64 KiB".into()));
            }
            Err(error) => return Err(Error::io(format!("read {}", path.display()))(error)),
        };

        settings.max_runs = overrides.max_runs.unwrap_or(settings.max_runs);
        settings.hook = overrides.hook.clone().or(settings.hook).filter(|hook| !hook.trim().is_empty());
        if !overrides.hook_events.is_empty() {
            settings.hook_events.clone_from(&overrides.hook_events);
        }
        settings.pass_env.extend_from_slice(&overrides.pass_env);
        Ok(settings)
    }

    fn parse(bytes: &[u8]) -> std::result::Result<Self, String> {
        let text = aumos_amp::json::decode(bytes).map_err(|error| error.to_string())?;
        let text = text.replace("\r\n", "\n").replace('\r', "\n");

        // The version comes first, since a newer file would otherwise be refused for its new keys.
        let table: toml::Table = toml::from_str(&text).map_err(|error| error.to_string())?;
        if let Some(found) = table.get("version").filter(|found| found.as_integer() != Some(FORMAT_VERSION)) {
            return Err(format!("it has version {found}, and this release reads version {FORMAT_VERSION} only"));
        }

        let settings: Self = toml::from_str(&text).map_err(|error| error.to_string())?;
        if settings.max_runs == 0 || settings.plan_wakes_per_day == 0 {
            return Err("max_runs and plan_wakes_per_day must be 1 or more; to stop a manager, use `pause`".into());
        }
        if settings.keep_backups == 0 {
            return Err("keep_backups must be 1 or more; for no backups, leave backup_every out".into());
        }
        if settings.backup_folder.as_ref().is_some_and(|folder| folder.starts_with("~")) {
            return Err("backup_folder starts with ~, which only a shell expands; write the whole path".into());
        }
        Ok(settings)
    }

    pub fn backups(&self) -> Option<Schedule> {
        Some(Schedule::new(self.backup_every?, self.keep_backups.into(), self.backup_folder.as_deref()))
    }

    pub fn hook_wants(&self, kind: NoticeKind) -> bool {
        self.hook.is_some() && self.hook_events.contains(&kind)
    }

    pub fn limits(&self) -> Limits {
        Limits { runs_at_once: self.max_runs.into(), plan_wakes_per_day: self.plan_wakes_per_day }
    }
}

fn duration<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Option<Duration>, D::Error> {
    aumos_amp::time::parse_duration(&String::deserialize(from)?).map(Some).map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = "max_runs = 2\nhook = \"notify 알림\"\n";
        let expected = Settings { max_runs: 2, hook: Some("notify 알림".into()), ..Settings::default() };
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [clean.as_bytes(), marked.as_bytes(), &wide, clean.replace('\n', "\r").as_bytes()] {
            assert_eq!(Settings::parse(saved).as_ref(), Ok(&expected));
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("max-runs = 2", "unknown field `max-runs`"),
            ("max_runs = 0", "1 or more"),
            ("backup_every = 'daily'", "daily"),
            ("backup_folder = '~/safe'", "whole path"),
            ("version = 2\nnew_key = 1", "it has version 2"),
            ("hook_events = ['overuled']", "`overruled`"),
            ("\nhook = notify", "line 2"),
        ] {
            assert!(Settings::parse(text.as_bytes()).unwrap_err().contains(cause), "{text}");
        }
    }
}
