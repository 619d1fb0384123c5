//! The checks of the manifest.

use serde_json::Value;

use super::{Verdict, members, unless};
use crate::capability::sounds_like_trading;
use crate::manifest::Network;
use crate::{ALWAYS_GRANTED, CapabilityKind, Manifest, schema};

pub(super) fn valid(manifest: &Value) -> Verdict {
    let manifest = Manifest::from_value(manifest).map_err(|issues| schema::summary(&issues))?;
    Ok(format!("{}@{}", manifest.id, manifest.version))
}

pub(super) fn version(manifest: &Value) -> Verdict {
    let exact = manifest["version"].as_str().and_then(|version| semver::Version::parse(version).ok());
    exact
        .map(|version| version.to_string())
        .ok_or_else(|| format!("{} is not one exact version, such as 1.0.0", manifest["version"]))
}

pub(super) fn skills(manifest: &Value) -> Verdict {
    let required = manifest["requires"]["skills"].as_array().ok_or("requires.skills is not a list")?;
    let granted = |skill: &str| {
        let needed = CapabilityKind::granting(skill);
        ALWAYS_GRANTED.contains(&skill)
            || needed.is_some_and(|needed| kinds(manifest).any(|kind| kind == needed.as_str()))
    };
    let faults = required.iter().filter(|skill| !skill.as_str().is_some_and(granted));
    unless(faults.map(|skill| format!("no declared capability grants {skill}")), format!("{} required", required.len()))
}

pub(super) fn permissions(manifest: &Value) -> Verdict {
    let declared = manifest["capabilities"].as_array().ok_or("capabilities is not a list")?;
    let unknown = kinds(manifest).filter(|kind| !CapabilityKind::ALL.iter().any(|known| *kind == known.as_str()));
    unless(unknown.map(|kind| format!("{kind} is no AMP/1 capability")), format!("{} declared", declared.len()))
}

pub(super) fn no_broker_write(manifest: &Value) -> Verdict {
    let trading = kinds(manifest).filter(|kind| kind.as_str().is_some_and(sounds_like_trading));
    unless(trading.map(|kind| format!("it asks for {kind}")), "no capability executes anything".into())
}

pub(super) fn network(manifest: &Value) -> Verdict {
    let Some(declared) = manifest.get("network") else { return Ok("deny, which is the default".into()) };
    match schema::read(&schema::of::<Network>(), declared).map_err(|issues| schema::summary(&issues))? {
        Network::Deny {} => Ok("deny".into()),
        Network::Allowlist { hosts } => Ok(format!("allowlist: {}", hosts.join(", "))),
    }
}

fn kinds(manifest: &Value) -> impl Iterator<Item = &Value> {
    members(&manifest["capabilities"]).map(|capability| capability.get("kind").unwrap_or(capability))
}
