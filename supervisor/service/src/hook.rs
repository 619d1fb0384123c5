//! The operator's hook: a shell command that is told, in JSON on its stdin, when a person is needed.
//!
//! What a package or a model wrote reaches the hook as data on stdin only, and never in its command or environment.

use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use aumos_amp::time;
use aumos_fund::OrderSet;
use aumos_home::Home;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::scheduler::Trouble;
use super::systemd::SOCKET_VARIABLE;

const LONGEST_CALL: Duration = Duration::from_secs(30);

pub fn order_waits(orders: &OrderSet) -> Value {
    let message = format!(
        "{} proposes {}, which waits for you until {}; see `aumos-supervisor orders list`",
        orders.instance,
        orders.action,
        time::format(orders.lapses_at)
    );
    notice("order-waiting", &orders.instance, Some(&orders.run_id), &message, ("order", json!(orders)))
}

pub fn run_failed(instance: &str, run_id: Option<&str>, trouble: &Trouble) -> Value {
    let message = format!("a run of {instance} failed: {}", trouble.message);
    notice(
        "run-failed",
        instance,
        run_id,
        &message,
        ("failure", json!({"code": trouble.code, "message": trouble.message})),
    )
}

fn notice(event: &str, instance: &str, run_id: Option<&str>, message: &str, (key, detail): (&str, Value)) -> Value {
    json!({
        "schema": 1, "id": aumos_fund::new_id("ntc"), "event": event, "at": time::format(time::now()),
        "instance": instance, "runId": run_id, "message": aumos_amp::text::line(message), key: detail,
    })
}

/// Calls the hook and waits for it. It has taken the notice only if it exits 0.
pub fn call(home: &Home, command: &str, notice: &Value) -> Result<(), String> {
    let start = || {
        // From a file, a hook that never reads its stdin cannot hold us up.
        let mut input = tempfile::tempfile_in(home.path())?;
        writeln!(input, "{notice}").and_then(|()| input.rewind())?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", command]).env("AUMOS_HOME", home.path()).env_remove(SOCKET_VARIABLE);
        shell.current_dir(home.path()).stdin(input).stdout(Stdio::from(std::io::stderr())).process_group(0).spawn()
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
