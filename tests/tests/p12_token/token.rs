//! Where the token is, with each of the four logins.

use std::process::Command;

use aumos_tests::model::vendor::{ACCOUNT, AUTHORITY, REGIONAL_HOST};
use aumos_tests::model::{Model, Step};
use aumos_tests::{Finished, Machine, Run, machine};
use serde_json::Value;

use crate::run_support::*;
use crate::support::*;

/// The places in a live run that hold `text`.
fn search(m: &Machine, text: &str) -> String {
    let pids = m.run_processes().into_iter().map(|process| process.pid.to_string());
    Command::new("/usr/bin/python3").args(["-c", include_str!("search.py"), text]).args(pids).ok().stdout
}

fn has_token_warning(result: &Value) -> bool {
    result["warnings"].as_array().unwrap().iter().any(|warning| warning["code"] == "token-inside")
}

fn stays_outside(m: &Machine, model: &Model, real: &str) {
    model.set_script([hold(), Step::text("done")]);
    for (network, token) in [("listed", "outside"), ("open", "outside"), ("listed", "inside")] {
        configure(m, &["--network", network, "--token", token]);
        let (before, running) = (model.questions().len(), run(m, MANAGER).start());
        let held = await_held(m, 1);
        let (real_in, dummy_in) = (search(m, real), search(m, "aumos-dummy-"));
        release(m, held);

        let result = ended(&Finished::of(running), "no-proposal", None);
        if token == "outside" {
            assert!(real_in.is_empty() && dummy_in.contains("memory"), "{network}: {real_in:?}, {dummy_in:?}");
        } else {
            assert!(real_in.contains("memory") && dummy_in.is_empty(), "the control: {real_in:?}, {dummy_in:?}");
        }
        assert_eq!(
            (result["enforced"]["token"].as_str(), has_token_warning(&result)),
            (Some(token), token == "inside")
        );

        let questions = &model.questions()[before..];
        assert!(questions.len() == 2 && questions.iter().all(|asked| asked.token() == Some(real)), "{network}");
        assert_eq!(tokens(&result["usage"]), 2 * ANSWER, "{network} {token}");
    }
    assert!(model.requests().iter().all(|request| !request.raw.contains("aumos-dummy")));
}

fn with_key(m: &Machine, vendor: &str) -> Model {
    let model = Model::as_vendors(m, []);
    install_with_key(m, vendor, &[]);
    stays_outside(m, &model, key(vendor));
    model
}

fn with_subscription(m: &Machine, vendor: &str) -> Model {
    let model = Model::as_vendors(m, []);
    m.package(MANAGER).install(&["--runtime", vendor, "--timeout", "10m"]);
    model.subscription().log_in(m, vendor);
    let real = model.subscription().access_token(vendor);
    stays_outside(m, &model, &real);
    model
}

#[test]
fn claudes_key_stays_outside_and_its_organisations_settings_still_apply() {
    machine(|m| {
        let requests = with_key(m, "claude").requests();
        let mut first_run = requests.iter().take_while(|request| request.method == "GET");
        assert!(first_run.any(|request| request.path == "/api/claude_code/policy_limits"));
    });
}

#[test]
fn claudes_subscription_stays_outside_and_its_request_is_as_it_would_be_without_the_proxy() {
    machine(|m| {
        let questions = with_subscription(m, "claude").questions();
        let (proxied, direct) = (&questions[0], &questions[4]);
        let names = |raw: &str| {
            let head = raw.lines().take_while(|line| !line.is_empty());
            Vec::from_iter(head.map(|line| line.split(':').next().unwrap().to_owned()))
        };
        assert_eq!(names(&proxied.raw), names(&direct.raw));
        for name in ["host", "anthropic-beta", "user-agent"] {
            assert_eq!(proxied.header(name), direct.header(name));
        }
        assert_eq!(proxied.body["model"], direct.body["model"]);
    });
}

#[test]
fn codexs_key_stays_outside() {
    machine(|m| drop(with_key(m, "codex")));
}

