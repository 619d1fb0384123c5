//! Gives a run's programs a private `/tmp`, `/var/tmp`, `/dev/shm` and home, with no namespace and no privilege.
//!
//! A small library, whose source is in `../c`, is preloaded into each program and rewrites those paths to lie in the
//! run's own folder. It is a convenience, and no promise rests on it: a program that goes round it meets the kernel,
//! which keeps the machine's own folders closed.
//!
//! ```
//! use aumos_plan::{Facts, Place, Policy, Profile};
//!
//! let mut facts = Facts::default();
//! facts.add(Place::Run, "/var/lib/aumos/slots/1/run");
//! let plan = Policy::built_in(Profile::Agent).plan(&facts);
//! assert!(aumos_preload::redirects(&plan, "/tmp/notes.txt".as_ref()));
//! assert!(!aumos_preload::redirects(&plan, "/etc/passwd".as_ref()));
//! ```

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};

use aumos_plan::Plan;
use aumos_sandbox::{Account, CopyMode, Error};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preload.so"));
/// The policy sets this variable to the file of this name in `$RUN`.
const VARIABLE: &str = "LD_PRELOAD";
const FILE: &str = "private-paths.so";

/// Each of the machine's folders, and what stands for it in the account's. `../c/redirect.c` has the same table.
const FOLDERS: [(&str, &str); 3] = [("/tmp", "tmp"), ("/var/tmp", "home/.var-tmp"), ("/dev/shm", "home/.dev-shm")];

fn is_loaded(plan: &Plan) -> bool {
    plan.environment.get(VARIABLE).is_some_and(|set| Path::new(&set.value).ends_with(FILE))
}

/// Takes the library out of `plan`.
pub fn leave_out(plan: &mut Plan) {
    if is_loaded(plan) {
        plan.environment.remove(VARIABLE);
    }
}

/// Takes the library out of `plan` where this system has none, or where the operator has granted the machine's `/tmp`.
pub fn settle(plan: &mut Plan) {
    if LIBRARY.is_empty() || plan.grants.iter().any(|grant| Path::new(&grant.path) == Path::new("/tmp")) {
        leave_out(plan);
    }
}

/// Whether a program under `plan` that asks for `path` gets a private one in its place.
pub fn redirects(plan: &Plan, path: &Path) -> bool {
    is_loaded(plan) && private(path).is_some() && !granted(plan).any(|granted| path.starts_with(granted))
}

/// Puts the library into `account`, if `plan` loads it. What the plan grants within the machine's folders, such as a
/// certificate in `/tmp`, is linked into the private ones, and so stays where programs were told that it is.
pub fn furnish(account: &Account, plan: &Plan) -> Result<(), Error> {
    if !is_loaded(plan) {
        return Ok(());
    }
    let layout = account.layout();
    account.write(&layout.run.join(FILE), LIBRARY, CopyMode::ReadOnly)?;

    let mut paths: Vec<&Path> = granted(plan).filter(|path| path.exists()).collect();
    paths.sort();
    paths.dedup_by(|later, earlier| later.starts_with(earlier));
    paths
        .into_iter()
        .try_for_each(|path| private(path).map_or(Ok(()), |link| account.link(&layout.root.join(link), path)))
}

/// The plan's grants within the redirected folders.
fn granted(plan: &Plan) -> impl Iterator<Item = &Path> {
    plan.grants.iter().map(|grant| Path::new(&grant.path)).filter(|path| private(path).is_some())
}

/// What stands for `path`, from the top of the account's folder.
fn private(path: &Path) -> Option<PathBuf> {
    let below = |(shared, private): (&str, &str)| {
        Some(Path::new(private).iter().chain(path.strip_prefix(shared).ok()?).collect())
    };
    FOLDERS.into_iter().find_map(below)
}
