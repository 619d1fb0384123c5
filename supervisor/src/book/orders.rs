//! `orders list`, `show`, `approve` and `reject`.

use std::fmt::Write;
use std::io::IsTerminal;

use aumos_amp::text;
use aumos_fund::{Fund, FundError, OrderSet, OrderState, Review, Trade};
use aumos_home::{Code, Error, Result};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::shown;
use crate::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the orders that wait for you, and those that you approved and have yet to place
    List {
        /// Also those that were filled, settled, rejected or lapsed
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Show what approving one judgement's orders would do today, with its hash
    Show {
        /// As `orders list` shows it; the id of the run or of one order does too
        id: String,
        #[command(flatten)]
        format: Format,
    },
    /// Approve all of one judgement's orders, after checking them against today's book and mandate
    Approve {
        /// As `orders list` shows it; the id of the run or of one order does too
        id: String,
        /// The person who approves [default: your user name]
        #[arg(long, value_name = "NAME")]
        approver: Option<String>,
        /// For a host with no terminal: the hash that `orders show` gave with what the approver was shown
        #[arg(long, requires = "approver", value_parser = super::journal::hash)]
        hash: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Reject all of one judgement's orders
    Reject {
        /// As `orders list` shows it; the id of the run or of one order does too
        id: String,
        /// The person who rejects [default: your user name]
        #[arg(long, value_name = "NAME")]
        approver: Option<String>,
        /// Why, for the journal
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        format: Format,
    },
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::List { all, format } => {
                let sets = fund.orders(all)?;
                let listed = || sets.iter().map(described).collect::<Vec<_>>().join("\n");
                format.print(&sets, || if sets.is_empty() { "No orders wait.".into() } else { listed() })
            }
            Self::Show { id, format } => {
                let set = fund.order_set(&id)?;
                if set.state != OrderState::Waiting {
                    return format.print(&set, || described(&set));
                }
                let review = fund.review(&id)?;
                format.print(&review, || screen(&review))
            }
            Self::Approve { id, approver, hash, format } => {
                let hash = hash.map_or_else(|| ask(fund, &id, format), Ok)?;
                let set = fund.approve(&id, &approver.unwrap_or_else(user_name), &hash)?;
                format.print(&set, || described(&set))
            }
            Self::Reject { id, approver, reason, format } => {
                let set = fund.reject(&id, &approver.unwrap_or_else(user_name), reason.as_deref())?;
                format.print(&set, || described(&set))
            }
        }
    }
}

fn user_name() -> String {
    let uid = nix::unistd::getuid();
    nix::unistd::User::from_uid(uid).ok().flatten().map_or_else(|| format!("uid {uid}"), |user| user.name)
}

/// Shows the review, and returns its hash if a person at a terminal agrees to it.
fn ask(fund: &Fund, id: &str, format: Format) -> Result<String> {
    let review = fund.review(id)?;
    // The person reads where the question is asked, even if stdout goes to a file.
    output::note(&screen(&review));
    if !review.obstacles.is_empty() {
        return Err(FundError::NotApprovable(review.obstacles).into());
    }
    if !std::io::stdin().is_terminal() {
        if format.json {
            output::json(&review)?;
        }
        let message = "there is no terminal to ask on, so nothing was approved; show this to a person, and then give \
                       --approver NAME and --hash HASH";
        return Err(Error::new(Code::ApprovalNeeded, message));
    }
    // A yes that was typed or pasted before the screen appeared is no answer to it.
    let _ = nix::sys::termios::tcflush(std::io::stdin(), nix::sys::termios::FlushArg::TCIFLUSH);
    let question =
        if review.portfolio.paper { "Fill these on paper?" } else { "Approve these, to place them yourself?" };
    output::note(&format!("\n{question} [y/N]"));
    let answer = std::io::stdin().lines().next().transpose().map_err(Error::io("ask on the terminal"))?;
    if !["y", "yes"].contains(&answer.unwrap_or_default().trim().to_lowercase().as_str()) {
        return Err(Error::new(
            Code::Declined,
            "not approved; the orders go on waiting until `orders reject` or they lapse",
        ));
    }
    Ok(review.hash)
}

fn described(set: &OrderSet) -> String {
    let mut lines = format!("{}  {}  {} by {} on {}\n", set.id, set.state, set.action, set.instance, set.portfolio);
    if set.answer.trades.is_empty() {
        for order in &set.orders {
            let (from, to) = (shown::percent(order.from_weight), shown::percent(Some(order.target_weight)));
            let _ = writeln!(lines, "  {} {} from {from} to {to}", order.side, text::line(&order.asset.to_string()));
        }
    }
    for trade in set.answer.trades.iter().filter(|trade| !trade.quantity.is_zero()) {
        let (quantity, price) = (shown::number(trade.quantity), shown::price(trade.price, &trade.currency));
        let _ = writeln!(
            lines,
            "  {} {quantity} {} at the close of {price}",
            trade.side,
            text::line(&trade.asset.to_string())
        );
    }
    let next = match set.state {
        OrderState::Waiting => {
            Some(format!("Until {}: aumos-supervisor orders approve {}", shown::minute(set.lapses_at), set.id))
        }
        OrderState::HandedOver => {
            Some("Place these with your broker, sells first, and then import your holdings again.".into())
        }
        _ => set.answer.reason.as_deref().map(|reason| format!("Reason: {}", text::line(reason))),
    };
    lines + &next.map(|next| format!("  {next}\n")).unwrap_or_default()
}

/// The manager's words come first and behind a bar, and ours last, so that none of its text can pass for ours or push
/// the trades off the screen.
fn screen(review: &Review) -> String {
    let Review { instance, package, portfolio, rationale, action, .. } = review;
    let kind = if portfolio.paper { "paper" } else { "real" };
    let mut lines = format!(
        "{instance} ({}@{}, {}) proposes {action} for the {kind} portfolio {}, as of {}.\n",
        package.id,
        package.version,
        aumos_home::packages::origin_label(package),
        portfolio.id,
        shown::minute(review.as_of),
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
    let _ = writeln!(lines, "\n{}", output::table(header, review.trades.iter().map(row)));
    let total = review.total_value.as_ref().map_or("unknown".into(), shown::money);
    let (before, after) = (shown::money(&review.cash_before), shown::money(&review.cash_after));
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
    let percent = |weight: Option<Decimal>| shown::percent(weight.and_then(|weight| weight.to_f64()));
    [
        trade.side.to_string(),
        trade.asset.to_string(),
        shown::number(trade.quantity),
        shown::number(trade.unrounded_quantity),
        shown::price(trade.price, &trade.currency),
        shown::day(trade.price_as_of),
        percent(trade.from_weight),
        percent(Some(trade.target_weight)),
        percent(trade.resulting_weight),
    ]
}

/// Wraps each item itself: a line that the terminal wrapped would start without its bar.
fn quoted(items: &[String]) -> String {
    const COLUMNS: usize = 72;
    const MOST_LINES: usize = 60;
    let width = |c: char| if c < '\u{1100}' { 1 } else { 2 };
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
        .then(|| format!("  ({} more lines are in `orders show --json`)\n", lines.len() - MOST_LINES));
    lines.iter().take(MOST_LINES).map(|line| format!("  | {line}\n")).chain(cut).collect()
}
