//! The SQLite file that holds tasks, their items and the cache of answers.

use std::path::Path;

use aumos_amp::time;
use aumos_recipe_runner::{Failure, ModeRecord};
use aumos_store::sqlite::{self, Step};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use sha2::{Digest, Sha256};

use crate::error::{Result, TaskError};
use crate::request::{CacheKey, Item, Spec};
use crate::status::{Counts, ItemFailure, ItemLists, Output, State, Status};

/// Past this size, the oldest answers leave the cache.
const LARGEST_FILE: i64 = 512 << 20;

/// One step for each format, oldest first.
const STEPS: &[Step<sqlite::Error>] = &[Step::Sql(SCHEMA)];

const SCHEMA: &str = "
    CREATE TABLE tasks (
        row INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, package TEXT NOT NULL, spec TEXT NOT NULL,
        fingerprint BLOB, idempotency_key TEXT, bytes INTEGER, status TEXT NOT NULL,
        state TEXT AS (status ->> 'state')
    ) STRICT;
    CREATE TABLE items (
        task INTEGER NOT NULL, number INTEGER NOT NULL, id TEXT NOT NULL, file TEXT NOT NULL,
        state INTEGER NOT NULL DEFAULT 0, failure TEXT, item TEXT NOT NULL,
        PRIMARY KEY (task, number), UNIQUE (task, file)
    ) STRICT;
    CREATE TABLE answers (key BLOB NOT NULL UNIQUE, content TEXT NOT NULL) STRICT;
    CREATE TRIGGER forget AFTER DELETE ON tasks BEGIN DELETE FROM items WHERE task = old.row; END;";

/// Keeps the last 100 finished tasks, as far as their items fit 256 MiB. Only `recipe run`, interrupted again and again,
/// can leave more than 100 unfinished ones.
const FORGET_OLD_TASKS: &str = "
    DELETE FROM tasks WHERE row IN (
        SELECT row FROM (
            SELECT row, state, count(*) OVER newer AS place, sum(bytes) OVER newer AS bytes FROM tasks
            WINDOW newer AS (PARTITION BY state = 'running' ORDER BY row DESC)
        ) WHERE place > 100 OR (state != 'running' AND place > 1 AND bytes > 256 << 20)
    )";

#[derive(Clone, Copy)]
pub(crate) enum ItemState {
    Pending = 0,
    Done = 1,
    Failed = 2,
}

pub(crate) struct Store(Connection);

#[derive(Clone)]
pub(crate) struct Task {
    pub row: i64,
    pub package: String,
    pub spec: Spec,
    pub status: Status,
}

/// How one item ended: with whether its answer came from the cache, or with its failure.
pub(crate) type Settled = (i64, std::result::Result<bool, Failure>);

