//! The vendor login that runs use: the token given to `login`, or else the one that the operator's own CLI keeps.

use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error, Home, Result, credentials};
use aumos_vault::{ExposeSecret, SecretString};

pub use crate::custody::is_among;
use crate::renewal::{InUse, OwnLogin};
use crate::vendor::cli;

/// The CLIs try to renew a token in its last five minutes, and one inside a run cannot.
const MARGIN: Duration = Duration::from_secs(10 * 60);
const IN_USE_RETRY: Duration = Duration::from_millis(200);

/// What a CLI shows its vendor. A refresh token is never part of it.
#[derive(Clone)]
pub(crate) struct Login {
    /// A key or an access token.
    pub token: SecretString,
    pub expires: Option<Timestamp>,
    pub plan: Plan,
}

/// The subscription behind a token, by which a CLI chooses its default model.
#[derive(Clone)]
pub(crate) enum Plan {
    /// None, or the token does not say.
    Unknown,
    Claude {
        subscription: Option<String>,
        rate_limit_tier: Option<String>,
    },
    ChatGpt {
        id_token: SecretString,
        account_id: Option<String>,
    },
}

impl Login {
    pub fn of_token(token: SecretString) -> Self {
        Self { token, expires: None, plan: Plan::Unknown }
    }

    pub fn outlasts(&self, duration: Duration) -> bool {
        self.expires.is_none_or(|at| time::now().duration_until(at).as_secs_f64() > duration.as_secs_f64())
    }

    pub fn secrets(&self) -> impl Iterator<Item = String> {
        let id_token = if let Plan::ChatGpt { id_token, .. } = &self.plan { Some(id_token) } else { None };
        id_token.into_iter().chain([&self.token]).map(|secret| secret.expose_secret().into())
    }
}

/// Has runs on `vendor` use `token` in place of the CLI's own login.
pub fn set_token(home: &Home, vendor: Vendor, token: &SecretString) -> Result {
    if !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new(Code::BadSecret, "a token is one word of ASCII; paste it alone, and unwrapped"));
    }
    Ok(credentials::vault(home)?.set(&vault_key(vendor), token)?)
}

/// Has runs on `vendor` use the CLI's own login again.
pub fn forget_token(home: &Home, vendor: Vendor) -> Result {
    credentials::vault(home)?.remove_prefix(&vault_key(vendor))?;
    Ok(())
}

fn vault_key(vendor: Vendor) -> String {
    format!("login/{vendor}")
}

fn given(home: &Home, vendor: Vendor) -> Result<Option<Login>> {
    Ok(credentials::vault(home)?.get(&vault_key(vendor))?.map(Login::of_token))
}

/// Checks that there is a login, and renews one that ends within `period`, unless that would revoke a token which a run
/// holds inside it.
pub fn keep_fresh(home: &Home, vendor: Vendor, period: Duration) -> Result {
    if given(home, vendor)?.is_some() {
        return Ok(());
    }
    let own = OwnLogin::in_turn(home.site(), vendor)?;
    let mut login = own.read()?;
    if !login.outlasts(period + MARGIN) && !own.is_in_use() {
        login = own.renew(&login)?;
    }
    unexpired(vendor, login).map(drop)
}

/// A login that works now, for the proxy, which can get another at any time.
pub(crate) fn current(home: &Home, vendor: Vendor) -> Result<Login> {
    in_place_of(home, vendor, None)
}

/// The same, where the vendor has `refused` a token. Another run may have renewed it already.
pub(crate) fn in_place_of(home: &Home, vendor: Vendor, refused: Option<&SecretString>) -> Result<Login> {
    if let Some(login) = given(home, vendor)? {
        return Ok(login);
    }
    let own = OwnLogin::in_turn(home.site(), vendor)?;
    let login = own.read()?;

    // A token that is dead is no use to any run, so none is harmed by its renewal.
    let is_refused = refused.is_some_and(|refused| refused.expose_secret() == login.token.expose_secret());
    if is_refused || !login.outlasts(Duration::ZERO) { unexpired(vendor, own.renew(&login)?) } else { Ok(login) }
}

/// A login that outlasts a run of `timeout`, for a run that holds it and so cannot be given another. A renewal revokes
/// the old token, so it waits for the runs that hold that one, for as long as `keep_waiting` lets it.
pub(crate) fn lasting(
    home: &Home,
    vendor: Vendor,
    timeout: Duration,
    keep_waiting: &mut dyn FnMut(Duration) -> Result,
) -> Result<(Login, Option<InUse>)> {
    if let Some(login) = given(home, vendor)? {
        return Ok((login, None));
    }
    let (own, login) = loop {
        let own = OwnLogin::in_turn(home.site(), vendor)?;
        let login = own.read()?;
        if login.outlasts(timeout + MARGIN) {
            break (own, login);
        }
        if !own.is_in_use() {
            let renewed = own.renew(&login)?;
            break (own, renewed);
        }
        drop(own);
        keep_waiting(IN_USE_RETRY)?;
    };

    let Some(expiry) = login.expires.filter(|_| !login.outlasts(timeout + MARGIN)) else {
        return Ok((login, own.mark_in_use()));
    };
    let message = format!(
        "the {vendor} login is good until {} only, which a run of up to {} could outlast, and renewing it gave no \
         longer one; shorten --timeout, have it renewed during the run with `--token outside`, or {}",
        time::format(expiry),
        time::format_duration(timeout),
        cli(vendor).names().login_remedy,
    );
    Err(Error::new(Code::LoginExpiring, message))
}

fn unexpired(vendor: Vendor, login: Login) -> Result<Login> {
    if login.outlasts(Duration::ZERO) {
        return Ok(login);
    }
    let remedy = cli(vendor).names().login_remedy;
    Err(Error::new(Code::LoginExpiring, format!("the {vendor} login has expired, and could not be renewed; {remedy}")))
}

pub(crate) fn rejected(vendor: Vendor) -> Error {
    let remedy = cli(vendor).names().login_remedy;
    Error::new(Code::LoginRejected, format!("the vendor refused the {vendor} login; {remedy}"))
}
