//! The service as a process: its log, its signals, its loop, and how it stops or steps aside for a new release.

use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use aumos_home::{Error, Home, Result};
use aumos_sandbox::Pool;
use nix::sys::signal::Signal;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::engine::{Engine, Message};
use super::presence::Presence;
use super::settings::{Overrides, Settings};
use super::systemd::Notifier;

/// The loop looks at the wall clock this often. A timer set for the next wake would stand still during a sleep.
const BEAT: Duration = Duration::from_secs(1);
/// The pause after a step that failed, as on a full disk.
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(15);
/// Within the 60 seconds that systemd and launchd give.
const TIME_TO_STOP: Duration = Duration::from_secs(45);

/// Tells whether a file has been written or replaced.
#[derive(Clone, Copy, PartialEq)]
struct Stamp(Option<(u64, u64, i64, i64)>);

impl Stamp {
    fn of(path: &Path) -> Self {
        Self(path.metadata().ok().map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec())))
    }

    fn has_changed(&mut self, path: &Path) -> bool {
        std::mem::replace(self, Self::of(path)) != *self
    }
}

pub fn main(home: Home, overrides: Overrides, json: bool) -> Result {
    start_log(json);
    let _presence = Presence::claim(&home)?;
    let program = std::env::current_exe().map_err(Error::io("find this program"))?;
    let settings_file = Settings::path(&home);
    let (mut program_stamp, mut settings_stamp) = (Stamp::of(&program), Stamp::of(&settings_file));
    let settings = Settings::load(&home, &overrides)?;
    // On a machine that cannot contain a run, it is better to say so now than at the first wake.
    Pool::open()?;

    let (sender, messages) = channel();
    forward_signals(sender.clone())?;
    let mut engine = Engine::start(home.clone(), program.clone(), settings, sender)?;
    let mut systemd = Notifier::from_environment();
    tracing::info!(version = env!("CARGO_PKG_VERSION"), home = %home.path().display(), "service started");
    systemd.say("READY=1");

    loop {
        systemd.feed_watchdog();
        if settings_stamp.has_changed(&settings_file) {
            match Settings::load(&home, &overrides) {
                Ok(settings) => engine.adopt(settings),
                Err(failure) => tracing::error!(why = failure.message, "the settings stay as they were"),
            }
        }
        if engine.is_idle() && program_stamp.has_changed(&program) && answers(&program) {
            engine.store()?;
            tracing::info!("this program was replaced, so the service starts again");
            return Err(Error::io("start the new release")(
                Command::new(&program).args(std::env::args_os().skip(1)).exec(),
            ));
        }
        let pause = engine.step().map_or_else(
            |failure| {
                tracing::error!(code = %failure.code, why = failure.message, "trying again shortly");
                PAUSE_AFTER_ERROR
            },
            |()| BEAT,
        );
        match messages.recv_timeout(pause) {
            Ok(Message::Stop) => break,
            Ok(message) => engine.hear(message),
            Err(_) => {}
        }
    }
    systemd.say("STOPPING=1");
    stop(&mut engine, &messages)
}

/// Each run records itself as cancelled, and its wake stays owed.
fn stop(engine: &mut Engine, messages: &Receiver<Message>) -> Result {
    tracing::info!("service stopping");
    engine.signal_children(Signal::SIGTERM);
    let deadline = Instant::now() + TIME_TO_STOP;
    while !engine.is_idle() {
        match messages.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(message) => engine.hear(message),
            Err(_) => {
                tracing::warn!("some runs did not end in time, and their keepers will clean up after them");
                engine.signal_children(Signal::SIGKILL);
                break;
            }
        }
    }
    engine.store()?;
    tracing::info!("service stopped");
    Ok(())
}

fn forward_signals(sender: Sender<Message>) -> Result {
    let mut signals =
        signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM]).map_err(Error::io("listen for signals"))?;
    std::thread::spawn(move || signals.forever().all(|_| sender.send(Message::Stop).is_ok()));
    Ok(())
}

/// A file that is still being copied does not, and it changes again when it is whole.
fn answers(program: &Path) -> bool {
    let mut command = Command::new(program);
    command.arg("--version").stdout(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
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
