//! What a package is, asks for and carries, for the investor's consent. It has no score: the code is never analysed.

use std::collections::BTreeSet;

use aumos_amp::manifest::{Manifest, Network, Translation};
use aumos_amp::{Capability, CapabilityKind, Grants, Scope, text};
use aumos_fund::{Fund, Instance, PackageRef};
use aumos_package::Package;
use aumos_package::carried::Carried;
use aumos_package::catalogue::Notice;
use aumos_plan::Profile;
use serde::Serialize;

use super::install::first_instance;
use super::origin::Origin;
use super::resolve::{Named, check_withdrawals, installed, store};
use super::settings;
use crate::access::Access;
use crate::controls::Controls;
use crate::{Error, Home, Result, policy};

/// One fact for a screen.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// Our word for what sort of fact it is.
    pub kind: &'static str,
    /// The fact. It may hold a package's own text, of any length, and is not yet safe for a terminal.
    pub what: String,
}

impl Row {
    /// A row of `kind`.
    pub fn new(kind: &'static str, what: impl Into<String>) -> Self {
        Self { kind, what: what.into() }
    }
}

/// All that is shown of a package before it is agreed to. As JSON, it is what `inspect --json` prints.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Sheet {
    /// Which bytes it describes.
    pub package: PackageRef,
    /// Where they came from. In JSON that is part of `package`.
    #[serde(skip)]
    pub origin: Origin,
    /// What its runs can see, do and spend.
    pub access: Access,
    /// What the record of each such run holds as `enforced.access`.
    pub access_hash: String,
    publisher: Publisher,
    description: Option<String>,
    capabilities: Vec<WithTools>,
    carries: Carried,
    /// The author's own account of it.
    pub readme: Option<Readme>,
    /// What the investor should know, and what stops nothing.
    pub notices: Vec<Notice>,
    /// Its `aumos.json`.
    pub manifest: Manifest,
    #[serde(skip)]
    translation: Option<Translation>,
}

/// A package's README, in the language that was asked for where it has that.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Readme {
    /// Its path in the package.
    pub path: String,
    /// Its whole text, which is not yet safe for a terminal.
    pub text: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Publisher {
    name: String,
    /// The catalogue that gives the name. Without one, the name is the package's own claim.
    vouched_by: Option<String>,
}

#[derive(Debug, Serialize)]
struct WithTools {
    #[serde(flatten)]
    capability: Capability,
    tools: &'static [&'static str],
}

impl Sheet {
    /// The sheet of a package as it would be installed with no flags. `language` defaults to the operator's locale.
    pub fn of_named(home: &Home, named: &Named, language: Option<&str>) -> Result<Self> {
        let resolved = named.stage(home)?;
        let instance = Instance { schedule: resolved.manifest.schedule.clone(), ..first_instance(&resolved) };
        Self::new(home, &resolved, &instance, Controls::defaults_in(home)?, language)?.for_inspection(home, &resolved)
    }

    /// The sheet of the copy that `instance` runs, under its present settings.
    pub fn of_installed(home: &Home, fund: &Fund, instance: &Instance, language: Option<&str>) -> Result<Self> {
        let package = installed(home, instance)?;
        Self::new(home, &package, instance, Controls::of(fund, instance)?, language)?.for_inspection(home, &package)
    }

    /// What would stop an install is only a notice here: a withdrawn package is just what one wants to look at.
    fn for_inspection(mut self, home: &Home, package: &Package) -> Result<Self> {
        let obstacles = [self.check(home).err(), store(home)?.check_version(package).err().map(Error::from)];
        let as_notice = |error: Error| Notice { code: error.code.as_str(), message: error.to_string() };
        self.notices.extend(obstacles.into_iter().flatten().map(as_notice));
        Ok(self)
    }

    /// `package` is the one that `instance` names.
    pub(super) fn new(
        home: &Home,
        package: &Package,
        instance: &Instance,
        controls: Controls,
        language: Option<&str>,
    ) -> Result<Self> {
        let origin = Origin::of(&instance.package)?;
        let access = Access::of(home, &policy::load(home, Profile::Agent)?, package, instance, controls)?;

        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| home.site().variable(name).filter(|locale| !locale.is_empty()));
        let locale = locale.and_then(|locale| settings::parse_language(locale).ok());
        let language = language.or(locale.as_deref()).unwrap_or("en");

