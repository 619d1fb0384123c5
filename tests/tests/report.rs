//! `report`.

mod book_support;

use aumos_tests::{Run, machine, wait_proposal};
use book_support::{HOSTILE, ask, buy, calls, judge, open_book};
use serde_json::json;

#[test]
fn the_page_has_the_record_the_orders_and_the_runs_and_a_models_text_stays_text() {
    machine(|m| {
        m.supervisor(["report", "--out", "-"]).ok().says("Nothing has been judged yet");
        open_book(m, true, "reference");
        m.write("later.csv", "symbol,date,close\nAAA,2025-01-31,110\nBBB,2025-01-31,66\n");
        ask(m, "prices import later.csv");
        judge(m, "manager --as-of 2025-01-02", wait_proposal());
        judge(m, "manager --as-of 2025-01-02", buy(HOSTILE, 0.1));
        let mut proposal = buy("BBB", 0.1);
        proposal["subject"] = json!({"class": "equity", "symbol": HOSTILE});
        proposal["rationale"] = json!({"conclusion": HOSTILE, "keyReasons": [HOSTILE], "risks": [HOSTILE]});
        calls(
            m,
            "manager --as-of 2025-01-02",
            &[("<b>tool", json!({})), ("portfolio_get", json!({})), ("decision_submit", proposal)],
        );

        let judgements = ask(m, "report")["forwardRecord"][0]["judgements"].take();
        assert_eq!(
            json!([judgements[0]["score"], judgements[2]["score"], judgements[2]["edge"]]),
            json!([0.02, 0.11999, 0.09999])
        );
        let page = std::fs::read_to_string(m.home().join("aumos-report.html")).unwrap();
        for part in [
            "class=\"plot\"",
            "+12.00%",
            "orders approve dec_",
            "portfolio_get",
            &m.run_account(1).name,
            "class=\"face\"",
        ] {
            assert!(page.contains(part), "{part} is missing");
        }
        assert!(page.contains("&lt;script&gt;alert(1)") && page.contains("&lt;b&gt;tool"));
        for markup in ["<script", "<img", "<link", "href=", "url(", "\"'>", "</td>", "\x1b", "\u{202e}"] {
            assert!(!page.contains(markup), "the page holds {markup:?}");
        }
        assert_eq!(m.sh("stat -c %a aumos-report.html").ok().stdout, "600\n");
    });
}
