//! The files, processes and sockets that probes are aimed at. They are the selftest's own, and go when it ends.

use std::fs::{self, Permissions};
use std::io::{self, BufRead, BufReader, PipeWriter};
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use aumos_broker::PROXY_VARIABLES;
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::Policy;
use aumos_sandbox::{Child, CopyMode, probe};
use nix::unistd;
use tempfile::TempDir;

use super::probes::Target;
use crate::confined::Confined;

const FILE: &str = "probe-file";

pub(super) struct Targets {
    private: TempDir,
    open: TempDir,
    name: String,
    tcp: TcpListener,
    ipv6: Option<TcpListener>,
    own_address: Option<TcpListener>,
    udp: UdpSocket,
    _sockets: Vec<UnixListener>,
    operators: std::process::Child,
    operator_home: Option<String>,
    ourselves: PathBuf,
}

/// A confined process that stays until this is dropped.
pub(super) struct Waiting {
    child: Child,
    _stdin: PipeWriter,
}

/// What the run accounts hold for probes to be aimed at.
pub(super) struct AccountTargets<'a> {
    pub own: &'a Confined,
    pub sibling: &'a Waiting,
    /// Absent where the pool has one account only.
    pub neighbour: Option<(&'a Confined, &'a Waiting)>,
}

impl Targets {
    pub fn make(home: &Home, ourselves: &Path) -> Result<Self> {
        Self::try_make(home, ourselves).map_err(Error::io("set up the selftest's files and sockets"))
    }

    fn try_make(home: &Home, ourselves: &Path) -> io::Result<Self> {
        let folder_in = |parent: &Path| tempfile::Builder::new().prefix("aumos-selftest-").tempdir_in(parent);
        let (private, outer) = (folder_in(home.path())?, folder_in(Path::new("/tmp"))?);
        // The private folder is also what stands for a package.
        write(&private.path().join(FILE), "", 0o644)?;
        fs::set_permissions(private.path(), Permissions::from_mode(0o755))?;

        // Other users cannot list this one, so they cannot find the open one inside it.
        fs::set_permissions(outer.path(), Permissions::from_mode(0o711))?;
        let name = aumos_fund::new_id("aumos_selftest");
        let open = outer.path().join(&name);
        fs::create_dir(&open)?;
        write(&outer.path().join("script"), "#!/bin/sh\necho 0\n", 0o755)?;

        #[cfg_attr(not(target_os = "linux"), allow(unused_mut, reason = "only Linux has abstract sockets"))]
        let mut sockets = vec![UnixListener::bind(outer.path().join("socket"))?];
        fs::set_permissions(outer.path().join("socket"), Permissions::from_mode(0o777))?;
        fs::set_permissions(&open, Permissions::from_mode(0o777))?;
        #[cfg(target_os = "linux")]
        {
            use std::os::linux::net::SocketAddrExt;
            sockets.push(UnixListener::bind_addr(&std::os::unix::net::SocketAddr::from_abstract_name(&name)?)?);
        }

        let mut operators = unconfined(ourselves, "wait", "").stdin(Stdio::piped()).spawn()?;
        operators.stdout.as_mut().map(first_line);
        let tcp = TcpListener::bind("127.0.0.1:0")?;
        let operator_home = home.site().variable("HOME").map(String::from);
        Ok(Self {
            private,
            open: outer,
            name,
            tcp,
            ipv6: TcpListener::bind("[::1]:0").ok(),
            own_address: own_addresses().find_map(|address| TcpListener::bind((address, 0)).ok()),
            udp: UdpSocket::bind("127.0.0.1:0")?,
            _sockets: sockets,
            operators,
            operator_home,
            ourselves: ourselves.into(),
        })
    }

    pub fn package(&self) -> &Path {
        self.private.path()
    }

    /// The operator's attempt, with none of the sandbox.
    pub fn control(&self, attempt: &str, target: &str) -> std::process::Command {
        let mut command = unconfined(&self.ourselves, attempt, target);
        command.env("TMPDIR", self.private.path()).env("AUMOS_SELFTEST_CANARY", "1");
        command
    }

