//! Evidence is a copy of what a tool answered, so it is readable only by a run that could have asked the same.

use aumos_amp::CapabilityKind::{self, MarketRead, ObservationFile, SourceCacheRead, SourceCacheWrite};
use aumos_amp::{Grants, Scope};
use aumos_fund::{Evidence, IMPORTED, LOOK_UP_KIND};
use aumos_sources::Connector;

use crate::Session;
use crate::vendors::{covers_login, covers_source};

/// The kind of what `observation_file` files.
pub(super) const OBSERVATION: &str = "observation";
/// The kind of what the two relays file.
pub(crate) const VENDOR_ANSWER: &str = "vendor-answer";

/// Whether the run of `session`, which has `grants`, may read `evidence`.
pub(super) fn is_readable(session: &Session, grants: &Grants, evidence: &Evidence) -> bool {
    // The same bytes had the same capabilities. This settles what a row alone does not say.
    let by_same_package =
        || session.fund.run(&evidence.run_id).is_ok_and(|run| run.package.digest == session.run.package.digest);
    could_have_asked(session, grants, evidence) || by_same_package()
}

fn could_have_asked(session: &Session, grants: &Grants, evidence: &Evidence) -> bool {
    let source = evidence.source.as_str();
    match evidence.kind.as_str() {
        OBSERVATION => grants.has(ObservationFile),
        // It may quote Evidence of any kind.
        LOOK_UP_KIND => false,
        // A source may have a login's id, and then the row does not say which of the two answered.
        VENDOR_ANSWER => {
            let is_login = Connector::named(source).is_some_and(|known| known.id == source);
            let is_source = !is_login || session.vendors.sources().iter().any(|installed| installed.id() == source);
            (!is_login || covers_login(&grants.logins, source))
                && (!is_source || covers_source(session, &grants.sources, source))
        }
        // Any other row has its tool's name for a title.
        _ => match evidence.title.as_deref().and_then(CapabilityKind::granting).filter(|kind| grants.has(*kind)) {
            Some(MarketRead) => source == IMPORTED || covers_login(&grants.price_logins, source),
            Some(SourceCacheRead) => grants.cache_reads == Scope::Any,
            Some(SourceCacheWrite) => covers_source(session, &grants.cache_writes, source),
            granted => granted.is_some(),
        },
    }
}
