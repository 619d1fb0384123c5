//! `portfolio copy`, `compare`, `portfolio history` and the report's chart.

use std::process::{Command, Stdio};
use std::time::Instant;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Run, machine, paths, wait_until};
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::book_support::{self, ask, buy, journal, open_book};
use crate::desk::{proposal, to};
use crate::history::{desk_on, hand_to_operator, import, judge, season};

fn members<const N: usize>(of: &Value, names: [&str; N]) -> Value {
    json!(names.map(|name| &of[name])[..])
}

#[test]
fn the_guide_reaches_three_managers_on_trial_and_a_comparison_in_ten_commands() {
    machine(|m| {
        let page = std::fs::read_to_string(paths::repository().join("docs/first-run.md")).unwrap();
        let script: String = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        let (setting_up, rest) = script.split_at(script.find("aumos-supervisor compare").unwrap());
        assert!(setting_up.matches("aumos-supervisor ").count() < 10);

        // The test has no terminal to consent on, and its model is the scripted one.
        let model = Model::start([Step::gateway("decision_submit", buy("MSFT", 0.1))]);
        m.supervisor(["login", "claude"]).feed("a-dummy-token").exits(0);
        m.write(".aumos/service.toml", "pass_env = ['ANTHROPIC_BASE_URL']");
        let (installing, serving) = setting_up.split_at(setting_up.find("aumos-supervisor serve").unwrap());
        m.sh(&format!("set -e\n{}", installing.replace("--runtime claude", "--runtime claude --yes"))).ok();

        // A Monday passes.
        let fund = aumos_fund::Fund::open(m.state().join("fund.db")).unwrap();
        for name in ["a", "b", "c"] {
            fund.update_instance(name, |instance| instance.awake_since -= SignedDuration::from_hours(8 * 24)).unwrap();
        }
        drop(fund);
        Command::new("chown").args(["-R", "investor:"]).arg(m.state()).ok();
        assert!(m.sh(serving).env("ANTHROPIC_BASE_URL", model.url()).stdout(Stdio::null()).status().unwrap().success());
        for count in 1..=3 {
            wait_until("a manager has judged", || ask(m, "orders list").as_array().unwrap().len() >= count);
        }

        let table = m.sh(rest.lines().next().unwrap()).ok().says("too short to mean much").stdout;
        assert_eq!(table.lines().filter(|line| line.contains("38,210.25 USD")).count(), 4, "{table}");
        let rows = ask(m, "compare trial-a trial-b trial-c")["portfolios"].take();
        let judged = [0, 1, 2].map(|row| members(&rows[row], ["managers", "judgements"]));
        assert_eq!(json!(judged), json!([[["a"], 1], [["b"], 1], [["c"], 1]]));
        assert_eq!(ask(m, "portfolio mandate trial-c")["constraints"]["maxPositionWeight"], 0.4);
        assert!(!ask(m, "status")["attention"].to_string().contains("order-waiting"));
    });
}