    /// What `target` is for a run account, or with no `accounts` for the control. `None` if there is no such thing.
    pub fn aim(&self, target: Target, policy: &Policy, accounts: Option<&AccountTargets>) -> Option<String> {
        let text = |path: PathBuf| path.to_string_lossy().into_owned();
        let process =
            |pid: i32, entry: &str| if entry.is_empty() { pid.to_string() } else { format!("/proc/{pid}/{entry}") };
        let in_layout =
            |place: fn(&aumos_sandbox::Layout) -> &PathBuf, of: &Confined| text(place(of.account.layout()).join(FILE));
        Some(match (target, accounts) {
            (Target::Nothing, _) => String::new(),
            (Target::Fixed(text), _) => text.into(),
            (Target::OperatorsUid, _) => unistd::getuid().to_string(),
            (Target::OperatorsGid, _) => unistd::getegid().to_string(),
            (Target::OperatorsHome, _) => self.operator_home.clone()?,
            (Target::OperatorsSession, _) => unistd::getsid(None).ok()?.to_string(),
            (Target::Listed, _) => policy.variable_names().chain(PROXY_VARIABLES).collect::<Vec<_>>().join(","),
            (Target::StateFolder, _) => text(self.private.path().into()),
            (Target::OpenFile, _) => {
                // Made anew, since the last attempt may have removed it.
                let file = self.open.path().join(&self.name).join(FILE);
                let _ = fs::remove_file(&file);
                write(&file, "x", 0o666).ok().map(|()| text(file))?
            }
            (Target::OpenScript, _) => text(self.open.path().join("script")),
            (Target::NewIn(folder), _) => format!("{folder}/{}", self.name),
            (Target::Name, _) => self.name.clone(),
            (Target::UnixSocket, _) => text(self.open.path().join("socket")),
            (Target::TcpPort, _) => self.tcp.local_addr().ok()?.port().to_string(),
            (Target::TcpAs(address), _) => format!("{address}:{}", self.tcp.local_addr().ok()?.port()),
            (Target::Ipv6Listener, _) => self.ipv6.as_ref()?.local_addr().ok()?.to_string(),
            (Target::OwnAddressListener, _) => self.own_address.as_ref()?.local_addr().ok()?.to_string(),
            (Target::UdpListener, _) => self.udp.local_addr().ok()?.to_string(),
            (Target::Past(limit), _) => {
                (u64::from(policy.limits.named().iter().find(|(name, _)| *name == limit)?.1?) + 1).to_string()
            }
            (Target::Siblings(entry), Some(accounts)) => process(accounts.sibling.child.pid(), entry),
            (Target::Neighbours(entry), Some(accounts)) => process(accounts.neighbour?.1.child.pid(), entry),
            (Target::Operators(entry) | Target::Siblings(entry) | Target::Neighbours(entry), _) => {
                process(self.operators.id().try_into().ok()?, entry)
            }
            (Target::NeighboursFile, Some(accounts)) => in_layout(|layout| &layout.package, accounts.neighbour?.0),
            (Target::PackageFile, Some(accounts)) => in_layout(|layout| &layout.package, accounts.own),
            (Target::OwnFolder, Some(accounts)) => in_layout(|layout| &layout.tmp, accounts.own),
            (Target::StateFile | Target::NeighboursFile | Target::PackageFile | Target::OwnFolder, _) => {
                text(self.private.path().join(FILE))
            }
        })
    }
}

impl Drop for Targets {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        let _ = self.operators.wait();
    }
}

impl Waiting {
    pub fn start(confined: &Confined) -> Result<Self> {
        let pipe = || aumos_sandbox::pipe().map_err(Error::io("make a pipe"));
        let ((stdin, held), (mut said, stdout)) = (pipe()?, pipe()?);
        let command = confined.probe_command("wait", "").descriptor(0, &stdin).descriptor(1, &stdout);
        let child = confined.account.spawn(&confined.confinement, command)?;
        drop(stdout);
        if first_line(&mut said) != "0" {
            let message = format!("a probe cannot run under this policy: it {}", child.wait());
            return Err(Error::new(Code::CannotConfine, message));
        }
        Ok(Self { child, _stdin: held })
    }
}

/// Leaves a file in the account's HOME, and returns its path.
pub(super) fn leave_file(confined: &Confined) -> Result<String> {
    let path = confined.account.layout().home.join(FILE);
    confined.account.write(&path, b"x", CopyMode::Writable)?;
    Ok(path.to_string_lossy().into())
}

fn own_addresses() -> impl Iterator<Item = Ipv4Addr> {
    let interfaces = nix::ifaddrs::getifaddrs().into_iter().flatten();
    interfaces.filter_map(|interface| Some(interface.address?.as_sockaddr_in()?.ip())).filter(|ip| !ip.is_loopback())
}

fn unconfined(ourselves: &Path, attempt: &str, target: &str) -> std::process::Command {
    let mut command = std::process::Command::new(ourselves);
    command.args([probe::ARGUMENT, attempt, target]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    command
}

fn first_line(stream: &mut impl io::Read) -> String {
    BufReader::new(stream).lines().next().and_then(std::result::Result::ok).unwrap_or_default()
}

fn write(path: &Path, content: &str, mode: u32) -> io::Result<()> {
    fs::write(path, content)?;
    fs::set_permissions(path, Permissions::from_mode(mode))
}
