//! The rules that a package must meet. `lint` reports every finding; installing stops at those that would break a run.

mod declarations;
mod files;

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::word::words;
use crate::{Issue, Manifest, json, manifest, text};

/// The most that is read of a JSON document or a README.
pub const MAX_DOCUMENT_BYTES: u64 = 1 << 20;
/// The most that is read of a prompt.
pub const MAX_PROMPT_BYTES: u64 = 16 << 20;

/// A package's files, however they are kept. Paths are spelled as by [`crate::path::inside`].
pub trait Files {
    /// Every file and link.
    fn paths(&self) -> impl Iterator<Item = &str>;
    /// Whether `path` is a file, reached through no link.
    fn is_plain_file(&self, path: &str) -> bool;
    /// Whether `path` leads to a file.
    fn has_file(&self, path: &str) -> bool;
    /// The file's bytes, or why they cannot be had.
    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>, String>;
}

words! {
    /// What must be true of a package. The gravest come first.
    Rule {
        /// The folder holds only what a package may, within the limits.
        PackageFiles = "package-files",
        /// There is an `aumos.json`.
        ManifestPresent = "manifest-present",
        /// It fits the schema.
        ManifestValid = "manifest-valid",
        /// Its `engines.aumos` admits this host.
        EngineRange = "engine-range",
        /// It does not ask to trade.
        NoExecutionCapability = "no-execution-capability",
        /// Its capabilities grant each tool that it requires.
        RequiredSkillIsGranted = "required-skill-is-granted",
        /// The opening prompt is there, and is not empty.
        PromptPresent = "prompt-present",
        /// Each path that it names leads to a file of the package.
        DeclaredPathResolves = "declared-path-resolves",
        /// The config schema is a JSON Schema.
        ConfigSchemaIsValid = "config-schema-is-valid",
        /// `.mcp.json` can be read.
        McpConfigIsReadable = "mcp-config-is-readable",
        /// Each credential makes a variable's name of its own.
        CredentialIsNameable = "credential-is-nameable",
        /// Each glob of `validates` can match a path.
        ValidatesGlob = "validates-glob",
        /// The folder is named for the package's id.
        DirectoryMatchesId = "directory-matches-id",
        /// The prompt waits for no text to be filled in.
        PromptHasNoPlaceholder = "prompt-has-no-placeholder",
        /// Translations are filed under tags such as `ko` or `pt-BR`.
        TranslationLocaleTag = "translation-locale-tag",
        /// A translated README is named with such a tag.
        TranslatedReadmeLocale = "translated-readme-locale",
        /// A translated README is a real document.
        TranslationIsADocument = "translation-is-a-document",
        /// A translation is of a manager that the package has.
        TranslationNamesAManager = "translation-names-an-manager",
        /// A derived package carries its source's notice.
        NoticeTravelsWithTheDerivative = "notice-travels-with-the-derivative",
        /// Each runtime that it lists has the files that it reads.
        RuntimeFilesArePresent = "runtime-files-are-present",
        /// `plugin.json` agrees with the manifest.
        PluginMatchesManifest = "plugin-matches-manifest",
        /// Each schedule has a time that comes, in a known zone.
        ScheduleIsValid = "schedule-is-valid",
        /// Each recipe's entrypoint is a plain `.mjs` file of the package.
        InvalidRecipeEntrypoint = "invalid-recipe-entrypoint",
        /// No recipe's id can mean two programs.
        AmbiguousRecipe = "ambiguous-recipe",
        /// No unknown key looks like a known one.
        MisspeltKey = "misspelt-key",
        /// Each key of `validates` is a recipe's id.
        ValidatesNamesARecipe = "validates-names-a-recipe",
        /// Each capability serves a tool.
        CapabilityGrantsNothing = "capability-grants-nothing",
        /// The `character` is well formed.
        Character = "character",
    }
}

words! {
    /// How much a finding matters.
    Severity {
        /// It fails `lint`.
        Error = "error",
        /// It fails only `lint --strict`.
        Warning = "warning",
    }
}

impl Rule {
    /// Whether a package that breaks it cannot be installed.
    pub fn blocks_install(self) -> bool {
        self <= Self::ValidatesGlob
    }

    /// How much it matters that this rule is broken.
    pub fn severity(self) -> Severity {
        if self < Self::MisspeltKey { Severity::Error } else { Severity::Warning }
    }
}

/// One broken rule, and where.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The rule that is broken.
    pub rule: Rule,
    /// That of the rule.
    pub severity: Severity,
    /// Its path in the package.
    pub file: String,
    /// 1 where the fault is the whole file's.
    pub line: usize,
    /// The JSON member at fault, or empty.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub field: String,
    /// What is wrong.
    pub cause: String,
    /// What the author can do about it.
    pub remedy: String,
}

