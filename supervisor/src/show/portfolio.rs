//! Portfolios, their mandates, and the splits and dividends that change them.

use std::fmt::Write;

use aumos_amp::invocation::{self, AssignmentState, FxRate, Mandate, Position};
use aumos_amp::text;
use aumos_amp::time::Timestamp;
use aumos_fund::{ActionKind, CorporateActions, Exclusion, Instance, MarkedOther, Portfolio};
use rust_decimal::Decimal;
use rust_decimal::prelude::FromPrimitive;

use super::figures::{self, UNKNOWN};
use super::table;

pub fn kind(portfolio: &Portfolio) -> &'static str {
    if portfolio.paper { "paper" } else { "real" }
}

pub fn list(portfolios: &[Portfolio]) -> String {
    let rows = portfolios.iter().map(|one| [one.id.clone(), kind(one).into(), one.base_currency.clone()]);
    table(["PORTFOLIO", "KIND", "CURRENCY"], rows)
}

/// The positions, then the cash and the total, then whatever could not be valued.
pub fn marked(portfolio: &Portfolio, as_of: Timestamp, book: &invocation::Portfolio, instances: &[Instance]) -> String {
    let mut lines = format!("{}, a {} portfolio, as of {}\n\n", portfolio.id, kind(portfolio), figures::minute(as_of));
    if !book.positions.is_empty() {
        let rows = book.positions.iter().map(|position| row(position, instances));
        lines += &(table(["ASSET", "QUANTITY", "CLOSE", "ON", "VALUE", "WEIGHT", "MANAGER"], rows) + "\n");
    }
    let others = aumos_fund::other_holdings(book);
    if !others.is_empty() {
        lines += &(table(["NOT TRADED", "KIND", "STATED VALUE", "ON", "WEIGHT"], others.iter().map(other_row)) + "\n");
    }

    let balances: Vec<String> = book.cash_by_currency.iter().map(|cash| figures::money(&cash.amount)).collect();
    let _ = writeln!(lines, "Cash   {}", if balances.is_empty() { "none".into() } else { balances.join(" + ") });
    let _ = writeln!(lines, "Total  {}", book.total_value.as_ref().map_or("unknown".into(), figures::money));
    for rate in &book.fx_rates {
        let _ = writeln!(
            lines,
            "Rate   {}, since {}",
            exchange_rate(rate),
            rate.as_of.map_or(UNKNOWN.into(), figures::day)
        );
    }

    for position in book.positions.iter().filter(|position| aumos_fund::is_value_stated(position)) {
        let (asset, day) = (
            text::line(&position.asset.to_string()).to_string(),
            position.price_as_of.map_or(UNKNOWN.into(), figures::day),
        );
        let _ = write!(lines, "\n{asset} has no close, so it is valued as your broker's file had it on {day}.");
    }
    for unpriced in &book.unpriced {
        let _ = write!(lines, "\n{} cannot be valued ({})", unpriced.symbol, text::line(&unpriced.reason));
    }
    if !book.unpriced.is_empty() {
        lines += "\nUntil it all can, managers can only sell out. Add prices with `prices import` or `connection add`.";
    }
    lines
}

/// `1 USD is 1,414.21 KRW`: the dearer currency first, as rates are quoted.
fn exchange_rate(FxRate { base, quote, rate, .. }: &FxRate) -> String {
    let (one, rate, other) = if *rate < 1.0 { (quote, rate.recip(), base) } else { (base, *rate, quote) };
    let rate = Decimal::from_f64(rate).and_then(|rate| rate.round_sf(6)).unwrap_or_default().normalize();
    format!("1 {one} is {} {other}", figures::number(rate))
}

fn other_row(other: &MarkedOther) -> [String; 5] {
    let (value, day) = (figures::money(&other.stated_value), figures::day(other.as_of));
    [other.name.clone(), other.kind.clone(), value, day, figures::percent(other.weight)]
}

