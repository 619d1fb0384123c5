//! Which runs are alive. Both marks are held by the kernel, so neither outlives a supervisor that was killed.

use std::fs::{self, File, OpenOptions};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use aumos_fund::{Fund, Outcome};
use aumos_home::{Code, Error, Home, Result};
use nix::sys::stat::Mode;

use super::Report;

const RUNNING: &str = "running";

/// A FIFO named for the run. It has a reader for as long as the run's supervisor lives, and a byte on it cancels the run.
pub(super) struct Doorbell {
    pub fifo: File,
    path: PathBuf,
}

impl Doorbell {
    pub fn hang(home: &Home, run_id: &str) -> Result<Self> {
        let folder = home.folder(RUNNING)?;
        // It gets its name only once it has a reader, or another command could take the run for dead.
        let (hidden, path) = (folder.join(format!(".{run_id}")), folder.join(run_id));
        let hung = nix::unistd::mkfifo(&hidden, Mode::S_IRUSR | Mode::S_IWUSR).map_err(Into::into).and_then(|()| {
            let fifo = OpenOptions::new().read(true).write(true).open(&hidden)?;
            fs::rename(&hidden, &path).map(|()| fifo)
        });
        Ok(Self { fifo: hung.map_err(Error::io(format!("create {}", path.display())))?, path })
    }
}

impl Drop for Doorbell {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// `None` if the run's supervisor is gone. Any other error counts as alive, so that no live run is recorded as dead.
fn open_doorbell(path: &Path) -> Option<std::io::Result<File>> {
    let opened = OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK).open(path);
    let gone = opened.as_ref().is_err_and(|error| matches!(error.raw_os_error(), Some(libc::ENXIO | libc::ENOENT)));
    (!gone).then_some(opened)
}

pub(super) fn is_alive(home: &Home, run_id: &str) -> bool {
    open_doorbell(&home.path().join(RUNNING).join(run_id)).is_some()
}

/// Asks a run to end, and says whether it was alive.
pub(super) fn ring(home: &Home, run_id: &str) -> Result<bool> {
    let rung = open_doorbell(&home.path().join(RUNNING).join(run_id)).map(|fifo| fifo?.write_all(b"x"));
    Ok(rung.transpose().map_err(Error::io(format!("reach run {run_id}")))?.is_some())
}

fn dead_doorbells(state: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(state.join(RUNNING)).into_iter().flatten().flatten();
    let named = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    named.map(|entry| entry.path()).filter(|path| open_doorbell(path).is_none()).collect()
}

/// Whether a supervisor was killed. It opens no database, so that every command can afford to ask.
pub fn has_orphans(state: &Path) -> bool {
    !dead_doorbells(state).is_empty()
}

/// Journals the end of each run whose supervisor died.
pub fn recover(home: &Home, fund: &Fund) -> Result {
    let dead = dead_doorbells(home.path());
    let mut orphans = fund.unfinished_runs()?;
    orphans.retain(|run| !is_alive(home, &run.id));
    for run in &orphans {
        let mut report = Report::new(run.id.clone());
        match fund.sealed(&run.id)? {
            Some(sealed) => report.decide(sealed),
            None => report.fail(Error::new(
                Code::Interrupted,
                "the supervisor died, or the machine stopped, before the run ended",
            )),
        }
        // The run's folder has what was known of it when it was launched.
        let launched =
            fs::read(home.path().join("runs").join(&run.id).join(super::life::LAUNCH_FILE)).unwrap_or_default();
        let mut record = report.record();
        for (name, known) in serde_json::from_slice::<serde_json::Map<_, _>>(&launched).unwrap_or_default() {
            if record.get(&name).is_some_and(serde_json::Value::is_null) {
                record[name] = known;
            }
        }
        fund.finish_run(&run.id, Outcome::Failed, record)?;
    }
    for path in &dead {
        let _ = fs::remove_file(path);
    }
    // Keepers clean up after a dead supervisor. This is for one that was killed with it.
    if !dead.is_empty()
        && let Err(error) = aumos_sandbox::Pool::open().and_then(|pool| pool.tidy())
    {
        tracing::warn!("cannot check the run accounts: {error}");
    }
    Ok(())
}
