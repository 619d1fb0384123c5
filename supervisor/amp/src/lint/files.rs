//! Rules about the files that the manifest names, and those that the vendors' CLIs look for.

use serde_json::{Value, json};

use super::{Files, Finding, Linter, MAX_DOCUMENT_BYTES, MAX_PROMPT_BYTES, Rule, items, texts};
use crate::manifest::{self, Translation};
use crate::{mcp, path, schema};

const PLUGIN: &str = ".claude-plugin/plugin.json";

/// A recipe id that Aumos hosts keep for themselves.
const HOST_RECIPE: &str = "fixture-scan";

impl<F: Files> Linter<'_, F> {
    pub(super) fn files(&mut self, raw: &Value) {
        self.prompt(raw);
        self.readme(raw);
        self.config_schema(raw);
        self.notice(raw);
        self.translations(raw);
        self.runtime_files(raw);
        self.recipes(raw);
    }

    /// The file that `field` names. A path that leaves the package is the manifest's fault, and is reported there.
    fn declared(&mut self, rule: Rule, field: &str, declared: Option<&str>) -> Option<String> {
        let path = path::inside(declared?).ok()?;
        if self.files.has_file(&path) {
            return Some(path);
        }
        let remedy = match self.files.paths().find(|other| other.eq_ignore_ascii_case(&path) && *other != path) {
            Some(other) => format!("{other} differs in letter case, so rename it or correct the path"),
            None => "add the file, or correct the path".into(),
        };
        self.in_manifest(rule, field, format!("the package has no file {path}"), remedy);
        None
    }

    fn prompt(&mut self, raw: &Value) {
        let named = raw.get("prompt").map_or(Some("PROMPT.md"), Value::as_str);
        let Some(path) = self.declared(Rule::PromptPresent, "prompt", named) else { return };
        let Some(prompt) = self.text(Rule::PromptPresent, &path, MAX_PROMPT_BYTES) else { return };
        if prompt.trim().is_empty() {
            self.report(Rule::PromptPresent, &path, "", "the prompt is blank", "write what the manager is to do");
        }
        if let Some(index) = prompt.lines().position(|line| line.contains("{{INVOCATION}}")) {
            let (cause, remedy) = ("{{INVOCATION}} is never filled in", "have the manager call invocation_read");
            let finding = Finding::new(Rule::PromptHasNoPlaceholder, &path, cause, remedy);
            self.findings.push(Finding { line: index + 1, ..finding });
        }
    }

    fn readme(&mut self, raw: &Value) {
        let readme = self.declared(Rule::DeclaredPathResolves, "readme", raw["readme"].as_str());
        if let Some(readme) = &readme {
            self.text(Rule::DeclaredPathResolves, readme, MAX_DOCUMENT_BYTES);
        }
        let Some((stem, extension)) = readme.as_deref().unwrap_or("README.md").rsplit_once('.') else { return };
        self.locale_tags(Rule::TranslatedReadmeLocale, &format!("{stem}."), &format!(".{extension}"));
    }

    /// Checks the tag of each file named `<before><tag><after>`, and returns those files.
    fn locale_tags(&mut self, rule: Rule, before: &str, after: &str) -> Vec<String> {
        let files = self.files;
        let tagged = files.paths().filter_map(|path| Some((path, path.strip_prefix(before)?.strip_suffix(after)?)));
        let tagged: Vec<(&str, &str)> = tagged.filter(|(_, tag)| !tag.contains('/')).collect();
        for (path, tag) in tagged.iter().filter(|(_, tag)| !manifest::is_locale(tag)) {
            self.report(
                rule,
                path,
                "",
                format!("{tag:?} is not a locale tag"),
                "rename it with one such as ko or pt-BR",
            );
        }
        tagged.into_iter().map(|(path, _)| path.to_owned()).collect()
    }

    fn config_schema(&mut self, raw: &Value) {
        let named = raw["config"]["schema"].as_str();
        let Some(path) = self.declared(Rule::DeclaredPathResolves, "config.schema", named) else { return };
        let Some(document) = self.document(Rule::ConfigSchemaIsValid, &path) else { return };
        if let Err(cause) = schema::check_foreign(&document, &json!({})) {
            let remedy = "make it a JSON Schema that refers to no other file";
            self.report(Rule::ConfigSchemaIsValid, &path, "", cause, remedy);
        }
    }

    fn notice(&mut self, raw: &Value) {
        let provenance = &raw["provenance"];
        let rule = Rule::NoticeTravelsWithTheDerivative;
        if let Some(path) =
            self.declared(Rule::DeclaredPathResolves, "provenance.notice", provenance["notice"].as_str())
            && let Some(notice) = self.text(rule, &path, MAX_DOCUMENT_BYTES)
            && let Some(holder) = provenance["licenseHolder"].as_str().filter(|holder| !notice.contains(holder))
        {
            let cause = format!("it does not name the licence holder, {holder:?}");
            self.report(rule, &path, "", cause, "copy the original's copyright notice into it");
        }
    }

    fn translations(&mut self, raw: &Value) {
        let managers: Vec<&str> = texts(&raw["contributes"]["managers"], "id").map(|(_, id)| id).collect();
        let check_managers = |linter: &mut Self, file: &str, prefix: &str, translation: &Value| {
            for (index, id) in texts(&translation["managers"], "id").filter(|(_, id)| !managers.contains(id)) {
                let cause = format!("the package contributes no manager {id:?}");
                let field = format!("{prefix}managers[{index}].id");
                linter.report(
                    Rule::TranslationNamesAManager,
                    file,
                    &field,
                    cause,
                    "use an id from contributes.managers",
                );
            }
        };
        for (tag, translation) in raw["translations"].as_object().into_iter().flatten() {
            check_managers(self, manifest::FILE, &format!("translations.{tag}."), translation);
        }
        for path in self.locale_tags(Rule::TranslationLocaleTag, "translations/", ".json") {
            let Some(translation) = self.document(Rule::TranslationIsADocument, &path) else { continue };
            if let Err(issues) = schema::read::<Translation>(&schema::of::<Translation>(), &translation) {
                self.report_issues(Rule::TranslationIsADocument, &path, issues);
            }
            check_managers(self, &path, "", &translation);
        }
    }

    fn runtime_files(&mut self, raw: &Value) {
        for (vendor, files) in [("claude", &[PLUGIN][..]), ("codex", &["AGENTS.md", "MANAGERS.md"])] {
            let listed = raw.get("runtimes").is_none_or(|runtimes| items(runtimes).any(|(_, name)| name == vendor));
            if listed && !files.iter().any(|file| self.files.has_file(file)) {
                let cause = format!("the package runs on {vendor}, but has no {}", files.join(" or "));
                let remedy = format!("add the file, or give a runtimes list without {vendor}");
                self.in_manifest(Rule::RuntimeFilesArePresent, "runtimes", cause, remedy);
            }
        }
        let Some(plugin) = self.document(Rule::PluginMatchesManifest, PLUGIN) else { return };
        for (theirs, ours) in [("name", "id"), ("version", "version"), ("description", "description")] {
            if plugin[theirs] != raw[ours] {
                let cause = format!("differs from {ours} in {}", manifest::FILE);
                self.report(Rule::PluginMatchesManifest, PLUGIN, theirs, cause, "make the two equal");
            }
        }
    }

    fn recipes(&mut self, raw: &Value) {
        for (index, _) in texts(&raw["recipes"], "id").filter(|(_, id)| *id == HOST_RECIPE) {
            let cause = format!("{HOST_RECIPE} is the name of a recipe of the host's");
            self.in_manifest(Rule::AmbiguousRecipe, &format!("recipes[{index}].id"), cause, "rename yours");
        }
        for (index, entrypoint) in texts(&raw["recipes"], "entrypoint") {
            let (rule, field) = (Rule::InvalidRecipeEntrypoint, format!("recipes[{index}].entrypoint"));
            if !entrypoint.ends_with(".mjs") {
                self.in_manifest(rule, &field, format!("{entrypoint:?} is not an .mjs module"), "name one that is");
            } else if let Some(path) = self.declared(rule, &field, Some(entrypoint))
                && !self.files.is_plain_file(&path)
            {
                self.in_manifest(rule, &field, format!("{path} is reached through a symlink"), "name the file itself");
            }
        }
    }

    pub(super) fn mcp_config(&mut self) {
        if let Some(Err(issues)) = self.document(Rule::McpConfigIsReadable, mcp::FILE).as_ref().map(mcp::servers) {
            self.report_issues(Rule::McpConfigIsReadable, mcp::FILE, issues);
        }
    }
}
