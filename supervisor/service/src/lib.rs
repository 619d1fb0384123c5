//! Wakes managers on their schedules and plans, and tells the operator what needs a person.
//!
//! ```no_run
//! use aumos_home::{Home, Site};
//! use aumos_service::{Overrides, Service};
//!
//! let home = Home::open("/srv/fund", Site::new([], "/usr/local/bin/aumos-supervisor"))?;
//! let service = Service::start(home, Overrides::default())?;
//! let stopper = service.stopper();
//! let serving = std::thread::spawn(move || service.run());
//!
//! stopper.stop();
//! serving.join().unwrap()?;
//! # Ok::<(), aumos_home::Error>(())
//! ```

#![forbid(unsafe_code)]

mod attention;
mod child;
mod chores;
mod ended;
mod engine;
mod hook;
mod presence;
mod roster;
mod scheduler;
mod service;
mod settings;
mod state;
mod status;
mod systemd;
mod timer;
mod watched_file;
mod woken_run;

pub use self::attention::Attention;
pub use self::presence::Presence;
pub use self::roster::{pause, resume};
pub use self::scheduler::{Cause, Delay};
pub use self::service::{Exit, Service, Stopper};
pub use self::settings::Overrides;
pub use self::status::{Activity, InstanceStatus, LastRun, NextWake, Status};