/// A task that is written and not yet committed. Dropping it leaves no trace.
pub(crate) struct Draft<'a> {
    store: &'a Store,
    transaction: rusqlite::Transaction<'a>,
    task: Task,
    fingerprint: Sha256,
    /// About what its items take up.
    bytes: i64,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let connection = sqlite::open(path, STEPS).map_err(|error| match error {
            sqlite::Error::Newer { found, .. } => TaskError::NewerFormat { path: path.display().to_string(), found },
            sqlite::Error::Sqlite(error) => error.into(),
            sqlite::Error::Io(error) => error.into(),
        })?;
        Ok(Self(connection))
    }

    fn begin(&self) -> Result<rusqlite::Transaction<'_>> {
        Ok(rusqlite::Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?)
    }

    /// `scope` tells apart tasks that are alike but for their folder.
    pub fn draft(&self, package: &str, scope: &str, spec: Spec) -> Result<Draft<'_>> {
        let status = Status {
            task_run_id: format!("task_{:016x}", getrandom::u64().map_err(std::io::Error::other)?),
            recipe_id: spec.recipe_id.clone(),
            as_of: time::format(spec.as_of),
            output_path: spec.output_path.clone(),
            state: State::Running,
            counts: Counts::default(),
            from_cache: 0,
            runner: None,
            error: None,
        };
        let (transaction, encoded) = (self.begin()?, serde_json::to_string(&spec)?);
        let row = (&status.task_run_id, package, &encoded, serde_json::to_string(&status)?);
        self.0.execute("INSERT INTO tasks (id, package, spec, status) VALUES (?, ?, ?, ?)", row)?;
        let fingerprint = Sha256::new_with_prefix(serde_json::to_vec(&(package, scope, encoded))?);
        let task = Task { row: self.0.last_insert_rowid(), package: package.into(), spec, status };
        Ok(Draft { store: self, transaction, task, fingerprint, bytes: 0 })
    }

    fn select(&self, condition: &str, values: impl rusqlite::Params) -> Result<Vec<Task>> {
        let mut query =
            self.0.prepare_cached(&format!("SELECT row, package, spec, status FROM tasks WHERE {condition}"))?;
        let task =
            |row: &Row| Ok(Task { row: row.get(0)?, package: row.get(1)?, spec: json(row, 2)?, status: json(row, 3)? });
        query.query_and_then(values, task)?.collect()
    }

    pub fn task(&self, id: &str) -> Result<Task> {
        self.select("id = ?", [id])?.pop().ok_or_else(|| TaskError::NotFound(id.chars().take(100).collect()))
    }

    pub fn unfinished(&self) -> Result<Vec<Task>> {
        self.select("state = 'running' ORDER BY row", [])
    }

    /// The next items in `state` after the one numbered `after`, as many as are comfortable to hold.
    pub fn items(&self, task: &Task, state: ItemState, after: i64) -> Result<Vec<(i64, Item)>> {
        let sql =
            "SELECT number, item FROM items WHERE task = ? AND number > ? AND state = ? ORDER BY number LIMIT 256";
        let mut query = self.0.prepare_cached(sql)?;
        let (mut rows, mut page, mut bytes) = (query.query([task.row, after, state as i64])?, Vec::new(), 0);
        while let Some(row) = rows.next()?.filter(|_| bytes < 1 << 20) {
            let item: String = row.get(1)?;
            bytes += item.len();
            page.push((row.get(0)?, serde_json::from_str(&item)?));
        }
        Ok(page)
    }

    pub fn lists(&self, task: &Task, states: &[ItemState], offset: u64, most: u64) -> Result<ItemLists> {
        let sql = "SELECT id, failure FROM items WHERE task = ? AND state = ? ORDER BY number LIMIT ? OFFSET ?";
        let mut query = self.0.prepare_cached(sql)?;
        let [most, offset] = [most, offset].map(|number| i64::try_from(number).unwrap_or(i64::MAX));
        let mut lists = ItemLists::default();
        for &state in states {
            let mut rows = query.query([task.row, state as i64, most, offset])?;
            while let Some(row) = rows.next()? {
                let item_id: String = row.get(0)?;
                match state {
                    ItemState::Pending => lists.pending_items.push(item_id),
                    ItemState::Done => lists.outputs.push(Output { path: task.spec.answer_path(&item_id)?, item_id }),
                    ItemState::Failed => {
                        lists.failures.push(ItemFailure { item_id, kind: "parse", failure: json(row, 1)? })
                    }
                }
            }
        }
        Ok(lists)
    }

    pub fn answer(&self, key: &CacheKey) -> Result<Option<String>> {
        let mut query = self.0.prepare_cached("SELECT content FROM answers WHERE key = ?")?;
        Ok(query.query_row([key], |row| row.get(0)).optional()?)
    }

    pub fn save_answers<'a>(&self, answers: impl Iterator<Item = (&'a CacheKey, &'a str)>) -> Result<()> {
        let transaction = self.begin()?;
        let size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let oldest = "DELETE FROM answers WHERE rowid IN (SELECT rowid FROM answers ORDER BY rowid LIMIT 16)";
        while self.0.query_row(size, [], |row| row.get::<_, i64>(0))? > LARGEST_FILE && self.0.execute(oldest, [])? > 0
        {
        }
        for answer in answers {
            self.0.prepare_cached("INSERT OR REPLACE INTO answers (key, content) VALUES (?, ?)")?.execute(answer)?;
        }
        Ok(transaction.commit()?)
    }

    /// An item counts once, even if another process works on the same task.
    pub fn settle(&self, task: &Task, settled: &[Settled], runner: Option<ModeRecord>) -> Result<()> {
        self.update(&task.status.task_run_id, |status| {
            let sql = "UPDATE items SET state = ?, failure = ? WHERE task = ? AND number = ? AND state = 0";
            for (number, result) in settled {
                let failure = result.as_ref().err().map(serde_json::to_string).transpose()?;
                let state = if result.is_ok() { ItemState::Done } else { ItemState::Failed };
                let changed =
                    self.0.prepare_cached(sql)?.execute(params![state as i64, failure, task.row, number])? as u64;
                status.counts.pending -= changed;
                *(if result.is_ok() { &mut status.counts.done } else { &mut status.counts.failed }) += changed;
                status.from_cache += if result == &Ok(true) { changed } else { 0 };
            }
            status.runner = runner.or(status.runner.take());
            Ok(())
        })
    }

    /// Ends a task that is running, and leaves any other as it is.
    pub fn end(&self, id: &str, state: impl FnOnce(Counts) -> State, error: Option<String>) -> Result<()> {
        self.update(id, |status| {
            if status.state == State::Running {
                (status.state, status.error) = (state(status.counts), error);
            }
            Ok(())
        })
    }

    fn update(&self, id: &str, change: impl FnOnce(&mut Status) -> Result<()>) -> Result<()> {
        let transaction = self.begin()?;
        let mut status = self.task(id)?.status;
        change(&mut status)?;
        self.0.execute("UPDATE tasks SET status = ? WHERE id = ?", (serde_json::to_string(&status)?, id))?;
        Ok(transaction.commit()?)
    }
}

