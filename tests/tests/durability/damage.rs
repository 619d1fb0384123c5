//! What the operator sees of damage, and how they get out of it.

use std::fs;

use aumos_tests::{Finished, Machine, Run, machine};
use serde_json::{Value, json};

use crate::book_support::{ask, buy, journal, judge, open_book};
use crate::run;
use crate::run_support::{agent, ended, root, started, submit};

fn edit(m: &Machine, sql: &str) {
    assert!(rusqlite::Connection::open(m.state().join("fund.db")).unwrap().execute(sql, []).unwrap() > 0);
}

fn checksums(m: &Machine) -> String {
    m.sh("find .aumos -type f -size +0 ! -name '*-shm' | sort | xargs cksum").ok().stdout
}

#[test]
fn an_edited_cap_stops_the_ruling_and_the_approval_until_it_is_repaired() {
    machine(|m| {
        open_book(m, true, "reference");
        ask(m, "portfolio mandate main --max-position-weight 25%");
        let id = judge(m, "manager", buy("BBB", 0.1))["decisionId"].as_str().unwrap().to_owned();
        let approve = format!(
            "orders approve {id} --approver ann --hash {}",
            ask(m, &format!("orders show {id}"))["hash"].as_str().unwrap()
        );
        let head = ask(m, "journal verify")["head"]["hash"].as_str().unwrap().to_owned();

        // The edit comes while a run is going, after it was shown the true mandate.
        let greedy = format!("aumos-supervisor call decision_submit '{}'", buy("BBB", 0.7));
        let going =
            started(agent(m, &format!("echo ready; until [ -e /etc/edited ]; do sleep 0.05; done; {greedy}; true")));
        edit(m, "UPDATE mandates SET body = replace(body, '0.25', '0.95')");
        root("touch /etc/edited").ok();
        ended(&Finished::of(going).exits(1), "failed", Some("fund-damaged"));

        let found = run(m, &format!("journal verify --json --expect-head {head}")).exits(1).json();
        assert_eq!((&found["fault"]["code"], &found["fault"]["table"]), (&json!("row-changed"), &json!("mandates")));
        for refused in [approve.as_str(), "run manager", "backup backup.tar", "doctor"] {
            run(m, refused).exits(1).says("journal repair");
        }
        for working in ["status", "orders list", "runs list", "list", "journal export"] {
            run(m, working).exits(0);
        }

        let copy = ask(m, "journal repair")["copy"].as_str().unwrap().to_owned();
        assert!(fs::read(copy).unwrap().windows(4).any(|bytes| bytes == b"0.95"));
        assert_eq!(ask(m, "portfolio mandate main")["constraints"]["maxPositionWeight"], 0.25);
        run(m, &format!("journal verify --expect-head {head}")).exits(0);
        run(m, &approve).exits(0);
    });
}

#[test]
fn a_cap_that_is_edited_wherever_it_is_written_still_stops_the_ruling() {
    machine(|m| {
        open_book(m, true, "reference");
        ask(m, "portfolio mandate main --max-position-weight 25%");
        for (table, column) in [("mandates", "body"), ("journalled_mandates", "body"), ("journal", "entry")] {
            edit(m, &format!("UPDATE {table} SET {column} = replace({column}, '0.25', '0.95')"));
        }
        ended(&run(m, "run manager --json").exits(1), "failed", Some("fund-damaged"));
    });
}

#[test]
fn an_edited_order_is_never_shown_and_locks_nobody_out() {
    machine(|m| {
        open_book(m, true, "reference");
        let id = judge(m, "manager", buy("BBB", 0.1))["decisionId"].as_str().unwrap().to_owned();
        edit(m, "UPDATE journal SET entry = replace(entry, 'BBB', 'CCC') WHERE entry ->> 'kind' = 'judgement'");

        let listed = run(m, "orders list --json").exits(0).says(&id);
        assert_eq!(listed.json(), json!([]));
        run(m, &format!("orders show {id}")).exits(1).says("the journal is damaged");
        for working in ["status", "report --out report.html", "portfolio show main", "runs list", "run manager"] {
            run(m, working).exits(0);
        }

        run(m, "journal repair").exits(1).says("restore").says("--accept-loss");
        run(m, "journal repair --accept-loss").exits(1).says("Lost: entry");
        assert_eq!(judge(m, "manager", buy("BBB", 0.2))["action"], "BUY");
        run(m, "journal verify").exits(1).says("was changed");
    });
}

