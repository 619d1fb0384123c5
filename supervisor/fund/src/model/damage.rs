//! What a check of the fund can find, beyond a broken chain.

use serde::Serialize;

use super::chain::{Fault, Head, Verification};

const REPAIR: &str = "`aumos-supervisor journal repair` rebuilds it from the journal";
const RESTORE: &str = "move the state directory aside and run `aumos-supervisor restore FILE` with your latest backup";
const ACCEPT: &str = "with no backup, `aumos-supervisor journal repair --accept-loss` goes on from what is left";

/// One way in which the fund, or an export of it, is not what was written. Each names its remedy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Damage {
    /// There was a fund here, and its database is gone.
    #[error(
        "fund.db is missing or empty, but this state directory has held a fund{}; nothing was changed: run \
         `aumos-supervisor restore FILE` with your latest backup, or move the directory aside to start anew",
        .kept.as_ref().map_or(String::new(), |head| format!(" of {} journal entries", head.seq))
    )]
    FundLost {
        /// The head that was kept beside it, if that is left.
        kept: Option<Head>,
    },
    /// The journal ends before the head that was kept.
    #[error(
        "the fund was rolled back or cut short: its journal ends at entry {found}, and entries {} to {} are missing; \
         nothing was changed: {RESTORE}; {ACCEPT}", .found + 1, .kept.seq
    )]
    EntriesLost {
        /// The number of the last entry that is there.
        found: i64,
        /// The head that was kept.
        kept: Head,
    },
    /// The journal is whole, and later writes of Evidence, memory or briefs are gone.
    #[error(
        "the fund was rolled back or cut short: its last {count} writes are missing; nothing was changed: {RESTORE}; {ACCEPT}"
    )]
    WritesLost {
        /// How many transactions are missing.
        count: i64,
    },
    /// The journal does not lead through the head that was kept.
    #[error("entry {} is not the one that was written: the journal was rewritten, or it is another fund's; nothing was changed: {RESTORE}; {ACCEPT}", .kept.seq)]
    HistoryReplaced {
        /// The head that was kept.
        kept: Head,
    },
    /// The file that keeps the head is gone or damaged.
    #[error("fund.head is missing or damaged, so a loss of recent entries would not show; {REPAIR}")]
    HeadUnreadable,
    /// A row is not as its entry says.
    #[error("the row {key} of the table {table} is not as entry {seq} left it; {REPAIR}")]
    RowChanged {
        /// The table.
        table: String,
        /// The row's key, as JSON.
        key: String,
        /// The entry that last wrote the row.
        seq: i64,
    },
    /// A row that an entry wrote is gone.
    #[error("the row {key} of the table {table}, which entry {seq} wrote, is missing; {REPAIR}")]
    RowMissing {
        /// The table.
        table: String,
        /// The row's key, as JSON.
        key: String,
        /// The entry that last wrote the row.
        seq: i64,
    },
    /// A row that no entry wrote.
    #[error("the table {table} has a row {key} that is not in the journal; {REPAIR}")]
    RowAdded {
        /// The table.
        table: String,
        /// The row's key, as JSON.
        key: String,
    },
    /// What a change was about to rely on differs from the journal.
    #[error("the table {table} is not what the journal says, so nothing was done; {REPAIR}")]
    TableAltered {
        /// The table, or the tables of one query.
        table: String,
    },
    /// A table that the journal does not cover was changed from outside.
    #[error("the table {table} does not match its checksum, and the journal cannot rebuild it; {RESTORE}; {ACCEPT}")]
    ChecksumWrong {
        /// The table.
        table: String,
    },
    /// The content of a piece of Evidence is gone or altered.
    #[error("the Evidence content {hash} is missing or altered; {RESTORE}; {ACCEPT}")]
    EvidenceAltered {
        /// The hash that it was filed with.
        hash: String,
    },
    /// SQLite cannot read the file, or finds it inconsistent.
    #[error(
        "the fund's database is damaged ({detail}); `aumos-supervisor journal verify` says where; if `journal repair` cannot mend it, {RESTORE}"
    )]
    Malformed {
        /// What SQLite said.
        detail: String,
    },
    /// The chain is broken, so a repair changes nothing.
    #[error("{fault}; the journal cannot mend itself: {RESTORE}; {ACCEPT}")]
    EntryBeyondRepair {
        /// How the chain is broken.
        fault: String,
    },
    /// An export goes on after the last checkpoint that the key signed.
    #[error(
        "that key has not signed the entries from {from} on; ask for the key that `aumos-supervisor journal key` prints, and for an export made after it"
    )]
    Unsigned {
        /// The first entry that no signature covers.
        from: i64,
    },
    /// A checkpoint names the key, and is not its signature of the entry before.
    #[error("the signature in entry {seq} does not hold: the export was rewritten")]
    SignatureWrong {
        /// The checkpoint.
        seq: i64,
    },
}

impl Damage {
    /// Whether the database lacks part of what the head says was written.
    pub(crate) fn is_loss_of_history(&self) -> bool {
        matches!(self, Self::EntriesLost { .. } | Self::WritesLost { .. } | Self::HistoryReplaced { .. })
    }

    /// Whether rebuilding the journalled tables leaves it as it is.
    pub(crate) fn is_beyond_the_journal(&self) -> bool {
        self.is_loss_of_history() || matches!(self, Self::ChecksumWrong { .. } | Self::EvidenceAltered { .. })
    }
}

/// A finding's cause. Its remedy follows the first semicolon.
pub(crate) fn without_remedy(finding: &str) -> String {
    finding.split("; ").next().unwrap_or(finding).into()
}

/// What checking a whole fund, or an export, showed.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Audit {
    /// The chain of hashes.
    #[serde(flatten)]
    pub chain: Verification,
    /// Everything else that is wrong. Only the first few rows of a table are listed.
    pub damage: Vec<Damage>,
    /// The entries in which the operator accepted that something was lost.
    pub accepted_losses: Vec<i64>,
    /// Whether the chain's fault is one that the operator accepted, with no entry damaged since.
    #[serde(rename = "faultAccepted", skip_serializing_if = "std::ops::Not::not")]
    pub is_fault_accepted: bool,
    /// For an export, the last entry that the key signed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed: Option<Head>,
    /// The reader of an export has no fund to restore or repair.
    #[serde(skip)]
    pub(crate) is_of_export: bool,
}

impl Audit {
    /// Each thing that is wrong, as a sentence. A sound fund has none.
    pub fn findings(&self) -> Vec<String> {
        let chain = self.chain.fault.iter().map(|fault| self.with_remedy(fault));
        chain.chain(self.damage.iter().map(ToString::to_string)).collect()
    }

    fn with_remedy(&self, fault: &Fault) -> String {
        if self.is_fault_accepted {
            format!("{fault}; the operator has accepted that loss, and the entries since then are whole")
        } else if self.is_of_export || matches!(fault, Fault::HeadNotFound { .. }) {
            fault.to_string()
        } else {
            Damage::EntryBeyondRepair { fault: fault.to_string() }.to_string()
        }
    }
}

/// What a repair did.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Repair {
    /// The database as it was before. A sound fund is left alone, and has no copy.
    pub copy: Option<std::path::PathBuf>,
    /// What was put right.
    pub mended: Vec<String>,
    /// What is gone for good, and is now on record as lost.
    pub lost: Vec<String>,
    /// What is still wrong.
    pub remaining: Vec<String>,
}
