//! How portfolios have done, day by day. Nothing of it is stored, so a price that is imported late corrects it.

mod growth;
mod walk;

use std::sync::Arc;

use aumos_amp::time::{self, Timestamp};
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;

use self::walk::Walk;
use super::valuer::Valuer;
use crate::db::Fund;
use crate::model::{FundError, Listing, Portfolio, Result, utc_day, utc_midnight};

/// One portfolio from some day until now. Returns are fractions, in its base currency, without deposits and withdrawals.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Performance {
    /// What was measured.
    #[serde(flatten)]
    pub portfolio: Portfolio,
    /// When the figures start: the first instant asked for at which all that it held had a price.
    #[serde(with = "time::wire")]
    pub since: Timestamp,
    /// What it is worth now, if that is known.
    pub value: Option<Decimal>,
    /// Its deposits, less its withdrawals.
    pub deposited: Decimal,
    /// Its time-weighted return.
    pub r#return: Option<f64>,
    /// The return of the book that it started with, had nobody traded.
    pub left_alone: Option<f64>,
    /// The benchmark's return over the same days.
    pub benchmark: Option<f64>,
    /// The deepest fall from a high, above zero.
    pub worst_drawdown: Option<f64>,
    /// The sum of its buys and sells, each as a share of what it was worth then.
    pub turnover: f64,
    /// The date of the newest price of anything that it holds. After that it only stands still.
    #[serde(skip)]
    pub priced_until: Timestamp,
    /// Why a figure is missing, or is not what it seems.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Every day in UTC, oldest first.
    #[serde(skip)]
    pub days: Vec<Day>,
}

/// A portfolio at the end of one day, or for today as it stands.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Day {
    /// In UTC.
    pub date: Date,
    /// The instant that it was marked at.
    #[serde(skip)]
    pub at: Timestamp,
    /// In the base currency, unless something is `unpriced`.
    pub value: Option<Decimal>,
    /// That day's deposits, less its withdrawals.
    pub deposited: Decimal,
    /// The return so far.
    pub r#return: Option<f64>,
    /// That of the book left alone.
    pub left_alone: Option<f64>,
    /// That of the benchmark.
    #[serde(skip)]
    pub benchmark: Option<f64>,
    /// What had no price. Days in a row with the same list share it.
    #[serde(serialize_with = "<[String]>::serialize")]
    pub unpriced: Arc<[String]>,
}

impl Fund {
    /// Measures each of `portfolios` from `since`, or from its first day if that is later, and keeps their order.
    pub fn performance(
        &self,
        portfolios: &[Portfolio],
        since: Option<Timestamp>,
        benchmark: Option<&Listing>,
    ) -> Result<Vec<Performance>> {
        let now = self.now();
        if let Some(future) = since.filter(|since| *since > now) {
            return Err(FundError::InTheFuture(time::format(future)));
        }

        // Copies hold much the same, so those that are priced alike are walked together, and each close is looked up once.
        let mut sorted = Vec::from_iter(portfolios.iter().map(|portfolio| (self.pricing_of(portfolio), portfolio)));
        sorted.sort_by(|(a, _), (b, _)| a.cmp(b));

        let mut measured = Vec::new();
        for alike in sorted.chunk_by(|(a, _), (b, _)| a == b) {
            let alike = Vec::from_iter(alike.iter().map(|(_, portfolio)| *portfolio));
            measured.extend(self.walk_together(&alike, since.unwrap_or(Timestamp::MIN), now, benchmark)?);
        }
        measured.sort_by_cached_key(|one| portfolios.iter().position(|portfolio| *portfolio == one.portfolio));
        Ok(measured)
    }

    fn walk_together(
        &self,
        portfolios: &[&Portfolio],
        since: Timestamp,
        now: Timestamp,
        benchmark: Option<&Listing>,
    ) -> Result<Vec<Performance>> {
        let mut histories = Vec::new();
        for portfolio in portfolios {
            histories.push(self.read(|db| {
                let start = db.first_activity(&portfolio.id)?.unwrap_or(now).max(since).min(now);
                db.entries(&portfolio.id, start, now)
            })?);
        }

        let start = histories.iter().map(|entries| entries.from).min().unwrap_or(now);
        let (market, base) = (self.market(&portfolios[0].id).remembering(start, now), &portfolios[0].base_currency);
        let held = histories.iter().flat_map(|entries| entries.assets());
        market.fetch_actions(held.chain(benchmark.map(|asset| (asset, start))))?;

        let walks = portfolios.iter().zip(histories).map(|(one, entries)| Walk::new(one, entries, &market, benchmark));
        let mut walks = walks.collect::<Result<Vec<Walk>>>()?;
        let days = std::iter::successors(Some(utc_day(start)), |day| day.tomorrow().ok());
        for date in days.take_while(|date| *date <= utc_day(now)) {
            let end = date.tomorrow().map_or(now, utc_midnight).min(now);
            let mut closes = Valuer::new(&market, base, end);
            walks.iter_mut().try_for_each(|walk| walk.end_day(date, &mut closes))?;
        }

        let mut closes = Valuer::new(&market, base, now);
        walks.into_iter().map(|walk| walk.finish(&mut closes)).collect()
    }
}
