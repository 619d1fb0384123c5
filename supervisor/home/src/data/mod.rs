//! Data sources and broker logins: adding, listing and removing them, and what a run sees of them.

pub mod connection;
pub mod keys;
mod missing;
mod served;
pub mod source;

use std::collections::BTreeMap;

use aumos_amp::time::{self, Timestamp};
use aumos_package::PackageError;
use aumos_package::catalogue::Notice;
use aumos_sources::{Credential, Limits, Relay, SourceError, SourceSpec, Vendors};
use serde::Serialize;

pub use self::missing::{missing, unserved_tools};
pub use self::served::Served;
use crate::{Error, Home, Status};

/// The sources and logins for a run on `portfolio`, less any source that has been withdrawn. Nothing is read yet.
pub fn vendors(home: &Home, portfolio: &str) -> Vendors {
    let owned = home.clone();
    Vendors::of(home.registry(), portfolio).allowing(move |spec| {
        withdrawals(&owned, spec).inspect_err(|error| tracing::warn!("a data source is left out: {error}")).is_ok()
    })
}

/// An error if a catalogue has blocked this version, and otherwise what they warn of.
fn withdrawals(home: &Home, spec: &SourceSpec) -> Result<Vec<Notice>, PackageError> {
    crate::packages::catalogues::known(home).check(&spec.id, &spec.version, None)
}

/// An installed source or a linked login, without its secrets.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// What managers and the operator call it.
    pub id: String,
    /// The version of its document or, for a login, of this program.
    pub version: String,
    /// Whose API it is.
    pub vendor: String,
    /// Where its requests and credentials may go.
    pub hosts: Vec<String>,
    /// The paths that may be asked for.
    pub declared_paths: Vec<String>,
    /// The credentials without which no run is offered it.
    pub missing_credentials: Vec<String>,
    /// The credentials that are sent with the default of the document's author, with that value.
    pub default_credentials: BTreeMap<String, String>,
    /// Its pace and patience.
    pub limits: Limits,
    /// When it was last installed or linked.
    #[serde(with = "time::wire")]
    pub added_at: Timestamp,
}

impl From<&Relay> for Summary {
    fn from(relay: &Relay) -> Self {
        let SourceSpec { id, version, vendor, hosts, endpoints, .. } = relay.spec.clone();
        let default_of = |it: &Credential| Some((it.name.clone(), it.default.clone()?));
        Self {
            id,
            version,
            vendor,
            hosts,
            declared_paths: endpoints.into_iter().map(|endpoint| endpoint.path).collect(),
            missing_credentials: relay.lacking().into_iter().map(String::from).collect(),
            default_credentials: relay.defaulted().into_iter().filter_map(default_of).collect(),
            limits: relay.limits,
            added_at: relay.added_at,
        }
    }
}

/// All the sources, or all the logins. One that cannot be read does not hide the others.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing {
    /// Those that could be read.
    pub readable: Vec<Summary>,
    /// Why the others could not.
    pub failure: Option<Error>,
}

impl Listing {
    fn of(found: &[Result<Relay, SourceError>]) -> Self {
        let faults: Vec<&SourceError> = found.iter().filter_map(|one| one.as_ref().err()).collect();
        let message = faults.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n");
        let failure = faults.first().map(|first| Error::from_word(first.code(), message).with_status(Status::Failed));
        Self { readable: found.iter().flatten().map(Summary::from).collect(), failure }
    }
}
