//! A catalogue's list of versions that should no longer be used. It is kept here, so that it also holds offline.

use aumos_amp::time::{self, Timestamp};
use aumos_amp::{engines, json, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ListAddress;
use crate::error::{PackageError, Result};

/// Where a catalogue may keep its list.
pub(super) const FILES: [&str; 2] = [".aumos/kill-list.json", "kill-list.json"];

const STALE_AFTER_DAYS: i64 = 7;
/// The code of the [`Notice`] that a catalogue has no list.
pub const NO_LIST: &str = "no-kill-list";

/// Something that the investor should know, and that stops nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Notice {
    /// A stable word for programs, such as `warned`.
    pub code: &'static str,
    /// A sentence for people. It may quote other people's text.
    pub message: String,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Withdrawals {
    pub(super) url: String,
    #[serde(with = "time::wire")]
    pub(super) fetched_at: Timestamp,
    pub(super) list: List,
    /// Where a list is kept outside the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) address: Option<ListAddress>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum List {
    Absent,
    Unreadable(String),
    Entries(Vec<Entry>),
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    id: String,
    /// Versions or ranges. None means every version.
    versions: Vec<String>,
    blocks: bool,
    reason: String,
}

impl List {
    /// Whatever is unclear in an entry counts against its package: all versions, and blocked.
    pub(super) fn read(bytes: &[u8]) -> Self {
        let document = match json::parse(bytes) {
            Ok(document) => document,
            Err(error) => return Self::Unreadable(error.to_string()),
        };
        let Some(entries) = document["entries"].as_array() else {
            return Self::Unreadable("it has no list of entries".into());
        };
        let entries = entries.iter().filter_map(|entry| {
            let versions = entry["versions"].as_array().map_or(std::slice::from_ref(&entry["versions"]), Vec::as_slice);
            let versions: Option<Vec<String>> =
                versions.iter().map(|one| Value::as_str(one).map(String::from)).collect();
            Some(Entry {
                id: entry["id"].as_str()?.trim().to_lowercase(),
                versions: versions.unwrap_or_default(),
                blocks: !entry["action"].as_str().is_some_and(|action| action.eq_ignore_ascii_case("warn")),
                reason: text::line(entry["reason"].as_str().unwrap_or("no reason is given")),
            })
        });
        Self::Entries(entries.collect())
    }

    /// Two lists as one, which cannot be read if either cannot.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Entries(first), Self::Entries(second)) => Self::Entries(first.into_iter().chain(second).collect()),
            (unreadable @ Self::Unreadable(_), _) | (_, unreadable @ Self::Unreadable(_)) => unreadable,
            (Self::Absent, list) | (list, Self::Absent) => list,
        }
    }
}

impl Entry {
    fn covers(&self, id: &str, version: &str) -> bool {
        let in_range = |range: &String| {
            let Ok(version) = semver::Version::parse(version) else { return true };
            // A range passes over pre-releases, but `<2.0.0` here must not let 1.0.0-beta through.
            let released = semver::Version::new(version.major, version.minor, version.patch);
            let exact = semver::Version::parse(range).is_ok();
            engines::allows(range, &version) != Ok(false) || (!exact && engines::allows(range, &released) == Ok(true))
        };
        self.id == id && (self.versions.is_empty() || self.versions.iter().any(in_range))
    }
}

impl Withdrawals {
    /// Fails if the version is blocked, and otherwise returns what the list warns of.
    pub(super) fn judge(&self, id: &str, version: &str) -> Result<Vec<Notice>> {
        let (url, List::Entries(entries)) = (&self.url, &self.list) else { return Ok(Vec::new()) };
        let verdict = |Entry { blocks, reason, .. }: &Entry| match blocks {
            true => Err(PackageError::Withdrawn {
                id: id.into(),
                version: version.into(),
                url: url.clone(),
                reason: reason.clone(),
            }),
            false => Ok(Notice { code: "warned", message: format!("{url} warns about {id} {version}: {reason}") }),
        };
        entries.iter().filter(|entry| entry.covers(id, version)).map(verdict).collect()
    }

    /// How far the list can be relied on for what came from its catalogue.
    pub(super) fn standing(&self, now: Timestamp) -> Result<Option<Notice>> {
        let url = &self.url;
        let days = (now.as_second() - self.fetched_at.as_second()) / 86_400;
        Ok(match &self.list {
            List::Unreadable(cause) => {
                return Err(PackageError::NeverChecked { url: url.clone(), cause: cause.clone() });
            }
            List::Absent => Some(Notice {
                code: NO_LIST,
                message: format!(
                    "{url} has no withdrawal list, so it cannot tell you if this version turns out to be harmful; \
                     if it publishes one, name it with `aumos-supervisor catalogue add {url} --withdrawals ADDRESS`"
                ),
            }),
            List::Entries(_) => (days >= STALE_AFTER_DAYS).then(|| Notice {
                code: "stale-kill-list",
                message: format!(
                    "the withdrawal list of {url} is {days} days old; run `aumos-supervisor catalogue refresh`"
                ),
            }),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn listing(entry: Value) -> Withdrawals {
        let list = List::read(json!({ "entries": [7, entry] }).to_string().as_bytes());
        Withdrawals { url: "u".into(), fetched_at: Timestamp::UNIX_EPOCH, list, address: None }
    }

    #[test]
    fn an_entry_covers_its_versions_and_all_if_they_are_unclear() {
        let blocked =
            |versions: Value, version| listing(json!({ "id": "a", "versions": versions })).judge("a", version).is_err();
        assert!(blocked(json!(["1.0.0"]), "1.0.0") && blocked(json!("<2"), "1.0.0-beta"));
        assert!(!blocked(json!(["1.0.0"]), "1.0.1") && !blocked(json!("<2"), "2.0.0"));
        assert!(
            [json!(null), json!([]), json!([1]), json!("old ones")]
                .into_iter()
                .all(|versions| blocked(versions, "3.0.0"))
        );
        assert_eq!(listing(json!({ "id": "a" })).judge("b", "1.0.0").unwrap(), []);
    }

    #[test]
    fn a_list_goes_stale_after_a_week() {
        let after = |days: i64| listing(json!({})).standing(Timestamp::from_second(days * 86_400).unwrap()).unwrap();
        assert_eq!((after(6), after(7).map(|notice| notice.code)), (None, Some("stale-kill-list")));
    }
}
