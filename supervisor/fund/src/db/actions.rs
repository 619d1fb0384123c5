//! The `actions`, `broker_actions` and `confirmed_moves` tables, and all else that is known of one asset.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use aumos_amp::AssetClass;
use jiff::Timestamp;
use jiff::civil::Date;
use rusqlite::{Row, params};
use rust_decimal::Decimal;

use super::integrity::Hashed;
use super::prices::Imported;
use super::sql::{At, Db, Json, body};
use crate::model::{
    ActionKind, CorporateAction, DAY, DatedAction, IMPORTED, Known, Listing, Result, has_numbered_shares, utc_day,
    utc_midnight,
};

/// An imported split this close to a broker's of the same ratio is that split, with its date mistaken.
const SAME_SPLIT_DAYS: i32 = 7;

/// What the fund knows of one name.
pub(crate) struct Profile {
    /// The name that brokers are asked about: the given one, with what imports add to it.
    pub asset: Listing,
    /// Its imported series, and the name that it was imported under.
    pub series: Known<(i64, Listing)>,
    /// Oldest first.
    pub actions: Arc<[DatedAction]>,
}

/// The `at` of an imported action: its ex-date for a split, and the day after for a dividend.
fn stored_at(kind: ActionKind, day: Timestamp) -> At {
    At(if kind == ActionKind::Dividend { day + DAY } else { day })
}

fn kind(row: &Row, column: usize) -> rusqlite::Result<ActionKind> {
    Ok(if row.get_ref(column)?.as_str()? == "split" { ActionKind::Split } else { ActionKind::Dividend })
}

impl Db<'_> {
    /// As [`Self::profiles`], of one name.
    pub fn profile(&self, named: &Listing, base: Option<&str>) -> Result<Profile> {
        Ok(self.profiles(&[named], base)?.remove(0))
    }

    /// One for each name. `base` is the currency of the portfolio that holds them.
    ///
    /// A checked query of a journalled table reads the whole entry that wrote its rows, so all names share one.
    pub fn profiles(&self, names: &[&Listing], base: Option<&str>) -> Result<Vec<Profile>> {
        let mut completed = Vec::new();
        for named in names {
            let series = Imported(self).series(named)?;
            completed.push((placed(named, series.as_ref().ok().map(|(_, known)| known), base), series));
        }

        let keys: BTreeSet<String> = completed.iter().map(|(asset, _)| asset.key()).collect();
        let mut of_brokers: BTreeMap<String, Vec<CorporateAction>> = BTreeMap::new();
        for action in self.broker_actions(Some(&keys))? {
            of_brokers.entry(action.asset.key()).or_default().push(action);
        }

        let mut profiles = Vec::new();
        for (asset, series) in completed {
            let imported = series.as_ref().map_or(Ok(Vec::new()), |(id, known)| self.imported_actions(*id, known))?;
            let of_symbol = of_brokers.get(&asset.key()).into_iter().flatten();
            let actions = in_force(imported, of_symbol.filter(|action| is_of(action, &asset)).cloned().collect());
            let fullest = series.as_ref().map_or(asset.clone(), |(_, known)| asset.completed_by(known));
            let actions = actions.into_iter().map(|action| DatedAction::new(action, &fullest)).collect();
            profiles.push(Profile { asset, series, actions });
        }
        Ok(profiles)
    }

    /// Every imported series, by symbol.
    pub fn all_series(&self) -> Result<Vec<(i64, Listing)>> {
        self.all("SELECT body, id FROM series ORDER BY symbol, id", [], |row| Ok((row.get(1)?, body(row)?)))
    }

    /// Oldest first.
    pub fn imported_actions(&self, series: i64, asset: &Listing) -> Result<Vec<CorporateAction>> {
        self.hashed_rows(Hashed::ACTIONS, "WHERE series = ? ORDER BY at", [series], usize::MAX, |row| {
            let (At(at), kind) = (row.get(2)?, kind(row, 3)?);
            Ok(CorporateAction {
                asset: asset.clone(),
                kind,
                ex_date: utc_day(if kind == ActionKind::Dividend { at - DAY } else { at }),
                amount: body(row)?,
                currency: asset.currency.clone().unwrap_or_default(),
                source: IMPORTED.into(),
            })
        })
    }

    /// Those that were not removed, of the symbols with these keys or of all.
    pub fn broker_actions(&self, keys: Option<&BTreeSet<String>>) -> Result<Vec<CorporateAction>> {
        let select = "SELECT asset, kind, ex_date, amount, currency, source FROM broker_actions WHERE NOT removed";
        let read = |row: &Row| {
            let (Json(ex_date), Json(amount)) = (row.get(2)?, row.get(3)?);
            Ok(CorporateAction {
                asset: body(row)?,
                kind: kind(row, 1)?,
                ex_date,
                amount,
                currency: row.get(4)?,
                source: row.get(5)?,
            })
        };
        match keys {
            Some(keys) => {
                self.all(&format!("{select} AND symbol IN (SELECT value FROM json_each(?))"), [Json(keys)], read)
            }
            None => self.all(select, [], read),
        }
    }

    pub fn broker_actions_of(&self, asset: &Listing) -> Result<Vec<CorporateAction>> {
        let mut actions = self.broker_actions(Some(&[asset.key()].into()))?;
        actions.retain(|action| is_of(action, asset));
        Ok(actions)
    }

    /// Sets an imported action of the day that starts at `day`, or with no amount takes it away. Says whether a row changed.
    pub fn store_action(&self, series: i64, day: Timestamp, kind: ActionKind, amount: Option<Decimal>) -> Result<bool> {
        let (at, kind) = (stored_at(kind, day), kind.as_str());
        let Some(amount) = amount else {
            let delete = "DELETE FROM actions WHERE series = ? AND at = ? AND kind = ?";
            return Ok(self.execute(delete, params![series, at, kind])? > 0);
        };
        self.replace_hashed(Hashed::ACTIONS, params![Json(amount), series, at, kind])?;
        Ok(true)
    }

    /// Those of a broker's actions that are not held with this amount, and were not removed.
    pub fn new_actions(&self, mut fetched: Vec<CorporateAction>) -> Result<Vec<CorporateAction>> {
        let select = "SELECT symbol, currency, ex_date, kind, amount, source, removed FROM broker_actions
                      WHERE symbol IN (SELECT value FROM json_each(?))";
        let keys: BTreeSet<String> = fetched.iter().map(|action| action.asset.key()).collect();
        let held = self.all(select, [Json(&keys)], |row| {
            let (Json(ex_date), Json(amount)) = (row.get(2)?, row.get(4)?);
            Ok(((row.get(0)?, row.get(1)?, ex_date, kind(row, 3)?), (amount, row.get(5)?, row.get(6)?)))
        })?;

        let held: BTreeMap<(String, String, Date, ActionKind), _> = held.into_iter().collect();
        fetched.retain(|action| {
            let known = held.get(&(action.asset.key(), action.currency.clone(), action.ex_date, action.kind));
            known.is_none_or(|(amount, source, is_removed): &(Decimal, String, bool)| {
                !is_removed && *amount != action.amount && *source == action.source
            })
        });
        Ok(fetched)
    }

    pub fn store_broker_action(&self, action: &CorporateAction, removed: bool) -> Result<()> {
        let insert = "INSERT INTO broker_actions (symbol, currency, ex_date, kind, amount, source, asset, removed)
                      VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                      ON CONFLICT DO UPDATE SET amount = excluded.amount, removed = removed OR excluded.removed";
        let CorporateAction { asset, kind, ex_date, amount, currency, source } = action;
        let row =
            params![asset.key(), currency, Json(ex_date), kind.as_str(), Json(amount), source, Json(asset), removed];
        self.execute(insert, row).map(drop)
    }

    pub fn remove_imported_action(&self, series: i64, kind: ActionKind, ex_date: Date) -> Result<bool> {
        self.store_action(series, utc_midnight(ex_date), kind, None)
    }

    pub fn is_confirmed(&self, asset: &Listing, day: Date) -> Result<bool> {
        Ok(self
            .number("SELECT 1 FROM confirmed_moves WHERE symbol = ? AND day = ?", params![asset.key(), Json(day)])?
            == 1)
    }

    pub fn store_confirmation(&self, asset: &Listing, day: Date) -> Result<()> {
        let insert = "INSERT OR IGNORE INTO confirmed_moves (symbol, day) VALUES (?, ?)";
        self.execute(insert, params![asset.key(), Json(day)]).map(drop)
    }
}

