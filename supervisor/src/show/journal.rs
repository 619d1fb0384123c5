//! What `journal verify` and `journal repair` print.

use aumos_amp::text;
use aumos_fund::{Audit, Repair};

/// For an audit that found nothing wrong. `what` is the journal or the export.
pub fn sound(what: &str, audit: &Audit) -> String {
    let head = &audit.chain.head;
    let mut lines = vec![format!("The {what} is sound. Entries: {}. Head: {}", head.seq, head.hash)];
    lines.extend(audit.chain.expected_at.map(|seq| format!("The expected hash is that of entry {seq}.")));
    lines.extend(audit.signed.iter().map(|signed| format!("The key has signed it, up to entry {}.", signed.seq)));
    let loss = |seq| format!("It is not complete: in entry {seq} the operator accepted a loss.");
    lines.extend(audit.accepted_losses.iter().map(loss));
    lines.join("\n")
}

pub fn repaired(repair: &Repair) -> String {
    let Some(copy) = &repair.copy else { return "The fund is sound, so nothing was changed.".into() };
    let mut lines = vec![format!("The database as it was is kept in {}.", text::line(&copy.to_string_lossy()))];
    for (heading, findings) in [("Mended", &repair.mended), ("Lost", &repair.lost)] {
        lines.extend(findings.iter().map(|finding| format!("{heading}: {}", text::line(finding))));
    }
    lines.join("\n")
}
