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
    #[schemars(extend("const" = 1))]
    pub manifest_version: u32,
    /// Also the name of the package's directory.
    #[schemars(pattern(ID), length(max = 100), example = &"cash-discipline")]
    pub id: String,
    /// A claim, unless a catalogue vouches for it.
    #[schemars(pattern(NAME), example = &"your-name")]
    pub publisher: String,
    #[schemars(length(min = 1))]
    pub name: String,
    /// Exact, and never reused for other bytes.
    #[schemars(pattern(VERSION), length(max = 100), example = &"1.0.0")]
    pub version: String,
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub license: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(url)]
    pub homepage: Option<String>,
    pub engines: Engines,
    #[schemars(extend("const" = 1))]
    pub amp_version: u32,
    pub contributes: Contributes,
    pub capabilities: Vec<Capability>,
    pub requires: Requires,
    /// Whether the package's own code opens sockets. It is a claim, and does not bind the session.
    #[serde(default)]
    pub network: Network,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Config>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory: Option<Memory>,
    /// Computations that the host runs for the manager.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub recipes: Vec<Recipe>,
    /// For each recipe id, the globs of the paths whose writes it judges.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub validates: BTreeMap<String, Vec<String>>,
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

    pub fn prompt_path(&self) -> &str {
        self.prompt.as_deref().unwrap_or("PROMPT.md")
    }

    pub fn has(&self, kind: CapabilityKind) -> bool {
        self.capabilities.iter().any(|capability| capability.kind == kind)
    }

    /// Every tool that the manifest entitles a run to.
    pub fn granted_tools(&self) -> BTreeSet<&'static str> {
        let granted = self.capabilities.iter().flat_map(|capability| capability.kind.tools());
        ALWAYS_GRANTED.iter().chain(granted).copied().collect()
    }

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

words!(Vendor { Claude = "claude", Codex = "codex" });

words!(Task { PortfolioReview = "PORTFOLIO_REVIEW", AssetReview = "ASSET_REVIEW", ThesisReview = "THESIS_REVIEW", EventReview = "EVENT_REVIEW" });

/// Five cron fields in a named IANA zone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Schedule {
    #[schemars(length(min = 1))]
    pub cron: String,
    #[schemars(length(min = 1))]
    pub time_zone: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 60))]
    pub label: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Translation {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub managers: Vec<ManagerTranslation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ManagerTranslation {
    #[schemars(length(min = 1))]
    pub id: String,
    #[schemars(length(min = 1))]
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Credential {
    #[schemars(length(min = 1))]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// Whose work the package is derived from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Provenance {
    #[schemars(url)]
    pub source_repo: String,
    #[schemars(pattern(r"^[0-9a-f]{40}$"))]
    pub commit: String,
    #[schemars(length(min = 1))]
    pub license: String,
    #[schemars(length(min = 1))]
    pub license_holder: String,
    /// The path of the notice that travels with the package.
    #[schemars(length(min = 1))]
    pub notice: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Engines {
    /// The range of host versions that the package needs.
    #[schemars(length(min = 1))]
    pub aumos: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Contributes {
    #[schemars(length(min = 1))]
    pub managers: Vec<Manager>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Manager {
    #[schemars(pattern(ID))]
    pub id: String,
    #[schemars(length(min = 1))]
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[schemars(length(min = 1))]
    pub tasks: Vec<Task>,
    #[schemars(length(min = 1))]
    pub asset_classes: Vec<AssetClass>,
    #[schemars(length(min = 1), inner(pattern(r"^[A-Z0-9]{1,12}$")))]
    pub markets: Vec<String>,
}

/// Gateway tools, by name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Requires {
    #[schemars(inner(length(min = 1)))]
    pub skills: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub optional_skills: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "mode", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Network {
    // With braces, so that serde refuses other keys beside the tag.
    Deny {},
    Allowlist {
        #[schemars(length(min = 1), inner(length(min = 1)))]
        hosts: Vec<String>,
    },
}

impl Default for Network {
    fn default() -> Self {
        Self::Deny {}
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    /// The path of a JSON Schema for an instance's configuration.
    #[schemars(length(min = 1))]
    pub schema: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Memory {
    pub persistent: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Recipe {
    #[schemars(pattern(NAME))]
    pub id: String,
    #[schemars(pattern(VERSION))]
    pub version: String,
    /// The path of an .mjs module.
    #[schemars(length(min = 1))]
    pub entrypoint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// Decoration: nothing about installing or running depends on it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Character {
    pub generator: String,
    pub seed: String,
}
