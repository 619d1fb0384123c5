//! A price source that is asked once for each asset, however many instants are then looked at.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use aumos_amp::Asset;
use jiff::Timestamp;
use jiff::civil::Date;

use crate::model::{CorporateAction, PriceSource, Rate, Series};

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
