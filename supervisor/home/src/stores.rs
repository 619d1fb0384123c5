//! Checks each store of the state directory, and measures the disk that they use.

use std::io::Write;
use std::path::{Path, PathBuf};

use aumos_fund::{Audit, Fund};
use aumos_store::sqlite;
use aumos_vault::{ExposeSecret, VaultError};

use crate::layout::{self, Kind};
use crate::{Code, Error, Home, Result, credentials, data, packages, signing};

/// A disk that cannot take this much cannot take a judgement either.
const ROOM_NEEDED: usize = 256 << 10;

/// Reads every store in full. Each comes with its name, and with a few words on what it holds or with what is wrong.
pub fn check_all(home: &Home) -> Vec<(&'static str, Result<String>)> {
    vec![
        ("fund", check_fund(home)),
        ("packages", check_packages(home)),
        ("vault", check_vault(home)),
        ("other databases", check_databases(home)),
        ("catalogues", check_catalogues(home)),
        ("data sources", check_sources(home)),
    ]
}

/// Checks the fund against its journal, its head and `expected`, a hash that was kept elsewhere.
pub fn audit(home: &Home, expected: Option<&str>) -> Result<Audit> {
    Ok(Fund::audit(home.fund_path()?, expected)?)
}

/// The error for an audit that found something.
pub fn audit_failure(audit: &Audit) -> Option<Error> {
    let findings = audit.findings();
    let more = match findings.len() {
        0 | 1 => String::new(),
        count => format!(" (and {} more, which `journal verify --json` lists)", count - 1),
    };
    findings.first().map(|first| Error::new(Code::JournalBroken, format!("{first}{more}")))
}

pub(crate) fn require_sound_for_backup(home: &Home) -> Result {
    require_sound(check_archived(home, None), "no backup was made")
}

pub(crate) fn require_sound_to_restore(staged: &Home, head: &str) -> Result {
    require_sound(check_archived(staged, Some(head)), "nothing was restored")
}

pub(crate) fn require_sound_to_prune(home: &Home) -> Result {
    require_sound(check_fund(home), "nothing was pruned")
}

fn require_sound(checked: Result<String>, consequence: &str) -> Result {
    checked.map(drop).map_err(|error| {
        let message = format!("{consequence}: {error}");
        error.with_message(message)
    })
}

/// An altered entry cannot be mended, and once it is accepted it must not keep all later history from a backup.
fn check_archived(home: &Home, expected: Option<&str>) -> Result<String> {
    let mut audit = audit(home, expected)?;
    audit.chain.fault.take_if(|_| audit.is_fault_accepted);
    audit_failure(&audit).map_or_else(|| check_packages(home), Err)
}

fn check_fund(home: &Home) -> Result<String> {
    let audit = audit(home, None)?;
    audit_failure(&audit).map_or_else(
        || Ok(format!("the tables and Evidence match the journal, up to entry {}", audit.chain.head.seq)),
        Err,
    )
}

fn check_packages(home: &Home) -> Result<String> {
    // An upgrade must not delete a snapshot between the listing and its check.
    let store = packages::store(home)?;
    let _no_installing = store.lock()?;

    let instances = home.open_fund()?.instances()?;
    for instance in &instances {
        store.check_version(&packages::installed(home, instance)?)?;
    }
    Ok(format!("instances whose snapshot matches its digest: {}", instances.len()))
}

fn check_vault(home: &Home) -> Result<String> {
    let vault = credentials::vault(home)?;
    let keys = vault.keys()?;
    for key in &keys {
        if vault.get(key)?.is_some_and(|value| value.expose_secret().is_empty()) {
            return Err(VaultError::Damaged(home.path().join(layout::VAULT).join(key.replace('/', "+"))).into());
        }
    }
    signing::stored_key(home)?;
    Ok(format!("readable secrets: {}", keys.len()))
}

fn check_databases(home: &Home) -> Result<String> {
    let databases = databases_under(home.path(), Path::new(""));
    for path in &databases {
        sqlite::check(path).map_err(|error| database_failure(path, &error))?;
    }
    Ok(format!("intact databases of filings and tasks: {}", databases.len()))
}

fn databases_under(state: &Path, folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in layout::children(&state.join(folder)).unwrap_or_default() {
        let name = folder.join(path.file_name().unwrap_or_default());
        match layout::kind_of(state, &name) {
            Kind::Database => found.push(path),
            Kind::Kept if name != Path::new(layout::RUNS) => found.extend(databases_under(state, &name)),
            _ => {}
        }
    }
    found
}

/// For the databases of filings and of tasks, which are made again when they are missing.
pub(crate) fn database_failure(path: &Path, error: &sqlite::Error) -> Error {
    if aumos_store::is_disk_full(error) {
        return Error::io(format!("copy {}", path.display()))(std::io::ErrorKind::StorageFull.into());
    }
    let remedy = "put it back from a backup, or delete it with its -wal file to start it afresh";
    Error::new(Code::StateUnreadable, format!("cannot read {} ({error}); {remedy}", path.display()))
}

fn check_catalogues(home: &Home) -> Result<String> {
    Ok(format!("readable catalogues: {}", packages::catalogues::known(home).list()?.len()))
}

fn check_sources(home: &Home) -> Result<String> {
    let (sources, logins) = (data::source::list(home), data::connection::list(home));
    let found = format!("readable sources: {}, and broker logins: {}", sources.readable.len(), logins.readable.len());
    sources.failure.or(logins.failure).map_or(Ok(found), Err)
}

/// How the state directory uses its disk.
#[derive(Debug)]
#[non_exhaustive]
pub struct DiskUse {
    /// The bytes under each name at its top, largest first.
    pub parts: Vec<(String, u64)>,
    /// The bytes that the operator may still write.
    pub free: u64,
}

/// Measures the state directory, and fails if its disk has no room for a write.
pub fn disk_use(home: &Home) -> Result<DiskUse> {
    let failed = || Error::io(format!("write to {}", home.path().display()));
    // A quota does not show in the free space, so a real write decides. The draft goes when it is dropped.
    let draft = aumos_store::Draft::of(home.path().join("probe"));
    draft.and_then(|mut draft| draft.write_all(&vec![1; ROOM_NEEDED])).map_err(failed())?;

    let part =
        |path: &PathBuf| (path.file_name().unwrap_or_default().to_string_lossy().into(), layout::size_of_tree(path));
    let mut parts: Vec<(String, u64)> = layout::children(home.path()).map_err(failed())?.iter().map(part).collect();
    parts.sort_by_key(|(_, bytes)| std::cmp::Reverse(*bytes));

    let disk = nix::sys::statvfs::statvfs(home.path()).map_err(|errno| failed()(errno.into()))?;
    #[allow(clippy::useless_conversion, reason = "these types differ between systems")]
    let free = u64::from(disk.blocks_available()).saturating_mul(u64::from(disk.fragment_size()));
    Ok(DiskUse { parts, free })
}
