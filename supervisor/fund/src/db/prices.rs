//! Imported prices: daily bars, exchange rates, splits and dividends.

use jiff::Timestamp;
use rusqlite::params;
use rust_decimal::Decimal;

use super::sql::{At, Db, Json, body};
use crate::model::amounts::{product, quotient};
use crate::model::{Bar, CorporateAction, DAY, Known, Listing, Match, Rate, Result, Series};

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
        self.0.all("SELECT body, id FROM series WHERE symbol = ?", [listing.key()], |row| Ok((row.get(1)?, body(row)?)))
    }

    /// The newest `limit` bars that start from `from` to `to`.
    pub fn bars(&self, listing: &Listing, from: Timestamp, to: Timestamp, limit: i64) -> Answer<Series> {
        let (id, known) = match self.series(listing)? {
            Ok(found) => found,
            Err(reason) => return Ok(Err(reason)),
        };
        let select = "SELECT body FROM bars WHERE series = ? AND start BETWEEN ? AND ? ORDER BY start DESC LIMIT ?";
        let mut bars: Vec<Bar> = self.0.all(select, params![id, At(from), At(to), limit], body)?;
        bars.reverse();
        Ok(Ok(Series { currency: known.currency.unwrap_or_default(), bars }))
    }

    /// The splits and dividends that take effect after `since` and by `until`, in order.
    pub fn actions(
        &self,
        listing: &Listing,
        since: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<(Timestamp, CorporateAction)>> {
        let Ok((id, known)) = self.series(listing)? else { return Ok(Vec::new()) };
        let select = "SELECT amount, at, kind FROM actions WHERE series = ? AND at > ? AND at <= ? ORDER BY at, kind";
        self.0.all(select, params![id, At(since), At(until)], |row| {
            let action = match row.get_ref(2)?.as_str()? {
                "split" => CorporateAction::Split(body(row)?),
                _ => CorporateAction::Dividend {
                    per_unit: body(row)?,
                    currency: known.currency.clone().unwrap_or_default(),
                },
            };
            Ok((row.get::<_, At>(1)?.0, action))
        })
    }

    /// How many units one unit at `since` has become by `until`.
    pub fn split_between(&self, listing: &Listing, since: Timestamp, until: Timestamp) -> Result<Decimal> {
        Ok(self.actions(listing, since, until)?.iter().fold(Decimal::ONE, |units, (_, action)| match action {
            CorporateAction::Split(ratio) => units.saturating_mul(*ratio),
            CorporateAction::Dividend { .. } => units,
        }))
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
            let select =
                "SELECT rate, start FROM rates WHERE base = ? AND quote = ? AND start <= ? ORDER BY start DESC";
            self.0.first(select, params![base, quote, latest], |row| {
                Ok((row.get::<_, Json<Decimal>>(0)?.0, row.get::<_, At>(1)?.0))
            })
        };
        let inverse = newest(quote, base)?.and_then(|(rate, start)| Some((quotient(Decimal::ONE, rate)?, start)));
        let found = inverse.into_iter().chain(newest(base, quote)?).max_by_key(|(_, start)| *start);
        Ok(found.map(|(rate, start)| Rate { rate, valid_from: start + DAY, valid_until: None }))
    }
}
