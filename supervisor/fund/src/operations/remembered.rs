//! A price source that is asked once for each asset, however many instants are then looked at.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use aumos_amp::Asset;
use jiff::Timestamp;

use crate::model::{PriceSource, Rate, Series};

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

    /// Answers with the whole window, which the caller cuts.
    fn bars(&self, asset: &Asset, _: Timestamp, _: Timestamp) -> Result<Series, String> {
        let mut series = self.series.lock().unwrap_or_else(PoisonError::into_inner);
        series.entry(asset.clone()).or_insert_with(|| self.source.bars(asset, self.window.0, self.window.1)).clone()
    }

    fn fx_rate(&self, base: &str, quote: &str, as_of: Timestamp) -> Result<Option<Rate>, String> {
        self.source.fx_rate(base, quote, as_of)
    }
}