impl Draft<'_> {
    pub fn spec(&self) -> &Spec {
        &self.task.spec
    }

    pub fn len(&self) -> u64 {
        self.task.status.counts.total
    }

    /// `file` is the same for two items whose answers would land on one file.
    pub fn add(&mut self, item: Item, file: &str) -> Result<()> {
        let (number, encoded) = (self.len() + 1, serde_json::to_string(&item)?);
        let sql = "INSERT OR IGNORE INTO items (task, number, id, file, item) VALUES (?, ?, ?, ?, ?)";
        if self.store.0.prepare_cached(sql)?.execute(params![self.task.row, number as i64, item.id, file, encoded])?
            == 0
        {
            return Err(TaskError::RepeatedItem { number, id: item.id });
        }
        self.bytes += (item.id.len() + 2 * file.len() + encoded.len() + 64) as i64;
        self.fingerprint.update(encoded);
        self.task.status.counts = Counts { total: number, pending: number, done: 0, failed: 0 };
        Ok(())
    }

    fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint.clone().finalize().into()
    }

    /// The latest task that was asked the very same.
    pub fn twin(&self) -> Result<Option<Task>> {
        Ok(self.store.select("fingerprint = ? ORDER BY row DESC LIMIT 1", [self.fingerprint()])?.pop())
    }

    /// The task that `key` was given to. A key lasts for one `asOf`, since a manager may use it in every run.
    pub fn holder_of(&self, key: &str) -> Result<Option<Task>> {
        let (condition, as_of) = ("idempotency_key = ? AND status ->> 'asOf' = ?", &self.task.status.as_of);
        let other =
            self.store.select(&format!("{condition} AND fingerprint != ?"), (key, as_of, self.fingerprint()))?.pop();
        match other {
            Some(other) => Err(TaskError::KeyReused(other.status.task_run_id)),
            None => Ok(self.store.select(condition, (key, as_of))?.pop()),
        }
    }

    pub fn commit(self, key: Option<&str>) -> Result<Task> {
        let row = (self.fingerprint(), key, self.bytes, serde_json::to_string(&self.task.status)?, self.task.row);
        self.store.0.execute(
            "UPDATE tasks SET fingerprint = ?, idempotency_key = ?, bytes = ?, status = ? WHERE row = ?",
            row,
        )?;
        self.store.0.execute_batch(FORGET_OLD_TASKS)?;
        self.transaction.commit()?;
        Ok(self.task)
    }
}

fn json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    Ok(serde_json::from_str(&row.get::<_, String>(column)?)?)
}

#[cfg(test)]
mod tests {
    use serde_json::value::to_raw_value;

    use super::*;

    fn add_task(store: &Store) -> String {
        let parameters = to_raw_value(&()).unwrap();
        let spec = Spec { recipe_id: "a".into(), as_of: time::now(), parameters, output_path: Default::default() };
        let mut draft = store.draft("digest", "", spec).unwrap();
        draft.add(Item::default(), "a.json").unwrap();
        draft.commit(None).unwrap().status.task_run_id
    }

    #[test]
    fn old_finished_tasks_are_forgotten_with_their_items_and_an_unfinished_one_is_not() {
        let scratch = tempfile::tempdir().unwrap();
        let store = Store::open(&scratch.path().join("tasks.db")).unwrap();
        let unfinished = add_task(&store);
        let finish = |_| {
            let id = add_task(&store);
            store.end(&id, |_| State::Completed, None).unwrap();
            id
        };
        let finished: Vec<String> = (0..102).map(finish).collect();
        assert!(matches!(store.task(&finished[0]), Err(TaskError::NotFound(_))));
        assert!(store.task(&finished[1]).is_ok() && store.task(&unfinished).is_ok());
        assert_eq!(store.0.query_row("SELECT count(*) FROM items", [], |row| row.get(0)), Ok(102));
    }

    #[test]
    fn a_newer_format_is_refused_by_name() {
        let scratch = tempfile::tempdir().unwrap();
        let path = scratch.path().join("tasks.db");
        Store::open(&path).unwrap().0.pragma_update(None, "user_version", 2).unwrap();
        assert!(matches!(Store::open(&path), Err(TaskError::NewerFormat { found: 2, .. })));
    }
}
