//! Commands that run managers unattended.

#![forbid(unsafe_code)]

mod chores;
mod engine;
mod event;
mod hook;
mod ledger;
mod presence;
mod roster;
mod runner;
mod scheduler;
mod serve;
mod settings;
mod status;
mod systemd;

use aumos_fund::Instance;
use aumos_home::Result;
use aumos_home::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Wake managers when their plans come true or their schedules fall due, until stopped
    ///
    /// Settings are read from service.toml in the state directory, and again whenever that file changes. SIGTERM ends
    /// the runs in order. Exits 4 if a service is running on this state directory already.
    Serve {
        #[command(flatten)]
        overrides: settings::Overrides,
        /// Write the log, on stderr, as JSON lines
        #[arg(long)]
        json: bool,
    },
    /// Show each instance's last outcome and next wake, and what needs a person
    Status(output::Format),
    /// Stop the service from waking an instance. A run that has started goes on, and `run` still works
    Pause {
        /// Its name, as `list` shows it
        instance: String,
    },
    /// Let the service wake an instance again, and have it try a failing one at once
    Resume {
        /// Its name, as `list` shows it
        instance: String,
    },
    /// Tell managers that something has happened, and wake those that armed a plan for it
    Event(event::Args),
}

impl Command {
    pub fn run(self) -> Result {
        let home = aumos_home::process::home()?;
        match self {
            Self::Serve { overrides, json } => serve::main(home, overrides, json),
            Self::Status(format) => status::show(&home, format),
            Self::Pause { instance } => {
                let instance = home.open_fund()?.update_instance(&instance, |instance| instance.paused = true)?;
                output::text(&format!("{0} is paused; `aumos-supervisor resume {0}` undoes that.", instance.name))
            }
            Self::Resume { instance } => {
                let fund = home.open_fund()?;
                let now = fund.now();
                let resume = |instance: &mut Instance| (instance.paused, instance.awake_since) = (false, now);
                let instance = fund.update_instance(&instance, resume)?;
                output::text(&format!("{} is resumed; `aumos-supervisor status` shows its next wake.", instance.name))
            }
            Self::Event(args) => args.post(&home),
        }
    }
}
