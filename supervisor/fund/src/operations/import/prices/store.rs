//! Moves the staged days into the fund.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::AssetClass;
use aumos_amp::time::{self, Timestamp};
use rusqlite::params;
use serde_json::json;

use super::doubts;
use super::history::{self, Day};
use super::stage::{Stage, Staged, Subject};
use super::{ImportProgress, ImportedSeries, PriceImport};
use crate::db::{At, Db, Hashed, Imported, Json, body};
use crate::model::{ActionKind, Bar, DAY, Listing, Match, Result};
use crate::operations::import::Notes;
use crate::operations::import::names::{is_digits, is_isin};
use crate::operations::import::refusal::{Importing, Reading, Refusal};

pub(super) fn store(
    db: &Db,
    stage: &Stage,
    digests: &[String],
    notes: Notes,
    progress: &dyn Fn(ImportProgress),
) -> Importing<PriceImport> {
    let mut store = Store { db, notes, held: None, series: BTreeSet::new(), done: PriceImport::default() };
    let (mut first, mut last, mut done) = (db.now, Timestamp::MIN, 0);

    // The fullest names go first, so that a bare symbol meets all that it could be.
    let mut subjects: Vec<&Staged> = stage.subjects.iter().collect();
    subjects.sort_by_key(|staged| match &staged.subject {
        Subject::Asset(asset) => (staged.file, asset.market.is_none(), asset.currency.is_none()),
        Subject::Pair(..) => (staged.file, true, true),
    });
    for staged in subjects {
        let days = stage.days(staged.id)?;
        first = days.first().map_or(first, |day| first.min(day.start));
        last = days.iter().rfind(|day| day.bar.is_some()).map_or(last, |day| last.max(day.start));
        done += days.len() as u64;

        let stored = match &staged.subject {
            Subject::Asset(asset) => store.history(asset, staged, days),
            Subject::Pair(base, quote) => store.rates(base, quote, &days),
        };
        stored.map_err(|error| error.amend(|refusal| refusal.of_file(&stage.files[staged.file])))?;
        progress(ImportProgress::Storing { done, total: stage.rows });
    }

    let Store { mut notes, series, mut done, .. } = store;
    if last > db.now - DAY {
        notes.add(format!(
            "the prices of {} count from {}, the day after",
            last.strftime("%F"),
            time::format(last + DAY)
        ));
    }
    done.series.sort_by(|a, b| a.name.cmp(&b.name));
    done.imported.assets = series.len();
    done.imported.notes = notes.0;
    done.imported.notes.extend(db.prices_imported(&series, first)?);

    let sha256 = if let [only] = digests { json!(only) } else { json!(digests) };
    db.append("prices-imported", json!({"sha256": sha256, "imported": done.imported}))?;
    Ok(done)
}

struct Store<'a> {
    db: &'a Db<'a>,
    notes: Notes,
    /// Read when a file first leaves a currency unsaid.
    held: Option<Held>,
    series: BTreeSet<i64>,
    done: PriceImport,
}

impl Store<'_> {
    fn history(&mut self, asset: &Listing, staged: &Staged, mut days: Vec<Day>) -> Importing<()> {
        if history::make_traded(asset, &mut days, staged.adjustment)? {
            self.notes.add(
                "yfinance's adjusted prices were turned back into traded ones with the splits and dividends that are \
                 listed. That is right if the download goes up to the day that it was made",
            );
        }
        if doubts::are_not_daily(&days) {
            self.notes.add(
                "these seem to be weekly or monthly bars, whose closes are later than their dates; import daily ones",
            );
        }
        let (series, known) = self.series_for(asset, &days)?;
        self.series.insert(series);

        let mut tally = Tally::default();
        for day in &days {
            if let Some(bar) = &day.bar {
                let (key, select) =
                    (params![series, At(day.start)], "SELECT body FROM bars WHERE series = ? AND start = ?");
                if tally.count(self.db.first(select, key, body::<Bar>)?.map(|held| held == *bar)) {
                    self.db.replace_hashed(Hashed::BARS, params![Json(bar), series, At(day.start)])?;
                }
            }
            let actions = [(ActionKind::Split, day.split), (ActionKind::Dividend, day.dividend)];
            for ((kind, amount), is_listed) in actions.into_iter().zip(staged.lists) {
                if is_listed || amount.is_some() {
                    self.db.store_action(series, day.start, kind, amount)?;
                }
            }
        }

        let counts = &mut self.done.imported;
        counts.bars += days.iter().filter(|day| day.bar.is_some()).count();
        counts.splits += days.iter().filter(|day| day.split.is_some()).count();
        counts.dividends += days.iter().filter(|day| day.dividend.is_some()).count();
        self.done.series.extend(tally.summary(known.to_string(), known.currency.unwrap_or_default(), &days));
        Ok(())
    }

    fn rates(&mut self, base: &str, quote: &str, days: &[Day]) -> Importing<()> {
        doubts::check_rates(base, quote, days)?;
        let mut tally = Tally::default();
        for bar in days.iter().filter_map(|day| day.bar.as_ref()) {
            let select = "SELECT rate FROM rates WHERE base = ? AND quote = ? AND start = ?";
            let held = self.db.first(select, params![base, quote, At(bar.start)], body::<rust_decimal::Decimal>)?;
            if tally.count(held.map(|held| held == bar.close)) {
                self.db.replace_hashed(Hashed::RATES, params![Json(bar.close), base, quote, At(bar.start)])?;
            }
            self.done.imported.rates += 1;
        }
        self.done.series.extend(tally.summary(format!("{base}/{quote}"), quote.into(), days));
        Ok(())
    }

    /// The series that `asset` belongs to, made if there is none. Every series has a currency.
    fn series_for(&mut self, asset: &Listing, days: &[Day]) -> Importing<(i64, Listing)> {
        let db = self.db;
        let known = Imported(db).all_series(asset)?;
        let found = match asset.find(known.iter().map(|(_, known)| known)) {
            Match::Several(names) => return Err(Refusal::new(asset.ambiguous(&names)).into()),
            Match::One(index) => Some(&known[index]),
            Match::None => None,
        };

        let mut named = found.map_or(asset.clone(), |(_, known)| known.completed_by(asset));
        if asset.currency.is_none() {
            let currency = match named.currency.take() {
                Some(currency) => currency,
                None => self.assume_currency(asset, days)?,
            };
            // London quotes most shares in pence and some in pounds, and a file looks the same either way.
            if currency == "GBP" {
                let question = Refusal::new(format!("nothing says whether {asset} is priced in pence or in pounds"));
                return Err(question.answer("--currency", "GBp").answer("--currency", "GBP").into());
            }
            named.currency = Some(currency);
        }

        let id = match found {
            Some((id, _)) => *id,
            None => db.number("SELECT max(id) FROM series", [])? + 1,
        };
        db.replace_hashed(Hashed::SERIES, params![Json(&named), id, asset.key()])?;
        Ok((id, named))
    }

    fn assume_currency(&mut self, asset: &Listing, days: &[Day]) -> Importing<String> {
        let held = match &mut self.held {
            Some(held) => held,
            unread => unread.insert(Held::read(self.db)?),
        };
        let currency = held.likely_currency(asset, days)?;
        self.notes
            .add(format!("prices that name no currency were taken to be in {currency}; --currency says otherwise"));
        Ok(currency)
    }
}

