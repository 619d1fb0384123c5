//! Random bit flips and truncations: each is reported, or changes no answer.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_amp::time::Timestamp;
use aumos_fund::{Fund, NewEvidence, Shelf};
use aumos_package::Store;
use aumos_tests::{Machine, Options};
use serde_json::json;

use crate::book_support::{ask, buy, calls, judge, open_book, thesis};
use crate::{Random, is_full};

/// The files of each kind of store.
const KINDS: [&str; 5] = ["fund.db", "fund.db-wal", "fund.head", "evidence", "packages"];

/// All that the fund and its packages say, read as commands and tools read it.
fn answers(state: &Path, at: Timestamp) -> Result<String, Box<dyn Error>> {
    let fund = Fund::open(state.join("fund.db"))?.with_clock(move || at);
    let mut export = Vec::new();
    fund.export_journal(&mut export)?;
    let mut said = format!("{export:?} {:?} {:?} {:?}", fund.portfolios()?, fund.mandate("main")?, fund.orders(true)?);
    said += &format!("{:?} {:?}", fund.ledger("main", at)?, fund.mark("main", at)?);

    for run in fund.runs(None, 100)? {
        said += &format!("{run:?} {:?} {:?}", fund.sealed(&run.id)?, fund.record(&run.id)?);
        said += &format!("{:?} {:?}", fund.notes(&run, at, Shelf::Briefs, None)?, fund.theses(&run, at)?.listed);
        for evidence in fund.search_evidence(&run, at, None, None, 100)? {
            let (found, content) =
                fund.evidence(&run, at, &evidence.evidence_id)?.ok_or("it is listed and not there")?;
            said += &format!("{found:?} {}", String::from_utf8_lossy(&content));
        }
    }
    for instance in fund.instances()? {
        said += &format!("{instance:?} {:?}", fund.standing_plans(&instance.id)?);
        let snapshot = state.join("packages").join(instance.package.digest.replace(':', "-"));
        said += &format!("{:?}", files_under(&snapshot).values());
    }
    Ok(said)
}

/// Whether `doctor`'s checks of the fund and of the snapshots find anything.
fn is_reported(state: &Path) -> bool {
    let path = state.join("fund.db");
    if !Fund::audit(&path, None).is_ok_and(|audit| audit.findings().is_empty()) {
        return true;
    }
    let (store, instances) = (Store::open(state.join("packages")), Fund::open(path).unwrap().instances().unwrap());
    instances.iter().any(|instance| store.get(&instance.package.digest).is_err())
}

fn files_under(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => [(path.into(), fs::read(path).unwrap())].into(),
    }
}

/// A fund that uses every table, with its older half in the database and its newer half in the log.
fn fill(m: &Machine) {
    open_book(m, true, "reference");
    let id = judge(m, "manager", buy("BBB", 0.1))["decisionId"].as_str().unwrap().to_owned();
    let hash = ask(m, &format!("orders show {id}"))["hash"].as_str().unwrap().to_owned();
    ask(m, &format!("orders approve {id} --approver ann --hash {hash}"));

    let mut proposal = buy("AAA", 0.3);
    proposal["thesisUpdates"] = json!([thesis("t", "Cheap.")]);
    proposal["plans"] = json!([{"intent": "Again.", "trigger": {"kind": "event", "eventKind": "macro"}}]);
    calls(m, "manager", &[("portfolio_read", json!({})), ("decision_submit", proposal)]);

    let path = m.state().join("fund.db");
    rusqlite::Connection::open(&path).unwrap().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let fund = Fund::open(path).unwrap();
    let run = fund.runs(None, 1).unwrap().remove(0);
    fund.change_mandate("main", &json!({"maxPositionWeight": 0.25})).unwrap();
    fund.write_note(&run, Shelf::Briefs, "view", json!({"text": "Up."}).as_object().unwrap().clone()).unwrap();
    for content in [&[b'x'; 300_000][..], b"small"] {
        fund.file_evidence(&run, NewEvidence { kind: "news", content, ..NewEvidence::default() }).unwrap();
    }
}

#[test]
fn each_flip_and_truncation_is_reported_or_changes_no_answer() {
    Options::default().deadline(Duration::from_secs(1200)).run(|m| {
        fill(m);
        let (state, at) = (m.state(), aumos_amp::time::now());
        let sound = KINDS.map(|kind| files_under(&state.join(kind)));
        let expected = answers(&state, at).unwrap();
        assert!(!is_reported(&state));

        let (mut random, mut reported) = (Random(16), [0; KINDS.len()]);
        let trials = if is_full() { 1000 } else { 100 };
        for trial in 0..trials {
            // The database and its log have the most ways to go wrong, so they get most trials.
            let kind = [0, 1, 0, 2, 0, 1, 0, 3, 0, 4][trial % 10];
            let files: Vec<_> = sound[kind].iter().filter(|(_, bytes)| !bytes.is_empty()).collect();
            let (path, bytes) = files[random.below(files.len())];

            // Much of a page is zeros that nothing reads, so most flips are aimed at a byte that is in use.
            let mut bytes = bytes.clone();
            let mut place = random.below(bytes.len());
            while trial % 4 > 0 && bytes[place] == 0 {
                place = random.below(bytes.len());
            }
            if random.below(5) == 0 {
                bytes.truncate(place)
            } else {
                bytes[place] ^= 1 << random.below(8)
            }

            sound.iter().flatten().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
            let _ = fs::remove_file(state.join("fund.db-shm"));
            fs::write(path, bytes).unwrap();
            if is_reported(&state) {
                reported[kind] += 1;
            } else {
                assert!(answers(&state, at).unwrap() == expected, "trial {trial}: {} at {place}", path.display());
            }
        }

        let all: usize = reported.iter().sum();
        println!("of {trials} faults, {all} were reported ({KINDS:?}: {reported:?}), and the others changed no answer");
        assert!(reported.iter().all(|&count| count > 0), "{reported:?}");
    });
}
