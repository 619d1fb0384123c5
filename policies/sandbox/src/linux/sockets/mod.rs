//! The keeper answers a run's socket calls, which seccomp brings to it.
//!
//! The keeper makes every socket, keeps a copy, and binds or connects that copy to the address that it read, once, from
//! the caller. It never lets a `connect` go on to the kernel, because another thread could change the address after it
//! was judged. All of this runs in threads of its own, so that nothing here can hold up the loop that ends a run.
//!
//! | File | Job |
//! |---|---|
//! | `filter` | Says which calls come here |
//! | `caller` | Reads and writes the caller's memory, and answers it |
//! | `address` | Parses what was read |
//! | `table` | Makes sockets, and remembers them |
//! | `tcp`, `unix`, `udp` | Carry out the calls on each kind of socket |
//! | `listeners` | Asks the kernel who listens on a port |
//! | `programs` | Notes what is executed |

pub(crate) mod address;
mod caller;
mod filter;
mod listeners;
mod programs;
mod table;
mod tcp;
mod udp;
mod unix;

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use aumos_plan::{Access, Plan};
use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal, kill};
use nix::sys::wait::waitpid;
use seccompiler::BpfProgram;

use self::address::Address;
use self::caller::{Answer, Caller};
use self::listeners::Listener;
use self::table::{Kind, Peer, Table};
use super::sys::{Notifier, close_all_but};
use crate::fault::{Fault, cannot};
use crate::traffic::{Message, Verdict};
use crate::{frame, sys};

/// A `connect` to one of the run's own listeners can block, so each has a thread. Past this many, it fails.
const MOST_WAITING: usize = 64;

/// Answers the socket calls of every process of one confinement.
pub(crate) struct Interceptor(Arc<Shared>);

struct Shared {
    filter: BpfProgram,
    broker: Mutex<UnixStream>,
    /// The plan's limit on TCP ports, which holds for the run's own listeners too.
    ports: Option<BTreeSet<u16>>,
    /// Where the plan lets a run reach Unix sockets, with no link in the paths.
    socket_folders: Vec<PathBuf>,
    /// Each thread that waits in `connect` holds a clone.
    waiting: Arc<()>,
}

/// The thread that serves one started process and its descendants.
struct Server {
    shared: Arc<Shared>,
    table: Table,
    /// The far end of each brokered connection is accepted here. It is made for the first.
    junction: Option<TcpListener>,
    abstract_names: BTreeSet<Vec<u8>>,
    programs: BTreeSet<String>,
}

impl Interceptor {
    pub fn new(plan: &Plan, broker: OwnedFd) -> Result<Self, Fault> {
        let connectable = plan.grants.iter().filter(|grant| grant.access.contains(&Access::Connect));
        Ok(Self(Arc::new(Shared {
            filter: filter::compile()?,
            broker: Mutex::new(broker.into()),
            ports: plan.tcp.as_ref().map(|tcp| tcp.connect.clone()),
            socket_folders: connectable.map(|grant| unix::real_path(&grant.path)).collect(),
            waiting: Arc::default(),
        })))
    }

    /// Starts the thread that will serve a child which is about to execute `program`. The child gives the socket that
    /// this returns to [`Self::enter`].
    pub fn await_child(&self, program: Option<String>) -> Result<UnixStream, Fault> {
        let (ours, childs) = UnixStream::pair().map_err(cannot("make a socket pair"))?;
        let mut server = Server {
            shared: self.0.clone(),
            table: Table::default(),
            junction: None,
            abstract_names: BTreeSet::new(),
            programs: BTreeSet::new(),
        };
        let serve = move || {
            // A signal would make the kernel give up a descriptor that it is handing over, and return 0 in its place.
            SigSet::all().thread_block().ok()?;
            let notifier = frame::receive::<()>(&ours).ok()?.descriptors.pop()?;
            // Until its first exec a child is the keeper's copy, which cannot be read.
            server.note_program(program);
            server.serve(&Arc::new(Notifier::new(notifier)));
            Some(())
        };
        std::thread::Builder::new().spawn(serve).map_err(cannot("start a thread"))?;
        Ok(childs)
    }

