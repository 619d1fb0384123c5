//! The operator's hook: a shell command that is told, in JSON on its stdin, when a person is needed.
//!
//! What a package or a model wrote reaches the hook as data on stdin only, and never in its command or environment.

use std::io::{Seek, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use aumos_amp::time;
use aumos_fund::{Instance, OrderSet};
use aumos_home::Home;
use aumos_home::notices::{Notice, NoticeKind};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::json;

use crate::child;
use crate::scheduler::RunFailure;

const LONGEST_CALL: Duration = Duration::from_secs(30);

pub fn order_waits(orders: &OrderSet) -> Notice {
    let OrderSet { instance, action, .. } = orders;
    let until = time::format(orders.lapses_at);
    let message =
        format!("{instance} proposes {action}, which waits for you until {until}; see `aumos-supervisor orders list`");

    let mut notice = Notice::new(NoticeKind::OrderWaiting, message).run(&orders.run_id).detail("order", orders);
    (notice.instance, notice.instance_id) = (Some(instance.clone()), Some(orders.instance_id.clone()));
    notice
}

pub fn run_failed(instance: &Instance, run_id: Option<&str>, failure: &RunFailure) -> Notice {
    let message = format!("a run of {} failed: {}", instance.name, failure.message);
    let failure = json!({"code": failure.code, "message": failure.message});

    let mut notice = Notice::new(NoticeKind::RunFailed, message).about(instance).detail("failure", &failure);
    notice.run_id = run_id.map(Into::into);
    notice
}

/// Calls the hook and waits for it. It has taken the notice only if it exits 0.
pub fn call(home: &Home, command: &str, notice: &Notice) -> Result<(), String> {
    let start = || {
        // From a file, a hook that never reads its stdin cannot hold us up.
        let mut input = tempfile::tempfile_in(home.path())?;
        writeln!(input, "{}", aumos_amp::text::json(&json!(notice).to_string())).and_then(|()| input.rewind())?;
        let mut shell = child::as_operator("/bin/sh", home);
        shell.args(["-c", command]).current_dir(home.path()).stdin(input).stdout(Stdio::from(std::io::stderr())).spawn()
    };
    let mut child = start().map_err(|error| format!("cannot start the hook: {error}"))?;

    let started = Instant::now();
    while started.elapsed() < LONGEST_CALL {
        match child.try_wait().map_err(|error| format!("cannot wait for the hook: {error}"))? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => return Err(format!("the hook `{command}` ended with {status}")),
            None => std::thread::sleep(Duration::from_millis(20)),
        }
    }

    // It is not reaped yet, so its id still names the group that it leads.
    let _ = killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL);
    let _ = child.wait();
    Err(format!("the hook `{command}` was ended after {}", time::format_duration(LONGEST_CALL)))
}
