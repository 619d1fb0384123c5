//! Portfolios and their mandates.

use std::fmt::Write;

use aumos_amp::invocation::{self, AssignmentState, Mandate, Position};
use aumos_amp::text;
use aumos_amp::time::Timestamp;
use aumos_fund::{Instance, Portfolio};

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

    let balances: Vec<String> = book.cash_by_currency.iter().map(|cash| figures::money(&cash.amount)).collect();
    let _ = writeln!(lines, "Cash   {}", if balances.is_empty() { "none".into() } else { balances.join(" + ") });
    let _ = writeln!(lines, "Total  {}", book.total_value.as_ref().map_or("unknown".into(), figures::money));
    for rate in &book.fx_rates {
        let since = rate.as_of.map_or(UNKNOWN.into(), figures::day);
        let _ =
            writeln!(lines, "Rate   1 {} is {} {}, since {since}", rate.base, figures::number(rate.rate), rate.quote);
    }

    for unpriced in &book.unpriced {
        let _ = write!(lines, "\n{} cannot be valued ({})", unpriced.symbol, text::line(&unpriced.reason));
    }
    if !book.unpriced.is_empty() {
        lines += "\nUntil it all can, managers can only sell out. Add prices with `prices import` or `connection add`.";
    }
    lines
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

pub fn mandate(portfolio: &str, mandate: &Mandate) -> String {
    let limits = &mandate.constraints;
    let weight = |limit: Option<f64>| if limit.is_some() { figures::percent(limit) } else { "none".into() };
    let allowed = |allowed: bool| if allowed { "allowed" } else { "not allowed" }.to_owned();
    let listed = |names: Vec<&str>| if names.is_empty() { "none".into() } else { names.join(", ") };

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
        ("excluded", listed(limits.excluded_symbols.iter().map(String::as_str).collect())),
        ("shorting", allowed(limits.allow_shorting)),
        ("leverage", allowed(limits.allow_leverage)),
    ];

    let lines = rows.map(|(label, value)| format!("{label:14} {}\n", text::line(&value)));
    format!("The mandate of {portfolio}, version {}\n\n{}", mandate.version, lines.concat())
}
