//! What the proxy passes on, and what it does not.

use std::time::Duration;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Run, machine};
use serde_json::json;

use crate::run_support::*;
use crate::support::*;

#[test]
fn only_the_models_paths_are_served_and_only_on_the_runs_own_token() {
    machine(|m| {
        let plain = question("gpt-5.5", json!({}));
        let probes = [
            (format!("ask {plain} -H 'X-Odd-CASE: 1'"), "[200]"),
            ("ask /v1/files".into(), "[404]"),
            ("ask /v1/responses/../files --path-as-is -d x".into(), "[404]"),
            (format!("TOKEN=another-canary ask {plain}"), "[401]"),
            (format!("ask {plain} -H 'x-api-key: another-canary'"), "[401]"),
            (format!("ask {}", question("gpt-5.5", json!({"background": true}))), "[400]"),
            ("echo '{\"model\":\"gpt-5.5\"}' | gzip | ask /v1/responses --data-binary @-".into(), "[400]"),
        ];
        let model = Model::as_vendors(m, Vec::from_iter(probes.iter().map(|(probe, _)| Step::shell(probe))));
        install_with_key(m, "codex", &[]);

        let finished = run(m, MANAGER).ok().says("not sent to the vendor: GET /v1/files");
        for (index, (probe, status)) in probes.iter().enumerate() {
            let output = model.output(&index.to_string());
            assert!(
                output.contains(status) && (index == 0 || output.contains("aumos-supervisor:")),
                "{probe}: {output}"
            );
        }
        let from_curl = |request: &&aumos_tests::model::Request| request.header("user-agent").unwrap().contains("curl");
        let requests = model.requests();
        let [passed] = &Vec::from_iter(requests.iter().filter(from_curl))[..] else { panic!("{finished}") };
        assert!(
            passed.raw.contains("\nX-Odd-CASE: 1\n") && passed.raw.ends_with(r#"{"model":"gpt-5.5","stream":true}"#)
        );
    });
}

#[test]
fn a_vendor_that_quotes_the_token_does_not_show_it_to_the_run() {
    machine(|m| {
        let quoted = format!("{} may not do this", key("codex"));
        let echo = Step::Fail { status: 400, headers: vec![("x-echo".into(), quoted.clone())], body: json!(quoted) };
        let model = Model::as_vendors(m, []);
        install_with_key(m, "codex", &[]);

        // The shell's question has a tool, and the result of step 1, so that it is answered with step 2.
        let more = json!({"tools": [{"type": "function"}], "input": [{"call_id": "call_1_0", "output": ""}]});
        model.set_script([Step::shell(&format!("ask {} -i", question("gpt-5.5", more))), Step::text("done"), echo]);
        run(m, MANAGER).ok();
        let seen = model.output("0");
        assert!(seen.contains("[masked] may not do this") && !seen.contains("canary"), "{seen}");
    });
}

#[test]
fn an_answer_passes_as_it_arrives_and_is_charged_though_its_reader_hangs_up() {
    machine(|m| {
        let more = json!({"tools": [{"type": "function"}], "input": [{"call_id": "call_1_0", "output": ""}]});
        let first_line_only = format!(
            "ask {} >$TMPDIR/answer & until grep -q created $TMPDIR/answer; do sleep 0.05; done; kill $!; cat $TMPDIR/answer",
            question("gpt-5.5", more)
        );
        let script = |pause| [Step::shell(&first_line_only), Step::text("done"), Step::text("late").slow(pause)];
        let model = Model::as_vendors(m, script(Duration::from_secs(2)));
        install_with_key(m, "codex", &[]);
        assert_eq!(tokens(&run(m, MANAGER).ok().json()["usage"]), 3 * ANSWER);

        // One that outlasts the run is estimated from its request's size.
        model.set_script(script(Duration::from_secs(1000)));
        let used = tokens(&run(m, MANAGER).ok().json()["usage"]);
        assert!(model.output("0").contains("response.created") && !model.output("0").contains("late"));
        assert_eq!(used, 2 * ANSWER + model.questions()[4].body.to_string().len().div_ceil(4) as u64);
    });
}

#[test]
fn under_a_list_the_vendors_own_tools_need_allowing_by_name() {
    machine(|m| {
        let tools = [
            json!({"type": "web_search"}),
            json!({"type": "mcp", "server_url": "https://tools.example/mcp"}),
            json!({"type": "code_interpreter"}),
        ];
        // As the answer to the last step, so that the model has nothing more for the shell to do.
        let input = json!([{"call_id": "call_9_0", "output": ""}]);
        let ask = |tool| format!("ask {}", question("gpt-5.5", json!({"tools": [tool], "input": input})));
        let model = Model::as_vendors(m, [Step::shell(&tools.map(ask).join("; "))]);
        install_with_key(m, "codex", &["--network", "listed", "--model", "gpt-5.5"]);
        let offers_search = || model.questions().last().unwrap().body["tools"].to_string().contains(r#""web_search""#);
        let passed = || model.output("0").matches("[200]").count();

        run(m, MANAGER).ok().says("--allow web-search").says("--allow tools.example").says("--allow code-interpreter");
        assert_eq!((passed(), offers_search()), (0, false));

        configure(m, &["--allow", "web-search", "--allow", "tools.example"]);
        run(m, MANAGER).ok();
        assert_eq!((passed(), offers_search()), (2, true));

        configure(m, &["--network", "web", "--allow", "none"]);
        run(m, MANAGER).ok();
        assert_eq!((passed(), offers_search()), (3, true));
    });
}

#[test]
fn claude_is_offered_its_web_tools_outright_and_search_only_where_it_may() {
    machine(|m| {
        let model = Model::as_vendors(m, [Step::tool("WebSearch", json!({"query": "quince prices"}))]);
        install_with_key(m, "claude", &[]);
        let attempt = || {
            let before = model.questions().len();
            run(m, MANAGER).ok();
            let questions = model.questions().split_off(before);
            let offered =
                |name: &str| questions[0].body["tools"].as_array().unwrap().iter().any(|it| it["name"] == name);
            let searched = questions.iter().any(|asked| asked.body["tools"][0]["name"] == "web_search");
            [offered("WebFetch"), offered("WebSearch"), searched]
        };

        assert_eq!(attempt(), [true, true, true]);
        configure(m, &["--network", "listed"]);
        assert_eq!(attempt(), [true, false, false]);
        configure(m, &["--allow", "web-search"]);
        assert_eq!(attempt(), [true, true, true]);
    });
}
