//! Takes files out of a git repository without checking it out, so that no hook, filter or submodule of it can act.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use crate::error::{PackageError, Result};
use crate::folder::{Budget, LITTER, Writer};
use crate::scratch::{Scratch, children};

const MAX_FETCH_BYTES: u64 = 2 << 30;
const MAX_FETCH_TIME: Duration = Duration::from_secs(900);
const MAX_PATH_BYTES: u64 = 4096;

const SETTINGS: &[&str] = &[
    "core.hooksPath=/dev/null",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "http.lowSpeedLimit=100",
    "http.lowSpeedTime=60",
];

/// Set when we are started from inside a git hook, and they would point git at that repository.
const REDIRECTING: &[&str] = &[
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_QUARANTINE_PATH",
];

/// One commit of a repository, in a bare copy of our own.
pub(super) struct Fetched {
    url: String,
    scratch: Scratch,
    pub(super) commit: String,
}

impl Fetched {
    /// Fetches `commit`, or the tip of the default branch, into a scratch directory under `parent`.
    pub(super) fn new(parent: &Path, url: &str, commit: Option<&str>) -> Result<Self> {
        let mut this = Self { url: url.into(), scratch: Scratch::make(parent)?, commit: String::new() };
        this.run(&["init", "--quiet", "--bare", "--template=", "--object-format=sha1"])?;

        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        match this.run(&[&fetch[..], &["--depth=1", "--", url, commit.unwrap_or("HEAD")]].concat()) {
            // Not every server hands out a commit by its id.
            Err(error)
                if commit.is_some()
                    && ["unadvertised", "not our ref"].iter().any(|said| error.to_string().contains(said)) =>
            {
                this.run(&[&fetch[..], &["--", url, "+refs/heads/*:refs/heads/*"]].concat())?;
            }
            fetched => drop(fetched?),
        }

        let wanted = commit.unwrap_or("FETCH_HEAD");
        let found = this.run(&["rev-parse", "--verify", &format!("{wanted}^{{commit}}")]);
        this.commit = found.map_err(|_| this.failed(format!("it has no commit {wanted}")))?.trim().into();
        Ok(this)
    }

    /// The file at `path`, or `None` if the commit has none.
    pub(super) fn read(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let mut objects = self.stream(&["cat-file", "--batch"])?;
        let size = objects.request(&format!("{}:{path}", self.commit)).map_err(|error| self.failed(error))?;
        let Some(size) = size else { return Ok(None) };
        if size > limit {
            return Err(self.failed(format!("{path} is past the limit of {} MiB", limit >> 20)));
        }
        let mut bytes = Vec::new();
        objects.take(size, &mut bytes).map_err(|error| self.failed(error))?;
        Ok(Some(bytes))
    }

    /// Writes out `directory`, which is empty for the whole commit.
    pub(super) fn export(&self, directory: &str, mut writer: Writer) -> Result {
        let blobs = self.list(directory)?;
        let mut objects = self.stream(&["cat-file", "--batch"])?;
        for Blob { mode, id, path } in &blobs {
            let size = objects.request(id).map_err(|error| self.failed(error))?;
            let size = size.ok_or_else(|| self.failed(format!("{path:?} is missing from the commit")))?;
            if mode == "120000" {
                let mut target = Vec::new();
                objects.take(size, &mut target).map_err(|error| self.failed(error))?;
                writer.link(path, &String::from_utf8_lossy(&target));
            } else {
                objects.take(size, &mut writer.file(path, mode == "100755")?).map_err(Writer::failed(path))?;
            }
        }
        writer.finish()
    }

