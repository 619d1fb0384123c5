//! One run of a manager, from the lease of its accounts to its entry in the journal.
//!
//! [`start`] is all that a host needs. It prints nothing, takes no signal and reads no variable, and any number of runs
//! can go on in one process. `examples/host.rs` is a whole host.
//!
//! ```
//! use aumos_home::{Code, Home, Site};
//! use aumos_run::{Book, Request};
//!
//! let folder = tempfile::tempdir()?;
//! let home = Home::open(folder.path(), Site::new([], "/usr/local/bin/aumos-supervisor"))?;
//!
//! let run = aumos_run::start(&home, Request::new("growth").book(Book::Live))?;
//! for event in run.events() {
//!     println!("{event:?}");
//! }
//!
//! // Every ending is a report, even that of a manager that is not installed.
//! let report = run.wait();
//! assert_eq!(report.failure.map(|failure| failure.code), Some(Code::UnknownInstance));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod activity;
mod agent;
mod budgets;
mod cancellation;
mod comparison;
mod environment;
mod event;
mod handle;
mod history;
mod inbox;
mod job;
mod liveness;
mod logs;
mod meter;
pub mod network;
mod obstacles;
mod question;
pub mod recipes;
mod recovery;
mod report;
mod request;
mod scratch;
pub mod selftest_stamp;
mod servers;
mod stages;
mod story;
mod usage;
mod vendor_link;
mod warning;
mod workspace;

pub use aumos_runtimes::{Custody, ToolKind};

pub use self::activity::{Activity, ActivitySummary};
pub use self::cancellation::Canceller;
pub use self::comparison::{Compared, Comparison, compare};
pub use self::environment::{Prepared, secrets_in};
pub use self::event::{Event, EventLine, WaitingFor};
pub use self::handle::{Run, start};
pub use self::history::{ListedRun, PastRun, cancel, list, show, state};
pub use self::obstacles::{Asked, obstacles};
pub use self::recovery::{has_orphans, recover};
pub use self::report::{Enforcement, Failure, PackageReport, Report, ServerEnforcement};
pub use self::request::{Book, Request};
pub use self::scratch::Scratch;
pub use self::story::Step;
pub use self::usage::Usage;
pub use self::warning::{Warning, WarningCode};
