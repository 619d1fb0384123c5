//! Fetches one filer's documents through the reader for their vendor, and records the attempt either way.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use aumos_amp::time;
use aumos_fund::{Fund, Run};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::store::{Attempt, Capture, Directory};
use super::{Cache, Collected, Failure, Filer, PRICES, Shelf, Telling, daily, dart, edgar};
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::relay::{Query, Relay};

pub(super) type Parameters = Query;

type Reader = fn(&Cache, &Relay, &Refresh) -> Result<Collected>;

/// A vendor, one of its documents, the market that it serves, and the reader.
const READERS: [(&str, &str, Region, Reader); 4] = [
    ("sec-edgar", "companyfacts", Region::UnitedStates, edgar::company_facts),
    ("open-dart", "filings", Region::Korea, dart::filings),
    ("open-dart", "financials", Region::Korea, dart::financials),
    ("open-dart", "corp-codes", Region::Korea, dart::corp_codes),
];

/// Who a refresh asks.
#[derive(Clone, Copy)]
pub enum Provider<'a> {
    /// An installed source, whose vendor decides which documents can be kept.
    Source(&'a Relay),
    /// The sources that mark the book.
    Prices(&'a Fund),
}

/// A request to fetch one kind of document about one filer.
pub struct Refresh<'a> {
    /// The run that asks. Its `asOf` dates the attempt.
    pub run: &'a Run,
    /// Who is asked.
    pub provider: Provider<'a>,
    /// One of [`Provider::documents`].
    pub document: &'a str,
    /// Whom the documents are about.
    pub filer: &'a Filer,
    /// The vendor's own id of the filer. It is looked up when it is missing.
    pub vendor_id: Option<&'a str>,
    /// What the kind of document needs besides, such as `year` and `reportCode`.
    pub parameters: &'a Parameters,
    /// A copy no older than this is good enough.
    pub fresh_for: SignedDuration,
}

/// What came of a [`Refresh`].
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Refreshed {
    /// `observed`, `observed-empty`, `satisfied`, `failed` or `no-source-for-market`.
    pub state: &'static str,
    /// How many documents a reader at this `asOf` now finds.
    pub held: usize,
    /// How many tellings were new.
    pub added: usize,
    /// The vendor's id of the filer or, for prices, the source that answered.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub vendor_id: String,
    /// Why nothing was brought, where the state is `failed` or `no-source-for-market`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What the vendor has and a reader does not get.
    #[serde(skip)]
    pub omitted: Option<String>,
}

impl Provider<'_> {
    /// The name that its documents are filed under.
    pub fn id(&self) -> &str {
        match self {
            Self::Source(relay) => relay.id(),
            Self::Prices(_) => PRICES,
        }
    }

    /// The documents that can be kept from it.
    pub fn documents(&self) -> Vec<&'static str> {
        match self {
            Self::Source(relay) => READERS.iter().filter(|row| row.0 == relay.spec.vendor).map(|row| row.1).collect(),
            Self::Prices(_) => vec![daily::DOCUMENT],
        }
    }

    /// Refuses a document that can never be held, which is another fact than that none is.
    pub fn check(&self, document: &str) -> Result<()> {
        let (id, known) = (self.id(), self.documents());
        let message = format!("the cache keeps no such document from {id}; it keeps [{}]", known.join(", "));
        if known.contains(&document) { Ok(()) } else { Err(SourceError::Undeclared(message)) }
    }
}

/// Which report a refresh was for, where one document has many.
pub(super) fn variant(parameters: &Parameters) -> String {
    let values: Vec<_> = dart::REPORT_KEYS.iter().filter_map(|&key| parameters.get(key).map(String::as_str)).collect();
    values.join(":").chars().take(40).collect()
}

