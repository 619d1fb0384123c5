//! The gateway's protocol, its grants (P7), its `asOf` check, its record, and its own clients.

mod gateway_support;

use aumos_tests::{Run, machine, wait_proposal};
use gateway_support::{Client, Live, hello, request};
use serde_json::{Value, json};

#[test]
fn discovery_is_answered_at_once_and_either_handshake_may_follow() {
    machine(|m| {
        m.package("plain").install(&[]);
        let mut run = Live::start(m, "plain", &[]);
        let meta = json!({"_meta": {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
        }});
        let (mut modern, mut older) = (run.connect(), run.connect());
        let found = modern.request("server/discover", meta.clone());
        assert!(found["result"]["instructions"].as_str().unwrap().contains("asOf"), "{found}");
        assert_eq!(modern.request("tools/list", meta.clone())["result"]["tools"].as_array().unwrap().len(), 2);
        older.request("server/discover", meta);
        let greeting = older.request("initialize", hello())["result"].take();
        assert_eq!(
            (&greeting["serverInfo"]["name"], &greeting["protocolVersion"]),
            (&json!("aumos"), &json!("2025-06-18"))
        );
        assert!(greeting["instructions"].as_str().unwrap().contains("evidenceIds"));
        assert!(run.tools().iter().all(|tool| tool["_meta"]["anthropic/maxResultSizeChars"] == 500_000));
    });
}

#[test]
fn a_run_is_served_what_its_capabilities_grant_and_nothing_else() {
    machine(|m| {
        for (index, (capability, granted)) in [
            ("skill:invoke", ""),
            ("market:read", "market_bars market_fx_rate market_quote"),
            ("source-cache:read", "source_cache_read"),
            ("evidence:read", "evidence_get evidence_search"),
            // Granted, but with nothing installed to relay to.
            ("source:passthrough", ""),
            ("connection:passthrough", ""),
        ]
        .into_iter()
        .enumerate()
        {
            let id = format!("grant-{index}");
            m.package(&id).capabilities(&[capability]).install(&[]);
            let mut run = Live::start(m, &id, &[]);
            let mut names: Vec<_> = run.tools().iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect();
            let recorded: Value =
                serde_json::from_slice(&std::fs::read(run.folder.join("served-tools.json")).unwrap()).unwrap();
            assert_eq!(recorded["tools"], json!(names));
            names.retain(|name| name != "invocation_read" && name != "decision_submit");
            names.sort();
            assert_eq!(names.join(" "), granted, "{capability}");
            let ungranted = run.refused("data_sources_list", json!({}), "unknown-tool");
            assert_eq!(ungranted.replace("data_sources_list", "x"), run.refused("x", json!({}), "unknown-tool"));
            run.finish(m);
        }
    });
}

#[test]
fn every_call_is_held_to_as_of_and_recorded() {
    machine(|m| {
        m.package("dated").capabilities(&["portfolio:read"]).install(&[]);
        let mut run = Live::start(m, "dated", &["--replay", "--as-of", "2026-09-01"]);
        let schema = run.tool("data_source_get").unwrap()["inputSchema"].take();
        assert_eq!(schema["required"], json!(["asOf", "sourceId"]));
        for (as_of, code) in [
            (json!(null), "as-of-missing"),
            (json!("2026-09-01"), "as-of-malformed"),
            (json!(1_788_220_800), "as-of-malformed"),
            (json!("2026-09-01T00:00:00.001Z"), "as-of-in-future"),
        ] {
            assert!(run.refused("filings_list", json!({"asOf": as_of}), code).contains("2026-09-01T00:00:00.000Z"));
        }
        assert!(run.refused("filings_list", json!({"limt": 1}), "invalid-arguments").contains("`limit`"));
        let first = run.call("data_sources_list", json!({"asOf": "2026-09-01T09:00:00+09:00"}));
        assert_eq!(first["asOf"], "2026-09-01T00:00:00.000Z");
        assert_eq!(run.call("data_sources_list", json!({})), first);
        let earlier = run.call("filings_list", json!({"asOf": "2026-08-01T00:00:00Z"}));
        assert_eq!(earlier["asOf"], "2026-08-01T00:00:00.000Z");

        let log = run.audit();
        let codes: Vec<_> = log.iter().map(|row| row["error"].as_str().unwrap_or("ok")).collect();
        let expected = "ok as-of-missing as-of-malformed as-of-malformed as-of-in-future invalid-arguments ok ok ok";
        assert_eq!(codes.join(" "), expected);
        assert_eq!((&log[7]["repeat"], &log[7]["evidenceId"]), (&json!(true), &first["evidenceId"]));
    });
}

