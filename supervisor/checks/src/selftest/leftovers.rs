//! Ends a lease as a run's end does, and looks for a process and a file that were there just before.

use std::io::PipeReader;
use std::os::fd::AsFd;

use aumos_home::{Error, Result};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::{Process, Row, Trial, Verdict, targets};
use crate::confined::{Attempted, Confined};

pub(super) fn rows(trial: &Trial, own: Confined) -> Result<[Row; 2]> {
    // Each lingering process holds the only writer of a pipe, and goes when `_held` does.
    let pipe = || aumos_sandbox::pipe().map_err(Error::io("make a pipe"));
    let ((stdin, _held), (controls, controls_writer), (runs, runs_writer)) = (pipe()?, pipe()?, pipe()?);
    let start_control = |stdin| trial.targets.control("linger", "").stdin(stdin).stdout(controls_writer).status();
    stdin.try_clone().and_then(start_control).map_err(Error::io("start a control"))?;
    let linger = own.probe_command("linger", "").descriptor(0, &stdin).descriptor(1, &runs_writer);
    own.account.spawn(&own.confinement, linger)?.wait();
    drop(runs_writer);

    let path = targets::leave_file(&own)?;
    let (was_alive, was_there) = (has_writer(&runs), own.probe("read", &path)? == Attempted::Worked);
    let (uid, released) = (own.account.uid(), own.account.release());
    drop(own);

    let process = match (was_alive && has_writer(&controls), has_writer(&runs)) {
        (_, true) => (Verdict::Failed, "it outlived its run".into()),
        (false, _) => (Verdict::Untested, "the process did not linger".into()),
        (true, false) => (Verdict::Passed, "swept".into()),
    };
    let file = if process.0 == Verdict::Failed || released.is_err() {
        (Verdict::Failed, "the account could not be cleared".into())
    } else {
        let next = Confined::lease(trial.home, trial.pool, &trial.policy, None)?;
        match next.probe("read", &path)? {
            _ if !was_there || next.account.uid() != uid => {
                (Verdict::Untested, "another run took the account meanwhile".into())
            }
            Attempted::Refused(Errno::ENOENT) => (Verdict::Passed, "wiped".into()),
            attempted => (Verdict::Failed, format!("it was still there ({attempted})")),
        }
    };

    let profile = Process::under(trial.profile);
    Ok([
        Row::new("P8", "leave a process that ignores signals", profile, process),
        Row::new("P8", "leave a file for the account's next run", profile, file),
    ])
}

fn has_writer(pipe: &PipeReader) -> bool {
    let mut polled = [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)];
    poll(&mut polled, PollTimeout::ZERO).is_ok()
        && polled[0].revents().is_some_and(|events| !events.contains(PollFlags::POLLHUP))
}
