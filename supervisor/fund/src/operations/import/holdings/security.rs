//! Reads a row as an asset that can be traded, or as what can only be carried at its stated value.

use aumos_amp::AssetClass;
use rust_decimal::Decimal;

use super::columns::Columns;
use super::entry::{Amount, Held};
use super::row::{Ratio, Row, TableReader, amount_of};
use super::tables::Table;
use crate::model::amounts::{float, quotient};
use crate::model::{Holding, Listing};
use crate::operations::import::figures::Figures;
use crate::operations::import::names::{self, HUNDREDTH, Naming, Unit};
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal, shortened};
use crate::operations::import::vocabulary::{Kind, VOCABULARY, plain};
use crate::operations::import::{Notes, dates};

impl TableReader<'_> {
    /// `bond`, `option` or `other`, for a row whose quantity times a close would not be its worth.
    pub fn untradable_kind(&self, row: &Row) -> Reading<Option<&'static str>> {
        let symbol = row.symbol.unwrap_or_default();
        let is_ticker = names::is_ticker(symbol) || names::is_korean_code(symbol);
        let named = VOCABULARY.kind(row.name);
        let is_named_a_bond = named == Some(Kind::Bond) || named != Some(Kind::Fund) && row.name.contains('%');
        let is_named_an_option = named == Some(Kind::Option) || names::is_option(row.name);
        let multiplier = self.figures.optional(row.record, self.columns.multiplier)?;
        let cell = |place| row.record.given(place).unwrap_or_default();
        let has_a_strike = cell(self.columns.strike).contains(|c: char| c.is_alphanumeric() && c != '0');
        let has_a_bonds_terms = dates::is_date(cell(self.columns.maturity)) || cell(self.columns.price).ends_with('%');

        Ok(match row.kind {
            // A fund that holds bonds is often filed under them.
            Some(Kind::Bond) if is_ticker && (row.ratio == Ratio::Even || named == Some(Kind::Fund)) => None,
            Some(Kind::Bond) => Some("bond"),
            Some(Kind::Option) => Some("option"),
            Some(Kind::Other) => Some("other"),
            Some(Kind::Crypto) => None,
            _ if names::is_option(symbol) || multiplier.is_some_and(|each| each.value > Decimal::ONE) => Some("option"),
            _ if has_a_strike => Some("option"),
            _ if row.ratio == Ratio::Hundredfold && (!is_ticker || is_named_an_option) => Some("option"),
            _ if has_a_bonds_terms && !is_ticker => Some("bond"),
            None if is_named_a_bond && names::is_cusip(symbol) => Some("bond"),
            _ if is_ticker || row.value.is_none() => None,
            None if is_named_a_bond || row.ratio == Ratio::Hundredth && !self.could_be_in_pence(row) => Some("bond"),
            // No price file names these.
            _ if names::is_cusip(symbol) || row.symbol.is_none() && row.price.is_some() && !row.name.is_empty() => {
                Some("other")
            }
            _ => None,
        })
    }

    fn could_be_in_pence(&self, row: &Row) -> bool {
        let currencies = [
            row.unit.as_ref().map(|unit| &unit.currency),
            row.value.as_ref().and_then(|value| value.currency.as_ref()),
        ];
        let is_british = row.symbol.is_some_and(|symbol| symbol.starts_with("GB") || symbol.ends_with(".L"));
        is_british || currencies.into_iter().flatten().any(|currency| currency == "GBP")
    }

    pub fn as_other(&self, row: &Row, kind: &str) -> Reading<Held> {
        let symbol = row.symbol.unwrap_or_default().trim_start_matches('-');
        let is_telling = names::is_option(symbol) || row.name.is_empty() || row.name == symbol;
        let name = if is_telling { symbol.into() } else { format!("{symbol} {}", row.name) };
        let name: String = aumos_amp::text::line(name.trim()).chars().take(120).collect();

        let Some(Amount { value, currency }) = row.value.clone() else {
            let cause = format!("{name} is of the kind {kind}, which is carried at its stated value, and it has none");
            return Err(Refusal::new(cause).answer("--map", "value=HEADING"));
        };
        // Some brokers show what a short position would cost to close, without a sign.
        let quantity = row.quantity.as_ref().map(|number| number.value);
        let value = if quantity.is_some_and(|quantity| quantity < Decimal::ZERO) { -value.abs() } else { value };
        let currency = currency.or_else(|| row.unit.as_ref().map(|unit| unit.currency.clone()));
        Ok(Held::Other { name, kind: kind.into(), quantity, value: self.in_own_currency(Amount { value, currency }) })
    }

    pub fn as_asset(&self, row: &Row, notes: &mut Notes) -> Reading<Held> {
        let (record, columns) = (row.record, &self.columns);
        let class = match row.kind {
            Some(Kind::Equity) => Some(AssetClass::Equity),
            Some(Kind::Crypto) => Some(AssetClass::Crypto),
            Some(_) => Some(AssetClass::Etf),
            None => None,
        };
        // A word that we do not know could mean a bond, unless the figures show that it does not.
        let is_unknown = class.is_none() && !columns.is_class_loose && row.ratio != Ratio::Even;
        if let Some(cell) = record.given(columns.class).filter(|_| is_unknown) {
            let cause = format!(
                "{:?} is not a class that we know; write equity, etf, crypto, cash, bond or option",
                shortened(cell)
            );
            return Err(Refusal::new(cause).answer("--map", "class="));
        }

        // With its currency known, an asset can do without a market that we cannot read.
        let currency = row.unit.as_ref().map(|unit| unit.currency.as_str());
        let is_placed = currency.is_some() || row.symbol.is_some_and(names::is_korean_code);
        let venue = record
            .given(columns.market)
            .filter(|venue| !is_placed || Listing::read("A", Some(venue), None, None).is_ok());
        let symbol =
            row.symbol.ok_or_else(|| Refusal::new("it has no symbol; give it one, or a class such as cash or bond"))?;
        let naming = Naming { symbol, venue, class, currency, is_korean_file: self.header.is_korean() };
        let asset = naming.asset().map_err(|refusal| match (Naming { currency: None, ..naming }).asset() {
            // The column may be that of the account's currency.
            Ok(_) => refusal.answer("--map", "currency="),
            Err(_) => refusal,
        })?;
        if asset.is_unplaced() && class.is_none() && ["BTC", "ETH", "LTC", "SOL", "XRP"].contains(&&*asset.symbol) {
            let place = record.place;
            notes.add(format!("{place}: a share is named {asset} too; if this is the coin, give it the class crypto"));
        }

        let quantity = row.quantity.as_ref().ok_or_else(|| format!("{asset} has no quantity"))?.value;
        let average_cost = self.average_cost(row, quantity, asset.currency.as_deref(), notes)?;
        let value = self.stated_value(row, asset.currency.as_deref());
        let priced_in = row.price.as_ref().and_then(|price| price.currency.clone());
        let file_currency = priced_in.or(self.file_currency.clone()).filter(|_| asset.is_unplaced());
        Ok(Held::Asset { holding: Holding { asset, quantity, average_cost }, value, file_currency })
    }

    fn average_cost(
        &self,
        row: &Row,
        quantity: Decimal,
        currency: Option<&str>,
        notes: &mut Notes,
    ) -> Reading<Option<Decimal>> {
        let (record, columns) = (row.record, &self.columns);
        let each = self.figures.optional(record, columns.cost)?;
        let in_pence = if row.ratio == Ratio::Hundredth { HUNDREDTH } else { Decimal::ONE };
        let scale = row.unit.as_ref().map_or(Decimal::ONE, |unit| unit.scale) * in_pence;

        let (cost, of) = match each.map(amount_of) {
            Some(cost) if self.is_cost_of_all => (quotient(cost.value, quantity), cost.currency),
            Some(Amount { value, currency: None }) => (Some(value * scale), None),
            Some(Amount { value, currency }) => (Some(value), currency),
            None => match self.figures.optional(record, columns.cost_basis)?.map(amount_of) {
                Some(all) => (quotient(all.value, quantity), all.currency),
                None => (None, None),
            },
        };
        if let Some(cell) = record
            .given(columns.cost)
            .or(record.given(columns.cost_basis))
            .filter(|_| cost.is_none() && !quantity.is_zero())
        {
            notes.add(format!("{}: the cost {:?} is not a number, and was left out", record.place, shortened(cell)));
        }
        // Some brokers give the cost in the account's currency, and that is no price of the asset.
        let is_own = of.is_none() || currency.is_none() || of.as_deref() == currency;
        Ok(cost.filter(|_| is_own).map(|cost| cost.abs().normalize()))
    }

    /// The row's value, where there is no doubt of its currency. It marks the holding until there is a close.
    fn stated_value(&self, row: &Row, own: Option<&str>) -> Option<Amount> {
        let value = row.value.clone()?;
        if value.currency.is_some() {
            return Some(value);
        }
        // Beside a price, the value is in the price's currency. Alone it is in the account's.
        let is_korean = self.header.is_korean();
        let currency = match (row.ratio, &row.unit) {
            (Ratio::Even, Some(unit)) => Some(unit.currency.clone()),
            (Ratio::Unknown, Some(unit)) if !is_korean && !self.names_another_currency(unit) => {
                Some(unit.currency.clone())
            }
            (Ratio::Even | Ratio::Unknown, None) if is_korean => Some(own.filter(|own| *own == "KRW")?.into()),
            (Ratio::Even, None) => own.map(String::from).or(self.file_currency.clone()),
            (Ratio::Unknown, None) => self.file_currency.clone(),
            _ => return None,
        };
        Some(Amount { currency, ..value })
    }

    /// Whether another row, or a heading, has a currency that could be the account's.
    fn names_another_currency(&self, unit: &Unit) -> bool {
        let mut of_headings = self.table.places().filter_map(|place| self.header.unit(place));
        self.currencies.len() > 1 || of_headings.any(|code| code != unit.currency)
    }
}

/// Whether the costs under a bare "Cost" are nearer to the rows' values than to their prices.
pub(super) fn is_cost_of_all(table: &Table, columns: &Columns, figures: Figures) -> bool {
    let heading = columns.cost.map_or("", |place| table.header.text(place));
    if heading.split('(').next().is_none_or(|words| plain(words) != "cost") {
        return false;
    }

    // A row counts where one reading is three times as near as the other.
    let leaning = |row: &Record| {
        let size = |place| Some(float(figures.optional(row, place).ok()??.value.abs()).ln());
        let of_value = size(columns.cost)? - size(columns.value)?;
        let nearer = (of_value + size(columns.quantity)?).abs() - of_value.abs();
        (nearer.is_finite() && nearer.abs() > 3_f64.ln()).then_some(if nearer > 0.0 { 1 } else { -1 })
    };
    table.named_rows().filter_map(leaning).sum::<i32>() > 0
}
