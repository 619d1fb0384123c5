//! Prices that are read once for each asset, however many instants are then looked at.

use std::collections::BTreeMap;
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
    series: BTreeMap<i64, Closes>,
}

enum Closes {
    /// How often.
    LookedUp(u8),
    /// Each bar's start and its close, oldest first, from the last one before the span.
    Read(Vec<(Timestamp, Decimal)>),
}

impl RememberedCloses {
    pub fn new(from: Timestamp, to: Timestamp) -> Self {
        Self { from, to, series: BTreeMap::new() }
    }

    /// The newest bar that starts by `latest`. It may have only its close.
    pub fn last(&mut self, fund: &Fund, series: i64, latest: Timestamp) -> Result<Option<Bar>, FundError> {
        let closes = self.series.entry(series).or_insert(Closes::LookedUp(0));
        match closes {
            Closes::LookedUp(SINGLE_LOOKUPS) => {
                let bars = fund.read(|db| Imported(db).bars_reaching_back(series, self.from, self.to))?;
                *closes = Closes::Read(bars.iter().map(|bar| (bar.start, bar.close)).collect());
            }
            Closes::LookedUp(times) => *times += 1,
            Closes::Read(_) => {}
        }

        match closes {
            Closes::Read(closes) if (self.from..=self.to).contains(&latest) => {
                let last = closes[..closes.partition_point(|(start, _)| *start <= latest)].last();
                Ok(last.map(|&(start, close)| Bar { start, open: None, high: None, low: None, close, volume: None }))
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
