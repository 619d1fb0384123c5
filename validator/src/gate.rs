//! The gate: which of a package's recipes must accept a file before it lands.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use crate::error::{FolderError, Result};
use crate::path::{FolderPath, Names};
use crate::pattern::Patterns;

/// The largest file, in bytes.
pub const FILE_LIMIT: usize = 16 << 20;

/// Runs checkers.
pub trait Judge: Send + Sync {
    /// A refusal holds what the checker printed, or why it gave no verdict.
    fn judge(&self, case: &Case) -> std::result::Result<(), String>;
}

/// One file before one checker.
pub struct Case<'a> {
    /// The checker's id.
    pub recipe: &'a str,
    /// Where the file is to land.
    pub path: &'a FolderPath,
    /// The whole file.
    pub content: &'a str,
    /// Whether it is worth preparing for more.
    pub pace: Pace,
}

/// Whether more cases follow at once. It changes no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// One case, or a few.
    Single,
    /// Many cases, on several threads.
    Batch,
}

impl Pace {
    /// The pace at which this many files are judged soonest.
    pub fn for_count(files: usize) -> Self {
        if files < aumos_recipe_runner::WORTH_PREPARING { Self::Single } else { Self::Batch }
    }
}

/// Content that every checker of its path has accepted. Neither can be changed afterwards.
#[derive(Debug)]
pub struct Judged {
    path: FolderPath,
    content: String,
}

impl Judged {
    /// Where it may land.
    pub fn path(&self) -> &FolderPath {
        &self.path
    }

    /// What may land there.
    pub fn content(&self) -> &str {
        &self.content
    }
}

/// The checkers in front of one folder. The default gate has none.
#[derive(Default)]
pub struct Gate {
    checkers: Vec<Checker>,
}

struct Checker {
    recipe: String,
    patterns: Patterns,
    judge: Arc<dyn Judge>,
}

impl Gate {
    /// `validates` holds each recipe's id with its globs.
    pub(crate) fn new(validates: &[(String, Vec<String>)], judge: &Arc<dyn Judge>, names: Names) -> Result<Self> {
        let checker = |(recipe, globs): &(String, Vec<String>)| match Patterns::new(globs, names) {
            Ok(patterns) => Ok(Checker { recipe: recipe.clone(), patterns, judge: Arc::clone(judge) }),
            Err(cause) => Err(FolderError::BadGlob { recipe: recipe.clone(), cause: Box::new(cause) }),
        };
        Ok(Self { checkers: validates.iter().map(checker).collect::<Result<_>>()? })
    }

    fn checkers_of(&self, path: &FolderPath) -> impl Iterator<Item = &Checker> {
        self.checkers.iter().filter(|checker| checker.patterns.matches(path))
    }

    /// The recipes that stand in front of `path`.
    pub fn recipes_for(&self, path: &FolderPath) -> Vec<&str> {
        self.checkers_of(path).map(|checker| checker.recipe.as_str()).collect()
    }

    pub(crate) fn guards(&self, path: &FolderPath) -> bool {
        self.checkers_of(path).next().is_some()
    }

    /// Puts one file before each checker of its path, and stops at the first refusal.
    pub fn admit(&self, path: FolderPath, content: String, pace: Pace) -> Result<Judged> {
        self.judge(&path, &content, pace)?;
        Ok(Judged { path, content })
    }

    /// Admits all of the files or none.
    pub(crate) fn admit_all(&self, files: Vec<(FolderPath, String)>) -> Result<Vec<Judged>> {
        files.iter().try_for_each(|(path, content)| within_limits(path, content))?;
        let guarded: Vec<_> = files.iter().filter(|(path, _)| self.guards(path)).collect();
        until_refused(&guarded, |(path, content), pace| self.judge(path, content, pace))?;
        Ok(files.into_iter().map(|(path, content)| Judged { path, content }).collect())
    }

    pub(crate) fn judge(&self, path: &FolderPath, content: &str, pace: Pace) -> Result<()> {
        within_limits(path, content)?;
        self.checkers_of(path).try_for_each(|Checker { recipe, judge, .. }| {
            let refused = |printed| FolderError::Refused { path: path.clone(), recipe: recipe.clone(), printed };
            judge.judge(&Case { recipe, path, content, pace }).map_err(refused)
        })
    }
}

fn within_limits(path: &FolderPath, content: &str) -> Result<()> {
    if content.len() > FILE_LIMIT { Err(FolderError::FileTooLarge(path.clone())) } else { path.require_name() }
}

/// Judges `files` on all cores, and starts no more after a refusal. The refusal returned is that of the earliest file.
pub(crate) fn until_refused<T: Sync>(files: &[T], judge: impl Fn(&T, Pace) -> Result<()> + Sync) -> Result<()> {
    if Pace::for_count(files.len()) == Pace::Single {
        return files.iter().try_for_each(|file| judge(file, Pace::Single));
    }
    let waiting = Mutex::new(files.iter().enumerate());
    let queue = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
    let lane = || loop {
        let (index, file) = queue().next()?;
        if let Err(refusal) = judge(file, Pace::Batch) {
            *queue() = [].iter().enumerate();
            return Some((index, refusal));
        }
    };
    thread::scope(|scope| {
        let lanes: Vec<_> = (0..aumos_recipe_runner::lanes().min(files.len())).map(|_| scope.spawn(lane)).collect();
        let refusals =
            lanes.into_iter().filter_map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        refusals.min_by_key(|(index, _)| *index).map_or(Ok(()), |(_, refusal)| Err(refusal))
    })
}
