//! The tables against the journal, the head, repairs, signatures and pruning.

use std::fs;
use std::path::{Path, PathBuf};

use aumos_amp::Task;
use aumos_fund::{Damage, Fund, FundError, Mode, NewEvidence, OnLoss, Outcome, Question, SigningKey, verify_export};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

const RAISE_CAP: &str = "UPDATE mandates SET body = replace(body, '0.25', '0.95')";

/// A cap of 25%, a fill, a plan, a thesis, and orders that wait. Returns the id of those.
fn busy_desk() -> (Desk, String) {
    let desk = Desk::paper();
    desk.mandate(json!({"maxPositionWeight": 0.25}));
    desk.pass_hours(1);
    desk.approve(&desk.judge("BUY", json!({"target": to("BBB", 0.2)})));
    desk.pass_hours(1);

    let plans = json!([{"intent": "Again.", "trigger": {"kind": "at-time", "at": "2026-09-08T00:00:00Z"}}]);
    let full = json!({"target": to("CCC", 0.1), "plans": plans, "thesisUpdates": [thesis("t", "CCC", "Cheap.")]});
    let waiting = desk.judge("BUY", full).decision_id;
    (desk, waiting)
}

fn database(desk: &Desk) -> PathBuf {
    desk.folder.path().join("fund.db")
}

fn damage(desk: &Desk) -> Vec<Damage> {
    Fund::audit(database(desk), None).unwrap().damage
}

fn edit(desk: &Desk, sql: &str) {
    desk.sql().execute_batch(sql).unwrap();
}

/// Every row of `table`, as text.
fn dump(desk: &Desk, table: &str) -> Vec<String> {
    let sql = desk.sql();
    let mut select = sql.prepare(&format!("SELECT * FROM {table}")).unwrap();
    select.query_map([], |row| Ok(format!("{row:?}"))).unwrap().map(Result::unwrap).collect()
}

