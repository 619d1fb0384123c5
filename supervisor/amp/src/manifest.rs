//! `aumos.json`. Unknown keys at the top are stripped, so that an old host reads a new package. The objects inside are
//! strict, because a misspelt key there would be a permission that means nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::{self, Issue};
use crate::word::words;
use crate::{ALWAYS_GRANTED, AssetClass, Capability, CapabilityKind, engines, path};

/// The manifest's name, at the root of a package.
pub const FILE: &str = "aumos.json";

const ID: &str = r"^[a-z0-9][a-z0-9-]*(?:/[a-z0-9][a-z0-9-]*)?$";
const NAME: &str = r"^[a-z0-9][a-z0-9-]*$";
const VERSION: &str = r"^(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)(?:-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?$";

/// The published schema. [`Manifest::from_value`] also takes a lone `schedule` object and drops a bad `character`.
pub fn manifest_schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(schema::of::<Manifest>);
    &SCHEMA
}

/// What a manager package is, and all that it may ask of the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "manager-package-manifest")]
pub struct Manifest {
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    pub manifest_version: u32,
    /// Also the name of the package's directory.
    #[schemars(pattern(ID), length(max = 100), example = &"cash-discipline")]
    pub id: String,
    /// A claim, unless a catalogue vouches for it.
    #[schemars(pattern(NAME), example = &"your-name")]
    pub publisher: String,
    /// What people see.
    #[schemars(length(min = 1))]
    pub name: String,
    /// Exact, and never reused for other bytes.
    #[schemars(pattern(VERSION), length(max = 100), example = &"1.0.0")]
    pub version: String,
    /// What it does, in a sentence or two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The path of the document that an investor reads before installing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub readme: Option<String>,
    /// The path of the opening prompt. PROMPT.md if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1))]
    pub prompt: Option<String>,
    /// When the package asks to be run. The investor decides.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(min = 1, max = 8))]
    pub schedule: Vec<Schedule>,
    /// Descriptions in other languages, by tag, such as ko or pt-BR.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("propertyNames" = { "pattern": "^[a-z]{2}(-[A-Z]{2})?$" }))]
    pub translations: BTreeMap<String, Translation>,
    /// The agent CLIs that the files are written for.
    #[serde(default = "every_vendor")]
    #[schemars(length(min = 1))]
    pub runtimes: Vec<Vendor>,
    /// Keys that the investor supplies for the package's own MCP servers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub credentials: Vec<Credential>,
    /// The terms that it is offered under.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    /// Whose work it is derived from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// Where to read more.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(url)]
    pub homepage: Option<String>,
    /// The hosts that it runs on.
    pub engines: Engines,
    /// The version of the protocol that it speaks.
    #[schemars(extend("const" = 1))]
    pub amp_version: u32,
    /// The managers in it.
    pub contributes: Contributes,
    /// Every permission that it asks for.
    pub capabilities: Vec<Capability>,
    /// The gateway tools that it calls, by name.
    pub requires: Requires,
    /// Whether the package's own code opens sockets. It is a claim, and does not bind the session.
    #[serde(default)]
    pub network: Network,
    /// What the investor can set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Config>,
    /// What it keeps between runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Computations that the host runs for the manager.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recipes: Vec<Recipe>,
    /// For each recipe id, the globs of the paths whose writes it judges.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub validates: BTreeMap<String, Vec<String>>,
    /// Decoration: nothing about installing or running depends on it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub character: Option<Character>,
}

impl Manifest {
    /// Checks a manifest in full, and reports all its faults at once.
    pub fn from_value(value: &Value) -> Result<Self, Vec<Issue>> {
        for key in ["manifestVersion", "ampVersion"] {
            if let Some(newer) = value[key].as_u64().filter(|version| *version > 1) {
                return Err(vec![Issue::new(
                    key,
                    format!("is {newer}, and this build reads 1; upgrade aumos-supervisor"),
                )]);
            }
        }
        let manifest: Self = schema::read(manifest_schema(), &relax(value.clone()))?;
        let issues = manifest.faults_beyond_the_schema();
        if issues.is_empty() { Ok(manifest) } else { Err(issues) }
    }

    /// Reads a manifest that has passed [`Self::from_value`] before. It compiles no schema, so a run starts sooner.
    pub fn from_checked(value: Value) -> Result<Self, Vec<Issue>> {
        schema::read_unchecked(relax(value))
    }

