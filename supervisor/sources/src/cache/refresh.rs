//! Fetches one filer's documents through the reader for their vendor, and records the attempt either way.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use aumos_amp::time;
use aumos_fund::{Fund, Run};
use jiff::SignedDuration;
use serde::Serialize;

use super::daily::HeldSeries;
use super::store::{Attempt, Capture, Directory};
use super::{Cache, Collected, Failure, Filer, PRICES, Shelf, Telling, daily, dart, edgar};
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::relay::{Query, Relay};

pub(super) type Parameters = Query;

type Reader = fn(&Cache, &Relay, &Refresh) -> Result<Collected>;

/// A vendor, one of its documents, the market that it serves, and the reader.
const READERS: [(&str, &str, Region, Reader); 4] = [
    (edgar::VENDOR, edgar::COMPANY_FACTS, Region::UnitedStates, edgar::company_facts),
    (dart::VENDOR, dart::FILINGS, Region::Korea, dart::filings),
    (dart::VENDOR, dart::FINANCIALS, Region::Korea, dart::financials),
    (dart::VENDOR, "corp-codes", Region::Korea, dart::corp_codes),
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
        let shelf = Shelf { provider: provider.id(), document: Some(document) };
        let attempts = self.attempts(filer, Some(shelf))?;

        let variant = request.variant()?;
        let last = attempts.iter().rfind(|attempt| attempt.as_of <= run.as_of && request.is_like(attempt));
        if let Some(last) = last.filter(|last| request.is_satisfied_by(last)) {
            return self.refreshed(request, shelf, "satisfied", last, 0, None);
        }

        let (collected, error) = match self.collect(request, shelf, &attempts) {
            Ok(collected) => (collected, None),
            Err(error) if error.is_bad_input() => return Err(error),
            Err(error) => (Collected::default(), Some(error)),
        };
        let attempt = Attempt {
            provider: provider.id().into(),
            document: document.into(),
            variant,
            vendor_id: collected.vendor_id.clone(),
            as_of: run.as_of,
            failure: error.as_ref().map(|error| Failure { code: error.code().into(), message: error.to_string() }),
        };
        let added = self.keep(filer, &attempt, &Capture::now(run), &collected)?;

        let is_prices = matches!(provider, Provider::Prices(_));
        let state = match error {
            Some(SourceError::NoSourceForMarket(_)) => "no-source-for-market",
            Some(_) => "failed",
            // For prices, packages read this as "every bar that has closed is held".
            None if is_prices && added == 0 && !self.documents(filer, Some(shelf), run.as_of)?.is_empty() => {
                "satisfied"
            }
            None if collected.tellings.iter().any(|telling| telling.published_at <= run.as_of) => "observed",
            None => "observed-empty",
        };
        self.refreshed(request, shelf, state, &attempt, added, collected.omitted)
    }

    fn refreshed(
        &self,
        request: &Refresh,
        shelf: Shelf,
        state: &'static str,
        attempt: &Attempt,
        added: usize,
        not_fetched: Option<String>,
    ) -> Result<Refreshed> {
        let documents = self.documents(request.filer, Some(shelf), request.run.as_of)?;
        let mut omitted = self.omissions(request.filer, shelf, &documents, request.run.as_of)?;
        omitted.extend(not_fetched);
        Ok(Refreshed {
            state,
            held: documents.len(),
            added,
            vendor_id: attempt.vendor_id.clone(),
            failure: attempt.failure.clone(),
            omitted: (!omitted.is_empty()).then(|| omitted.join("; and ")),
        })
    }

    fn collect(&self, request: &Refresh, shelf: Shelf, attempts: &[Attempt]) -> Result<Collected> {
        let relay = match request.provider {
            Provider::Prices(fund) => {
                return daily::bars(fund, request, self.held_series(request, shelf, attempts)?.as_ref());
            }
            Provider::Source(relay) => relay,
        };
        let wanted = (relay.spec.vendor.as_str(), request.document, request.filer.region);
        let (.., reader) = READERS.iter().find(|row| (row.0, row.1, Some(row.2)) == wanted).ok_or_else(|| {
            SourceError::BadArguments(format!("{} has no filers in the market {}", relay.id(), request.filer.market()))
        })?;
        reader(self, relay, request)
    }

    fn held_series<'a>(
        &self,
        request: &Refresh,
        shelf: Shelf,
        attempts: &'a [Attempt],
    ) -> Result<Option<HeldSeries<'a>>> {
        let as_of = request.run.as_of;
        let successes = || attempts.iter().filter(|attempt| attempt.failure.is_none());
        let Some(last) = successes().rfind(|attempt| attempt.as_of <= as_of) else { return Ok(None) };

        let refreshes = successes().filter(|attempt| attempt.vendor_id == last.vendor_id).collect();
        let newest = self.documents(request.filer, Some(shelf), as_of)?.pop();
        let newest = newest.and_then(|bar| time::parse(&bar.document_key).ok());
        Ok(Some(HeldSeries { source: &last.vendor_id, refreshes, newest }))
    }

    /// The vendor's list of its filers, which is fetched once for a run.
    pub(super) fn directory(
        &self,
        relay: &Relay,
        fetch: impl FnOnce() -> Result<HashMap<String, Telling>>,
    ) -> Result<Directory> {
        let mut directories = self.directories.lock().unwrap_or_else(PoisonError::into_inner);
        if !directories.contains_key(relay.id()) {
            directories.insert(relay.id().into(), Arc::new(fetch()?));
        }
        Ok(Arc::clone(&directories[relay.id()]))
    }
}

impl Refresh<'_> {
    /// What tells this refresh from others of its document: which report it is for, or how far back its prices reach.
    fn variant(&self) -> Result<String> {
        match self.provider {
            Provider::Source(_) => Ok(variant(self.parameters)),
            Provider::Prices(_) => daily::window_start(self).map(time::format),
        }
    }

    fn is_like(&self, attempt: &Attempt) -> bool {
        matches!(self.provider, Provider::Prices(_)) || attempt.variant == variant(self.parameters)
    }

    fn is_satisfied_by(&self, last: &Attempt) -> bool {
        let same_filer = |given: &str| given.trim_start_matches('0') == last.vendor_id.trim_start_matches('0');
        let fresh = self.run.as_of.duration_since(last.as_of) <= self.fresh_for;
        let is_enough = match self.provider {
            Provider::Source(_) => self.vendor_id.is_none_or(same_filer),
            Provider::Prices(_) => daily::window_start(self).is_ok_and(|start| daily::reached_back_to(last) <= start),
        };
        last.failure.is_none() && fresh && is_enough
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
