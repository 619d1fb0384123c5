//! The chain, and what is one transaction with it.

use aumos_fund::{Fault, Fund, FundError, NewEvidence, Outcome};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::*;

#[test]
fn each_kind_of_edit_is_named_at_its_entry() {
    let after = |edit: &dyn Fn(&rusqlite::Connection) -> rusqlite::Result<usize>| {
        let desk = Desk::paper();
        let head = desk.fund.verify_journal(None).unwrap().head;
        assert_eq!(edit(&desk.sql()), Ok(1));
        desk.fund.verify_journal(Some(&head.hash)).unwrap().fault.unwrap()
    };
    let enrich = "UPDATE journal SET entry = replace(entry, '70000', '90000') WHERE seq = 2";
    assert_eq!(after(&|sql| sql.execute(enrich, [])), Fault::EntryChanged { seq: 2 });
    assert_eq!(after(&|sql| sql.execute("DELETE FROM journal WHERE seq = 2", [])), Fault::EntryMissing { seq: 2 });
    assert!(matches!(after(&|sql| sql.execute("DELETE FROM journal WHERE seq = 4", [])), Fault::HeadNotFound { .. }));
    let rehashed = after(&|sql| {
        let entry: String = sql.query_row(&format!("{enrich} RETURNING entry"), [], |row| row.get(0))?;
        sql.execute("UPDATE journal SET hash = ? WHERE seq = 2", [hex::encode(Sha256::digest(entry))])
    });
    assert_eq!(rehashed, Fault::ChainBroken { seq: 3 });
}

#[test]
fn a_seal_that_fails_at_its_last_step_leaves_nothing_and_may_be_repeated() {
    let desk = Desk::paper();
    let (run, _) = desk.begin();
    let plans = json!([{"intent": "Again.", "trigger": {"kind": "at-time", "at": "2026-09-08T00:00:00Z"}}]);
    let full = json!({"target": to("AAA", 0.3), "plans": plans, "thesisUpdates": [thesis("t", "AAA", "Cheap.")]});
    let (submission, head) = (envelope(proposal("BUY", full)), desk.fund.verify_journal(None).unwrap().head);
    desk.sql()
        .execute_batch("CREATE TRIGGER jam BEFORE INSERT ON orders BEGIN SELECT raise(ABORT, 'jammed'); END")
        .unwrap();
    assert!(desk.fund.seal(&run.id, &submission).unwrap_err().to_string().contains("jammed"));
    assert_eq!(desk.fund.verify_journal(None).unwrap().head, head);
    assert!(
        desk.fund.theses(&run, run.as_of).unwrap().listed.is_empty()
            && desk.fund.standing_plans(&run.instance_id).unwrap().is_empty()
    );

    desk.sql().execute_batch("DROP TRIGGER jam").unwrap();
    desk.fund.seal(&run.id, &submission).unwrap();
    assert!(matches!(desk.fund.seal(&run.id, &submission), Err(FundError::AlreadySealed)));
}

#[test]
fn a_run_ends_once_and_is_decided_if_it_sealed() {
    let desk = Desk::paper();
    let (submission, (sealed, _), (late, _)) = (envelope(proposal("WAIT", json!({}))), desk.begin(), desk.begin());
    desk.fund.seal(&sealed.id, &submission).unwrap();
    let head = desk.fund.finish_run(&sealed.id, Outcome::Failed, json!({"tokens": u64::MAX})).unwrap();
    assert_eq!(desk.fund.finish_run(&sealed.id, Outcome::Timeout, json!({})).unwrap(), head);
    assert_eq!(desk.fund.run(&sealed.id).unwrap().outcome, Some(Outcome::Decided));
    assert_eq!(desk.fund.record(&sealed.id).unwrap().unwrap().0["tokens"], u64::MAX.to_string());
    assert_eq!(desk.fund.unfinished_runs().unwrap(), std::slice::from_ref(&late));
    desk.fund.finish_run(&late.id, Outcome::Cancelled, json!({})).unwrap();
    assert!(matches!(desk.fund.seal(&late.id, &submission), Err(FundError::RunEnded(_))));
}

#[test]
fn evidence_of_any_size_comes_back_whole() {
    let desk = Desk::paper();
    let (run, _) = desk.begin();
    for content in [vec![], vec![0xff; 1 << 20]] {
        let filed = desk.fund.file_evidence(&run, NewEvidence { content: &content, ..NewEvidence::default() }).unwrap();
        assert!(desk.fund.evidence(&run, run.as_of, &filed.evidence_id).unwrap() == Some((filed, content)));
    }
}

#[test]
fn a_newer_or_damaged_fund_is_refused_by_name() {
    let desk = Desk::empty();
    desk.sql().execute_batch("PRAGMA user_version = 1000").unwrap();
    assert!(matches!(
        Fund::open(desk.folder.path().join("fund.db")),
        Err(FundError::NewerFormat { found: 1000, known: 1..1000 })
    ));
    std::fs::write(desk.folder.path().join("other.db"), [7; 4096]).unwrap();
    assert!(matches!(Fund::open(desk.folder.path().join("other.db")), Err(FundError::Damaged(_))));
}

#[test]
fn an_entry_of_a_later_version_is_chained_like_any_other_and_refused_by_name_when_read() {
    let desk = Desk::paper();
    let (run, _) = desk.begin();
    let seq = desk.fund.finish_run(&run.id, Outcome::Failed, json!({})).unwrap().seq;
    let raise = r#"UPDATE journal SET entry = replace(entry, '"v":1}', '"v":2}') WHERE seq = ? RETURNING entry"#;
    let entry: String = desk.sql().query_row(raise, [seq], |row| row.get(0)).unwrap();
    desk.sql().execute("UPDATE journal SET hash = ? WHERE seq = ?", (hex::encode(Sha256::digest(entry)), seq)).unwrap();

    assert_eq!(desk.fund.verify_journal(None).unwrap().fault, None);
    assert!(matches!(desk.fund.record(&run.id), Err(FundError::NewerFormat { found: 2, known: 1 })));
}
