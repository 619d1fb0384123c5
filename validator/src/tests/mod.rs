//! Tests of whole folders on a real disk, and what they share.

mod faults;
mod model;
mod rules;

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex};

use proptest::test_runner::{Config, RngSeed};

use crate::{Case, Expected, Folder, FolderError, FolderPath, Judge, Kind};

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(20_260_901), failure_persistence: None, ..Config::default() }
}

/// Counts the steps that change the disk, and fails the chosen ones.
#[derive(Default)]
pub(crate) struct Faults(Mutex<(usize, Range<usize>)>);

impl Faults {
    pub fn step(&self) -> io::Result<()> {
        let (taken, failing) = &mut *self.0.lock().unwrap();
        *taken += 1;
        if failing.contains(&(*taken - 1)) { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn fail(&self, steps: Range<usize>) {
        *self.0.lock().unwrap() = (0, steps);
    }

    fn taken(&self) -> usize {
        self.0.lock().unwrap().0
    }
}

/// Each checker refuses content that holds its own name.
struct RefusesItsName;

impl Judge for RefusesItsName {
    fn judge(&self, case: &Case) -> Result<(), String> {
        if case.content.contains(case.recipe) { Err(format!("no {} here", case.recipe)) } else { Ok(()) }
    }
}

fn unguarded(scratch: &Path, limit: Option<u64>) -> Folder {
    Folder::open(&scratch.join("files"), &scratch.join("staging"), limit).unwrap()
}

/// `bad` guards all below `state`, and `ugly` every `x.json`.
fn guard(folder: Folder) -> Folder {
    let validates = [("bad", "state/**"), ("ugly", "**/x.json")].map(|(id, glob)| (id.into(), vec![glob.into()]));
    folder.guarded_by(&validates, &(Arc::new(RefusesItsName) as Arc<dyn Judge>)).unwrap()
}

fn path(spelled: &str) -> FolderPath {
    FolderPath::parse(spelled).unwrap()
}

fn write(folder: &Folder, files: &[(&str, &str)]) -> Result<(), FolderError> {
    folder.write(files.iter().map(|(to, content)| (path(to), content.to_string(), Expected::Anything)).collect())
}

/// Every path, with a file's content or `None` for a directory.
type Contents = BTreeMap<String, Option<String>>;

fn contents(folder: &Folder) -> Contents {
    let (entries, _) = folder.list(&path(""), true, "", usize::MAX).unwrap();
    let content = |entry: &crate::Entry| (entry.kind == Kind::File).then(|| folder.read(&entry.path).unwrap());
    entries.iter().map(|entry| (entry.path.to_string(), content(entry))).collect()
}
