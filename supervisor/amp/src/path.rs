//! Paths that a manifest declares, which must stay inside the package.

/// Why a path cannot name a file of the package. Each holds the path as it was written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    /// It starts at the root.
    #[error("{0:?} is absolute; give a path inside the package, such as ./README.md")]
    Absolute(String),
    /// It has a `..`.
    #[error("{0:?} has a `..` segment and could leave the package; give a path inside it")]
    Climbs(String),
    /// It holds a backslash or a control character.
    #[error("{0:?} holds a backslash or a control character; separate folders with /")]
    BadCharacter(String),
    /// It names the package itself, or nothing.
    #[error("{0:?} names no file")]
    Empty(String),
}

/// The one spelling of a declared path: relative, with no `.` and no empty segment.
pub fn inside(declared: &str) -> Result<String, PathError> {
    let segments: Vec<&str> = declared.split('/').filter(|segment| !matches!(*segment, "" | ".")).collect();
    if declared.starts_with('/') {
        Err(PathError::Absolute(declared.into()))
    } else if segments.contains(&"..") {
        Err(PathError::Climbs(declared.into()))
    } else if declared.chars().any(|c| c == '\\' || c.is_control()) {
        Err(PathError::BadCharacter(declared.into()))
    } else if segments.is_empty() {
        Err(PathError::Empty(declared.into()))
    } else {
        Ok(segments.join("/"))
    }
}
