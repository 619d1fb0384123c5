//! Holdings go into the book as a dated snapshot. Theses, plans and assignments are kept apart, and so outlast it.

use std::io::Cursor;

use aumos_amp::time::{self, Timestamp};

use super::changes::{self, HoldingChange};
use super::document::parse_cash;
use super::entry::{Entry, Held};
use super::{Contents, HoldingsImport, HoldingsOptions, HoldingsRequest, ImportedHoldings, repeats, totals};
use crate::db::{Db, Fund, whole_milliseconds};
use crate::model::{DAY, DEFAULT_PORTFOLIO, FundError, OrderState, Portfolio, Result, Statement, check_name};
use crate::operations::import::Notes;
use crate::operations::import::file::ImportFile;
use crate::operations::import::refusal::{ImportError, Importing};

/// What a person calls the part of a portfolio that was imported under no account. The ledger calls it "".
const UNNAMED_ACCOUNT: &str = "default";

impl Fund {
    /// Reads one file of holdings as all that portfolio `id` holds, and makes the portfolio if it is new.
    pub fn import_holdings(&self, id: &str, bytes: &[u8], options: &HoldingsOptions) -> Result<ImportedHoldings> {
        let request = HoldingsRequest { options: options.clone(), ..HoldingsRequest::default() };
        Ok(self.import_holdings_from(id, vec![ImportFile::new("", Cursor::new(bytes))], &request)?.imported)
    }

    /// Reads `files` together as all that portfolio `id` holds, or one account of it. It makes a new portfolio.
    pub fn import_holdings_from(
        &self,
        id: &str,
        files: Vec<ImportFile>,
        request: &HoldingsRequest,
    ) -> std::result::Result<HoldingsImport, ImportError> {
        let options = &request.options;
        request.account.as_deref().map(|account| check_name(account, "an account")).transpose()?;
        let known_base = self.read(|db| db.base_currency(id))?.or((id == DEFAULT_PORTFOLIO).then(|| "USD".into()));
        let mut contents = Contents::read(files, request, known_base.as_deref().or(options.base_currency.as_deref()))?;

        contents.base_currency = options.base_currency.clone().or(contents.base_currency);
        contents.paper = options.paper.then_some(true).or(contents.paper);
        if !options.cash.is_empty() {
            contents.entries.retain(|entry| !matches!(entry.held, Held::Cash(_)));
        }
        for written in &options.cash {
            let amount = parse_cash(written, request.currency.as_deref(), options.decimal);
            let amount = amount.map_err(|refusal| FundError::Refused(format!("--cash {refusal}")))?;
            contents.entries.push(Entry::beside_the_rows(Held::Cash(amount)));
        }

        if known_base.is_some() && !request.is_dry_run {
            self.fetch_actions(id)?;
        }
        self.write_import(request.is_dry_run, |db| db.record_holdings(id, contents, request))
    }
}

