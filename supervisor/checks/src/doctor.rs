//! Finds out whether this machine can run a manager, by really starting things confined.

use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_home::controls::Controls;
use aumos_home::stores::{self, DiskUse};
use aumos_home::{Code, Error, Home, Result, policy};
use aumos_plan::{NetworkLevel, Policy, Profile};
use aumos_run::{Report, Request};
use aumos_runtimes::{login, programs};
use aumos_sandbox::{Enforced, Pool, Program, Protection};
use serde::Serialize;

use crate::confined::{Attempted, Confined};
use crate::{live, recipe_trial};

/// How one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    /// It is there, and it works.
    Ok,
    /// Some runs need it, and others do not.
    Missing,
    /// No run can start.
    Failed,
}

/// One row of an [`Examination`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What was looked at.
    pub check: String,
    /// How it came out.
    pub result: Health,
    /// What was found or, where it is not ok, the cause and the remedy.
    pub detail: String,
}

/// What the doctor found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Examination {
    /// In the order in which they were made. One that rests on a failed check is left out.
    pub checks: Vec<Check>,
    /// The first reason for which no run can start.
    pub failure: Option<Error>,
    logged_in: Vec<Vendor>,
}

/// A machine on which a probe has run confined.
struct Contained<'a> {
    home: &'a Home,
    pool: Pool,
    agent_policy: Policy,
}

/// Examines the machine. It takes the outcome of opening the state directory, since that is the first check.
pub fn examine(home: Result<Home>) -> Examination {
    let mut found = Examination::default();
    let opened = home.and_then(|home| home.open_fund().map(|_| home));
    let Some(home) = found.required("state directory", opened, |home| home.path().display().to_string()) else {
        return found;
    };

    found.required("disk", stores::disk_use(&home), describe_disk);
    for (store, checked) in stores::check_all(&home) {
        found.required(store, checked, String::clone);
    }

    let contained = found.containment(&home);
    if let Some(contained) = &contained
        && found.optional("node", contained.node_starts())
    {
        found.optional("recipes", contained.recipes_run());
    }
    for &vendor in Vendor::ALL {
        found.vendor(&home, contained.as_ref(), vendor);
    }
    found
}

fn describe_disk(disk: &DiskUse) -> String {
    let mebibytes = |bytes: u64| format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20));
    let largest: Vec<_> =
        disk.parts.iter().take(5).map(|(name, bytes)| format!("{name} {}", mebibytes(*bytes))).collect();
    let used = disk.parts.iter().map(|(_, bytes)| bytes).sum();
    format!("{} used ({}), and {} free", mebibytes(used), largest.join(", "), mebibytes(disk.free))
}

impl Examination {
    /// Makes one request to the model of each vendor that is logged in, by a run that `carry_out` is given.
    pub fn ask_models(&mut self, home: &Home, carry_out: &mut dyn FnMut(Request) -> Result<Report>) {
        if self.logged_in.is_empty() {
            let message = "neither claude nor codex is installed and logged in, so there is no model to ask";
            self.required("live", Err(Error::new(Code::LoginMissing, message)), String::clone);
        }
        for vendor in self.logged_in.clone() {
            self.required(&format!("{vendor} live"), live::ask(home, vendor, carry_out), String::clone);
        }
    }

