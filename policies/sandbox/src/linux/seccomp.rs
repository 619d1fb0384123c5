//! The plan's system-call rules, as a seccomp filter.

use std::collections::BTreeMap;

use aumos_plan::{Answer, Condition, Plan, SyscallRule};
use libc::{BPF_ABS, BPF_JA, BPF_JGE, BPF_JGT, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};
use syscalls::Sysno;

use crate::fault::Fault;

/// For each call, the alternatives that match it. `None` matches whatever the arguments are.
type Matches = BTreeMap<i64, Option<Vec<SeccompRule>>>;

const LOAD: u16 = (BPF_LD | BPF_W | BPF_ABS) as u16;
const JUMP: u16 = (BPF_JMP | BPF_JA) as u16;
const IF_AT_LEAST: u16 = (BPF_JMP | BPF_JGE | BPF_K) as u16;
const IF_ABOVE: u16 = (BPF_JMP | BPF_JGT | BPF_K) as u16;
const RETURN: u16 = (BPF_RET | BPF_K) as u16;

/// The filters of `plan` as the kernel takes them, eight bytes an instruction, to be installed in this order.
pub fn seccomp_filters(plan: &Plan) -> Result<Vec<Vec<u8>>, String> {
    let bytes = |op: &sock_filter| [&op.code.to_ne_bytes()[..], &[op.jt, op.jf], &op.k.to_ne_bytes()].concat();
    Ok(vec![compile(plan)?.iter().flat_map(bytes).collect()])
}

pub(super) fn compile(plan: &Plan) -> Result<BpfProgram, String> {
    plan.syscalls.values().try_for_each(SyscallRule::check)?;
    try_compile(plan).map_err(|error| format!("cannot compile the system-call rules: {error}"))
}

/// One program in three stages, each of which answers or falls through: the refusals, the calls that are always
/// allowed, and those that are allowed on a condition. What is left, x32's calls included, gets ENOSYS. The first
/// stage kills a process that uses another architecture's calls.
fn try_compile(plan: &Plan) -> Result<BpfProgram, BackendError> {
    let mut refusals: BTreeMap<i32, Matches> = BTreeMap::new();
    let mut allowed = Matches::new();
    for rule in plan.syscalls.values() {
        add(errno_of(rule.answer).map_or(&mut allowed, |errno| refusals.entry(errno).or_default()), rule)?;
    }
    // So that there is a first stage even where nothing is refused.
    refusals.entry(libc::EPERM).or_default();

    let refusal = |errno: i32| SeccompAction::Errno(errno.unsigned_abs());
    let mut program = Vec::new();
    // A call that is skipped, with errno 0, is tried last: a real refusal beats it.
    for (errno, matches) in refusals.into_iter().rev() {
        program.extend(falling_through(filter(matches, refusal(errno), SeccompAction::Allow)?));
    }
    let (always, sometimes): (Matches, Matches) = allowed.into_iter().partition(|(_, when)| when.is_none());
    program.extend(allow_ranges(always.keys().filter_map(|number| u32::try_from(*number).ok())));
    program.extend(filter(sometimes, SeccompAction::Allow, refusal(libc::ENOSYS))?);
    if program.len() > libc::BPF_MAXINSNS as usize {
        Err(BackendError::FilterTooLarge(program.len()))
    } else {
        Ok(program)
    }
}

/// Where `stage` would allow a call, it goes on to whatever follows it.
fn falling_through(mut stage: BpfProgram) -> BpfProgram {
    for (left, op) in (0..).zip(stage.iter_mut().rev()) {
        if (op.code, op.k) == (RETURN, libc::SECCOMP_RET_ALLOW) {
            (op.code, op.k) = (JUMP, left);
        }
    }
    stage
}

