//! What one row of a holdings file says, before rows are compared or added up.

use rust_decimal::Decimal;

use crate::model::Holding;
use crate::operations::import::record::Place;

pub(super) struct Entry {
    /// Absent for what is given beside the rows.
    pub place: Option<Place>,
    pub held: Held,
    pub origin: Origin,
    pub level: Level,
}

pub(super) enum Held {
    Asset {
        holding: Holding,
        /// What the file says that all of it is worth.
        value: Option<Amount>,
        /// The currency that the file is written in, for an asset that has none of its own.
        file_currency: Option<String>,
    },
    /// What no manager can trade, and no price file prices.
    Other {
        name: String,
        kind: String,
        quantity: Option<Decimal>,
        value: Amount,
    },
    Cash(Amount),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Amount {
    pub value: Decimal,
    /// Absent where the file does not say.
    pub currency: Option<String>,
}

/// Whose an entry is, and of when.
#[derive(Clone, Default)]
pub(super) struct Origin {
    pub file: usize,
    /// From the row's own cell, or empty.
    pub account: String,
    /// What stands above its table, without dates.
    pub title: String,
    pub date: Option<Dated>,
}

/// A date as it is written. It is read only where it matters, so that a bad one refuses nothing.
#[derive(Clone)]
pub(super) enum Dated {
    /// The day that the report is of.
    Report(String),
    /// Under this heading, which may also mean the day of a purchase or of a price.
    Unclear { text: String, heading: String },
    /// In a title, which another account's table may share.
    Title(String),
}

/// Whether an entry may be part of another.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    Whole,
    /// The file calls it a lot.
    Lot,
    /// It has a date of purchase or a number, as a lot does.
    Purchase,
}

impl Entry {
    pub fn beside_the_rows(held: Held) -> Self {
        Self { place: None, held, origin: Origin::default(), level: Level::Whole }
    }

    /// The same for every row of one thing.
    pub fn key(&self) -> String {
        match &self.held {
            Held::Asset { holding, .. } => holding.asset.key(),
            Held::Other { name, .. } => name.clone(),
            Held::Cash(amount) => format!("cash {}", amount.currency.as_deref().unwrap_or_default()).trim_end().into(),
        }
    }

    pub fn quantity(&self) -> Decimal {
        match &self.held {
            Held::Asset { holding, .. } => holding.quantity,
            Held::Other { quantity, value, .. } => quantity.unwrap_or(value.value),
            Held::Cash(amount) => amount.value,
        }
    }

    /// The currency that it is held in, as far as the file says.
    pub fn currency(&self) -> Option<&str> {
        match &self.held {
            Held::Asset { holding, file_currency, .. } => {
                holding.asset.currency.as_deref().or(file_currency.as_deref())
            }
            Held::Other { value: amount, .. } | Held::Cash(amount) => amount.currency.as_deref(),
        }
    }
}

impl Dated {
    pub fn text(&self) -> &str {
        match self {
            Self::Report(text) | Self::Unclear { text, .. } | Self::Title(text) => text,
        }
    }
}
