//! The consent screen: what a package is, asks for and carries. It gives no score, because its code is never analysed.

use std::fmt::Write as _;

use aumos_amp::manifest::{Manifest, Network, Translation};
use aumos_amp::mcp::Server;
use aumos_amp::{Capability, text};
use aumos_package::Package;
use aumos_package::carried::{Carried, Hook};
use aumos_package::catalogue::Notice;
use serde_json::{Value, json};

use super::origin::Origin;
use super::settings;
use crate::Result;

/// So that a package cannot push its permissions off the screen. `--json` has everything.
const MAX_CHARACTERS: usize = 600;
const MAX_ROWS_OF_A_KIND: usize = 40;

pub type Rows = Vec<(&'static str, String)>;

pub struct Sheet<'a> {
    package: &'a Package,
    origin: &'a Origin,
    carried: Carried,
    readme: Option<(String, String)>,
    translation: Option<Translation>,
    pub notices: Vec<Notice>,
}

impl<'a> Sheet<'a> {
    /// `language` defaults to the terminal's.
    pub fn new(package: &'a Package, origin: &'a Origin, language: Option<&str>) -> Result<Self> {
        let locale = ["LC_ALL", "LC_MESSAGES", "LANG"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|locale| !locale.is_empty()));
        let locale = locale.and_then(|locale| settings::language(&locale).ok());
        let language = language.or(locale.as_deref()).unwrap_or("en");
        let notices = package.findings.iter().map(|finding| Notice {
            code: finding.rule.as_str(),
            message: format!("{}: {} {}", finding.file, finding.field, finding.cause),
        });
        let (readme, translation) = (package.readme(language), package.translation(language));
        Ok(Self { package, origin, carried: Carried::of(package)?, readme, translation, notices: notices.collect() })
    }

    pub fn to_json(&self) -> Value {
        let manifest = &self.package.manifest;
        let (publisher, vouched_by) = self.publisher();
        let capability = |capability: &Capability| {
            let mut shown = json!(capability);
            shown["tools"] = json!(capability.kind.tools());
            shown
        };
        json!({
            "package": self.origin.reference(self.package),
            "publisher": { "name": publisher, "vouchedBy": vouched_by },
            "description": self.description(),
            "capabilities": manifest.capabilities.iter().map(capability).collect::<Vec<_>>(),
            "carries": self.carried,
            "readme": self.readme.as_ref().map(|(path, text)| json!({ "path": path, "text": text })),
            "notices": self.notices,
            "manifest": manifest,
        })
    }

    /// The README comes first and behind a rule, so that it can pose as no line of ours and the facts stay in sight.
    pub fn to_text(&self) -> String {
        let mut screen = String::new();
        if let Some((path, readme)) = &self.readme {
            let _ = writeln!(screen, "{}, in its author's words:", text::line(path));
            for line in text::block(readme).lines() {
                let _ = writeln!(screen, "{}", format!("  | {line}").trim_end());
            }
            screen.push('\n');
        }
        let (mut carries, asks) = (self.carries(), self.asks());
        for label in ["Skills", "Servers", "Credentials", "Hooks", "Executables"] {
            if !carries.iter().any(|(shown, _)| *shown == label) {
                carries.push((label, "none".into()));
            }
        }
        screen += &layout(&self.identity());
        screen += &format!("\nIt carries (none of this has been examined):\n{}", layout(&carries));
        screen +=
            &format!("\nIt may use (no manager can trade, and every order needs your approval):\n{}", layout(&asks));
        if !self.notices.is_empty() {
            screen +=
                &format!("\n{}", layout(&self.notices.iter().map(|notice| ("Note", notice.message.clone())).collect()));
        }
        screen
    }

    /// All that consent is given for, to compare between versions.
    pub fn consented(&self) -> Rows {
        let manifest = &self.package.manifest;
        let asked = manifest.capabilities.iter().map(|capability| ("Capability", scope(capability)));
        let mut rows: Rows = asked.chain(self.carries()).collect();
        rows.extend([
            ("Publisher", self.publisher_line()),
            ("Network", network(manifest)),
            ("Memory", memory(manifest)),
        ]);
        rows.push(("Origin", self.origin.catalogue().unwrap_or(self.origin.label()).into()));
        rows
    }

    fn description(&self) -> Option<&String> {
        self.translation.as_ref().and_then(|ours| ours.description.as_ref()).or(self
            .package
            .manifest
            .description
            .as_ref())
    }

    /// The publisher, and the catalogue that vouches for the name.
    fn publisher(&self) -> (&str, Option<&str>) {
        match self.origin {
            Origin::Downloaded { publisher: Some(publisher), catalogue, .. } => (publisher, Some(catalogue)),
            _ => (&self.package.manifest.publisher, None),
        }
    }

    fn publisher_line(&self) -> String {
        match self.publisher() {
            (name, Some(catalogue)) => format!("{}, according to {catalogue}", clip(name, 60)),
            (name, None) => format!("{}, by its own claim", clip(name, 60)),
        }
    }

    fn identity(&self) -> Rows {
        let manifest = &self.package.manifest;
        let mut rows = vec![("Package", format!("{} {} ({})", manifest.id, manifest.version, manifest.name))];
        rows.extend(self.description().map(|description| ("About", description.clone())));
        rows.extend([
            ("Origin", self.origin.to_string()),
            ("Publisher", self.publisher_line()),
            ("Digest", self.package.digest.clone()),
            ("Licence", manifest.license.clone().unwrap_or_else(|| "none stated".into())),
        ]);
        rows.extend(manifest.provenance.iter().map(|from| {
            (
                "Derived from",
                format!(
                    "{} at {} ({}, {}; see {})",
                    from.source_repo, from.commit, from.license, from.license_holder, from.notice
                ),
            )
        }));
        rows.extend(manifest.homepage.clone().map(|homepage| ("Homepage", homepage)));
        rows.push(("Runs on", words(&manifest.runtimes)));
        for manager in &manifest.contributes.managers {
            let (tasks, classes) = (words(&manager.tasks), words(&manager.asset_classes));
            rows.push(("Managers", format!("{}: {tasks}; {classes} on {}", manager.id, words(&manager.markets))));
            let translated = self.translation.iter().flat_map(|ours| &ours.managers).find(|ours| ours.id == manager.id);
            let about = translated.map(|ours| &ours.description).or(manager.description.as_ref());
            rows.extend(about.map(|about| ("Managers", format!("  {about}"))));
        }
        rows.extend(manifest.schedule.iter().map(|entry| ("Suggests", settings::describe_schedule(entry))));
        rows
    }

    fn carries(&self) -> Rows {
        let (manifest, carried) = (&self.package.manifest, &self.carried);
        let mut rows = Rows::new();
        let mut add = |label, values: Vec<String>| rows.extend(values.into_iter().map(|value| (label, value)));
        let described = |name: &str, about: &Option<String>| {
            about.as_ref().map_or_else(|| name.to_owned(), |about| format!("{name}: {about}"))
        };
        add("Skills", carried.skills.clone());
        add("Subagents", carried.subagents.clone());
        add(
            "Servers",
            carried.servers.iter().map(|(name, declared)| format!("{name}: {}", server(declared))).collect(),
        );
        add("Credentials", manifest.credentials.iter().map(|key| described(&key.name, &key.description)).collect());
        add("Hooks", carried.hooks.iter().map(hook).collect());
        add("Executables", carried.executables.clone());
        add("Recipes", manifest.recipes.iter().map(|recipe| format!("{}: {}", recipe.id, recipe.entrypoint)).collect());
        add(
            "Validates",
            manifest.validates.iter().map(|(recipe, globs)| format!("{}, by {recipe}", words(globs))).collect(),
        );
        add("CLI settings", carried.cli_settings.clone());
        add("Symlinks", carried.links.iter().map(|(link, target)| format!("{link} -> {target}")).collect());
        rows
    }

    /// Repeats of a kind stay together, so that they are cut short as one and cannot crowd another kind out.
    fn asks(&self) -> Rows {
        let manifest = &self.package.manifest;
        let mut rows = Rows::new();
        let mut capabilities: Vec<&Capability> = manifest.capabilities.iter().collect();
        capabilities.sort_by_key(|capability| capability.kind);
        for capability in capabilities {
            let kind = capability.kind;
            let idle = if kind.tools().is_empty() { "(reserved: grants nothing) " } else { "" };
            let reason =
                capability.reason.as_deref().filter(|reason| !reason.trim().is_empty()).unwrap_or("no reason is given");
            let named = [&capability.sources[..], &capability.connectors[..]].concat();
            let named = if named.is_empty() { String::new() } else { format!("[{}] ", words(&named)) };
            rows.push((kind.as_str(), format!("{idle}{named}{reason}")));
        }
        rows.extend(
            rows.is_empty().then(|| ("Capabilities", "none: it reads its invocation and submits a judgement".into())),
        );
        rows.extend([("Memory", memory(manifest)), ("Network", network(manifest))]);
        rows
    }
}

