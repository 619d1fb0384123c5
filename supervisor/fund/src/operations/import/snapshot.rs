//! Holdings go into the book as a dated snapshot. Theses, plans and assignments are kept apart, and so outlast it.

use std::collections::BTreeSet;

use aumos_amp::time::{self, Timestamp};
use serde::Serialize;

use super::holdings::HoldingsFile;
use super::numbers::DecimalMark;
use crate::db::{Db, Fund, whole_milliseconds};
use crate::model::{DEFAULT_PORTFOLIO, FundError, Ledger, OrderSet, OrderState, Portfolio, Result};

/// What is given beside a file, and outranks it.
#[derive(Clone, Debug, Default)]
pub struct HoldingsOptions {
    /// When the portfolio held this. Now, if neither this nor the file says.
    pub as_of: Option<Timestamp>,
    /// What a new portfolio is valued in.
    pub base_currency: Option<String>,
    /// Whether a new portfolio is one that approved orders fill.
    pub paper: bool,
    /// Amounts such as `1200.50 USD`, which take the place of the file's cash.
    pub cash: Vec<String>,
    /// For a file whose numbers do not show it.
    pub decimal: Option<DecimalMark>,
}

/// What an import of holdings recorded.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportedHoldings {
    /// The portfolio that it went into.
    #[serde(flatten)]
    pub portfolio: Portfolio,
    /// The snapshot's date.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// All that the portfolio then held.
    #[serde(flatten)]
    pub ledger: Ledger,
    /// The handed-over orders that this import closed.
    pub settled: Vec<OrderSet>,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

impl Fund {
    /// Reads a CSV or JSON file of holdings as all that portfolio `id` holds, and makes the portfolio if it is new.
    pub fn import_holdings(&self, id: &str, bytes: &[u8], options: &HoldingsOptions) -> Result<ImportedHoldings> {
        let mut file = HoldingsFile::read(bytes, options.decimal).map_err(FundError::Unreadable)?;
        if !options.cash.is_empty() {
            file.ledger.cash.clear();
        }
        for amount in &options.cash {
            file.add_cash(amount, None, options.decimal)
                .map_err(|cause| FundError::Refused(format!("--cash {cause}")))?;
        }
        file.base_currency = options.base_currency.clone().or(file.base_currency);
        file.paper = options.paper.then_some(true).or(file.paper);
        self.fetch_actions(id)?;
        self.write(|db| {
            let as_of = whole_milliseconds(options.as_of.or(file.as_of).unwrap_or(db.now));
            if as_of > db.now {
                return Err(FundError::InTheFuture(time::format(as_of)));
            }
            let portfolio = db.portfolio_for(id, &mut file)?;
            let HoldingsFile { mut ledger, mandate, mut notes, .. } = file;
            if db.number("SELECT max(at) FROM fills WHERE portfolio = ?", [id])? > as_of.as_millisecond() {
                return Err(FundError::Refused(format!(
                    "{id} has fills after {}; give a later --as-of",
                    time::format(as_of)
                )));
            }
            if db.number("SELECT max(at) FROM snapshots WHERE portfolio = ?", [id])? > as_of.as_millisecond() {
                notes.push("a later snapshot exists, so this one changes only the past".into());
            }
            if let Some(unnamed) = ledger.cash.remove("") {
                ledger.credit(&portfolio.base_currency, unnamed);
            }
            if ledger.cash.is_empty() {
                notes.push("there is no cash; to add some, import again with --cash".into());
            }
            db.record_statement(id, as_of, None, &ledger.clone().into())?;
            notes.extend(mandate.map(|changes| db.import_mandate(id, &changes)).transpose()?.flatten());
            let mut settled = db.settle(id, as_of)?;
            settled.retain(|set| set.state == OrderState::Settled);
            Ok(ImportedHoldings { portfolio, as_of, ledger, settled, notes })
        })
    }
}

impl Db<'_> {
    /// A portfolio's currency and kind are fixed when it is made, since its whole record depends on them.
    fn portfolio_for(&self, id: &str, file: &mut HoldingsFile) -> Result<Portfolio> {
        let known = if id == DEFAULT_PORTFOLIO { self.portfolio_or_default(id) } else { self.portfolio(id) };
        match known {
            Err(FundError::UnknownPortfolio(_)) => {
                let portfolio =
                    Portfolio { id: id.into(), base_currency: base_currency(file)?, paper: file.paper == Some(true) };
                self.create_portfolio(&portfolio).map(|()| portfolio)
            }
            Ok(Portfolio { base_currency, paper, .. })
                if file.base_currency.as_ref().is_some_and(|given| *given != base_currency)
                    || file.paper == Some(!paper) =>
            {
                let kind = if paper { "paper" } else { "real" };
                Err(FundError::Refused(format!(
                    "{id} is a {kind} portfolio in {base_currency}; for another kind, give another --as"
                )))
            }
            known => known,
        }
    }
}

fn base_currency(file: &mut HoldingsFile) -> Result<String> {
    let of_mandate = file.mandate.as_ref().and_then(|mandate| mandate.pointer("/constraints/baseCurrency")?.as_str());
    if let Some(given) = file.base_currency.as_deref().or(of_mandate) {
        return super::parse_currency(given).map_err(FundError::Unreadable);
    }
    let held = file.ledger.holdings.iter().filter_map(|holding| holding.asset.currency.as_deref());
    let seen: BTreeSet<&str> =
        held.chain(file.ledger.cash.keys().map(String::as_str)).filter(|code| !code.is_empty()).collect();
    match Vec::from_iter(seen)[..] {
        [only] => Ok(only.into()),
        [] => {
            file.notes.push(
                "it names no currency, so the portfolio is kept in USD; --base-currency makes one in another".into(),
            );
            Ok("USD".into())
        }
        ref several => Err(FundError::Unreadable(format!(
            "it has {}; say with --base-currency which to value it in",
            several.join(" and ")
        ))),
    }
}