/// A name with what its imported series adds to it. A share that nothing places anywhere is taken to trade in `base`, so
/// that London's BA is never priced as Boeing.
fn placed(named: &Listing, imported_as: Option<&Listing>, base: Option<&str>) -> Listing {
    // A holding with no class would be taken for a share, and some shares have a coin's symbol.
    let asset = Listing { class: named.class.or(imported_as.and_then(|known| known.class)), ..named.clone() };
    match imported_as {
        _ if !asset.is_unplaced() => asset,
        Some(known) => asset.completed_by(known),
        None => {
            let lettered = !asset.symbol.starts_with(|c: char| c.is_ascii_digit());
            let home = base.filter(|base| lettered && *base != "USD" && !has_numbered_shares(base));
            Listing { currency: home.map(Into::into), ..asset }
        }
    }
}

/// Whether a broker's action is that of `asset`, and not of a coin or a foreign share with its symbol.
fn is_of(action: &CorporateAction, asset: &Listing) -> bool {
    let asset = asset.canonical();
    let theirs = Listing { currency: Some(action.currency.clone()), ..action.asset.clone() };
    (asset.class == Some(AssetClass::Crypto)) == (theirs.class == Some(AssetClass::Crypto))
        && asset.home_currency().is_none_or(|currency| currency == action.currency)
        && asset.could_be(&theirs)
}

/// One asset's actions, each once and oldest first. On the same day the investor's own outranks the broker's.
fn in_force(mut imported: Vec<CorporateAction>, brokers: Vec<CorporateAction>) -> Vec<CorporateAction> {
    let misdated = |own: &CorporateAction, theirs: &CorporateAction| {
        theirs.kind == ActionKind::Split
            && own.amount.round_dp(6) == theirs.amount.round_dp(6)
            && own.ex_date.duration_since(theirs.ex_date).abs() <= DAY * SAME_SPLIT_DAYS
    };
    imported.retain(|own| own.kind != ActionKind::Split || !brokers.iter().any(|theirs| misdated(own, theirs)));
    imported.extend(brokers);
    imported.sort_by_key(|action| (action.ex_date, action.kind));
    imported.dedup_by_key(|action| (action.ex_date, action.kind));
    imported
}
