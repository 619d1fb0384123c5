//! What an import read, and what has been imported.

use std::cell::Cell;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use aumos_amp::text;
use aumos_fund::{
    HoldingChange, HoldingsImport, ImportProgress, ImportedHoldings, ImportedPrices, OrderSet, PriceCoverage,
    PriceImport, Refusal, Undone,
};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::figures::{self, UNKNOWN};
use super::portfolio::kind;
use super::{orders, table};
use crate::output;

const SERIES_SHOWN: usize = 20;
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);

/// Shows the figures as they were read, so that a misread one is seen at once. `open` are the orders still to place.
pub fn holdings(done: &HoldingsImport, open: &[OrderSet]) -> String {
    let ImportedHoldings { portfolio, as_of, ledger, settled, notes } = &done.imported;
    let held = ledger.holdings.iter().map(|holding| {
        let class = holding.asset.class.map_or(UNKNOWN, |class| class.as_str());
        let cost = holding.average_cost.map_or(UNKNOWN.into(), figures::number);
        let currency = holding.asset.currency.as_deref().unwrap_or(UNKNOWN);
        [holding.asset.to_string(), class.into(), figures::number(holding.quantity), cost, currency.into()]
    });
    let others = done.other_holdings.iter().map(|other| {
        let quantity = other.quantity.map_or(UNKNOWN.into(), figures::number);
        [other.name.clone(), other.kind.clone(), quantity, UNKNOWN.into(), other.currency.clone()]
    });
    let cash = ledger.cash.iter().map(|(currency, amount)| {
        [currency.clone(), "cash".into(), figures::number(amount), UNKNOWN.into(), currency.clone()]
    });
    let mut lines =
        vec![table(["ASSET", "CLASS", "QUANTITY", "COST OF ONE", "CURRENCY"], held.chain(others).chain(cash))];

    // For a new portfolio the changes would only repeat what was read.
    let is_first = done.account.is_none() && done.changes.iter().all(|change| change.before.is_zero());
    if !is_first || done.changes.len() != ledger.holdings.len() + ledger.cash.len() + done.other_holdings.len() {
        lines.push(changes(&done.changes));
    }

    let verb = if done.dry_run { "Nothing was changed. It would be imported" } else { "Imported" };
    let account = done.account.as_ref().map_or(String::new(), |account| format!("the account {account} of "));
    let (id, kind, base) = (&portfolio.id, kind(portfolio), &portfolio.base_currency);
    lines.push(format!("{verb} as {account}{id}, a {kind} portfolio in {base}, as of {}.", figures::minute(*as_of)));

    for (trade, change) in settled.iter().flat_map(|set| set.answer.trades.iter().zip(&set.answer.observed)) {
        lines.push(format!(
            "Settled: {} {} {}. The holding changed by {change}.",
            trade.side, trade.quantity, trade.asset
        ));
    }
    lines.extend(open.iter().map(|set| format!("Still to be placed:\n{}", orders::set(set).trim_end())));
    lines.join("\n") + &figures::notes(notes)
}

fn changes(changes: &[HoldingChange]) -> String {
    if changes.is_empty() {
        return "The holdings are as they were.".into();
    }
    let rows = changes.iter().map(|one| [one.name.clone(), figures::number(one.before), figures::number(one.after)]);
    table(["CHANGED", "FROM", "TO"], rows)
}

pub fn undone(undone: &Undone) -> String {
    let account = undone.account.as_ref().map_or(String::new(), |account| format!("the account {account} of "));
    let (id, as_of) = (&undone.portfolio_id, figures::minute(undone.as_of));
    let mut lines = vec![changes(&undone.changes), format!("Took back the import into {account}{id} as of {as_of}.")];
    lines.extend(undone.reopened.iter().map(|set| orders::set(set).trim_end().to_owned()));
    lines.join("\n")
}

pub fn prices(done: &PriceImport) -> String {
    let rows = done.series.iter().take(SERIES_SHOWN).map(|one| {
        let (first, last, close) =
            (figures::day(one.first), figures::day(one.last), figures::price(one.last_close, &one.currency));
        [one.name.clone(), first, last, close, figures::number(one.added), figures::number(one.changed)]
    });
    let mut lines = String::new();
    if !done.series.is_empty() {
        lines = table(["NAME", "FIRST", "LAST", "LAST CLOSE", "NEW DAYS", "CHANGED"], rows) + "\n";
    }
    if done.series.len() > SERIES_SHOWN {
        lines += &format!("--json lists {} more.\n", done.series.len() - SERIES_SHOWN);
    }

    let ImportedPrices { assets, bars, rates, splits, dividends, notes } = &done.imported;
    let verb = if done.dry_run { "Nothing was changed. It would import" } else { "Imported" };
    let counts =
        format!("assets {assets}, bars {bars}, exchange rates {rates}, splits {splits}, dividends {dividends}");
    format!("{lines}{verb}: {counts}.{}", figures::notes(notes))
}

/// `typed` is the command that was refused. It is repeated with each set of flags that would settle the matter.
pub fn refusal(refusal: &Refusal, typed: &[String]) -> String {
    let from = refusal.file.as_ref().map_or(String::new(), |file| format!(" from {file}"));
    let mut lines = vec![text::line(&format!("nothing was imported{from}: {refusal}")).to_string()];
    match refusal.answers.len() {
        0 => {}
        1 => lines.push("If this is right, run:".into()),
        _ => lines.push("Run the one that is right:".into()),
    }

    // Flags go before a `--`, after which every word is a file.
    let (before, after) = typed.split_at(typed.iter().position(|word| word == "--").unwrap_or(typed.len()));
    for flags in &refusal.answers {
        let added = flags.iter().flat_map(|flag| [flag.name, flag.value.as_str()]);
        let words = before.iter().map(String::as_str).chain(added).chain(after.iter().map(String::as_str));
        lines.push(format!("  {}", words.map(quoted).collect::<Vec<_>>().join(" ")));
    }
    lines.join("\n")
}

/// A word as a shell takes it. A heading comes from the file, and must stay text when the line is pasted.
fn quoted(word: &str) -> String {
    let word = text::line(word);
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_./=:,+".contains(c));
    if is_plain { word.to_string() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

/// A bar on a terminal, and a line every few seconds elsewhere.
pub struct Bar {
    bar: ProgressBar,
    last_line: Cell<Instant>,
}

impl Bar {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent}%");
        let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        Self { bar: bar.with_finish(ProgressFinish::AndClear), last_line: Cell::new(Instant::now()) }
    }

    pub fn show(&self, progress: ImportProgress) {
        let (step, done, total) = match progress {
            ImportProgress::Reading { done, total } => ("reading", done, total),
            ImportProgress::Storing { done, total } => ("storing", done, total),
            _ => return,
        };
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.bar.set_prefix(step);

        if self.last_line.get().elapsed() >= PLAIN_LINE_EVERY && !std::io::stderr().is_terminal() {
            output::note(&format!("{step}: {}%", done * 100 / total.max(1)));
            self.last_line.set(Instant::now());
        }
    }
}

pub fn price_coverage(all: &[PriceCoverage]) -> String {
    let day = |day: Option<_>| day.map_or(UNKNOWN.into(), figures::day);
    let rows = all
        .iter()
        .map(|one| [one.name.clone(), one.currency.clone(), one.days.to_string(), day(one.first), day(one.last)]);
    table(["NAME", "CURRENCY", "DAYS", "FIRST", "LAST"], rows)
}
