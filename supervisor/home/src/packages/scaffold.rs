//! A new package that lints, runs and conforms before its author has changed a word.

use std::fs;
use std::path::{Path, PathBuf};

use aumos_amp::{engines, manifest};
use serde_json::json;

use crate::{Code, Error, Home, Result};

const FILES: &[(&str, &str)] = &[
    (manifest::FILE, include_str!("template/aumos.json")),
    (".claude-plugin/plugin.json", include_str!("template/plugin.json")),
    ("PROMPT.md", include_str!("template/prompt.md")),
    ("AGENTS.md", include_str!("template/codex.md")),
    ("README.md", include_str!("template/readme.md")),
    ("config.schema.json", include_str!("template/config.schema.json")),
    ("skills/size-a-position/SKILL.md", include_str!("template/size-a-position.md")),
];

/// A package that has just been written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scaffolded {
    /// Its id, which is also the name of its directory.
    pub id: String,
    /// Its directory, for the author to edit.
    pub path: PathBuf,
}

/// Writes a package called `name` into the state directory. Its id follows from the name, unless one is given.
pub fn scaffold(home: &Home, name: &str, id: Option<String>) -> Result<Scaffolded> {
    let refuse = |message: String| Err(Error::new(Code::BadName, message));
    let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
    if name.is_empty() || name.chars().count() > 100 || name.contains(char::is_control) {
        return refuse("a package's name is 1 to 100 printable characters".into());
    }

    let Some(id) = id.or_else(|| id_for(&name)) else {
        return refuse(format!(
            "an id takes only a to z, digits and hyphens, and none follows from {name:?}; give one with --id"
        ));
    };
    if !manifest::is_id(&id) || id.contains('/') || id.len() > 100 {
        return refuse(format!("{id:?} is not an id; use up to 100 lower-case letters, digits and hyphens"));
    }

    let authored = home.folder("authored")?;
    let path = authored.join(&id);
    if path.symlink_metadata().is_ok() {
        return refuse(format!("{} exists, and was left as it is; choose another name", path.display()));
    }
    write(&authored, &path, &id, &name).map_err(Error::io(format!("write {}", path.display())))?;
    Ok(Scaffolded { id, path })
}

/// `None` where letters would be lost, as they would from "Café" or "현금 2".
fn id_for(name: &str) -> Option<String> {
    let name = name.to_lowercase().replace(['\'', '’'], "");
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    Some(words.join("-")).filter(|id| manifest::is_id(id))
}

/// The package appears whole or not at all.
fn write(authored: &Path, path: &Path, id: &str, name: &str) -> std::io::Result<()> {
    let draft = tempfile::tempdir_in(authored)?;
    for (file, template) in FILES {
        let text = template.replace("@ID@", id).replace("@HOST@", &engines::COMPATIBILITY.to_string());
        let text = if file.ends_with(".json") {
            text.replace("\"@NAME@\"", &json!(name).to_string())
        } else {
            text.replace("@NAME@", name)
        };
        let file = draft.path().join(file);
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(file, text)?;
    }
    fs::rename(draft.path(), path)
}