        let manifest = package.manifest.clone();
        let translation = package.translation(language);
        let translated = translation.as_ref().and_then(|translation| translation.description.clone());
        let publisher = match &origin {
            Origin::Downloaded { publisher: Some(name), catalogue, .. } => {
                Publisher { name: name.clone(), vouched_by: Some(catalogue.clone()) }
            }
            _ => Publisher { name: manifest.publisher.clone(), vouched_by: None },
        };
        let with_tools = |asked: &Capability| WithTools { capability: asked.clone(), tools: asked.kind.tools() };
        let notices = package.findings.iter().map(|finding| Notice {
            code: finding.rule.as_str(),
            message: format!("{}: {} {}", finding.file, finding.field, finding.cause),
        });

        Ok(Self {
            package: instance.package.clone(),
            origin,
            access_hash: access.hash()?,
            access,
            publisher,
            description: translated.or_else(|| manifest.description.clone()),
            capabilities: manifest.capabilities.iter().map(with_tools).collect(),
            carries: Carried::of(package)?,
            readme: package.readme(language).map(|(path, text)| Readme { path, text }),
            notices: notices.collect(),
            manifest,
            translation,
        })
    }

    /// Fails if the package may not be installed at all, and otherwise notes what this machine knows of it or lacks.
    pub(super) fn check(&mut self, home: &Home) -> Result {
        self.notices.extend(check_withdrawals(home, &self.package)?);
        self.notices.extend(crate::data::missing(home, &self.manifest));
        self.access.check_accounts()
    }

    /// What the package asks for and carries, to list what differs between two versions.
    pub(super) fn consented(&self) -> Vec<Row> {
        let kinds: BTreeSet<CapabilityKind> = self.manifest.capabilities.iter().map(|asked| asked.kind).collect();
        let asked = kinds.into_iter().map(|kind| match self.access.grants.scope(kind) {
            Some(Scope::Only(names)) if !names.is_empty() => {
                Row::new("Capability", format!("{kind} [{}]", listed(&Vec::from_iter(names))))
            }
            _ => Row::new("Capability", kind.as_str()),
        });
        let whole = [Row::new("Network", network(&self.manifest)), Row::new("Memory", memory(&self.manifest))];
        asked.chain(self.carries()).chain(whole).chain(self.source()).collect()
    }

    /// On whose word the package is taken.
    pub(super) fn source(&self) -> [Row; 2] {
        [self.publisher_row(), Row::new("Origin", self.origin.catalogue().unwrap_or(self.origin.label()))]
    }

    fn publisher_row(&self) -> Row {
        let name = text::clip(&self.publisher.name, 60);
        match &self.publisher.vouched_by {
            Some(catalogue) => Row::new("Publisher", format!("{name}, according to {catalogue}")),
            None => Row::new("Publisher", format!("{name}, by its own claim")),
        }
    }

    /// What the package is, and whose.
    pub fn identity(&self) -> Vec<Row> {
        let manifest = &self.manifest;
        let mut rows = vec![Row::new("Package", format!("{} {} ({})", manifest.id, manifest.version, manifest.name))];
        rows.extend(self.description.iter().map(|description| Row::new("About", description)));
        rows.extend([
            Row::new("Origin", self.origin.to_string()),
            self.publisher_row(),
            Row::new("Digest", &self.package.digest),
            Row::new("Licence", manifest.license.as_deref().unwrap_or("none stated")),
        ]);
        if let Some(from) = &manifest.provenance {
            let terms = format!("{}, {}; see {}", from.license, from.license_holder, from.notice);
            rows.push(Row::new("Derived from", format!("{} at {} ({terms})", from.source_repo, from.commit)));
        }
        rows.extend(manifest.homepage.iter().map(|homepage| Row::new("Homepage", homepage)));
        rows.push(Row::new("Runs on", listed(&manifest.runtimes)));

        for manager in &manifest.contributes.managers {
            let [tasks, classes, markets] =
                [listed(&manager.tasks), listed(&manager.asset_classes), listed(&manager.markets)];
            rows.push(Row::new("Managers", format!("{}: {tasks}; {classes} on {markets}", manager.id)));
            let translated = self.translation.iter().flat_map(|ours| &ours.managers).find(|ours| ours.id == manager.id);
            let about = translated.map(|ours| &ours.description).or(manager.description.as_ref());
            rows.extend(about.map(|about| Row::new("Managers", format!("  {about}"))));
        }
        rows.extend(manifest.schedule.iter().map(|entry| Row::new("Suggests", settings::describe_schedule(entry))));
        rows
    }

    /// What it brings into a run beside its prompt.
    pub fn carries(&self) -> Vec<Row> {
        let (manifest, carried) = (&self.manifest, &self.carries);
        let servers = self.access.servers.iter().map(|(name, server)| format!("{name}: {server}"));
        let credentials = manifest.credentials.iter().map(|credential| match &credential.description {
            Some(about) => format!("{}: {about}", credential.name),
            None => credential.name.clone(),
        });
        let recipes = manifest.recipes.iter().map(|recipe| format!("{}: {}", recipe.id, recipe.entrypoint));
        let validates = manifest.validates.iter().map(|(recipe, globs)| format!("{}, by {recipe}", listed(globs)));
        let links = carried.links.iter().map(|(link, target)| format!("{link} -> {target}"));

        let kinds: [(&str, Vec<String>); 10] = [
            ("Skills", carried.skills.clone()),
            ("Subagents", carried.subagents.clone()),
            ("Servers", servers.collect()),
            ("Credentials", credentials.collect()),
            ("Hooks", carried.hooks.iter().map(ToString::to_string).collect()),
            ("Executables", carried.executables.clone()),
            ("Recipes", recipes.collect()),
            ("Validates", validates.collect()),
            ("CLI settings", carried.cli_settings.clone()),
            ("Symlinks", links.collect()),
        ];
        kinds.into_iter().flat_map(|(kind, all)| all.into_iter().map(move |what| Row::new(kind, what))).collect()
    }

    /// Each capability with its author's reason. Repeats of a kind stay together, so that a screen cuts them short as
    /// one and they cannot crowd another kind out.
    pub fn asks(&self) -> Vec<Row> {
        let mut capabilities: Vec<&Capability> = self.manifest.capabilities.iter().collect();
        capabilities.sort_by_key(|capability| capability.kind);

        let mut rows: Vec<Row> =
            capabilities.into_iter().map(|capability| with_reason(capability, &self.access.grants)).collect();
        if rows.is_empty() {
            rows.push(Row::new("Capabilities", "none beyond what every manager gets"));
        }
        rows.push(Row::new("Network", network(&self.manifest)));
        rows
    }
}