/// How many of a series' days were new, and how many differed from what was held.
#[derive(Default)]
struct Tally {
    added: usize,
    changed: usize,
}

impl Tally {
    /// Takes whether the day that is held is the same, if one is held. Says whether it has to be written.
    fn count(&mut self, is_same: Option<bool>) -> bool {
        self.added += usize::from(is_same.is_none());
        self.changed += usize::from(is_same == Some(false));
        is_same != Some(true)
    }

    fn summary(self, name: String, currency: String, days: &[Day]) -> Option<ImportedSeries> {
        let bars = || days.iter().filter_map(|day| day.bar.as_ref());
        let (first, last) = (bars().next()?, bars().next_back()?);
        let Self { added, changed } = self;
        Some(ImportedSeries {
            name,
            currency,
            added,
            changed,
            first: first.start,
            last: last.start,
            last_close: last.close,
        })
    }
}

/// What the portfolios hold and are valued in.
struct Held {
    /// By their symbols' keys, each with its portfolio's currency.
    assets: BTreeMap<String, Vec<(Listing, String)>>,
    bases: BTreeSet<String>,
}

impl Held {
    fn read(db: &Db) -> Result<Self> {
        let mut held = Self { assets: BTreeMap::new(), bases: BTreeSet::new() };
        for portfolio in db.portfolios()? {
            for holding in db.ledger(&portfolio.id, db.now)?.holdings {
                held.assets
                    .entry(holding.asset.key())
                    .or_default()
                    .push((holding.asset, portfolio.base_currency.clone()));
            }
            held.bases.insert(portfolio.base_currency);
        }
        Ok(held)
    }

    /// The currency that the asset is held in, or else that of the portfolios. A manager's word is never taken for it:
    /// a wrong one would multiply an order by the exchange rate.
    fn likely_currency(&self, asset: &Listing, days: &[Day]) -> Reading<String> {
        let holdings = || self.assets.get(&asset.key()).into_iter().flatten().filter(|(held, _)| held.could_be(asset));
        let stated: BTreeSet<&str> =
            holdings().filter_map(|(held, _)| held.home_currency()).chain(asset.home_currency()).collect();
        let of_holders: BTreeSet<&str> = holdings().map(|(_, base)| base.as_str()).collect();
        let of_all = self.bases.iter().map(String::as_str).collect();

        let is_stated = !stated.is_empty();
        let likely = [stated, of_holders, of_all, ["USD"].into()].into_iter().find(|likely| !likely.is_empty());
        let likely = Vec::from_iter(likely.unwrap_or_default());
        match likely[..] {
            [only] if is_stated || could_trade_in(asset, only, days) => Ok(only.into()),
            _ => {
                let cause = format!(
                    "nothing says which currency {asset} is priced in; add a currency column, or give --currency"
                );
                Err(Refusal::new(cause).answer("--currency", "CODE"))
            }
        }
    }
}

/// Whether nothing about an asset or its closes speaks against a currency that is only the portfolio's.
fn could_trade_in(asset: &Listing, currency: &str, days: &[Day]) -> bool {
    let has_fractions = || days.iter().filter_map(|day| day.bar.as_ref()).any(|bar| !bar.close.fract().is_zero());
    // One letter after a mark is a class of shares, and PR a preferred one. More is a venue or a coin that we do not know.
    let suffix = asset.symbol.rsplit_once(['.', '-', '/']).map(|(_, suffix)| suffix);
    let is_abroad = suffix
        .is_some_and(|suffix| suffix.len() > 1 && !suffix.starts_with('P') && !["WS", "WT", "UN"].contains(&suffix));
    match currency {
        _ if asset.class == Some(AssetClass::Crypto) => true,
        _ if is_abroad => false,
        "USD" => !is_digits(&asset.symbol) && (!is_isin(&asset.symbol) || asset.symbol.starts_with("US")),
        "KRW" => !has_fractions(),
        _ => true,
    }
}
