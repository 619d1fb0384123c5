//! The one rule for what an asset or a currency was worth at an instant. The book is marked by it, and the market tools
//! answer by it.

use std::cell::{OnceCell, RefCell};
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use aumos_amp::Asset;
use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;

use super::remembered::{Remembered, RememberedCloses};
use crate::db::{Fund, Imported, Profile};
use crate::model::{
    Bar, DAY, FundError, IMPORTED, Known, Listing, NO_BARS, Passed, Portfolio, PriceError, PriceSource, Priced, Quote,
    Rate, Selection, Series, utc_day,
};

/// How far back a source is asked for its last close: past any exchange's longest holiday.
pub(super) const LOOKBACK: SignedDuration = SignedDuration::from_hours(24 * 14);

/// One portfolio's sources in their order: its connections, and then imported prices.
pub struct Market<'a> {
    pub(crate) fund: &'a Fund,
    pub(super) portfolio: &'a str,
    sources: OnceCell<Vec<Arc<dyn PriceSource>>>,
    memory: RefCell<Memory>,
}

/// What one operation of the fund has looked up. The public methods use none of it, so they are never out of date.
#[derive(Default)]
struct Memory {
    /// The portfolio's currency.
    base: Option<String>,
    profiles: HashMap<Listing, Arc<Profile>>,
    /// Only a market that is [`Market::remembering`] keeps imported closes, and imported rates by their pair and day.
    closes: Option<RememberedCloses>,
    rates: Option<BTreeMap<(String, String, Date), Known<Rate>>>,
    /// Why a source did not give its splits and dividends, by its id.
    failures: BTreeMap<String, String>,
}

impl Fund {
    /// The prices that `portfolio` is marked by.
    pub fn market<'a>(&'a self, portfolio: &'a str) -> Market<'a> {
        Market { fund: self, portfolio, sources: OnceCell::new(), memory: RefCell::default() }
    }

    /// The same for all portfolios that one [`Market`] can price.
    pub(super) fn pricing_of(&self, portfolio: &Portfolio) -> (String, Vec<String>) {
        let sources = (self.sources)(&portfolio.id).iter().map(|source| source.id().to_owned()).collect();
        (portfolio.base_currency.clone(), sources)
    }
}

/// What one source said: nothing at all, why it has no answer, or the answer.
type Reply<T> = Result<Option<Result<T, String>>, FundError>;