/// The kernel compiles a filter at every launch, at a cost for each instruction, and seccompiler spends five on each
/// call. Runs of consecutive `numbers`, which come sorted, take three each.
fn allow_ranges(numbers: impl Iterator<Item = u32>) -> BpfProgram {
    let mut ranges: Vec<(u32, u32)> = Vec::new();
    for number in numbers {
        match ranges.last_mut() {
            Some((_, last)) if *last + 1 == number => *last = number,
            _ => ranges.push((number, number)),
        }
    }
    let op = |code, k, jt, jf| sock_filter { code, jt, jf, k };
    let allow = |(first, last)| {
        [op(IF_AT_LEAST, first, 0, 2), op(IF_ABOVE, last, 1, 0), op(RETURN, libc::SECCOMP_RET_ALLOW, 0, 0)]
    };
    // The call's number is the first word of what the kernel shows a filter.
    std::iter::once(op(LOAD, 0, 0, 0)).chain(ranges.into_iter().flat_map(allow)).collect()
}

pub(super) fn install(program: &BpfProgram) -> Result<(), Fault> {
    seccompiler::apply_filter(program).map_err(|error| Fault::step("apply seccomp", error))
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

#[cfg(test)]
mod tests {
    use aumos_plan::{Facts, Policy, Profile};

    use super::*;

    /// Runs `program` as the kernel would, on a call whose arguments are all `argument`.
    fn answer(program: &BpfProgram, architecture: u32, number: u32, argument: u32) -> u32 {
        let (mut at, mut held) = (0, 0);
        loop {
            let op = &program[at];
            let branch = |taken: bool| usize::from(if taken { op.jt } else { op.jf });
            at += 1;
            match op.code {
                LOAD => held = [number, architecture].get(op.k as usize / 4).copied().unwrap_or(argument),
                JUMP => at += op.k as usize,
                IF_AT_LEAST => at += branch(held >= op.k),
                IF_ABOVE => at += branch(held > op.k),
                RETURN => return op.k,
                code if u32::from(code) == BPF_JMP | libc::BPF_JEQ => at += branch(held == op.k),
                code if u32::from(code) == libc::BPF_ALU | libc::BPF_AND => held &= op.k,
                code => panic!("instruction {code:#x}"),
            }
        }
    }

    /// What the policy says, read directly.
    fn meant(rules: &[&SyscallRule], argument: u32) -> u32 {
        let holds = |Condition { is, is_not, has_any, .. }: &Condition| match has_any {
            Some(bits) => argument & bits != 0,
            None => is.contains(&argument) || (is.is_empty() && !is_not.contains(&argument)),
        };
        match rules.iter().filter(|rule| rule.when.iter().all(holds)).map(|rule| errno_of(rule.answer)).max() {
            Some(None) => libc::SECCOMP_RET_ALLOW,
            errno => libc::SECCOMP_RET_ERRNO | errno.flatten().unwrap_or(libc::ENOSYS).unsigned_abs(),
        }
    }

    #[test]
    fn the_program_answers_every_call_as_the_policy_says() {
        let template = Policy::built_in(Profile::Recipe).template().unwrap();
        for policy in Profile::ALL.map(Policy::built_in).into_iter().chain([template]) {
            let plan = policy.plan(&Facts::default());
            let program = compile(&plan).unwrap();
            let ours = program[1].k;
            let mut rules: BTreeMap<i64, Vec<&SyscallRule>> = BTreeMap::new();
            for rule in plan.syscalls.values() {
                rule.calls
                    .iter()
                    .filter_map(|call| number_of(call))
                    .for_each(|number| rules.entry(number).or_default().push(rule));
            }
            for number in (0..600).chain([0x4000_0000, 0x4000_0101, u32::MAX]) {
                let rules = rules.get(&number.into()).map_or(&[][..], Vec::as_slice);
                for argument in
                    [0, 1, 2, 6, 16, 0x11, 0x21, 40, 0x5401, 0x5412, 0x1_0000, 0x1000_0000, 0x2000_0000, u32::MAX]
                {
                    assert_eq!(
                        answer(&program, ours, number, argument),
                        meant(rules, argument),
                        "{number}({argument:#x})"
                    );
                }
                assert_eq!(answer(&program, ours ^ 1, number, 0), libc::SECCOMP_RET_KILL_PROCESS);
            }
        }
    }
}
