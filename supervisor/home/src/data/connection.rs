//! Broker logins.

use aumos_sources::{Connector, Relay, Secrets, Settings};

use super::{Listing, Summary};
use crate::{Code, Error, Home, Result, Status};

/// Links a login, or replaces its keys. `ask` is given the login as it stands, and supplies the keys that are to
/// change. With `check`, nothing is saved unless the broker accepts them.
pub fn link(
    home: &Home,
    broker: &'static Connector,
    settings: Settings,
    check: bool,
    ask: impl FnOnce(&Relay) -> Result<Secrets>,
) -> Result<Summary> {
    let registry = home.registry();
    let secrets = ask(&registry.draft_connection(broker, Settings::default())?)?;
    let draft = registry.draft_connection(broker, Settings { secrets, ..settings })?;

    let lacking = draft.lacking().join(" and ");
    if !lacking.is_empty() {
        let message = format!("{} needs {lacking}; type them on a terminal, or pipe in NAME=VALUE lines", broker.id);
        return Err(Error::new(Code::InvalidCredential, message));
    }
    if check && let Err(fault) = draft.check_login() {
        let message = format!("{fault}\nNothing was saved. --no-check saves a login untried.");
        return Err(Error::from(fault).with_message(message).with_status(Status::Failed));
    }

    registry.save(&draft)?;
    Ok(Summary::from(&draft))
}

/// The linked logins.
pub fn list(home: &Home) -> Listing {
    Listing::of(&home.registry().connections())
}

/// Forgets a login and its keys.
pub fn remove(home: &Home, broker: &'static Connector) -> Result {
    let was_linked = home.registry().remove_connection(broker)?;
    if was_linked { Ok(()) } else { Err(Error::new(Code::ConnectionNotLinked, format!("{} is not linked", broker.id))) }
}
