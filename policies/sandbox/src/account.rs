//! A leased run account, driven through its keeper.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aumos_plan::{Facts, NetworkLevel, Plan};

use crate::child::{Child, Command, Descriptor};
use crate::confinement::Confinement;
use crate::enforced::Protection;
use crate::error::Error;
use crate::frame::{self, Frame};
use crate::os;
use crate::program::Program;
use crate::protocol::{self, CopyMode, Greeting, Reply, Request, Share, Source, Spawn, Way};
use crate::slot::{Layout, Slot};
use crate::tally::Tally;
use crate::traffic::Egress;

const LAUNCHER: &str = "/usr/local/libexec/aumos/aumos-launcher";
const LAUNCHER_REFUSED: i32 = 126;
/// Long enough to copy or wipe the largest folder that the limits allow.
const LONGEST_REPLY: Duration = Duration::from_secs(300);

/// A leased run account. Dropping it ends its every process and wipes its folder. So does the death of this process.
pub struct Account {
    slot: Slot,
    layout: Layout,
    keeper_program: Program,
    /// `None` once there is nothing left to clean.
    keeper: Mutex<Option<Keeper>>,
    cgroup: Mutex<Option<Arc<os::Cgroup>>>,
    /// The keeper holds it too, so the lease lasts until both have gone.
    lock: File,
}

struct Keeper {
    process: std::process::Child,
    socket: UnixStream,
}

impl Account {
    pub(crate) fn start(slot: Slot, lock: File, keeper_program: &Program) -> Result<Self, Error> {
        let keeper = Mutex::new(Some(Keeper::start(&slot, &lock, keeper_program)?));
        let (layout, keeper_program) = (slot.layout(), keeper_program.clone());
        Ok(Self { slot, layout, keeper_program, keeper, cgroup: Mutex::new(None), lock })
    }

    pub(crate) fn await_vacancy(&self) -> Result<(), Error> {
        let mut keeper = self.keeper();
        let vacant = keeper.as_mut().map_or(Ok(()), |keeper| keeper.await_vacancy(&self.slot, &self.keeper_program));
        // One that was killed is replaced at the release, to clear what it left. Another would only refuse again.
        if vacant.as_ref().is_err_and(|error| !(matches!(error, Error::KeeperLost { .. }) && has_exited(error))) {
            *keeper = None;
        }
        vacant
    }

    /// The account's name in the system's user database.
    pub fn name(&self) -> &str {
        &self.slot.name
    }

    /// The account's numeric id.
    pub fn uid(&self) -> u32 {
        self.slot.uid
    }

