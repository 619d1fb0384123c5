//! Which runs are alive. The kernel keeps the mark, so it does not outlive a supervisor that was killed.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aumos_amp::RunId;
use aumos_home::{Error, Home, Result};
use nix::sys::stat::Mode;

const RUNNING: &str = "running";

/// A FIFO named for the run. It has a reader for as long as the run's supervisor lives, and a byte on it cancels the run.
pub(crate) struct LiveMark {
    pub fifo: Arc<File>,
    path: PathBuf,
}

impl LiveMark {
    pub fn create(home: &Home, run_id: &RunId) -> Result<Self> {
        let folder = home.folder(RUNNING)?;
        let (hidden, path) = (folder.join(format!(".{run_id}")), folder.join(run_id.as_str()));

        // It gets its name only once it has a reader, or another command could take the run for dead.
        let create = || -> io::Result<File> {
            nix::unistd::mkfifo(&hidden, Mode::S_IRUSR | Mode::S_IWUSR)?;
            let fifo = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NONBLOCK).open(&hidden)?;
            fs::rename(&hidden, &path)?;
            Ok(fifo)
        };
        let fifo = create().map_err(Error::io(format!("create {}", path.display())))?;
        Ok(Self { fifo: Arc::new(fifo), path })
    }
}

impl Drop for LiveMark {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// `None` if the run's supervisor is gone. Any other error counts as alive, so that no live run is recorded as dead.
fn open_mark(path: &Path) -> Option<io::Result<File>> {
    let opened = OpenOptions::new().write(true).custom_flags(libc::O_NONBLOCK).open(path);
    let gone = opened.as_ref().is_err_and(|error| matches!(error.raw_os_error(), Some(libc::ENXIO | libc::ENOENT)));
    (!gone).then_some(opened)
}

pub(crate) fn is_alive(home: &Home, run_id: &str) -> bool {
    open_mark(&home.path().join(RUNNING).join(run_id)).is_some()
}

/// Asks a run to end, and says whether it was alive.
pub(crate) fn ask_to_end(home: &Home, run_id: &RunId) -> Result<bool> {
    let Some(fifo) = open_mark(&home.path().join(RUNNING).join(run_id.as_str())) else { return Ok(false) };
    fifo.and_then(|mut fifo| fifo.write_all(b"x")).map_err(Error::io(format!("reach run {run_id}")))?;
    Ok(true)
}

/// The marks that killed supervisors left in a state directory.
pub(crate) fn dead_marks(state: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(state.join(RUNNING)).into_iter().flatten().flatten();
    let named = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    named.map(|entry| entry.path()).filter(|path| open_mark(path).is_none()).collect()
}
