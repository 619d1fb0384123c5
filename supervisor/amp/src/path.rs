//! Paths that a manifest declares, which must stay inside the package.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("{0:?} is absolute; give a path inside the package, such as ./README.md")]
    Absolute(String),
    #[error("{0:?} has a `..` segment and could leave the package; give a path inside it")]
    Climbs(String),
    #[error("{0:?} holds a backslash or a control character; separate folders with /")]
    BadCharacter(String),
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
