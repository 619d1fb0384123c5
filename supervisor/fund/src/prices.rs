//! Imported prices: daily bars, exchange rates, splits and dividends.

use jiff::Timestamp;
use rusqlite::params;
use rust_decimal::Decimal;

use crate::database::{At, Db, Json, body};
use crate::error::Result;
use crate::listing::{Listing, Match};
use crate::market::{Bar, DAY, Rate, Series};

/// Reads imported prices. The inner error of each answer says why there is none.
pub(crate) struct Imported<'a>(pub &'a Db<'a>);

type Answer<T> = Result<std::result::Result<T, String>>;

impl Imported<'_> {
    /// The series that `listing` means, and the listing that it was imported under.
    pub fn series(&self, listing: &Listing) -> Answer<(i64, Listing)> {
        let mut known = self.all_series(listing)?;
        Ok(match listing.find(known.iter().map(|(_, known)| known)) {
            Match::One(index) => Ok(known.swap_remove(index)),
            Match::None => Err(format!("no prices of {listing} were imported")),
            Match::Several(indexes) => {
                let names: Vec<String> = indexes.iter().map(|index| known[*index].1.described()).collect();
                Err(format!("{listing} could be {}; give its market", names.join(" or ")))
            }
        })
    }

    fn all_series(&self, listing: &Listing) -> Result<Vec<(i64, Listing)>> {
        self.0.all("SELECT body, id FROM series WHERE symbol = ?", [listing.key()], |row| Ok((row.get(1)?, body(row)?)))
    }

    /// The newest `limit` bars that start from `from` to `to`.
    pub fn bars(&self, listing: &Listing, from: Timestamp, to: Timestamp, limit: i64) -> Answer<Series> {
        let (id, known) = match self.series(listing)? {
            Ok(found) => found,
            Err(reason) => return Ok(Err(reason)),
        };
        let Some(currency) = known.completed_by(listing).currency_or_venues() else {
            return Ok(Err(format!("nothing says which currency {listing} is priced in; import it with --currency")));
        };
        let select = "SELECT body FROM bars WHERE series = ? AND start BETWEEN ? AND ? ORDER BY start DESC LIMIT ?";
        let mut bars: Vec<Bar> = self.0.all(select, params![id, At(from), At(to), limit], body)?;
        bars.reverse();
        Ok(Ok(Series { currency, bars }))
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
                && let Some(rate) = first.rate.checked_mul(second.rate).and_then(significant)
            {
                return Ok(Ok(Rate { rate, valid_from: first.valid_from.min(second.valid_from), valid_until: None }));
            }
        }
        Ok(Err(format!("no {base}/{quote} rate that was readable by then was imported")))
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
        let inverse =
            newest(quote, base)?.and_then(|(rate, start)| Some((significant(Decimal::ONE.checked_div(rate)?)?, start)));
        let found = inverse.into_iter().chain(newest(base, quote)?).max_by_key(|(_, start)| *start);
        Ok(found.map(|(rate, start)| Rate { rate, valid_from: start + DAY, valid_until: None }))
    }
}

/// A derived rate is cut to 12 digits, so that amounts multiplied by it stay exact.
fn significant(rate: Decimal) -> Option<Decimal> {
    rate.round_sf(12).map(|rate| rate.normalize())
}