impl Finding {
    /// A fault of a whole file.
    pub fn new(rule: Rule, file: &str, cause: impl fmt::Display, remedy: impl fmt::Display) -> Self {
        let (cause, remedy) = (cause.to_string(), remedy.to_string());
        Self { rule, severity: rule.severity(), file: file.into(), line: 1, field: String::new(), cause, remedy }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rule, severity, file, line, field, cause, remedy } = self;
        let colon = if field.is_empty() { "" } else { ": " };
        f.write_str(&text::line(&format!("{file}:{line}: {severity}: {field}{colon}{cause}; {remedy} [{rule}]")))
    }
}

/// All that linting learnt of a package.
#[derive(Debug)]
pub struct Report {
    /// Present if `aumos.json` is valid, whatever else is wrong.
    pub manifest: Option<Manifest>,
    /// Empty for a clean package.
    pub findings: Vec<Finding>,
}

/// Applies every rule. They read the manifest as plain JSON, so that one fault in it does not hide the others.
pub fn check(files: &impl Files, directory_name: Option<&str>) -> Report {
    let mut linter = Linter { files, texts: BTreeMap::new(), findings: Vec::new() };
    if !files.has_file(manifest::FILE) {
        let remedy = "name the directory that holds it, or start a package with `aumos-supervisor new NAME`";
        linter.report(Rule::ManifestPresent, manifest::FILE, "", "there is no such file", remedy);
    }
    let raw = linter.document(Rule::ManifestPresent, manifest::FILE);
    let manifest = raw.as_ref().and_then(|raw| {
        linter.declarations(raw, directory_name);
        linter.files(raw);
        let read = Manifest::from_value(raw);
        read.map_err(|issues| linter.report_issues(Rule::ManifestValid, manifest::FILE, issues)).ok()
    });
    linter.mcp_config();
    let mut findings = linter.findings;
    findings.sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    Report { manifest, findings }
}

struct Linter<'a, F> {
    files: &'a F,
    /// The JSON documents read so far, to find lines in.
    texts: BTreeMap<String, String>,
    findings: Vec<Finding>,
}

impl<F: Files> Linter<'_, F> {
    fn report(&mut self, rule: Rule, file: &str, field: &str, cause: impl fmt::Display, remedy: impl fmt::Display) {
        // Finding a line reads the document again, so a hostile one must not be able to ask for it without end.
        const MAX_PER_RULE: usize = 100;
        if self.findings.iter().filter(|finding| finding.rule == rule).count() < MAX_PER_RULE {
            let line = self.texts.get(file).map_or(1, |text| json::line_of(text, field));
            self.findings.push(Finding { line, field: field.into(), ..Finding::new(rule, file, cause, remedy) });
        }
    }

    fn in_manifest(&mut self, rule: Rule, field: &str, cause: impl fmt::Display, remedy: impl fmt::Display) {
        self.report(rule, manifest::FILE, field, cause, remedy);
    }

    /// Our messages give the remedy after their last semicolon, where they have one.
    fn report_message(&mut self, rule: Rule, file: &str, field: &str, message: &str) {
        let (cause, remedy) = split_remedy(message, if message == "is required" { "add it" } else { "correct it" });
        self.report(rule, file, field, cause, remedy);
    }

    fn report_issues(&mut self, rule: Rule, file: &str, issues: Vec<Issue>) {
        for Issue { path, message } in issues {
            self.report_message(rule, file, &path, &message);
        }
    }

    /// A text file, if there is one. One that cannot be read breaks `rule`.
    fn text(&mut self, rule: Rule, path: &str, limit: u64) -> Option<String> {
        let bytes = self.files.has_file(path).then(|| self.files.read(path, limit))?;
        let bytes = bytes.map_err(|message| self.report_message(rule, path, "", &message)).ok()?;
        json::decode(&bytes).map(String::from).map_err(|error| self.report_syntax(rule, path, &error)).ok()
    }

    /// A JSON file, if there is one. One that cannot be parsed breaks `rule`.
    fn document(&mut self, rule: Rule, path: &str) -> Option<Value> {
        let text = self.text(rule, path, MAX_DOCUMENT_BYTES)?;
        let value = json::parse(text.as_bytes()).map_err(|error| self.report_syntax(rule, path, &error)).ok()?;
        self.texts.insert(path.into(), text);
        Some(value)
    }

    fn report_syntax(&mut self, rule: Rule, file: &str, error: &json::JsonError) {
        let (cause, remedy) = split_remedy(&error.message, "correct the JSON");
        let cause = format!("{cause} (column {})", error.column);
        self.findings.push(Finding { line: error.line, ..Finding::new(rule, file, cause, remedy) });
    }
}

fn split_remedy<'a>(message: &'a str, otherwise: &'a str) -> (&'a str, &'a str) {
    message.rsplit_once("; ").unwrap_or((message, otherwise))
}

/// The members of `list` with their positions, and none if it is no list.
fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

/// The text under `key` in each member of `list`.
fn texts<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    items(list).filter_map(move |(index, item)| Some((index, item[key].as_str()?)))
}
