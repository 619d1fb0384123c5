//! Tells systemd that the service is ready, alive or stopping. Under anything else it says nothing.

use std::ffi::OsStr;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::time::{Duration, Instant};

use aumos_home::Site;

/// No child gets it: only the service itself may speak for the unit.
pub const SOCKET_VARIABLE: &str = "NOTIFY_SOCKET";

pub struct Notifier {
    socket: Option<UnixDatagram>,
    /// How often the watchdog wants to hear from us, and when it last did.
    watchdog: Option<(Duration, Instant)>,
}

impl Notifier {
    pub fn of(site: &Site) -> Self {
        let connect = |name: &OsStr| {
            let socket = UnixDatagram::unbound()?;
            socket.connect_addr(&address(name)?).map(|()| socket)
        };
        let deadline = site.variable("WATCHDOG_USEC").and_then(|micros| micros.parse().ok());
        Self {
            socket: site.path_in(SOCKET_VARIABLE).and_then(|name| connect(name.as_os_str()).ok()),
            watchdog: deadline.map(|micros| (Duration::from_micros(micros) / 4, Instant::now())),
        }
    }

    pub fn say(&self, state: &str) {
        // systemd acts on silence, so there is nothing more to do about a message that is lost.
        let _ = self.socket.as_ref().map(|socket| socket.send(state.as_bytes()));
    }

    /// Call it from the loop itself, so that a loop which hangs is noticed.
    pub fn feed_watchdog(&mut self) {
        if let Some((period, _)) = self.watchdog.filter(|(period, fed)| fed.elapsed() >= *period) {
            self.say("WATCHDOG=1");
            self.watchdog = Some((period, Instant::now()));
        }
    }
}

fn address(name: &OsStr) -> std::io::Result<SocketAddr> {
    #[cfg(target_os = "linux")]
    if let Some(name) = name.as_encoded_bytes().strip_prefix(b"@") {
        return <SocketAddr as std::os::linux::net::SocketAddrExt>::from_abstract_name(name);
    }
    SocketAddr::from_pathname(name)
}
