//! The plan's system-call rules, as seccomp filters.

use std::collections::BTreeMap;

use aumos_plan::{Answer, Condition, Plan, SyscallRule};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};
use syscalls::Sysno;

/// For each call, the alternatives that match it. `None` matches whatever the arguments are.
type Matches = BTreeMap<i64, Option<Vec<SeccompRule>>>;

/// The filters of `plan` as the kernel takes them, eight bytes an instruction, to be installed in this order.
pub fn seccomp_filters(plan: &Plan) -> Result<Vec<Vec<u8>>, String> {
    let bytes =
        |op: &seccompiler::sock_filter| [&op.code.to_ne_bytes()[..], &[op.jt, op.jf], &op.k.to_ne_bytes()].concat();
    Ok(compile(plan)?.iter().map(|filter| filter.iter().flat_map(bytes).collect()).collect())
}

/// One small filter for each kind of refusal, and then the allow-list, last since it may forbid `seccomp` itself.
/// The kernel takes the strictest answer. The allow-list also turns away other architectures' calls and x32's.
pub(super) fn compile(plan: &Plan) -> Result<Vec<BpfProgram>, String> {
    plan.syscalls.values().try_for_each(SyscallRule::check)?;
    try_compile(plan).map_err(|error| format!("cannot compile the system-call rules: {error}"))
}

fn try_compile(plan: &Plan) -> Result<Vec<BpfProgram>, BackendError> {
    let mut refusals: BTreeMap<i32, Matches> = BTreeMap::new();
    // Refused calls are listed too, or the allow-list's ENOSYS would hide their own answer.
    let mut listed = Matches::new();
    for rule in plan.syscalls.values() {
        add(&mut listed, rule)?;
        if let Some(errno) = errno_of(rule.answer) {
            add(refusals.entry(errno).or_default(), rule)?;
        }
    }
    let refusal = |errno: i32| SeccompAction::Errno(errno.unsigned_abs());
    let refusals = refusals.into_iter().map(|(errno, matches)| filter(matches, refusal(errno), SeccompAction::Allow));
    refusals.chain([filter(listed, SeccompAction::Allow, refusal(libc::ENOSYS))]).collect()
}

pub(super) fn install(filters: &[BpfProgram]) -> Result<(), String> {
    let installed = filters.iter().try_for_each(|filter| seccompiler::apply_filter(filter));
    installed.map_err(|error| format!("cannot apply seccomp: {error}"))
}

fn errno_of(answer: Answer) -> Option<i32> {
    Some(match answer {
        Answer::Allow => return None,
        Answer::Skip => 0,
        Answer::Eperm => libc::EPERM,
        Answer::Eacces => libc::EACCES,
        Answer::Einval => libc::EINVAL,
        Answer::Enosys => libc::ENOSYS,
        Answer::Enotty => libc::ENOTTY,
        Answer::Eopnotsupp => libc::EOPNOTSUPP,
        Answer::Eafnosupport => libc::EAFNOSUPPORT,
        Answer::Eprotonosupport => libc::EPROTONOSUPPORT,
    })
}

fn add(matches: &mut Matches, rule: &SyscallRule) -> Result<(), BackendError> {
    let mut alternatives = vec![Vec::new()];
    for condition in &rule.when {
        let ways = ways_to_hold(condition)?;
        alternatives =
            alternatives.iter().flat_map(|all| ways.iter().map(move |way| [&all[..], way].concat())).collect();
    }
    let alternatives = if rule.when.is_empty() {
        None
    } else {
        Some(alternatives.into_iter().map(SeccompRule::new).collect::<Result<Vec<_>, _>>()?)
    };
    for number in rule.calls.iter().filter_map(|call| number_of(call)) {
        match (matches.entry(number).or_insert(Some(Vec::new())), &alternatives) {
            (Some(so_far), Some(more)) => so_far.extend_from_slice(more),
            (always, _) => *always = None,
        }
    }
    Ok(())
}

/// `None` for a call that this architecture does not have.
fn number_of(call: &str) -> Option<i64> {
    let call = if cfg!(target_arch = "aarch64") && call == "newfstatat" { "fstatat" } else { call };
    Some(call.parse::<Sysno>().ok()?.id().into())
}

/// Any one of the lists will do, and all of that list must hold.
fn ways_to_hold(condition: &Condition) -> Result<Vec<Vec<SeccompCondition>>, BackendError> {
    let test = |op, value: u32| SeccompCondition::new(condition.arg, SeccompCmpArgLen::Dword, op, value.into());
    if let Some(bits) = condition.has_any {
        let set = (0..32).map(|shift| 1 << shift).filter(|bit| bits & bit != 0);
        set.map(|bit: u32| Ok(vec![test(SeccompCmpOp::MaskedEq(bit.into()), bit)?])).collect()
    } else if condition.is.is_empty() {
        Ok(vec![condition.is_not.iter().map(|value| test(SeccompCmpOp::Ne, *value)).collect::<Result<_, _>>()?])
    } else {
        condition.is.iter().map(|value| Ok(vec![test(SeccompCmpOp::Eq, *value)?])).collect()
    }
}

fn filter(matches: Matches, matched: SeccompAction, otherwise: SeccompAction) -> Result<BpfProgram, BackendError> {
    let rules = matches.into_iter().map(|(number, alternatives)| (number, alternatives.unwrap_or_default())).collect();
    SeccompFilter::new(rules, otherwise, matched, std::env::consts::ARCH.try_into()?)?.try_into()
}
