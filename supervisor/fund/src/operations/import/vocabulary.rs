//! The words that brokers and vendors use, which are kept as data in `vocabulary.toml`.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

pub(super) static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| toml::from_str(include_str!("vocabulary.toml")).expect("the built-in vocabulary is tested"));

/// `vocabulary.toml` says what each member is for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct Vocabulary {
    pub no_value: Vec<String>,
    pub totals: Words,
    pub cash: Words,
    pub balances: Words,
    pub base_currency: Words,
    pub money_market: Words,
    pub lots: Words,
    pub buys: Words,
    pub sells: Words,
    pub other_dealings: Words,
    pub unfilled: Words,
    pub longs: Words,
    pub shorts: Words,
    pub holdings_sections: Words,
    pub cash_sections: Words,
    pub kinds: BTreeMap<Kind, Words>,
    pub columns: BTreeMap<Column, Words>,
}

/// What a column holds. `--map` takes these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Column {
    Symbol,
    Isin,
    Name,
    Market,
    Class,
    Type,
    Currency,
    Quantity,
    Amount,
    Cost,
    CostBasis,
    Price,
    Value,
    LocalValue,
    Multiplier,
    Strike,
    Maturity,
    Opinion,
    Side,
    Account,
    Detail,
    Lot,
    ReportDate,
    Acquired,
    Action,
    Dealing,
    Sold,
    Date,
    Open,
    High,
    Low,
    Close,
    AdjustedClose,
    Volume,
    Split,
    Dividend,
    CapitalGains,
    Pair,
    Base,
    Quote,
    Rate,
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a holding is. Where a cell has the words of several, the first counts: a "bond fund" is a fund.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Kind {
    Option,
    /// A future or a contract for difference. Its stated value is what it controls, and not what it is worth.
    Margined,
    Fund,
    Bond,
    Other,
    Crypto,
    Equity,
    Cash,
}

impl Vocabulary {
    /// The kind that a cell names as a whole, or else by one of its words.
    pub fn kind(&self, cell: &str) -> Option<Kind> {
        let by = |test: fn(&Words, &str) -> bool| self.kinds.iter().find(|(_, words)| test(words, cell));
        let is_money_market = || self.money_market.is_in(cell).then_some(Kind::Cash);
        by(Words::has)
            .map(|(kind, _)| *kind)
            .or_else(is_money_market)
            .or_else(|| by(Words::is_in).map(|(kind, _)| *kind))
    }

    pub fn headings(&self, column: Column) -> &Words {
        &self.columns[&column]
    }

    pub fn is_heading(&self, plain_name: &str) -> bool {
        self.columns.values().any(|words| words.ranks.contains_key(plain_name))
    }
}

/// A list of words and phrases, the best first. Letter case, spaces and marks do not count.
#[derive(Deserialize)]
#[serde(from = "String")]
pub(super) struct Words {
    ranks: HashMap<String, usize>,
}

impl From<String> for Words {
    fn from(list: String) -> Self {
        Self { ranks: list.split(',').map(plain).zip(0..).collect() }
    }
}

impl Words {
    /// The place in the list of a name that is [`plain`] already.
    pub fn rank(&self, plain_name: &str) -> Option<usize> {
        self.ranks.get(plain_name).copied()
    }

    /// Whether the whole cell is one of them.
    pub fn has(&self, cell: &str) -> bool {
        self.ranks.contains_key(&plain(cell))
    }

    /// Whether one of them stands anywhere in the cell. Korean, Japanese and Chinese join their words, so there any part will do.
    pub fn is_in(&self, cell: &str) -> bool {
        let words = words_of(cell);
        let has_phrase = (1..=3).any(|length| words.windows(length).any(|phrase| self.has(&phrase.concat())));
        has_phrase || joins_words(cell) && self.ranks.keys().any(|word| joins_words(word) && cell.contains(word))
    }

    /// Whether one of them leads the cell, as in "Sold 5 AAPL", "Market sell" or 현금매도. One letter does not count.
    pub fn leads(&self, cell: &str) -> bool {
        let is_joined = || self.ranks.keys().any(|word| joins_words(word) && cell.ends_with(word));
        words_of(cell).iter().take(2).any(|word| word.len() > 1 && self.has(word)) || joins_words(cell) && is_joined()
    }

    /// Whether the cell is one of them, or begins or ends with one, as "Total equities" does.
    pub fn is_at_an_end_of(&self, cell: &str) -> bool {
        let words = words_of(cell);
        self.has(cell)
            || cell.contains(' ') && [words.first(), words.last()].into_iter().flatten().any(|word| self.has(word))
    }
}

/// `Qty (shares)` as `qtyshares`.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The first runs of letters and digits in a cell.
pub(super) fn words_of(cell: &str) -> Vec<&str> {
    cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).take(32).collect()
}

fn joins_words(text: &str) -> bool {
    text.contains(|c| matches!(c, 'ぁ'..='힣'))
}

pub(super) fn is_korean(text: &str) -> bool {
    text.contains(|c| matches!(c, '가'..='힣'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_column_has_headings_and_answers_to_its_own_name() {
        assert_eq!(VOCABULARY.columns.len(), Column::Rate as usize + 1);
        for (column, words) in &VOCABULARY.columns {
            assert!(words.has(&column.to_string()) && !words.has(""), "{column}");
        }
    }

    #[test]
    fn a_class_is_known_by_its_most_telling_word() {
        for (cell, kind) in [
            ("Equity and Index Options", Kind::Option),
            ("Bond ETF", Kind::Fund),
            ("Treasury Bills", Kind::Bond),
            ("Money Market Fund", Kind::Cash),
            ("Preferred Stock", Kind::Equity),
            ("해외주식", Kind::Equity),
        ] {
            assert_eq!(VOCABULARY.kind(cell), Some(kind), "{cell}");
        }
        assert_eq!(VOCABULARY.kind("Technology"), None);
    }
}
