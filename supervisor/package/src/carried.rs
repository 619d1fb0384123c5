//! What a package brings into a run beside its prompt. It is listed for the investor, and never graded.

use std::collections::BTreeMap;
use std::fmt;

use aumos_amp::lint::Files;
use aumos_amp::mcp::Server;
use serde::Serialize;
use serde_json::Value;

use crate::Package;
use crate::error::Result;
use crate::folder::Entry;

const PLUGIN: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = "hooks/hooks.json";

/// Past this many, a file of hooks is named and no longer spelled out.
const MAX_HOOKS: usize = 1000;

/// Other files that can make a vendor's CLI start a program or behave differently.
const CLI_FILES: &[&str] = &[".lsp.json", "monitors/monitors.json", "settings.json"];
const PLUGIN_KEYS: &[&str] = &["agents", "commands", "lspServers", "monitors", "settings"];

/// Everything in a package that a vendor's CLI loads or can start.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Carried {
    /// The names of its skills, and the files of its slash commands.
    pub skills: Vec<String>,
    /// The names of the subagents under `agents/`.
    pub subagents: Vec<String>,
    /// The MCP servers of `.mcp.json`, by name.
    pub servers: BTreeMap<String, Server>,
    /// What the CLI runs unasked, wherever it is declared.
    pub hooks: Vec<Hook>,
    /// The files that have an executable bit, or lie under `bin/`.
    pub executables: Vec<String>,
    /// Each symlink and its target, since a link can put any of the above under another name.
    pub links: BTreeMap<String, String>,
    /// Other files, and keys of `plugin.json`, that can make the CLI start a program or behave differently.
    pub cli_settings: Vec<String>,
}

/// One hook, or a file that declares hooks which are not spelled out.
#[derive(Debug, Serialize)]
pub struct Hook {
    /// The file that declares it.
    pub file: String,
    /// The event and its matcher, where they could be read.
    pub on: Option<String>,
    /// Its command, its whole JSON if that is no plain command, or the front matter that declares it.
    pub runs: Option<String>,
}

impl fmt::Display for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.on, &self.runs) {
            (Some(on), Some(runs)) => write!(f, "{on}: {runs}"),
            (None, Some(front_matter)) => write!(f, "declared in {}: {front_matter}", self.file),
            (_, None) => write!(f, "declared in {}", self.file),
        }
    }
}

impl Carried {
    /// Lists what `package` carries. Fails only if its `.mcp.json` cannot be read.
    pub fn of(package: &Package) -> Result<Self> {
        let folder = &package.folder;
        let markdown_in =
            |prefix: &'static str| folder.paths().filter(move |path| path.starts_with(prefix) && path.ends_with(".md"));
        let skills = folder.paths().filter(|path| path.rsplit('/').next() == Some("SKILL.md"));
        let skill_files: Vec<&str> = skills.chain(markdown_in("commands/")).collect();
        let plugin = package.read_json(PLUGIN).unwrap_or_default();

        let mut hooks = Vec::new();
        declared_hooks(package, &plugin["hooks"], &mut hooks);
        if package.has_file(HOOKS) && !hooks.iter().any(|hook| hook.file == HOOKS) {
            declared_hooks(package, &HOOKS.into(), &mut hooks);
        }
        let with_front_matter = skill_files.iter().copied().chain(markdown_in("agents/"));
        hooks.extend(with_front_matter.filter_map(|file| front_matter_hooks(package, file)));

        let (mut executables, mut links) = (Vec::new(), BTreeMap::new());
        for (path, entry) in &folder.entries {
            match entry {
                Entry::Link { target } => drop(links.insert(path.clone(), target.clone())),
                Entry::File { executable, .. } if *executable || path.starts_with("bin/") => {
                    executables.push(path.clone())
                }
                Entry::File { .. } => {}
            }
        }

        let files = CLI_FILES.iter().filter(|file| package.has_file(file)).map(|file| (*file).to_owned());
        let keys = PLUGIN_KEYS.iter().filter_map(|key| Some(format!("{PLUGIN} {key}: {}", plugin.get(key)?)));
        let skill_name = |file: &&str| file.trim_start_matches("skills/").trim_end_matches("/SKILL.md").to_owned();
        Ok(Self {
            skills: skill_files.iter().map(skill_name).collect(),
            subagents: markdown_in("agents/")
                .map(|file| file.trim_start_matches("agents/").trim_end_matches(".md").into())
                .collect(),
            servers: package.mcp_servers()?,
            hooks,
            executables,
            links,
            cli_settings: files.chain(keys).collect(),
        })
    }
}

/// `declared` is what `plugin.json` may give as `hooks`: a path, the hooks themselves, or a list of either.
fn declared_hooks(package: &Package, declared: &Value, hooks: &mut Vec<Hook>) {
    match declared {
        Value::Array(list) => {
            list.iter().take(100).filter(|one| !one.is_array()).for_each(|one| declared_hooks(package, one, hooks))
        }
        Value::Object(_) => read_hooks(PLUGIN, declared, hooks),
        Value::String(path) => {
            let file = path.trim_start_matches("./");
            match package.read_json(file) {
                Ok(document) => read_hooks(file, &document, hooks),
                // The CLI's parser may take what ours does not, so the file is still named.
                Err(_) => hooks.push(Hook { file: file.into(), on: None, runs: None }),
            }
        }
        _ => {}
    }
}

fn read_hooks(file: &str, document: &Value, hooks: &mut Vec<Hook>) {
    for (event, groups) in document.get("hooks").unwrap_or(document).as_object().into_iter().flatten() {
        for group in groups.as_array().into_iter().flatten() {
            let on = group["matcher"]
                .as_str()
                .map_or_else(|| format!("{event:.100}"), |matcher| format!("{event:.100}({matcher:.200})"));
            for hook in group["hooks"].as_array().map_or(std::slice::from_ref(group), Vec::as_slice) {
                if hooks.len() >= MAX_HOOKS {
                    return hooks.push(Hook { file: file.into(), on: None, runs: None });
                }
                let command = hook["command"].as_str().filter(|_| hook.get("args").is_none());
                let runs = command.map_or_else(|| hook.to_string(), String::from);
                hooks.push(Hook { file: file.into(), on: Some(on.clone()), runs: Some(runs) });
            }
        }
    }
}

/// The front matter is not parsed, since the CLI's YAML may differ from any that we chose. All of it stands for its hooks.
fn front_matter_hooks(package: &Package, file: &str) -> Option<Hook> {
    let hook = |runs| Hook { file: file.into(), on: None, runs };
    // A file that we cannot read may hold anything.
    let Ok(text) = package.read_text(file) else { return Some(hook(None)) };
    let front = text.trim_start().strip_prefix("---")?.split("\n---").next()?;
    let has_hooks = ["hooks:", "hooks :", "hooks\"", "hooks'"].iter().any(|key| front.contains(key));
    has_hooks.then(|| hook(Some(front.trim().into())))
}
