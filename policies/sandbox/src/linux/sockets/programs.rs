//! Notes the programs that a run executes. It is a record and no proof: a thread can change a path after it was read,
//! and an interpreter runs code with no exec.

use std::fs;
use std::path::PathBuf;

use super::Server;
use super::address::path_in;
use super::caller::Caller;
use crate::traffic::Message;

const LONGEST_PATH: usize = 4096;
/// Only so that each is reported once. The record has its own, lower bound.
const MOST_REMEMBERED: usize = 2048;

/// The absolute path that `caller` is executing, unless there is no such file, as in a search of the PATH.
pub(super) fn about_to_run(caller: &Caller) -> Option<String> {
    let (folder, path_at) = match caller.call() {
        libc::SYS_execveat if caller.int(0) != libc::AT_FDCWD => (format!("fd/{}", caller.int(0)), caller.pointer(1)),
        libc::SYS_execveat => ("cwd".into(), caller.pointer(1)),
        _ => ("cwd".into(), caller.pointer(0)),
    };
    let given = path_in(&caller.read(path_at, LONGEST_PATH).ok()?);
    let path = match given.strip_prefix("/proc/self") {
        Ok(entry) => fs::read_link(caller.proc(entry)).ok()?,
        Err(_) if given.is_absolute() => given,
        Err(_) => fs::read_link(caller.proc(folder)).ok()?.join(given),
    };
    let path: PathBuf = path.components().collect();
    path.is_file().then(|| path.to_string_lossy().into())
}

impl Server {
    pub(super) fn note_program(&mut self, path: Option<String>) {
        let Some(path) = path.filter(|path| !self.programs.contains(path)) else { return };
        if self.programs.len() < MOST_REMEMBERED {
            self.programs.insert(path.clone());
        }
        // A run whose broker has gone is about to be ended.
        let _ = self.shared.tell(&Message::Executed { path }, &[]);
    }
}
