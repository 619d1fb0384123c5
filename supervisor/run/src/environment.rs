//! Furnishes a leased account and resolves its policy: the programs on its PATH, the site's certificates, and the plan.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use aumos_home::{Code, Error, Home, Result, Site};
use aumos_plan::{Facts, Place, Plan, Policy, Variable};
use aumos_runtimes::programs;
use aumos_sandbox::{Account, CopyMode, Layout, Pool, Program, open_to_all};

/// The programs of a run, found once for all of its accounts.
pub struct Prepared {
    ourselves: Program,
    node: Option<programs::NodeTools>,
    site: Site,
    as_of: String,
}

/// A certificate file that run accounts cannot reach, and where its copy goes.
type Copy = (PathBuf, PathBuf);

impl Prepared {
    /// Finds Node and makes it reachable. `as_of` is the instant that the run's environment names.
    pub fn new(operator: &Home, pool: &Pool, as_of: String) -> Result<Self> {
        let site = operator.site().clone();
        Ok(Self { ourselves: pool.ourselves().clone(), node: programs::node_tools(&site, pool)?, site, as_of })
    }

    /// The plan for a process in `layout`, changing nothing. `policy explain` shows this very plan.
    pub fn plan(
        &self,
        policy: &Policy,
        layout: &Layout,
        account: &str,
        runtime: Option<(&str, Option<&Program>)>,
    ) -> Plan {
        plan_from(policy, &self.facts(policy, layout, account, runtime).0)
    }

    /// Puts into `account` what the plan expects to find there, and returns the plan.
    pub fn furnish(
        &self,
        policy: &Policy,
        account: &Account,
        runtime: Option<(&str, Option<&Program>)>,
    ) -> Result<Plan> {
        let layout = account.layout();
        let nodes = self.node.iter().flat_map(|node| &node.names).map(|(name, file)| (*name, file.as_path()));
        for (name, target) in nodes.chain([("aumos-supervisor", self.ourselves.path())]) {
            account.link(&layout.run.join("bin").join(name), target)?;
        }
        let (facts, copies) = self.facts(policy, layout, account.name(), runtime);
        for (from, to) in copies {
            let content = fs::read(&from).map_err(Error::io(format!("read {}", from.display())))?;
            account.write(&to, without_keys(&content).as_bytes(), CopyMode::ReadOnly)?;
        }

        let plan = plan_from(policy, &facts);
        aumos_preload::furnish(account, &plan)?;
        Ok(plan)
    }

    fn facts(
        &self,
        policy: &Policy,
        layout: &Layout,
        account: &str,
        runtime: Option<(&str, Option<&Program>)>,
    ) -> (Facts, Vec<Copy>) {
        let mut facts = layout.facts(account);
        facts.add(Place::AsOf, &self.as_of).runtime = runtime.map(|(name, _)| name.into());
        let programs = [
            Some(&self.ourselves),
            self.node.as_ref().map(|node| &node.program),
            runtime.and_then(|(_, program)| program),
        ];
        programs.into_iter().flatten().for_each(|program| program.grant_in(&mut facts));
        if let Some(file) = self.node.as_ref().and_then(|node| node.openssl_config.as_ref()) {
            facts.add(Place::NodeOpenssl, file);
        }
        for name in policy.passed_variables() {
            facts.operator_environment.extend(self.site.variable(name).map(|value| (name.into(), value.into())));
        }
        let mut copies = Vec::new();
        for name in policy.passed_paths() {
            let Some(path) = self.site.path_in(name).and_then(|path| fs::canonicalize(path).ok()) else { continue };
            let reachable = if open_to_all(&path) {
                facts.add(Place::CaFiles, &path);
                path
            } else {
                let copy = layout.run.join("certificates").join(name);
                copies.extend(files_of(&path, &copy));
                copy
            };
            facts.operator_environment.insert(name.into(), reachable.to_string_lossy().into());
        }
        (facts, copies)
    }
}

/// Of a folder, only the certificates under the hashed names that TLS libraries look for, since keys may lie beside them.
fn files_of(path: &Path, copy: &Path) -> Vec<Copy> {
    let Ok(entries) = fs::read_dir(path) else { return vec![(path.into(), copy.into())] };
    let is_hashed = |file: &Path| file.extension().is_some_and(|number| number.to_string_lossy().parse::<u8>().is_ok());
    let entries = entries.flatten().filter(|entry| is_hashed(&entry.path()) && entry.path().is_file());
    entries.map(|entry| (entry.path(), copy.join(entry.file_name()))).collect()
}

/// A site's own CA often lies in one file with its private key. Of any file that could hold one, in PEM or in binary,
/// only the certificates and revocation lists are left.
pub(crate) fn without_keys(file: &[u8]) -> String {
    let pem = String::from_utf8_lossy(file);
    if str::from_utf8(file).is_ok() && !pem.contains("PRIVATE KEY") {
        return pem.into();
    }
    let blocks = pem.split("-----BEGIN ").skip(1).filter_map(|block| {
        let (label, rest) = block.split_once("-----")?;
        let (body, _) = rest.split_once("-----END ")?;
        let is_public = label.ends_with("CERTIFICATE") || label == "X509 CRL";
        is_public.then(|| format!("-----BEGIN {label}-----{body}-----END {label}-----\n"))
    });
    blocks.collect()
}

fn plan_from(policy: &Policy, facts: &Facts) -> Plan {
    let mut plan = policy.plan(facts);
    aumos_preload::settle(&mut plan);
    plan
}

/// The variables of `--pass-env`, with their values.
pub(crate) fn passed(site: &Site, names: &[String]) -> Result<BTreeMap<String, String>> {
    let refuse = |name: &str, why: &str| Error::new(Code::BadUsage, format!("--pass-env {name}: {why}"));
    let value = |name: &String| match name.split_once('=') {
        Some((name, _)) => Err(refuse(name, "give the name alone, and export its value")),
        None if name.starts_with("AUMOS_MANAGER_CREDENTIAL_") => {
            Err(refuse(name, "a package's credential is never the agent's"))
        }
        None => site.variable(name).map(String::from).ok_or_else(|| refuse(name, "it is not set, or is not UTF-8")),
    };
    names.iter().map(|name| Ok((name.clone(), value(name)?))).collect()
}

pub(crate) fn pass_into(plan: &mut Plan, passed: &BTreeMap<String, String>) {
    for (name, value) in passed {
        plan.environment.insert(name.clone(), Variable { value: value.clone(), why: "--pass-env".into() });
    }
}

/// The values in a run's environment that are secrets by the look of their names, and a proxy's password.
pub fn secrets_in(plan: &Plan) -> Vec<String> {
    let secret = |(name, set): (&String, &Variable)| {
        let name = name.to_ascii_uppercase();
        if name.ends_with("_PROXY") {
            let user = set.value.rsplit_once('@')?.0;
            return Some(user.split_once("://").map_or(user, |(_, user)| user).split_once(':')?.1.to_owned());
        }
        // By whole words: masking the number in MAX_OUTPUT_TOKENS would corrupt every amount that equals it.
        name.split('_')
            .any(|word| ["KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD"].contains(&word))
            .then(|| set.value.clone())
    };
    plan.environment.iter().filter_map(secret).collect()
}

pub(crate) fn values(plan: &Plan) -> BTreeMap<String, String> {
    plan.environment.iter().map(|(name, set)| (name.clone(), set.value.clone())).collect()
}