    /// Where the account's folders are.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// What a policy needs to know of this account, with `programs` granted.
    pub fn facts<'a>(&self, programs: impl IntoIterator<Item = &'a Program>) -> Facts {
        let mut facts = self.layout.facts(self.name());
        programs.into_iter().for_each(|program| program.grant_in(&mut facts));
        facts
    }

    /// Copies `snapshot` to [`Layout::package`]. The account must be able to read what is in it, though not to reach it.
    pub fn copy_package(&self, snapshot: &Path, mode: CopyMode) -> Result<(), Error> {
        let folder = File::open(snapshot).map_err(Error::io("open the installed package"))?;
        self.ask(&Request::Copy { to: self.relative(&self.layout.package), mode }, &[], &[folder.as_fd()]).map(drop)
    }

    /// In place of a copy, makes `package` the account's [`Layout::package`]. It lies in a [`crate::SharedFolder`].
    pub fn use_package_at(&mut self, package: &Path) {
        self.layout.package = package.into();
    }

    /// Writes a new file, and makes its parents. `path` lies in this account's folders, as do those below.
    pub fn write(&self, path: &Path, content: &[u8], mode: CopyMode) -> Result<(), Error> {
        self.ask(&Request::Write { path: self.relative(path), mode, executable: false }, content, &[]).map(drop)
    }

    /// Like [`Self::write`], for a script that the account may execute and not change.
    pub fn write_script(&self, path: &Path, content: &[u8]) -> Result<(), Error> {
        let request = Request::Write { path: self.relative(path), mode: CopyMode::ReadOnly, executable: true };
        self.ask(&request, content, &[]).map(drop)
    }

    /// Makes a symbolic link to `target`, and the parents of `path`.
    pub fn link(&self, path: &Path, target: &Path) -> Result<(), Error> {
        self.ask(&Request::Link { path: self.relative(path), target: text(target) }, &[], &[]).map(drop)
    }

    /// Binds a socket that only this account can reach, and hands back the listening end.
    pub fn listen(&self, path: &Path) -> Result<UnixListener, Error> {
        let mut reply = self.ask(&Request::Listen { path: self.relative(path) }, &[], &[])?;
        reply.descriptors.pop().map(UnixListener::from).ok_or_else(unexpected)
    }

    /// Compiles `plan`. Call it when every file that it grants is in place, since one that is missing grants nothing.
    pub fn confine(&self, plan: &Plan) -> Result<Confinement, Error> {
        self.confine_with(plan, Egress::Open)
    }

    /// The best way in which this machine can bring the connections of `plan` to a broker, if it has one. Call it
    /// before anything is started under this account.
    pub fn network_level(&self, plan: &Plan) -> Result<Option<NetworkLevel>, Error> {
        match self.ask(&Request::CanIntercept, &[], &[])?.message {
            Reply::CanIntercept(true) => Ok(Some(NetworkLevel::Notification)),
            Reply::CanIntercept(false) => Ok(os::can_limit_tcp(plan).then_some(NetworkLevel::Proxy)),
            _ => Err(unexpected()),
        }
    }

    /// [`Self::confine`], with connections that leave by `egress`. Unless that is open, `plan` is to be
    /// [`Plan::brokered`].
    pub fn confine_with(&self, plan: &Plan, egress: Egress) -> Result<Confinement, Error> {
        let (way, line) = match &egress {
            Egress::Open => (Way::Open, None),
            Egress::Notification(line) => (Way::Notification, Some(line.as_fd())),
            Egress::Proxy(port) => (Way::Proxy(*port), None),
        };
        let reply = self.ask(&Request::Confine(Box::new(plan.clone()), way), &[], line.as_slice())?;
        let Reply::Confined { id, mut enforced } = reply.message else { return Err(unexpected()) };

        // For an account that is no part of a run, the first plan's limits hold.
        let mut cgroup = self.cgroup.lock().unwrap_or_else(PoisonError::into_inner);
        if cgroup.is_none() {
            let own =
                os::Cgroup::create(self.name(), 1, &plan.limits).map_err(Error::io("set up the delegated cgroup"))?;
            *cgroup = own.map(|own| self.enter(Arc::new(own))).transpose()?;
        }
        enforced.note(Protection::Cgroup, cgroup.is_some());

        let environment = plan.environment.iter().map(|(name, set)| (name.clone(), set.value.clone())).collect();
        Ok(Confinement { id, environment, enforced })
    }

    /// Makes the account one of a run's, with `share` as its place in `tally`.
    pub(crate) fn join(&self, tally: &Tally, share: Share, cgroup: Option<&Arc<os::Cgroup>>) -> Result<(), Error> {
        let entered = cgroup.map(|shared| self.enter(Arc::clone(shared))).transpose()?;
        *self.cgroup.lock().unwrap_or_else(PoisonError::into_inner) = entered;

        let files: Vec<BorrowedFd> = [&tally.file].into_iter().chain(&tally.cgroup_events).map(AsFd::as_fd).collect();
        self.ask(&Request::Join(share), &[], &files).map(drop)
    }

    fn enter(&self, cgroup: Arc<os::Cgroup>) -> Result<Arc<os::Cgroup>, Error> {
        if let Some(keeper) = &*self.keeper() {
            cgroup.admit(keeper.process.id()).map_err(Error::io("move a keeper into the delegated cgroup"))?;
        }
        Ok(cgroup)
    }

    /// Starts `command`. A program that cannot be confined or executed shows as the child's [`crate::Exit`].
    pub fn spawn(&self, confinement: &Confinement, command: Command) -> Result<Child, Error> {
        let (status, keepers_end) = UnixStream::pair().map_err(Error::io("make a socket pair"))?;
        let mut sent = vec![keepers_end.as_fd()];
        let sources = command.descriptors.iter().map(|descriptor| match descriptor {
            Descriptor::Open(open) => {
                sent.push(*open);
                Source::Sent
            }
            Descriptor::Null => Source::Null,
            Descriptor::Ruleset(other) => Source::Ruleset(other.id),
        });
        let spawn = Spawn {
            confinement: confinement.id,
            descriptors: sources.collect(),
            program: text(&command.program),
            args: command.args,
            environment: confinement.environment.clone().into_iter().chain(command.environment).collect(),
            directory: text(&command.directory),
        };
        match self.ask(&Request::Spawn(spawn), &[], &sent)?.message {
            Reply::Spawned { pid } => Ok(Child::new(pid, status)),
            _ => Err(unexpected()),
        }
    }

    /// Ends every process of the account and wipes its folder, as dropping it does, and says whether that worked.
    /// Nothing can be started afterwards.
    pub fn release(&self) -> Result<(), Error> {
        let Some(mut keeper) = self.keeper().take() else { return Ok(()) };
        let mut finished = keeper.finish(&self.slot);
        for _ in 0..3 {
            if let Err(Error::KeeperLost { .. }) = finished {
                // A new keeper begins by clearing whatever the last one left.
                keeper = Keeper::start(&self.slot, &self.lock, &self.keeper_program)?;
                finished =
                    keeper.await_vacancy(&self.slot, &self.keeper_program).and_then(|()| keeper.finish(&self.slot));
            }
        }
        finished
    }

    fn keeper(&self) -> MutexGuard<'_, Option<Keeper>> {
        self.keeper.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn relative(&self, path: &Path) -> String {
        text(path.strip_prefix(&self.layout.root).unwrap_or(path))
    }

    fn ask(&self, request: &Request, payload: &[u8], descriptors: &[BorrowedFd]) -> Result<Frame<Reply>, Error> {
        match &*self.keeper() {
            Some(keeper) => keeper.ask(&self.slot, request, payload, descriptors),
            None => Err(Error::Keeper(format!("run account {} was already released", self.name()))),
        }
    }
}

