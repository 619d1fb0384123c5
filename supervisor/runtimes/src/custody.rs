//! Decides what a run holds of the vendor's login, and what its proxy holds.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_home::{Code, Error, Home, Result};
use aumos_proxy::{Api, Authentication, Credential};
use aumos_vault::SecretString;
use serde::{Deserialize, Serialize};

use crate::login::{self, Login, Plan};
use crate::renewal::InUse;
use crate::vendor::cli;

/// Where a run is meant to have its token.
pub enum TokenNeed<'a> {
    /// With the proxy.
    Outside,
    /// In the run, where it cannot be renewed.
    Inside {
        /// How long it must last.
        timeout: Duration,
        /// Waits this long for another run to give up a token that must be renewed. An error ends the wait.
        keep_waiting: &'a mut dyn FnMut(Duration) -> Result,
    },
}

/// Who held the vendor's token during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Custody {
    /// The supervisor alone.
    Outside,
    /// The run, which had no proxy.
    Inside,
    /// The run, through `--pass-env`. Its CLI still went through the proxy.
    Passed,
}

/// Who gets what of one login.
pub(crate) struct Arrangement {
    pub custody: Custody,
    pub api: Api,
    /// What the run's CLI is given, if `--pass-env` does not bring it.
    pub for_the_run: Option<Login>,
    pub for_the_proxy: Option<Authentication>,
    /// The real login's.
    pub secrets: Vec<String>,
    pub in_use: Option<InUse>,
}

impl Arrangement {
    pub fn of(home: &Home, vendor: Vendor, passed: &BTreeMap<String, String>, need: TokenNeed) -> Result<Self> {
        if is_among(vendor, passed) {
            return Ok(Self::passed(vendor, passed, &need));
        }
        match need {
            TokenNeed::Outside => Self::outside(home, vendor),
            TokenNeed::Inside { timeout, keep_waiting } => {
                let (real, in_use) = login::lasting(home, vendor, timeout, keep_waiting)?;
                let (api, secrets) = (api(vendor, &real.plan), real.secrets().collect());
                Ok(Self {
                    custody: Custody::Inside,
                    api,
                    for_the_run: Some(real),
                    for_the_proxy: None,
                    secrets,
                    in_use,
                })
            }
        }
    }

    /// A cloud provider has hosts and signatures of its own, which the proxy does not know.
    fn passed(vendor: Vendor, passed: &BTreeMap<String, String>, need: &TokenNeed) -> Self {
        let names = cli(vendor).names();
        let has_provider = names.provider_variables.iter().any(|name| passed.contains_key(*name));
        let has_proxy = matches!(need, TokenNeed::Outside) && !has_provider;
        let keys = names.key_variables.iter().filter_map(|name| Some(SecretString::from(passed.get(*name)?.trim())));
        Self {
            custody: if has_proxy { Custody::Passed } else { Custody::Inside },
            api: api(vendor, &Plan::Unknown),
            for_the_run: None,
            for_the_proxy: has_proxy.then(|| Authentication::Passed(keys.collect())),
            secrets: Vec::new(),
            in_use: None,
        }
    }

    fn outside(home: &Home, vendor: Vendor) -> Result<Self> {
        let real = login::current(home, vendor)?;
        let mut nonce = [0; 24];
        getrandom::fill(&mut nonce).map_err(|error| Error::new(Code::Io, format!("cannot make a token: {error}")))?;
        let dummy = cli(vendor).dummy(&real, &hex::encode(nonce));

        let home = home.clone();
        let renewal = Arc::new(move |stale: &Credential| {
            let fresh = login::in_place_of(&home, vendor, Some(&stale.token));
            fresh.inspect_err(|error| tracing::warn!("{error}")).ok().as_ref().map(credential)
        });
        Ok(Self {
            custody: Custody::Outside,
            api: api(vendor, &real.plan),
            for_the_proxy: Some(Authentication::Swapped {
                dummy: dummy.token.clone(),
                real: credential(&real),
                renewal,
            }),
            for_the_run: Some(dummy),
            secrets: real.secrets().collect(),
            in_use: None,
        })
    }
}

/// Whether the variables of `--pass-env` are a login themselves.
pub fn is_among(vendor: Vendor, passed: &BTreeMap<String, String>) -> bool {
    cli(vendor).names().login_variables().any(|name| passed.contains_key(name))
}

fn api(vendor: Vendor, plan: &Plan) -> Api {
    match (vendor, plan) {
        (Vendor::Claude, _) => Api::Anthropic,
        (Vendor::Codex, Plan::ChatGpt { .. }) => Api::ChatGpt,
        (Vendor::Codex, _) => Api::OpenAi,
    }
}

fn credential(login: &Login) -> Credential {
    let account_id = if let Plan::ChatGpt { account_id, .. } = &login.plan { account_id.clone() } else { None };
    Credential { token: login.token.clone(), account_id, expires: login.expires }
}