    fn faults_beyond_the_schema(&self) -> Vec<Issue> {
        let mut issues = Vec::new();
        if let Err(error) = semver::Version::parse(&self.version) {
            issues.push(Issue::new("version", format!("{:?} is not an exact semver version: {error}", self.version)));
        }
        if let Err(error) = engines::allows(&self.engines.aumos, &engines::COMPATIBILITY) {
            issues.push(Issue::new("engines.aumos", error));
        }
        for (field, declared) in self.declared_paths() {
            issues.extend(path::inside(declared).err().map(|error| Issue::new(field, error)));
        }
        let mut once_each = |list: &str, key: &str, names: Vec<&String>| {
            let mut seen = BTreeSet::new();
            for (index, name) in names.into_iter().enumerate().filter(|(_, name)| !seen.insert(*name)) {
                issues.push(Issue::new(format!("{list}[{index}].{key}"), format!("{name:?} is declared twice")));
            }
        };
        once_each("contributes.managers", "id", self.contributes.managers.iter().map(|manager| &manager.id).collect());
        once_each("recipes", "id", self.recipes.iter().map(|recipe| &recipe.id).collect());
        once_each("credentials", "name", self.credentials.iter().map(|credential| &credential.name).collect());
        issues
    }

    /// Each path that the manifest names, after the field that names it.
    pub fn declared_paths(&self) -> Vec<(String, &str)> {
        let documents = [
            ("prompt", Some(self.prompt_path())),
            ("readme", self.readme.as_deref()),
            ("config.schema", self.config.as_ref().map(|config| config.schema.as_str())),
            ("provenance.notice", self.provenance.as_ref().map(|provenance| provenance.notice.as_str())),
        ];
        let documents = documents.into_iter().filter_map(|(field, path)| Some((field.to_owned(), path?)));
        let recipes = self.recipes.iter().enumerate();
        let recipes =
            recipes.map(|(index, recipe)| (format!("recipes[{index}].entrypoint"), recipe.entrypoint.as_str()));
        documents.chain(recipes).collect()
    }

    /// The path of the opening prompt, declared or not.
    pub fn prompt_path(&self) -> &str {
        self.prompt.as_deref().unwrap_or("PROMPT.md")
    }

    /// Whether it asks for a capability of this kind.
    pub fn has(&self, kind: CapabilityKind) -> bool {
        self.capabilities.iter().any(|capability| capability.kind == kind)
    }

    /// Every tool that the manifest entitles a run to.
    pub fn granted_tools(&self) -> BTreeSet<&'static str> {
        let granted = self.capabilities.iter().flat_map(|capability| capability.kind.tools());
        ALWAYS_GRANTED.iter().chain(granted).copied().collect()
    }

    /// The manager that it contributes under `id`.
    pub fn manager(&self, id: &str) -> Option<&Manager> {
        self.contributes.managers.iter().find(|manager| manager.id == id)
    }

    /// Whether the manager's folder outlives a run.
    pub fn keeps_memory(&self) -> bool {
        self.memory.as_ref().is_some_and(|memory| memory.persistent)
    }

    /// The variable in which a package's server finds the credential `name`.
    pub fn credential_variable(&self, name: &str) -> String {
        format!("AUMOS_MANAGER_CREDENTIAL_{}__{name}", self.id).to_ascii_uppercase().replace('-', "_")
    }
}

/// Takes the specification's lone `schedule` object as a list of one, and drops a `character` that is malformed.
fn relax(mut manifest: Value) -> Value {
    if let Some(schedule) = manifest.get_mut("schedule").filter(|schedule| schedule.is_object()) {
        *schedule = Value::Array(vec![schedule.take()]);
    }
    if let Some(keys) = manifest.as_object_mut() {
        keys.retain(|key, value| key != "character" || (value.is_object() && Character::deserialize(&*value).is_ok()));
    }
    manifest
}

/// Whether `text` has the form of a package id: `name`, or `scope/name`.
pub fn is_id(text: &str) -> bool {
    let plain = |c: u8| c.is_ascii_lowercase() || c.is_ascii_digit();
    let word = |word: &str| word.bytes().next().is_some_and(plain) && word.bytes().all(|c| plain(c) || c == b'-');
    text.splitn(2, '/').all(word)
}

/// Whether `tag` is one that translations are filed under: `ko`, or `pt-BR`.
pub fn is_locale(tag: &str) -> bool {
    matches!(tag.as_bytes(), [b'a'..=b'z', b'a'..=b'z'] | [b'a'..=b'z', b'a'..=b'z', b'-', b'A'..=b'Z', b'A'..=b'Z'])
}

fn every_vendor() -> Vec<Vendor> {
    Vendor::ALL.to_vec()
}

