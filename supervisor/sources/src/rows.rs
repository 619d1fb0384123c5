//! Cuts an answer to the rows and fields that the manager named, leaving each value as the vendor spelled it.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};

use crate::error::{Result, SourceError};

type Members<'a> = BTreeMap<String, &'a RawValue>;

/// What [`cut_rows`] leaves of a document.
pub struct Cut {
    /// The document, down to its array. Plain values on the way, such as a page token, are kept.
    pub data: Box<RawValue>,
    /// How many rows the vendor sent.
    pub count: usize,
    /// How many objects and arrays beside the way were left out.
    pub dropped: usize,
}

/// `at` is keys joined by dots, or a JSON pointer for keys that hold a dot. With no `fields`, rows stay whole.
pub fn cut_rows(document: &RawValue, at: &str, fields: &[String]) -> Result<Cut> {
    let steps: Vec<String> = match at.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(|step| step.replace("~1", "/").replace("~0", "~")).collect(),
        None => at.trim_start_matches('$').split('.').filter(|step| !step.is_empty()).map(String::from).collect(),
    };
    let refuse = |fault| SourceError::NoRows(format!("rows.at {at:?} holds no array: {fault}"));
    if steps.len() > 32 {
        return Err(SourceError::NoRows("rows.at may be 32 keys deep at most".into()));
    }
    descend(document, &steps, fields).map_err(refuse)
}

fn descend(value: &RawValue, steps: &[String], fields: &[String]) -> std::result::Result<Cut, String> {
    let members = serde_json::from_str::<Members>(value.get()).ok();
    let items = || serde_json::from_str::<Vec<&RawValue>>(value.get()).ok();
    let keys = |members: &Option<Members>| match members {
        Some(members) => format!("the keys there are {:?}", members.keys().take(40).collect::<Vec<_>>()),
        None => "there is no object there".into(),
    };
    let Some((step, rest)) = steps.split_first() else {
        let rows = items().ok_or_else(|| keys(&members))?;
        let kept: serde_json::Result<Vec<_>> = rows.iter().map(|row| keep(row, fields)).collect();
        let data = kept.and_then(|kept| to_raw_value(&kept)).map_err(|fault| fault.to_string())?;
        return Ok(Cut { data, count: rows.len(), dropped: 0 });
    };
    let named = members.as_ref().and_then(|members| members.get(step).copied());
    let inner = named.or_else(|| items()?.get(step.parse::<usize>().ok()?).copied());
    let cut = descend(inner.ok_or_else(|| format!("{step:?} is missing, and {}", keys(&members)))?, rest, fields)?;
    let (data, dropped) = match members {
        None => (to_raw_value(&[&cut.data]), items().map_or(0, |items| items.len() - 1)),
        Some(mut members) => {
            let before = members.len();
            members.retain(|_, member| !member.get().starts_with(['{', '[']));
            members.insert(step.clone(), &cut.data);
            (to_raw_value(&members), before - members.len())
        }
    };
    Ok(Cut { data: data.map_err(|fault| fault.to_string())?, count: cut.count, dropped: cut.dropped + dropped })
}

/// A row that is no object has no keys to choose among.
fn keep(row: &RawValue, fields: &[String]) -> serde_json::Result<Box<RawValue>> {
    if fields.is_empty() || !row.get().starts_with('{') {
        return Ok(row.to_owned());
    }
    let mut members: Members = serde_json::from_str(row.get())?;
    members.retain(|key, _| fields.contains(key));
    to_raw_value(&members)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cut(at: &str) -> Result<Cut> {
        let document = r#"{"bars":{"BRK.B":[{"c":1.10,"v":9},{"c":12345678901234567890123}],"X":[]},"next":"p2"}"#;
        cut_rows(serde_json::from_str(document).unwrap(), at, &["c".into()])
    }

    #[test]
    fn numbers_keep_their_spelling_and_the_page_token_stays() {
        let cut = cut("/bars/BRK.B").unwrap();
        assert_eq!(cut.data.get(), r#"{"bars":{"BRK.B":[{"c":1.10},{"c":12345678901234567890123}]},"next":"p2"}"#);
        assert_eq!((cut.count, cut.dropped), (2, 1));
    }

    #[test]
    fn an_empty_array_is_an_answer_and_anything_else_is_refused_with_the_keys() {
        assert_eq!(cut("bars.X").unwrap().count, 0);
        for at in ["bars", "bars.Y"] {
            assert!(matches!(cut(at), Err(SourceError::NoRows(said)) if said.contains(r#"["BRK.B", "X"]"#)), "{at}");
        }
    }
}
