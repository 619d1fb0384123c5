//! Prices that are read once for each asset, however many instants are then looked at.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use aumos_amp::Asset;
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;

use crate::db::{Fund, Imported};
use crate::model::{Bar, CorporateAction, FundError, PriceSource, Rate, Series};

/// How often a series' last close is looked up by itself, before all of its closes are read.
const SINGLE_LOOKUPS: u8 = 3;

/// The imported closes of one span of time.
pub(super) struct RememberedCloses {
    from: Timestamp,
    to: Timestamp,
    series: HashMap<i64, Closes>,
}

enum Closes {
    /// How often.
    LookedUp(u8),
    Read(ReadCloses),
}

struct ReadCloses {
    /// Each bar's start and its close, oldest first, from the last one before the span.
    closes: Vec<(Timestamp, Decimal)>,
    /// How many of them started by the instant that was last asked for.
    reached: usize,
}

impl ReadCloses {
    /// Instants are mostly asked for day after day, and a search among thousands of series misses the cache.
    fn last(&mut self, latest: Timestamp) -> Option<(Timestamp, Decimal)> {
        let has_started = |(start, _): &(Timestamp, Decimal)| *start <= latest;
        let nearby = self.reached.saturating_sub(1)..self.closes.len().min(self.reached + 2);
        let among = self.closes[nearby.clone()].partition_point(has_started);

        let is_nearby = (1..nearby.len()).contains(&among);
        self.reached = if is_nearby { nearby.start + among } else { self.closes.partition_point(has_started) };
        self.closes[..self.reached].last().copied()
    }
}

impl RememberedCloses {
    pub fn new(from: Timestamp, to: Timestamp) -> Self {
        Self { from, to, series: HashMap::new() }
    }

    /// The newest bar that starts by `latest`. It may have only its close.
    pub fn last(&mut self, fund: &Fund, series: i64, latest: Timestamp) -> Result<Option<Bar>, FundError> {
        let closes = self.series.entry(series).or_insert(Closes::LookedUp(0));
        match closes {
            Closes::LookedUp(SINGLE_LOOKUPS) => {
                let bars = fund.read(|db| Imported(db).bars_reaching_back(series, self.from, self.to))?;
                let read = bars.iter().map(|bar| (bar.start, bar.close)).collect();
                *closes = Closes::Read(ReadCloses { closes: read, reached: 0 });
            }
            Closes::LookedUp(times) => *times += 1,
            Closes::Read(_) => {}
        }

        match closes {
            Closes::Read(closes) if (self.from..=self.to).contains(&latest) => {
                let last = closes.last(latest);
                Ok(last.map(|(start, close)| Bar { start, open: None, high: None, low: None, close, volume: None }))
            }
            _ => fund.read(|db| Imported(db).last_bar(series, latest)),
        }
    }
}

/// A source that is asked for each asset's bars over one span of time.
pub(crate) struct Remembered {
    source: Arc<dyn PriceSource>,
    window: (Timestamp, Timestamp),
    series: Mutex<BTreeMap<Asset, Result<Series, String>>>,
}

impl Remembered {
    pub fn new(source: Arc<dyn PriceSource>, from: Timestamp, to: Timestamp) -> Self {
        Self { source, window: (from, to), series: Mutex::default() }
    }
}

impl PriceSource for Remembered {
    fn id(&self) -> &str {
        self.source.id()
    }

    fn covers(&self, asset: &Asset) -> bool {
        self.source.covers(asset)
    }

    fn bars(&self, asset: &Asset, from: Timestamp, to: Timestamp) -> Result<Series, String> {
        let mut remembered = self.series.lock().unwrap_or_else(PoisonError::into_inner);
        let whole = remembered.entry(asset.clone()).or_insert_with(|| {
            let mut series = self.source.bars(asset, self.window.0, self.window.1)?;
            series.bars.sort_by_key(|bar| bar.start);
            Ok(series)
        });
        let Series { currency, bars } = whole.as_ref().map_err(Clone::clone)?;
        let wanted = bars[bars.partition_point(|bar| bar.start < from)..].iter().take_while(|bar| bar.start <= to);
        Ok(Series { currency: currency.clone(), bars: wanted.cloned().collect() })
    }

    fn corporate_actions(&self, assets: &[Asset], from: Date, to: Date) -> Result<Vec<CorporateAction>, String> {
        self.source.corporate_actions(assets, from, to)
    }

    fn fx_rate(&self, base: &str, quote: &str, as_of: Timestamp) -> Result<Option<Rate>, String> {
        self.source.fx_rate(base, quote, as_of)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_close_does_not_depend_on_what_was_asked_before() {
        let at = |second| Timestamp::from_second(second).unwrap();
        for count in 0..6 {
            let closes = Vec::from_iter((1..=count).map(|number| (at(2 * number), Decimal::from(number))));
            for (before, asked) in (0..13).flat_map(|before| (0..13).map(move |asked| (before, asked))) {
                let mut read = ReadCloses { closes: closes.clone(), reached: 0 };
                read.last(at(before));
                assert_eq!(read.last(at(asked)), closes.iter().rfind(|(start, _)| *start <= at(asked)).copied());
            }
        }
    }
}