impl Db<'_> {
    fn record_holdings(
        &self,
        id: &str,
        mut contents: Contents,
        request: &HoldingsRequest,
    ) -> Importing<HoldingsImport> {
        let as_of = whole_milliseconds(request.options.as_of.or(contents.as_of).unwrap_or(self.now));
        let portfolio = self.portfolio_for(id, &mut contents)?;
        self.check_date(id, as_of)?;

        let is_undated = request.options.as_of.or(contents.as_of).is_none();
        let reported = repeats::reported_day(&contents.entries, request);
        if let Some(day) = reported.filter(|day| is_undated && *day < self.now - DAY * 2) {
            let day = day.strftime("%F");
            contents
                .notes
                .add(format!("the file is of {day}, and was taken as what is held now; --as-of {day} dates it"));
        }

        let is_base_given = contents.base_currency.is_some() || !request.options.cash.is_empty();
        contents.check_unnamed_currency(&portfolio.base_currency, is_base_given)?;
        let Contents { entries, mandate, mut notes, .. } = contents;
        let statement = totals::add_up(entries, &portfolio.base_currency, as_of, &mut notes)?;
        if statement.ledger.cash.is_empty() {
            notes.add("there is no cash; to add some, import again with --cash");
        }

        let account = request.account.as_deref().map(|name| if name == UNNAMED_ACCOUNT { "" } else { name });
        let (before, accounts) = (self.statement(id, as_of)?, self.accounts(id, as_of)?);
        let now_before = self.statement(id, self.now)?;
        self.record_statement(id, as_of, account, &statement)?;
        let changes = changes::between(&before, &self.statement(id, as_of)?);
        if as_of < self.now && !changes.is_empty() && self.statement(id, self.now)? == now_before {
            notes.add("a later snapshot exists, so this one changes only the past");
        }
        note_accounts(account, &accounts, &before, &statement, &changes, &mut notes);

        if let Some(note) = mandate.map(|changes| self.import_mandate(id, &changes)).transpose()?.flatten() {
            notes.add(note);
        }
        let mut settled = self.settle(id, as_of)?;
        settled.retain(|set| set.state == OrderState::Settled);
        Ok(HoldingsImport {
            imported: ImportedHoldings { portfolio, as_of, ledger: statement.ledger, settled, notes: notes.0 },
            other_holdings: statement.others,
            account: request.account.clone(),
            changes,
            dry_run: request.is_dry_run,
        })
    }

    fn check_date(&self, id: &str, as_of: Timestamp) -> Result<()> {
        if as_of > self.now {
            return Err(FundError::InTheFuture(time::format(as_of)));
        }
        if self.has_fills_after(id, as_of)? {
            return Err(FundError::Refused(format!(
                "{id} has fills after {}; give a later --as-of",
                time::format(as_of)
            )));
        }
        Ok(())
    }

    /// A portfolio's currency and kind are fixed when it is made, since its whole record depends on them.
    fn portfolio_for(&self, id: &str, contents: &mut Contents) -> Importing<Portfolio> {
        let known = match self.portfolio_or_default(id) {
            Err(FundError::UnknownPortfolio(_)) => {
                let (base_currency, paper) = (contents.choose_base_currency()?, contents.paper == Some(true));
                let portfolio = Portfolio { id: id.into(), base_currency, paper };
                self.create_portfolio(&portfolio)?;
                return Ok(portfolio);
            }
            known => known?,
        };

        let Portfolio { base_currency, paper, .. } = &known;
        if contents.base_currency.as_ref().is_some_and(|given| given != base_currency) || contents.paper == Some(!paper)
        {
            let kind = if *paper { "paper" } else { "real" };
            let cause = format!("{id} is a {kind} portfolio in {base_currency}; for another kind, give another --as");
            return Err(FundError::Refused(cause).into());
        }
        Ok(known)
    }
}

/// Warns of the two mistakes that accounts invite: replacing all of them with one, and holding one under two names.
fn note_accounts(
    account: Option<&str>,
    accounts_before: &[String],
    before: &Statement,
    imported: &Statement,
    changes: &[HoldingChange],
    notes: &mut Notes,
) {
    let is_held_before = |asset| before.ledger.holdings.iter().any(|held| held.asset.could_be(asset));
    let is_continued = || imported.ledger.holdings.iter().take(100).any(|holding| is_held_before(&holding.asset));
    let named: Vec<&str> = accounts_before.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
    let undo = "`portfolio undo` takes this import back";

    match account {
        None if !named.is_empty() => {
            notes.add(format!(
                "this replaces the accounts {} too, and --account replaces one; {undo}",
                named.join(", ")
            ));
        }
        None if !before.ledger.holdings.is_empty() && !changes.is_empty() && !is_continued() => {
            notes.add(format!("this replaces all that was held, and --account NAME adds another account; {undo}"));
        }
        Some(new) if !new.is_empty() && !named.contains(&new) && is_continued() => notes.add(format!(
            "{new} is a new account, and some of what it holds was held already. If it is the same money, {undo}, \
             and --account {UNNAMED_ACCOUNT} replaces what was imported under no account"
        )),
        _ => {}
    }
}