    fn containment<'a>(&mut self, home: &'a Home) -> Option<Contained<'a>> {
        let all_valid = Profile::ALL.into_iter().try_for_each(|profile| policy::load(home, profile).map(drop));
        let agent_policy = all_valid.and_then(|()| policy::load(home, Profile::Agent));
        let agent_policy = self.required("policies", agent_policy, |_| "agent, server and recipe are valid".into());
        let pool = self.required("run accounts", home.pool(), |pool| format!("{} in the pool", pool.size()));
        let contained = Contained { home, pool: pool?, agent_policy: agent_policy? };

        let (_, enforced) = self.required("confined probe", contained.probe(), |(account, enforced)| {
            format!("ran as {account}, under {}", enforced.protections.join(", "))
        })?;
        for protection in enforced.lacking() {
            let remedy = match protection {
                Protection::Cgroup => {
                    "none with memory and pids is delegated, so totals are measured and not capped; the service gets one"
                }
                _ => "this kernel or the policy's maximum ABI lacks it; the threat model says what it adds",
            };
            self.optional(protection.name(), Err(Error::new(Code::Lacking, remedy)));
        }
        self.optional("network broker", contained.broker());
        self.optional("network", closed_by_default(home));
        Some(contained)
    }

    fn vendor(&mut self, home: &Home, contained: Option<&Contained>, vendor: Vendor) {
        let found = match contained {
            Some(contained) => aumos_runtimes::expose(home.site(), &contained.pool, vendor)
                .and_then(|program| contained.starts(vendor.as_str(), &program, &["--version"])),
            None => aumos_runtimes::locate(home.site(), vendor).map(|path| format!("{}, not tried", path.display())),
        };
        if self.optional(vendor.as_str(), found) {
            let login = login::keep_fresh(home, vendor, Duration::ZERO);
            if self.optional(&format!("{vendor} login"), login.map(|()| "found; `doctor --live` tries it".into())) {
                self.logged_in.push(vendor);
            }
        }
    }

    /// Adds a check that every run needs to pass.
    fn required<T>(&mut self, check: &str, found: Result<T>, detail: impl FnOnce(&T) -> String) -> Option<T> {
        let (result, detail) = match &found {
            Ok(found) => (Health::Ok, detail(found)),
            Err(error) => (Health::Failed, error.message.clone()),
        };
        self.checks.push(Check { check: check.into(), result, detail });
        found.map_err(|error| self.failure.get_or_insert(error)).ok()
    }

    /// Adds a check that only some runs need to pass, and says whether it did.
    fn optional(&mut self, check: &str, found: Result<String>) -> bool {
        let (result, detail) = match found {
            Ok(detail) => (Health::Ok, detail),
            Err(error) => (Health::Missing, error.message),
        };
        self.checks.push(Check { check: check.into(), result, detail });
        result == Health::Ok
    }
}

impl Contained<'_> {
    /// Makes one attempt that must work and three that must not. Returns the account's name, and what held it.
    fn probe(&self) -> Result<(String, Enforced)> {
        let confined = Confined::lease(self.home, &self.pool, &self.agent_policy, None)?;
        let (own, operator) = (confined.account.layout().home.to_string_lossy(), nix::unistd::getuid().to_string());
        for (what, attempt, target, must_work) in [
            ("list its own home", "list", &*own, true),
            ("be the operator", "be-user", &operator, false),
            ("list the state directory", "list", &self.home.path().to_string_lossy(), false),
            ("list /tmp", "list", "/tmp", false),
        ] {
            let attempted = confined.probe(attempt, target)?;
            if !matches!((&attempted, must_work), (Attempted::Worked, true) | (Attempted::Refused(_), false)) {
                let message =
                    format!("a confined probe tried to {what} ({attempted}); run `aumos-supervisor policy check`");
                return Err(Error::new(Code::CannotConfine, message));
            }
        }

        confined.account.release()?;
        Ok((confined.account.name().to_owned(), confined.confinement.enforced.clone()))
    }

    fn broker(&self) -> Result<String> {
        let account = self.pool.lease(1, || true)?.remove(0);
        Ok(match aumos_run::network::level(&account, &self.agent_policy.plan(&account.facts([])))? {
            NetworkLevel::Notification => "the keeper answers a run's socket calls".into(),
            _ => "a run gets one proxy port, so only programs that obey HTTPS_PROXY reach the web".into(),
        })
    }

    fn node_starts(&self) -> Result<String> {
        let missing = "recipes, and many hooks and servers, need it; install Node 18 or later, or set AUMOS_NODE";
        let node = programs::node_tools(self.home.site(), &self.pool)?;
        let node = node.ok_or_else(|| Error::new(Code::NodeMissing, missing))?;
        self.starts("command", &node.program, &["-p", "process.version"])
    }

    fn starts(&self, runtime: &str, program: &Program, args: &[&str]) -> Result<String> {
        let confined = Confined::lease(self.home, &self.pool, &self.agent_policy, Some((runtime, Some(program))))?;
        let path = program.path().display();
        let version = confined.ask(program.path(), args)?.map_err(|why| {
            let remedy = "If it needs files elsewhere, grant them in a policy override";
            Error::new(Code::CannotConfine, format!("{path} does not start confined: {why} {remedy}"))
        })?;
        Ok(format!("{} starts confined, from {path}", version.lines().last().unwrap_or_default()))
    }

    fn recipes_run(&self) -> Result<String> {
        let found = recipe_trial::diagnose(self.home, &self.pool)?;
        let because = found.reason.map_or(String::new(), |reason| format!(", because {reason}"));
        Ok(format!("one ran confined on Node {}; batches use {} mode{because}", found.version, found.mode))
    }
}

fn closed_by_default(home: &Home) -> Result<String> {
    let fund = home.open_fund()?;
    match aumos_run::network::left_open(&fund)? {
        Some(warning) => Err(Error::new(Code::Lacking, warning)),
        None => Ok(format!("{} for new instances, and none is open", Controls::defaults(&fund)?.network)),
    }
}
