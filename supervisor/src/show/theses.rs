//! Theses: why a manager holds what it holds.

use std::fmt::Write;

use aumos_amp::text;
use aumos_fund::ListedThesis;

use super::figures::{self, UNKNOWN};
use super::orders::quoted;
use super::table;

pub fn list(theses: &[ListedThesis]) -> String {
    if theses.is_empty() {
        return "No manager has written a thesis.".into();
    }
    let row = |ListedThesis { portfolio, instance, thesis, .. }: &ListedThesis| {
        [
            thesis.thesis_id.clone(),
            portfolio.clone(),
            instance.as_deref().unwrap_or(UNKNOWN).into(),
            thesis.subject.to_string(),
            thesis.stance.to_string(),
            thesis.status.to_string(),
            figures::excerpt(&thesis.claim, 60),
        ]
    };
    table(["THESIS", "PORTFOLIO", "BY", "SUBJECT", "STANCE", "STATUS", "CLAIM"], theses.iter().map(row))
}

/// The newest revision in full, and then a line for each.
pub fn history(revisions: &[ListedThesis]) -> String {
    let Some(ListedThesis { portfolio, thesis, .. }) = revisions.last() else { return String::new() };
    let title =
        format!("{} in {portfolio}: {} on {}, {}", thesis.thesis_id, thesis.stance, thesis.subject, thesis.status);
    let mut lines = text::line(&title) + "\n";

    let sections = [
        ("Its claim", std::slice::from_ref(&thesis.claim)),
        ("Its reasons", &thesis.supporting_reasons),
        ("What would prove it wrong", &thesis.invalidation_conditions),
        ("What it cites", &thesis.evidence_ids),
    ];
    for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
        let _ = write!(lines, "\n{title}\n{}", quoted(items));
    }

    let row = |ListedThesis { instance, thesis, .. }: &ListedThesis| {
        [
            thesis.version.to_string(),
            thesis.as_of.map_or(UNKNOWN.into(), figures::day),
            instance.as_deref().unwrap_or(UNKNOWN).into(),
            thesis.stance.to_string(),
            thesis.status.to_string(),
            figures::excerpt(thesis.change_summary.as_ref().unwrap_or(&thesis.claim), 80),
        ]
    };
    lines + "\n" + &table(["VERSION", "AS OF", "BY", "STANCE", "STATUS", "CHANGE"], revisions.iter().map(row))
}
