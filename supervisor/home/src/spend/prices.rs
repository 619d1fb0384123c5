//! What models cost: a built-in table, and the operator's corrections to it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;

use aumos_amp::Tokens;
use rust_decimal::Decimal;
use serde::Deserialize;

use crate::{Code, Error, Home, Result};

/// In the state directory.
const FILE: &str = "model-prices.toml";
const BUILT_IN: &str = include_str!("model-prices.toml");
const VERSION: i64 = 1;
const LARGEST_FILE: u64 = 1 << 20;
const MILLION: u32 = 1_000_000;

/// List prices, by model.
#[derive(Clone, Debug)]
pub struct PriceList {
    table: Table,
    built_in_date: String,
    file: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Table {
    #[serde(rename = "version")]
    _version: Option<i64>,
    dated: Option<toml::Value>,
    web_search: Option<Usd>,
    models: BTreeMap<String, Price>,
}

/// For a million tokens. Input that has no price of its own costs what fresh input does.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Price {
    input: Usd,
    cache_read: Option<Usd>,
    cache_write: Option<Usd>,
    long_cache_write: Option<Usd>,
    output: Usd,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Decimal")]
struct Usd(Decimal);

impl TryFrom<Decimal> for Usd {
    type Error = &'static str;

    fn try_from(amount: Decimal) -> std::result::Result<Self, Self::Error> {
        let is_sane = (Decimal::ZERO..=MILLION.into()).contains(&amount);
        is_sane.then_some(Self(amount)).ok_or("a price is between 0 and 1000000")
    }
}

impl PriceList {
    /// The built-in prices, with those of the state directory's `model-prices.toml` over them.
    pub fn load(home: &Home) -> Result<Self> {
        let file = home.path().join(FILE);
        let mut table = Table::parse(BUILT_IN.as_bytes()).expect("the built-in prices are tested");
        let built_in_date = table.dated.as_ref().and_then(toml::Value::as_str).unwrap_or_default().to_owned();

        let own = match aumos_store::read_file(&file, LARGEST_FILE) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Table::default()),
            read => read.map_err(|error| error.to_string()).and_then(|bytes| Table::parse(&bytes)),
        };
        let own = own.map_err(|why| Error::new(Code::BadSettings, format!("{} is refused: {why}", file.display())))?;

        table.web_search = own.web_search.or(table.web_search);
        table.models.extend(own.models.into_iter().map(|(model, price)| (model.to_lowercase(), price)));
        Ok(Self { table, built_in_date, file })
    }

    /// The day on which the built-in prices were taken.
    pub fn date(&self) -> &str {
        &self.built_in_date
    }

    /// What `tokens` of `model` cost in USD, if it has a price.
    pub fn cost(&self, model: &str, tokens: Tokens) -> Option<Decimal> {
        let price = self.price(model)?;
        let cache_write = price.cache_write.unwrap_or(price.input);
        let parts = [
            (tokens.fresh_input, price.input),
            (tokens.cache_read, price.cache_read.unwrap_or(price.input)),
            (tokens.cache_write, cache_write),
            (tokens.long_cache_write, price.long_cache_write.unwrap_or(cache_write)),
            (tokens.output, price.output),
        ];
        let of_tokens: Decimal = parts.into_iter().map(|(count, Usd(each))| Decimal::from(count) * each).sum();
        let of_searches =
            self.table.web_search.map_or(Decimal::ZERO, |Usd(each)| Decimal::from(tokens.searches) * each);
        Some(of_tokens / Decimal::from(MILLION) + of_searches)
    }

    /// Fails, with the remedy, if `model` has no price.
    pub fn require(&self, model: &str) -> Result {
        self.price(model).map(drop).ok_or_else(|| {
            let message = format!(
                "a budget in USD needs the price of the model {model:?}, and there is none; give the budget in tokens, \
                 choose another --model, or put this under [models] in {}, in USD for a million tokens: \
                 {model:?} = {{ input = 3, output = 15 }}",
                self.file.display()
            );
            Error::new(Code::ModelUnpriced, message)
        })
    }

    fn price(&self, model: &str) -> Option<&Price> {
        let model = model.to_lowercase();
        let model = model.trim_end_matches("[1m]");
        self.table.models.get(model).or_else(|| self.table.models.get(without_date(model)?))
    }
}

/// Takes `-20251001` or `-2025-10-01` off a snapshot's name. Any other ending may be a model with another price.
fn without_date(model: &str) -> Option<&str> {
    ["-00000000", "-0000-00-00"].into_iter().find_map(|shape| {
        let (name, ending) = model.split_at_checked(model.len().checked_sub(shape.len())?)?;
        (ending.replace(|c: char| c.is_ascii_digit(), "0") == shape).then_some(name)
    })
}

impl Table {
    fn parse(bytes: &[u8]) -> std::result::Result<Self, String> {
        let text = aumos_amp::json::decode(bytes).map_err(|error| error.to_string())?;
        let version = text.parse::<toml::Table>().ok().and_then(|table| table.get("version")?.as_integer());
        if let Some(found) = version.filter(|found| *found != VERSION) {
            return Err(format!("its version is {found}, and this release reads {VERSION}"));
        }
        let example =
            r#"under [models], a line is like "gpt-5.5" = { input = 5, output = 30 }, with the name in quotes"#;
        toml::from_str(&text).map_err(|error| format!("{error}{example}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Site;

    fn with_file(content: &str) -> Result<PriceList> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(FILE), content).unwrap();
        PriceList::load(&Home::open(folder.path(), Site::new([], "/bin/false")).unwrap())
    }

    fn cost(prices: &PriceList, model: &str) -> Option<String> {
        let mut tokens = Tokens::default();
        (tokens.fresh_input, tokens.cache_read, tokens.long_cache_write) = (1000, 10_000, 100);
        (tokens.output, tokens.searches) = (100, 1);
        prices.cost(model, tokens).map(|cost| cost.normalize().to_string())
    }

    #[test]
    fn a_snapshot_has_its_models_price_and_a_relative_has_none() {
        let prices = with_file("").unwrap();
        for model in ["claude-opus-5", "claude-opus-5-20260101", "claude-opus-5-2026-01-01", "Claude-Opus-5[1m]"] {
            assert_eq!(cost(&prices, model).as_deref(), Some("0.0235"), "{model}");
        }
        for model in ["claude-opus-5-9", "gpt-5.5-pro", "", "가나다라마바사"] {
            assert_eq!(prices.require(model).unwrap_err().code, Code::ModelUnpriced, "{model}");
        }
    }

    #[test]
    fn the_operators_prices_come_first_however_the_file_was_saved() {
        let prices = with_file("\u{feff}[models]\r\n\"Claude-Opus-5\" = { input = 0.1, output = \"2\" }\r\n").unwrap();
        assert_eq!(cost(&prices, "claude-opus-5").as_deref(), Some("0.01131"));
        assert!(cost(&prices, "gpt-5.5").is_some());

        for (content, said) in [
            ("version = 2\nnew = 1", "its version is 2"),
            ("[models]\ngpt-5.5 = { input = 1, output = 1 }", "in quotes"),
            ("[models]\na = { input = -1, output = 1 }", "between 0"),
        ] {
            assert!(with_file(content).unwrap_err().message.contains(said), "{content}");
        }
    }
}
