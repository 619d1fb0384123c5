//! A cgroup for each leased account, where the system has delegated a subtree to the operator.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use aumos_plan::Limits;

use super::sys;

const MOUNT: &str = "/sys/fs/cgroup";
/// A cgroup that hands controllers down may hold no process, so the operator's own move into this one.
const OPERATORS_LEAF: &str = "supervisor";
/// Room for the keeper, which shares the cgroup with what it starts.
const KEEPER_MIB: u64 = 32;
const KEEPER_THREADS: u64 = 80;

/// Removed when dropped, which is after its keeper has exited.
pub(crate) struct Cgroup(PathBuf);

impl Cgroup {
    /// Puts `keeper` under `limits`. `None` where no memory and pids controllers are delegated.
    pub fn enclose(account: &str, keeper: u32, limits: &Limits) -> io::Result<Option<Self>> {
        let Some(root) = delegated() else { return Ok(None) };
        hand_down_controllers(&root)?;
        let group = Self(root.join(account));
        fs::create_dir_all(&group.0)?;
        let memory =
            limits.total_memory_mib.map_or("max".into(), |mib| ((u64::from(mib) + KEEPER_MIB) << 20).to_string());
        fs::write(group.0.join("memory.max"), memory)?;
        fs::write(group.0.join("pids.max"), (u64::from(limits.processes) + KEEPER_THREADS).to_string())?;
        let swap = group.0.join("memory.swap.max");
        if swap.exists() {
            fs::write(swap, "0")?;
        }
        fs::write(group.0.join("cgroup.procs"), keeper.to_string())?;
        Ok(Some(group))
    }
}

impl Drop for Cgroup {
    fn drop(&mut self) {
        // One that is left is used again at the account's next lease.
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