fn with_reason(capability: &Capability, grants: &Grants) -> Row {
    let idle = if capability.kind.tools().is_empty() { "(reserved: grants nothing) " } else { "" };
    let named = names_in(capability, grants).map(|names| format!("[{names}] ")).unwrap_or_default();
    let reason = capability.reason.as_deref().filter(|reason| !reason.trim().is_empty());
    Row::new(capability.kind.as_str(), format!("{idle}{named}{}", reason.unwrap_or("no reason is given")))
}

fn listed(list: &[impl ToString]) -> String {
    list.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

/// The sources or logins that an entry names, unless they bound nothing: its kind takes none, or another entry has any.
fn names_in(capability: &Capability, grants: &Grants) -> Option<String> {
    let Scope::Only(_) = grants.scope(capability.kind)? else { return None };
    Some(listed(&[&capability.sources[..], &capability.connectors[..]].concat())).filter(|names| !names.is_empty())
}

fn memory(manifest: &Manifest) -> &'static str {
    if manifest.keeps_memory() { "keeps a folder between runs" } else { "keeps no folder between runs" }
}

fn network(manifest: &Manifest) -> String {
    let claim = match &manifest.network {
        Network::Deny {} => "opens no sockets".into(),
        Network::Allowlist { hosts } => format!("reaches only {}", text::clip(&listed(hosts), 400)),
    };
    format!("the package claims that its own code {claim}, which binds nothing")
}