#[test]
fn a_fund_whose_altered_entry_was_accepted_is_backed_up_and_repaired_and_never_called_sound() {
    machine(|m| {
        open_book(m, true, "reference");
        ask(m, "portfolio mandate main --max-position-weight 25%");
        ask(m, "journal key");
        judge(m, "manager", buy("BBB", 0.1));
        edit(m, "UPDATE journal SET entry = replace(entry, 'BBB', 'CCC') WHERE entry ->> 'kind' = 'judgement'");
        run(m, "backup first.tar").exits(1).says("was changed").says("--accept-loss");

        run(m, "journal repair --accept-loss").exits(1).says("Lost: entry");
        judge(m, "manager", buy("BBB", 0.2));
        let verify = || run(m, "journal verify --json").exits(1);
        assert_eq!(verify().says("has accepted that loss").json()["faultAccepted"], true);
        run(m, "backup first.tar").exits(0);

        // The tables are held to the journal again.
        edit(m, "UPDATE mandates SET body = replace(body, '0.25', '0.95')");
        run(m, "backup second.tar").exits(1).says("journal repair");
        run(m, "journal repair").exits(1).says("Mended").says("was changed");
        assert_eq!(ask(m, "portfolio mandate main")["constraints"]["maxPositionWeight"], 0.25);
        run(m, "backup second.tar").exits(0);

        // Damage that nobody has accepted is refused, on either side of the acceptance.
        m.sh("cp -a .aumos accepted").ok();
        for end in ["min", "max"] {
            let entry = format!("SELECT {end}(seq) FROM journal WHERE entry ->> 'kind' = 'run-finished'");
            edit(m, &format!("UPDATE journal SET entry = entry || ' ' WHERE seq = ({entry})"));
            run(m, "backup third.tar").exits(1).says("no backup was made").says("was changed");
            assert_eq!(verify().json()["faultAccepted"], Value::Null);

            m.sh("rm -r .aumos && cp -a accepted .aumos").ok();
            run(m, &format!("backup {end}.tar")).exits(0);
        }

        m.sh("rm -r .aumos").ok();
        run(m, "restore second.tar").exits(0);
        run(m, "run manager").exits(0);
        for check in ["journal verify", "doctor", "journal key", "prune"] {
            run(m, check).exits(1).says("was changed");
        }
    });
}

#[test]
fn a_lost_fund_is_refused_with_nothing_deleted_and_a_backup_brings_it_back() {
    machine(|m| {
        open_book(m, true, "reference");
        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-dummy-token").exits(0);
        let backed_up = ask(m, "backup backup.tar")["head"]["seq"].as_u64().unwrap() as usize;
        judge(m, "manager", buy("BBB", 0.1));
        let lost = journal(m).len() - backed_up;
        let other = m.package("other").write();
        let install = format!("install {} --yes --runtime reference", other.display());

        // Without the head too, the directory is as the released version would have left it.
        m.sh("cp -a .aumos whole").ok();
        for harm in ["rm fund.db fund.db-wal fund.head", "truncate -s 0 fund.db", "rm fund.db"] {
            m.sh(&format!("rm -r .aumos && cp -a whole .aumos && cd .aumos && {harm}")).ok();
            let before = checksums(m);
            for command in ["journal verify", "list", "run manager", "prune", "journal repair", &install] {
                run(m, command).exits(1).says("fund.db is missing or empty").says("restore");
            }
            assert_eq!(checksums(m), before, "{harm}");
        }

        let restored = ask(m, "restore backup.tar");
        assert_eq!((&restored["entriesLost"], &restored["missingSecrets"]), (&json!(lost), &json!([])));
        assert!(fs::exists(format!("{}/fund.head", restored["setAside"].as_str().unwrap())).unwrap());
        run(m, "run manager").exits(0);
        run(m, "journal verify").exits(0);
    });
}

#[test]
fn a_flipped_bit_in_the_log_does_not_lose_a_judgement_in_silence() {
    machine(|m| {
        open_book(m, true, "reference");
        rusqlite::Connection::open(m.state().join("fund.db"))
            .unwrap()
            .execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
            .unwrap();
        let sealed = ask(m, "run manager")["journal"]["seq"].clone();

        let log = m.state().join("fund.db-wal");
        let mut bytes = fs::read(&log).unwrap();
        bytes[100] ^= 1;
        fs::write(log, bytes).unwrap();
        for command in ["journal verify", "status", "journal repair"] {
            run(m, command).exits(1).says(&format!("to {sealed} are missing"));
        }

        run(m, "journal repair --accept-loss").exits(0);
        run(m, "journal verify").exits(0).says("accepted a loss");
    });
}

