//! Orders, and the screen on which a person approves them.

use std::collections::BTreeMap;
use std::fmt::Write;

use aumos_amp::text;
use aumos_fund::{OrderSet, OrderState, Review, Trade};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use unicode_width::UnicodeWidthChar;

use super::{figures, table};

/// `approvers` has the person who has approved all orders in advance, by portfolio.
pub fn list(sets: &[OrderSet], approvers: &BTreeMap<&str, String>) -> String {
    let described = |one: &OrderSet| match approvers.get(one.portfolio.as_str()) {
        Some(approver) if one.state == OrderState::Waiting => {
            format!(
                "{}  They fill at the next close, under the standing approval of {}.\n",
                contents(one),
                text::line(approver)
            )
        }
        _ => set(one),
    };
    if sets.is_empty() { "No orders wait.".into() } else { sets.iter().map(described).collect::<Vec<_>>().join("\n") }
}

fn contents(set: &OrderSet) -> String {
    let mut lines = format!("{}  {}  {} by {} on {}\n", set.id, set.state, set.action, set.instance, set.portfolio);
    if set.answer.trades.is_empty() {
        for order in &set.orders {
            let (from, to) = (figures::percent(order.from_weight), figures::percent(Some(order.target_weight)));
            let _ = writeln!(lines, "  {} {} from {from} to {to}", order.side, text::line(&order.asset.to_string()));
        }
    }
    for (index, (trade, left)) in set.answer.trades.iter().zip(set.answer.remaining()).enumerate() {
        if trade.quantity.is_zero() {
            continue;
        }
        let (quantity, price) = (figures::number(trade.quantity), figures::price(trade.price, &trade.currency));
        let _ = write!(
            lines,
            "  {} {quantity} {} at the close of {price}",
            trade.side,
            text::line(&trade.asset.to_string())
        );
        if let Some(observed) = set.answer.observed.get(index) {
            let _ = write!(lines, ": imports show {}", figures::number(observed.abs()));
        }
        if set.state == OrderState::HandedOver && !set.answer.observed.is_empty() && !left.is_zero() {
            let _ = write!(lines, ", and {} is left", figures::number(left));
        }
        lines.push('\n');
    }
    lines
}

/// One judgement's orders, and what to do about them.
pub fn set(set: &OrderSet) -> String {
    let next = match set.state {
        OrderState::Waiting => {
            Some(format!("Until {}: aumos-supervisor orders approve {}", figures::minute(set.lapses_at), set.id))
        }
        OrderState::HandedOver => Some(format!(
            "Place these with your broker, sells first, and then import your holdings again.\n  \
             If you will not: aumos-supervisor orders cancel {}",
            set.id
        )),
        _ => set.answer.reason.as_deref().map(|reason| format!("Reason: {}", text::line(reason))),
    };
    contents(set) + &next.map(|next| format!("  {next}\n")).unwrap_or_default()
}

/// The manager's words come first and behind a bar, and ours last, so that none of its text can pass for ours or push
/// the trades off the screen.
pub fn review(review: &Review) -> String {
    let Review { instance, package, portfolio, rationale, action, .. } = review;
    let kind = super::portfolio::kind(portfolio);
    let mut lines = format!(
        "{instance} ({}@{}, {}) proposes {action} for the {kind} portfolio {}, as of {}.\n",
        package.id,
        package.version,
        aumos_home::packages::origin_label(package),
        portfolio.id,
        figures::minute(review.as_of),
    );

    let sections = [
        ("Its conclusion", std::slice::from_ref(&rationale.conclusion)),
        ("Its reasons", &rationale.key_reasons),
        ("Against it", &rationale.counter_arguments),
        ("Its risks", &rationale.risks),
        ("What it is unsure of", &rationale.uncertainty),
        ("What it cites", &review.evidence),
    ];
    for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        let _ = write!(lines, "\n{title}\n{}", quoted(items));
    }

    let header = ["SIDE", "ASSET", "QUANTITY", "UNROUNDED", "CLOSE", "ON", "NOW", "TARGET", "AFTER"];
    let _ = writeln!(lines, "\n{}", table(header, review.trades.iter().map(row)));
    let total = review.total_value.as_ref().map_or("unknown".into(), figures::money);
    let (before, after) = (figures::money(&review.cash_before), figures::money(&review.cash_after));
    let _ = writeln!(lines, "Cash goes from {before} to {after}. The portfolio is worth {total}.");

    for flag in review.trades.iter().flat_map(|trade| &trade.flags).chain(&review.flags) {
        let _ = writeln!(lines, "Warning: {}", text::line(&flag.message));
    }
    for obstacle in &review.obstacles {
        let _ = writeln!(lines, "Cannot be approved: {}", text::line(&obstacle.message));
    }
    lines + &format!("Hash: {}", review.hash)
}

fn row(trade: &Trade) -> [String; 9] {
    let percent = |weight: Option<Decimal>| figures::percent(weight.and_then(|weight| weight.to_f64()));
    [
        trade.side.to_string(),
        trade.asset.to_string(),
        figures::number(trade.quantity),
        figures::number(trade.unrounded_quantity),
        figures::price(trade.price, &trade.currency),
        figures::day(trade.price_as_of),
        percent(trade.from_weight),
        percent(Some(trade.target_weight)),
        percent(trade.resulting_weight),
    ]
}

/// Wraps each item itself: a line that the terminal wrapped would start without its bar.
pub(super) fn quoted(items: &[String]) -> String {
    const COLUMNS: usize = 72;
    const MOST_LINES: usize = 60;
    // A terminal may draw a character of ambiguous width wide, and a mark that has no width as a box of its own.
    let width = |c: char| c.width_cjk().unwrap_or(1).max(1);

    let mut lines = Vec::new();
    for item in items {
        let (mut line, mut used) = (String::from("-"), 0);
        for word in text::block(item).split_whitespace() {
            // A word that fits a line is kept whole.
            let mut needed = word.chars().map(width).sum::<usize>().min(COLUMNS);
            line.push(' ');
            for c in word.chars() {
                if used + needed.max(width(c)) > COLUMNS {
                    lines.push(std::mem::replace(&mut line, "  ".into()).trim_end().to_owned());
                    used = 0;
                }
                line.push(c);
                (used, needed) = (used + width(c), 0);
            }
            used += 1;
        }
        lines.push(line);
    }

    let cut = (lines.len() > MOST_LINES)
        .then(|| format!("  ({} more lines are shown with --json)\n", lines.len() - MOST_LINES));
    lines.iter().take(MOST_LINES).map(|line| format!("  | {line}\n")).chain(cut).collect()
}
