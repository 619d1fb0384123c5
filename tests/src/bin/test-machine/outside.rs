//! The part that stays outside: it becomes root, reserves ids, and starts the machine's init.

use std::env;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::Command;

use aumos_tests::paths;
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::Signal;

use crate::init::Request;

/// Far above the ids that `useradd`, subordinate ranges and systemd hand out.
const FIRST_ID: u32 = 1_900_000_000;
const IDS_PER_MACHINE: u32 = 1000;

/// Names the real folder that `--on-disk` uses.
pub const DISK_VARIABLE: &str = "AUMOS_TEST_DISK";

pub fn run(request: &Request) -> i32 {
    if !nix::unistd::geteuid().is_root() {
        again_through_sudo();
    }
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).expect("end with the parent");
    let (first_id, _reservation) = reserve_ids();
    let disk = request.on_disk.then(|| tempfile::tempdir_in("/var/tmp").expect("make a folder on disk"));

    let mut init = Command::new(env::current_exe().expect("own path"));
    init.args(env::args_os().skip(1)).env(paths::FIRST_ID_VARIABLE, first_id.to_string());
    init.envs(disk.iter().map(|disk| (DISK_VARIABLE, disk.path())));
    unshare(CloneFlags::CLONE_NEWPID).expect("make a PID namespace");
    init.status().expect("start the machine's init").code().unwrap_or(1)
}

fn again_through_sudo() -> ! {
    let is_ours =
        |name: &str| name.starts_with("AUMOS_TEST_") || name.starts_with("RUST_") || name == "CARGO_TARGET_DIR";
    let passed = env::vars().filter(|(name, _)| is_ours(name)).map(|(name, value)| format!("{name}={value}"));
    let mut sudo = Command::new("sudo");
    sudo.arg("env").args(passed).arg(format!("AUMOS_TEST_TOOLS={}", paths::tools().display()));
    let error = sudo.arg(env::current_exe().expect("own path")).args(env::args_os().skip(1)).exec();
    panic!("a throw-away machine needs root or sudo: {error}");
}

/// An abstract socket's name is held for as long as this process lives, and leaves no file.
fn reserve_ids() -> (u32, UnixListener) {
    let reserve = |number: u32| {
        let name = SocketAddr::from_abstract_name(format!("aumos-test-machine-{number}")).ok()?;
        Some((FIRST_ID + number * IDS_PER_MACHINE, UnixListener::bind_addr(&name).ok()?))
    };
    (0..1000).find_map(reserve).expect("a free range of ids")
}
