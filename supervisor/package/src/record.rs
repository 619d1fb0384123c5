//! The store's and the catalogues' own JSON files.

use std::path::Path;

use aumos_store::{JsonFileError, JsonFormat};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{PackageError, Result};

const FORMAT: JsonFormat = JsonFormat::version(1).stated_in("format");

#[derive(Serialize, Deserialize)]
struct Record<T> {
    content: T,
}

/// `None` if there is no such file.
pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let record = FORMAT.read::<Record<T>>(path).map_err(|error| {
        let cause = match error {
            JsonFileError::Io(error) => error.to_string(),
            JsonFileError::Damaged(_) => format!("{error}; restore it from a backup, or delete it"),
            JsonFileError::Newer { .. } => error.to_string(),
        };
        PackageError::Record { path: path.into(), cause }
    })?;
    Ok(record.map(|record| record.content))
}

pub(crate) fn write(path: &Path, content: &impl Serialize) -> Result {
    FORMAT.write(path, &Record { content }).map_err(PackageError::io(format!("write {}", path.display())))
}
