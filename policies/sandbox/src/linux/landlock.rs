//! The plan's paths and ports, as a Landlock ruleset.

use std::os::fd::OwnedFd;

use aumos_plan::{Access as Granted, Plan};
use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
};
use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::stat::{Mode, SFlag, fstat};

use super::sys::landlock_abi;
use crate::enforced::{Enforced, Protection};
use crate::fault::{Fault, cannot};
use crate::protocol::Way;

const NEWEST_KNOWN: u8 = ABI::V10 as u8;

/// Each protection, and the ABI that brought it.
const FEATURES: [(Protection, u8); 7] = [
    (Protection::LandlockPaths, 1),
    (Protection::LandlockRename, 2),
    (Protection::LandlockTruncate, 3),
    (Protection::LandlockDeviceIoctl, 5),
    (Protection::LandlockSignals, 6),
    (Protection::LandlockAbstractSockets, 6),
    (Protection::LandlockUnixSockets, 9),
];

const FIRST_WITH_TCP: u8 = 4;

fn abi_for(plan: &Plan) -> u8 {
    landlock_abi().min(plan.landlock.maximum_abi).min(NEWEST_KNOWN)
}

/// Whether a process under `plan` can be held to certain TCP ports.
pub(crate) fn can_limit_tcp(plan: &Plan) -> bool {
    abi_for(plan) >= FIRST_WITH_TCP
}

pub(super) fn compile(plan: &Plan, way: Way, enforced: &mut Enforced) -> Result<RulesetCreated, Fault> {
    let (needed, found) = (plan.landlock.minimum_abi, landlock_abi());
    let used = abi_for(plan);
    if found == 0 {
        return Err(Fault::Unsupported(format!(
            "the policy needs Landlock ABI {needed} and this kernel offers none; \
             use Linux 5.19 or later with `landlock` in its `lsm=` boot parameter"
        )));
    }
    if used < needed {
        return Err(Fault::Unsupported(format!(
            "the policy needs Landlock ABI {needed} and this machine offers {used}; upgrade the kernel"
        )));
    }
    enforced.landlock_abi = used;
    for (feature, since) in FEATURES {
        enforced.note(feature, used >= since);
    }

    let (refused_tcp, open_ports) = tcp_rules(plan, way);
    if way != Way::Open || plan.tcp.is_some() {
        enforced.note(Protection::LandlockTcpPorts, !refused_tcp.is_empty());
    }

    let abi = ABI::from(i32::from(used));
    let mut ruleset = create(abi, refused_tcp).map_err(refused)?;
    for grant in &plan.grants {
        let opened = match open(grant.path.as_str(), OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()) {
            // What the account cannot reach needs no grant, and leaving one out can only narrow.
            Err(Errno::ENOENT | Errno::ENOTDIR | Errno::EACCES) => continue,
            opened => opened.map_err(cannot(format!("open {}", grant.path)))?,
        };
        let kind = fstat(&opened).map_err(cannot(format!("look at {}", grant.path)))?.st_mode & SFlag::S_IFMT.bits();
        let possible = if kind == SFlag::S_IFDIR.bits() { AccessFs::from_all(abi) } else { AccessFs::from_file(abi) };
        let access = grant.access.iter().fold(BitFlags::EMPTY, |all, granted| all | rights(*granted)) & possible;
        if !access.is_empty() {
            ruleset = ruleset.add_rule(PathBeneath::new(opened, access)).map_err(refused)?;
        }
    }
    for port in open_ports {
        ruleset = ruleset.add_rule(NetPort::new(port, AccessNet::ConnectTcp)).map_err(refused)?;
    }
    Ok(ruleset)
}

/// What a process may not do with TCP, and the ports that it may connect to all the same.
fn tcp_rules(plan: &Plan, way: Way) -> (BitFlags<AccessNet>, Vec<u16>) {
    match (way, &plan.tcp) {
        // A second fence: the keeper binds and connects for it.
        (Way::Notification, _) if can_limit_tcp(plan) => (AccessNet::BindTcp | AccessNet::ConnectTcp, Vec::new()),
        (Way::Notification, _) | (Way::Open, None) => (BitFlags::EMPTY, Vec::new()),
        (Way::Proxy(port), _) => (AccessNet::ConnectTcp.into(), vec![port]),
        (Way::Open, Some(tcp)) => (AccessNet::ConnectTcp.into(), tcp.connect.iter().copied().collect()),
    }
}

/// A ruleset that refuses `tcp`, and all that `abi` can refuse of files, signals and abstract sockets.
fn create(abi: ABI, tcp: BitFlags<AccessNet>) -> Result<RulesetCreated, RulesetError> {
    let mut ruleset =
        Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::from_all(abi))?;
    if !tcp.is_empty() {
        ruleset = ruleset.handle_access(tcp)?;
    }
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::AbstractUnixSocket | Scope::Signal)?;
    }
    ruleset.create()
}

fn rights(granted: Granted) -> BitFlags<AccessFs> {
    use AccessFs::*;
    match granted {
        Granted::Read => ReadFile | ReadDir,
        Granted::Write => {
            WriteFile | Truncate | RemoveDir | RemoveFile | MakeDir | MakeReg | MakeSock | MakeFifo | MakeSym | Refer
        }
        Granted::Execute => Execute.into(),
        Granted::Connect => ResolveUnix.into(),
        Granted::Ioctl => IoctlDev.into(),
    }
}

pub(super) fn descriptor(ruleset: &RulesetCreated) -> Result<OwnedFd, Fault> {
    Option::from(ruleset.try_clone().map_err(cannot("copy the Landlock ruleset"))?)
        .ok_or_else(|| Fault::Unsupported("Landlock is off".into()))
}

/// Each call makes a new domain, so processes that share a ruleset still cannot look into one another.
pub(super) fn enter(ruleset: &RulesetCreated) -> Result<(), Fault> {
    let status = ruleset.try_clone().map_err(cannot("copy the Landlock ruleset"))?.restrict_self().map_err(refused)?;
    if status.ruleset == RulesetStatus::FullyEnforced {
        Ok(())
    } else {
        Err(Fault::step("apply Landlock", "it holds in part only"))
    }
}

fn refused(error: RulesetError) -> Fault {
    Fault::step("apply Landlock", error)
}
