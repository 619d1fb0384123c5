//! What a model is shown and told, and what an operator is warned of before it is asked anything.

use aumos_tests::model::vendor::AUTHORITY;
use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Run, machine, paths, wait_proposal};
use serde_json::{Value, json};

use crate::data_support::{document, install};
use crate::gateway_support::Live;

fn run_on(m: &Machine, vendor: &str, model: &Model) -> Value {
    m.supervisor(["login", vendor]).feed("sk-ant-oat01-for-the-scripted-model").exits(0);
    let (name, path) = if vendor == "claude" { ("ANTHROPIC_BASE_URL", "") } else { ("OPENAI_BASE_URL", "/v1") };
    m.supervisor(["run", "manager", "--json", "--pass-env", name])
        .env(name, format!("{}{path}", model.url()))
        .ok()
        .json()
}

/// Every key and every fixed word of `proposal`.
fn vocabulary(proposal: &Value) -> Vec<String> {
    let of_member = |(key, value): (&String, &Value)| {
        let word = ["action", "kind", "type", "class"].contains(&key.as_str()).then(|| value.to_string());
        [vec![key.clone()], Vec::from_iter(word), vocabulary(value)].concat()
    };
    match proposal {
        Value::Object(members) => members.iter().flat_map(of_member).collect(),
        Value::Array(items) => items.iter().flat_map(vocabulary).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn what_codex_shows_its_model_is_enough_for_a_watch_and_a_rebalance() {
    machine(|m| {
        m.package("manager").capabilities(&["manager-memory:write"]).install(&["--runtime", "codex"]);
        let model = Model::start([Step::ListTools]);
        run_on(m, "codex", &model);
        let listed = model.output("0");
        let tools: Vec<Value> = serde_json::from_str(&listed[listed.find("[{").unwrap()..]).unwrap();
        let shown = |name: &str| {
            tools.iter().find(|tool| tool["name"] == format!("mcp__aumos__{name}")).unwrap()["description"]
                .as_str()
                .unwrap()
        };
        assert!(shown("files_write").contains("expectedHash?: string | null"), "{}", shown("files_write"));
        assert!(shown("files_write").contains("$TMPDIR"), "it is told what cannot work");

        // The proposals are the examples that it was shown, and between them and the shapes no word is new.
        let submit = shown("decision_submit");
        let shapes: String = submit.lines().filter(|line| line.contains(" = {")).collect();
        let examples: Vec<Value> = submit.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        assert_eq!(Vec::from_iter(examples.iter().map(|example| &example["action"])), ["WATCH", "REBALANCE"]);
        for example in examples {
            vocabulary(&example).iter().for_each(|word| assert!(shapes.contains(word), "{word}: {shapes}"));
            model.set_script([Step::gateway("decision_submit", example.clone())]);
            assert_eq!(run_on(m, "codex", &model)["proposal"], example);
        }
        for word in ["price-above", "weight-drift", "beyond", "at-time", "eventKind", "\"exit\""] {
            assert!(shapes.contains(word), "{word}: {shapes}");
        }
    });
}

#[test]
fn claude_lists_its_web_tools_where_it_would_hide_them_behind_a_search() {
    machine(|m| {
        m.package("manager").install(&[]);
        m.supervisor(["login", "claude"]).feed("sk-ant-api03-canary-key").exits(0);
        let model = Model::as_vendors(m, [Step::gateway("decision_submit", wait_proposal())]);
        m.supervisor(["run", "manager"]).env("NODE_EXTRA_CA_CERTS", AUTHORITY).ok();

        let tools = model.questions()[0].body["tools"].clone();
        let is_listed = |name: &str| {
            tools.as_array().unwrap().iter().any(|tool| tool["name"] == name && tool["defer_loading"] != true)
        };
        assert_eq!(["WebSearch", "WebFetch", "ToolSearch"].map(is_listed), [true, true, false]);
    });
}

#[test]
fn a_refusal_lists_the_kinds_and_a_first_write_may_expect_null() {
    machine(|m| {
        m.package("manager")
            .capabilities(&["manager-memory:write", "brief:write"])
            .install(&["--runtime", "reference"]);
        let mut run = Live::start(m, "manager", &[]);
        let mut proposal = wait_proposal();
        proposal["watches"] = json!([{"intent": "Look again.", "trigger": {"at": "2030-01-01T00:00:00Z"}}]);
        proposal["targets"] = json!([{"targetWeight": 0.1}]);
        let refusal = run.call("decision_submit", proposal)["error"].take();
        for expected in [
            "watches[0].trigger.kind: is required, and is one of price-below, price-above, weight-drift, at-time, event",
            "targets[0].type: is required, and is one of position-weight, cash-weight, exit",
        ] {
            assert!(refusal["message"].as_str().unwrap().contains(expected), "{refusal}");
        }
        assert!(refusal["shapes"].as_str().unwrap().contains("Trigger = {"));

        for (tool, within) in [
            ("files_write", ""),
            ("fund_files_write", ""),
            ("files_move", ""),
            ("files_write_many", "/properties/files/items"),
        ] {
            let pointer = format!("/inputSchema{within}/properties/expectedHash/type");
            assert_eq!(run.tool(tool).unwrap().pointer(&pointer), Some(&json!(["string", "null"])), "{tool}");
        }
    });
}

#[test]
fn claude_has_bash_and_the_private_tmp_though_zsh_is_installed() {
    machine(|m| {
        std::os::unix::fs::symlink(format!("{}/libraries/zsh/bin/zsh", paths::TOOLS), "/usr/local/bin/zsh").unwrap();
        let grant = format!("paths = [\"{}\"], access = [\"read\", \"execute\"], why = \"For zsh.\"", paths::TOOLS);
        m.write(".aumos/policies/agent.toml", format!("version = 1\nextends = \"agent\"\npaths.zsh = {{ {grant} }}"));
        m.package("manager").install(&[]);
        for vendor in ["claude", "codex"] {
            m.supervisor(["configure", "manager", "--runtime", vendor]).ok();
            let model =
                Model::start([Step::shell("echo \"in ${BASH_VERSION:+bash}\" > /tmp/x"), Step::shell("cat $TMPDIR/x")]);
            run_on(m, vendor, &model);
            assert!(model.output("1").contains("in bash"), "{vendor}: {:#?}", model.results());
        }
    });
}

#[test]
fn a_run_that_cannot_do_its_job_says_so_before_its_agent_starts() {
    machine(|m| {
        let grants =
            json!([{"kind": "source:passthrough", "sources": ["fred", "feed"]}, {"kind": "connection:passthrough"}]);
        let requires = json!({"skills": ["source_request", "connection_request"]});
        m.package("needy").set("capabilities", grants).set("requires", requires).install(&["--runtime", "reference"]);
        let warned = |flags: &[&str]| {
            let run =
                m.supervisor([&["run", "needy", "--json"], flags, &["--", "echo", "the agent speaks"]].concat()).ok();
            let (warnings, before_agent) =
                (run.json()["warnings"].take(), run.stderr.split("the agent speaks").next().unwrap());
            let warnings = warnings
                .as_array()
                .unwrap()
                .iter()
                .map(|it| [&it["code"], &it["message"]].map(|it| it.as_str().unwrap()));
            let shown = |[code, message]: [&str; 2]| {
                assert!(before_agent.contains(message), "{run}");
                format!("{code} {}", message.split('`').nth(1).unwrap().trim_start_matches("aumos-supervisor "))
            };
            warnings.map(shown).collect::<Vec<_>>()
        };
        let unlinked = "tool-not-served connection add alpaca|toss";
        assert_eq!(warned(&[]), ["tool-not-served source install FILE", unlinked]);

        install(m, &document("other", "other.example", &["/"]), "", &[]).exits(0);
        assert_eq!(warned(&[]).len(), 2, "it is not granted that source");
        install(m, &document("feed", "feed.example", &["/"]), "", &[]).exits(0);
        assert_eq!(warned(&[]), [unlinked]);
        m.supervisor(["connection", "add", "alpaca", "--no-check"]).feed("a-key-id\na-secret-key\n").exits(0);

        assert_eq!(warned(&["--task", "ASSET_REVIEW"]), ["no-subject run needy --subject ASSET"]);
        assert_eq!(warned(&["--subject", "XNAS:ACME"]), [""; 0]);
        assert_eq!(warned(&["--task", "EVENT_REVIEW"]), ["no-event event manual SUMMARY --instance needy"]);
        m.supervisor(["event", "manual", "News.", "--instance", "needy"]).ok();
        assert_eq!(warned(&["--task", "EVENT_REVIEW"]), [""; 0]);
    });
}
