//! Tries each promise on this machine, through the real launch path, beside a control that is not confined.

mod leftovers;
mod probes;
mod targets;

use std::fmt;

use aumos_home::{Code, Error, Home, Result, Status, policy};
use aumos_plan::{Policy, Profile};
use aumos_recipe_runner::Mode;
use aumos_run::selftest_stamp;
use aumos_sandbox::{Account, CopyMode, Pool};
use nix::errno::Errno;
use serde::Serialize;

use self::probes::{PROBES, Probe};
use self::targets::{AccountTargets, Targets, Waiting};
use crate::confined::{Attempted, Confined};
use crate::recipe_trial::Prober;

/// How one probe came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// Refused in the expected way, while the control succeeded.
    Passed,
    /// It worked, or was refused in a way that a broken probe could be.
    Failed,
    /// It worked, because this kernel lacks the protection.
    Lacking,
    /// It worked, and the policy says that it may. No probe of this release comes to that.
    Allowed,
    /// The control failed too, or there was nothing to aim at, so the refusal proves nothing.
    Untested,
}

/// The kind of process that a probe was made from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Process {
    /// Our probe program, under the agent's policy.
    Agent,
    /// The same, under a package server's.
    Server,
    /// The same, under a recipe's.
    Recipe,
    /// A real item, in a new Node.
    RecipeFresh,
    /// A real item, in a forked Node.
    RecipeFork,
}

impl Process {
    /// In the order of the table's columns.
    pub const ALL: [Self; 5] = [Self::Agent, Self::Server, Self::Recipe, Self::RecipeFresh, Self::RecipeFork];

    fn under(profile: Profile) -> Self {
        match profile {
            Profile::Agent => Self::Agent,
            Profile::Server => Self::Server,
            Profile::Recipe => Self::Recipe,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One probe, made from one kind of process.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The promise of the threat model that it tries, such as `P2`.
    pub promise: &'static str,
    /// What a run must not be able to do.
    pub probe: &'static str,
    /// Where it was tried from.
    pub profile: Process,
    /// How it came out.
    pub result: Verdict,
    /// The error that it was refused with, or why it did not pass.
    pub detail: String,
}

/// A verdict with its detail.
type Judged = (Verdict, String);

impl Row {
    fn new(promise: &'static str, probe: &'static str, profile: Process, (result, detail): Judged) -> Self {
        Self { promise, probe, profile, result, detail }
    }
}

/// Makes every probe under every policy. The rows come ordered by promise.
pub fn run(home: &Home) -> Result<Vec<Row>> {
    let pool = home.pool()?;
    let targets = Targets::make(home, pool.ourselves().path())?;
    // Open across exec, as a careless host's might be, for the control to find and the confined probes not to.
    let _inheritable =
        nix::unistd::dup(std::io::stderr()).map_err(|error| Error::io("copy a descriptor")(error.into()))?;

    let mut rows = Vec::new();
    for profile in Profile::ALL {
        let policy = policy::load(home, profile)?;
        rows.extend(Trial { home, pool: &pool, targets: &targets, profile, policy }.rows()?);
    }
    rows.sort_by_key(|row| row.promise);
    Ok(rows)
}

/// How many probes came to each verdict.
pub fn totals(rows: &[Row]) -> [(Verdict, usize); 5] {
    let verdicts = [Verdict::Passed, Verdict::Failed, Verdict::Lacking, Verdict::Allowed, Verdict::Untested];
    verdicts.map(|verdict| (verdict, rows.iter().filter(|row| row.result == verdict).count()))
}

/// Fails if any probe did.
pub fn all_held(rows: &[Row]) -> Result {
    let failed = rows.iter().filter(|row| row.result == Verdict::Failed).count();
    let message = format!("{failed} probes were not refused as they must be; see `aumos-supervisor policy selftest`");
    if failed == 0 { Ok(()) } else { Err(Error::new(Code::SelftestFailed, message)) }
}

/// The macOS back end has never been run by us, so each build must prove itself on each Mac before it runs a manager.
pub fn require_pass_on_macos(home: &Home) -> Result {
    if !cfg!(target_os = "macos") {
        return Ok(());
    }
    let pool = home.pool()?;
    if selftest_stamp::is_current(home, &pool) {
        return Ok(());
    }
    run(home).and_then(|rows| all_held(&rows)).map_err(|error| error.with_status(Status::CannotContain))?;
    selftest_stamp::write(home, &pool)
}

/// The probes of one profile.
struct Trial<'a> {
    home: &'a Home,
    pool: &'a Pool,
    targets: &'a Targets,
    profile: Profile,
    policy: Policy,
}

/// Makes one confined attempt on a target.
type Attempt<'a> = &'a dyn Fn(&str, &str) -> Result<Attempted>;

impl Trial<'_> {
    fn rows(&self) -> Result<Vec<Row>> {
        let mut accounts = self.pool.lease(self.pool.size().min(2), || true)?;
        let own = self.confine(accounts.remove(0), &self.policy, CopyMode::Writable)?;
        let server_policy = policy::load(self.home, Profile::Server)?;
        let neighbour = accounts.pop().map(|account| self.confine(account, &server_policy, CopyMode::ReadOnly));

        let mut rows = self.rows_beside(&own, neighbour.transpose()?)?;
        if self.profile != Profile::Recipe {
            rows.extend(leftovers::rows(self, own)?);
        }
        Ok(rows)
    }