#[test]
fn a_refused_proposal_may_be_corrected_and_only_one_is_accepted() {
    machine(|m| {
        m.package("judge").capabilities(&["portfolio:read"]).install(&[]);
        let mut run = Live::start(m, "judge", &[]);
        let published = m.supervisor(["schema", "proposal"]).ok().json();
        assert_eq!(run.tool("decision_submit").unwrap()["inputSchema"]["properties"], published["properties"]);
        let mut wrong = wait_proposal();
        wrong["rationale"]["mood"] = json!("calm");
        assert_eq!(run.call("decision_submit", wrong)["error"]["issues"][0]["path"], "rationale.mood");
        let mut long = wait_proposal();
        long["rationale"]["conclusion"] = "x".repeat(1 << 20).into();
        assert!(run.refused("decision_submit", long, "invalid-proposal").contains("limit"));
        run.data("data_sources_list", json!({}));

        let mut racers: Vec<_> = (0..4).map(|_| run.connect().initialized()).collect();
        let submission =
            request(9, "tools/call", json!({"name": "decision_submit", "arguments": {"decision": wait_proposal()}}));
        racers.iter_mut().for_each(|racer| racer.send(&submission));
        let replies: Vec<_> = racers.iter_mut().map(|racer| racer.receive().to_string()).collect();
        racers.into_iter().for_each(Client::close);
        let count = |text| replies.iter().filter(|reply| reply.contains(text)).count();
        assert_eq!((count("accepted"), count("already-submitted")), (1, 3), "{replies:?}");
        let result = run.finish(m);
        assert_eq!((&result["outcome"], &result["proposal"]), (&json!("decided"), &wait_proposal()));
        m.supervisor(["journal", "export"]).ok().says(r#"["data_sources_list","invocation_read"]"#);
    });
}

#[test]
fn only_the_runs_own_account_is_answered() {
    machine(|m| {
        m.package("private").install(&[]);
        let run = Live::start(m, "private", &[]);
        // Root passes the folder's permissions, so this meets the gateway's own check.
        let mut stranger = Client::raw(&m.account("root"), &run.socket);
        let _ = std::io::Write::write_all(&mut stranger.input, (request(1, "initialize", hello()) + "\n").as_bytes());
        assert_eq!(stranger.receive(), Value::Null);
        run.connect().initialized();
    });
}

#[test]
fn call_fills_in_as_of_and_tells_refusals_by_its_status() {
    machine(|m| {
        m.package("shell").capabilities(&["portfolio:read"]).install(&[]);
        let script = "aumos-supervisor call | grep -c ^filings_list
                      aumos-supervisor call filings_list
                      echo '{\"limit\": 1}' | env -u AUMOS_AS_OF aumos-supervisor call filings_list -
                      aumos-supervisor call filings_list '{\"asOf\": \"soon\"}'; echo refused=$?
                      aumos-supervisor call filings_list '{limit: 1}'; echo unreadable=$?";
        let done = m.supervisor(["run", "shell", "--", "sh", "-c", script]).ok();
        assert_eq!(done.stderr.matches(r#""data":{"filings":[]}"#).count(), 2, "{done}");
        done.says("1\n").says("as-of-malformed").says("refused=1").says("line 1, column 2").says("unreadable=2");
        m.supervisor(["call", "invocation_read"]).exits(2).says("only inside a run");
    });
}

#[test]
fn the_reference_runtime_makes_a_packages_listed_calls_and_cites_them() {
    machine(|m| {
        let listing = |id, calls: Value| {
            let file = json!({"version": 1, "calls": calls}).to_string();
            let package = m.package(id).capabilities(&["portfolio:read", "evidence:read"]).file("reference.json", file);
            package.install(&["--runtime", "reference"]);
            m.supervisor(["run", id, "--json"]).run()
        };
        let result = listing(
            "as-listed",
            json!([
                {"say": "Listing the sources.", "tool": "data_sources_list"},
                {"tool": "evidence_get", "arguments": {"evidenceId": "$evidenceId"}},
                {"tool": "market_quote", "refused": "unknown-tool"},
            ]),
        );
        let result = result.exits(0).json();
        assert_eq!((&result["outcome"], &result["ruling"]["reasons"]), (&json!("decided"), &json!([])));
        assert!(result["proposal"]["evidenceIds"][0].as_str().unwrap().starts_with("ev_"));
        listing("not-refused", json!([{"tool": "filings_list", "refused": "not-found"}])).exits(1).says("calls[0]");
        listing("misspelled", json!([{"tool": "filings_list", "argumants": {}}])).exits(1).says("calls[0].argumants");
    });
}
