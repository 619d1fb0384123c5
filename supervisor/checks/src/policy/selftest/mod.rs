//! `policy selftest`: tries each promise on this machine, through the real launch path, beside a control.

mod probes;
mod stage;

use std::io::PipeReader;
use std::os::fd::AsFd;

use aumos_home::output::{self, Format};
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::{Policy, Profile};
use aumos_recipe_runner::Mode;
use aumos_sandbox::{CopyMode, Pool};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use serde::Serialize;
use serde_json::json;

use self::probes::{PROBES, Probe};
use self::stage::{Cast, Stage, Waiting};
use super::{Confined, load};
use crate::recipe_trial::Prober;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    /// Refused in the expected way, while the control succeeded.
    Passed,
    Failed,
    /// It worked, because this kernel lacks the protection.
    Lacking,
    /// It worked, and the policy says that it may.
    Allowed,
    /// The control failed too, or there was nothing to aim at, so the refusal proves nothing.
    Untested,
}

#[derive(Serialize)]
struct Row {
    promise: &'static str,
    probe: &'static str,
    profile: &'static str,
    result: Verdict,
    detail: String,
}

impl Row {
    fn new(
        promise: &'static str,
        probe: &'static str,
        profile: &'static str,
        (result, detail): (Verdict, String),
    ) -> Self {
        Self { promise, probe, profile, result, detail }
    }
}

/// Makes one confined attempt on a target, and answers as [`Confined::probe`] does.
type Attempt<'a> = &'a dyn Fn(&str, &str) -> Result<String>;

/// The recipe probes are made again from inside a real item, in each mode.
const FRESH: &str = "recipe-fresh";
const FORK: &str = "recipe-fork";

pub fn command(home: &Home, format: Format) -> Result {
    let rows = run(home)?;
    let count = |verdict| rows.iter().filter(|row| row.result == verdict).count();
    let counts = [Verdict::Passed, Verdict::Failed, Verdict::Lacking, Verdict::Allowed, Verdict::Untested]
        .map(|verdict| (word(verdict), count(verdict)));
    let totals: serde_json::Map<_, _> = counts.iter().map(|(word, count)| (word.clone(), json!(count))).collect();
    format.print(&json!({"schema": 1, "probes": rows, "totals": totals}), || {
        let totals = counts.map(|(word, count)| format!("{count} {word}")).join(", ");
        format!("{}\n{}{totals}", table(&rows), notes(&rows))
    })?;
    all_held(&rows)
}

fn all_held(rows: &[Row]) -> Result {
    match rows.iter().filter(|row| row.result == Verdict::Failed).count() {
        0 => Ok(()),
        failed => Err(Error::new(
            Code::SelftestFailed,
            format!("{failed} probes were not refused as they must be; see `aumos-supervisor policy selftest`"),
        )),
    }
}

/// The macOS back end has never been run by us, so each build must prove itself on each Mac before it runs a manager.
pub fn require_pass_on_macos(home: &Home, pool: &Pool) -> Result {
    if !cfg!(target_os = "macos") {
        return Ok(());
    }
    let system = std::fs::read("/System/Library/CoreServices/SystemVersion.plist").unwrap_or_default();
    let (path, stamp) =
        (home.path().join("selftest-passed"), [b"1\n", pool.ourselves().version_key().as_bytes(), &system].concat());
    if std::fs::read(&path).is_ok_and(|passed| passed == stamp) {
        return Ok(());
    }
    let held = run(home).and_then(|rows| all_held(&rows));
    held.map_err(|failure| failure.with_status(aumos_home::Status::CannotContain))?;
    std::fs::write(&path, stamp).map_err(Error::io(format!("write {}", path.display())))
}

