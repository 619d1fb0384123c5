//! Our own small JSON files. Each carries a format version, and is replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{PackageError, Result};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    content: T,
}

/// `None` if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let unreadable = |cause: String| PackageError::Record { path: path.into(), cause };
    let bytes = match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(|error| unreadable(error.to_string()))?,
    };
    let damaged = |error| unreadable(format!("it is damaged ({error}); restore it from a backup, or delete it"));
    let Versioned::<&serde_json::value::RawValue> { format, content } =
        serde_json::from_slice(&bytes).map_err(damaged)?;
    if format != FORMAT {
        return Err(unreadable(format!(
            "it is in format {format}, and this build reads {FORMAT}; upgrade aumos-supervisor"
        )));
    }
    serde_json::from_str(content.get()).map(Some).map_err(damaged)
}

pub(crate) fn write(path: &Path, content: &impl Serialize) -> Result {
    let replace = || -> io::Result<()> {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&serde_json::to_vec(&Versioned { format: FORMAT, content })?)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    replace().map_err(PackageError::io(format!("write {}", path.display())))
}
