//! Rules about what the manifest says, whatever files lie beside it.

use serde::Deserialize;
use serde_json::Value;

use super::{Files, Linter, Rule, items, texts};
use crate::manifest::{self, Character, Schedule};
use crate::schedule::ScheduleError;
use crate::{ALWAYS_GRANTED, CapabilityKind, engines, manifest_schema};

impl<F: Files> Linter<'_, F> {
    pub(super) fn declarations(&mut self, raw: &Value, directory_name: Option<&str>) {
        self.identity(raw, directory_name);
        self.top_level_keys(raw);
        self.capabilities(raw);
        self.credentials(raw);
        self.schedule(raw);
        self.validates(raw);
        self.provenance(raw);
    }

    fn identity(&mut self, raw: &Value, directory_name: Option<&str>) {
        if let (Some(id), Some(directory)) = (raw["id"].as_str(), directory_name)
            && id.rsplit('/').next() != Some(directory)
        {
            let cause = format!("is {id:?}, but the directory is named {directory:?}");
            self.in_manifest(Rule::DirectoryMatchesId, "id", cause, "rename one to match the other");
        }
        if let Some(range) = raw["engines"]["aumos"].as_str()
            && engines::allows(range, &engines::COMPATIBILITY) == Ok(false)
        {
            let cause = format!("asks for Aumos {range}, and this host stands for {}", engines::COMPATIBILITY);
            self.in_manifest(Rule::EngineRange, "engines.aumos", cause, "upgrade aumos-supervisor, or widen the range");
        }
        if raw.get("character").is_some_and(|face| !face.is_object() || Character::deserialize(face).is_err()) {
            let remedy = "give it exactly a generator and a seed, both text";
            self.in_manifest(Rule::Character, "character", "is malformed, and is dropped", remedy);
        }
    }

    fn top_level_keys(&mut self, raw: &Value) {
        let known: Vec<&str> = keys(&manifest_schema()["properties"]).collect();
        for key in keys(raw).filter(|key| !known.contains(key) && key.len() < 40) {
            let distance = |name: &str| strsim::osa_distance(&key.to_lowercase(), &name.to_lowercase());
            let nearest = known.iter().min_by_key(|name| distance(name));
            if let Some(meant) = nearest.filter(|name| distance(name) <= name.len().div_ceil(5).min(2)) {
                self.in_manifest(
                    Rule::MisspeltKey,
                    key,
                    "is not a manifest key, and is ignored",
                    format!("write {meant}, if that was meant"),
                );
            } else if key == "cadence" {
                self.in_manifest(Rule::MisspeltKey, key, "is retired, and is ignored", "write schedule instead");
            }
        }
    }

    fn capabilities(&mut self, raw: &Value) {
        let declared: Vec<(usize, &str)> = texts(&raw["capabilities"], "kind").collect();
        let asked = |kind: &&CapabilityKind| declared.iter().any(|(_, word)| *word == kind.as_str());
        let held: Vec<CapabilityKind> = CapabilityKind::ALL.iter().filter(asked).copied().collect();
        let relays = held.contains(&CapabilityKind::SourcePassthrough);
        for (index, word) in &declared {
            let field = format!("capabilities[{index}].kind");
            let idle = match word.parse::<CapabilityKind>() {
                Err(_) if crate::capability::sounds_like_trading(word) => {
                    let cause = format!("{word:?} asks to trade, and no manager can");
                    self.in_manifest(
                        Rule::NoExecutionCapability,
                        &field,
                        cause,
                        "remove it, and propose targets instead",
                    );
                    continue;
                }
                Ok(kind) if kind.tools().is_empty() => "remove it: it is reserved, and no tool stands behind it",
                Ok(CapabilityKind::SourceCacheWrite) if !relays => "add source:passthrough, which every refresh needs",
                _ => continue,
            };
            self.in_manifest(Rule::CapabilityGrantsNothing, &field, format!("{word} grants nothing"), idle);
        }
        for (index, skill) in
            items(&raw["requires"]["skills"]).filter_map(|(index, skill)| Some((index, skill.as_str()?)))
        {
            let (cause, remedy) = match CapabilityKind::granting(skill) {
                Some(kind) if held.contains(&kind) => continue,
                None if ALWAYS_GRANTED.contains(&skill) => continue,
                Some(kind) => (format!("no declared capability grants {skill}"), format!("declare {kind}")),
                None => (
                    format!("this host serves no tool named {skill:?}"),
                    "correct it, or move it to optionalSkills".into(),
                ),
            };
            self.in_manifest(Rule::RequiredSkillIsGranted, &format!("requires.skills[{index}]"), cause, remedy);
        }
    }

    /// The id and the name make up a variable's name, so no two pairs may fold to the same one.
    fn credentials(&mut self, raw: &Value) {
        let names =
            texts(&raw["credentials"], "name").map(|(index, name)| (format!("credentials[{index}].name"), name));
        let mut parts: Vec<(String, &str)> = names.collect();
        parts.extend(raw["id"].as_str().filter(|_| !parts.is_empty()).map(|id| ("id".into(), id)));
        let plain = |word: &str| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        for (field, part) in parts.iter().filter(|(_, part)| !part.split('-').all(plain)) {
            let cause = format!("{part:?} cannot be part of a credential's variable name");
            self.in_manifest(Rule::CredentialIsNameable, field, cause, "use lower-case words joined by single hyphens");
        }
    }

    fn schedule(&mut self, raw: &Value) {
        let listed = items(&raw["schedule"]).take(8).map(|(index, entry)| (format!("schedule[{index}]"), entry));
        let lone = Some(("schedule".to_owned(), &raw["schedule"])).filter(|(_, entry)| entry.is_object());
        for (field, entry) in listed.chain(lone) {
            if let Ok(Err(error)) = Schedule::deserialize(entry).map(|schedule| schedule.parse()) {
                let key = if matches!(error, ScheduleError::TimeZone(_)) { "timeZone" } else { "cron" };
                self.report_message(
                    Rule::ScheduleIsValid,
                    manifest::FILE,
                    &format!("{field}.{key}"),
                    &error.to_string(),
                );
            }
        }
    }

    fn validates(&mut self, raw: &Value) {
        let recipes: std::collections::BTreeSet<&str> = texts(&raw["recipes"], "id").map(|(_, id)| id).collect();
        for recipe in keys(&raw["validates"]) {
            let field = format!("validates.{recipe}");
            if !recipes.contains(recipe) {
                let cause = "names no recipe, so nothing judges these paths";
                self.in_manifest(Rule::ValidatesNamesARecipe, &field, cause, "use the id of one of `recipes`");
                continue;
            }
            for (index, glob) in
                items(&raw["validates"][recipe]).filter_map(|(index, glob)| Some((index, glob.as_str()?)))
            {
                if crate::path::inside(glob).is_err() {
                    let cause = format!("{glob:?} can match no path in the manager's folder");
                    let remedy = "write a relative glob, such as state/*.json";
                    self.in_manifest(Rule::ValidatesGlob, &format!("{field}[{index}]"), cause, remedy);
                }
            }
        }
    }

    fn provenance(&mut self, raw: &Value) {
        if raw["provenance"]["commit"].as_str().is_some_and(|commit| !crate::is_commit(commit)) {
            let (cause, remedy) = ("is not a whole commit id", "give all 40 hex digits, in lower case");
            self.in_manifest(Rule::NoticeTravelsWithTheDerivative, "provenance.commit", cause, remedy);
        }
    }
}

fn keys(object: &Value) -> impl Iterator<Item = &str> {
    object.as_object().into_iter().flat_map(|members| members.keys()).map(String::as_str)
}
