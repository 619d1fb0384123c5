//! The throw-away machine, as a test sees it from inside. The test itself is root.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, Uid, User};

use crate::command::Run;
use crate::paths::{self, BIN, OPERATOR};

/// The throw-away machine that the caller is in.
pub struct Machine {
    first_id: u32,
}

/// A user of the machine.
#[derive(Clone, Debug)]
pub struct Account {
    /// Its name in /etc/passwd.
    pub name: String,
    /// Unique among the machines that are running.
    pub uid: u32,
    /// The id of its own group.
    pub gid: u32,
    /// A run account's does not exist.
    pub home: PathBuf,
}

/// A process of the machine, as /proc showed it.
#[derive(Clone, Debug)]
pub struct Process {
    /// Its id inside the machine.
    pub pid: u32,
    /// Its parent's id.
    pub parent: u32,
    /// Differs from the effective one only for a keeper.
    pub real_uid: u32,
    /// The account that it acts as.
    pub effective_uid: u32,
    /// Its arguments, joined by spaces. A zombie has none.
    pub command: String,
}

impl Machine {
    /// Panics outside a machine, so that nothing here can touch a real one.
    pub fn current() -> Self {
        let first_id = std::env::var(paths::FIRST_ID_VARIABLE).ok().and_then(|id| id.parse().ok());
        Self { first_id: first_id.expect("this is not a throw-away machine") }
    }

    /// `aumos-supervisor ARGS`, as the operator.
    pub fn supervisor(&self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = self.operator(Path::new(BIN).join("aumos-supervisor"));
        command.args(args);
        command
    }

    /// `program`, as the operator, in the operator's home and with a plain environment.
    pub fn operator(&self, program: impl AsRef<OsStr>) -> Command {
        self.operator_account().command(program)
    }

    /// A shell script, as the operator.
    pub fn sh(&self, script: &str) -> Command {
        self.operator_account().sh(script)
    }

    /// `aumos-setup ARGS`, as the operator would run it through sudo.
    pub fn setup(&self, args: &[&str]) -> Command {
        let mut command = Command::new(Path::new(BIN).join("aumos-setup"));
        command.args(args).env("SUDO_USER", OPERATOR);
        if args.first() == Some(&"install") {
            command.args(["--first-id", &self.first_run_id().to_string()]);
        }
        command
    }

    /// The kernel counts a uid's processes across namespaces, so each machine has ids of its own.
    pub fn first_run_id(&self) -> u32 {
        self.first_id + paths::RUN_ACCOUNT_OFFSET
    }

    /// The user for whom setup was run.
    pub fn operator_account(&self) -> Account {
        self.account(OPERATOR)
    }

    /// The user of that name, who must exist.
    pub fn account(&self, name: &str) -> Account {
        let user = User::from_name(name).expect("look up a user").unwrap_or_else(|| panic!("no user {name}"));
        Account { name: user.name, uid: user.uid.as_raw(), gid: user.gid.as_raw(), home: user.dir }
    }

    /// The run account of `slot`. The operator's slots start at 1.
    pub fn run_account(&self, slot: u32) -> Account {
        self.account(&format!("_aumos-run{slot}"))
    }

    /// Makes another ordinary user, with a closed home.
    pub fn add_user(&self, name: &str) -> Account {
        let is_free = |&id: &u32| User::from_uid(Uid::from_raw(id)).expect("look up a user").is_none();
        let id = (self.first_id..).find(is_free).expect("a free id");
        append("/etc/passwd", &format!("{name}:x:{id}:{id}::/home/{name}:/bin/bash\n"));
        append("/etc/shadow", &format!("{name}:*:20000:0:99999:7:::\n"));
        append("/etc/group", &format!("{name}:x:{id}:\n"));
        let account = self.account(name);
        fs::create_dir_all(&account.home).expect("make a home");
        chown(&account.home, Some(id), Some(id)).expect("give the home away");
        fs::set_permissions(&account.home, Permissions::from_mode(0o700)).expect("close the home");
        account
    }

    /// The operator's home, mode 0700.
    pub fn home(&self) -> PathBuf {
        Path::new("/home").join(OPERATOR)
    }

