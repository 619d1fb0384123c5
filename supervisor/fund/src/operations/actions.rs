//! Splits and dividends: fetching them from brokers, listing and removing them, and noticing one that is missing.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::{Asset, AssetClass};
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;
use serde_json::json;

use super::market::{LOOKBACK, Market, known};
use crate::db::{Db, Fund, Imported, Profile};
use crate::model::amounts::LARGEST;
use crate::model::{
    ActionKind, Bar, CorporateAction, DAY, FundError, Listing, Result, SuspectedSplit, bar_day, suspected_splits,
    utc_day, utc_midnight,
};

/// How many suspected splits an import spells out.
const MOST_NOTES: usize = 10;

/// How many series have their splits and dividends in memory together.
const SERIES_AT_ONCE: usize = 500;

/// How far back a broker's closes are searched for a jump.
pub(super) const JUMP_DAYS: i32 = 400;

/// The splits and dividends that the fund holds, and those that it seems to lack.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CorporateActions {
    /// By symbol, and then oldest first.
    pub actions: Vec<CorporateAction>,
    /// The jumps that no split explains and nobody has confirmed.
    pub suspected_splits: Vec<SuspectedSplit>,
}

impl Fund {
    /// Those of one asset, or of all that are imported or held. It may ask broker logins.
    pub fn corporate_actions(&self, of: Option<&Listing>) -> Result<CorporateActions> {
        let suspected_splits = self.suspected_splits(of)?;
        let mut actions = self.read(|db| {
            let mut actions = db.broker_actions(None)?;
            for (series, asset) in db.all_series()? {
                actions.extend(db.imported_actions(series, &asset)?);
            }
            Ok(actions)
        })?;
        actions.retain(|action| of.is_none_or(|asset| asset.could_be(&action.asset)));
        actions.sort_by_cached_key(|action| (action.asset.key(), action.ex_date, action.kind));
        Ok(CorporateActions { actions, suspected_splits })
    }

    /// Removes one split or dividend, and nothing else of its day. A broker's is not fetched again.
    pub fn remove_corporate_action(&self, asset: &Listing, kind: ActionKind, ex_date: Date) -> Result<()> {
        self.write(|db| {
            let mut found = db.broker_actions_of(asset)?;
            found.retain(|action| (action.kind, action.ex_date) == (kind, ex_date));
            found.iter().try_for_each(|action| db.store_broker_action(action, true))?;

            let imported = match Imported(db).series(asset)? {
                Ok((series, _)) => db.remove_imported_action(series, kind, ex_date)?,
                Err(ambiguous) if Imported(db).all_series(asset)?.iter().any(|(_, known)| known.could_be(asset)) => {
                    return Err(FundError::Refused(ambiguous));
                }
                Err(_) => false,
            };
            if found.is_empty() && !imported {
                return Err(FundError::Refused(format!(
                    "{asset} has no {kind} on {ex_date}; `prices actions` lists them"
                )));
            }
            db.actions_changed(utc_midnight(ex_date))?;
            db.append("corporate-action-removed", json!({"asset": asset, "kind": kind, "exDate": ex_date})).map(drop)
        })
    }

    /// Records that the jump of `day` was a real move and no split, which ends its warnings and frees its price plans.
    pub fn confirm_move(&self, asset: &Listing, day: Date) -> Result<SuspectedSplit> {
        let jump = self.suspected_splits(Some(asset))?.into_iter().find(|jump| jump.day == day).ok_or_else(|| {
            FundError::Refused(format!(
                "no jump of {asset} on {day} is in question; `prices actions` lists those that are"
            ))
        })?;
        self.write(|db| {
            db.store_confirmation(&jump.asset, day)?;
            db.revise_all()?;
            db.append("move-confirmed", json!(jump))
        })?;
        Ok(jump)
    }

    /// Among all imported closes, and among the brokers' closes of `of` or else of all that is held.
    fn suspected_splits(&self, of: Option<&Listing>) -> Result<Vec<SuspectedSplit>> {
        let now = self.now();
        let since = now - DAY * JUMP_DAYS;
        let mut found = Vec::new();
        for portfolio in self.portfolios()? {
            let market = self.market(&portfolio.id).remembering(since, now);
            let held = market.timeline(now, now)?.advance(now).ledger.holdings.into_iter().map(|holding| holding.asset);
            let assets: Vec<Listing> = of.map_or_else(|| held.collect(), |asset| vec![asset.clone()]);
            market.fetch_actions(assets.iter().map(|asset| (asset, since)))?;
            for asset in &assets {
                found.extend(market.suspected_splits(asset, since, now)?);
            }
        }
        let is_wanted = |_, asset: &Listing| of.is_none_or(|wanted| wanted.could_be(asset));
        found.extend(self.read(|db| db.imported_jumps(is_wanted, Timestamp::MIN))?);
        let once: BTreeMap<_, _> = found.into_iter().map(|jump| ((jump.asset.key(), jump.day), jump)).collect();
        Ok(once.into_values().collect())
    }
}

