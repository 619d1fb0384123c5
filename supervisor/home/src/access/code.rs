//! The programs that a package brings, and the files that decide what they do.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::mcp::{self, Server};
use aumos_amp::{manifest, path};
use aumos_package::Package;
use aumos_package::carried::Carried;
use serde::Serialize;

/// Files whose every effect is compared by itself, or that only the model and people read.
const NOT_CODE: [&str; 4] = [manifest::FILE, mcp::FILE, ".claude-plugin/plugin.json", "reference.json"];
const PROSE: [&str; 4] = [".md", ".txt", "LICENSE", "NOTICE"];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Programs {
    pub hooks: BTreeSet<String>,
    pub executables: BTreeSet<String>,
    pub cli_settings: BTreeSet<String>,
    /// Over `files`, which can be too many to list.
    digest: String,
    /// The kind and hash of each executable, and of each file that a hook or a server could load.
    #[serde(skip)]
    pub files: BTreeMap<String, String>,
}

impl Programs {
    /// Which files a program loads cannot be known without running it. So where the package starts any unasked, every
    /// file counts but prose, and prose too where a command or a link names it.
    pub fn of(package: &Package, carried: &Carried) -> Self {
        let hooks: BTreeSet<String> = carried.hooks.iter().map(ToString::to_string).collect();
        let executables: BTreeSet<String> = carried.executables.iter().cloned().collect();

        let mut commands: Vec<&str> = carried.cli_settings.iter().map(String::as_str).collect();
        commands.extend(carried.hooks.iter().map(|hook| hook.runs.as_deref().unwrap_or(&hook.file)));
        for server in carried.servers.values() {
            if let Server::Stdio { command, args, env } = server {
                commands.extend(args.iter().chain([command]).chain(env.values()).map(String::as_str));
            }
        }
        let starts_programs = !commands.is_empty();

        let is_link_to_code = |link: &String| link.starts_with("bin/") || !is_prose(link);
        commands
            .extend(carried.links.iter().filter(|(link, _)| is_link_to_code(link)).map(|(_, target)| target.as_str()));
        let is_of_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
        let named: BTreeSet<&str> = commands.iter().flat_map(|command| command.split(|c| !is_of_name(c))).collect();

        let schema = package.manifest.config.as_ref().and_then(|config| path::inside(&config.schema).ok());
        let is_code = |path: &str| {
            let is_named = path.rsplit(|c| !is_of_name(c)).next().is_some_and(|name| named.contains(name));
            let is_inert = NOT_CODE.contains(&path) || is_prose(path) || schema.as_deref() == Some(path);
            executables.contains(path) || path.starts_with("bin/") || is_named || (starts_programs && !is_inert)
        };
        let files = package.fingerprints().filter(|(path, _)| is_code(path));
        let files: BTreeMap<String, String> = files.map(|(path, hash)| (path.into(), hash.into())).collect();

        let listing: String = files.iter().map(|(path, hash)| format!("{hash} {path}\n")).collect();
        let cli_settings = carried.cli_settings.iter().cloned().collect();
        Self { hooks, executables, cli_settings, digest: super::sha256(&listing), files }
    }
}

fn is_prose(path: &str) -> bool {
    PROSE.iter().any(|ending| path.ends_with(ending)) || (path.starts_with("translations/") && path.ends_with(".json"))
}
