//! `events.jsonl`: a run's events, kept in the order in which they happened.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use aumos_amp::time::{self, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Event;

const FILE: &str = "events.jsonl";
const VERSION: u32 = 1;
/// Tens of thousands of events.
const LARGEST_STORY: usize = 16 << 20;

/// Something that happened in a run, and when.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Step {
    /// When the supervisor learnt of it.
    #[serde(with = "time::wire")]
    pub at: Timestamp,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
struct Line {
    version: u32,
    #[serde(flatten)]
    step: Step,
}

/// A story that cannot be written, as on a full disk, does not end the run.
pub(crate) struct StoryWriter {
    file: File,
    written: usize,
}

impl StoryWriter {
    pub fn create(folder: &Path) -> Option<Self> {
        Some(Self { file: File::create(folder.join(FILE)).ok()?, written: 0 })
    }

    pub fn add(&mut self, event: &Event) {
        // However much a run has said, its judgement is told.
        if self.written >= LARGEST_STORY && !matches!(event, Event::Decided { .. }) {
            return;
        }
        let had_room = self.written < LARGEST_STORY;
        self.write(event.clone());
        if had_room && self.written >= LARGEST_STORY {
            self.write(Event::Cut);
        }
    }

    fn write(&mut self, event: Event) {
        let line = format!("{}\n", serde_json::json!(Line { version: VERSION, step: Step { at: time::now(), event } }));
        self.written += line.len();
        let _ = self.file.write_all(line.as_bytes());
    }
}

/// The steps in a run's folder. A line that is cut short, or is of a later release's kind, is passed over.
pub(crate) fn read(folder: &Path) -> Vec<Step> {
    let bytes = aumos_store::read_file(folder.join(FILE), 2 * LARGEST_STORY as u64).unwrap_or_default();
    let lines = bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Line>(line).ok());
    lines.filter(|line| line.version == VERSION).map(|line| line.step).collect()
}
