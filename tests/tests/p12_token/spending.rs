//! The meter, the budgets, and the totals.

use aumos_tests::model::{CACHED_TOKENS, Model, Step};
use aumos_tests::{Finished, Machine, Run, machine, wait_until};
use jiff::Timestamp;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::run_support::*;
use crate::support::*;

fn looping() -> Vec<Step> {
    vec![Step::shell("true"); 200]
}

fn spent(m: &Machine) -> Value {
    m.supervisor(["spend", "--json"]).ok().json()["total"].clone()
}

/// The last event of this type in the CLI's own output.
fn own_event(m: &Machine, result: &Value, kind: &str) -> Value {
    let events = run_file(m, result, "transcript.jsonl");
    events
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .rfind(|event| event["type"] == kind)
        .unwrap()
}

#[test]
fn the_meter_agrees_with_claudes_own_count_and_price_with_a_subagent() {
    machine(|m| {
        let subagent = Step::subagent("general-purpose", [Step::shell("true")]);
        let model = Model::as_vendors(m, [Step::shell("true"), subagent, decide()]);
        install_with_key(m, "claude", &["--run-budget", "5 USD"]);

        for (token, model_name) in [("outside", "none"), ("outside", "sonnet"), ("inside", "none")] {
            configure(m, &["--token", token, "--model", model_name]);
            let result = run(m, MANAGER).ok().json();
            let (usage, own) = (&result["usage"], own_event(m, &result, "result"));
            let count =
                |key: &str| own["modelUsage"].as_object().unwrap().values().map(|it| it[key].as_u64().unwrap()).sum();
            let [fresh, cached, output]: [u64; 3] = ["inputTokens", "cacheReadInputTokens", "outputTokens"].map(count);
            assert_eq!(
                [&usage["inputTokens"], &usage["cachedInputTokens"], &usage["outputTokens"]],
                [fresh + cached, cached, output]
            );
            assert_eq!(cached, 6 * CACHED_TOKENS);
            assert!(
                (usage["costUsd"].as_f64().unwrap() - own["total_cost_usd"].as_f64().unwrap()).abs() < 1e-9,
                "{own}"
            );
        }
        assert_eq!(tokens(&spent(m)), answered(&model));
    });
}

#[test]
fn the_meter_agrees_with_codexs_own_count_and_adds_what_codex_cannot_count() {
    machine(|m| {
        let model = Model::as_vendors(m, [Step::shell(&format!("ask {}", question("gpt-5.4", json!({}))))]);
        install_with_key(m, "codex", &["--model", "gpt-5.5"]);

        let result = run(m, MANAGER).ok().json();
        let own = own_event(m, &result, "turn.completed")["usage"].clone();
        assert_eq!([&own["input_tokens"], &own["cached_input_tokens"], &own["output_tokens"]], [200, 120, 20]);
        // Two answers at 5, 0.50 and 30 USD a million, and the shell's at 2.50, 0.25 and 15.
        let usage = json!({"model": "gpt-5.5", "inputTokens": 300, "cachedInputTokens": 180, "outputTokens": 30, "costUsd": 0.001325});
        assert_eq!(result["usage"], usage);

        // Neither an interrupted CLI nor a killed supervisor loses what was spent.
        model.set_script([Step::shell("true"), hold()]);
        for signal in [Signal::SIGINT, Signal::SIGKILL] {
            let running = run(m, MANAGER).start();
            await_held(m, 1);
            m.signal(running.id(), signal);
            Finished::of(running);
            wait_until("the run is swept", || m.run_processes().is_empty());
            assert_eq!(tokens(&m.supervisor(["runs", "show", MANAGER, "--json"]).ok().json()["usage"]), 2 * ANSWER);
        }
        assert_eq!(tokens(&spent(m)), answered(&model));
    });
}

#[test]
fn a_looping_model_is_stopped_within_one_answer_of_its_budget() {
    machine(|m| {
        let model = Model::as_vendors(m, looping());
        install_with_key(m, "claude", &[]);
        m.supervisor(["login", "codex"]).feed(key("codex")).exits(0);

        // An answer of gpt-5.5 costs 0.00053 USD.
        for (vendor, model_name, budget, answers) in
            [("claude", "none", "331 tokens", 4), ("codex", "gpt-5.5", "0.00106 USD", 2)]
        {
            configure(m, &["--runtime", vendor, "--model", model_name, "--run-budget", budget]);
            let before = model.questions().len();
            let result = ended(&run(m, MANAGER).exits(1).says("--run-budget"), "failed", Some("over-budget"));
            assert_eq!(
                (model.questions().len() - before, tokens(&result["usage"])),
                (answers, answers as u64 * ANSWER)
            );
            assert!(needs_you(m, "over-budget").unwrap().contains(budget));
            assert_nothing_left(m);
        }

        // The model that codex chooses by itself has a price.
        configure(m, &["--model", "none", "--run-budget", "0.0001 USD"]);
        ended(&run(m, MANAGER).exits(1), "failed", Some("over-budget"));

        // With no proxy, claude's own events stop it.
        configure(m, &["--runtime", "claude", "--token", "inside", "--run-budget", "331 tokens"]);
        let result = ended(&run(m, MANAGER).exits(1), "failed", Some("over-budget"));
        assert!(tokens(&result["usage"]) < 100 * ANSWER);
    });
}

