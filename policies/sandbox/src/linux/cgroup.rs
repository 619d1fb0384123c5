//! A cgroup for each run, where the system has delegated a subtree to the operator.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use aumos_plan::Limits;

use super::sys;

const MOUNT: &str = "/sys/fs/cgroup";
/// A cgroup that hands controllers down may hold no process, so the operator's own move into this one.
const OPERATORS_LEAF: &str = "supervisor";
/// Room for a keeper, which shares the cgroup with what it starts.
const KEEPER_MIB: u64 = 32;

/// Removed when dropped, which is after its keepers have exited.
pub(crate) struct Cgroup(PathBuf);

impl Cgroup {
    /// An empty cgroup under `limits`, named for a leased `account`. `None` where no memory and pids controllers are
    /// delegated.
    pub fn create(account: &str, keepers: usize, limits: &Limits) -> io::Result<Option<Self>> {
        let Some(root) = delegated() else { return Ok(None) };
        hand_down_controllers(&root)?;

        // One that a killed supervisor left has counted that run's events, so it is never used again.
        let prefix = format!("{account}.");
        for left in
            fs::read_dir(&root)?.flatten().filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
        {
            let _ = fs::remove_dir(left.path());
        }
        let path = root.join(format!("{prefix}{}", std::process::id()));
        fs::create_dir(&path)?;
        let group = Self(path);

        let with_keepers = |mib: u32| (u64::from(mib) + KEEPER_MIB * keepers as u64) << 20;
        let memory = limits.total_memory_mib.map_or("max".into(), |mib| with_keepers(mib).to_string());
        fs::write(group.0.join("memory.max"), memory)?;
        let swap = group.0.join("memory.swap.max");
        if swap.exists() {
            fs::write(swap, "0")?;
        }
        // The keepers count too, so this refuses a fork before an account's rlimit does, and unlike that it keeps a count.
        fs::write(group.0.join("pids.max"), limits.processes.to_string())?;
        Ok(Some(group))
    }

    /// Moves a keeper in, and with it all that it will start.
    pub fn admit(&self, keeper: u32) -> io::Result<()> {
        fs::write(self.0.join("cgroup.procs"), keeper.to_string())
    }

    /// The files that count the processes which were killed for memory, and the forks which were refused.
    pub fn events(&self) -> io::Result<Vec<File>> {
        ["memory.events", "pids.events"].iter().map(|name| File::open(self.0.join(name))).collect()
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // One that is left is removed at the account's next lease.
        let _ = fs::remove_dir(&self.0);
    }
}

/// Owning a cgroup is not enough: a desktop session's are the user's too, but they are systemd's to arrange.
fn delegated() -> Option<PathBuf> {
    let membership = fs::read_to_string("/proc/self/cgroup").ok()?;
    let own = Path::new(MOUNT).join(membership.lines().find_map(|line| line.strip_prefix("0::/"))?);
    let root = if own.ends_with(OPERATORS_LEAF) { own.parent()? } else { &own };
    let ours =
        fs::metadata(root).ok()?.uid() == nix::unistd::getuid().as_raw() && sys::has_attribute(root, c"user.delegate");
    (ours && lists_both(&root.join("cgroup.controllers"))).then(|| root.into())
}

fn lists_both(file: &Path) -> bool {
    let listed = fs::read_to_string(file).unwrap_or_default();
    ["memory", "pids"].iter().all(|wanted| listed.split_whitespace().any(|name| name == *wanted))
}

fn hand_down_controllers(root: &Path) -> io::Result<()> {
    let control = root.join("cgroup.subtree_control");
    if lists_both(&control) {
        return Ok(());
    }
    let leaf = root.join(OPERATORS_LEAF);
    fs::create_dir_all(&leaf)?;
    let mut attempts = 0;
    loop {
        for pid in fs::read_to_string(root.join("cgroup.procs"))?.lines() {
            // It may have exited. One that could not be moved makes the next step fail.
            let _ = fs::write(leaf.join("cgroup.procs"), pid);
        }
        attempts += 1;
        match fs::write(&control, "+memory +pids") {
            Err(error) if error.kind() == io::ErrorKind::ResourceBusy && attempts < 20 => {}
            handed => return handed,
        }
    }
}
