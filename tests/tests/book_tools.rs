//! The book's gateway tools, on the embedded book, in a replay and on a host's own.

mod book_support;

use aumos_tests::{Run, machine, wait_proposal};
use book_support::{ask, buy, calls, install, judge, open_book, thesis};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

fn reads() -> Vec<(&'static str, Value)> {
    let tools =
        "portfolio_read portfolio_get context_get portfolios_list thesis_list evidence_search memory_read brief_read";
    tools.split(' ').map(|tool| (tool, json!({}))).collect()
}

fn observation(title: &str, published: &str) -> (&'static str, Value) {
    (
        "observation_file",
        json!({"url": "https://example.com/", "title": title, "excerpt": "Said.", "publishedAt": published}),
    )
}

#[test]
fn each_read_is_citable_and_is_absent_without_its_capability() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut first = buy("BBB", 0.1);
        first["thesisUpdates"] = json!([thesis("t", "Old."), thesis("t", "New.")]);
        judge(m, "manager", first);
        let more = [("thesis_get", json!({"thesisId": "t"})), ("evidence_get", json!({"evidenceId": "LAST_EVIDENCE"}))];
        let all = [reads(), more.into()].concat();
        let (_, answers) = calls(m, "manager", &all);
        assert_eq!(answers[1]["data"]["pending"][0]["targetWeights"][0]["targetWeight"], 0.1);
        assert_eq!(
            json!([answers[8]["data"]["version"], answers[8]["data"]["revisions"][0]["claim"]]),
            json!([2, "Old."])
        );
        assert_eq!(
            serde_json::from_str::<Value>(answers[9]["data"]["content"].as_str().unwrap()).unwrap(),
            answers[8]["data"]
        );
        let mut citing = buy("BBB", 0.2);
        citing["evidenceIds"] = answers.iter().map(|answer| answer["evidenceId"].clone()).collect();
        assert_eq!(judge(m, "manager", citing)["reasons"], json!([]));

        m.package("bare").capabilities(&["skill:invoke"]).install(&["--portfolio", "main"]);
        let writes = [("memory_write", json!({})), ("brief_write", json!({})), observation("T", "2025-01-01")];
        let (_, refused) = calls(m, "bare", &[all, writes.into()].concat());
        assert!(refused.iter().all(|answer| answer["error"]["code"] == "unknown-tool"), "{refused:?}");
        m.supervisor(["inspect", "./packages/bare"]).ok().says("grants nothing");
    });
}

#[test]
fn an_observation_is_pinned_hashed_and_refused_after_the_seal() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut citing = buy("BBB", 0.1);
        citing["evidenceIds"] = json!(["LAST_EVIDENCE"]);
        let long = json!({"url": "https://example.com/", "title": "T", "excerpt": "x".repeat(64_001)});
        let script = [
            observation("Today", "2025-03-02"),
            ("observation_file", long),
            observation("Yesterday", "2025-03-01"),
            ("decision_submit", citing),
            observation("Late", "2025-03-01"),
            ("memory_write", json!({"key": "url", "value": "https://example.com/"})),
        ];
        let (result, answers) = calls(m, "manager --as-of 2025-03-02T12:00:00Z", &script);
        let codes: Vec<&Value> = answers.iter().map(|answer| &answer["error"]["code"]).collect();
        assert_eq!(json!(codes), json!(["post-as-of-timestamp", "invalid-arguments", null, null, "run-sealed", null]));
        assert_eq!(answers[2]["data"]["contentHash"], format!("sha256:{}", hex::encode(Sha256::digest("Said."))));
        assert_eq!(answers[2]["data"]["publishedAt"], "2025-03-01T23:59:59.999Z");
        assert_eq!(result["ruling"]["action"], "BUY");
        let (_, found) = calls(m, "manager", &[("evidence_search", json!({"kind": "observation"}))]);
        assert_eq!(found[0]["data"]["evidence"][0]["source"], "manager:web-research");
    });
}

#[test]
fn briefs_are_shared_and_only_added_to_and_memory_is_neither_shared_nor_leaked_as_evidence() {
    machine(|m| {
        open_book(m, true, "reference");
        install(m, "other", &["--portfolio", "main"]);
        let brief = |body: &str, status: &str| {
            ("brief_write", json!({"key": "k", "title": "T", "body": body, "status": status}))
        };
        let script = [
            brief("First.", "active"),
            ("memory_write", json!({"key": "k", "value": "SECRET"})),
            ("memory_read", json!({})),
        ];
        let (_, own) = calls(m, "manager --as-of 2025-02-01", &script);
        assert_eq!(own[2]["data"]["entries"][0]["value"], "SECRET");
        let script = [
            brief("Second.", "superseded"),
            ("brief_read", json!({})),
            ("brief_read", json!({"asOf": "2025-02-15T00:00:00Z"})),
            ("memory_read", json!({})),
            ("evidence_get", json!({"evidenceId": own[2]["evidenceId"]})),
        ];
        let (_, answers) = calls(m, "other --as-of 2025-03-01", &script);
        let (now, then) = (&answers[1]["data"]["briefs"][0], &answers[2]["data"]["briefs"][0]);
        assert_eq!(json!([now["revision"], now["status"], then["body"]]), json!([2, "superseded", "First."]));
        assert_eq!(json!([answers[3]["data"]["entries"], answers[4]["error"]["code"]]), json!([[], "not-found"]));
    });
}

