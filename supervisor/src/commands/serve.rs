//! `serve`: the service as a process, with its log and its signals.

use std::os::unix::process::CommandExt;

use aumos_home::notices::NoticeKind;
use aumos_home::{Error, Home, Result};
use aumos_service::{Exit, Overrides, Service, Stopper};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

#[derive(clap::Args)]
pub struct Command {
    /// How many runs may go on at once [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_runs: Option<u16>,
    /// A shell command to call, with JSON on its stdin, when an order waits or a run fails
    #[arg(long, value_name = "COMMAND")]
    hook: Option<String>,
    /// The kinds of notice that the hook is called with [default: order-waiting,run-failed]
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    hook_events: Vec<NoticeKind>,
    /// Hand one of the service's environment variables to every agent
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
    /// Write the log, on stderr, as JSON lines
    #[arg(long)]
    json: bool,
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        start_log(self.json);
        let mut overrides = Overrides::default();
        overrides.max_runs = self.max_runs;
        overrides.hook = self.hook;
        overrides.hook_events = self.hook_events;
        overrides.pass_env = self.pass_env;

        let service = Service::start(home.clone(), overrides)?;
        stop_on_signals(service.stopper())?;
        if service.run()? != Exit::ProgramReplaced {
            return Ok(());
        }

        // The new release takes over this very process, so whatever supervises it sees no restart.
        let error = std::process::Command::new(home.site().program()).args(std::env::args_os().skip(1)).exec();
        Err(Error::io("start the new release")(error))
    }
}

fn stop_on_signals(stopper: Stopper) -> Result {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM]).map_err(Error::io("listen for signals"))?;
    std::thread::spawn(move || signals.forever().for_each(|_| stopper.stop()));
    Ok(())
}

fn start_log(json: bool) {
    let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    if json {
        log.json().flatten_event(true).init();
    } else if std::env::var_os("JOURNAL_STREAM").is_some() {
        // systemd's journal adds the time itself.
        log.without_time().init();
    } else {
        log.init();
    }
}
