//! Version ranges, in npm's spelling, which is what manifests use.

use semver::{Version, VersionReq};

/// The host version that we are compatible with. `engines.aumos` is matched against this, not against our own.
pub const COMPATIBILITY: Version = Version::new(0, 5, 0);

/// Text that is no range of versions.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a version range; write one such as \">=0.4.0\"")]
pub struct RangeError(String);

/// Whether `version` is in `range`.
pub fn allows(range: &str, version: &Version) -> Result<bool, RangeError> {
    let choices: Option<Vec<VersionReq>> = range.split("||").map(requirement).collect();
    let choices = choices.ok_or_else(|| RangeError(range.into()))?;
    Ok(choices.iter().any(|choice| choice.matches(version)))
}

/// npm parts comparators by spaces where Cargo has commas, and takes a bare version as exact.
fn requirement(range: &str) -> Option<VersionReq> {
    if let Some((low, high)) = range.split_once(" - ") {
        return format!(">={low},<={high}").parse().ok();
    }
    let (mut comparators, mut pending) = (Vec::new(), "");
    for word in range.split([' ', ',']).filter(|word| !word.is_empty()) {
        let (operator, version) = word.split_at(word.find(|c| !"<>=~^".contains(c)).unwrap_or(word.len()));
        if !pending.is_empty() && !operator.is_empty() {
            return None;
        }
        let operator = if operator.is_empty() { std::mem::take(&mut pending) } else { operator };
        match (operator, version.trim_start_matches('v')) {
            (_, "") => pending = operator,
            ("", any @ ("*" | "x")) => comparators.push(any.to_owned()),
            ("", exact) => comparators.push(format!("={exact}")),
            (_, version) => comparators.push(format!("{operator}{version}")),
        }
    }
    pending.is_empty().then(|| comparators.join(",").parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_mean_what_they_mean_to_npm() {
        for range in [">=0.2.6", ">= 0.4.0 <1", "^0.5", "0.5.x", "*", "0.1.0 || 0.5.0", "0.4.0 - 0.6.0", ">=v0.5.0"] {
            assert_eq!(allows(range, &COMPATIBILITY), Ok(true), "{range}");
        }
        for range in [">=0.5.1", "0.4.0", "^0.4.0", ">0.1 <0.5.0"] {
            assert_eq!(allows(range, &COMPATIBILITY), Ok(false), "{range}");
        }
        for range in ["", "latest", ">=", ">= >=1", "0.5.0 || soon"] {
            assert!(allows(range, &COMPATIBILITY).is_err(), "{range}");
        }
    }
}