impl Drop for Account {
    fn drop(&mut self) {
        if let Err(error) = self.release() {
            tracing::warn!(
                "run account {} is not clean, and will be swept before its next lease: {error}",
                self.name()
            );
        }
    }
}

impl Keeper {
    fn start(slot: &Slot, lock: &File, program: &Program) -> Result<Self, Error> {
        let (socket, keepers_end) = UnixStream::pair().map_err(Error::io("make a socket pair"))?;
        socket.set_read_timeout(Some(LONGEST_REPLY)).map_err(Error::io("set a timeout"))?;
        socket.set_write_timeout(Some(LONGEST_REPLY)).map_err(Error::io("set a timeout"))?;
        let process = std::process::Command::new(LAUNCHER)
            .arg(slot.number.to_string())
            .args([program.path(), Path::new(protocol::ARGUMENT), &slot.layout().root])
            .env_clear()
            .process_group(0)
            .stdin(OwnedFd::from(keepers_end))
            .stdout(lock.try_clone().map_err(Error::io("share the account's lock"))?)
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| Error::BrokenSetup {
                path: LAUNCHER.into(),
                problem: format!("cannot be started ({error})"),
            })?;
        Ok(Self { process, socket })
    }

    fn await_vacancy(&mut self, slot: &Slot, program: &Program) -> Result<(), Error> {
        let first_reply = match frame::receive::<Greeting>(&self.socket).map(|frame| frame.message) {
            Ok(Greeting::CURRENT) => frame::receive(&self.socket),
            Ok(_) => return Err(other_release(program)),
            // The keeper of release 0.1.0 begins with another message.
            Err(error) if error.kind() == io::ErrorKind::InvalidData => return Err(other_release(program)),
            Err(error) => Err(error),
        };
        let lost = match reply_of(slot, first_reply) {
            Ok(Frame { message: Reply::Vacant, .. }) => return Ok(()),
            Ok(_) => return Err(unexpected()),
            Err(error) => error,
        };
        if !has_exited(&lost) {
            return Err(lost);
        }

        // It may never have been a keeper: the launcher gives its reasons on stderr.
        let mut said = String::new();
        if let Some(stderr) = self.process.stderr.take() {
            let _ = stderr.take(4096).read_to_string(&mut said);
        }
        match self.process.wait().ok().and_then(|status| status.code()) {
            Some(code) if code == LAUNCHER_REFUSED || !said.is_empty() => {
                Err(Error::Launcher { account: slot.name.clone(), said: said.trim().into() })
            }
            _ => Err(lost),
        }
    }

    fn finish(&mut self, slot: &Slot) -> Result<(), Error> {
        let finished = self.ask(slot, &Request::Finish, &[], &[]).map(drop);
        if finished.as_ref().err().is_none_or(has_exited) {
            let _ = self.process.wait();
        }
        finished
    }

    fn ask(&self, slot: &Slot, request: &Request, payload: &[u8], sent: &[BorrowedFd]) -> Result<Frame<Reply>, Error> {
        reply_of(slot, frame::send(&self.socket, request, payload, sent).and_then(|()| frame::receive(&self.socket)))
    }
}

fn reply_of(slot: &Slot, received: io::Result<Frame<Reply>>) -> Result<Frame<Reply>, Error> {
    match received {
        Ok(Frame { message: Reply::Failed(fault), .. }) => Err(Error::from_keeper(fault)),
        Ok(frame) => Ok(frame),
        Err(source) => Err(Error::KeeperLost { account: slot.name.clone(), source }),
    }
}

/// Whether a keeper whose last word was `error` is on its way out, and not merely stuck.
fn has_exited(error: &Error) -> bool {
    !matches!(error, Error::KeeperLost { source, .. } if source.kind() == io::ErrorKind::WouldBlock)
}

fn other_release(program: &Program) -> Error {
    let problem = format!(
        "{} belongs to another release, and does not speak version {} of the keeper's protocol; \
         install the aumos-supervisor that matches this program",
        program.path().display(),
        Greeting::CURRENT.protocol
    );
    Error::Io { action: "start a keeper", source: io::Error::new(io::ErrorKind::Unsupported, problem) }
}

fn unexpected() -> Error {
    Error::Keeper("the keeper gave an answer that does not fit the request".into())
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
