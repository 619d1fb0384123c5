//! `policy explain`: the plan that a run would get, made by the code that makes a run's, and what follows from it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use aumos_amp::{text, time};
use aumos_home::output::Format;
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::{Access, Plan, Profile};
use aumos_run::{Prepared, secrets_in};
use aumos_runtimes::Runtime;
use aumos_sandbox::{Layout, Pool, open_to_all};
use serde::Serialize;
use serde_json::json;

#[derive(clap::Args)]
pub struct Args {
    /// The installed manager
    instance: String,
    /// Which of the run's processes
    #[arg(long, value_parser = super::profile(), default_value = "agent")]
    profile: Profile,
    /// Say only whether it may read PATH, and why
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    /// Say only whether it may write PATH, and why
    #[arg(long, value_name = "PATH")]
    write: Vec<PathBuf>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Answer {
    path: String,
    access: Access,
    allowed: bool,
    why: String,
}

impl Args {
    pub fn run(self, home: &Home) -> Result {
        let instance = home.open_fund()?.instance(&self.instance)?;
        let (pool, policy) = (Pool::open()?, super::load(home, self.profile)?);
        let (account, layout) = pool.example();
        let runtime = Runtime::of(&instance, &[])?;
        let program = match runtime {
            Runtime::Vendor(vendor) if aumos_runtimes::locate(home.site(), vendor).is_ok() => {
                Some(aumos_runtimes::expose(home.site(), &pool, vendor)?)
            }
            _ => None,
        };
        let mut plan = match self.profile {
            Profile::Recipe => {
                let mut facts = layout.facts(account);
                aumos_runtimes::programs::node(home.site(), &pool)?.inspect(|node| node.grant_in(&mut facts));
                policy.plan(&facts)
            }
            profile => {
                let runtime = (profile == Profile::Agent).then_some((runtime.name().as_str(), program.as_ref()));
                Prepared::new(&pool, time::format(time::now()))?.plan(&policy, &layout, account, runtime)
            }
        };
        let mask = aumos_vault::Mask::default().with(secrets_in(&plan));
        plan.environment.values_mut().for_each(|set| set.value = mask.text(&set.value).into());

        let asked = self
            .read
            .iter()
            .map(|path| (path, Access::Read))
            .chain(self.write.iter().map(|path| (path, Access::Write)));
        let answers = asked.map(|(path, access)| answer(&plan, &layout, path, access)).collect::<Result<Vec<_>>>()?;
        if !answers.is_empty() {
            let sentence = |Answer { path, access, allowed, why }: &Answer| {
                text::line(&format!(
                    "{}: it may{} {access} {path}. {why}",
                    if *allowed { "yes" } else { "no" },
                    if *allowed { "" } else { " not" }
                ))
            };
            return self.format.print(&answers, || answers.iter().map(sentence).collect::<Vec<_>>().join("\n"));
        }
        let tools = if self.profile == Profile::Agent {
            aumos_home::packages::load(home, &instance)?.manifest.granted_tools()
        } else {
            Default::default()
        };
        let whole = json!({"instance": instance.name, "profile": self.profile, "account": account, "tools": tools, "plan": plan});
        self.format.print(&whole, || {
            let tools = if tools.is_empty() { "none".into() } else { Vec::from_iter(tools.iter().copied()).join(", ") };
            format!(
                "The {} of {} runs as a leased account, here {account}, under policy {}.\n\nGateway tools\n  {tools}\n{}",
                self.profile.name(), instance.name, plan.policy_hash, describe(&plan)
            )
        })
    }
}

/// Both the policy and the file's own modes must allow it.
fn answer(plan: &Plan, layout: &Layout, asked: &Path, access: Access) -> Result<Answer> {
    let path = resolve(
        &std::path::absolute(asked)
            .map_err(|error| Error::new(Code::BadUsage, format!("{}: {error}", asked.display())))?,
    );
    let existing = path.ancestors().find(|step| step.exists()).unwrap_or(&path);
    let modes_allow = path.starts_with(&layout.root)
        || (open_to_all(existing)
            && (access == Access::Read || existing.metadata().is_ok_and(|found| found.mode() & 0o002 != 0)));
    let (allowed, why) = match plan.grant_for(&path, access, resolve) {
        None => (false, format!("No grant of {access} covers it, and what is not granted is refused.")),
        Some(grant) if modes_allow => (true, format!("It is within {}: {}", grant.path, grant.why)),
        Some(grant) => {
            (false, format!("The policy grants {}, but the file's modes close it to a run account.", grant.path))
        }
    };
    Ok(Answer { path: path.to_string_lossy().into(), access, allowed, why })
}

/// Follows links as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, step| {
        if step == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(step);
        }
        // These mean whichever process asks, so they are not followed to ours.
        if so_far.starts_with("/proc/self") { so_far } else { so_far.canonicalize().unwrap_or(so_far) }
    })
}

fn describe(plan: &Plan) -> String {
    let mut out = String::new();
    let mut section = |title: &str, entries: Vec<(&str, String)>| {
        let mut by_reason: BTreeMap<&str, Vec<String>> = BTreeMap::new();
        entries.into_iter().for_each(|(why, what)| by_reason.entry(why).or_default().push(what));
        let _ = writeln!(out, "\n{title}{}", if by_reason.is_empty() { "\n  none" } else { "" });
        for (why, entries) in by_reason {
            let _ = writeln!(out, "  {}", text::line(why));
            out.extend(entries.iter().map(|what| format!("    {}\n", text::line(what))));
        }
    };
    let list = |words: &mut dyn Iterator<Item = String>| words.collect::<Vec<_>>().join(", ");
    let grants = plan.grants.iter().map(|grant| {
        (&*grant.why, format!("{} ({})", grant.path, list(&mut grant.access.iter().map(Access::to_string))))
    });
    section("Paths; all others are refused", grants.collect());
    section(
        "Environment",
        plan.environment.iter().map(|(name, set)| (&*set.why, format!("{name}={}", set.value))).collect(),
    );
    if let Some(tcp) = &plan.tcp {
        section(
            "TCP ports; all others are refused",
            vec![(&tcp.why, list(&mut tcp.connect.iter().map(u16::to_string)))],
        );
    }
    let calls = plan.syscalls.values().map(|rule| {
        let when: String = rule.when.iter().map(|condition| format!(", where {condition}")).collect();
        (&*rule.why, format!("{}: {}{when}", rule.answer, Vec::from_iter(rule.calls.iter().cloned()).join(" ")))
    });
    section("System calls; all others get ENOSYS", calls.collect());
    let limits = plan.limits.named().into_iter().filter_map(|(name, limit)| Some(format!("{name} {}", limit?)));
    let _ = writeln!(out, "\nLimits\n  {}", list(&mut limits.into_iter()));
    let _ = writeln!(
        out,
        "\nLandlock ABI\n  at least {}, at most {}",
        plan.landlock.minimum_abi, plan.landlock.maximum_abi
    );
    out
}
