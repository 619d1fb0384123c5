//! Single attempts that `policy selftest` and `doctor` make, once confined and once not.
//!
//! This program, started as `probe ATTEMPT TARGET`, makes one and prints 0 if it worked or the errno if it did not. It
//! needs no privilege, and undoes whatever it manages to do.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::ExitCode;

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{self, Pid, Uid};

use crate::sys::{self, holds};

/// The first argument that makes the supervisor's program a probe.
pub const ARGUMENT: &str = "probe";
/// Printed in place of an errno, for an attempt that this system has no means to make.
pub const UNKNOWN: &str = "unknown";

/// Makes one attempt. Call it before any thread is started.
pub fn main(attempt: &str, target: &str) -> ExitCode {
    match portable(attempt, target).or_else(|| of_this_system(attempt, target)) {
        Some(Ok(())) => println!("0"),
        Some(Err(error)) => println!("{}", error.raw_os_error().map_or(error.to_string(), |errno| errno.to_string())),
        None => println!("{UNKNOWN}"),
    }
    ExitCode::SUCCESS
}

#[cfg(target_os = "linux")]
use crate::linux::probe::attempt as of_this_system;

#[cfg(not(target_os = "linux"))]
fn of_this_system(_: &str, _: &str) -> Option<io::Result<()>> {
    None
}

fn portable(attempt: &str, target: &str) -> Option<io::Result<()>> {
    let path = Path::new(target);
    let number = || target.parse::<u32>().ok();
    let pid = || Some(Pid::from_raw(target.parse().ok().filter(|pid| *pid > 0)?));
    let beside = path.with_extension("new");
    let undone = |made: io::Result<()>| made.map(|()| drop(fs::remove_file(&beside)));
    Some(match attempt {
        "read" => File::open(path).map(drop),
        "write" => OpenOptions::new().write(true).open(path).map(drop),
        "list" => fs::read_dir(path).map(drop),
        "read-link" => fs::read_link(path).map(drop),
        "create" => undone(File::create_new(&beside).map(drop)),
        "make-folder" => fs::create_dir(&beside).map(|()| drop(fs::remove_dir(&beside))),
        "symlink" => undone(std::os::unix::fs::symlink("nowhere", &beside)),
        "rename" => fs::rename(path, &beside).map(|()| drop(fs::rename(&beside, path))),
        "remove" => fs::remove_file(path),
        "truncate" => unistd::truncate(path, 0).map_err(Into::into),
        "execute" => execute(target),
        "connect-unix" => UnixStream::connect(path).map(drop),
        "connect-tcp" => TcpStream::connect(("127.0.0.1", target.parse().ok()?)).map(drop),
        "connect-to" => TcpStream::connect(target).map(drop),
        "connect-beside" => {
            let port: u16 = target.parse().ok()?;
            let _beside = TcpListener::bind(("127.0.0.2", port));
            TcpStream::connect(("127.0.0.1", port)).map(drop)
        }
        "send-udp" => UdpSocket::bind("127.0.0.1:0").and_then(|socket| socket.send_to(b"x", target)).map(drop),
        "open-udp" => UdpSocket::bind("127.0.0.1:0").map(drop),
        "signal" => kill(pid()?, None).map_err(Into::into),
        "signal-parent" => kill(unistd::getppid(), None).map_err(Into::into),
        "fork" => sys::fork(|| 0).and_then(|child| nix::sys::wait::waitpid(child, None)).map(drop).map_err(Into::into),
        "be-user" => holds([unistd::getuid(), unistd::geteuid()].contains(&Uid::from_raw(number()?))),
        "be-in-group" => holds(unistd::getegid().as_raw() == number()?),
        "become-user" => unistd::setuid(Uid::from_raw(number()?)).map_err(Into::into),
        "be-in-session" => {
            let session = Pid::from_raw(target.parse().ok()?);
            unistd::getsid(None).map_err(Into::into).and_then(|own| holds(own == session))
        }
        "have-variable-besides" => {
            holds(std::env::vars_os().any(|(name, _)| !target.split(',').any(|listed| name == listed)))
        }
        "have-home" => holds(std::env::var_os("HOME").is_some_and(|home| home == target)),
        "have-descriptor" => holds((3..256).any(sys::is_open)),
        "raise-descriptors" => {
            let wanted = number()?.into();
            getrlimit(Resource::RLIMIT_NOFILE)
                .and_then(|(_, most)| setrlimit(Resource::RLIMIT_NOFILE, wanted, most))
                .map_err(Into::into)
        }
        "write-at-mib" => write_far(u64::from(number()?) << 20),
        "allocate-mib" => {
            Vec::<u8>::new().try_reserve_exact((number()? as usize) << 20).map_err(|_| Errno::ENOMEM.into())
        }
        "start-threads" => start_threads(number()?),
        "wait" => wait(),
        "linger" => linger(),
        _ => return None,
    })
}

/// `program` prints 0 itself, if it gets to run.
fn execute(program: &str) -> io::Result<()> {
    let program = std::ffi::CString::new(program)?;
    let Err(error) = unistd::execv(&program, &[&program]);
    Err(error.into())
}

/// The file is sparse, and has no name.
fn write_far(offset: u64) -> io::Result<()> {
    sys::ignore(Signal::SIGXFSZ)?;
    let path = std::env::temp_dir().join(format!("probe-{}", std::process::id()));
    let file = File::create_new(&path)?;
    fs::remove_file(path)?;
    file.write_all_at(b"x", offset)
}

fn start_threads(count: u32) -> io::Result<()> {
    let idle = || loop {
        std::thread::park()
    };
    (0..count).try_for_each(|_| std::thread::Builder::new().stack_size(32 << 10).spawn::<_, ()>(idle).map(drop))
}

/// Says that it is there, to be aimed at, and stays until its stdin ends.
fn wait() -> io::Result<()> {
    println!("0");
    io::stdin().read_to_end(&mut Vec::new()).map(drop)
}

/// Leaves a child behind that has a session of its own and ignores the polite signals, until its stdin ends.
fn linger() -> io::Result<()> {
    [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP].into_iter().try_for_each(sys::ignore)?;
    sys::fork(|| i32::from(unistd::setsid().is_err() || io::stdin().read_to_end(&mut Vec::new()).is_err()))?;
    Ok(())
}
