//! The tables of `doctor`, `policy selftest` and `conformance`.

use aumos_amp::{PROTOCOL, text};
use aumos_checks::conformance::Conformance;
use aumos_checks::doctor::{Check, Health};
use aumos_checks::selftest::{self, Process, Row, Verdict};

use super::table;

pub fn doctor(checks: &[Check]) -> String {
    let row = |check: &Check| {
        let result = match check.result {
            Health::Ok => "ok",
            Health::Missing => "missing",
            Health::Failed => "FAILED",
        };
        [check.check.clone(), result.into(), check.detail.clone()]
    };
    table(["CHECK", "RESULT", "DETAIL"], checks.iter().map(row))
}

/// One line for each probe, with a column for each kind of process. Then why any did not pass, and the totals.
pub fn selftest(rows: &[Row]) -> String {
    let same = |a: &Row, b: &Row| (a.promise, a.probe) == (b.promise, b.probe);
    let cell = |probe: &Row, process| match rows.iter().find(|row| same(row, probe) && row.profile == process) {
        Some(Row { result: Verdict::Failed, .. }) => "FAILED".into(),
        Some(row) => row.result.to_string(),
        None => "-".into(),
    };
    let firsts = rows.iter().enumerate().filter(|(index, row)| !rows[..*index].iter().any(|other| same(other, row)));
    let lines = firsts.map(|(_, probe)| {
        let [agent, server, recipe, fresh, fork] = Process::ALL.map(|process| cell(probe, process));
        [probe.promise.into(), probe.probe.into(), agent, server, recipe, fresh, fork]
    });
    let table = table(["PROMISE", "IT CANNOT", "AGENT", "SERVER", "RECIPE", "FRESH", "FORK"], lines);

    let note = |row: &Row| format!("{} ({}): {}: {}\n", row.result, row.profile, row.probe, row.detail);
    let notes: String = rows.iter().filter(|row| row.result != Verdict::Passed).map(note).collect();
    let totals = selftest::totals(rows).map(|(verdict, count)| format!("{count} {verdict}"));
    format!("{table}\n{notes}{}", totals.join(", "))
}

pub fn conformance(found: &Conformance) -> String {
    let mut lines = String::new();
    for check in &found.checks {
        let mark = if check.passed { "  ok  " } else { " FAIL " };
        lines += &format!("{mark} {}  {}\n       {}\n", check.id, check.title, text::clip(&check.detail, 1000));
    }
    lines.extend(found.lint_errors.iter().map(|error| format!(" FAIL  lint\n       {error}\n")));
    if found.answered_by_reference {
        lines += "\nThe reference runtime answered, so the package's own prompt was not tried.\n";
    }

    let Conformance { passed, total, package, .. } = found;
    let [id, version] = [&package.id, &package.version].map(|given| text::line(given.as_str().unwrap_or("?")));
    let but = if found.lint_errors.is_empty() { "" } else { ", and fails lint" };
    let verdict = if found.conformant { "CONFORMANT" } else { "NOT CONFORMANT" };
    format!("{lines}\n{PROTOCOL} {verdict}: {id}@{version} ({}) passes {passed} of {total}{but}", package.origin)
}