    /// The operator's default state directory.
    pub fn state(&self) -> PathBuf {
        self.home().join(".aumos")
    }

    /// Writes a file of the operator's, and the folders on the way. A relative path starts at the home.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home().join(path);
        self.make_folder(path.parent().expect("a file is in a folder"));
        fs::write(&path, content).unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
        self.give_to_operator(&path);
        path
    }

    /// Like [`Self::write`], with mode 0755.
    pub fn write_executable(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.write(path, content);
        fs::set_permissions(&path, Permissions::from_mode(0o755)).expect("make it executable");
        path
    }

    /// Makes a folder of the operator's, and those on the way. A relative path starts at the home.
    pub fn make_folder(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = self.home().join(path);
        if !path.exists() {
            self.make_folder(path.parent().expect("the root exists"));
            fs::create_dir(&path).unwrap_or_else(|error| panic!("cannot make {}: {error}", path.display()));
            self.give_to_operator(&path);
        }
        path
    }

    /// Copies a file or folder into the operator's home. A relative path starts at the repository.
    pub fn copy_in(&self, source: impl AsRef<Path>) -> PathBuf {
        let source = paths::repository().join(source);
        let copy = self.home().join(source.file_name().expect("a named file"));
        Command::new("cp").arg("-R").args([&source, &copy]).ok();
        Command::new("chown").args(["-R", &format!("{OPERATOR}:")]).arg(&copy).ok();
        Command::new("chmod").args(["-R", "u+w"]).arg(&copy).ok();
        copy
    }

    /// Lets a stand-in listen at `address`, and gives `name` to it in /etc/hosts. No interface gets the address, so it
    /// does not count as the machine's own.
    pub fn add_host(&self, name: &str, address: &str) {
        Command::new("ip").args(["route", "replace", "local", address, "dev", "lo"]).ok();
        append("/etc/hosts", &format!("{address} {name}\n"));
    }

    /// Every process of the machine, zombies included.
    pub fn processes(&self) -> Vec<Process> {
        let entries = fs::read_dir("/proc").expect("list /proc").flatten();
        entries.filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    /// The processes of run accounts, keepers included.
    pub fn run_processes(&self) -> Vec<Process> {
        self.processes().into_iter().filter(|process| process.effective_uid >= self.first_run_id()).collect()
    }

    /// Signals one process of this machine. It is no error that it has gone.
    pub fn signal(&self, pid: u32, signal: Signal) {
        let pid = i32::try_from(pid).ok().filter(|&pid| pid > 1).expect("the id of one process");
        assert!(matches!(kill(Pid::from_raw(pid), signal), Ok(()) | Err(nix::Error::ESRCH)));
    }

    fn give_to_operator(&self, path: &Path) {
        chown(path, Some(self.first_id), Some(self.first_id)).expect("give it to the operator");
    }
}

impl Account {
    /// `program`, as this user, with the environment of a plain login.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.uid(self.uid).gid(self.gid).current_dir(if self.home.exists() { &self.home } else { Path::new("/") });
        command.env_clear().env("HOME", &self.home).env("USER", &self.name).env("LOGNAME", &self.name);
        command.env("PATH", format!("{BIN}:/usr/bin:/bin")).env("LANG", "C.UTF-8");
        command
    }

    /// A shell script, as this user.
    pub fn sh(&self, script: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", script]);
        command
    }
}

impl Process {
    fn read(pid: u32) -> Option<Self> {
        let status = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/status")).ok()?).into_owned();
        let field = |name: &str, index: usize| {
            status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().nth(index)?.parse().ok()
        };
        let command = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/cmdline")).ok()?).replace('\0', " ");
        let (parent, real_uid, effective_uid) = (field("PPid:", 0)?, field("Uid:", 0)?, field("Uid:", 1)?);
        Some(Self { pid, parent, real_uid, effective_uid, command: command.trim_end().into() })
    }
}

fn append(path: &str, line: &str) {
    let appended = File::options().append(true).open(path).and_then(|mut file| file.write_all(line.as_bytes()));
    appended.unwrap_or_else(|error| panic!("cannot add to {path}: {error}"));
}
