//! What an import read, and what has been imported.

use std::fmt::Write;

use aumos_fund::{ImportedHoldings, ImportedPrices, PriceCoverage};

use super::figures::{self, UNKNOWN};
use super::portfolio::kind;
use super::table;

/// Shows the figures as they were read, so that a misread one is seen at once.
pub fn holdings(done: &ImportedHoldings) -> String {
    let ImportedHoldings { portfolio, as_of, ledger, settled, notes } = done;
    let held = ledger.holdings.iter().map(|holding| {
        let class = holding.asset.class.map_or(UNKNOWN, |class| class.as_str());
        let cost = holding.average_cost.map_or(UNKNOWN.into(), figures::number);
        [holding.asset.to_string(), class.into(), figures::number(holding.quantity), cost]
    });
    let cash = ledger
        .cash
        .iter()
        .map(|(currency, amount)| [currency.clone(), "cash".into(), figures::number(amount), UNKNOWN.into()]);
    let mut lines = table(["ASSET", "CLASS", "QUANTITY", "COST OF ONE"], held.chain(cash));

    let (id, kind, base) = (&portfolio.id, kind(portfolio), &portfolio.base_currency);
    let _ = write!(lines, "\nImported as {id}, a {kind} portfolio in {base}, as of {}.", figures::minute(*as_of));

    for set in settled {
        for (trade, change) in set.answer.trades.iter().zip(&set.answer.observed) {
            let _ = write!(
                lines,
                "\nSettled: {} {} {}. The holding changed by {change}.",
                trade.side, trade.quantity, trade.asset
            );
        }
    }
    lines + &figures::notes(notes)
}

pub fn prices(done: &ImportedPrices) -> String {
    let ImportedPrices { assets, bars, rates, splits, dividends, notes } = done;
    let counts =
        format!("assets {assets}, bars {bars}, exchange rates {rates}, splits {splits}, dividends {dividends}");
    format!("Imported: {counts}.{}", figures::notes(notes))
}

pub fn price_coverage(all: &[PriceCoverage]) -> String {
    let day = |day: Option<_>| day.map_or(UNKNOWN.into(), figures::day);
    let rows = all
        .iter()
        .map(|one| [one.name.clone(), one.currency.clone(), one.days.to_string(), day(one.first), day(one.last)]);
    table(["NAME", "CURRENCY", "DAYS", "FIRST", "LAST"], rows)
}