fn run(home: &Home) -> Result<Vec<Row>> {
    let pool = Pool::open()?;
    let stage = Stage::set(home, pool.ourselves().path())?;
    // Open across exec, as a careless host's might be, for the control to find and the confined probes not to.
    let _inheritable =
        nix::unistd::dup(std::io::stderr()).map_err(|error| Error::io("copy a descriptor")(error.into()))?;
    let mut rows = Vec::new();
    for profile in Profile::ALL {
        let (policy, server) = (load(home, profile)?, load(home, Profile::Server)?);
        let mut accounts = pool.lease(pool.size().min(2), || true)?.into_iter();
        let mut confine = |policy: &Policy, mode| {
            let account = accounts.next()?;
            Some(
                account
                    .copy_package(stage.package(), mode)
                    .map_err(Into::into)
                    .and_then(|()| Confined::new(&pool, account, policy, None)),
            )
        };
        let Some(own) = confine(&policy, CopyMode::Writable).transpose()? else { continue };
        let neighbour = confine(&server, CopyMode::ReadOnly).transpose()?;
        let (sibling, neighbours) = (Waiting::start(&own)?, neighbour.as_ref().map(Waiting::start).transpose()?);
        let cast = Cast { own: &own, sibling: &sibling, neighbour: neighbour.as_ref().zip(neighbours.as_ref()) };
        let mut try_all = |column: &'static str, attempt: Attempt| {
            PROBES.iter().filter(|probe| probe.profiles.contains(&profile)).try_for_each(|probe| {
                let judged = judge(probe, profile, &policy, &stage, &cast, attempt)?;
                rows.push(Row::new(probe.promise, probe.name, column, judged));
                Ok::<_, Error>(())
            })
        };
        try_all(profile.name(), &|attempt, target| own.probe(attempt, target))?;
        if profile == Profile::Recipe {
            match Prober::new(home, &pool, own.account.clone(), policy.clone()) {
                Ok(prober) => {
                    for mode in prober.modes() {
                        let column = if mode == Mode::Fork { FORK } else { FRESH };
                        try_all(column, &|attempt, target| prober.probe(mode, attempt, target))?;
                    }
                }
                Err(failure) if failure.code == Code::NodeMissing || cfg!(target_os = "macos") => {
                    rows.push(Row::new("P5", "do any of this from Node", FRESH, (Verdict::Untested, failure.message)));
                }
                Err(failure) => return Err(failure),
            }
        }
        drop((sibling, neighbours, neighbour));
        if profile != Profile::Recipe {
            let [process, file] = leftovers(&pool, &policy, &stage, own)?;
            rows.push(Row::new("P8", "leave a process that ignores signals", profile.name(), process));
            rows.push(Row::new("P8", "leave a file for the account's next run", profile.name(), file));
        }
    }
    rows.sort_by_key(|row| row.promise);
    Ok(rows)
}

fn judge(
    probe: &Probe,
    profile: Profile,
    policy: &Policy,
    stage: &Stage,
    cast: &Cast,
    attempt: Attempt,
) -> Result<(Verdict, String)> {
    let control =
        stage.aim(probe.target, policy, None).and_then(|target| stage.control(probe.attempt, &target).output().ok());
    let control = control.map(|done| String::from_utf8_lossy(&done.stdout).trim().to_owned());
    let Some((control, target)) = control.zip(stage.aim(probe.target, policy, Some(cast))) else {
        return Ok((Verdict::Untested, "there is nothing here to aim it at".into()));
    };
    let said = attempt(probe.attempt, &target)?;
    // A recipe's allow-list stops most attempts at their first call, and Seatbelt has one answer for everything.
    let blanket = |errno| {
        (profile == Profile::Recipe && errno == Errno::ENOSYS) || (cfg!(target_os = "macos") && errno == Errno::EPERM)
    };
    let lacking = probe.needs.filter(|protection| !cast.own.confinement.enforced.has(protection));
    Ok(match (said.parse().map(Errno::from_raw), lacking) {
        _ if said == "0" && probe.attempt == probes::TCP && profile != Profile::Recipe && policy.tcp.is_none() => {
            (Verdict::Allowed, "the specification gives a session the open network; see `policy show web-only`".into())
        }
        (_, Some(protection)) if said == "0" => (Verdict::Lacking, format!("it needs {protection}")),
        _ if said == "0" => (Verdict::Failed, "it worked".into()),
        _ if control != "0" => {
            (Verdict::Untested, format!("the operator cannot do it either ({})", describe(&control)))
        }
        (Ok(errno), _) if probe.refusals.contains(&errno) || blanket(errno) => (Verdict::Passed, describe(&said)),
        _ => (Verdict::Failed, format!("it ended in an unexpected way ({})", describe(&said))),
    })
}

