//! The operator's own login, whose refresh token works once and whose renewal revokes the old access token.

use std::fs;
use std::io::{BufRead, BufReader};

use aumos_tests::model::{Model, Step};
use aumos_tests::{Finished, Machine, Run, machine, wait_until};
use jiff::Timestamp;
use nix::sys::signal::Signal;

use crate::run_support::*;
use crate::support::*;

/// Instances `a` and `b`, on a login with an hour left.
fn two_instances(m: &Machine, vendor: &str, token: &str, script: impl Into<Vec<Step>>) -> (Model, std::path::PathBuf) {
    let (model, package) = (Model::as_vendors(m, script), m.package(MANAGER).write());
    for name in ["a", "b"] {
        m.supervisor([
            "install",
            package.to_str().unwrap(),
            "--yes",
            "--as",
            name,
            "--runtime",
            vendor,
            "--token",
            token,
        ])
        .ok();
    }
    let file = model.subscription().log_in(m, vendor);
    (model, file)
}

fn renewals(model: &Model) -> u32 {
    let subscription = model.subscription();
    assert_eq!(subscription.refused_renewals, 0);
    subscription.generation - 1
}

/// Two runs overlap, and each outlives two tokens: one that expires, and one that is revoked.
fn outlives_its_tokens(m: &Machine, vendor: &str) {
    let (model, file) = two_instances(m, vendor, "outside", [hold(), hold(), decide()]);
    let runs = ["a", "b"].map(|name| run(m, name).args(["--timeout", "20h"]).start());

    let held = await_held(m, 2);
    assert_eq!(renewals(&model), 0, "a login that works is left alone");
    model.subscription().expires = 0;
    release(m, held.clone());

    wait_until("both have gone on", || await_held(m, 2).iter().all(|pid| !held.contains(pid)));
    assert_eq!(renewals(&model), 1);
    model.subscription().is_revoked = true;
    release(m, await_held(m, 2));

    for finished in runs.map(Finished::of) {
        ended(&finished, "decided", None);
    }
    assert_eq!(renewals(&model), 2);
    assert!(fs::read_to_string(file).unwrap().contains("refresh-3"), "the operator holds the refresh token that works");

    // A token that is known to have expired is renewed before it is sent.
    model.set_script([]);
    model.subscription().expires = Timestamp::now().as_second() - 60;
    model.subscription().log_in(m, vendor);
    let before = model.questions().len();
    ended(&run(m, "a").ok(), "no-proposal", None);
    assert!(renewals(&model) > 2 && model.questions().len() == before + 1);
}

#[test]
fn overlapping_runs_of_claude_outlive_their_tokens() {
    machine(|m| outlives_its_tokens(m, "claude"));
}

#[test]
fn overlapping_runs_of_codex_outlive_their_tokens() {
    machine(|m| outlives_its_tokens(m, "codex"));
}

/// An hour is too little for a run of four that holds its token.
fn stays_logged_in(m: &Machine, vendor: &str) {
    let search = Step::shell("grep -rh 'refresh-[0-9]' $HOME /proc/$PPID/environ; echo searched");
    let (model, file) = two_instances(m, vendor, "inside", [search]);

    ended(&run(m, "a").args(["--timeout", "5m"]).ok(), "no-proposal", None);
    assert_eq!(renewals(&model), 0, "a login that lasts is left alone");

    let before = model.questions().len();
    let together = ["a", "b"].map(|name| run(m, name).start()).map(Finished::of);
    for finished in together.into_iter().chain([run(m, "a").run()]) {
        ended(&finished, "no-proposal", None);
    }
    assert_eq!(renewals(&model), 1);
    assert!(fs::read_to_string(file).unwrap().contains("refresh-2"), "the operator holds the refresh token that works");

    let (renewed, sent) = (model.subscription().access_token(vendor), model.questions().split_off(before));
    assert!(sent.len() >= 6 && sent.iter().all(|sent| sent.token() == Some(&renewed)), "{sent:?}");
    for result in model.results() {
        let has_refresh_token = result.output.contains("refresh-1") || result.output.contains("refresh-2");
        assert!(result.output.contains("searched") && !has_refresh_token);
    }

    let too_long = run(m, "a").args(["--timeout", "20h"]).exits(1).says("shorten --timeout");
    assert!(ended(&too_long, "failed", Some("login-expiring"))["journal"].is_null());
}

#[test]
fn claudes_login_is_renewed_once_and_outside_the_runs() {
    machine(|m| stays_logged_in(m, "claude"));
}

#[test]
fn codexs_login_is_renewed_once_and_outside_the_runs() {
    machine(|m| stays_logged_in(m, "codex"));
}

#[test]
fn a_token_that_a_run_holds_is_not_revoked_by_another_run_or_the_service() {
    machine(|m| {
        let (model, _) = two_instances(m, "claude", "inside", [hold(), decide()]);
        let short = run(m, "a").args(["--timeout", "20m"]).start();
        let held = await_held(m, 1);

        let mut long = run(m, "b").start();
        let mut said = BufReader::new(long.stderr.as_mut().unwrap()).lines().map_while(Result::ok);
        assert!(said.any(|line| line.contains("waiting for the runs that hold the login")));

        // The service does not end in the middle of its look at the logins, which is its first chore.
        let mut service = supervisor(m, &["serve"]).start();
        let mut logged = BufReader::new(service.stderr.as_mut().unwrap()).lines().map_while(Result::ok);
        assert!(logged.any(|line| line.contains("service started")));
        m.package("witness").install(&["--runtime", "reference"]);
        m.supervisor(["event", "manual", "Wake up.", "--instance", "witness"]).ok();
        wait_until("the service has been round", || {
            m.supervisor(["runs", "show", "witness"]).run().stdout.contains("decided")
        });
        m.signal(service.id(), Signal::SIGTERM);
        Finished::of(service).exits(0);
        assert_eq!(renewals(&model), 0);

        model.set_script([Step::shell("true"), decide()]);
        release(m, held);
        ended(&Finished::of(short), "decided", None);
        ended(&Finished::of(long), "decided", None);
        assert_eq!(renewals(&model), 1);
    });
}

#[test]
fn claude_is_told_its_subscription_and_the_record_names_the_model() {
    machine(|m| {
        let (model, _) = two_instances(m, "claude", "outside", [Step::shell("tr '\\0' ' ' </proc/$PPID/environ")]);
        let result = run(m, "a").ok().json();
        assert!(model.output("0").contains("CLAUDE_CODE_SUBSCRIPTION_TYPE=max"));

        let mut own_cli = m.operator("claude");
        own_cli.args(["-p", "Hello.", "--tools="]).env("NODE_EXTRA_CA_CERTS", aumos_tests::model::vendor::AUTHORITY);
        own_cli.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").ok();
        assert_eq!(result["usage"]["model"], model.questions().last().unwrap().body["model"]);
    });
}

#[test]
fn a_login_that_cannot_be_renewed_ends_the_run_with_its_remedy() {
    machine(|m| {
        let (model, _) = two_instances(m, "claude", "outside", []);
        model.subscription().generation = 7;
        ended(&run(m, "a").exits(1).says("claude setup-token"), "failed", Some("login-rejected"));
        assert!(model.subscription().refused_renewals < 10, "each retry of the CLI's tried a renewal");
    });
}
