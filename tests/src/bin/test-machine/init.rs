//! The machine's first process: it furnishes the machine, starts the command, and reaps orphans until that ends.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use aumos_tests::paths::{self, BIN, TOOLS};
use aumos_tests::{Machine, Run};
use nix::sched::{CloneFlags, unshare};
use nix::sys::signal::Signal;
use nix::sys::stat::{Mode, umask};
use nix::sys::wait::{WaitStatus, wait};

use crate::mounts;

pub struct Request {
    accounts: String,
    pub on_disk: bool,
    as_root: bool,
    command: Vec<OsString>,
}

impl Request {
    pub fn parse() -> Self {
        let mut request = Self { accounts: "4".into(), on_disk: false, as_root: false, command: Vec::new() };
        let mut words = env::args_os().skip(1).peekable();
        while let Some(option) = words.next_if(|word| word.as_encoded_bytes().starts_with(b"-")) {
            match option.to_str() {
                Some("--accounts") => request.accounts = words.next().unwrap_or_default().to_string_lossy().into(),
                Some("--on-disk") => request.on_disk = true,
                Some("--as-root") => request.as_root = true,
                Some("--") => break,
                other => {
                    eprintln!("usage: tests/shell [--accounts N] [--on-disk] [--as-root] [COMMAND...]");
                    std::process::exit(if other == Some("--help") { 0 } else { 2 });
                }
            }
        }
        request.command = if words.peek().is_some() { words.collect() } else { vec!["bash".into()] };
        request
    }
}

pub fn run(request: &Request) -> i32 {
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL).expect("end with the parent");
    unshare(CloneFlags::CLONE_NEWNS | CloneFlags::CLONE_NEWNET | CloneFlags::CLONE_NEWIPC).expect("make namespaces");
    close_inherited_descriptors();
    umask(Mode::from_bits_truncate(0o022));
    let programs = paths::built_programs();
    mounts::make_private(&[&programs, Path::new(&request.command[0])]);
    Command::new("ip").args(["link", "set", "lo", "up"]).ok();
    fs::write("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n").expect("write /etc/hosts");
    install_programs(&programs);

    let machine = Machine::current();
    if Path::new("/etc/aumos").exists() {
        // The real machine's own installation shows through the overlay, and goes from the overlay alone.
        machine.setup(&["uninstall"]).ok();
    }
    machine.add_user(paths::OPERATOR);
    mounts::put_on_disk(&machine.home());
    if request.accounts != "0" {
        mounts::put_on_disk(Path::new("/var/lib/aumos"));
        machine.setup(&["install", "--accounts", &request.accounts]).ok();
    }

    let mut command =
        if request.as_root { Command::new(&request.command[0]) } else { machine.operator(&request.command[0]) };
    command.args(&request.command[1..]).envs(env::var_os("TERM").map(|term| ("TERM", term))).env_remove("TMPDIR");
    match command.spawn().map(|child| child.id()) {
        Ok(pid) => reap_until(pid),
        Err(error) => panic!("cannot start {:?}: {error}", request.command[0]),
    }
}

/// Whatever started the tests may have left some open, and they lead out of the machine.
fn close_inherited_descriptors() {
    let entries = fs::read_dir("/proc/self/fd").expect("list descriptors").flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // The listing's own is closed already.
    open.into_iter().filter(|&descriptor| descriptor > 2).for_each(|descriptor| _ = nix::unistd::close(descriptor));
}

fn install_programs(built: &Path) {
    let vacate = |name: &str| {
        let path = Path::new(BIN).join(name);
        if path.symlink_metadata().is_ok() {
            fs::remove_file(&path).expect("remove the machine's own copy");
        }
        path
    };
    for name in paths::PROGRAMS {
        let (source, copy) = (built.join(name), vacate(name));
        let copied = fs::copy(&source, &copy);
        copied.unwrap_or_else(|error| panic!("{}: {error}; run `cargo build --workspace`", source.display()));
        fs::set_permissions(copy, std::os::unix::fs::PermissionsExt::from_mode(0o755)).expect("open it to all");
    }
    let mut links =
        vec![("claude", paths::claude()), ("codex", format!("{TOOLS}/vendor/node_modules/.bin/codex").into())];
    if !Path::new("/usr/bin/node").exists() {
        links.push(("node", paths::node(22)));
    }
    for (name, target) in links {
        symlink(target, vacate(name)).expect("link a tool");
    }
}

fn reap_until(command: u32) -> i32 {
    loop {
        match wait().expect("wait for a child") {
            WaitStatus::Exited(pid, code) if pid.as_raw().cast_unsigned() == command => return code,
            WaitStatus::Signaled(pid, signal, _) if pid.as_raw().cast_unsigned() == command => {
                return 128 + signal as i32;
            }
            _ => {}
        }
    }
}
