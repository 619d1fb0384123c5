//! Broker logins as the fund's price sources.

mod alpaca;
mod toss;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use aumos_amp::{Asset, time};
use aumos_fund::{Bar, CorporateAction, Listing, PriceSource, Rate, Series};
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub(crate) use self::toss::has_no_rate;
use crate::connectors::TOSS;
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::registry::Registry;
use crate::relay::Relay;

/// Toss gives 200 bars a page, so this is some 30 years.
const MOST_PAGES: usize = 40;
/// A run marks its book several times at one `asOf`, and each mark should cost one request and give one number.
const REMEMBERED_FOR: Duration = Duration::from_secs(600);
const MOST_REMEMBERED: usize = 512;
/// A vendor that is down is not waited for once per position.
const OUTAGE: Duration = Duration::from_secs(30);

/// The logins of the state directory `home`, in the order in which they are asked.
pub fn price_sources(home: &Path) -> Vec<Arc<dyn PriceSource>> {
    Registry::open(home).price_sources()
}

impl Registry {
    /// The broker logins, in the order in which they are asked for prices.
    pub fn price_sources(&self) -> Vec<Arc<dyn PriceSource>> {
        let logins = crate::vendors::readable(self.connections());
        logins.into_iter().map(|relay| Arc::new(Login(relay)) as _).collect()
    }
}

struct Login(Relay);

type Answer<T> = std::result::Result<T, String>;

struct Memory<T> {
    login: (PathBuf, Timestamp),
    /// None for an outage, which answers every question.
    question: Option<String>,
    until: Instant,
    answer: Answer<T>,
}

struct Recent<T>(Mutex<VecDeque<Memory<T>>>);

/// The fund asks for its sources anew at each mark, so these outlive them.
static RECENT_BARS: Recent<Series> = Recent(Mutex::new(VecDeque::new()));
static RECENT_ACTIONS: Recent<Vec<CorporateAction>> = Recent(Mutex::new(VecDeque::new()));
static RECENT_RATES: Recent<Option<Rate>> = Recent(Mutex::new(VecDeque::new()));

impl<T: Clone> Recent<T> {
    fn recall(&self, relay: &Relay, question: String, ask: impl FnOnce() -> Result<T>) -> Answer<T> {
        let login = (relay.slot.file("json"), relay.added_at);
        let applies = |memory: &&Memory<T>| memory.login == login && memory.question.iter().all(|it| *it == question);
        if let Some(memory) = self.live().iter().find(applies) {
            return memory.answer.clone();
        }
        let answer = ask();
        let kept = match answer {
            Ok(_) => Some((Some(question), REMEMBERED_FOR)),
            Err(SourceError::TimedOut(_) | SourceError::Unreachable { .. }) => Some((None, OUTAGE)),
            Err(_) => None,
        };
        let answer = answer.map_err(|error| format!("{}: {error}", error.code()));
        if let Some((question, life)) = kept {
            let mut memories = self.live();
            memories.truncate(MOST_REMEMBERED - 1);
            memories.push_front(Memory { login, question, until: Instant::now() + life, answer: answer.clone() });
        }
        answer
    }

    fn live(&self) -> MutexGuard<'_, VecDeque<Memory<T>>> {
        let (mut memories, now) = (self.0.lock().unwrap_or_else(PoisonError::into_inner), Instant::now());
        memories.retain(|memory| memory.until > now);
        memories
    }
}

impl PriceSource for Login {
    fn id(&self) -> &str {
        self.0.id()
    }

    fn covers(&self, asset: &Asset) -> bool {
        let asset = &canonical(asset);
        if self.id() == TOSS.id { Region::of_asset(asset).is_some() } else { alpaca::route(asset).is_some() }
    }

    fn bars(&self, asset: &Asset, from: Timestamp, to: Timestamp) -> Answer<Series> {
        let asset = &canonical(asset);
        let read = if self.id() == TOSS.id { toss::bars } else { alpaca::bars };
        RECENT_BARS.recall(&self.0, format!("{} {asset} {from} {to}", asset.class), || {
            let mut series = read(&self.0, asset, from, to)?;
            // Pages overlap where a vendor's bound is inclusive.
            series.bars.sort_by_key(|bar| bar.start);
            series.bars.dedup_by_key(|bar| bar.start);
            Ok(series)
        })
    }

    fn fx_rate(&self, base: &str, quote: &str, as_of: Timestamp) -> Answer<Option<Rate>> {
        if self.id() != TOSS.id {
            return Ok(None);
        }
        RECENT_RATES.recall(&self.0, format!("{base} {quote} {as_of}"), || toss::rate(&self.0, base, quote, as_of))
    }

    /// Toss publishes none.
    fn corporate_actions(&self, assets: &[Asset], from: Date, to: Date) -> Answer<Vec<CorporateAction>> {
        if self.id() == TOSS.id {
            return Ok(Vec::new());
        }
        let assets: Vec<Asset> = assets.iter().map(canonical).collect();
        RECENT_ACTIONS
            .recall(&self.0, format!("{assets:?} {from} {to}"), || alpaca::actions(&self.0, &assets, from, to))
    }
}

/// However a file or a manager spelled it, a broker is asked about the asset that the fund takes it for.
fn canonical(asset: &Asset) -> Asset {
    Listing::from(asset).canonical().asset()
}

fn not_covered(relay: &Relay, asset: &Asset) -> SourceError {
    SourceError::BadArguments(format!("{} has no prices of {asset}", relay.id()))
}

/// A series with a hole in it would pass for a whole one.
fn endless(relay: &Relay) -> SourceError {
    SourceError::malformed(relay.id(), format!("it has more than {MOST_PAGES} pages"))
}

/// A decimal that a vendor sent as a number or as a string.
#[derive(Clone, Copy)]
struct Amount(Decimal);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let text = <&RawValue>::deserialize(from)?.get().trim_matches('"');
        let read = text.parse().or_else(|_| Decimal::from_scientific(text));
        read.map(Self).map_err(|_| serde::de::Error::custom("a price is not a number"))
    }
}

/// A decimal as a JSON number, which is what recipes and models compute with.
pub fn number(amount: Decimal) -> Value {
    amount.normalize().to_string().parse().map_or(Value::Null, Value::Number)
}

/// A bar as managers and recipes read it. An imported bar may have only its close.
pub fn bar_fields(bar: &Bar) -> Map<String, Value> {
    let Bar { start, open, high, low, close, volume } = *bar;
    let amounts = [("open", open), ("high", high), ("low", low), ("close", Some(close)), ("volume", volume)];
    let given = amounts.into_iter().filter_map(|(name, amount)| Some((name.into(), number(amount?))));
    given.chain([("timestamp".into(), time::format(start).into())]).collect()
}