    /// Counts as it reads: a few small trees that name each other can list billions of files.
    fn list(&self, directory: &str) -> Result<Vec<Blob>> {
        let mut listing = self.stream(&["ls-tree", "-r", "-t", "-l", "-z", &format!("{}:{directory}", self.commit)])?;
        let (mut blobs, mut budget) = (Vec::new(), Budget::default());
        loop {
            let mut row = Vec::new();
            let read = listing.output.by_ref().take(MAX_PATH_BYTES).read_until(0, &mut row);
            if read.map_err(|error| self.failed(error))? == 0 {
                break;
            }

            let bad = |cause| {
                PackageError::unreadable(
                    String::from_utf8_lossy(&row).rsplit('\t').next().unwrap_or_default().trim_end_matches('\0'),
                    cause,
                )
            };
            let text = str::from_utf8(&row).ok().and_then(|text| text.strip_suffix('\0')?.split_once('\t'));
            let (about, path) = text.ok_or_else(|| bad("its name is too long, or is not UTF-8"))?;
            let [mode, kind, id, size] = about.split_whitespace().collect::<Vec<_>>()[..] else {
                return Err(bad("git lists it strangely"));
            };

            let size: Option<u64> = size.parse().ok();
            budget.spend(path, size)?;
            if path.split('/').any(|segment| matches!(segment, "" | "." | "..")) {
                return Err(bad("its path leaves the package"));
            } else if kind == "commit" {
                return Err(bad("it is a submodule, which is not fetched; commit its files instead"));
            } else if mode == "120000" && size > Some(MAX_PATH_BYTES) {
                return Err(bad("it is a symlink whose target is too long"));
            } else if kind == "blob" && !path.split('/').any(|segment| LITTER.contains(&segment)) {
                blobs.push(Blob { mode: mode.into(), id: id.into(), path: path.into() });
            }
        }

        let listed = listing.child.wait().is_ok_and(|status| status.success());
        if listed {
            Ok(blobs)
        } else {
            Err(self.failed(format!("commit {} has no directory {directory:?}", self.commit)))
        }
    }

    fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        git.current_dir(self.scratch.path())
            .env("GIT_DIR", self.scratch.path())
            .env("GIT_ALLOW_PROTOCOL", "https:ssh:file");
        git.envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("LC_ALL", "C"),
        ]);
        for name in REDIRECTING {
            git.env_remove(name);
        }
        git
    }

    fn start(&self, git: &mut Command) -> Result<Child> {
        git.spawn().map_err(|error| self.failed(format!("git cannot be started ({error}); install git")))
    }

    fn stream(&self, arguments: &[&str]) -> Result<Stream> {
        let mut child =
            self.start(self.git(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()))?;
        let output = child.stdout.take().map(BufReader::new).ok_or_else(|| self.failed("git has no output"))?;
        Ok(Stream { child, output })
    }

    /// Runs git to its end, within the limits on time and disk, and returns what it said.
    fn run(&self, arguments: &[&str]) -> Result<String> {
        let log = self.scratch.path().join("log");
        let opened = File::create(&log).and_then(|file| Ok((file.try_clone()?, file)));
        let (out, err) = opened.map_err(PackageError::io(format!("write {}", log.display())))?;
        let mut child = self.start(self.git(arguments).stdin(Stdio::null()).stdout(out).stderr(err))?;

        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait().map_err(|error| self.failed(error))? {
                break status;
            }
            let packs = children(&self.scratch.path().join("objects/pack"), "").unwrap_or_default();
            let bytes: u64 = packs.iter().chain([&log]).filter_map(|path| Some(fs::metadata(path).ok()?.len())).sum();
            if bytes > MAX_FETCH_BYTES || started.elapsed() > MAX_FETCH_TIME {
                end(&mut child);
                let (gibibytes, minutes) = (MAX_FETCH_BYTES >> 30, MAX_FETCH_TIME.as_secs() / 60);
                return Err(
                    self.failed(format!("the download is past the limit of {gibibytes} GiB or {minutes} minutes"))
                );
            }
            std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_millis(2), Duration::from_millis(200)));
        };

        let mut said = Vec::new();
        File::open(&log).and_then(|log| log.take(2000).read_to_end(&mut said)).map_err(|error| self.failed(error))?;
        let said = String::from_utf8_lossy(&said);
        if status.success() {
            Ok(said.into())
        } else {
            Err(self.failed(format!("git says: {}", said.split_whitespace().collect::<Vec<_>>().join(" "))))
        }
    }

    fn failed(&self, cause: impl ToString) -> PackageError {
        PackageError::Fetch { url: self.url.clone(), cause: cause.to_string() }
    }
}

struct Blob {
    mode: String,
    id: String,
    path: String,
}

/// A git process that is read as it writes.
struct Stream {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Stream {
    /// Asks `cat-file --batch` for a blob, and returns its size. Its bytes come next.
    fn request(&mut self, name: &str) -> io::Result<Option<u64>> {
        writeln!(self.child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?, "{name}")?;
        let mut header = String::new();
        if self.output.read_line(&mut header)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(header.trim_end().split_once(" blob ").and_then(|(_, size)| size.parse().ok()))
    }

    fn take(&mut self, size: u64, to: &mut impl Write) -> io::Result<()> {
        io::copy(&mut self.output.by_ref().take(size), to)?;
        // A line break ends each blob, and is missing from one that was cut short.
        self.output.read_exact(&mut [0])
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        end(&mut self.child);
    }
}

fn end(child: &mut Child) {
    // Either fails only if the process is gone already.
    let _ = child.kill();
    let _ = child.wait();
}
