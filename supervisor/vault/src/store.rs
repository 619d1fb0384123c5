//! One 0600 file per secret, outside the fund's database, so that a backup or an export of the fund holds none.

use std::path::{Path, PathBuf};
use std::{fs, io};

use secrecy::{ExposeSecret, SecretString};

use crate::Mask;

const FORMAT: &str = "aumos-vault";
const VERSION: &str = "1";
/// Stands for `/` in a file name. No key may hold it, so the mapping has an inverse.
const SEPARATOR: &str = "+";
const LONGEST_KEY: usize = 240;
const LONGEST_VALUE: usize = 64 * 1024;

/// Why a secret could not be stored or read. No message quotes a secret.
#[derive(Debug, thiserror::Error)]
pub enum VaultError {
    /// This key is too long, or holds a character that a key may not.
    #[error("{0:?} cannot name a secret; use up to {LONGEST_KEY} letters, digits, `-`, `_`, `.` and `/`")]
    BadKey(String),
    /// The value offered for this key is empty or too long.
    #[error("the value for {0} is empty or longer than {LONGEST_VALUE} bytes")]
    BadValue(String),
    /// The file system refused.
    #[error("cannot {action} {}: {source}", path.display())]
    Io {
        /// The verb that completes "cannot …".
        action: &'static str,
        /// The secret's file, or the vault's folder.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A later version of the program wrote the secret.
    #[error("{} is in vault format {found}, and this build reads {VERSION}; upgrade aumos-supervisor", path.display())]
    Newer {
        /// The secret's file.
        path: PathBuf,
        /// The format that its first line names.
        found: String,
    },
    /// This file lacks the line that every secret's file starts with.
    #[error("{} is not a vault file; delete it and set that secret again", .0.display())]
    Damaged(PathBuf),
}

type Result<T> = std::result::Result<T, VaultError>;

/// Secrets under keys such as `instance/<id>/<name>`, `login/claude` and `source/<id>/<name>`.
#[derive(Clone, Debug)]
pub struct Vault {
    folder: PathBuf,
}

impl Vault {
    /// Touches nothing. `folder` must exist, and be private, by the time that a secret is set.
    pub fn open(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// Stores `value` durably. A crash leaves the old value or the new one.
    pub fn set(&self, key: &str, value: &SecretString) -> Result<()> {
        let path = self.path(key)?;
        let value = value.expose_secret();
        if value.is_empty() || value.len() > LONGEST_VALUE {
            return Err(VaultError::BadValue(key.into()));
        }
        let content = SecretString::from(format!("{FORMAT} {VERSION}\n{value}"));
        write_private(&path, content.expose_secret().as_bytes()).map_err(failed("write", &path))
    }

    /// The secret under `key`, or `None` if it was never set.
    pub fn get(&self, key: &str) -> Result<Option<SecretString>> {
        let path = self.path(key)?;
        let content = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => SecretString::from(other.map_err(failed("read", &path))?),
        };
        let parts = content.expose_secret().split_once('\n');
        match parts.and_then(|(header, value)| Some((header.split_once(' ')?, value))) {
            Some(((FORMAT, VERSION), value)) => Ok(Some(value.into())),
            Some(((FORMAT, found), _)) => Err(VaultError::Newer { path, found: found.into() }),
            _ => Err(VaultError::Damaged(path)),
        }
    }

    /// Every key, sorted.
    pub fn keys(&self) -> Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(failed("list", &self.folder))?,
        };
        let mut keys = Vec::new();
        for entry in entries {
            let name = entry.map_err(failed("list", &self.folder))?.file_name();
            keys.extend(Some(name.to_string_lossy().replace(SEPARATOR, "/")).filter(|key| is_key(key)));
        }
        keys.sort();
        Ok(keys)
    }

    /// Removes the key `prefix` and all below it, and says how many went. `a/b` covers `a/b/c`, but not `a/bc`.
    pub fn remove_prefix(&self, prefix: &str) -> Result<usize> {
        let mut doomed = self.keys()?;
        doomed.retain(|key| Path::new(key).starts_with(prefix));
        for key in &doomed {
            let path = self.path(key)?;
            fs::remove_file(&path).map_err(failed("remove", &path))?;
        }
        if !doomed.is_empty() {
            aumos_store::sync_folder(&self.folder).map_err(failed("write", &self.folder))?;
        }
        Ok(doomed.len())
    }

    /// A mask for every value held now.
    pub fn mask(&self) -> Result<Mask> {
        let values: Vec<_> = self.keys()?.iter().map(|key| self.get(key)).collect::<Result<_>>()?;
        Ok(Mask::default().with(values.iter().flatten().map(ExposeSecret::expose_secret)))
    }

    fn path(&self, key: &str) -> Result<PathBuf> {
        if is_key(key) {
            Ok(self.folder.join(key.replace('/', SEPARATOR)))
        } else {
            Err(VaultError::BadKey(key.into()))
        }
    }
}

/// A key never starts with a dot, which keeps it apart from a half-written temporary file.
fn is_key(key: &str) -> bool {
    key.len() <= LONGEST_KEY
        && key.starts_with(|c: char| c.is_ascii_alphanumeric())
        && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
}

fn failed(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> VaultError {
    move |source| VaultError::Io { action, path: path.into(), source }
}

/// Replaces `path` with a 0600 file, atomically and durably.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    aumos_store::replace(path, content)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn a_secret_comes_back_whole_from_a_private_file() {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault::open(folder.path());
        vault.set("login/claude", &"old".into()).unwrap();
        vault.set("login/claude", &"two\nlines ".into()).unwrap();
        assert_eq!(vault.get("login/claude").unwrap().unwrap().expose_secret(), "two\nlines ");
        assert!(vault.get("login/codex").unwrap().is_none());
        assert_eq!(fs::metadata(folder.path().join("login+claude")).unwrap().mode() & 0o777, 0o600);
    }

    #[test]
    fn a_prefix_covers_whole_segments_only() {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault::open(folder.path());
        for key in ["source/a/key", "source/a/secret", "source/ab/key"] {
            vault.set(key, &"value".into()).unwrap();
        }
        assert_eq!(vault.remove_prefix("source/a/").unwrap(), 2);
        assert_eq!(vault.keys().unwrap(), ["source/ab/key"]);
    }

    #[test]
    fn bad_keys_and_newer_files_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let vault = Vault::open(folder.path());
        for key in ["", "..", "/etc/passwd", "a+b", "a\0"] {
            assert!(matches!(vault.get(key), Err(VaultError::BadKey(_))), "{key:?}");
        }
        fs::write(folder.path().join("next"), "aumos-vault 2\nvalue").unwrap();
        assert!(matches!(vault.get("next"), Err(VaultError::Newer { found, .. }) if found == "2"));
    }
}
