//! The mandate's limits. A ruling checks them on the proposed weights, and an approval again on the rounded trades.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::AssetClass;
use aumos_amp::invocation::Constraints;
use rust_decimal::Decimal;

use crate::model::amounts::{DUST, percent, weight};
use crate::model::{Finding, Listing, symbol_key};

/// One position's weight, before and after a change. Cash is whatever the positions leave.
#[derive(Clone, Debug)]
pub(crate) struct Exposure {
    pub asset: Listing,
    /// Every class that somebody says it has. All must be allowed, so that misnaming one gains nothing.
    pub classes: BTreeSet<AssetClass>,
    pub before: Decimal,
    pub after: Decimal,
}

impl Exposure {
    pub fn held(asset: Listing, weight: Decimal) -> Self {
        Self { classes: asset.class.into_iter().collect(), asset, before: weight, after: weight }
    }
}

/// Each breach that the change makes or widens. One that it leaves alone or narrows is not its fault.
pub(crate) fn breaches(limits: &Constraints, book: &[Exposure]) -> Vec<Finding> {
    let grows = |before: Decimal, after: Decimal, allowed: Decimal| after > allowed + DUST && after > before + DUST;
    let excluded: BTreeSet<String> = limits.excluded_symbols.iter().map(|symbol| excluded_key(symbol)).collect();
    let mut found = Vec::new();
    // Long and short are measured apart, so that turning one into the other is no way to narrow a breach.
    for sign in [Decimal::ONE, Decimal::NEGATIVE_ONE] {
        // The cap is on a symbol, so that naming another venue is no way to hold it twice.
        let mut by_symbol: BTreeMap<String, (&str, Decimal, Decimal)> = BTreeMap::new();
        for Exposure { asset, classes, before, after } in book {
            let (before, after) = ((before * sign).max(Decimal::ZERO), (after * sign).max(Decimal::ZERO));
            let sum = by_symbol.entry(asset.key()).or_insert((&asset.symbol, Decimal::ZERO, Decimal::ZERO));
            (sum.1, sum.2) = (sum.1 + before, sum.2 + after);
            if !grows(before, after, Decimal::ZERO) {
                continue;
            }
            if let Some(class) = classes.iter().find(|class| !limits.allowed_asset_classes.contains(class)) {
                found.push(Finding::new(
                    "class-not-allowed",
                    format!("{asset} is {class}, which the mandate does not allow"),
                ));
            }
            if excluded.contains(&asset.key()) {
                found.push(Finding::new("symbol-excluded", format!("the mandate excludes {}", asset.symbol)));
            }
            if sign.is_sign_negative() && !limits.allow_shorting {
                found.push(Finding::new(
                    "shorting-not-allowed",
                    format!("{asset} would be short, which the mandate does not allow"),
                ));
            }
        }
        let Some(cap) = limits.max_position_weight.map(weight) else { continue };
        for (symbol, _, after) in by_symbol.into_values().filter(|(_, before, after)| grows(*before, *after, cap)) {
            let message =
                format!("{symbol} would be {} of the portfolio, over the cap of {}", percent(after), percent(cap));
            found.push(Finding::new("position-cap", message));
        }
    }
    let total = |of: fn(&Exposure) -> Decimal| book.iter().map(of).sum::<Decimal>();
    let invested = total(|position| position.after);
    if let Some(floor) = limits.cash_floor.map(weight)
        && grows(total(|position| position.before), invested, Decimal::ONE - floor)
    {
        let message =
            format!("cash would be {}, under the floor of {}", percent(Decimal::ONE - invested), percent(floor));
        found.push(Finding::new("cash-floor", message));
    }
    let gross = total(|position| position.after.abs());
    if !limits.allow_leverage && grows(total(|position| position.before.abs()), gross, Decimal::ONE) {
        let message = format!(
            "positions would add up to {} of the portfolio, and the mandate allows no leverage",
            percent(gross)
        );
        found.push(Finding::new("leverage-not-allowed", message));
    }
    found
}

/// An exclusion written as `XNAS:TSLA` excludes the symbol everywhere.
fn excluded_key(written: &str) -> String {
    symbol_key(written.rsplit(':').next().unwrap_or(written))
}