impl Market<'_> {
    /// Asks only the sources whose ids `is_allowed` accepts, and then the imported prices.
    #[must_use]
    pub fn only(self, is_allowed: impl Fn(&str) -> bool) -> Self {
        let mut sources = (self.fund.sources)(self.portfolio);
        sources.retain(|source| is_allowed(source.id()));
        Self { sources: sources.into(), ..self }
    }

    /// For looking at many instants from `from` to `to`: each source is asked for each asset's bars only once.
    pub(crate) fn remembering(self, from: Timestamp, to: Timestamp) -> Self {
        let from = from.checked_sub(LOOKBACK + DAY).unwrap_or(from);
        let remembered = |source| Arc::new(Remembered::new(source, from, to)) as Arc<dyn PriceSource>;
        let sources: Vec<_> = (self.fund.sources)(self.portfolio).into_iter().map(remembered).collect();
        let (closes, rates) = (Some(RememberedCloses::new(from, to)), Some(BTreeMap::new()));
        Self { sources: sources.into(), memory: Memory { closes, rates, ..Memory::default() }.into(), ..self }
    }

    /// The last close that was readable at `as_of`. `prefer` names a source to ask first, and excludes none.
    pub fn quote(&self, asset: &Asset, as_of: Timestamp, prefer: Option<&str>) -> Result<Priced<Quote>, PriceError> {
        self.last_close(&self.fund.read(|db| db.profile(&asset.into(), None))?, as_of, prefer)
    }

    /// The bars that start from `from` to `to` and were readable at `as_of`.
    pub fn bars(
        &self,
        asset: &Asset,
        from: Timestamp,
        to: Timestamp,
        as_of: Timestamp,
        prefer: Option<&str>,
    ) -> Result<Priced<Series>, PriceError> {
        self.bars_of(&self.fund.read(|db| db.profile(&asset.into(), None))?, from, to, as_of, prefer)
    }

    pub(super) fn last_close(
        &self,
        profile: &Profile,
        as_of: Timestamp,
        prefer: Option<&str>,
    ) -> Result<Priced<Quote>, PriceError> {
        let latest = as_of.checked_sub(DAY).unwrap_or(Timestamp::MIN);
        self.ask(prefer, |source| {
            let series = match source {
                Some(source) => {
                    fetch(source, &profile.asset, latest.checked_sub(LOOKBACK).unwrap_or(latest), as_of, as_of)
                }
                None => Some(imported(profile, |id| Ok(Vec::from_iter(self.last_imported(id, latest)?)))?),
            };
            Ok(series.map(|series| {
                let Series { currency, mut bars } = series?;
                Ok(Quote { currency, bar: bars.pop().ok_or("it has no close from an earlier day")? })
            }))
        })
    }

    pub(super) fn bars_of(
        &self,
        profile: &Profile,
        from: Timestamp,
        to: Timestamp,
        as_of: Timestamp,
        prefer: Option<&str>,
    ) -> Result<Priced<Series>, PriceError> {
        let latest = to.min(as_of.checked_sub(DAY).unwrap_or(Timestamp::MIN));
        self.ask(prefer, |source| {
            let series = match source {
                Some(source) => fetch(source, &profile.asset, from, to.min(as_of), as_of),
                None => Some(imported(profile, |id| self.fund.read(|db| Imported(db).bars(id, from, latest)))?),
            };
            let filled = |series: Series| Some(series).filter(|series| !series.bars.is_empty());
            Ok(series.map(|series| filled(series?).ok_or_else(|| NO_BARS.into())))
        })
    }

    fn last_imported(&self, series: i64, latest: Timestamp) -> Result<Option<Bar>, FundError> {
        match &mut self.memory.borrow_mut().closes {
            Some(closes) => closes.last(self.fund, series, latest),
            None => self.fund.read(|db| Imported(db).last_bar(series, latest)),
        }
    }

    fn imported_rate(&self, base: &str, quote: &str, as_of: Timestamp) -> Result<Known<Rate>, FundError> {
        let read = || self.fund.read(|db| Imported(db).rate(base, quote, as_of));
        let Some(rates) = &mut self.memory.borrow_mut().rates else { return read() };
        // Imported rates change only at midnight.
        Ok(match rates.entry((base.into(), quote.into(), utc_day(as_of))) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(unknown) => unknown.insert(read()?).clone(),
        })
    }

    /// What is known of an asset that the portfolio holds or trades.
    pub(super) fn profile(&self, asset: &Listing) -> Result<Arc<Profile>, FundError> {
        if let Some(profile) = self.memory.borrow().profiles.get(asset) {
            return Ok(profile.clone());
        }
        self.load_profiles([asset])?;
        Ok(self.memory.borrow().profiles[asset].clone())
    }

    /// Reads those that are not known yet together, which costs far less than one at a time.
    pub(super) fn load_profiles<'a>(&self, assets: impl IntoIterator<Item = &'a Listing>) -> Result<(), FundError> {
        let Memory { base, profiles, .. } = &mut *self.memory.borrow_mut();
        let unknown: BTreeSet<&Listing> = assets.into_iter().filter(|asset| !profiles.contains_key(*asset)).collect();
        if unknown.is_empty() {
            return Ok(());
        }

        let unknown = Vec::from_iter(unknown);
        let read = self.fund.read(|db| {
            if base.is_none() {
                *base = db.base_currency(self.portfolio)?;
            }
            db.profiles(&unknown, base.as_deref())
        })?;
        profiles.extend(unknown.into_iter().cloned().zip(read.into_iter().map(Arc::new)));
        Ok(())
    }

    pub(super) fn reload_profiles(&self) -> Result<(), FundError> {
        let outdated = std::mem::take(&mut self.memory.borrow_mut().profiles);
        self.load_profiles(outdated.keys())
    }

    pub(super) fn note_failure(&self, source_id: &str, cause: String) {
        self.memory.borrow_mut().failures.insert(source_id.into(), cause);
    }

    pub(super) fn failures(&self) -> BTreeMap<String, String> {
        self.memory.borrow().failures.clone()
    }

    pub(super) fn sources(&self) -> &[Arc<dyn PriceSource>] {
        self.sources.get_or_init(|| (self.fund.sources)(self.portfolio))
    }

    /// The rate in force at `as_of`.
    pub fn fx_rate(
        &self,
        base: &str,
        quote: &str,
        as_of: Timestamp,
        prefer: Option<&str>,
    ) -> Result<Priced<Rate>, PriceError> {
        self.ask(prefer, |source| {
            let rate = match source {
                Some(source) => source.fx_rate(base, quote, as_of).transpose(),
                None => Some(self.imported_rate(base, quote, as_of)?),
            };
            Ok(rate.map(|rate| match rate? {
                rate if rate.valid_from > as_of => Err("its rate came into force after asOf".into()),
                rate if rate.rate <= Decimal::ZERO => Err("its rate is not above zero".into()),
                rate => Ok(rate),
            }))
        })
    }

    /// Puts `question` to each source until one answers. `None` stands for the imported prices.
    fn ask<T>(
        &self,
        prefer: Option<&str>,
        question: impl Fn(Option<&dyn PriceSource>) -> Reply<T>,
    ) -> Result<Priced<T>, PriceError> {
        let all = self.sources().iter().map(|source| (source.id(), Some(&**source))).chain([(IMPORTED, None)]);
        let preferred = all.clone().find(|(id, _)| Some(*id) == prefer);
        if let (Some(requested), None) = (prefer, preferred) {
            let known = all.map(|(id, _)| id.into()).collect();
            return Err(PriceError::UnknownSource { requested: requested.into(), known });
        }

        let mut passed = Vec::new();
        for (id, source) in preferred.into_iter().chain(all.filter(|(id, _)| Some(*id) != prefer)) {
            match question(source)? {
                None => {}
                Some(Err(reason)) => passed.push(Passed { source_id: id.into(), reason }),
                Some(Ok(value)) => {
                    let reason = match prefer {
                        Some(requested) if requested == id => "requested",
                        None if passed.is_empty() => "first-in-order",
                        _ => "fallback",
                    };
                    let selection =
                        Selection { source_id: id.into(), reason, requested: prefer.map(Into::into), passed };
                    return Ok(Priced { value, selection });
                }
            }
        }
        Err(PriceError::Unanswered(passed))
    }
}

