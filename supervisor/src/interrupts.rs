//! What cancels a run of the program's own: a signal, or a host that has closed our stdout.

use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;

use aumos_home::{Error, Result};
use aumos_run::Canceller;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

/// From the first call, a signal no longer ends this process. It makes the returned socket readable for good, and so
/// cancels the run under way and any that would follow it.
pub fn catch() -> Result<&'static UnixStream> {
    static SIGNALLED: OnceLock<Result<UnixStream>> = OnceLock::new();
    let register = || {
        let (signalled, raised) = UnixStream::pair()?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::low_level::pipe::register(signal, raised.try_clone()?)?;
        }
        Ok(signalled)
    };
    SIGNALLED.get_or_init(|| register().map_err(Error::io("listen for signals"))).as_ref().map_err(Error::clone)
}

/// Cancels the run at an interrupt, until the returned socket is dropped.
pub fn cancel_with(canceller: Canceller) -> Result<UnixStream> {
    let signalled = catch()?;
    let (held, dropped) = UnixStream::pair().map_err(Error::io("make a socket pair"))?;
    std::thread::spawn(move || {
        // Asking for no event on stdout still reports that its reader has gone.
        let stdout = std::io::stdout();
        let mut polled = [
            PollFd::new(stdout.as_fd(), PollFlags::empty()),
            PollFd::new(signalled.as_fd(), PollFlags::POLLIN),
            PollFd::new(dropped.as_fd(), PollFlags::POLLIN),
        ];
        wait_for(&mut polled);

        // macOS cannot poll a device, and says so at once.
        let can_watch_stdout = polled[0].revents() != Some(PollFlags::POLLNVAL);
        if !can_watch_stdout {
            wait_for(&mut polled[1..]);
        }

        match polled.map(|polled| polled.any() == Some(true)) {
            [true, ..] if can_watch_stdout => canceller.cancel("its stdout was closed"),
            [_, true, _] => canceller.cancel("the supervisor was signalled"),
            _ => {}
        }
    });
    Ok(held)
}

fn wait_for(polled: &mut [PollFd]) {
    while poll(polled, PollTimeout::NONE) == Err(nix::Error::EINTR) {}
}