#[test]
fn a_judgement_that_a_full_disk_refused_is_a_failure() {
    machine(|m| {
        let state = m.make_folder(".aumos").display().to_string();
        root(&format!("mount -t tmpfs -o size=6m,mode=700,uid={} tmpfs {state}", m.operator_account().uid)).ok();
        crate::run_support::install(m);
        run(m, "doctor").exits(0).says("free");

        // There is room for the run's end, and none for its judgement. The agent shrugs the refusal off.
        let big = submit().replace("Nothing changed.", &"x".repeat(100_000));
        let wait_for = |name| format!("until [ -e /etc/{name} ]; do sleep 0.05; done");
        let mut going =
            started(agent(m, &format!("echo ready; {}; {big}; echo refused; {}", wait_for("full"), wait_for("free"))));
        root(&format!("cat /dev/zero > {state}/filler || touch /etc/full")).ok();
        let mut said = std::io::BufRead::lines(std::io::BufReader::new(going.stderr.take().unwrap()));
        assert!(said.any(|line| line.unwrap() == "refused"));

        run(m, "doctor").exits(1).says("is full");
        root(&format!("rm {state}/filler; touch /etc/free")).ok();
        said.for_each(drop);
        ended(&Finished::of(going).exits(1), "failed", Some("disk-full"));
    });
}

#[test]
fn doctor_checks_every_store() {
    machine(|m| {
        open_book(m, true, "reference");
        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-dummy-token").exits(0);
        m.sh("cd .aumos; : > vault/login+claude; head -c 5000 /dev/urandom > filings.db; echo >> $(echo packages/*/aumos.json)").ok();
        m.write(".aumos/sources/broken.json", "{");

        let report = run(m, "doctor --json").exits(1).json();
        let checks = report["checks"].as_array().unwrap();
        let failed: Vec<&Value> =
            checks.iter().filter(|row| row["result"] == "failed").map(|row| &row["check"]).collect();
        assert_eq!(json!(failed), json!(["packages", "vault", "other databases", "data sources"]));
    });
}

#[test]
fn a_signed_export_is_checked_by_another_user_and_by_ssh_keygen() {
    machine(|m| {
        open_book(m, true, "reference");
        let key = run(m, "journal key").exits(0).stdout;
        judge(m, "manager", buy("BBB", 0.1));
        assert_eq!(run(m, "journal key").exits(0).stdout, key);
        let export = run(m, "journal export").exits(0).stdout;
        assert_eq!(journal(m).last().unwrap()["kind"], "checkpoint");

        let reader = m.add_user("reader");
        fs::write(reader.home.join("fund.pub"), format!("\u{feff}{} from-ann\r\n", key.trim())).unwrap();
        let verify = |export: &str, key: &str| {
            fs::write(reader.home.join("export.jsonl"), export).unwrap();
            reader.sh(&format!("aumos-supervisor journal verify --file export.jsonl --key '{key}'")).run()
        };
        verify(&export.replace("BBB", "CCC"), "fund.pub").exits(1).says("was changed");
        verify(export.trim_end().rsplit_once('\n').unwrap().0, "fund.pub").exits(1).says("has not signed");
        verify("", "fund.pub").exits(2).says("it is empty");
        verify(&export, key.trim()).exits(0);
        verify(&format!("\u{feff}{}\r\n", export.replace('\n', "\r\n")), "fund.pub").exits(0);
        verify(&export, "fund.pub").exits(0).says("The key has signed it");
        let as_powershell_saves_it =
            "iconv -t UTF-16 export.jsonl | aumos-supervisor journal verify --file - --key fund.pub";
        reader.sh(as_powershell_saves_it).ok().says("The key has signed it");
        assert!(!reader.home.join(".aumos").exists());

        // The manual's own lines, which use no code of ours.
        let page = fs::read_to_string(aumos_tests::paths::repository().join("docs/journal.md")).unwrap();
        let script = page
            .split("```sh\n")
            .find(|block| block.contains("ssh-keygen -Y verify"))
            .unwrap()
            .split("```")
            .next()
            .unwrap();
        fs::write(reader.home.join("fund.pub"), &key).unwrap();
        reader.sh(script).ok().says("Good \"aumos-journal\" signature");
        reader.sh(&script.replace("entry.prev", "hash")).exits(255);
    });
}
