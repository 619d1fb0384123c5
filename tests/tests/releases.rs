//! The releases install, set up and run the demo without the checkout. `packaging/check` does the work.

use std::process::Command;

use aumos_tests::{Run, paths};

fn check(kinds: &[&str]) {
    let mut check = Command::new(paths::repository().join("packaging/check"));
    let checked = check.arg("--programs").arg(paths::built_programs()).args(kinds).ok();
    kinds.iter().fold(checked, |checked, kind| checked.says(&format!("ok: {kind}")));
}

#[test]
fn the_deb_and_the_tarball_run_the_demo_and_leave_only_the_fund() {
    check(&["deb", "tarball"]);
}

#[test]
#[ignore = "builds the last commit from nothing, which takes minutes"]
fn cargo_install_from_git_runs_the_demo() {
    check(&["cargo"]);
}