fn row(position: &Position, instances: &[Instance]) -> [String; 7] {
    let assignment = &position.assignment;
    let manager = match instances.iter().find(|one| assignment.manager_instance_id.as_ref() == Some(&one.id)) {
        Some(instance) => &instance.name,
        None if assignment.state == AssignmentState::Departed => "(removed)",
        None => UNKNOWN,
    };
    [
        position.asset.to_string(),
        position.quantity.map_or(UNKNOWN.into(), figures::number),
        position.price.as_ref().map_or(UNKNOWN.into(), figures::money),
        position.price_as_of.map_or(UNKNOWN.into(), figures::day),
        position.market_value.as_ref().map_or(UNKNOWN.into(), figures::money),
        figures::percent(position.weight),
        manager.into(),
    ]
}

pub fn mandate(portfolio: &str, mandate: &Mandate, exclusions: &[Exclusion]) -> String {
    let limits = &mandate.constraints;
    let weight = |limit: Option<f64>| if limit.is_some() { figures::percent(limit) } else { "none".into() };
    let allowed = |allowed: bool| if allowed { "allowed" } else { "not allowed" }.to_owned();
    let listed = |names: Vec<&str>| if names.is_empty() { "none".into() } else { names.join(", ") };
    let excluded: Vec<String> = exclusions.iter().map(exclusion).collect();

    let rows = [
        ("objective", mandate.objective.clone()),
        ("horizon", format!("{} days", mandate.horizon_days)),
        ("base currency", limits.base_currency.clone()),
        ("classes", listed(limits.allowed_asset_classes.iter().map(|class| class.as_str()).collect())),
        ("position cap", weight(limits.max_position_weight)),
        ("cash floor", weight(limits.cash_floor)),
        (
            "max drawdown",
            weight(limits.max_drawdown) + if limits.max_drawdown.is_some() { " (not enforced)" } else { "" },
        ),
        ("excluded", listed(excluded.iter().map(String::as_str).collect())),
        ("shorting", allowed(limits.allow_shorting)),
        ("leverage", allowed(limits.allow_leverage)),
    ];

    let lines = rows.map(|(label, value)| format!("{label:14} {}\n", text::line(&value)));
    format!("The mandate of {portfolio}, version {}\n\n{}", mandate.version, lines.concat())
}

/// `TSLA (written TSLA:NASDAQ; matches XNAS:TSLA)`, with only what the symbol does not say by itself.
fn exclusion(Exclusion { written, symbol, matches, .. }: &Exclusion) -> String {
    let written = (written != symbol).then(|| format!("written {written}"));
    let matches = matches.iter().any(|name| name != symbol).then(|| format!("matches {}", matches.join(" and ")));
    let details: Vec<String> = written.into_iter().chain(matches).collect();
    if details.is_empty() { symbol.clone() } else { format!("{symbol} ({})", details.join("; ")) }
}

/// The splits and dividends, and then a warning for each that seems to be missing.
pub fn corporate_actions(found: &CorporateActions) -> String {
    let rows = found.actions.iter().map(|action| {
        let amount = match action.kind {
            ActionKind::Split if action.amount < Decimal::ONE => {
                format!("1:{}", (Decimal::ONE / action.amount).round_dp(4).normalize())
            }
            ActionKind::Split => format!("{}:1", action.amount.round_dp(4).normalize()),
            _ => figures::price(action.amount, &action.currency),
        };
        [action.asset.to_string(), action.kind.to_string(), action.ex_date.to_string(), amount, action.source.clone()]
    });
    let mut lines = match found.actions.is_empty() {
        true => "No splits or dividends are known.\n".into(),
        false => table(["ASSET", "KIND", "EX-DATE", "AMOUNT", "FROM"], rows),
    };
    for jump in &found.suspected_splits {
        let _ = write!(lines, "\nWarning: {}", text::line(&jump.to_string()));
    }
    lines
}
