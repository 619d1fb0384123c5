//! `backup`, `restore`, `prune`, and what the service does about backups and heads.

use std::fs;
use std::process::Stdio;

use aumos_tests::{Finished, Machine, Options, Run, machine, wait_until};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::book_support::{ask, buy, calls, install, journal, judge, open_book};
use crate::run;
use crate::run_support::{root, started, submit};

const TOKEN: &str = "sk-ant-oat01-dummy-token";

/// `aumos-supervisor` on a second state directory.
fn elsewhere(m: &Machine, command: &str) -> Finished {
    m.sh(&format!("AUMOS_HOME=elsewhere aumos-supervisor {command}")).run()
}

#[test]
fn a_backup_taken_during_eight_runs_restores_for_another_user_whose_managers_run_with_their_folders_whole() {
    Options::accounts(8).run(|m| {
        open_book(m, true, "reference");
        // Each batch gives two files the same number, so a backup that took part of one would show.
        let batch =
            r#"{\"files\":[{\"path\":\"a\",\"content\":\"$n\"},{\"path\":\"tasks.db/.draft-b\",\"content\":\"$n\"}]}"#;
        let write = format!("n=$((n + 1)); aumos-supervisor call files_write_many \"{batch}\" >/dev/null || exit");
        let script =
            format!("{write}; echo ready; until [ -e /etc/enough ]; do {write}; sleep 0.2; done; {}", submit());
        let names: Vec<String> = (0..8).map(|lane| format!("lane-{lane}")).collect();
        names.iter().for_each(|name| install(m, name, &["--portfolio", "main", "--runtime", "reference"]));
        let runs: Vec<_> =
            names.iter().map(|name| started(m.supervisor(["run", name, "--", "sh", "-c", &script]))).collect();

        run(m, "backup backup.tar").exits(0);
        root("touch /etc/enough").ok();
        runs.into_iter().for_each(|run| drop(Finished::of(run).exits(0)));

        // Nothing of the first user's is left to lean on.
        let heir = m.add_user("heir");
        root(&format!(
            "install -o heir {0}/backup.tar {1}; rm -r {0}/.aumos {0}/packages",
            m.home().display(),
            heir.home.display()
        ))
        .ok();
        m.setup(&["uninstall"]).ok();
        m.setup(&["install", "--accounts", "2"]).env("SUDO_USER", "heir").ok();

        let as_heir = |command: &str| heir.sh(&format!("umask 077; aumos-supervisor {command}")).ok();
        as_heir("restore backup.tar");
        let outcomes = as_heir("runs list --json").json();
        assert_eq!(outcomes.as_array().unwrap().iter().filter(|run| run["outcome"] == "failed").count(), 8);
        let read = |path| format!(r#"aumos-supervisor call files_read "{{\"path\":\"{path}\"}}""#);
        for name in &names {
            let script = format!("{}; {}", read("a"), read("tasks.db/.draft-b"));
            let said = as_heir(&format!("run {name} -- sh -c '{script}'")).stderr;
            let contents: Vec<Value> = said.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
            let [a, b] =
                [0, 1].map(|index| contents[index].pointer("/data/content").or(contents[index].get("content")));
            assert!(a.is_some_and(Value::is_string) && a == b, "{said}");
        }
        as_heir("run manager").says("WAIT");
        as_heir("journal verify");
    });
}

#[test]
fn secrets_are_left_out_unless_asked_for_and_a_lost_key_is_replaced() {
    machine(|m| {
        open_book(m, true, "reference");
        m.supervisor(["login", "claude"]).feed(TOKEN).exits(0);
        let key = ask(m, "journal key")["key"].clone();
        let seed =
            fs::read_to_string(m.state().join("vault/fund+signing-key")).unwrap().lines().nth(1).unwrap().to_owned();

        run(m, "backup plain.tar").exits(0);
        run(m, "backup secret.tar --with-secrets").exits(0).says("not encrypted");
        for secret in [TOKEN, &seed] {
            m.sh(&format!("grep -q {secret} secret.tar")).exits(0);
            m.sh(&format!("grep -q {secret} plain.tar")).exits(1);
        }
        m.sh("stat -c %a secret.tar; head -c -2048 plain.tar | sha256sum | grep $(tar -xOf plain.tar backup.sha256)")
            .ok()
            .says("600");

        let restored = elsewhere(m, "restore plain.tar --json").exits(0).json();
        assert_eq!(
            restored["missingSecrets"],
            json!([{"key": "login/claude", "command": "aumos-supervisor login claude"}])
        );
        let entries = elsewhere(m, "journal export").exits(0).json_lines();
        let announced = entries.iter().rfind(|line| line["entry"]["kind"] == "signing-key").unwrap();
        assert_eq!(announced["entry"]["body"], json!({"key": restored["newKey"], "replaces": key}));
        assert_ne!(restored["newKey"], key);

        m.sh("rm -r elsewhere").ok();
        let restored = elsewhere(m, "restore secret.tar --json").exits(0).json();
        assert_eq!((&restored["missingSecrets"], &restored["newKey"]), (&json!([]), &Value::Null));
        assert_eq!(elsewhere(m, "journal key --json").exits(0).json()["key"], key);
    });
}

#[test]
fn nothing_is_overwritten_and_a_damaged_archive_restores_nothing() {
    machine(|m| {
        open_book(m, true, "reference");
        run(m, "backup backup.tar").exits(0);
        run(m, "backup backup.tar").exits(2).says("exists");
        run(m, "backup .aumos/inside.tar").exits(2).says("inside the state directory");
        run(m, "backup -").exits(2).says("name a file");
        m.sh("cat backup.tar | AUMOS_HOME=new aumos-supervisor restore /dev/stdin").exits(2).says("save it to a file");
        let before = journal(m);
        run(m, "restore backup.tar").exits(1).says("never overwritten");
        assert_eq!(journal(m), before);

        let sound = fs::read(m.home().join("backup.tar")).unwrap();
        let flipped = |place: usize| {
            let mut bytes = sound.clone();
            bytes[place] ^= 1;
            bytes
        };
        let end = sound.len();
        for bytes in [flipped(end / 2), flipped(end - 1), flipped(end - 1530), sound[..end - 512].to_vec(), Vec::new()]
        {
            m.write("damaged.tar", bytes);
            elsewhere(m, "restore damaged.tar").exits(2).says("nothing was restored");
            assert!(!m.home().join("elsewhere/fund.db").exists());
        }
        m.sh("sed 's/{\"version\":1,\"createdAt/{\"version\":7,\"createdAt/' backup.tar > newer.tar").ok();
        elsewhere(m, "restore newer.tar").exits(1).says("has format 7");

        // Looking around makes an empty fund, which is no history.
        elsewhere(m, "list").exits(0);
        elsewhere(m, "restore backup.tar").exits(0);
        assert_eq!(elsewhere(m, "journal export").exits(0).stdout, run(m, "journal export").stdout);
    });
}

#[test]
fn a_restored_instance_can_be_rolled_back_whatever_its_old_packages_files_are_called() {
    machine(|m| {
        let old = m.package("manager").file("data/tasks.db", "no database").file("data/.draft-a", "kept").write();
        run(m, &format!("install {} --yes --runtime reference", old.display())).exits(0);
        m.package("manager").set("version", json!("2.0.0")).write();
        run(m, "upgrade manager --yes").exits(0);

        run(m, "backup backup.tar").exits(0);
        elsewhere(m, "restore backup.tar").exits(0);
        elsewhere(m, "upgrade manager --rollback --yes").exits(0);
        elsewhere(m, "run manager").exits(0);
    });
}

#[test]
fn prune_frees_what_nothing_cites_and_the_journal_still_verifies() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut citing = buy("BBB", 0.1);
        citing["evidenceIds"] = json!(["LAST_EVIDENCE"]);
        let (_, answers) = calls(m, "manager", &[("portfolio_read", json!({})), ("decision_submit", citing)]);
        let cited = answers[0]["evidenceId"].clone();
        let (_, answers) = calls(m, "manager", &[("portfolio_read", json!({}))]);
        let uncited = answers[0]["evidenceId"].clone();
        m.write(".aumos/packages/sha256-unused/aumos.json", "{}");

        assert_eq!(ask(m, "prune --dry-run")["evidence"]["count"], 0);
        let mut foreseen = ask(m, "prune --older-than 1ms --dry-run");
        assert_eq!([&foreseen["evidence"]["count"], &foreseen["snapshots"]["count"]], [1, 1]);
        assert!(foreseen["runFiles"]["count"].as_u64() > Some(0));
        foreseen["dryRun"] = false.into();
        assert_eq!(ask(m, "prune --older-than 0s"), foreseen);

        m.sh("ls .aumos/runs/*/invocation.json").ok();
        m.sh("ls .aumos/runs/*/transcript.jsonl").exits(2);
        let read = |id: &Value| ("evidence_get", json!({"evidenceId": id}));
        let (_, answers) = calls(m, "manager", &[read(&cited), read(&uncited)]);
        assert!(answers[0].to_string().contains("AAA") && !answers[1].to_string().contains("AAA"), "{answers:?}");
        run(m, "journal verify").exits(0);
    });
}

