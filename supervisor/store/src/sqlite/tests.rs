use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::sync::atomic::{AtomicI64, Ordering};

use nix::sys::signal::{Signal, raise};

use super::*;

/// The second step writes more than the page cache holds, so part of it reaches the disk before the commit.
const STEPS: &[Step<Error>] = &[
    Step::Sql("CREATE TABLE notes (text); INSERT INTO notes VALUES ('kept')"),
    Step::Sql("PRAGMA cache_size = 2; CREATE TABLE filler (bytes); INSERT INTO filler VALUES (zeroblob(200000))"),
    Step::Code(|connection| Ok(connection.execute_batch("UPDATE notes SET text = upper(text)")?)),
    Step::Sql("ALTER TABLE notes ADD COLUMN author DEFAULT 'nobody'"),
];

/// The format, the number of tables, and the note.
fn state(path: &Path) -> (i64, i64, String) {
    let connection = connect(path).unwrap();
    let query = "SELECT user_version, (SELECT count(*) FROM sqlite_schema), text FROM pragma_user_version, notes";
    connection.query_row(query, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?))).unwrap()
}

fn old_state() -> (i64, i64, String) {
    (1, 1, "kept".into())
}

fn new_state() -> (i64, i64, String) {
    (4, 2, "KEPT".into())
}

fn old_database() -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.db");
    open(&path, &STEPS[..1]).unwrap();
    (folder, path)
}

#[test]
fn racing_openers_migrate_once_and_keep_a_copy() {
    let (folder, path) = old_database();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| drop(open(&path, STEPS).unwrap()));
        }
    });
    assert_eq!(state(&path), new_state());
    assert_eq!(state(&folder.path().join("test.db.format-1")), old_state());
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_alone() {
    let (_folder, path) = old_database();
    open(&path, STEPS).unwrap();
    let refusal = open(&path, &STEPS[..2]).unwrap_err();
    assert!(matches!(&refusal, Error::Newer { path: named, found: 4, known: 2 } if *named == path), "{refusal}");
    assert_eq!(state(&path), new_state());
}

#[test]
fn a_failing_step_undoes_those_before_it() {
    let (_folder, path) = old_database();
    let steps = [Step::Sql(""), Step::Sql("DELETE FROM notes"), Step::Sql("nonsense")];
    assert!(matches!(open(&path, &steps), Err(Error::Sqlite(_))));
    assert_eq!(state(&path), old_state());
}

/// The child of the test below. It dies as SQLite authorizes its `KILL_AT`th action, or just after the commit.
#[test]
#[ignore = "started by a_migration_killed_at_any_step_leaves_the_old_state_or_the_new"]
fn migrate_until_killed() {
    let (Ok(path), Ok(kill_at)) = (std::env::var("DATABASE"), std::env::var("KILL_AT")) else { return };
    let remaining = AtomicI64::new(kill_at.parse().unwrap());
    let count_down = move |_: rusqlite::hooks::AuthContext<'_>| {
        if remaining.fetch_sub(1, Ordering::Relaxed) == 0 {
            raise(Signal::SIGKILL).unwrap();
        }
        rusqlite::hooks::Authorization::Allow
    };
    let mut connection = connect(path.as_ref()).unwrap();
    connection.authorizer(Some(count_down)).unwrap();
    migrate(&mut connection, path.as_ref(), STEPS, |_, _| Ok(())).unwrap();
    raise(Signal::SIGKILL).unwrap();
}

#[test]
fn a_migration_killed_at_any_step_leaves_the_old_state_or_the_new() {
    for kill_at in 0.. {
        let (_folder, path) = old_database();
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["--ignored", "migrate_until_killed"]).env("DATABASE", &path).env("KILL_AT", kill_at.to_string());
        assert_eq!(child.output().unwrap().status.signal(), Some(Signal::SIGKILL as i32));

        if state(&path) == new_state() {
            assert!(kill_at > STEPS.len(), "the migration was never interrupted");
            return;
        }
        assert_eq!(state(&path), old_state(), "killed at action {kill_at}");
        open(&path, STEPS).unwrap();
        assert_eq!(state(&path), new_state(), "after a kill at action {kill_at}");
    }
}
