//! Starts a run on a thread of its own, and is the host's hold on it.

use std::sync::mpsc::Receiver;
use std::thread::JoinHandle;

use aumos_amp::RunId;
use aumos_home::{Error, Home, Result};

use crate::cancellation::Cancellation;
use crate::job::Job;
use crate::{Book, Canceller, Event, Report, Request, event, stages};

/// As much as a main thread has, since a package's documents may nest as deep as their limit.
const STACK_BYTES: usize = 8 << 20;

/// A run under way. Dropping it cancels the run, and waits until it is swept and journalled.
#[must_use = "dropping a run cancels it"]
pub struct Run {
    id: RunId,
    canceller: Canceller,
    events: Receiver<Event>,
    thread: Option<JoinHandle<Report>>,
}

/// Starts a run, and returns at once.
///
/// It fails only if the run cannot be given an id by which to cancel it. Every later ending is in the report.
pub fn start(home: &Home, request: Request) -> Result<Run> {
    let id = RunId::generate();
    let kept_in = if let Book::Scratch(scratch, _) = &request.book { &scratch.home } else { home };
    let cancellation = Cancellation::register(kept_in, &id)?;
    let canceller = cancellation.canceller();

    // A host may cancel the run as soon as it knows the id, so this comes after the line above.
    let (stream, events) = event::channel();
    stream.sender().send(Event::Started);

    let (operator, mut report) = (home.clone(), Report::new(id.clone()));
    let carry_out = move || {
        let _span = tracing::warn_span!("run", id = report.run_id.as_str()).entered();
        let ran = Job::open(operator, request, cancellation, stream.sender())
            .and_then(|job| stages::carry_out(job, &mut report));
        if let Err(error) = ran {
            report.fail(error);
        }
        report
    };
    let thread = std::thread::Builder::new().name("run".into()).stack_size(STACK_BYTES).spawn(carry_out);
    Ok(Run { id, canceller, events, thread: Some(thread.map_err(Error::io("start the run's thread"))?) })
}

impl Run {
    /// The id by which [`show`](crate::show) and [`cancel`](crate::cancel) know it, in any process.
    pub fn id(&self) -> &RunId {
        &self.id
    }

    /// Something to cancel it with, from any thread.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// What happens, as it happens, until the run ends. A reader that falls behind misses events, and never delays the run.
    pub fn events(&self) -> impl Iterator<Item = Event> {
        self.events.iter()
    }

    /// Waits until the run is swept and journalled.
    pub fn wait(mut self) -> Report {
        let thread = self.thread.take().expect("only this and `drop` take the thread");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if let Some(thread) = self.thread.take() {
            self.canceller.cancel("its host dropped it");
            let _ = thread.join();
        }
    }
}
