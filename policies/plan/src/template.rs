//! `$NAME` in a policy: the things that differ from one run to the next.

use std::collections::BTreeMap;

/// What a policy can name with `$`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// The run's copy of the package.
    Package,
    /// The run's private home folder.
    Home,
    /// The run's private folder for temporary files.
    Tmpdir,
    /// The folder of files that the supervisor writes for the run.
    Run,
    /// Every file and folder of the programs that the run needs.
    Programs,
    /// The files that `pass_paths` variables name.
    CaFiles,
    /// The OpenSSL configuration of a Node that brings its own.
    NodeOpenssl,
    /// The run account's name.
    User,
    /// The instant that the run judges.
    AsOf,
}

const NAMES: [(&str, Place); 9] = [
    ("PACKAGE", Place::Package),
    ("HOME", Place::Home),
    ("TMPDIR", Place::Tmpdir),
    ("RUN", Place::Run),
    ("PROGRAMS", Place::Programs),
    ("CA_FILES", Place::CaFiles),
    ("NODE_OPENSSL", Place::NodeOpenssl),
    ("USER", Place::User),
    ("AS_OF", Place::AsOf),
];

/// The text before the first `$NAME`, the place that it names, and the text after it.
fn split(template: &str) -> Result<Option<(&str, Place, &str)>, String> {
    let Some((before, rest)) = template.split_once('$') else { return Ok(None) };
    let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
    let (name, after) = rest.split_at(end);
    match NAMES.iter().find(|(known, _)| *known == name) {
        Some(&(_, place)) => Ok(Some((before, place, after))),
        None => {
            let known: Vec<String> = NAMES.iter().map(|(name, _)| format!("${name}")).collect();
            Err(format!("`${name}` names nothing; use one of {}", known.join(", ")))
        }
    }
}

pub(crate) fn check(template: &str) -> Result<(), String> {
    if template.contains('\0') || template.len() > 4096 {
        return Err("it holds a NUL, or is longer than 4096 bytes".into());
    }
    let mut rest = template;
    while let Some((_, place, after)) = split(rest)? {
        if matches!(place, Place::Programs | Place::CaFiles) && template.matches('$').count() > 1 {
            return Err("$PROGRAMS and $CA_FILES are lists, and stand alone".into());
        }
        rest = after;
    }
    Ok(())
}

/// One result for each value of the places named, and so none where a place has no value.
pub(crate) fn expand(template: &str, places: &BTreeMap<Place, Vec<String>>) -> Vec<String> {
    let mut results = vec![String::new()];
    let mut rest = template;
    while let Ok(Some((before, place, after))) = split(rest) {
        let values = places.get(&place).map_or(&[][..], Vec::as_slice);
        results =
            results.iter().flat_map(|so_far| values.iter().map(move |v| format!("{so_far}{before}{v}"))).collect();
        rest = after;
    }
    results.into_iter().map(|so_far| so_far + rest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_never_expanded_again() {
        let places = BTreeMap::from([(Place::Home, vec!["/a/$RUN".into()]), (Place::Run, vec!["/r".into()])]);
        assert_eq!(expand("$HOME/x:$RUN", &places), ["/a/$RUN/x:/r"]);
        assert!(expand("$PROGRAMS", &places).is_empty());
    }
}
