//! A profile's policy: the operator's override in `policies/` of the state directory, or else the built-in one.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use aumos_plan::{Policy, Profile};

use crate::{Code, Error, Home, Result, Status};

const LARGEST_POLICY: u64 = 1 << 20;

/// The policy in force for `profile`.
pub fn load(home: &Home, profile: Profile) -> Result<Policy> {
    let Some(path) = override_of(home, profile)? else { return Ok(Policy::built_in(profile)) };
    // A run under the built-in policy could be less contained than the operator meant, so it is no fallback.
    read_trusted(&path).map_err(|failure| failure.with_status(Status::CannotContain))
}

/// Where an override of `profile` would be.
pub fn override_path(home: &Home, profile: Profile) -> PathBuf {
    home.path().join(format!("policies/{}.toml", profile.name()))
}

/// The override of `profile`, if there is one. A stray TOML file beside it is refused, since it would be ignored.
pub fn override_of(home: &Home, profile: Profile) -> Result<Option<PathBuf>> {
    let folder = home.path().join("policies");
    let refuse = |message: String| Error::new(Code::BadPolicy, message);
    let entries = match fs::read_dir(&folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
    {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !folder.is_symlink() => return Ok(None),
        entries => entries.map_err(|error| refuse(format!("cannot read {}: {error}", folder.display())))?,
    };
    let is_override = |path: &PathBuf| Profile::ALL.iter().any(|profile| *path == override_path(home, *profile));
    let is_toml = |path: &PathBuf| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    if let Some(stray) = entries.iter().find(|path| is_toml(path) && !is_override(path)) {
        return Err(refuse(format!(
            "{} would be ignored; name it agent.toml, server.toml or recipe.toml, or move it away",
            stray.display()
        )));
    }
    Ok(entries.into_iter().find(|path| *path == override_path(home, profile)))
}

/// Reads a policy that nobody but the operator and root could have written.
pub fn read_trusted(path: &Path) -> Result<Policy> {
    let file = path.canonicalize().map_err(|error| refused(path, error))?;
    let operator = nix::unistd::geteuid().as_raw();
    let mut behind_a_closed_folder = false;
    for step in file.ancestors().collect::<Vec<_>>().into_iter().rev() {
        let found = step.metadata().map_err(|error| refused(path, error))?;
        let sticky = found.is_dir() && found.mode() & 0o1000 != 0;
        // A umask of 002 leaves the group bit on, which is harmless where the group cannot get to the file.
        let others = if behind_a_closed_folder { 0o002 } else { 0o022 };
        if found.uid() != operator && found.uid() != 0 {
            return Err(refused(
                path,
                format!("{} belongs to uid {}; keep it in a folder of your own", step.display(), found.uid()),
            ));
        }
        if found.mode() & others != 0 && !sticky {
            return Err(refused(
                path,
                format!("another account could write {0}; run `chmod go-w {0}`", step.display()),
            ));
        }
        behind_a_closed_folder |= found.mode() & 0o077 == 0;
    }
    read(path)
}

/// Reads a policy, whoever could have written it.
pub fn read(path: &Path) -> Result<Policy> {
    if !path.metadata().map_err(|error| refused(path, error))?.is_file() {
        return Err(refused(path, "it is not a file"));
    }
    let bytes = aumos_store::read_file(path, LARGEST_POLICY).map_err(|error| refused(path, error))?;
    let text = aumos_amp::json::decode(&bytes).map_err(|error| refused(path, error))?;
    Policy::parse(&text).map_err(|error| refused(path, error))
}

fn refused(path: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(Code::BadPolicy, format!("the policy {} is refused: {why}", path.display()))
        .with_status(Status::BadInput)
}