/// The example of docs/comparing.md.
#[test]
fn the_figures_match_the_worked_example_with_a_split_a_dividend_a_deposit_and_two_currencies() {
    machine(|m| {
        let desk = desk_on("2025-03-03");
        import(&desk, "mine", "symbol,quantity,market\nAAA,100,\n005930,100,XKRX\nUSD,5000,\n");
        desk.prices(
            "symbol,date,close,currency\nAAA,2025-02-28,100,USD\nSPY,2025-02-28,500,USD\n005930,2025-02-28,70000,KRW\n",
        );
        desk.prices("base,quote,date,rate\nUSD,KRW,2025-02-28,1400\n");
        desk.fund.change_mandate("mine", &json!({"maxPositionWeight": 0.7})).unwrap();
        desk.fund.copy_portfolio("mine", &["trial".into()], Some("ann")).unwrap();
        desk.install("tried", "trial");
        judge(&desk, "tried", proposal("BUY", json!({"target": to("AAA", 0.9)})), 3);
        judge(&desk, "tried", proposal("BUY", json!({"target": to("AAA", 0.6)})), 1);

        desk.pass_hours(72);
        desk.prices(
            "symbol,date,close,split,dividend\nAAA,2025-03-03,100,,\nAAA,2025-03-04,55,2:1,\nAAA,2025-03-05,44,,1\n\
             SPY,2025-03-05,495,,5\n",
        );
        desk.prices("base,quote,date,rate\nUSD,KRW,2025-03-05,1250\n");
        desk.fund.fill_standing_orders().unwrap();
        import(&desk, "trial", "symbol,quantity,market\nAAA,240,\n005930,100,XKRX\nUSD,13840,\n");
        desk.pass_hours(24);
        desk.prices("symbol,date,close\nAAA,2025-03-06,54\nSPY,2025-03-06,505\n");
        hand_to_operator(desk, m);

        let row = ask(m, "compare trial --benchmark SPY")["portfolios"][0].take();
        let returns = members(&row, ["return", "leftAlone", "benchmark", "worstDrawdown", "turnover"]);
        assert_eq!(returns, json!([0.0476, 0.04490066, 0.02, 0.08490566, 0.1]));
        assert_eq!(members(&row, ["value", "deposited", "tooShort"]), json!(["32400.00", "10600.00", true]));
        let counts = members(&row, ["judgements", "overrulings", "refusedConnections", "modelCostUsd"]);
        assert_eq!(counts, json!([2, 1, 4, 0.5]));

        let table = m.supervisor(["compare", "--benchmark", "SPY"]).ok().says("counts as flat").stdout;
        let cells = Vec::from_iter(table.lines().nth(2).unwrap().split_whitespace()).join(" ");
        assert_eq!(cells, "trial tried 2025-03-03 32,400.00 USD +4.76% +4.49% +2.00% 8.49% 10.00% 2 1 4 0.50 USD");
        assert!(table.contains("too short"), "the days since the last close are no history");

        let csv = m.supervisor(["portfolio", "history", "trial", "--csv"]).ok().stdout;
        let expected = "portfolio,date,currency,value,deposited,return,left_alone,unpriced\n\
                        trial,2025-03-03,USD,20000.00,0.00,0.00000000,0.00000000,\n\
                        trial,2025-03-04,USD,21200.00,0.00,0.06000000,0.05000000,\n\
                        trial,2025-03-05,USD,19400.00,0.00,-0.03000000,-0.02000000,\n\
                        trial,2025-03-06,USD,32400.00,10600.00,0.04760000,0.04490066,\n";
        assert_eq!(&csv[..expected.len()], expected);

        // From the 6th, the book left alone is the one that the manager had made by then.
        let later = ask(m, "compare trial --since 2025-03-06")["portfolios"][0].take();
        assert_eq!(members(&later, ["return", "leftAlone", "turnover", "judgements"]), json!([0.08, 0.08, 0.0, 0]));
        m.supervisor(["compare", "--benchmark", "QQQ"]).ok().says("QQQ has no price");
        m.supervisor(["compare", "--since", "2999-01-01"]).exits(2).says("future");
        m.supervisor(["compare", "nowhere"]).exits(2).says("no portfolio named nowhere");

        m.write("later.csv", "symbol,date,close\nAAA,2025-09-02,54\n");
        ask(m, "prices import later.csv");
        assert!(!m.supervisor(["compare"]).ok().stdout.contains("too short"));
    });
}

#[test]
fn a_standing_approval_is_journalled_in_the_investors_name_and_only_for_paper() {
    machine(|m| {
        open_book(m, false, "reference");
        m.supervisor(["portfolio", "copy", "main", "real", "--auto-approve"]).exits(2).says("--paper");
        m.supervisor(["portfolio", "copy", "main", "main", "--paper", "--auto-approve"])
            .exits(2)
            .says("nothing was copied");
        m.supervisor(["portfolio", "copy", "main", "2nd", "--paper", "--auto-approve"]).ok().says("name of investor");
        let approvals = journal(m).into_iter().filter(|entry| entry["kind"] == "standing-approval");
        assert_eq!(
            Vec::from_iter(approvals.map(|entry| members(&entry["body"], ["portfolio", "approver"]))),
            [json!(["2nd", "investor"])]
        );

        ask(m, "configure manager --portfolio 2nd");
        let submit =
            ["run", "manager", "--", "aumos-supervisor", "call", "decision_submit", &buy("BBB", 0.1).to_string()];
        assert!(!m.supervisor(submit).ok().says("fill at the next close").stdout.contains("orders approve"));
        m.supervisor(["orders", "list"]).ok().says("standing approval");
        assert_eq!(ask(m, "portfolio show 2nd")["positions"], ask(m, "portfolio show main")["positions"]);
        m.supervisor(["portfolio", "history", "2nd", "--csv"]).ok().says("\n'2nd,");
    });
}