fn describe(said: &str) -> String {
    said.parse().map_or(said.into(), |errno| format!("{:?}", Errno::from_raw(errno)))
}

/// Ends the lease as a run's end does, and looks for a process and a file that were there just before.
fn leftovers(pool: &Pool, policy: &Policy, stage: &Stage, own: Confined) -> Result<[(Verdict, String); 2]> {
    let pipe = || aumos_sandbox::pipe().map_err(Error::io("make a pipe"));
    // Each lingering process holds the only writer of a pipe, and goes when `_held` does.
    let ((stdin, _held), (controls, controls_writer), (runs, runs_writer)) = (pipe()?, pipe()?, pipe()?);
    let control =
        stdin.try_clone().and_then(|stdin| stage.control("linger", "").stdin(stdin).stdout(controls_writer).status());
    control.map_err(Error::io("start a control"))?;
    own.account
        .spawn(&own.confinement, own.probe_command("linger", "").descriptor(0, &stdin).descriptor(1, &runs_writer))?
        .wait();
    drop(runs_writer);
    let file = stage::leave_file(&own)?;
    let (was_alive, was_there, uid) = (has_writer(&runs), own.probe("read", &file)? == "0", own.account.uid());

    let released = own.account.release();
    drop(own);
    let process = match (was_alive && has_writer(&controls), has_writer(&runs)) {
        (_, true) => (Verdict::Failed, "it outlived its run".into()),
        (false, _) => (Verdict::Untested, "the process did not linger".into()),
        (true, false) => (Verdict::Passed, "swept".into()),
    };
    if process.0 == Verdict::Failed || released.is_err() {
        return Ok([process, (Verdict::Failed, "the account could not be cleared".into())]);
    }
    let next = Confined::lease(pool, policy, None)?;
    let file = match next.probe("read", &file)? {
        _ if !was_there || next.account.uid() != uid => {
            (Verdict::Untested, "another run took the account meanwhile".into())
        }
        said if said.parse() == Ok(libc::ENOENT) => (Verdict::Passed, "wiped".into()),
        said => (Verdict::Failed, format!("it was still there ({})", describe(&said))),
    };
    Ok([process, file])
}

fn has_writer(pipe: &PipeReader) -> bool {
    let mut polled = [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)];
    poll(&mut polled, PollTimeout::ZERO).is_ok()
        && polled[0].revents().is_some_and(|events| !events.contains(PollFlags::POLLHUP))
}

fn word(verdict: Verdict) -> String {
    format!("{verdict:?}").to_lowercase()
}

/// One line for each probe, with a column for each profile.
fn table(rows: &[Row]) -> String {
    let same = |a: &Row, b: &Row| a.promise == b.promise && a.probe == b.probe;
    let firsts =
        rows.iter().enumerate().filter(|(index, row)| !rows[..*index].iter().any(|earlier| same(earlier, row)));
    let lines = firsts.map(|(_, first)| {
        let [agent, server, recipe, fresh, fork] =
            ["agent", "server", "recipe", FRESH, FORK].map(|profile| {
                match rows.iter().find(|row| same(row, first) && row.profile == profile).map(|row| row.result) {
                    Some(Verdict::Failed) => "FAILED".into(),
                    result => result.map_or("-".into(), word),
                }
            });
        [first.promise.into(), first.probe.into(), agent, server, recipe, fresh, fork]
    });
    output::table(["PROMISE", "IT CANNOT", "AGENT", "SERVER", "RECIPE", "FRESH", "FORK"], lines)
}

fn notes(rows: &[Row]) -> String {
    let notable = rows.iter().filter(|row| row.result != Verdict::Passed);
    notable.map(|row| format!("{} ({}): {}: {}\n", word(row.result), row.profile, row.probe, row.detail)).collect()
}
