//! Helpers for the tests of packages.

#![allow(dead_code, reason = "each test file uses some of these")]

use std::fs;
use std::path::{Path, PathBuf};

use aumos_tests::{Machine, Options, Run};
use serde_json::{Value, json};

/// A machine on which setup has not been run: nothing that only reads a package may need it.
pub fn bare_machine(body: impl FnOnce(&Machine)) {
    Options::accounts(0).run(body);
}

/// The names in the package store.
pub fn stored(m: &Machine) -> Vec<String> {
    let entries = fs::read_dir(m.state().join("packages")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

pub fn instances(m: &Machine) -> Vec<Value> {
    m.supervisor(["list", "--json"]).ok().json().as_array().unwrap().clone()
}

/// The directory that the only instance runs from.
pub fn snapshot(m: &Machine) -> PathBuf {
    m.state().join("packages").join(instances(m)[0]["package"]["digest"].as_str().unwrap().replace(':', "-"))
}

/// Runs a shell script as the operator, in `directory`.
#[track_caller]
pub fn sh_in(m: &Machine, directory: &Path, script: &str) -> String {
    m.sh(script).current_dir(directory).ok().stdout.trim().into()
}

/// A catalogue in a git repository of the operator's.
pub struct Catalogue<'m> {
    machine: &'m Machine,
    pub path: PathBuf,
    pub rows: Vec<Value>,
}

impl<'m> Catalogue<'m> {
    pub fn new(machine: &'m Machine, name: &str) -> Self {
        let path = machine.make_folder(name);
        sh_in(
            machine,
            &path,
            "git init -q -b main && git config user.name Test && git config user.email test@example.com",
        );
        let catalogue = Self { machine, path, rows: Vec::new() };
        catalogue.withdraw(json!([]));
        catalogue.write_index();
        catalogue
    }

    pub fn url(&self) -> &str {
        self.path.to_str().unwrap()
    }

    /// Moves `package` into the repository, and lists that commit.
    pub fn publish(&mut self, package: &Path) {
        let manifest: Value = serde_json::from_slice(&fs::read(package.join("aumos.json")).unwrap()).unwrap();
        let id = manifest["id"].as_str().unwrap();
        self.sh(&format!("mkdir -p managers && rm -rf managers/{id} && mv '{}' managers/{id}", package.display()));
        let row = self.row(id, &manifest["version"], &format!("managers/{id}"));
        self.rows.retain(|other| other["name"] != id);
        self.rows.push(row);
        self.write_index();
    }

    /// Commits, and returns a row that pins that commit.
    pub fn row(&self, id: &str, version: &Value, directory: &str) -> Value {
        json!({
            "name": id, "version": version, "description": format!("All about {id}."),
            "source": { "source": "git-subdir", "url": format!("file://{}", self.url()), "path": directory, "ref": "main", "sha": self.commit() },
            "metadata": { "publisher": "vouched", "markets": ["XKRX"] },
        })
    }

    pub fn write_index(&self) {
        self.write(".claude-plugin/marketplace.json", json!({ "name": "tests", "plugins": self.rows }).to_string());
    }

    pub fn withdraw(&self, entries: Value) {
        self.write(
            ".aumos/kill-list.json",
            json!({ "updatedAt": "2026-09-01T00:00:00Z", "entries": entries }).to_string(),
        );
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        self.machine.write(self.path.join(file), content);
        self.commit();
    }

    pub fn commit(&self) -> String {
        self.sh("git add -A && git commit -q --allow-empty -m Change && git rev-parse HEAD")
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        sh_in(self.machine, &self.path, script)
    }
}
