//! The service's loop, and how it stops or steps aside for a new release.

use std::process::Stdio;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use aumos_home::{Home, Result};
use nix::sys::signal::Signal;

use crate::child;
use crate::engine::{Engine, Message};
use crate::presence::ServiceLock;
use crate::settings::{Overrides, Settings};
use crate::systemd::Notifier;
use crate::watched_file::WatchedFile;

/// The loop looks at the wall clock this often. A timer set for the next wake would stand still during a sleep.
const BEAT: Duration = Duration::from_secs(1);
/// The pause after a step that failed, as on a full disk.
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(15);
/// Within the 60 seconds that systemd and launchd give.
const TIME_TO_STOP: Duration = Duration::from_secs(45);

/// The one service of a state directory. It logs through `tracing`.
pub struct Service {
    home: Home,
    overrides: Overrides,
    engine: Engine,
    sender: Sender<Message>,
    messages: Receiver<Message>,
    program: WatchedFile,
    settings: WatchedFile,
    _lock: ServiceLock,
}

/// Stops a [`Service`] from another thread.
#[derive(Clone)]
pub struct Stopper(Sender<Message>);

/// Why [`Service::run`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    /// A [`Stopper`] asked for it.
    Stopped,
    /// The installed program was replaced while nothing was going on, and the new one should serve from now on.
    ProgramReplaced,
}

impl Service {
    /// Claims the state directory. It fails if a service has it already, or if this machine cannot contain a run.
    pub fn start(home: Home, overrides: Overrides) -> Result<Self> {
        let lock = ServiceLock::take(&home)?;
        let program = WatchedFile::new(home.site().program().into());
        let settings_file = WatchedFile::new(Settings::path(&home));
        let settings = Settings::load(&home, &overrides)?;
        // It is better to learn that there is no run account now than at the first wake.
        home.pool()?;

        let (sender, messages) = channel();
        let engine = Engine::start(home.clone(), settings, sender.clone())?;
        Ok(Self { home, overrides, engine, sender, messages, program, settings: settings_file, _lock: lock })
    }

    /// The means to make [`Self::run`] return.
    pub fn stopper(&self) -> Stopper {
        Stopper(self.sender.clone())
    }

    /// Wakes managers until it is stopped or replaced.
    pub fn run(mut self) -> Result<Exit> {
        let mut systemd = Notifier::of(self.home.site());
        tracing::info!(version = env!("CARGO_PKG_VERSION"), home = %self.home.path().display(), "service started");
        systemd.say("READY=1");

        loop {
            systemd.feed_watchdog();
            self.follow_settings();
            if self.engine.is_idle() && self.program.has_changed() && self.program_starts() {
                self.engine.store()?;
                tracing::info!("this program was replaced, so the service starts again");
                return Ok(Exit::ProgramReplaced);
            }

            let pause = match self.engine.step() {
                Ok(()) => BEAT,
                Err(error) => {
                    tracing::error!(code = %error.code, why = error.message, "trying again shortly");
                    PAUSE_AFTER_ERROR
                }
            };
            match self.messages.recv_timeout(pause) {
                Ok(Message::Stop) => break,
                Ok(message) => self.engine.receive(message),
                Err(_) => {}
            }
        }

        systemd.say("STOPPING=1");
        self.stop().map(|()| Exit::Stopped)
    }

    fn follow_settings(&mut self) {
        if self.settings.has_changed() {
            match Settings::load(&self.home, &self.overrides) {
                Ok(settings) => self.engine.adopt(settings),
                Err(error) => tracing::error!(why = error.message, "the settings stay as they were"),
            }
        }
    }

    /// A file that is still being copied does not, and it changes again when it is whole.
    fn program_starts(&self) -> bool {
        let mut command = child::supervisor(&self.home);
        command.arg("--version").stdout(Stdio::null()).stderr(Stdio::null());
        command.status().is_ok_and(|status| status.success())
    }

    /// Each run records itself as cancelled, and its wake stays owed.
    fn stop(&mut self) -> Result {
        tracing::info!("service stopping");
        self.engine.signal_children(Signal::SIGTERM);

        let deadline = Instant::now() + TIME_TO_STOP;
        while !self.engine.is_idle() {
            let Ok(message) = self.messages.recv_timeout(deadline.saturating_duration_since(Instant::now())) else {
                tracing::warn!("some runs did not end in time, and their keepers will clean up after them");
                self.engine.signal_children(Signal::SIGKILL);
                break;
            };
            self.engine.receive(message);
        }

        self.engine.store()?;
        tracing::info!("service stopped");
        Ok(())
    }
}

impl Stopper {
    /// Asks the service to cancel its runs and return. It does not wait for that.
    pub fn stop(&self) {
        // A service that is gone has stopped already.
        let _ = self.0.send(Message::Stop);
    }
}