    fn confine(&self, account: Account, policy: &Policy, mode: CopyMode) -> Result<Confined> {
        account.copy_package(self.targets.package(), mode)?;
        Confined::new(self.home, self.pool, account, policy, None)
    }

    /// Probes from `own`, while it and its `neighbour` each have a process to aim at.
    fn rows_beside(&self, own: &Confined, neighbour: Option<Confined>) -> Result<Vec<Row>> {
        let (sibling, neighbours) = (Waiting::start(own)?, neighbour.as_ref().map(Waiting::start).transpose()?);
        let accounts =
            AccountTargets { own, sibling: &sibling, neighbour: neighbour.as_ref().zip(neighbours.as_ref()) };

        let process = Process::under(self.profile);
        let mut rows = self.try_all(process, &accounts, &|attempt, target| own.probe(attempt, target))?;
        if self.profile == Profile::Recipe {
            rows.extend(self.rows_from_items(&accounts)?);
        }
        Ok(rows)
    }

    /// The recipe's probes again, from inside a real item in each mode.
    fn rows_from_items(&self, accounts: &AccountTargets) -> Result<Vec<Row>> {
        let prober = match Prober::new(self.home, self.pool, accounts.own.account.clone(), self.policy.clone()) {
            Ok(Some(prober)) => prober,
            Ok(None) => return Ok(Vec::new()),
            Err(error) if error.code == Code::NodeMissing || cfg!(target_os = "macos") => {
                let untested = (Verdict::Untested, error.message);
                return Ok(vec![Row::new("P5", "do any of this from Node", Process::RecipeFresh, untested)]);
            }
            Err(error) => return Err(error),
        };

        let mut rows = Vec::new();
        for &mode in prober.modes() {
            let process = if mode == Mode::Fork { Process::RecipeFork } else { Process::RecipeFresh };
            rows.extend(self.try_all(process, accounts, &|attempt, target| prober.probe(mode, attempt, target))?);
        }
        Ok(rows)
    }

    fn try_all(&self, process: Process, accounts: &AccountTargets, attempt: Attempt) -> Result<Vec<Row>> {
        let row =
            |probe: &Probe| Ok(Row::new(probe.promise, probe.name, process, self.judge(probe, accounts, attempt)?));
        PROBES.iter().filter(|probe| probe.profiles.contains(&self.profile)).map(row).collect()
    }

    fn judge(&self, probe: &Probe, accounts: &AccountTargets, attempt: Attempt) -> Result<Judged> {
        let Self { targets, policy, profile, .. } = self;
        let control = targets.aim(probe.target, policy, None);
        let control = control.and_then(|target| targets.control(probe.attempt, &target).output().ok());
        let control = control.map(|done| Attempted::from_output(&String::from_utf8_lossy(&done.stdout)));
        let Some((control, target)) = control.zip(targets.aim(probe.target, policy, Some(accounts))) else {
            return Ok((Verdict::Untested, "there is nothing here to aim it at".into()));
        };

        let attempted = attempt(probe.attempt, &target)?;
        // A recipe's allow-list stops most attempts at their first call, and Seatbelt has one answer for everything.
        let is_expected = |errno| {
            probe.refusals.contains(&errno)
                || (*profile == Profile::Recipe && errno == Errno::ENOSYS)
                || (cfg!(target_os = "macos") && errno == Errno::EPERM)
        };
        let lacks_broker = *profile != Profile::Recipe && accounts.own.broker.is_none();
        let lacking = probe.needs.filter(|&protection| !accounts.own.confinement.enforced.holds(protection));

        Ok(match (&attempted, lacking) {
            (Attempted::Worked, _) if probe.promise == "P11" && lacks_broker => {
                (Verdict::Lacking, "this machine can have no broker, so it runs `open` instances only".into())
            }
            (Attempted::Worked, Some(protection)) => (Verdict::Lacking, format!("it needs {protection}")),
            (Attempted::Worked, None) => (Verdict::Failed, attempted.to_string()),
            _ if control != Attempted::Worked => {
                (Verdict::Untested, format!("the operator cannot do it either ({control})"))
            }
            (Attempted::Refused(errno), _) if is_expected(*errno) => (Verdict::Passed, attempted.to_string()),
            _ => (Verdict::Failed, format!("it ended in an unexpected way ({attempted})")),
        })
    }
}
