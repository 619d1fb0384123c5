//! Builds a manager package in the operator's home.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::command::Run;
use crate::machine::Machine;

/// Starts as the smallest package that installs and lints for both vendors, and accepts every task.
pub struct PackageBuilder<'m> {
    machine: &'m Machine,
    id: String,
    manifest: Value,
    /// The content, and whether it is executable.
    files: BTreeMap<String, (Vec<u8>, bool)>,
}

/// The smallest proposal that fits the schema.
pub fn wait_proposal() -> Value {
    let rationale = json!({"conclusion": "Nothing to do.", "keyReasons": ["Nothing changed."], "risks": ["None."]});
    json!({"action": "WAIT", "thesisRefs": [], "rationale": rationale})
}

impl Machine {
    /// Starts a package, and its one manager, under `id`.
    pub fn package(&self, id: &str) -> PackageBuilder<'_> {
        let manifest = json!({
            "manifestVersion": 1, "ampVersion": 1, "id": id, "publisher": "tests", "name": id, "version": "1.0.0",
            "description": "A manager for tests.", "engines": {"aumos": ">=0.5.0"},
            "contributes": {"managers": [{
                "id": id, "name": id, "description": "A manager for tests.",
                "tasks": ["PORTFOLIO_REVIEW", "ASSET_REVIEW", "THESIS_REVIEW", "EVENT_REVIEW"],
                "assetClasses": ["equity", "etf"], "markets": ["XNAS", "XNYS", "XKRX"],
            }]},
            "capabilities": [], "requires": {"skills": [], "optionalSkills": []},
        });
        let plugin = json!({"name": id, "version": "1.0.0", "description": "A manager for tests."});
        PackageBuilder { machine: self, id: id.into(), manifest, files: BTreeMap::new() }
            .file("PROMPT.md", "Read the invocation, and submit a decision.\n")
            .file("AGENTS.md", "You manage a portfolio.\n")
            .file(".claude-plugin/plugin.json", plugin.to_string())
    }
}

impl PackageBuilder<'_> {
    /// Sets a top-level key of the manifest.
    pub fn set(self, key: &str, value: Value) -> Self {
        self.edit(|manifest| manifest[key] = value)
    }

    /// Changes the manifest in any way.
    pub fn edit(mut self, change: impl FnOnce(&mut Value)) -> Self {
        change(&mut self.manifest);
        self
    }

    /// Asks for these capabilities, and no others.
    pub fn capabilities(self, kinds: &[&str]) -> Self {
        self.set("capabilities", kinds.iter().map(|kind| json!({"kind": kind, "reason": "For a test."})).collect())
    }

    /// Adds `recipes/<id>.mjs`, and declares it.
    pub fn recipe(mut self, id: &str, source: &str) -> Self {
        let entrypoint = format!("recipes/{id}.mjs");
        let mut recipes = self.manifest["recipes"].as_array_mut().map(std::mem::take).unwrap_or_default();
        recipes.push(json!({"id": id, "version": "1.0.0", "entrypoint": entrypoint}));
        self.set("recipes", recipes.into()).file(&entrypoint, source)
    }

    /// Adds or replaces a file.
    pub fn file(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), (content.into(), false));
        self
    }

    /// Like [`Self::file`], with mode 0755.
    pub fn executable(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path.into(), (content.into(), true));
        self
    }

    /// Writes it to `~/packages/<id>`, and returns that folder.
    pub fn write(self) -> PathBuf {
        let folder = self.machine.make_folder(format!("packages/{}", self.id));
        self.machine.write(folder.join("aumos.json"), format!("{:#}\n", self.manifest));
        for (path, (content, is_executable)) in self.files {
            if is_executable {
                self.machine.write_executable(folder.join(path), content);
            } else {
                self.machine.write(folder.join(path), content);
            }
        }
        folder
    }

    /// Writes and installs it, under its id, with `settings` such as `["--runtime", "reference"]`.
    #[track_caller]
    pub fn install(self, settings: &[&str]) -> PathBuf {
        let machine = self.machine;
        let folder = self.write();
        machine.supervisor(["install", "--yes"]).arg(&folder).args(settings).ok();
        folder
    }
}
