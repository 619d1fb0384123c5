//! The policies in force, and what an override changes.

use std::path::Path;

use aumos_home::{Code, Error, Home, Result, policy};
use aumos_plan::{Change, Policy, Profile, WEB_ONLY};
use serde::Serialize;

/// The name of the optional, stricter policy for the agent.
pub const STRICTER: &str = "web-only";

/// One policy, and where it comes from.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// Its profile, or [`STRICTER`].
    pub name: &'static str,
    /// `built in`, `optional`, or the path of the override.
    pub source: String,
    /// What a run under it records.
    pub hash: String,
    /// The policy, with whatever it extends filled in.
    pub policy: Policy,
    /// The same as TOML. A built-in policy keeps its comments.
    #[serde(skip)]
    pub text: String,
}

/// A valid override.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Checked {
    /// Its path.
    pub file: String,
    /// The policy that it replaces.
    pub profile: Profile,
    /// What a run under it would record.
    pub hash: String,
    /// How it differs from the built-in policy.
    pub changes: Vec<Change>,
}

/// The policy with this `name`, or with none the three in force.
pub fn list(home: &Home, name: Option<&str>) -> Result<Vec<Listed>> {
    if name == Some(STRICTER) {
        let policy = Policy::parse(WEB_ONLY).map_err(|error| Error::new(Code::BadPolicy, error))?;
        let (source, text) = ("optional".into(), WEB_ONLY.into());
        return Ok(vec![Listed { name: STRICTER, source, hash: policy.hash(), policy, text }]);
    }
    let wanted = Profile::ALL.into_iter().filter(|profile| name.is_none_or(|name| name == profile.name()));
    wanted.map(|profile| in_force(home, profile)).collect()
}

fn in_force(home: &Home, profile: Profile) -> Result<Listed> {
    let policy = policy::load(home, profile)?;
    let (source, text) = match policy::override_of(home, profile)? {
        Some(path) => (aumos_amp::text::line(&path.to_string_lossy()), policy.to_toml()),
        None => ("built in".into(), profile.built_in_text().into()),
    };
    Ok(Listed { name: profile.name(), source, hash: policy.hash(), policy, text })
}

/// Checks a policy that is not installed. With no `profile`, it replaces the one that it is named for, or the agent's.
pub fn check_file(file: &Path, profile: Option<Profile>) -> Result<Checked> {
    let named_for = file.file_stem().and_then(|stem| Profile::named(stem.to_str()?));
    Ok(compared(file, profile.or(named_for).unwrap_or(Profile::Agent), &policy::read(file)?))
}

/// Checks each override in the state directory.
pub fn check_overrides(home: &Home) -> Result<Vec<Checked>> {
    let mut checked = Vec::new();
    for profile in Profile::ALL {
        if let Some(path) = policy::override_of(home, profile)? {
            checked.push(compared(&path, profile, &policy::read_trusted(&path)?));
        }
    }
    Ok(checked)
}

fn compared(file: &Path, profile: Profile, policy: &Policy) -> Checked {
    let changes = policy.changes_from(&Policy::built_in(profile));
    Checked { file: file.to_string_lossy().into(), profile, hash: policy.hash(), changes }
}
