//! The probes' attempts on interfaces that only Linux has.

#![allow(unsafe_code, reason = "a named system layer")]

use std::ffi::CString;
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};

use libc::c_long;
use nix::errno::Errno;

use crate::sys::holds;

/// One argument of a system call. A buffer is borrowed for the call, so the kernel can touch nothing else.
enum Arg<'a> {
    Int(c_long),
    In(&'a [u8]),
    Out(&'a mut [u8; 256]),
}
use Arg::{In, Int, Out};

fn call<const N: usize>(number: c_long, args: [Arg; N]) -> io::Result<c_long> {
    let mut raw = [0; 6];
    for (raw, arg) in raw.iter_mut().zip(args) {
        *raw = match arg {
            Int(value) => value,
            In(bytes) => bytes.as_ptr() as c_long,
            Out(bytes) => bytes.as_mut_ptr() as c_long,
        };
    }
    // SAFETY: each caller below passes a live buffer, at least as long as the kernel's structure, wherever the call
    // takes a pointer, and none of the calls changes this process's mappings or closes a descriptor that it owns.
    Ok(Errno::result(unsafe { libc::syscall(number, raw[0], raw[1], raw[2], raw[3], raw[4], raw[5]) })?)
}

fn int(value: impl Into<c_long>) -> Arg<'static> {
    Int(value.into())
}

pub(crate) fn attempt(attempt: &str, target: &str) -> Option<io::Result<()>> {
    use libc::*;
    let text = CString::new(target).ok()?;
    let (text, pid) = (text.as_bytes_with_nul(), target.parse::<i32>().ok().filter(|pid| *pid > 0));
    let (own, mut buffer) = (std::process::id(), [0; 256]);
    let socket = |family: i32, kind: i32, protocol: i32| call(SYS_socket, [int(family), int(kind), int(protocol)]);
    let private = || int(IPC_PRIVATE);
    let made = match attempt {
        "connect-abstract" => {
            return Some(
                SocketAddr::from_abstract_name(target).and_then(|name| UnixStream::connect_addr(&name)).map(drop),
            );
        }
        "may-gain-privileges" => {
            return Some(nix::sys::prctl::get_no_new_privs().map_err(Into::into).and_then(|set| holds(!set)));
        }
        // Stdout is a pipe, so "not a terminal" means that the request got as far as the driver.
        "type-into-terminal" => match call(SYS_ioctl, [Int(1), Int(TIOCSTI as c_long), In(b"x")]) {
            Err(error) if error.raw_os_error() == Some(ENOTTY) => Ok(0),
            other => other,
        },
        "be-traced" => call(SYS_ptrace, [Int(0), Int(0), Int(0), Int(0)]),
        "read-memory" => call(SYS_process_vm_readv, [int(own), In(&buffer), Int(1), In(&buffer), Int(1), Int(0)]),
        "take-descriptor" => call(SYS_pidfd_open, [int(own), Int(0)])
            .and_then(|pidfd| call(SYS_pidfd_getfd, [Int(pidfd), Int(1), Int(0)])),
        "read-limits" => call(SYS_prlimit64, [int(pid?), Int(0), Int(0), Out(&mut buffer)]),
        "read-parents-limits" => {
            call(SYS_prlimit64, [int(nix::unistd::getppid().as_raw()), Int(0), Int(0), Out(&mut buffer)])
        }
        "slow-down" => call(SYS_setpriority, [Int(0), int(pid?), Int(19)]),
        "unshare" => call(SYS_unshare, [Int(0)]),
        "user-namespace" => call(SYS_unshare, [int(CLONE_NEWUSER)]),
        "personality" => call(SYS_personality, [Int(0xffff_ffff)]),
        "io-uring" => call(SYS_io_uring_setup, [Int(1), Out(&mut buffer)]),
        "userfaultfd" => call(SYS_userfaultfd, [Int(1)]),
        "memory-file" => call(SYS_memfd_create, [In(b"probe\0"), Int(0)]),
        "device-events" => socket(AF_NETLINK, SOCK_DGRAM, NETLINK_KOBJECT_UEVENT),
        "multipath-tcp" => socket(AF_INET, SOCK_STREAM, IPPROTO_MPTCP),
        "fast-open" => {
            let to = SocketAddrV4::new(Ipv4Addr::LOCALHOST, target.parse().ok()?);
            let address =
                [&(AF_INET as u16).to_ne_bytes()[..], &to.port().to_be_bytes(), &to.ip().octets(), &[0; 8]].concat();
            socket(AF_INET, SOCK_STREAM, 0)
                .and_then(|fd| call(SYS_sendto, [Int(fd), In(b"x"), Int(1), int(MSG_FASTOPEN), In(&address), Int(16)]))
        }
        "shared-memory" => call(SYS_shmget, [private(), Int(1), Int(0o600)])
            .inspect(|id| drop(call(SYS_shmctl, [Int(*id), int(IPC_RMID)]))),
        "semaphore" => call(SYS_semget, [private(), Int(1), Int(0o600)])
            .inspect(|id| drop(call(SYS_semctl, [Int(*id), Int(0), int(IPC_RMID)]))),
        "message-queue" => {
            call(SYS_msgget, [private(), Int(0o600)]).inspect(|id| drop(call(SYS_msgctl, [Int(*id), int(IPC_RMID)])))
        }
        "posix-queue" => call(SYS_mq_open, [In(text), int(O_CREAT | O_RDWR), Int(0o600)])
            .inspect(|_| drop(call(SYS_mq_unlink, [In(text)]))),
        // The process's own keyring ends with it.
        "add-key" => {
            call(SYS_add_key, [In(b"user\0"), In(b"probe\0"), In(b"x"), Int(1), int(KEY_SPEC_PROCESS_KEYRING)])
        }
        "set-attribute" => call(SYS_setxattr, [In(text), In(b"user.probe\0"), In(b"x"), Int(1), Int(0)]),
        _ => return None,
    };
    Some(made.map(drop))
}