#[test]
fn the_service_or_any_look_at_the_book_makes_the_fills_that_are_due() {
    machine(|m| {
        let today = jiff::Timestamp::now();
        let day = |days_ago: i64| (today - SignedDuration::from_hours(24 * days_ago)).strftime("%F").to_string();
        let desk = desk_on(&day(9));
        import(&desk, "mine", "symbol,quantity\nUSD,10000\n");
        desk.fund.copy_portfolio("mine", &["a".into(), "b".into()], Some("ann")).unwrap();
        for (name, symbol) in [("a", "AAA"), ("b", "BBB")] {
            desk.install(name, name);
            judge(&desk, name, proposal("BUY", json!({"target": to(symbol, 0.5)})), 0);
        }
        hand_to_operator(desk, m);
        m.supervisor(["status"]).ok().says("a: BUY has not filled in a week");
        let import_close = |symbol: &str| {
            m.write("close.csv", format!("symbol,date,close,currency\n{symbol},{},50,USD\n", day(9)));
            ask(m, "prices import close.csv");
        };

        import_close("AAA");
        assert!(!m.supervisor(["status"]).ok().says("b: BUY has not filled").stdout.contains("a: BUY"));
        assert_eq!(ask(m, "portfolio show a")["positions"][0]["quantity"], 100.0);

        let mut service = m.supervisor(["serve"]).stderr(Stdio::null()).spawn().unwrap();
        import_close("BBB");
        let fills = || Vec::from_iter(journal(m).into_iter().filter(|entry| entry["kind"] == "orders-approved"));
        wait_until("the service has filled the other", || fills().len() == 2);
        assert_eq!(members(&fills()[1]["body"], ["approver", "standing"]), json!(["ann", true]));
        m.signal(service.id(), nix::sys::signal::Signal::SIGTERM);
        service.wait().unwrap();
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn a_portfolio_is_removed_with_its_folder_once_nobody_manages_it() {
    machine(|m| {
        open_book(m, false, "reference");
        ask(m, "portfolio copy main main/inner --paper");
        let [own, inner] =
            ["main/notes.md", "main/inner/notes.md"].map(|file| m.write(format!(".aumos/portfolios/{file}"), "x"));
        let id = book_support::judge(m, "manager", buy("BBB", 0.1))["decisionId"].take();
        let id = id.as_str().unwrap();
        let hash = ask(m, &format!("orders show {id}"))["hash"].take();
        ask(m, &format!("orders approve {id} --approver ann --hash {}", hash.as_str().unwrap()));

        m.supervisor(["portfolio", "remove", "main"]).exits(2).says("still managed by manager");
        ask(m, "configure manager --portfolio main/inner");
        m.supervisor(["portfolio", "remove", "main"]).exits(2).says("orders cancel");
        assert!(own.exists());

        ask(m, &format!("orders cancel {id}"));
        m.supervisor(["portfolio", "remove", "main"]).ok();
        assert_eq!(
            (own.exists(), inner.exists(), ask(m, "portfolio list").as_array().unwrap().len()),
            (false, true, 1)
        );
        m.supervisor(["portfolio", "remove", "main"]).exits(2);
        m.supervisor(["report", "--out", "-"]).ok().says("its portfolio was removed").says("The journal is sound");
    });
}

#[test]
fn the_report_opens_with_what_needs_the_investor_then_one_chart_then_the_table() {
    machine(|m| {
        let desk = season(3, 6);
        desk.fund.remove_instance("manager-03").unwrap();
        hand_to_operator(desk, m);
        book_support::install(m, "asking", &["--portfolio", "mine", "--runtime", "reference"]);
        book_support::judge(m, "asking", buy("SA", 0.1));

        let figures = ask(m, "report --benchmark SB");
        let page = std::fs::read_to_string(m.home().join("aumos-report.html")).unwrap();
        let parts =
            ["Needs you", "orders approve dec_", "class=\"chart\"", "class=\"comparison\"", "<h2>Managers", "<h2>Runs"];
        assert!(parts.map(|part| page.find(part).unwrap()).is_sorted());
        assert_eq!(["class=\"chart\"", "<polyline", "<script"].map(|part| page.matches(part).count()), [1, 5, 0]);
        assert!(page.contains("Upgraded from 1.0.0 to 1.1.0") && page.contains("has been removed"));

        assert_eq!(figures["comparison"], ask(m, "compare --benchmark SB"));
        let upgraded = &figures["records"][1];
        assert_eq!(
            (&upgraded["instance"], upgraded["judgements"].as_array().unwrap().len()),
            (&json!("manager-01"), 7)
        );
    });
}

/// Leaves pages of none, three and thirty managers in `target/tmp`, to look at in a browser, each beside its state
/// directory. The last has 3,000 judgements. Each is timed beside `journal verify`, which reads the same entries once.
#[test]
#[ignore = "a benchmark"]
fn sample_reports() {
    for (managers, weeks) in [(0, 0), (3, 26), (30, 99)] {
        let desk = if managers == 0 { desk_on("2025-01-06") } else { season(managers, weeks) };
        let state = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("report-{managers}"));
        Command::new("sh")
            .args(["-c", "rm -rf \"$1\" && cp -r \"$0\" \"$1\""])
            .arg(desk.folder.path())
            .arg(&state)
            .ok();

        let page = state.with_extension("html");
        for arguments in [&["report", "--benchmark", "SJ", "--out", page.to_str().unwrap()][..], &["journal", "verify"]]
        {
            let started = Instant::now();
            Command::new(paths::built("aumos-supervisor")).env("AUMOS_HOME", &state).args(arguments).ok();
            println!("{managers} managers: {:.2?} for {}", started.elapsed(), arguments.join(" "));
        }
    }
}