fn export(fund: &Fund) -> String {
    let mut bytes = Vec::new();
    fund.export_journal(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn ask(desk: &Desk) -> Result<(), FundError> {
    let question = Question { mode: Mode::Live, task: Task::PortfolioReview, subject: None, as_of: desk.fund.now() };
    desk.fund.invocation(&desk.fund.instance("manager")?, &question).map(drop)
}

#[track_caller]
fn assert_altered<T>(result: Result<T, FundError>, edit: &str) {
    let found = result.err().and_then(|error| error.damage());
    assert!(matches!(found, Some(Damage::TableAltered { .. })), "{edit}: {found:?}");
}

#[test]
fn each_edit_of_a_journalled_table_is_reported_and_repaired_and_other_tables_stay() {
    let (desk, _) = busy_desk();
    assert_eq!(damage(&desk), []);
    let tables =
        ["instances", "portfolios", "mandates", "snapshots", "fills", "assignments", "theses", "plans", "orders"];
    let everything = || tables.iter().chain(&["runs", "bars"]).map(|table| dump(&desk, table)).collect::<Vec<_>>();
    let before = everything();

    let mut edits = vec!["INSERT INTO mandates VALUES ('main', 9, 0, '{}')".to_owned(), "DROP TABLE plans".into()];
    edits.push("UPDATE journalled_instances SET body = 'junk'".into());
    edits.extend(tables.map(|table| format!("UPDATE {table} SET body = body || ' '")));
    edits.extend(tables.map(|table| format!("DELETE FROM {table}")));
    for sql in edits {
        edit(&desk, &sql);
        assert_ne!(damage(&desk), [], "{sql}");
        let repair = Fund::repair(database(&desk), OnLoss::Refuse).unwrap();
        assert!(repair.copy.unwrap().exists() && !repair.mended.is_empty(), "{sql}");
        assert_eq!((repair.remaining, repair.lost), (vec![], vec![]), "{sql}");
        assert_eq!(everything(), before, "{sql}");
    }

    // A fund that was open through the repairs goes on capturing.
    desk.mandate(json!({"cashFloor": 0.1}));
    assert_eq!(damage(&desk), []);
    assert_eq!(Fund::repair(database(&desk), OnLoss::Refuse).unwrap().copy, None);
}

#[test]
fn a_ruling_and_an_approval_refuse_rows_that_are_not_the_journals() {
    let both_copies = format!("{RAISE_CAP}; {}", RAISE_CAP.replace("mandates", "journalled_mandates"));
    let of_the_mandate = [
        RAISE_CAP,
        &both_copies,
        "DELETE FROM mandates WHERE version = 2",
        "INSERT INTO mandates SELECT portfolio, 3, at, body FROM mandates WHERE version = 1",
    ];
    let of_the_book = ["UPDATE snapshots SET body = replace(body, '70000', '90000')", "DELETE FROM fills"];

    for sql in of_the_mandate.iter().chain(&of_the_book) {
        let (desk, waiting) = busy_desk();
        let (shown, (run, _)) = (desk.fund.review(&waiting).unwrap(), desk.begin());
        edit(&desk, sql);

        assert_altered(ask(&desk), sql);
        assert_altered(desk.fund.approve(&waiting, "ann", &shown.hash), sql);
        if of_the_mandate.contains(sql) {
            let greedy = envelope(proposal("BUY", json!({"target": to("AAA", 0.9)})));
            assert_altered(desk.fund.seal(&run.id, &greedy), sql);
            assert_altered(desk.fund.change_mandate("main", &json!({"objective": "Hide it."})), sql);
        }

        Fund::repair(database(&desk), OnLoss::Refuse).unwrap();
        ask(&desk).unwrap();
        desk.fund.approve(&waiting, "ann", &shown.hash).unwrap();
    }
}

#[test]
fn a_run_does_not_begin_on_an_edited_instance_or_edited_controls() {
    let edits = [
        "UPDATE instances SET body = json_set(body, '$.portfolio', 'lenient')",
        "UPDATE instances SET body = '{'",
        "UPDATE controls SET body = replace(body, 'listed', 'open')",
        "DELETE FROM controls",
    ];
    for sql in edits {
        let desk = Desk::paper();
        desk.fund.update_instance_with("manager", &json!({"network": "listed"}), |_| {}).unwrap();
        let (_, invocation) = desk.begin();
        edit(&desk, sql);

        let begin = || desk.fund.begin_run("run_2", &desk.fund.instance("manager")?, Mode::Live, &invocation);
        assert_altered(begin(), sql);
        Fund::repair(database(&desk), OnLoss::Refuse).unwrap();
        assert_eq!(begin().unwrap().portfolio, "main");
    }
}

#[track_caller]
fn assert_hash_is_wrong<T>(result: Result<T, FundError>, table: &str) {
    assert_eq!(result.err().and_then(|error| error.damage()), Some(Damage::ChecksumWrong { table: table.into() }));
}

#[test]
fn no_book_is_shown_to_a_manager_or_an_approver_at_an_edited_price() {
    let edits = [
        ("bars", "body = replace(body, '100', '900')"),
        ("bars", "body = 'junk'"),
        ("bars", "start = start - 1"),
        ("series", "body = replace(body, 'USD', 'EUR')"),
        ("actions", "amount = '\"3\"'"),
        ("rates", "rate = '\"9\"'"),
    ];
    for (table, change) in edits {
        let desk = Desk::new(&format!("{HOLDINGS}EUR,1000\n"), PRICES, true);
        desk.prices("symbol,date,close,dividend\nAAA,2026-08-30,100,0.5\n");
        desk.prices("symbol,date,close\nEUR/USD,2026-08-31,1.1\n");
        let waiting = desk.judge("BUY", json!({"target": to("AAA", 0.3)})).decision_id;
        let shown = desk.fund.review(&waiting).unwrap();
        edit(&desk, &format!("UPDATE {table} SET {change}"));

        assert_hash_is_wrong(ask(&desk), table);
        assert_hash_is_wrong(desk.fund.review(&waiting), table);
        assert_hash_is_wrong(desk.fund.approve(&waiting, "ann", &shown.hash), table);
    }
}

#[test]
fn an_edited_price_can_be_imported_again_or_accepted() {
    let desk = Desk::paper();
    let raise = "UPDATE bars SET body = replace(body, '100', '900')";
    let total = || desk.begin().1.portfolio.total_value.unwrap().to_string();

    edit(&desk, raise);
    desk.prices(PRICES);
    assert_eq!(total(), "100000.00 USD");

    edit(&desk, raise);
    Fund::repair(database(&desk), OnLoss::Accept).unwrap();
    assert_eq!((total(), damage(&desk)), ("260000.00 USD".into(), vec![]));
}

#[test]
fn a_ruling_refuses_a_run_whose_book_or_portfolio_was_edited_since_it_began() {
    for change in ["invocation = replace(invocation, '0.2', '0.1')", "body = json_set(body, '$.mode', 'host')"] {
        let desk = Desk::paper();
        let (run, _) = desk.begin();
        edit(&desk, &format!("UPDATE runs SET {change}"));
        assert_hash_is_wrong(desk.fund.seal(&run.id, &envelope(proposal("WAIT", json!({})))), "runs");
    }
}

#[test]
fn an_edit_never_gets_into_the_journal_by_way_of_a_later_change() {
    let (desk, _) = busy_desk();
    edit(&desk, "UPDATE instances SET body = json_set(body, '$.language', 'xx')");
    assert_altered(desk.fund.update_instance("manager", |instance| instance.paused = true), "instance");

    edit(&desk, "UPDATE plans SET body = replace(body, 'Again.', 'Edited.')");
    desk.pass_hours(24 * 8);
    desk.fund.fire_timed_plans().unwrap();
    Fund::repair(database(&desk), OnLoss::Refuse).unwrap();
    assert!(dump(&desk, "plans")[0].contains("Again.") && dump(&desk, "plans")[0].contains("fired"));
}

#[test]
fn one_unreadable_row_hides_nothing_else() {
    let (desk, waiting) = busy_desk();
    edit(&desk, "UPDATE orders SET state = 'junk'; UPDATE instances SET body = '{'");
    assert_eq!(desk.fund.waiting_orders().unwrap()[0].id, waiting);
    assert_eq!(desk.fund.instances().unwrap()[0].name, "manager");
    assert_eq!(damage(&desk).len(), 3);
}

#[test]
fn a_run_on_a_hosts_book_journals_what_it_does_to_the_instance_and_no_config_is_exported() {
    let desk = Desk::paper();
    desk.fund.update_instance("manager", |instance| instance.config = Some(json!({"pin": "private-4711"}))).unwrap();
    desk.begin_at("manager", Mode::Host, desk.fund.now());

    let export = export(&desk.fund);
    let last: Value = serde_json::from_str(export.lines().last().unwrap()).unwrap();
    assert_eq!(
        (&last["entry"]["kind"], &last["entry"]["body"]["onHostBook"]),
        (&json!("instance-changed"), &json!(true))
    );
    assert!(!export.contains("private-4711"));
    assert_eq!(damage(&desk), []);
}

#[test]
fn an_edit_that_the_journal_cannot_undo_stays_reported_until_it_is_accepted() {
    let desk = Desk::paper();
    let (run, _) = desk.begin();
    let filed =
        desk.fund.file_evidence(&run, NewEvidence { content: &[7; 1 << 20], ..NewEvidence::default() }).unwrap();
    fs::write(desk.folder.path().join("evidence").join(&filed.content_hash[7..]), "other").unwrap();
    edit(&desk, "UPDATE bars SET body = replace(body, '100', '900')");

    let altered = Damage::EvidenceAltered { hash: filed.content_hash };
    assert_eq!(desk.fund.evidence(&run, run.as_of, &filed.evidence_id).unwrap_err().damage().as_ref(), Some(&altered));
    assert_eq!(damage(&desk), [Damage::ChecksumWrong { table: "bars".into() }, altered]);
    assert_eq!(Fund::repair(database(&desk), OnLoss::Refuse).unwrap().remaining.len(), 2);

    assert_eq!(Fund::repair(database(&desk), OnLoss::Accept).unwrap().lost.len(), 2);
    let audit = Fund::audit(database(&desk), None).unwrap();
    assert_eq!((audit.findings(), audit.accepted_losses.len()), (vec![], 1));
}

/// The name and bytes of each file but SQLite's index of the log, which it rebuilds at will.
fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
    let mut files: Vec<_> = paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect();
    files.retain(|(path, bytes)| !path.ends_with("fund.db-shm") && !bytes.is_empty());
    files.sort();
    files
}

#[test]
fn a_lost_emptied_rolled_back_or_cut_short_fund_is_refused_and_left_as_it_is() {
    type Case = (fn(&Path), fn(&Damage) -> bool);
    fn roll_back(folder: &Path, to: &str) {
        let _ = fs::remove_file(folder.join("fund.db-wal"));
        fs::copy(folder.join(to), folder.join("fund.db")).unwrap();
    }
    let cases: [Case; 5] = [
        (
            |folder| fs::remove_file(folder.join("fund.db")).unwrap(),
            |found| matches!(found, Damage::FundLost { kept: Some(_) }),
        ),
        (|folder| fs::write(folder.join("fund.db"), "").unwrap(), |found| matches!(found, Damage::FundLost { .. })),
        (|folder| roll_back(folder, "early.db"), |found| matches!(found, Damage::EntriesLost { found: 4, .. })),
        (|folder| roll_back(folder, "late.db"), |found| *found == Damage::WritesLost { count: 1 }),
        (|folder| roll_back(folder, "other.db"), |found| matches!(found, Damage::HistoryReplaced { .. })),
    ];

    for (harm, is_expected) in cases {
        let desk = Desk::paper();
        desk.fund.copy_to(&desk.folder.path().join("early.db")).unwrap();
        desk.mandate(json!({"cashFloor": 0.1}));
        desk.fund.copy_to(&desk.folder.path().join("late.db")).unwrap();
        desk.fund.file_evidence(&desk.begin().0, NewEvidence::default()).unwrap();
        busy_desk().0.fund.copy_to(&desk.folder.path().join("other.db")).unwrap();
        let Desk { fund, folder, .. } = desk;
        drop(fund);

        harm(folder.path());
        let (path, before) = (folder.path().join("fund.db"), files(folder.path()));
        let found = Fund::open(&path).err().and_then(|error| error.damage()).unwrap();
        assert!(is_expected(&found), "{found}");
        assert_eq!(Fund::audit(&path, None).unwrap().damage[0], found);
        assert_eq!(Fund::repair(&path, OnLoss::Refuse).unwrap_err().damage().unwrap(), found);
        assert!(files(folder.path()) == before, "{found}");

        if !matches!(found, Damage::FundLost { .. }) {
            assert_eq!(Fund::repair(&path, OnLoss::Accept).unwrap().remaining, [""; 0]);
            assert!(export(&Fund::open(&path).unwrap()).contains("loss-accepted"));
        }
    }
}

#[test]
fn without_its_head_a_fund_is_read_and_not_written_until_it_is_repaired() {
    let desk = Desk::paper();
    fs::remove_file(desk.folder.path().join("fund.head")).unwrap();
    assert_eq!(damage(&desk), [Damage::HeadUnreadable]);
    assert_eq!(Fund::open(database(&desk)).unwrap().instances().unwrap().len(), 1);
    assert_eq!(desk.fund.remove_instance("manager").unwrap_err().damage(), Some(Damage::HeadUnreadable));

    Fund::repair(database(&desk), OnLoss::Refuse).unwrap();
    desk.fund.remove_instance("manager").unwrap();
    assert_eq!(damage(&desk), []);
}

/// Hashes and links every line again, as someone without the key could.
fn rechained(export: &str) -> String {
    let mut previous = "0".repeat(64);
    let rechain = |line: &str| {
        let mut entry = serde_json::from_str::<Value>(line).unwrap()["entry"].take();
        entry["prev"] = previous.as_str().into();
        let text = aumos_amp::canonical::to_string(&entry).unwrap();
        previous = hex::encode(Sha256::digest(&text));
        format!("{{\"entry\":{text},\"hash\":\"{previous}\"}}\n")
    };
    export.lines().map(rechain).collect()
}

#[test]
fn an_export_passes_only_if_the_key_signed_all_of_it() {
    let (desk, _) = busy_desk();
    let (key, other) = (SigningKey::from_seed(&[1; 32]), SigningKey::from_seed(&[2; 32]));
    let check = |export: &str, key: &SigningKey| verify_export(export.as_bytes(), Some(&key.public()), None).unwrap();

    let checkpoint = desk.fund.sign_journal(&key).unwrap();
    assert_eq!(desk.fund.sign_journal(&key).unwrap(), checkpoint);
    let (signed, seq) = (export(&desk.fund), checkpoint.seq);
    assert_eq!(rechained(&signed), signed);
    for saved in [signed.clone(), format!("{}\r\n", signed.replace('\n', "\r\n")), signed.replace("So.", "\\u0053o.")] {
        let audit = check(&saved, &key);
        assert_eq!((audit.findings(), audit.signed.unwrap().seq), (vec![], seq - 1));
    }

    let flattering = signed.replace("70000", "90000");
    assert!(check(&flattering, &key).chain.fault.is_some());
    assert_eq!(check(&rechained(&flattering), &key).damage, [Damage::SignatureWrong { seq }]);
    assert_eq!(check(&signed, &other).damage, [Damage::Unsigned { from: 1 }]);
    assert!(matches!(verify_export(&b""[..], None, None), Err(FundError::Unreadable(_))));

    desk.fund.sign_journal(&other).unwrap();
    assert_eq!(check(&export(&desk.fund), &key).damage, [Damage::Unsigned { from: seq + 1 }]);
    assert_eq!(check(&export(&desk.fund), &other).damage, []);
    assert_eq!(damage(&desk), []);
}

#[test]
fn pruning_frees_only_old_evidence_that_nothing_cites() {
    let desk = Desk::paper();
    let file = |run: &aumos_fund::Run, content: &[u8]| {
        desk.fund.file_evidence(run, NewEvidence { content, ..NewEvidence::default() }).unwrap().evidence_id
    };
    let (run, _) = desk.begin();
    let (cited, twin, large) = (file(&run, &[1; 300_000]), file(&run, &[1; 300_000]), file(&run, &[2; 300_000]));
    let small: Vec<String> = (0..20).map(|byte| file(&run, &[byte; 100_000])).collect();
    desk.seal(&run, proposal("WAIT", json!({"evidenceIds": [cited]})));
    desk.pass_hours(2);
    let cutoff = desk.fund.now();
    desk.pass_hours(1);

    let (later, _) = desk.begin();
    let young = file(&later, b"young");
    assert_eq!(desk.fund.prunable_evidence(cutoff).unwrap().count, 0, "a live run may cite any of it");
    desk.fund.finish_run(&later.id, Outcome::NoProposal, json!({})).unwrap();

    let foreseen = desk.fund.prunable_evidence(cutoff).unwrap();
    assert_eq!((foreseen.count, foreseen.bytes), (22, 2_300_000));
    assert_eq!(desk.fund.prune_evidence(cutoff).unwrap(), foreseen);
    let is_kept = |id: &String| desk.fund.evidence(&later, later.as_of, id).unwrap().is_some();
    assert_eq!([&cited, &young, &twin, &large, &small[0]].map(is_kept), [true, true, false, false, false]);
    assert_eq!(fs::read_dir(desk.folder.path().join("evidence")).unwrap().count(), 1);
    assert!(files(desk.folder.path()).iter().map(|(_, bytes)| bytes.len()).sum::<usize>() < 1_000_000);

    desk.mandate(json!({"cashFloor": 0.1}));
    assert_eq!(damage(&desk), []);
}

#[test]
fn a_migration_never_makes_an_edit_look_sound() {
    let (desk, _) = busy_desk();
    let format: i64 = desk.sql().query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap();
    edit(&desk, &format!("{RAISE_CAP}; PRAGMA user_version = {}", format - 1));
    let found = Fund::open(database(&desk)).err().and_then(|error| error.damage());
    assert!(matches!(&found, Some(Damage::RowChanged { table, .. }) if table == "mandates"), "{found:?}");
}

#[test]
fn a_loss_can_be_accepted_in_a_fund_that_is_yet_to_be_migrated() {
    let desk = Desk::paper();
    for table in ["series", "bars", "actions", "rates", "runs"] {
        edit(&desk, &format!("ALTER TABLE {table} DROP COLUMN row_hash"));
    }
    edit(&desk, "PRAGMA user_version = 9");
    assert!(Fund::open(database(&desk)).is_err_and(|error| error.damage().is_some()));

    assert_eq!(Fund::repair(database(&desk), OnLoss::Accept).unwrap().remaining, [""; 0]);
    ask(&desk).unwrap();
}

/// Rowids are keys in the journal and in the checksums, and SQLite renumbers those of a table that has no index.
#[test]
fn handing_free_pages_back_to_the_disk_changes_no_rowid() {
    let desk = Desk::paper();
    for name in ["first", "second"] {
        desk.install(name, "main");
        desk.fund.update_instance_with(name, &json!({"network": "web"}), |_| {}).unwrap();
    }
    desk.fund.remove_instance("first").unwrap();
    edit(&desk, "VACUUM");
    assert_eq!(damage(&desk), []);

    let without_index = "SELECT group_concat(name) FROM sqlite_schema WHERE type = 'table'
                         AND sql NOT LIKE '%PRIMARY KEY%' AND name NOT IN (SELECT tbl_name FROM sqlite_schema WHERE type = 'index')";
    assert_eq!(desk.sql().query_row(without_index, [], |row| row.get::<_, String>(0)).unwrap(), "commits");
}

#[test]
fn a_large_baseline_goes_on_in_further_entries() {
    let desk = Desk::paper();
    for version in 0..40 {
        desk.mandate(json!({"objective": format!("{version} {}", "long ".repeat(2000))}));
    }
    let (before, head) = (dump(&desk, "mandates"), desk.fund.head().unwrap());
    edit(&desk, "DELETE FROM mandates");
    assert_eq!(Fund::repair(database(&desk), OnLoss::Refuse).unwrap().remaining, [""; 0]);

    assert!(desk.fund.head().unwrap().seq > head.seq + 1 && dump(&desk, "mandates") == before);
    ask(&desk).unwrap();
}
