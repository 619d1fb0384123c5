//! A package whose bytes have been digested and whose manifest has been read.

use std::collections::BTreeMap;
use std::path::Path;

use aumos_amp::lint::{self, Files, Finding, MAX_DOCUMENT_BYTES, MAX_PROMPT_BYTES};
use aumos_amp::manifest::{self, Translation};
use aumos_amp::{Issue, Manifest, json, mcp, path, schema};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::error::{PackageError, Result};
use crate::folder::{Folder, LITTER};

/// A directory that has passed the checks for an install. Reads through it never leave the directory.
#[derive(Debug)]
pub struct Package {
    /// Its `aumos.json`.
    pub manifest: Manifest,
    /// `sha256:<hex>`, over every path, byte and executable bit.
    pub digest: String,
    /// What `lint` found that does not stop a run. Empty for a package that was taken from the store.
    pub findings: Vec<Finding>,
    pub(crate) folder: Folder,
    pub(crate) listing: String,
}

/// Every finding in `directory`, which must be called `name` if one is given.
pub fn lint(directory: &Path, name: Option<&str>) -> Result<Vec<Finding>> {
    Ok(lint_folder(&Folder::open(directory, LITTER)?, name).findings)
}

/// The `aumos.json` of `directory`, valid or not.
pub fn manifest_as_written(directory: &Path) -> Result<Value> {
    read_json(&Folder::open(directory, LITTER)?, manifest::FILE)
}

fn lint_folder(folder: &Folder, name: Option<&str>) -> lint::Report {
    let mut report = lint::check(folder, name);
    report.findings.splice(..0, folder.faults.iter().cloned());
    report
}

pub(crate) fn digest_of(listing: &str) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(listing)))
}

/// Each path whose line differs between two listings, and whether it was added, changed or deleted.
pub(crate) fn changes<'a>(old: &'a str, new: &'a str) -> BTreeMap<&'a str, &'static str> {
    let [old, new]: [BTreeMap<&str, &str>; 2] = [old, new]
        .map(|listing| listing.lines().filter_map(|line| Some((line.splitn(3, ' ').nth(2)?, line))).collect());
    let how = |path| match (old.get(path), new.get(path)) {
        (None, _) => Some("added"),
        (_, None) => Some("deleted"),
        (before, after) => (before != after).then_some("changed"),
    };
    old.keys().chain(new.keys()).filter_map(|path| Some((*path, how(path)?))).collect()
}

impl Package {
    /// `name` is what an error calls the package.
    pub(crate) fn check(folder: Folder, name: &str) -> Result<Self> {
        let lint::Report { manifest, findings } = lint_folder(&folder, None);
        let (blocking, findings): (Vec<_>, _) = findings.into_iter().partition(|finding| finding.rule.blocks_install());
        let Some(manifest) = manifest.filter(|_| blocking.is_empty()) else {
            return Err(PackageError::Invalid { name: name.into(), findings: blocking });
        };
        let listing = folder.listing()?;
        Ok(Self { manifest, digest: digest_of(&listing), findings, folder, listing })
    }

    /// For a snapshot whose digest has just matched, and which was checked when it was installed.
    pub(crate) fn trusted(folder: Folder, listing: String) -> Result<Self> {
        let manifest = Manifest::from_checked(read_json(&folder, manifest::FILE)?);
        let manifest = manifest.map_err(|issues| PackageError::unreadable(manifest::FILE, schema::summary(&issues)))?;
        Ok(Self { manifest, digest: digest_of(&listing), findings: Vec::new(), folder, listing })
    }

    /// Where the checked copy lies, which is never where its author keeps it.
    pub fn directory(&self) -> &Path {
        &self.folder.path
    }

    /// The files that are not as they were in `older`, each `added`, `changed` or `deleted`.
    pub fn changes_since(&self, older: &Self) -> BTreeMap<String, &'static str> {
        changes(&older.listing, &self.listing).into_iter().map(|(path, how)| (path.into(), how)).collect()
    }

    /// Each file's path, with its kind and hash as the digest's listing has them.
    pub fn fingerprints(&self) -> impl Iterator<Item = (&str, &str)> {
        self.listing.lines().filter_map(|line| {
            let path = line.splitn(3, ' ').nth(2)?;
            Some((path, &line[..line.len() - path.len() - 1]))
        })
    }

    /// Whether `path`, relative to the package, is a file inside it.
    pub fn has_file(&self, path: &str) -> bool {
        path::inside(path).is_ok_and(|path| self.folder.has_file(&path))
    }

    /// A text file of the package, in whichever usual encoding it was saved.
    pub fn read_text(&self, path: &str) -> Result<String> {
        read_text(&self.folder, path, MAX_PROMPT_BYTES)
    }

    /// The text that a run starts from.
    pub fn prompt(&self) -> Result<String> {
        self.read_text(self.manifest.prompt_path())
    }

    /// The servers that `.mcp.json` declares, by name. There are none without that file.
    pub fn mcp_servers(&self) -> Result<BTreeMap<String, mcp::Server>> {
        if !self.has_file(mcp::FILE) {
            return Ok(BTreeMap::new());
        }
        let servers = mcp::servers(&self.read_json(mcp::FILE)?);
        servers.map_err(|issues| PackageError::unreadable(mcp::FILE, schema::summary(&issues)))
    }

    /// The faults of an instance's `config`, or `None` if the package takes none.
    pub fn check_config(&self, config: &Value) -> Result<Option<Vec<Issue>>> {
        let Some(manifest::Config { schema: path }) = &self.manifest.config else { return Ok(None) };
        let issues = schema::check_foreign(&self.read_json(path)?, config);
        issues.map(Some).map_err(|cause| PackageError::unreadable(path, cause))
    }

    /// The README's path and text, in `language` where the package has that.
    pub fn readme(&self, language: &str) -> Option<(String, String)> {
        let declared = path::inside(self.manifest.readme.as_deref().unwrap_or("README.md")).ok()?;
        let (stem, extension) = declared.rsplit_once('.').unwrap_or((&declared, "md"));
        let translated = locales(language).map(|tag| format!("{stem}.{tag}.{extension}"));
        translated.into_iter().chain([declared.clone()]).find_map(|path| {
            let text = read_text(&self.folder, &path, MAX_DOCUMENT_BYTES).ok()?;
            Some((path, text))
        })
    }

    /// The descriptions in `language`, from `translations/` or else from the manifest.
    pub fn translation(&self, language: &str) -> Option<Translation> {
        locales(language).into_iter().find_map(|tag| {
            let file = self.read_json(&format!("translations/{tag}.json")).ok();
            file.and_then(|file| serde_json::from_value(file).ok())
                .or_else(|| self.manifest.translations.get(tag).cloned())
        })
    }

    pub(crate) fn read_json(&self, path: &str) -> Result<Value> {
        read_json(&self.folder, path)
    }
}

/// `ko-KR`, and then `ko`.
fn locales(language: &str) -> [&str; 2] {
    [language, language.split('-').next().unwrap_or(language)]
}

fn read_text(folder: &Folder, path: &str, limit: u64) -> Result<String> {
    let bytes = folder.read(path, limit).map_err(|cause| PackageError::unreadable(path, cause))?;
    json::decode(&bytes).map(String::from).map_err(|error| PackageError::unreadable(path, error))
}

fn read_json(folder: &Folder, path: &str) -> Result<Value> {
    json::parse(read_text(folder, path, MAX_DOCUMENT_BYTES)?.as_bytes())
        .map_err(|error| PackageError::unreadable(path, error))
}