impl Cache {
    /// A vendor's failure is a state. Only a request that could never be answered, or our own failure, is an error.
    pub fn refresh(&self, request: &Refresh) -> Result<Refreshed> {
        let Refresh { run, provider, document, filer, .. } = *request;
        provider.check(document)?;
        let shelf = Some(Shelf { provider: provider.id(), document: Some(document) });
        let variant = variant(request.parameters);
        let held = || Ok::<_, SourceError>(self.documents(filer, shelf, run.as_of)?.len());
        let mut attempts = self.attempts(filer, shelf)?;
        attempts.retain(|attempt| attempt.variant == variant && attempt.as_of <= run.as_of);
        if let Some(last) = attempts.pop_if(|last| request.is_satisfied_by(last)) {
            let (held, vendor_id) = (held()?, last.vendor_id);
            return Ok(Refreshed { state: "satisfied", held, added: 0, vendor_id, failure: None, omitted: None });
        }
        let last_success = attempts.iter().rfind(|attempt| attempt.failure.is_none());
        let (collected, error) = match self.collect(request, last_success) {
            Ok(collected) => (collected, None),
            Err(error) if error.is_bad_input() => return Err(error),
            Err(error) => (Collected::default(), Some(error)),
        };
        let state = match error {
            Some(SourceError::NoSourceForMarket(_)) => "no-source-for-market",
            Some(_) => "failed",
            None if collected.tellings.iter().any(|telling| telling.published_at <= run.as_of) => "observed",
            None => "observed-empty",
        };
        let attempt = Attempt {
            provider: provider.id().into(),
            document: document.into(),
            variant,
            vendor_id: collected.vendor_id.clone(),
            as_of: run.as_of,
            failure: error.map(|error| Failure { code: error.code().into(), message: error.to_string() }),
        };
        let by = Capture { run: &run.id, instance: &run.instance_id, at: time::now() };
        let added = self.keep(filer, &attempt, &by, &collected)?;
        let Attempt { vendor_id, failure, .. } = attempt;
        Ok(Refreshed { state, held: held()?, added, vendor_id, failure, omitted: collected.omitted })
    }

    fn collect(&self, request: &Refresh, last_success: Option<&Attempt>) -> Result<Collected> {
        let relay = match request.provider {
            Provider::Prices(fund) => return daily::bars(fund, request, last_success.map(|last| &*last.vendor_id)),
            Provider::Source(relay) => relay,
        };
        let wanted = (relay.spec.vendor.as_str(), request.document, request.filer.region);
        let (.., reader) = READERS.iter().find(|row| (row.0, row.1, row.2) == wanted).ok_or_else(|| {
            SourceError::BadArguments(format!("{} has no filers in the market {}", relay.id(), request.filer.market()))
        })?;
        reader(self, relay, request)
    }

    /// What the vendor's list of filers says of this one.
    pub(super) fn look_up(
        &self,
        relay: &Relay,
        request: &Refresh,
        fetch: fn(&Relay, Timestamp) -> Result<HashMap<String, Telling>>,
    ) -> Result<Option<Telling>> {
        let mut directories = self.directories.lock().unwrap_or_else(PoisonError::into_inner);
        let directory: Directory = match directories.get(relay.id()) {
            Some(directory) => Arc::clone(directory),
            None => Arc::new(fetch(relay, request.run.as_of)?),
        };
        let found = directory.get(request.filer.symbol()).cloned();
        directories.insert(relay.id().into(), directory);
        Ok(found)
    }
}

impl Refresh<'_> {
    fn is_satisfied_by(&self, last: &Attempt) -> bool {
        let same_filer = |given: &str| given.trim_start_matches('0') == last.vendor_id.trim_start_matches('0');
        let fresh = self.run.as_of.duration_since(last.as_of) <= self.fresh_for;
        last.failure.is_none() && fresh && self.vendor_id.is_none_or(same_filer)
    }

    /// The filer's id as `width` digits: the one given, or else the one that `look_up` finds.
    pub(super) fn numbered(&self, width: usize, look_up: impl FnOnce() -> Result<Option<String>>) -> Result<String> {
        let (provider, symbol) = (self.provider.id(), self.filer.symbol());
        let id = match self.vendor_id {
            Some(given) => given.trim().trim_start_matches("CIK").to_owned(),
            None => look_up()?.ok_or_else(|| {
                SourceError::BadArguments(format!("{provider} does not list {symbol}; give its vendorId"))
            })?,
        };
        if !(1..=width).contains(&id.len()) || !id.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(SourceError::BadArguments(format!(
                "vendorId must be {provider}'s id, of up to {width} digits"
            )));
        }
        Ok(format!("{id:0>width$}"))
    }
}
