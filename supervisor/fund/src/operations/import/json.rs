//! A JSON list of objects, as a table.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufReader, Read};
use std::ops::ControlFlow;

use serde::de::{self, Deserialize, Deserializer, SeqAccess};
use serde_json::Value;
use serde_json::value::RawValue;

use super::record::{Place, Record};
use super::refusal::{Importing, Reading, Refusal};

const MOST_MEMBERS: usize = 100;

/// What is handed each item with its number, and says whether to go on.
type ItemVisitor<'v> = &'v mut dyn FnMut(&Value, u64) -> Importing<ControlFlow<()>>;

/// The names of a list's members, which are the table's headings.
#[derive(Default)]
pub(super) struct Members(Vec<String>);

impl Members {
    pub fn learn(&mut self, item: &Value, number: u64) -> Reading<()> {
        if !item.is_object() {
            return Err(format!("item {number} is not an object").into());
        }
        for (name, _) in members(item) {
            if !self.0.contains(name) {
                self.0.push(name.clone());
            }
            if self.0.len() > MOST_MEMBERS {
                return Err(format!("its items have more than {MOST_MEMBERS} different members").into());
            }
        }
        Ok(())
    }

    pub fn header(&self) -> Record {
        Record::new(Place::Item(0), &self.0)
    }

    pub fn record(&self, item: &Value, number: u64) -> Record {
        let value_of = |wanted| members(item).filter(|(name, _)| *name == wanted).last();
        Record::new(
            Place::Item(number),
            self.0.iter().map(|name| value_of(name).map_or("".into(), |(_, value)| cell(value))),
        )
    }
}

/// The members of an `asset` count as the item's own, but for a class that was only assumed.
fn members(item: &Value) -> impl Iterator<Item = (&String, &Value)> {
    let all = [item, &item["asset"]].into_iter().filter_map(Value::as_object).flatten();
    all.filter(|(name, value)| match name.as_str() {
        "asset" => !value.is_object(),
        "class" => item["classAssumed"] != true,
        _ => true,
    })
}

/// A value as a cell, with a `Money` as its amount and code.
pub(super) fn cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        Value::Object(_) => {
            aumos_amp::Money::deserialize(value).map_or(value.to_string(), |money| money.to_string()).into()
        }
        _ => value.to_string().into(),
    }
}

/// Parses a list one item at a time.
pub(super) fn each_item(text: impl Read, visit: ItemVisitor) -> Importing<()> {
    let mut stopped = None;
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));
    let parsed = parser.deserialize_seq(Items { visit, stopped: &mut stopped }).and_then(|()| parser.end());
    stopped.unwrap_or_else(|| Ok(parsed.map_err(|error| Refusal::new(error.to_string()))?))
}

struct Items<'a, 'v> {
    visit: ItemVisitor<'v>,
    /// Set where the visitor ends the list early, which the parser takes for an error.
    stopped: &'a mut Option<Importing<()>>,
}

impl<'de> de::Visitor<'de> for Items<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of objects with symbol, date and close, or with base, quote, date and rate")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut number = 0;
        while let Some(text) = list.next_element::<Box<RawValue>>()? {
            number += 1;
            let item = aumos_amp::json::parse(text.get().as_bytes());
            let item = item.map_err(|error| Refusal::new(error.message).at(Place::Item(number)).into());
            let outcome = item.and_then(|item| (self.visit)(&item, number));
            if !matches!(outcome, Ok(ControlFlow::Continue(()))) {
                *self.stopped = Some(outcome.map(drop));
                break;
            }
        }
        Ok(())
    }
}
