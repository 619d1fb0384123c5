//! Imported prices: daily bars and exchange rates.

use jiff::Timestamp;
use rusqlite::{Row, params};
use rust_decimal::Decimal;

use super::integrity::Hashed;
use super::sql::{At, Db, body};
use crate::model::amounts::{product, quotient};
use crate::model::{Bar, DAY, Known, Listing, Match, Rate, Result};

/// Reads imported prices. The inner error of each answer says why there is none.
pub(crate) struct Imported<'a>(pub &'a Db<'a>);

type Answer<T> = Result<Known<T>>;

impl Imported<'_> {
    /// The series that `listing` means, and the listing that it was imported under.
    pub fn series(&self, listing: &Listing) -> Answer<(i64, Listing)> {
        let mut known = self.all_series(listing)?;
        Ok(match listing.find(known.iter().map(|(_, known)| known)) {
            Match::One(index) => Ok(known.swap_remove(index)),
            Match::None => Err(format!("it has no prices of {listing}")),
            Match::Several(names) => Err(listing.ambiguous(&names)),
        })
    }

    pub fn all_series(&self, listing: &Listing) -> Result<Vec<(i64, Listing)>> {
        let read = |row: &Row| Ok((row.get(1)?, body(row)?));
        self.0.hashed_rows(Hashed::SERIES, "WHERE symbol = ?", [listing.key()], usize::MAX, read)
    }

    /// Those that start from `from` to `to`, oldest first.
    pub fn bars(&self, series: i64, from: Timestamp, to: Timestamp) -> Result<Vec<Bar>> {
        let between = "WHERE series = ? AND start BETWEEN ? AND ? ORDER BY start";
        self.0.hashed_rows(Hashed::BARS, between, params![series, At(from), At(to)], usize::MAX, body)
    }

    /// The newest that starts by `latest`.
    pub fn last_bar(&self, series: i64, latest: Timestamp) -> Result<Option<Bar>> {
        let newest = "WHERE series = ? AND start <= ? ORDER BY start DESC";
        Ok(self.0.hashed_rows(Hashed::BARS, newest, params![series, At(latest)], 1, body)?.pop())
    }

    /// As [`Self::bars`], after the last one from before `from`.
    pub fn bars_reaching_back(&self, series: i64, from: Timestamp, to: Timestamp) -> Result<Vec<Bar>> {
        let before = self.last_bar(series, from.checked_sub(DAY).unwrap_or(from))?;
        self.bars(series, before.map_or(from, |bar| bar.start), to)
    }

    /// The newest rate of the pair, either way round, or else the cross through a currency that both are quoted against.
    pub fn rate(&self, base: &str, quote: &str, as_of: Timestamp) -> Answer<Rate> {
        if base == quote {
            return Ok(Ok(Rate { rate: Decimal::ONE, valid_from: as_of, valid_until: None }));
        }
        if let Some(rate) = self.pair(base, quote, as_of)? {
            return Ok(Ok(rate));
        }
        for through in ["USD", "EUR"] {
            if let (Some(first), Some(second)) = (self.pair(base, through, as_of)?, self.pair(through, quote, as_of)?)
                && let Some(rate) = product(first.rate, second.rate).and_then(|cross| quotient(cross, Decimal::ONE))
            {
                return Ok(Ok(Rate { rate, valid_from: first.valid_from.min(second.valid_from), valid_until: None }));
            }
        }
        Ok(Err(format!("it has no {base}/{quote} rate from an earlier day")))
    }

    /// A day's rate comes into force when that day's closes do.
    fn pair(&self, base: &str, quote: &str, as_of: Timestamp) -> Result<Option<Rate>> {
        let latest = At(as_of.checked_sub(DAY).unwrap_or(Timestamp::MIN));
        let newest = |base: &str, quote: &str| {
            let newest = "WHERE base = ? AND quote = ? AND start <= ? ORDER BY start DESC";
            let read = |row: &Row| Ok((body::<Decimal>(row)?, row.get::<_, At>("start")?.0));
            self.0.hashed_rows(Hashed::RATES, newest, params![base, quote, latest], 1, read).map(|mut rows| rows.pop())
        };
        let inverse = newest(quote, base)?.and_then(|(rate, start)| Some((quotient(Decimal::ONE, rate)?, start)));
        let found = inverse.into_iter().chain(newest(base, quote)?).max_by_key(|(_, start)| *start);
        Ok(found.map(|(rate, start)| Rate { rate, valid_from: start + DAY, valid_until: None }))
    }
}
