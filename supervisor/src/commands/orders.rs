//! `orders list`, `show`, `approve`, `reject` and `cancel`.

use std::collections::BTreeMap;
use std::io::IsTerminal;

use aumos_fund::{Fund, FundError, OrderSet, OrderState};
use aumos_home::{Code, Error, Result};
use rust_decimal::Decimal;

use crate::output::{self, Format};
use crate::show;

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
        /// Why. The journal keeps it, and the manager reads it in its next run
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Close what is left of orders that you approved and will not place
    Cancel {
        /// As `orders list` shows it; the id of the run or of one order does too
        id: String,
        /// The person who cancels [default: your user name]
        #[arg(long, value_name = "NAME")]
        approver: Option<String>,
        /// Why, for the journal
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
        #[command(flatten)]
        format: Format,
    },
}

/// Orders as `--json` shows them.
#[derive(serde::Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    set: &'a OrderSet,
    /// For each trade of handed-over orders, what no import has shown yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    remaining: Option<Vec<Decimal>>,
}

fn listed(set: &OrderSet) -> Listed<'_> {
    Listed { set, remaining: (set.state == OrderState::HandedOver).then(|| set.answer.remaining()) }
}

fn print(format: Format, set: &OrderSet) -> Result {
    format.print(&listed(set), || show::orders::set(set))
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::List { all, format } => {
                let sets = fund.orders(all)?;
                let mut approvers = BTreeMap::new();
                for OrderSet { portfolio, .. } in &sets {
                    approvers.extend(fund.standing_approver(portfolio)?.map(|approver| (portfolio.as_str(), approver)));
                }
                format.print(&Vec::from_iter(sets.iter().map(listed)), || show::orders::list(&sets, &approvers))?;
                mention_damaged(fund, all)
            }
            Self::Show { id, format } => {
                let set = fund.order_set(&id)?;
                if set.state != OrderState::Waiting {
                    return print(format, &set);
                }
                let review = fund.review(&id)?;
                format.print(&review, || show::orders::review(&review))
            }
            Self::Approve { id, approver, hash, format } => {
                let hash = hash.map_or_else(|| ask(fund, &id, format), Ok)?;
                let set = fund.approve(&id, &approver.unwrap_or_else(user_name), &hash)?;
                print(format, &set)
            }
            Self::Reject { id, approver, reason, format } => {
                let set = fund.reject(&id, &approver.unwrap_or_else(user_name), reason.as_deref())?;
                print(format, &set)
            }
            Self::Cancel { id, approver, reason, format } => {
                print(format, &fund.cancel_orders(&id, &approver.unwrap_or_else(user_name), reason.as_deref())?)
            }
        }
    }
}

/// The name that the journal gives a person who names nobody.
pub(super) fn user_name() -> String {
    let uid = nix::unistd::getuid();
    nix::unistd::User::from_uid(uid).ok().flatten().map_or_else(|| format!("uid {uid}"), |user| user.name)
}

/// Shows the review, and returns its hash if a person at a terminal agrees to it.
fn ask(fund: &Fund, id: &str, format: Format) -> Result<String> {
    let review = fund.review(id)?;
    // The person reads where the question is asked, even if stdout goes to a file.
    output::note(&show::orders::review(&review));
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

/// Names the orders that a list had to leave out. A list that was to have all of them has then failed.
fn mention_damaged(fund: &Fund, all: bool) -> Result {
    let mut damaged = fund.damaged_orders(all)?;
    for (id, error) in &damaged {
        output::note(&format!("warning: the orders {id} are left out: {error}"));
    }
    damaged.pop().filter(|_| all).map_or(Ok(()), |(_, error)| Err(error.into()))
}
