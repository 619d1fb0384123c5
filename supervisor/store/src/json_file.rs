//! Our own small JSON files. Each is an object that states its version, and is replaced whole or not at all.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::Serialize;
use serde::de::{DeserializeOwned, Error as _};
use serde_json::value::RawValue;

/// No file of ours comes near this.
const LARGEST_FILE: u64 = 256 << 20;

/// One kind of versioned JSON file.
#[derive(Clone, Copy, Debug)]
pub struct JsonFormat {
    member: &'static str,
    version: i64,
}

/// Why a versioned file cannot be read. The caller knows the path and the remedy, and adds them.
#[derive(Debug, thiserror::Error)]
pub enum JsonFileError {
    /// The file is there, and reading it failed.
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
    /// It is not the JSON that was written.
    #[error("it is damaged ({0})")]
    Damaged(#[from] serde_json::Error),
    /// A later release wrote it.
    #[error("it is in format {found}, and this build reads {known}; upgrade aumos-supervisor")]
    Newer {
        /// The version that the file states.
        found: i64,
        /// The latest that this build reads.
        known: i64,
    },
}

impl JsonFormat {
    /// Files are written with `"version": version`, and read from version 1 up to that.
    pub const fn version(version: i64) -> Self {
        Self { member: "version", version }
    }

    /// For a format that states its version in another member than `version`.
    pub const fn stated_in(self, member: &'static str) -> Self {
        Self { member, ..self }
    }

    /// The whole object as a `T`, or `None` if there is no such file. The version is checked before anything else.
    pub fn read<T: DeserializeOwned>(self, path: impl AsRef<Path>) -> Result<Option<T>, JsonFileError> {
        let bytes = match crate::read_file(path, LARGEST_FILE) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            read => read?,
        };

        let members: BTreeMap<String, &RawValue> = serde_json::from_slice(&bytes)?;
        let stated = members.get(self.member).ok_or_else(|| serde_json::Error::missing_field(self.member))?;
        let found: i64 = serde_json::from_str(stated.get())?;
        if !(1..=self.version).contains(&found) {
            return Err(JsonFileError::Newer { found, known: self.version });
        }

        Ok(Some(serde_json::from_slice(&bytes)?))
    }

    /// Durably replaces `path` with the version, followed by the members of `content`, which is a struct or a map.
    pub fn write(self, path: impl AsRef<Path>, content: &impl Serialize) -> io::Result<()> {
        #[derive(Serialize)]
        struct Versioned<T> {
            #[serde(flatten)]
            version: BTreeMap<&'static str, i64>,
            #[serde(flatten)]
            content: T,
        }
        let version = BTreeMap::from([(self.member, self.version)]);
        crate::replace(path, &serde_json::to_vec(&Versioned { version, content })?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_missing_a_damaged_and_a_newer_file_are_told_apart() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file.json");
        let (first, second) = (JsonFormat::version(1), JsonFormat::version(2));
        assert!(first.read::<Value>(&path).unwrap().is_none());

        first.write(&path, &json!({"a": 1})).unwrap();
        assert_eq!(std::fs::read_to_string(&path).unwrap(), r#"{"version":1,"a":1}"#);
        assert_eq!(second.read::<Value>(&path).unwrap().unwrap()["a"], 1);
        assert!(matches!(first.stated_in("format").read::<Value>(&path), Err(JsonFileError::Damaged(_))));

        second.write(&path, &json!({})).unwrap();
        assert!(matches!(first.read::<Value>(&path), Err(JsonFileError::Newer { found: 2, known: 1 })));
    }
}