    /// In the child: from here on, its socket calls go to the keeper, or fail if the keeper has gone.
    ///
    /// It closes all descriptors but `keeper` and `kept`. A copy of one of the keeper's could hold a notifier open after
    /// the keeper's death, and exec would then wait for ever.
    pub fn enter(&self, keeper: &UnixStream, kept: &[BorrowedFd]) -> Result<(), Fault> {
        close_all_but(&[kept, &[keeper.as_fd()]].concat()).map_err(cannot("close the keeper's descriptors"))?;
        let notifier = Notifier::install(&self.0.filter).map_err(cannot("hand its socket calls to the keeper"))?;
        frame::send_with(filter::UNNOTIFIED, keeper, &(), &[], &[notifier.as_fd()]).map_err(cannot("reach the keeper"))
    }

    /// Whether this machine can do all that is needed. WSL's mirrored networking holds the one notifier that a process
    /// may have, Yama's stricter settings close a child's memory, and a small kernel may not say who listens on a port.
    ///
    /// Call it before anything is started: the trial process is a copy of the keeper, and is open to its account.
    pub fn is_possible() -> Result<bool, Fault> {
        let filter = filter::compile()?;
        let (mut ours, mut childs) = UnixStream::pair().map_err(cannot("make a socket pair"))?;
        let child = sys::fork(move || {
            let is_ready = close_all_but(&[childs.as_fd()]).is_ok()
                && super::become_account().is_ok()
                && nix::sys::prctl::set_dumpable(true).is_ok()
                && Notifier::install(&filter).is_ok();
            let _ = childs.write_all(&[is_ready.into()]);
            // Until it is killed, or the keeper is.
            let _ = childs.read(&mut [0]);
            0
        });
        let child = child.map_err(cannot("start a process"))?;

        let mut said = [0];
        let is_notifying = ours.read_exact(&mut said).is_ok() && said == [1];
        let is_readable = caller::open_memory(child.as_raw().cast_unsigned()).is_ok();
        let _ = kill(child, Signal::SIGKILL).and_then(|()| sys::retry(|| waitpid(child, None)));

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
        let address = listener.as_ref().ok().and_then(|listener| listener.local_addr().ok());
        Ok(is_notifying && is_readable && address.map(listeners::at) == Some(Ok(Listener::Own)))
    }
}

impl Server {
    /// Returns when the last process under the filter has gone.
    fn serve(&mut self, notifier: &Arc<Notifier>) {
        while let Some(notification) = notifier.next() {
            let caller = Caller::new(notifier.clone(), notification);
            let answer = self.carry_out(&caller);
            caller.answer(answer);
        }
    }

    fn carry_out(&mut self, caller: &Caller) -> nix::Result<Answer> {
        match caller.call() {
            libc::SYS_socket => self.socket(caller),
            libc::SYS_connect => self.connect(caller),
            libc::SYS_bind => self.bind(caller),
            libc::SYS_listen => {
                // With the copy kept, a port that the run has closed would stay taken.
                self.table.take_copy(caller.socket()?);
                Ok(Answer::Proceed)
            }
            libc::SYS_execve | libc::SYS_execveat => {
                self.note_program(programs::about_to_run(caller));
                Ok(Answer::Proceed)
            }
            // The rest are harmless as they are, and come here only so that a stand-in passes for the real thing.
            _ => match caller.socket().ok().and_then(|inode| Some((inode, self.table.peer(inode)?))) {
                Some((inode, Peer::NameServer(server))) => self.imitate_udp(caller, inode, server),
                Some((_, Peer::Brokered(peer))) if caller.call() == libc::SYS_getpeername => caller.return_name(peer),
                _ => Ok(Answer::Proceed),
            },
        }
    }

