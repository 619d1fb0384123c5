//! The seccomp filter that brings socket calls to the keeper. It is stacked on the policy's, whose refusals win.

use std::collections::BTreeMap;

use nix::sys::socket::MsgFlags;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::fault::Fault;

/// A `sendmsg` with this flag is not brought to the keeper, so that a child can send it the filter's listening end. Others
/// come only so that an attempt at UDP is on record, and none could leave in any case.
pub(super) const UNNOTIFIED: MsgFlags = MsgFlags::MSG_EOR;

pub(super) fn compile() -> Result<BpfProgram, Fault> {
    let mut program = tracing_filter().map_err(|error| Fault::step("compile the filter of socket calls", error))?;
    // seccompiler has no action that notifies, so one that is otherwise unused stands for it.
    let is_trace = |op: &&mut seccompiler::sock_filter| {
        u32::from(op.code) == libc::BPF_RET | libc::BPF_K && op.k == libc::SECCOMP_RET_TRACE
    };
    program.iter_mut().filter(is_trace).for_each(|op| op.k = libc::SECCOMP_RET_USER_NOTIF);
    Ok(program)
}

fn tracing_filter() -> Result<BpfProgram, BackendError> {
    let when = |arg, width, op, value| SeccompRule::new(vec![SeccompCondition::new(arg, width, op, value)?]);
    let with_address = || when(4, SeccompCmpArgLen::Qword, SeccompCmpOp::Ne, 0);
    let at_level = |level: i32| when(1, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, level.unsigned_abs().into());
    let unnotified = UNNOTIFIED.bits().unsigned_abs().into();
    let without_flag = || when(2, SeccompCmpArgLen::Dword, SeccompCmpOp::MaskedEq(unnotified), 0);

    let always = [
        libc::SYS_socket,
        libc::SYS_connect,
        libc::SYS_bind,
        libc::SYS_listen,
        libc::SYS_getsockname,
        libc::SYS_getpeername,
        libc::SYS_recvmsg,
        libc::SYS_sendmmsg,
        libc::SYS_execve,
        libc::SYS_execveat,
    ];
    let mut rules = BTreeMap::from(always.map(|call| (call, Vec::new())));
    rules.insert(libc::SYS_sendto, vec![with_address()?]);
    rules.insert(libc::SYS_sendmsg, vec![without_flag()?]);
    rules.insert(libc::SYS_recvfrom, vec![with_address()?]);
    rules.insert(libc::SYS_setsockopt, vec![at_level(libc::IPPROTO_IP)?, at_level(libc::IPPROTO_IPV6)?]);

    let architecture = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(rules, SeccompAction::Allow, SeccompAction::Trace(0), architecture)?.try_into()
}