impl Market<'_> {
    /// Asks the brokers for the splits and dividends of each asset since its instant, and keeps those that are new.
    /// Says whether there were any. A broker that fails is passed over, and [`Self::failures`] has its cause.
    pub(crate) fn fetch_actions<'a>(&self, assets: impl Iterator<Item = (&'a Listing, Timestamp)>) -> Result<bool> {
        if self.sources().is_empty() {
            return Ok(false);
        }
        let assets = Vec::from_iter(assets);
        self.load_profiles(assets.iter().map(|(asset, _)| *asset))?;
        let (now, mut named) = (self.fund.now(), BTreeSet::new());
        let mut since = now;
        for (asset, held_since) in assets {
            named.insert(self.profile(asset)?.asset.asset());
            since = since.min(held_since);
        }
        // The close that marks or prices an asset may be from before then. East of Greenwich, tomorrow has begun.
        let days = utc_day(since.checked_sub(LOOKBACK + DAY).unwrap_or(since))..=utc_day(now + DAY);

        let mut new = Vec::new();
        for source in self.sources() {
            let covered: Vec<Asset> = named.iter().filter(|asset| source.covers(asset)).cloned().collect();
            if covered.is_empty() {
                continue;
            }
            match source.corporate_actions(&covered, *days.start(), *days.end()) {
                Ok(actions) => new.extend(actions.into_iter().map(|action| CorporateAction {
                    source: source.id().into(),
                    amount: action.amount.normalize(),
                    ..action
                })),
                Err(cause) => self.note_failure(source.id(), cause),
            }
        }
        new.retain(|action| {
            days.contains(&action.ex_date) && action.amount > Decimal::ZERO && action.amount <= LARGEST
        });
        self.keep_new(new)
    }

    fn keep_new(&self, fetched: Vec<CorporateAction>) -> Result<bool> {
        let new = self.fund.read(|db| db.new_actions(fetched))?;
        let Some(first) = new.iter().map(|action| action.ex_date).min() else { return Ok(false) };
        self.fund.write(|db| {
            new.iter().try_for_each(|action| db.store_broker_action(action, false))?;
            db.actions_changed(utc_midnight(first))?;
            db.append("corporate-actions-fetched", json!({"actions": new}))
        })?;
        self.reload_profiles()?;
        Ok(true)
    }

    /// The unsettled jumps among the closes that became readable from `since` to `until`, oldest first.
    pub(crate) fn suspected_splits(
        &self,
        asset: &Listing,
        since: Timestamp,
        until: Timestamp,
    ) -> Result<Vec<SuspectedSplit>> {
        let profile = self.profile(asset)?;
        let start = known(self.last_close(&profile, since, None))?.map_or(since - DAY, |quote| quote.value.bar.start);
        let bars = known(self.bars_of(&profile, start, until, until, None))?.map(|series| series.value.bars);
        let jumps = jumps(asset, &profile, &bars.unwrap_or_default());
        if jumps.is_empty() { Ok(jumps) } else { self.fund.read(|db| db.unconfirmed(jumps)) }
    }
}

/// A coin does not split, and may well halve.
fn jumps(asset: &Listing, profile: &Profile, bars: &[Bar]) -> Vec<SuspectedSplit> {
    let is_coin = profile.asset.canonical().class == Some(AssetClass::Crypto);
    if is_coin { Vec::new() } else { suspected_splits(asset, bars, &profile.actions) }
}

impl Db<'_> {
    /// To be called once prices from `since` on have been stored in `series`. Returns the import's warnings.
    pub fn prices_imported(&self, series: &BTreeSet<i64>, since: Timestamp) -> Result<Vec<String>> {
        self.actions_changed(since)?;
        let jumps = self.imported_jumps(|id, _| series.contains(&id), since)?;
        let mut notes = Vec::from_iter(jumps.iter().take(MOST_NOTES).map(ToString::to_string));
        let more = jumps.len() - notes.len();
        notes.extend((more > 0).then(|| format!("{more} more jumps look like splits; `prices actions` lists them")));
        Ok(notes)
    }

    /// A split changes every book from its day on, and so what each import since then has shown of open orders.
    pub fn actions_changed(&self, since: Timestamp) -> Result<()> {
        self.revise_all()?;
        let since = since.checked_sub(DAY).unwrap_or(since);
        let real = self.portfolios()?.into_iter().filter(|portfolio| !portfolio.paper);
        real.into_iter().try_for_each(|portfolio| self.settle(&portfolio.id, since).map(drop))
    }

    /// The unsettled jumps from `since` on, in each imported series that is `wanted`.
    fn imported_jumps(&self, wanted: impl Fn(i64, &Listing) -> bool, since: Timestamp) -> Result<Vec<SuspectedSplit>> {
        let mut series = self.all_series()?;
        series.retain(|(id, asset)| wanted(*id, asset));
        let mut found = Vec::new();
        for some in series.chunks(SERIES_AT_ONCE) {
            let profiles = self.profiles(&Vec::from_iter(some.iter().map(|(_, asset)| asset)), None)?;
            for ((id, asset), profile) in some.iter().zip(&profiles) {
                found.extend(self.jumps_in(*id, asset, profile, since)?);
            }
        }
        Ok(found)
    }

    fn jumps_in(
        &self,
        series: i64,
        asset: &Listing,
        profile: &Profile,
        since: Timestamp,
    ) -> Result<Vec<SuspectedSplit>> {
        let bars = Imported(self).bars_reaching_back(series, since, Timestamp::MAX)?;
        let mut jumps = jumps(asset, profile, &bars);
        jumps.retain(|jump| jump.day >= bar_day(since));
        self.unconfirmed(jumps)
    }

    fn unconfirmed(&self, jumps: Vec<SuspectedSplit>) -> Result<Vec<SuspectedSplit>> {
        let mut open = Vec::new();
        for jump in jumps {
            if !self.is_confirmed(&jump.asset, jump.day)? {
                open.push(jump);
            }
        }
        Ok(open)
    }
}