/// Lines `rows` up, naming each run of one label once.
pub fn layout(rows: &Rows) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0).max(12);
    let mut lines = String::new();
    for group in rows.chunk_by(|a, b| a.0 == b.0) {
        for (index, (label, value)) in group.iter().take(MAX_ROWS_OF_A_KIND).enumerate() {
            let _ =
                writeln!(lines, "  {:width$}  {}", if index == 0 { label } else { "" }, clip(value, MAX_CHARACTERS));
        }
        if let Some(more @ 1..) = group.len().checked_sub(MAX_ROWS_OF_A_KIND) {
            let _ = writeln!(lines, "  {:width$}  and {more} more, which --json lists", "");
        }
    }
    lines
}

/// One harmless line. Runs of spaces are folded, since they could wrap text into the place of a label.
pub fn clip(value: &str, most: usize) -> String {
    let indent = if value.starts_with("  ") { "  " } else { "" };
    let folded = text::line(&value.split_whitespace().collect::<Vec<_>>().join(" "));
    match folded.char_indices().nth(most) {
        Some((end, _)) => format!("{indent}{}…", &folded[..end]),
        None => format!("{indent}{folded}"),
    }
}

fn words(list: &[impl ToString]) -> String {
    list.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

fn scope(capability: &Capability) -> String {
    let mut named = [&capability.sources[..], &capability.connectors[..]].concat();
    named.sort();
    if named.is_empty() { capability.kind.to_string() } else { format!("{} [{}]", capability.kind, words(&named)) }
}

fn server(server: &Server) -> String {
    let (what, passed) = match server {
        Server::Stdio { command, args, env } => (format!("runs {command} {}", args.join(" ")), env),
        Server::Http { url, headers, .. } => (format!("connects to {url}"), headers),
    };
    let passed: Vec<String> = passed.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if passed.is_empty() { what } else { format!("{what}, with {}", words(&passed)) }
}

fn hook(hook: &Hook) -> String {
    match (&hook.on, &hook.runs) {
        (Some(on), Some(runs)) => format!("{on}: {runs}"),
        _ => format!("declared in {}", hook.file),
    }
}

fn memory(manifest: &Manifest) -> String {
    if manifest.keeps_memory() { "keeps a folder between runs" } else { "keeps nothing between runs" }.into()
}

fn network(manifest: &Manifest) -> String {
    let claim = match &manifest.network {
        Network::Deny {} => "opens no sockets".into(),
        Network::Allowlist { hosts } => format!("reaches only {}", clip(&words(hosts), 400)),
    };
    format!("the session can reach any host; the package claims that its own code {claim}")
}