words! {
    /// An agent CLI that a package can be written for.
    Vendor {
        /// Anthropic's Claude Code.
        Claude = "claude",
        /// OpenAI's Codex.
        Codex = "codex",
    }
}

words! {
    /// The kind of review that a manager is asked for.
    Task {
        /// Of the whole book.
        PortfolioReview = "PORTFOLIO_REVIEW",
        /// Of one asset, held or not.
        AssetReview = "ASSET_REVIEW",
        /// Of whether the theses still hold.
        ThesisReview = "THESIS_REVIEW",
        /// Of something that has happened.
        EventReview = "EVENT_REVIEW",
    }
}

/// Five cron fields in a named IANA zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Schedule {
    /// Minute, hour, day, month and weekday.
    #[schemars(length(min = 1))]
    pub cron: String,
    /// Such as Asia/Seoul.
    #[schemars(length(min = 1))]
    pub time_zone: String,
    /// What people see.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 60))]
    pub label: Option<String>,
}

/// A package's descriptions in one language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Translation {
    /// Of the package.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// Of each of its managers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub managers: Vec<ManagerTranslation>,
}

/// One manager's description in another language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ManagerTranslation {
    /// The id of a manager that the package contributes.
    #[schemars(length(min = 1))]
    pub id: String,
    /// In place of that manager's own.
    #[schemars(length(min = 1))]
    pub description: String,
}

/// A key for one of the package's own MCP servers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Credential {
    /// Part of the name of the variable in which the server finds it.
    #[schemars(length(min = 1))]
    pub name: String,
    /// Tells the investor what it is for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// Whose work the package is derived from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Provenance {
    /// The repository of the original.
    #[schemars(url)]
    pub source_repo: String,
    /// The commit that was taken.
    #[schemars(pattern(r"^[0-9a-f]{40}$"))]
    pub commit: String,
    /// The original's terms.
    #[schemars(length(min = 1))]
    pub license: String,
    /// Who holds the rights to it.
    #[schemars(length(min = 1))]
    pub license_holder: String,
    /// The path of the notice that travels with the package.
    #[schemars(length(min = 1))]
    pub notice: String,
}

/// The hosts that a package runs on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Engines {
    /// The range of host versions that the package needs.
    #[schemars(length(min = 1))]
    pub aumos: String,
}

/// What installing a package offers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Contributes {
    /// An instance runs one of them.
    #[schemars(length(min = 1))]
    pub managers: Vec<Manager>,
}

/// One way of judging a portfolio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Manager {
    /// Unique in the package.
    #[schemars(pattern(ID))]
    pub id: String,
    /// What people see.
    #[schemars(length(min = 1))]
    pub name: String,
    /// How it judges, in a sentence or two.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The reviews that it accepts. The first is the default.
    #[schemars(length(min = 1))]
    pub tasks: Vec<Task>,
    /// The classes that it judges.
    #[schemars(length(min = 1))]
    pub asset_classes: Vec<AssetClass>,
    /// The venues that it judges, as MICs.
    #[schemars(length(min = 1), inner(pattern(r"^[A-Z0-9]{1,12}$")))]
    pub markets: Vec<String>,
}

/// Gateway tools, by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Requires {
    /// Those that it cannot work without.
    #[schemars(inner(length(min = 1)))]
    pub skills: Vec<String>,
    /// Those that it uses where they are served.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub optional_skills: Vec<String>,
}

/// What a package says of the sockets that its own code opens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "mode", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Network {
    // With braces, so that serde refuses other keys beside the tag.
    /// It opens none.
    Deny {},
    /// It reaches only some hosts.
    Allowlist {
        /// Their names.
        #[schemars(length(min = 1), inner(length(min = 1)))]
        hosts: Vec<String>,
    },
}

impl Default for Network {
    fn default() -> Self {
        Self::Deny {}
    }
}

/// What the investor can set for an instance.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// The path of a JSON Schema for an instance's configuration.
    #[schemars(length(min = 1))]
    pub schema: String,
}

/// What a manager keeps between runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Memory {
    /// Whether its folder and its memory outlive a run.
    pub persistent: bool,
}

/// A program that the host runs for the manager, once for each item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Recipe {
    /// What task_start and validates call it.
    #[schemars(pattern(NAME))]
    pub id: String,
    /// Handed to it with each request.
    #[schemars(pattern(VERSION))]
    pub version: String,
    /// The path of an .mjs module.
    #[schemars(length(min = 1))]
    pub entrypoint: String,
    /// What it computes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// Decoration: nothing about installing or running depends on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Character {
    /// What draws the manager's face.
    pub generator: String,
    /// The same seed gives the same face.
    pub seed: String,
}