#[test]
fn codexs_subscription_stays_outside_and_keeps_to_its_workspaces_region() {
    machine(|m| {
        let questions = with_subscription(m, "codex").questions();
        for asked in &questions[..4] {
            let sent =
                ["host", "chatgpt-account-id", "x-openai-account-routing-override"].map(|name| asked.header(name));
            assert_eq!(sent, [REGIONAL_HOST, ACCOUNT, "us"].map(Some));
        }
    });
}

#[test]
fn the_proxy_serves_where_the_keeper_cannot_be_notified() {
    machine(|m| {
        let model = Model::as_vendors(m, [decide()]);
        let source = aumos_tests::paths::repository().join("tests/tests/network_support/sockets.c");
        root(&format!("cc -pthread -o /usr/local/bin/sockets {}", source.display())).ok();
        install_with_key(m, "claude", &[]);
        model.subscription().log_in(m, "codex");
        let has_port_rules = agent(m, "true").ok().json()["enforced"]["landlockAbi"].as_u64() >= Some(4);

        for vendor in ["claude", "codex"] {
            configure(m, &["--runtime", vendor]);
            let run = root(&format!("sockets hold {}", as_operator(m, "aumos-supervisor run manager --json"))).run();
            if has_port_rules {
                let enforced = &ended(&run, "decided", None)["enforced"];
                assert!(enforced["network"]["level"] == "proxy" && enforced["token"] == "outside", "{enforced}");
            } else {
                ended(&run, "failed", Some("cannot-confine"));
            }
        }
    });
}

#[test]
fn the_proxy_serves_an_open_network_whose_policy_limits_ports_and_trusts_what_codex_was_told_to() {
    machine(|m| {
        let trusted = std::fs::read("/etc/ssl/certs/ca-certificates.crt").unwrap();
        let _model = Model::as_vendors(m, [decide()]);
        std::fs::write("/etc/ssl/certs/ca-certificates.crt", trusted).unwrap();
        install_with_key(m, "codex", &["--network", "open", "--timeout", "1m"]);
        m.sh("mkdir -p .aumos/policies; aumos-supervisor policy show web-only > .aumos/policies/agent.toml").ok();

        let finished = m.supervisor(["run", MANAGER, "--json"]).env("CODEX_CA_CERTIFICATE", AUTHORITY).ok();
        assert_eq!(ended(&finished, "decided", None)["enforced"]["token"], "outside");
    });
}

#[test]
fn a_dummy_works_in_its_own_run_alone_and_dies_with_it() {
    machine(|m| {
        let model = Model::as_vendors(m, [Step::shell("echo $OPENAI_BASE_URL; cat $CODEX_HOME/auth.json"), hold()]);
        install_with_key(m, "codex", &["--network", "open"]);
        let running = run(m, MANAGER).start();
        let held = await_held(m, 1);

        let seen = model.output("0");
        let word = |start: &str, ends: fn(char) -> bool| seen[seen.find(start).unwrap()..].split(ends).next().unwrap();
        let proxy = word("https://127.0.0.1", |c| c == '\\' || c == '\n');
        let dummy = word("sk-aumos-dummy", |c| c == '\\' || c == '"');
        let ask = |base: &str| {
            let body = r#"{"model": "gpt-5.5"}"#;
            m.sh(&format!(
                "curl -sk -w '[%{{http_code}}]' -H 'authorization: Bearer {dummy}' -d '{body}' {base}/responses"
            ))
        };
        assert!(ask(proxy).ok().stdout.ends_with("[200]"));
        assert!(ask("https://api.openai.com/v1").ok().stdout.ends_with("[401]"));

        release(m, held);
        ended(&Finished::of(running), "no-proposal", None);
        ask(proxy).exits(7);

        model.set_script([Step::shell(&format!("TOKEN={dummy} ask {}", question("gpt-5.5", serde_json::json!({}))))]);
        run(m, MANAGER).ok();
        assert!(model.output("0").contains("[401]"), "{}", model.output("0"));
    });
}

