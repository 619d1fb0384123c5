//! `doctor`: finds out whether this machine can run a manager by really starting things confined.

use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_home::output::{self, Format};
use aumos_home::policy;
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::{Policy, Profile};
use aumos_runtimes::programs;
use aumos_sandbox::{Pool, Program};
use serde::Serialize;
use serde_json::json;

use crate::policy::Confined;
use crate::recipe_trial;

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Health {
    Ok,
    /// Some runs need it, and others do not.
    Missing,
    /// No run can start.
    Failed,
}

#[derive(Serialize)]
struct Check {
    check: String,
    result: Health,
    /// Where it is not ok, the cause and the remedy.
    detail: String,
}

#[derive(Default)]
struct Doctor {
    checks: Vec<Check>,
    first_failure: Option<Error>,
}

pub fn command(format: Format) -> Result {
    let mut doctor = Doctor::default();
    doctor.examine();
    let Doctor { checks, first_failure } = doctor;
    format.print(&json!({"schema": 1, "ok": first_failure.is_none(), "checks": checks}), || {
        let word = |result| match result {
            Health::Ok => "ok",
            Health::Missing => "missing",
            Health::Failed => "FAILED",
        };
        output::table(
            ["CHECK", "RESULT", "DETAIL"],
            checks.iter().map(|check| [check.check.clone(), word(check.result).into(), check.detail.clone()]),
        )
    })?;
    first_failure.map_or(Ok(()), Err)
}

impl Doctor {
    fn examine(&mut self) -> Option<()> {
        let opened = aumos_home::process::home().and_then(|home| home.open_fund().map(|_| home));
        let home = self.required("state directory", opened, |home| home.path().display().to_string())?;
        let policies = Profile::ALL.into_iter().map(|profile| policy::load(&home, profile)).collect::<Result<Vec<_>>>();
        let policies = self.required("policies", policies, |_| "agent, server and recipe are valid".into());
        let pool = self
            .required("run accounts", Pool::open().map_err(Into::into), |pool| format!("{} in the pool", pool.size()));
        let contained = pool
            .zip(policies.map(|mut policies| policies.remove(0)))
            .filter(|(pool, policy)| self.confinement(&home, pool, policy).is_some());

        if let Some((pool, policy)) = &contained {
            let missing = || {
                Error::new(
                    Code::NodeMissing,
                    "recipes, and many hooks and servers, need it; install Node 18 or later, or set AUMOS_NODE",
                )
            };
            let node = programs::node_tools(home.site(), pool).and_then(|node| node.ok_or_else(missing));
            if self.optional(
                "node",
                node.and_then(|node| starts(pool, policy, "command", &node.program, &["-p", "process.version"])),
            ) {
                self.optional("recipes", recipes_run(&home, pool));
            }
        }
        for vendor in Vendor::ALL.iter().copied() {
            let found = match &contained {
                Some((pool, policy)) => aumos_runtimes::expose(home.site(), pool, vendor)
                    .and_then(|program| starts(pool, policy, vendor.as_str(), &program, &["--version"])),
                None => {
                    aumos_runtimes::locate(home.site(), vendor).map(|path| format!("{}, not tried", path.display()))
                }
            };
            if self.optional(vendor.as_str(), found) {
                let login = aumos_runtimes::login::lasting(&home, vendor, Duration::ZERO);
                self.optional(
                    &format!("{vendor} login"),
                    login.map(|_| "found, and not tried against the vendor".into()),
                );
            }
        }
        Some(())
    }

    fn confinement(&mut self, home: &Home, pool: &Pool, policy: &Policy) -> Option<()> {
        let probed = Confined::lease(pool, policy, None).and_then(|confined| {
            let (own, operator) = (confined.account.layout().home.to_string_lossy(), nix::unistd::getuid().to_string());
            for (what, attempt, target, works) in [
                ("list its own home", "list", &*own, true),
                ("be the operator", "be-user", &operator, false),
                ("list the state directory", "list", &home.path().to_string_lossy(), false),
                ("list /tmp", "list", "/tmp", false),
            ] {
                let said = confined.probe(attempt, target)?;
                if said.parse::<i32>().map(|errno| errno == 0) != Ok(works) {
                    let message = format!(
                        "a confined probe tried to {what}, and answered {said:?}; run `aumos-supervisor policy check`"
                    );
                    return Err(Error::new(Code::CannotConfine, message));
                }
            }
            confined.account.release()?;
            Ok((confined.account.name().to_owned(), confined.confinement.enforced.clone()))
        });
        let (_, enforced) = self.required("confined probe", probed, |(account, enforced)| {
            format!("ran as {account}, under {}", enforced.protections.join(", "))
        })?;
        for lacking in enforced.unavailable {
            let remedy = match lacking.as_str() {
                "cgroup" => {
                    "none with memory and pids is delegated, so totals are measured and not capped; the service gets one"
                }
                _ => "this kernel or the policy's maximum ABI lacks it; the threat model says what it adds",
            };
            self.optional(&lacking, Err(Error::new(Code::Lacking, remedy)));
        }
        Some(())
    }

    fn required<T>(&mut self, check: &str, found: Result<T>, detail: impl FnOnce(&T) -> String) -> Option<T> {
        let (result, detail) = found
            .as_ref()
            .map_or_else(|failure| (Health::Failed, failure.message.clone()), |found| (Health::Ok, detail(found)));
        self.checks.push(Check { check: check.into(), result, detail });
        found.map_err(|failure| self.first_failure.get_or_insert(failure)).ok()
    }

    fn optional(&mut self, check: &str, found: Result<String>) -> bool {
        let (result, detail) =
            found.map_or_else(|failure| (Health::Missing, failure.message), |detail| (Health::Ok, detail));
        self.checks.push(Check { check: check.into(), result, detail });
        result == Health::Ok
    }
}

fn starts(pool: &Pool, policy: &Policy, runtime: &str, program: &Program, args: &[&str]) -> Result<String> {
    let path = program.path().display();
    match Confined::lease(pool, policy, Some((runtime, Some(program))))?.ask(program.path(), args)? {
        Ok(version) => Ok(format!("{} starts confined, from {path}", version.lines().last().unwrap_or_default())),
        Err(why) => Err(Error::new(
            Code::CannotConfine,
            format!(
                "{path} does not start confined: {why} If it needs files elsewhere, grant them in a policy override"
            ),
        )),
    }
}

fn recipes_run(home: &Home, pool: &Pool) -> Result<String> {
    let found = recipe_trial::diagnose(home, pool, pool.lease(1, || true)?.remove(0))?;
    let because = found.reason.map_or(String::new(), |reason| format!(", because {reason}"));
    Ok(format!("one ran confined on Node {}; batches use {} mode{because}", found.version, found.mode))
}
