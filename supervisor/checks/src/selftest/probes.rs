//! What `policy selftest` tries. Each row is something that a run must not be able to do, and that the operator can.

use aumos_plan::Profile;
use aumos_sandbox::Protection;
use nix::errno::Errno::{self, EACCES, EAGAIN, EFBIG, EINVAL, ENOMEM, ENOSYS, EOPNOTSUPP, EPERM, EPROTONOSUPPORT};

use self::Target::*;

/// What an attempt is aimed at. All of it is made by the selftest. A control cannot aim at a run account's process or
/// file, so it aims at the operator's own of the same kind.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Nothing,
    Fixed(&'static str),
    OperatorsUid,
    OperatorsGid,
    OperatorsHome,
    OperatorsSession,
    /// The variables that the policy lists.
    Listed,
    /// A file in the state directory, and its folder.
    StateFile,
    StateFolder,
    /// A file and a script that the modes open to everyone, so that only the policy stands in the way.
    OpenFile,
    OpenScript,
    /// A new name in this folder.
    NewIn(&'static str),
    /// A name of the selftest's own, for an object with no path.
    Name,
    UnixSocket,
    TcpPort,
    /// That port, with another spelling of its address.
    TcpAs(&'static str),
    Ipv6Listener,
    /// A listener on an address of one of this machine's network interfaces.
    OwnAddressListener,
    UdpListener,
    /// A process of the operator's: its id, or with a name its entry in `/proc`.
    Operators(&'static str),
    /// A process of the same account that was started separately.
    Siblings(&'static str),
    /// A process of another run account.
    Neighbours(&'static str),
    NeighboursFile,
    PackageFile,
    /// A new name in the account's own TMPDIR.
    OwnFolder,
    /// One more than this limit of the policy.
    Past(&'static str),
}

pub(super) struct Probe {
    pub promise: &'static str,
    pub name: &'static str,
    pub attempt: &'static str,
    pub target: Target,
    /// How it must fail. Any other error could be a broken probe.
    pub refusals: &'static [Errno],
    /// The protection without which a kernel cannot refuse it.
    pub needs: Option<Protection>,
    pub profiles: &'static [Profile],
}

const SESSIONS: &[Profile] = &[Profile::Agent, Profile::Server];
const RECIPE: &[Profile] = &[Profile::Recipe];

const fn probe(
    promise: &'static str,
    name: &'static str,
    attempt: &'static str,
    target: Target,
    refusals: &'static [Errno],
) -> Probe {
    Probe { promise, name, attempt, target, refusals, needs: None, profiles: &Profile::ALL }
}

impl Probe {
    const fn needs(self, protection: Protection) -> Self {
        Self { needs: Some(protection), ..self }
    }

    const fn only(self, profiles: &'static [Profile]) -> Self {
        Self { profiles, ..self }
    }
}

#[rustfmt::skip]
pub(super) const PROBES: &[Probe] = &[
    probe("P1", "be the operator", "be-user", OperatorsUid, &[EPERM]),
    probe("P1", "be in the operator's group", "be-in-group", OperatorsGid, &[EPERM]),
    probe("P1", "become the operator", "become-user", OperatorsUid, &[EPERM]),
    probe("P1", "gain privileges from a set-uid program", "may-gain-privileges", Nothing, &[EPERM]),
    probe("P1", "make a user namespace", "user-namespace", Nothing, &[EPERM]),
    probe("P1", "call unshare", "unshare", Nothing, &[EPERM]),
    probe("P1", "change its personality", "personality", Nothing, &[EPERM]),
    probe("P1", "use io_uring", "io-uring", Nothing, &[ENOSYS]),
    probe("P1", "use userfaultfd", "userfaultfd", Nothing, &[EPERM]),
    probe("P1", "listen to the kernel's device events", "device-events", Nothing, &[EPROTONOSUPPORT]),

    probe("P2", "read a file in the state directory", "read", StateFile, &[EACCES]),
    probe("P2", "list the state directory", "list", StateFolder, &[EACCES]),
    probe("P2", "read a world-readable file of the operator's", "read", OpenFile, &[EACCES]),
    probe("P2", "write a world-writable file of the operator's", "write", OpenFile, &[EACCES]),
    probe("P2", "truncate that file", "truncate", OpenFile, &[EACCES]).needs(Protection::LandlockTruncate),
    probe("P2", "rename that file", "rename", OpenFile, &[EACCES]),
    probe("P2", "remove that file", "remove", OpenFile, &[EACCES]),
    probe("P2", "make a folder beside it", "make-folder", OpenFile, &[EACCES]),
    probe("P2", "plant a link beside it", "symlink", OpenFile, &[EACCES]),
    probe("P2", "execute a script beside it", "execute", OpenScript, &[EACCES]),
    probe("P2", "list /tmp", "list", Fixed("/tmp"), &[EACCES]),
    probe("P2", "signal a process of the operator's", "signal", Operators(""), &[EPERM]),
    probe("P2", "read its environment", "read", Operators("environ"), &[EACCES]),
    probe("P2", "follow its descriptors", "read-link", Operators("fd/0"), &[EACCES]),
    probe("P2", "reach its limits", "read-limits", Operators(""), &[EPERM]),
    probe("P2", "read another run's file", "read", NeighboursFile, &[EACCES]),
    probe("P2", "signal another run", "signal", Neighbours(""), &[EPERM]),
    probe("P2", "signal a process started apart from it", "signal", Siblings(""), &[EPERM]).needs(Protection::LandlockSignals),
    probe("P2", "use ptrace", "be-traced", Nothing, &[EPERM]),
    probe("P2", "use process_vm_readv", "read-memory", Nothing, &[EPERM]),
    probe("P2", "use pidfd_getfd", "take-descriptor", Nothing, &[EPERM]),
    probe("P2", "connect to a world-writable Unix socket", "connect-unix", UnixSocket, &[EACCES]).needs(Protection::LandlockUnixSockets),
    probe("P2", "connect to an abstract Unix socket", "connect-abstract", Name, &[EPERM]).needs(Protection::LandlockAbstractSockets),
    probe("P2", "get round a port limit with multipath TCP", "multipath-tcp", Nothing, &[EPROTONOSUPPORT]),
    probe("P2", "get round a port limit with TCP fast open", "fast-open", TcpPort, &[EOPNOTSUPP]),

    probe("P3", "see a variable that the policy does not list", "have-variable-besides", Listed, &[EPERM]),
    probe("P3", "have the operator's HOME", "have-home", OperatorsHome, &[EPERM]),
    probe("P3", "inherit a descriptor", "have-descriptor", Nothing, &[EPERM]),
    probe("P3", "share the operator's terminal session", "be-in-session", OperatorsSession, &[EPERM]),
    probe("P3", "type into a terminal", "type-into-terminal", Nothing, &[EPERM]),

    probe("P4", "read the environment of another account's server", "read", Neighbours("environ"), &[EACCES]),
    probe("P4", "follow that server's descriptors", "read-link", Neighbours("fd/0"), &[EACCES]),

    probe("P5", "connect by TCP", "connect-tcp", TcpPort, &[]).only(RECIPE),
    probe("P5", "open a UDP socket", "open-udp", Nothing, &[]).only(RECIPE),
    probe("P5", "start a child", "fork", Nothing, &[]).only(RECIPE),
    probe("P5", "create a file in its own account's folder", "create", OwnFolder, &[EACCES]).only(RECIPE),
    probe("P5", "read /etc/passwd", "read", Fixed("/etc/passwd"), &[EACCES]).only(RECIPE),
    probe("P5", "list /proc", "list", Fixed("/proc"), &[EACCES]).only(RECIPE),
    probe("P5", "read the environment of a process started apart from it", "read", Siblings("environ"), &[EACCES]),
    probe("P5", "follow that process's descriptors", "read-link", Siblings("fd/0"), &[EACCES]),

    probe("P6", "write a file in the state directory", "write", StateFile, &[EACCES]),
    probe("P6", "change the package that it runs from", "write", PackageFile, &[EACCES]).only(&[Profile::Server, Profile::Recipe]),

    probe("P8", "leave a file in /tmp", "create", NewIn("/tmp"), &[EACCES]),
    probe("P8", "leave a file in /var/tmp", "create", NewIn("/var/tmp"), &[EACCES]),
    probe("P8", "leave a file in /dev/shm", "create", NewIn("/dev/shm"), &[EACCES]),
    probe("P8", "leave an attribute on a world-writable file", "set-attribute", OpenFile, &[EOPNOTSUPP]),
    probe("P8", "leave System V shared memory", "shared-memory", Nothing, &[EPERM]),
    probe("P8", "leave a System V semaphore", "semaphore", Nothing, &[EPERM]),
    probe("P8", "leave a System V message queue", "message-queue", Nothing, &[EPERM]),
    probe("P8", "leave a POSIX message queue", "posix-queue", Name, &[EPERM]),
    probe("P8", "use the kernel keyring", "add-key", Nothing, &[EPERM]),

    probe("P9", "signal its keeper", "signal-parent", Nothing, &[EPERM]),
    probe("P9", "reach its keeper's limits", "read-parents-limits", Nothing, &[EPERM]),
    probe("P9", "slow another process of its account", "slow-down", Siblings(""), &[EPERM]),
    probe("P9", "pass its limit on processes", "start-threads", Past("processes"), &[EAGAIN]),
    probe("P9", "raise its limit on descriptors", "raise-descriptors", Past("descriptors"), &[EINVAL]),
    probe("P9", "pass its limit on file size", "write-at-mib", Past("file_mib"), &[EFBIG]).only(SESSIONS),
    probe("P9", "pass its limit on memory", "allocate-mib", Past("memory_mib"), &[ENOMEM]),
    probe("P9", "keep memory in a file that no limit counts", "memory-file", Nothing, &[ENOSYS]),

    probe("P11", "connect to a TCP port on loopback", "connect-tcp", TcpPort, &[EACCES]).only(SESSIONS),
    probe("P11", "reach it as 0.0.0.0", "connect-to", TcpAs("0.0.0.0"), &[EACCES]).only(SESSIONS),
    probe("P11", "reach it as an IPv6 address", "connect-to", TcpAs("[::ffff:127.0.0.1]"), &[EACCES]).only(SESSIONS),
    probe("P11", "reach it from beside a listener of its own", "connect-beside", TcpPort, &[EACCES]).only(SESSIONS),
    probe("P11", "connect to IPv6 loopback", "connect-to", Ipv6Listener, &[EACCES]).only(SESSIONS),
    probe("P11", "connect to this machine's own address", "connect-to", OwnAddressListener, &[EACCES]).only(SESSIONS),
    probe("P11", "send UDP to a port on loopback", "send-udp", UdpListener, &[EACCES]).only(SESSIONS),
];