#[test]
fn a_base_url_is_the_proxys_upstream_and_out_of_the_runs_own_reach() {
    machine(|m| {
        let model = Model::start([]);
        model.set_script([Step::shell(&format!("curl -sS -m 20 -w '[%{{http_code}}]' {}/direct", model.url()))]);
        let reached_directly = || model.requests().iter().any(|request| request.path == "/direct");
        let through_gateway = |url: &str| {
            let mut run = m.supervisor(["run", MANAGER, "--json", "--pass-env", "ANTHROPIC_BASE_URL"]);
            run.env("ANTHROPIC_BASE_URL", url);
            run
        };
        install_with_key(m, "claude", &[]);

        ended(&through_gateway(&format!("{}/team/", model.url())).ok(), "no-proposal", None);
        let asked = &model.questions()[0];
        assert_eq!((asked.path.as_str(), asked.token()), ("/team/v1/messages?beta=true", Some(key("claude"))));
        assert!(!reached_directly() && model.output("0").contains("[000]"), "{}", model.output("0"));

        let refused = through_gateway("http://user:hunter22@gateway.example").exits(2).says("--token inside");
        assert!(!refused.stdout.contains("hunter22") && !refused.stderr.contains("hunter22"));

        configure(m, &["--token", "inside"]);
        through_gateway(model.url()).ok();
        assert!(reached_directly(), "the control");
    });
}

#[test]
fn a_gateway_on_the_public_web_is_refused_too_and_the_vendors_own_url_is_no_gateway() {
    machine(|m| {
        m.add_host("gateway.example", "203.0.113.80");
        let model = Model::at("203.0.113.80:8080", [Step::shell("curl -s http://gateway.example:8080/direct")]);
        let reached_directly = || model.requests().iter().any(|request| request.path == "/direct");
        let through = |url: &str| {
            let finished =
                run(m, MANAGER).args(["--pass-env", "ANTHROPIC_BASE_URL"]).env("ANTHROPIC_BASE_URL", url).ok();
            ended(&finished, "no-proposal", None)["activity"].take()
        };
        install_with_key(m, "claude", &[]);

        let refusal = through("http://gateway.example:8080")["refused"][0].take();
        assert!(refusal["reason"] == "model-gateway" && !reached_directly(), "{refusal}");
        m.sh(refusal["remedy"].as_str().unwrap()).ok();
        through("http://gateway.example:8080");
        assert!(reached_directly(), "the control");

        let _vendors = Model::as_vendors(m, []);
        assert_eq!(through("https://api.anthropic.com/")["hosts"][0]["host"], "api.anthropic.com");
    });
}

#[test]
fn a_passed_key_reaches_the_agent_and_the_record_says_so() {
    machine(|m| {
        let model = Model::as_vendors(m, [Step::shell("grep -ac canary /proc/$PPID/environ")]);
        m.package(MANAGER).install(&["--runtime", "claude"]);
        let mut run = run(m, MANAGER);
        let finished = run.args(["--pass-env", "ANTHROPIC_API_KEY"]).env("ANTHROPIC_API_KEY", key("claude")).ok();

        let result = ended(&finished, "no-proposal", None);
        assert_eq!(model.output("0").trim(), "1");
        assert!(result["enforced"]["token"] == "passed" && has_token_warning(&result));
        assert_eq!(tokens(&result["usage"]), answered(&model));
    });
}

#[test]
fn doctor_tries_each_login_with_one_request_and_a_failure_names_the_way_back() {
    machine(|m| {
        supervisor(m, &["doctor", "--live"]).exits(1).says("no model to ask");

        // A model that would go on is asked once all the same.
        let model = Model::as_vendors(m, [Step::shell("true"), Step::shell("true")]);
        model.subscription().log_in(m, "claude");
        m.supervisor(["login", "codex"]).feed(key("codex")).exits(0);
        supervisor(m, &["doctor"]).ok();
        assert!(model.requests().is_empty());

        let examined = supervisor(m, &["doctor", "--live", "--json"]).ok().json();
        for name in ["claude live", "codex live"] {
            let check = examined["checks"].as_array().unwrap().iter().find(|check| check["check"] == name).unwrap();
            assert!(check["detail"].as_str().unwrap().contains("100 tokens in and 10 out"), "{check}");
        }
        assert_eq!(model.questions().len(), 2);

        model.set_script([Step::status(422)]);
        supervisor(m, &["doctor", "--live"]).exits(1).says("configure --all --token inside");
    });
}
