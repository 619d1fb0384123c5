//! Batches of recipe items, and the write gate's answers.

use std::fmt::Write as _;
use std::io::IsTerminal;
use std::time::{Duration, Instant};

use aumos_amp::text;
use aumos_run::recipes::{BatchReport, Progress, Validation};
use aumos_tasks::{ItemFailure, Status};
use indicatif::{ProgressBar, ProgressStyle};

use crate::output;

const FAILURES_SHOWN: usize = 20;
const PLAIN_LINE_EVERY: Duration = Duration::from_secs(5);

/// A bar on a terminal, and a line every few seconds elsewhere.
#[derive(Default)]
pub struct TaskProgress {
    /// The bar of the task under way, and when its last plain line was due.
    task: Option<(ProgressBar, Instant)>,
}

impl TaskProgress {
    pub fn show(&mut self, progress: Progress) {
        match progress {
            Progress::WaitingForAccount => output::note("waiting for a free run account"),
            Progress::Working(status) => self.update(status),
            _ => self.task.take().into_iter().for_each(|(bar, _)| bar.finish_and_clear()),
        }
    }

    fn update(&mut self, status: &Status) {
        let counts = status.counts;
        let (bar, last_line) = self.task.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{prefix} {wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
            let bar = ProgressBar::new(counts.total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
            (bar.with_prefix(status.recipe_id.clone()), Instant::now())
        });
        bar.set_message(format!("({} failed)", counts.failed));
        bar.set_position(counts.done + counts.failed);

        if !std::io::stderr().is_terminal() && last_line.elapsed() >= PLAIN_LINE_EVERY {
            output::note(&format!("{} of {} done, {} failed", counts.done, counts.total, counts.failed));
            *last_line = Instant::now();
        }
    }
}

pub fn batch(report: &BatchReport) -> String {
    let Status { counts, from_cache, runner, .. } = &report.status;
    let out = text::line(&report.out.to_string_lossy());
    let mut lines = format!("{} of {} answers are in {out}", counts.done, counts.total);
    if *from_cache > 0 {
        let _ = write!(lines, ", {from_cache} of them from the cache");
    }
    if let Some(runner) = runner {
        let why = runner.reason.as_ref().map(|why| format!(": {}", text::line(why))).unwrap_or_default();
        let _ = write!(lines, "\nran in {} mode{why}", runner.mode);
    }

    for ItemFailure { item_id, failure, .. } in report.failures.iter().take(FAILURES_SHOWN) {
        let _ = write!(lines, "\n{} failed: {}", text::line(item_id), text::line(&failure.message));
    }
    if report.failures.len() > FAILURES_SHOWN {
        let _ = write!(lines, "\nand {} more, which --json lists", report.failures.len() - FAILURES_SHOWN);
    }
    lines
}

pub fn resumed(instance: &str, tasks: &[Status]) -> String {
    if tasks.is_empty() {
        return format!("{instance} has no unfinished task");
    }
    let row = |task: &Status| {
        let [done, failed] = [task.counts.done, task.counts.failed].map(|count| count.to_string());
        let error = task.error.clone().unwrap_or_default();
        [task.task_run_id.clone(), task.recipe_id.clone(), task.state.to_string(), done, failed, error]
    };
    super::table(["TASK", "RECIPE", "STATE", "DONE", "FAILED", ""], tasks.iter().map(row))
}

pub fn validation(Validation { path, recipes, refusal, .. }: &Validation) -> String {
    match refusal {
        Some(refusal) => format!("{path} is refused by {}:\n{}", refusal.recipe_id, text::block(&refusal.printed)),
        None if recipes.is_empty() => format!("{path} is accepted: no recipe stands in front of it"),
        None => format!("{path} is accepted by {}", recipes.join(", ")),
    }
}
