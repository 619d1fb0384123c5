//! A run's events as they come: JSON lines for a host, or lines on stderr for a person.

use std::io::IsTerminal;
use std::time::Duration;

use aumos_amp::RunId;
use aumos_run::{Event, EventLine};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::story;
use crate::output;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Silent,
    ForPeople,
    Events,
}

pub struct Printer {
    progress: Progress,
    run_id: RunId,
    spinner: Option<ProgressBar>,
}

impl Printer {
    pub fn new(progress: Progress, run_id: &RunId) -> Self {
        Self { progress, run_id: run_id.clone(), spinner: None }
    }

    pub fn show(&mut self, event: Event) {
        match self.progress {
            Progress::Silent => {}
            // A closed stdout cancels the run by itself.
            Progress::Events => drop(output::json_now(&EventLine::new(self.run_id.clone(), event))),
            Progress::ForPeople => self.tell(&event),
        }
    }

    fn tell(&mut self, event: &Event) {
        // Any other runtime shares our stderr, and its lines would run into a spinner.
        if matches!(event, Event::Launched { runtime, .. } if runtime.vendor().is_some()) {
            self.spinner = std::io::stderr().is_terminal().then(spinner);
        }
        match (story::sentence(event, story::BRIEF), &self.spinner) {
            (Some(line), Some(spinner)) => spinner.println(line),
            (Some(line), None) => output::note(&line),
            (None, _) => {}
        }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} running for {elapsed}; Ctrl-C cancels");
    let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner.with_finish(ProgressFinish::AndClear)
}