#[test]
fn no_tool_shows_a_row_from_after_as_of_or_from_another_portfolio() {
    machine(|m| {
        open_book(m, true, "reference");
        install(m, "stranger", &[]);
        let mut seed = 5_u64;
        let mut random = |below: u64| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) % below
        };
        let (mut written, mut hidden, mut shown) = (Vec::<(String, &str, u64, Value)>::new(), 0, 0);
        for number in 0..10 {
            let (instance, month, mark) =
                (["manager", "stranger"][random(2) as usize], 2 + random(7), format!("MARK{number}"));
            let mut script = [reads(), vec![("invocation_read", json!({}))]].concat();
            for (mark, _, _, evidence) in &written {
                script.extend([
                    ("thesis_get", json!({"thesisId": mark})),
                    ("evidence_get", json!({"evidenceId": evidence})),
                ]);
            }
            let reading = script.len();
            let mut proposal = buy(&mark, 0.01);
            proposal["thesisUpdates"] = json!([thesis(&mark, &mark)]);
            script.extend([
                observation(&mark, "2025-01-01"),
                ("memory_write", json!({"key": mark, "value": 1})),
                ("brief_write", json!({"key": mark, "title": "T", "body": "B"})),
                ("decision_submit", proposal),
            ]);
            let (_, answers) = calls(m, &format!("{instance} --as-of 2025-0{month}-01"), &script);
            let told = String::from_iter(
                answers[..reading].iter().filter(|answer| answer["error"].is_null()).map(Value::to_string),
            );
            for (mark, author, when, _) in &written {
                let visible = *author == instance && *when <= month;
                assert_eq!(
                    told.contains(mark),
                    visible,
                    "{mark} of {author} in month {when}, to {instance} in month {month}"
                );
                *if visible { &mut shown } else { &mut hidden } += 1;
            }
            written.push((mark, instance, month, answers[reading]["evidenceId"].clone()));
        }
        assert!(shown > 5 && hidden > 5);
    });
}

#[test]
fn a_hosts_book_and_a_replay_leave_the_embedded_book_untouched() {
    machine(|m| {
        open_book(m, true, "reference");
        let embedded = || {
            let looks = [
                ("invocation_read", json!({})),
                ("brief_read", json!({})),
                ("evidence_search", json!({"kind": "observation"})),
            ];
            let (_, answers) = calls(m, "manager", &looks);
            let asked = ["portfolio", "theses", "history", "standingPlans"].map(|part| &answers[0][part]);
            json!([asked, answers[1]["data"], answers[2]["data"], ask(m, "orders list --all")])
        };
        let before = embedded();
        let hosts = json!({
            "invocationId": "host-1", "asOf": "2025-06-01T00:00:00Z", "task": "PORTFOLIO_REVIEW",
            "mandate": {"mandateId": "m", "version": 1, "objective": "Grow.", "horizonDays": 90, "effectiveFrom": "2025-01-01T00:00:00Z",
                        "constraints": {"baseCurrency": "KRW", "allowedAssetClasses": ["equity"], "maxPositionWeight": 0.4}},
            "portfolio": {"portfolioId": "main", "baseCurrency": "KRW", "cash": {"currency": "KRW", "minorUnits": 700},
                          "positions": [{"asset": {"class": "equity", "symbol": "005930"}, "weight": 0.3}]},
        });
        m.write("host.json", hosts.to_string());
        let mut proposal = buy("005930", 0.35);
        proposal["thesisUpdates"] = json!([thesis("t", "Cheap.")]);
        proposal["plans"] = json!([{"intent": "Again.", "trigger": {"kind": "at-time", "at": "2099-01-01T00:00:00Z"}}]);
        let script = [
            ("portfolio_read", json!({})),
            ("brief_write", json!({"key": "k", "title": "T", "body": "B"})),
            observation("T", "2025-01-01"),
            ("decision_submit", proposal),
        ];
        let (result, answers) = calls(m, "manager --invocation host.json", &script);
        assert_eq!(answers[0]["data"]["baseCurrency"], "KRW");
        assert_eq!(
            json!([result["ruling"]["orders"][0]["fromWeight"], result["ruling"]["plans"][0]["intent"]]),
            json!([0.3, "Again."])
        );
        assert_eq!(
            judge(m, "manager --invocation host.json", buy("005930", 0.45))["reasons"][0]["code"],
            "position-cap"
        );

        let (result, answers) = calls(m, "manager --replay --as-of 2025-06-01", &script);
        assert_eq!(answers[0]["data"]["totalValue"]["minorUnits"], 10_000_000);
        assert_eq!(
            json!([result["ruling"]["action"], result["ruling"]["orders"], result["ruling"]["plans"]]),
            json!(["BUY", [], []])
        );
        assert_eq!(embedded(), before);
        judge(m, "manager", wait_proposal());
        assert_ne!(embedded(), before, "the comparison sees nothing");
    });
}