    fn socket(&mut self, caller: &Caller) -> nix::Result<Answer> {
        let (family, kind_and_flags, protocol) = (caller.int(0), caller.int(1), caller.int(2));
        let flags = kind_and_flags & (libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC);
        let kind = match (family, kind_and_flags & !flags, protocol) {
            // These arguments are in registers, where no thread can change them.
            (libc::AF_NETLINK, ..) => return Ok(Answer::Proceed),
            (libc::AF_UNIX, kind, _) => Kind::Unix(kind.try_into()?),
            (libc::AF_INET, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => Kind::Tcp4,
            (libc::AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => Kind::Tcp6,
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => {
                return self.udp_socket(caller, family, flags);
            }
            (libc::AF_INET | libc::AF_INET6, ..) => return Err(Errno::EPROTONOSUPPORT),
            _ => return Err(Errno::EAFNOSUPPORT),
        };
        let copy = kind.make(flags)?;
        caller.return_descriptor(copy.socket.as_fd(), flags)?;
        self.table.keep_copy(copy);
        Ok(Answer::Given)
    }

    fn connect(&mut self, caller: &Caller) -> nix::Result<Answer> {
        let (inode, address) = (caller.socket()?, caller.address(1)?);
        match (self.table.peer(inode), address) {
            (Some(Peer::NameServer(_)), Address::Ip(to)) => self.aim_udp(inode, to, false).map(|()| Answer::Done),
            (Some(Peer::NameServer(_)), _) => Ok(Answer::Done),
            (Some(_), _) => Err(Errno::EISCONN),
            (None, Address::Ip(to)) => self.connect_tcp(caller, inode, to),
            (None, Address::Path(path)) => self.connect_path(caller, inode, &path),
            (None, Address::Abstract(name)) => self.connect_abstract(caller, inode, &name),
            (None, Address::Other) => Err(Errno::EAFNOSUPPORT),
        }
    }

    fn bind(&mut self, caller: &Caller) -> nix::Result<Answer> {
        let (inode, address) = (caller.socket()?, caller.address(1)?);
        match (self.table.peer(inode), address) {
            (Some(Peer::NameServer(_)), _) => Ok(Answer::Done),
            (Some(_), _) => Err(Errno::EINVAL),
            (None, Address::Ip(at)) => self.bind_tcp(caller, inode, at),
            (None, Address::Abstract(name)) => self.bind_abstract(caller, inode, name),
            // A new file is for Landlock to judge. `Kind::make` says what holds a caller that swaps in a TCP address.
            (None, Address::Path(_) | Address::Other) => Ok(Answer::Proceed),
        }
    }

    /// Answers `caller` from a thread of its own, with the result of a `connect` that may block.
    fn connect_apart(
        &self,
        caller: &Caller,
        connect: impl FnOnce() -> nix::Result<()> + Send + 'static,
    ) -> nix::Result<Answer> {
        let (caller, counted) = (caller.clone(), self.shared.waiting.clone());
        if Arc::strong_count(&counted) > MOST_WAITING + 1 {
            return Err(Errno::EAGAIN);
        }
        let wait = move || {
            let connected = connect();
            drop(counted);
            caller.answer(connected.map(|()| Answer::Done));
        };
        std::thread::Builder::new().stack_size(64 << 10).spawn(wait).map_err(|_| Errno::EAGAIN)?;
        Ok(Answer::Given)
    }
}

impl Shared {
    fn tell(&self, message: &Message, descriptors: &[BorrowedFd]) -> nix::Result<()> {
        let broker = self.broker.lock().unwrap_or_else(PoisonError::into_inner);
        frame::send(&broker, message, &[], descriptors).map_err(|_| Errno::ENETDOWN)
    }

    fn ask(&self, message: &Message) -> nix::Result<Verdict> {
        let broker = self.broker.lock().unwrap_or_else(PoisonError::into_inner);
        let answer = frame::send(&broker, message, &[], &[]).and_then(|()| frame::receive(&broker));
        answer.map(|frame| frame.message).map_err(|_| Errno::ENETDOWN)
    }
}

fn errno_of(error: std::io::Error) -> Errno {
    error.raw_os_error().map_or(Errno::EIO, Errno::from_raw)
}