#[test]
fn the_service_keeps_the_last_few_backups_and_tells_the_hook_each_new_head() {
    machine(|m| {
        open_book(m, true, "reference");
        let settings = "backup_every = '1d'\nkeep_backups = 2\nbackup_folder = '../safe'\nhook = 'cat >> ../told'\n";
        m.write(".aumos/service.toml", format!("{settings}hook_events = ['journal-head', 'backup-failed']\n"));
        m.make_folder("safe");
        for name in ["aumos-20200101T000000Z.tar", "aumos-20200102T000000Z.tar", "mine.tar"] {
            run(m, &format!("backup safe/{name}")).exits(0);
        }
        let mut service = m.supervisor(["serve"]).stderr(Stdio::null()).spawn().unwrap();

        wait_until("the oldest backup has made way", || !m.home().join("safe/aumos-20200101T000000Z.tar").exists());
        let kept = m.sh("ls safe").ok().stdout;
        let ["aumos-20200102T000000Z.tar", newest, "mine.tar"] = kept.lines().collect::<Vec<_>>()[..] else {
            panic!("{kept}")
        };
        elsewhere(m, &format!("restore safe/{newest}")).exits(0);

        let was_told = |text: &str| fs::read_to_string(m.home().join("told")).is_ok_and(|told| told.contains(text));
        for weight in [0.1, 0.2] {
            judge(m, "manager", buy("BBB", weight));
            let head = ask(m, "journal verify")["head"]["hash"].as_str().unwrap().to_owned();
            wait_until("the hook has the head", || was_told(&head));
        }

        let unwritable = settings.replace("../safe", "/etc/backups");
        m.write(".aumos/service.toml", format!("{unwritable}hook_events = ['backup-failed']\n"));
        wait_until("the hook hears of the failure", || was_told("backup-failed"));
        run(m, "status").exits(0).says("the scheduled backup failed");
        m.signal(service.id(), Signal::SIGTERM);
        service.wait().unwrap();
    });
}

