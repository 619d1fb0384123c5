//! `test-machine [--accounts N] [--on-disk] [--as-root] [COMMAND...]`: runs COMMAND on a throw-away machine.
//!
//! The machine has its own mount, PID, network and IPC namespaces, with overlays on the system folders. It has an
//! operator, the built programs, and what the real `aumos-setup` makes. COMMAND runs as the operator unless
//! `--as-root` is given, and is a shell unless named. When it ends, so does everything else in there.

#![forbid(unsafe_code)]

#[cfg(target_os = "linux")]
mod init;
#[cfg(target_os = "linux")]
mod mounts;
#[cfg(target_os = "linux")]
mod outside;

#[cfg(target_os = "linux")]
fn main() {
    let request = init::Request::parse();
    let is_init = std::process::id() == 1 && std::env::var_os(aumos_tests::paths::FIRST_ID_VARIABLE).is_some();
    std::process::exit(if is_init { init::run(&request) } else { outside::run(&request) });
}

#[cfg(not(target_os = "linux"))]
fn main() {
    panic!("a throw-away machine needs Linux namespaces");
}
