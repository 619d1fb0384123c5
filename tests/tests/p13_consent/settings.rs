//! The network, token, budgets, wakes and portfolio of an instance.

use aumos_tests::{Machine, Run, machine, paths};
use serde_json::{Value, json};

use crate::book_support::{ask, buy, judge, open_book};
use crate::packages_support::bare_machine;
use crate::run_support::started;

fn controls(m: &Machine, instance: &str, flags: &[&str]) -> Value {
    m.supervisor(["configure", instance, "--json"]).args(flags).ok().json()["controls"].take()
}

#[test]
fn each_control_is_stored_changed_alone_and_journalled() {
    bare_machine(|m| {
        m.package("held").install(&[
            "--network",
            "listed",
            "--allow",
            "*.example.com",
            "10.0.0.5:8080",
            "--run-budget",
            "$5",
        ]);
        let mut expected = controls(m, "held", &[]);
        assert_eq!([&expected["network"], &expected["token"], &expected["runBudget"]], ["listed", "outside", "5 USD"]);
        assert_eq!(expected["allow"].as_array().unwrap().len(), 2);

        for (flags, member, value) in [
            (&["--allow", "none", "Data.Example.org"][..], "allow", json!(["data.example.org"])),
            (&["--allow", "a.example.org,data.example.org"], "allow", json!(["a.example.org", "data.example.org"])),
            (&["--month-budget", "2,000,000 tokens"], "monthBudget", json!("2000000 tokens")),
            (&["--run-budget", "None"], "runBudget", json!(null)),
            (&["--wakes-per-day", "0"], "wakesPerDay", json!(0)),
            (&["--wakes-per-day", "default"], "wakesPerDay", json!(null)),
            (&["--token", "inside"], "token", json!("inside")),
        ] {
            expected[member] = value;
            assert_eq!(controls(m, "held", flags), expected, "{flags:?}");
        }
        for bad in
            [["--network", "lan"], ["--allow", "10.0.0.5"], ["--run-budget", "5 EUR"], ["--wakes-per-day", "none"]]
        {
            m.supervisor(["configure", "held", "--token", "outside"]).args(bad).exits(2).says(bad[1]);
        }

        m.package("held").set("version", json!("1.0.1")).write();
        m.supervisor(["upgrade", "held", "--yes"]).ok();
        assert_eq!(ask(m, "list")[0]["controls"], expected);
        m.supervisor(["journal", "export"]).ok().says("2000000 tokens");
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn a_released_state_directory_stays_open_and_inside_until_all_are_configured() {
    bare_machine(|m| {
        m.sh(&format!("tar -xpzf {}/tests/released/0.1.0/home.tar.gz", paths::CHECKOUT)).ok();
        let all_are = |network: &str, token: &str| {
            let all = ask(m, "configure --all");
            let each = all["instances"].as_array().unwrap().iter().map(|one| &one["controls"]);
            assert!(each.len() > 1);
            each.chain([&all["defaults"]]).for_each(|it| assert_eq!([&it["network"], &it["token"]], [network, token]));
        };
        let screen = m.supervisor(["install", "--yes"]).arg(m.package("newcomer").write()).ok();
        screen.says("this machine and your own network included").says("It can read your login's token");
        all_are("open", "inside");

        controls(m, "newcomer", &["--run-budget", "9 tokens"]);
        m.supervisor(["configure", "--all", "--network", "web", "--language", "ko"])
            .exits(2)
            .says("each instance's own");
        all_are("open", "inside");
        m.supervisor(["configure", "--all", "--network", "web", "--token", "outside"]).ok();
        m.package("later").install(&[]);
        all_are("web", "outside");
        assert_eq!(controls(m, "newcomer", &[])["runBudget"], "9 tokens");
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn an_instance_that_moves_leaves_its_orders_and_plans_behind() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut proposal = buy("BBB", 0.1);
        proposal["plans"] =
            json!([{"intent": "Look again.", "trigger": {"kind": "at-time", "at": "2099-01-01T00:00:00Z"}}]);
        assert_eq!(judge(m, "manager", proposal)["plans"].as_array().unwrap().len(), 1);
        m.supervisor(["configure", "manager", "--portfolio", "absent"]).exits(2).says("absent");
        assert_eq!(ask(m, "orders list")[0]["state"], "waiting");

        let run = started(m.supervisor(["run", "manager", "--", "sh", "-c", "echo ready; sleep 600"]));
        m.supervisor(["configure", "manager", "--portfolio", "default"]).exits(4);
        m.signal(run.id(), nix::sys::signal::Signal::SIGTERM);
        aumos_tests::Finished::of(run).exits(1);

        assert_eq!(ask(m, "configure manager --portfolio default")["instance"]["portfolio"], "default");
        assert_eq!(ask(m, "orders list --all")[0]["state"], "lapsed");
        let (_, answers) = crate::book_support::calls(m, "manager", &[("invocation_read", json!({}))]);
        assert_eq!([&answers[0]["standingPlans"], &answers[0]["portfolio"]["positions"]], [&json!([]), &json!([])]);
        m.supervisor(["journal", "verify"]).ok();
    });
}