#[test]
fn backups_of_another_fund_in_the_same_folder_neither_count_nor_go() {
    machine(|m| {
        m.make_folder("safe");
        let minutes_ago = |minutes| format!("safe/$(date -u -d '-{minutes} min' +aumos-%Y%m%dT%H%M%SZ.tar)");
        elsewhere(m, &format!("backup {}", minutes_ago(9))).exits(0);
        elsewhere(m, &format!("install {} --yes --runtime reference", m.package("other").write().display())).exits(0);
        elsewhere(m, &format!("backup {}", minutes_ago(5))).exits(0);
        let theirs = m.sh("ls safe").ok().stdout;

        open_book(m, true, "reference");
        run(m, "backup safe/aumos-20200101T000000Z.tar").exits(0);
        m.write(".aumos/service.toml", "backup_every = '1d'\nkeep_backups = 1\nbackup_folder = '../safe'\n");
        let mut service = m.supervisor(["serve"]).stderr(Stdio::null()).spawn().unwrap();
        wait_until("our old backup has made way", || !m.home().join("safe/aumos-20200101T000000Z.tar").exists());
        m.signal(service.id(), Signal::SIGTERM);
        service.wait().unwrap();

        let kept = m.sh("ls safe").ok().stdout;
        assert_eq!(kept.strip_prefix(&theirs).map(|ours| ours.lines().count()), Some(1), "{kept}");
    });
}

#[test]
fn a_backup_shows_a_bar_on_a_terminal_and_none_elsewhere() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut on_a_terminal = m.sh("script -qec 'stty cols 80; aumos-supervisor backup shown.tar' /dev/null");
        on_a_terminal.env("TERM", "xterm").ok().says("writing ").says("░").says("Wrote shown.tar");
        assert!(!run(m, "backup plain.tar").exits(0).stderr.contains('░'));
    });
}