#[test]
fn the_answer_that_uses_a_budget_up_can_still_seal_its_judgement() {
    machine(|m| {
        let model = Model::as_vendors(m, [decide(), Step::shell("true")]);
        install_with_key(m, "claude", &["--run-budget", "1 tokens"]);
        ended(&run(m, MANAGER).ok(), "decided", None);
        assert_eq!(model.questions().len(), 1);
    });
}

#[test]
fn eight_runs_at_once_cannot_pass_a_months_budget() {
    machine(|m| {
        let model = Model::as_vendors(m, [Step::shell("true")]);
        install_with_key(m, "claude", &["--month-budget", "500 tokens"]);

        let results = [(); 8].map(|()| run(m, MANAGER).arg("--wait").start()).map(|run| Finished::of(run).json());
        let count = |is_counted: fn(&Value) -> bool| results.iter().filter(|result| is_counted(result)).count();
        assert_eq!(count(|result| result["outcome"] == "no-proposal"), 2);
        assert_eq!(count(|result| result["failure"]["code"] == "over-budget"), 6);
        assert_eq!(count(|result| result["journal"].is_null()), 5, "those that found it used up never started");
        assert_eq!((answered(&model), tokens(&spent(m))), (5 * ANSWER, 5 * ANSWER));

        let refused = run(m, MANAGER).exits(1).says("--month-budget").json();
        let retry_at: Timestamp = refused["failure"]["retryAt"].as_str().unwrap().parse().unwrap();
        assert!(retry_at > Timestamp::now() && retry_at.to_string().ends_with("-01T00:00:00Z"));
        m.supervisor(["status"]).ok().says("550 of 500 tokens").says("Needs you");

        configure(m, &["--month-budget", "5000 tokens"]);
        run(m, MANAGER).ok();
        assert_eq!(needs_you(m, "over-budget"), None);
    });
}

#[test]
fn a_shell_that_asks_many_times_at_once_passes_a_budget_by_eight_answers_at_most() {
    machine(|m| {
        let flood = format!("for i in $(seq 40); do ask {} & done; wait", question("gpt-5.5", json!({})));
        let model = Model::as_vendors(m, [Step::shell(&flood)]);
        install_with_key(m, "codex", &["--month-budget", "200 tokens"]);
        ended(&run(m, MANAGER).exits(1), "failed", Some("over-budget"));
        assert!((2..=9).contains(&model.questions().len()), "{}", model.questions().len());
        assert_eq!(tokens(&spent(m)), answered(&model));
    });
}

#[test]
fn a_budget_in_money_needs_a_price_which_the_operator_can_give() {
    machine(|m| {
        let model = Model::as_vendors(m, []);
        install_with_key(m, "codex", &["--model", "house-model"]);
        assert!(run(m, MANAGER).ok().json()["usage"]["costUsd"].is_null());
        m.supervisor(["spend"]).ok().says("110 tokens with no price");
        m.supervisor(["configure", MANAGER, "--month-budget", "5 USD"]).exits(2).says("model-prices.toml");

        m.write(".aumos/model-prices.toml", "[models]\n\"house-model\" = { input = 1000, output = 2000 }\n");
        configure(m, &["--month-budget", "5 USD"]);
        assert_eq!(run(m, MANAGER).ok().json()["usage"]["costUsd"], 0.12);
        m.supervisor(["status"]).ok().says("about 0.12 USD");

        // A shell cannot get round the budget by asking a model that has none.
        model.set_script([Step::shell(&format!("ask {}", question("other-model", json!({}))))]);
        ended(&run(m, MANAGER).exits(2).says("other-model"), "failed", Some("model-unpriced"));
        assert!(model.questions().iter().all(|asked| asked.body["model"] == "house-model"));
    });
}

#[test]
fn spend_totals_by_instance_and_month_and_the_report_shows_it() {
    machine(|m| {
        m.supervisor(["spend"]).ok().says("No run has asked a model");
        let _model = Model::as_vendors(m, []);
        install_with_key(m, "claude", &["--model", "claude-opus-5"]);
        m.package("other").install(&["--runtime", "claude"]);
        for name in [MANAGER, MANAGER, "other"] {
            run(m, name).ok();
        }
        m.supervisor(["remove", "other", "--yes"]).ok();

        let rows = |words: &[&str]| {
            let months = m.supervisor(["spend", "--json"]).args(words).ok().json()["months"].clone();
            let row = |row: &Value| format!("{} {} {}", row["instance"].as_str().unwrap(), row["runs"], tokens(row));
            Vec::from_iter(months.as_array().unwrap().iter().map(row))
        };
        assert_eq!(rows(&[]), ["manager 2 220", "other 1 110"]);
        assert_eq!(rows(&["other", "--since", "2020-01-01"]), ["other 1 110"]);
        assert_eq!(rows(&["--since", &Timestamp::now().to_string()]), [""; 0]);
        m.supervisor(["journal", "verify"]).ok();
        m.supervisor(["spend", "mistyped"]).exits(2);

        m.supervisor(["spend", MANAGER]).ok().says("0.0010 USD").says("list prices");
        m.supervisor(["report"]).ok();
        assert!(
            std::fs::read_to_string(m.home().join("aumos-report.html")).unwrap().contains("0.0005 USD, an estimate")
        );
    });
}