/// Parts a source that had no answer, which is an ordinary thing, from a fund that could not be read.
pub(super) fn known<T>(answer: Result<T, PriceError>) -> Result<Known<T>, FundError> {
    match answer {
        Ok(value) => Ok(Ok(value)),
        Err(PriceError::Fund(error)) => Err(error),
        Err(unanswered) => Ok(Err(unanswered.to_string())),
    }
}

/// The bars that `read` gives for an asset's imported series, if it has one.
fn imported(
    profile: &Profile,
    read: impl FnOnce(i64) -> Result<Vec<Bar>, FundError>,
) -> Result<Known<Series>, FundError> {
    Ok(match &profile.series {
        Ok((id, known)) => Ok(Series { currency: known.currency.clone().unwrap_or_default(), bars: read(*id)? }),
        Err(reason) => Err(reason.clone()),
    })
}

/// Asks a source that covers the asset, and keeps only sound bars that were readable at `as_of`.
fn fetch(
    source: &dyn PriceSource,
    listing: &Listing,
    from: Timestamp,
    to: Timestamp,
    as_of: Timestamp,
) -> Option<Result<Series, String>> {
    let asset = listing.asset();
    source.covers(&asset).then(|| {
        let mut series = source.bars(&asset, from, to)?;
        if listing.currency.as_ref().is_some_and(|currency| *currency != series.currency) {
            return Err(format!("it prices {listing} in {}", series.currency));
        }
        series.bars.retain(|bar| (from..=to).contains(&bar.start) && bar.readable_at() <= as_of);
        series.bars.retain(|bar| bar.close > Decimal::ZERO);
        series.bars.sort_by_key(|bar| bar.start);
        Ok(series)
    })
}
