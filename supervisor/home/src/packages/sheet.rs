//! What a package is, asks for and carries, for the investor's consent. It has no score: the code is never analysed.

use aumos_amp::manifest::{Manifest, Network, Translation};
use aumos_amp::mcp::Server;
use aumos_amp::{Capability, text};
use aumos_fund::PackageRef;
use aumos_package::Package;
use aumos_package::carried::{Carried, Hook};
use aumos_package::catalogue::Notice;
use serde::Serialize;

use super::origin::Origin;
use super::resolve::{Named, check_withdrawals, installed, store};
use super::settings;
use crate::{Error, Home, Result};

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
#[non_exhaustive]
pub struct Sheet {
    /// Which bytes it describes.
    pub package: PackageRef,
    /// Where they came from. In JSON that is part of `package`.
    #[serde(skip)]
    pub origin: Origin,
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
    /// The sheet of a package that need not be installed. `language` defaults to the operator's locale.
    pub fn of_named(home: &Home, named: &Named, language: Option<&str>) -> Result<Self> {
        let resolved = named.stage(home)?;
        Self::for_inspection(home, &resolved, &resolved.origin, language)
    }

    /// The sheet of the copy that `instance` runs.
    pub fn of_installed(home: &Home, instance: &aumos_fund::Instance, language: Option<&str>) -> Result<Self> {
        Self::for_inspection(home, &installed(home, instance)?, &Origin::of(&instance.package)?, language)
    }

    /// What would stop an install is only a notice here: a withdrawn package is just what one wants to look at.
    fn for_inspection(home: &Home, package: &Package, origin: &Origin, language: Option<&str>) -> Result<Self> {
        let mut sheet = Self::new(home, package, origin, language)?;
        let obstacles = [sheet.check(home).err(), store(home)?.check_version(package).err().map(Error::from)];
        let as_notice = |error: Error| Notice { code: error.code.as_str(), message: error.to_string() };
        sheet.notices.extend(obstacles.into_iter().flatten().map(as_notice));
        Ok(sheet)
    }

    pub(super) fn new(home: &Home, package: &Package, origin: &Origin, language: Option<&str>) -> Result<Self> {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| home.site().variable(name).filter(|locale| !locale.is_empty()));
        let locale = locale.and_then(|locale| settings::parse_language(locale).ok());
        let language = language.or(locale.as_deref()).unwrap_or("en");

        let manifest = package.manifest.clone();
        let translation = package.translation(language);
        let translated = translation.as_ref().and_then(|translation| translation.description.clone());
        let publisher = match origin {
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
            package: origin.reference(package),
            origin: origin.clone(),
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
        Ok(())
    }

    /// All that consent is given for, to compare between versions.
    pub(super) fn consented(&self) -> Vec<Row> {
        let asked = self.manifest.capabilities.iter().map(|capability| Row::new("Capability", scope(capability)));
        let whole = [
            self.publisher_row(),
            Row::new("Network", network(&self.manifest)),
            Row::new("Memory", memory(&self.manifest)),
            Row::new("Origin", self.origin.catalogue().unwrap_or(self.origin.label())),
        ];
        asked.chain(self.carries()).chain(whole).collect()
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
        let servers = carried.servers.iter().map(|(name, declared)| format!("{name}: {}", server(declared)));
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
            ("Hooks", carried.hooks.iter().map(hook).collect()),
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

        let mut rows: Vec<Row> = capabilities.into_iter().map(with_reason).collect();
        if rows.is_empty() {
            rows.push(Row::new("Capabilities", "none: it reads its invocation and submits a judgement"));
        }
        rows.extend([Row::new("Memory", memory(&self.manifest)), Row::new("Network", network(&self.manifest))]);
        rows
    }
}

fn with_reason(capability: &Capability) -> Row {
    let idle = if capability.kind.tools().is_empty() { "(reserved: grants nothing) " } else { "" };
    let named = [&capability.sources[..], &capability.connectors[..]].concat();
    let named = if named.is_empty() { String::new() } else { format!("[{}] ", listed(&named)) };
    let reason = capability.reason.as_deref().filter(|reason| !reason.trim().is_empty());
    Row::new(capability.kind.as_str(), format!("{idle}{named}{}", reason.unwrap_or("no reason is given")))
}

fn listed(list: &[impl ToString]) -> String {
    list.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn scope(capability: &Capability) -> String {
    let mut named = [&capability.sources[..], &capability.connectors[..]].concat();
    named.sort();
    if named.is_empty() { capability.kind.to_string() } else { format!("{} [{}]", capability.kind, listed(&named)) }
}

fn server(server: &Server) -> String {
    let (what, passed) = match server {
        Server::Stdio { command, args, env } => (format!("runs {command} {}", args.join(" ")), env),
        Server::Http { url, headers, .. } => (format!("connects to {url}"), headers),
    };
    let passed: Vec<String> = passed.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if passed.is_empty() { what } else { format!("{what}, with {}", listed(&passed)) }
}

fn hook(hook: &Hook) -> String {
    match (&hook.on, &hook.runs) {
        (Some(on), Some(runs)) => format!("{on}: {runs}"),
        _ => format!("declared in {}", hook.file),
    }
}

fn memory(manifest: &Manifest) -> &'static str {
    if manifest.keeps_memory() { "keeps a folder between runs" } else { "keeps nothing between runs" }
}

fn network(manifest: &Manifest) -> String {
    let claim = match &manifest.network {
        Network::Deny {} => "opens no sockets".into(),
        Network::Allowlist { hosts } => format!("reaches only {}", text::clip(&listed(hosts), 400)),
    };
    format!("the session can reach any host; the package claims that its own code {claim}")
}
