//! Catalogues: git repositories that list packages and data sources, each pinned to a commit.

mod git;
mod index;
mod list_address;
mod url;
mod withdrawal;

use std::path::{Path, PathBuf};

use aumos_amp::json;
use aumos_amp::lint::{Finding, MAX_DOCUMENT_BYTES};
use aumos_amp::time::{self, Timestamp};
use aumos_net::Outbound;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use self::git::Fetched;
pub use self::index::{Dropped, Kind, Row};
pub use self::list_address::ListAddress;
use self::withdrawal::{List, Withdrawals};
pub use self::withdrawal::{NO_LIST, Notice};
use crate::error::{PackageError, Result};
use crate::folder::Writer;
use crate::scratch::{self, Scratch};
use crate::{Staged, Store, record};

/// The catalogue that the specification names.
pub const PUBLIC: &str = "https://github.com/untilled/aumos-catalogue";

const MAX_INDEX_BYTES: u64 = 32 << 20;
const INDEX: &str = "index-";
const WITHDRAWALS: &str = "kill-list-";

/// A catalogue, as it was when last fetched.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Catalogue {
    /// Its address, in the one spelling under which it is stored.
    pub url: String,
    /// The commit that its index was read from.
    pub commit: String,
    /// When that commit was the newest.
    #[serde(with = "time::wire")]
    pub fetched_at: Timestamp,
    /// The managers and data sources that it lists.
    pub rows: Vec<Row>,
    /// The rows that were left out.
    pub dropped: Vec<Dropped>,
    /// Whether it has a list of withdrawn versions that could be read.
    pub has_withdrawal_list: bool,
}

/// The catalogues that have been added. Each is two files, so that a run reads the short withdrawal list alone.
pub struct Catalogues {
    root: PathBuf,
    outbound: Outbound,
}

impl Catalogues {
    /// `root` must exist before anything is added to it.
    pub fn open(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), outbound: Outbound::from_variables(|_| None) }
    }

    /// Uses the site's proxy and certificates for a withdrawal list that has an address of its own.
    #[must_use]
    pub fn through(self, outbound: Outbound) -> Self {
        Self { outbound, ..self }
    }

    /// Every catalogue that has been added, by address. Nothing is fetched.
    pub fn list(&self) -> Result<Vec<Catalogue>> {
        let mut all: Vec<Catalogue> = self.read_all(INDEX)?;
        all.sort_by(|a, b| a.url.cmp(&b.url));
        Ok(all)
    }

    /// The added catalogue at the address `typed`.
    pub fn get(&self, typed: &str) -> Result<Catalogue> {
        record::read(&self.file(INDEX, &url::normalise(typed)?))?
            .ok_or_else(|| PackageError::UnknownCatalogue(typed.into()))
    }

    /// Adds a catalogue, or brings it up to date. If it cannot be fetched, what was known of it stays.
    pub fn fetch(&self, typed: &str) -> Result<Catalogue> {
        let url = url::normalise(typed)?;
        let known: Option<Withdrawals> = record::read(&self.file(WITHDRAWALS, &url)).unwrap_or_default();
        let apart = known.and_then(|known| known.address).map(|address| (address.read(&self.outbound), address));
        self.fetch_beside(url, apart)
    }

    /// [`Self::fetch`], for a catalogue that keeps its withdrawal list outside its repository, from now on at `address`.
    pub fn fetch_with_list_at(&self, typed: &str, address: ListAddress) -> Result<Catalogue> {
        let url = url::normalise(typed)?;
        match address.read(&self.outbound) {
            List::Unreadable(cause) => {
                Err(PackageError::BadCatalogue { url, cause: format!("its withdrawal list cannot be read ({cause})") })
            }
            list => self.fetch_beside(url, Some((list, address))),
        }
    }

    /// `apart` is the list that is kept outside the repository, with its address. One inside counts too.
    fn fetch_beside(&self, url: String, apart: Option<(List, ListAddress)>) -> Result<Catalogue> {
        let fetched = Fetched::new(&self.root, &url, None)?;
        let fetched_at = time::now();

        let inside =
            withdrawal::FILES.iter().find_map(|path| fetched.read(path, MAX_INDEX_BYTES).transpose()).transpose()?;
        let (apart, address) = apart.unzip();
        let list = inside.map_or(List::Absent, |list| List::read(&list)).and(apart.unwrap_or(List::Absent));
        let withdrawals = Withdrawals { url: url.clone(), fetched_at, list, address };
        let has_withdrawal_list = matches!(withdrawals.list, List::Entries(_));
        let mut catalogue = Catalogue {
            url,
            commit: fetched.commit.clone(),
            fetched_at,
            rows: Vec::new(),
            dropped: Vec::new(),
            has_withdrawal_list,
        };
        let indexed = catalogue.read_rows(&fetched);
        let (index_file, list_file) = (self.file(INDEX, &catalogue.url), self.file(WITHDRAWALS, &catalogue.url));

        // A broken index must not hold back a withdrawal, and a broken list must not undo one.
        if let List::Unreadable(cause) = &withdrawals.list {
            if let Ok(Some(Withdrawals { list: List::Entries(_), .. })) = record::read(&list_file) {
                return Err(catalogue.unusable(format!(
                    "its withdrawal list cannot be read ({cause}), so the last one stays in force"
                )));
            }
            catalogue.dropped.push(Dropped { row: "the withdrawal list".into(), cause: cause.clone() });
        }
        if indexed.is_ok() || index_file.exists() {
            record::write(&list_file, &withdrawals)?;
        }
        indexed?;
        record::write(&index_file, &catalogue)?;
        Ok(catalogue)
    }

    /// Forgets `catalogue`, and its withdrawal list with it.
    pub fn remove(&self, catalogue: &Catalogue) -> Result {
        let files = [WITHDRAWALS, INDEX].map(|kind| self.file(kind, &catalogue.url));
        files
            .iter()
            .try_for_each(|file| scratch::remove(file).map_err(PackageError::io(format!("delete {}", file.display()))))
    }

    /// Holds a version against every withdrawal list, without the network. `from` is the catalogue that it came from,
    /// whose list must have been read. Other lists count too: an id means one thing wherever its bytes were got.
    pub fn check(&self, id: &str, version: &str, from: Option<&str>) -> Result<Vec<Notice>> {
        let lists: Vec<Withdrawals> = self.read_all(WITHDRAWALS)?;
        let mut notices = Vec::new();
        for list in &lists {
            notices.extend(list.judge(id, version)?);
        }
        if let Some(url) = from {
            let never = || PackageError::NeverChecked { url: url.into(), cause: "there is no copy of it here".into() };
            notices.extend(lists.iter().find(|list| list.url == url).ok_or_else(never)?.standing(time::now())?);
        }
        Ok(notices)
    }

    /// The `source.json` that `row` pins.
    pub fn download_source(&self, row: &Row) -> Result<Vec<u8>> {
        let path = Path::new(&row.directory).join("source.json").to_string_lossy().into_owned();
        let bytes = Fetched::new(&self.root, &row.repository, Some(&row.commit))?.read(&path, MAX_DOCUMENT_BYTES)?;
        let bytes = bytes.ok_or_else(|| row.not_as_listed(format!("no {path}")))?;
        let document = json::parse(&bytes).map_err(|error| PackageError::unreadable(&path, error))?;
        let [id, version] = ["id", "version"].map(|key| document[key].as_str().unwrap_or_default());
        row.confirm(id, version).map(|()| bytes)
    }

    fn file(&self, kind: &str, url: &str) -> PathBuf {
        self.root.join(format!("{kind}{}.json", hex::encode(&Sha256::digest(url)[..16])))
    }

    fn read_all<T: serde::de::DeserializeOwned>(&self, kind: &str) -> Result<Vec<T>> {
        let files =
            scratch::children(&self.root, kind).map_err(PackageError::io(format!("read {}", self.root.display())))?;
        files.iter().filter_map(|file| record::read(file).transpose()).collect()
    }
}

impl Catalogue {
    /// The highest version listed under `id`.
    pub fn row(&self, kind: Kind, id: &str) -> Option<&Row> {
        let listed = self.rows.iter().filter(|row| row.kind == kind && row.id == id);
        listed.max_by_key(|row| semver::Version::parse(&row.version).ok())
    }

    fn read_rows(&mut self, fetched: &Fetched) -> Result {
        let mut found_an_index = false;
        for kind in [Kind::Manager, Kind::Source] {
            let (file, key) = kind.index();
            let Some(bytes) = fetched.read(file, MAX_INDEX_BYTES)? else { continue };
            let index = json::parse(&bytes).map_err(|error| self.unusable(format!("{file}, {error}")))?;
            let rows = index[key].as_array().ok_or_else(|| self.unusable(format!("{file} has no list of {key}")))?;
            for (position, row) in rows.iter().enumerate() {
                match Row::read(kind, &self.url, row) {
                    Ok(row) => self.rows.push(row),
                    Err(cause) => {
                        let row = row["name"].as_str().map_or_else(|| format!("{key}[{position}]"), String::from);
                        self.dropped.push(Dropped { row, cause });
                    }
                }
            }
            found_an_index = true;
        }
        if found_an_index {
            Ok(())
        } else {
            Err(self.unusable(format!("its last commit has no {}", Kind::Manager.index().0)))
        }
    }

    fn unusable(&self, cause: String) -> PackageError {
        PackageError::BadCatalogue { url: self.url.clone(), cause }
    }
}

impl Row {
    /// Fetches the package that this row pins, and checks it.
    pub fn stage(&self, store: &Store) -> Result<Staged> {
        let staged = Staged::check(self.download(store)?, &format!("{} {}", self.id, self.version))?;
        self.confirm(&staged.package.manifest.id, &staged.package.manifest.version).map(|()| staged)
    }

    /// Fetches the package that this row pins, and returns every finding in it.
    pub fn lint(&self, store: &Store) -> Result<Vec<Finding>> {
        crate::lint(self.download(store)?.path(), self.directory.rsplit('/').next().filter(|name| !name.is_empty()))
    }

    fn download(&self, store: &Store) -> Result<Scratch> {
        let fetched = Fetched::new(store.root(), &self.repository, Some(&self.commit))?;
        let scratch = Scratch::make(store.root())?;
        fetched.export(&self.directory, Writer::new(scratch.path())?).map(|()| scratch)
    }

    fn confirm(&self, id: &str, version: &str) -> Result {
        if (id, version) == (&self.id, &self.version) {
            Ok(())
        } else {
            Err(self.not_as_listed(format!("{id:?} {version:?}")))
        }
    }

    fn not_as_listed(&self, found: String) -> PackageError {
        PackageError::NotAsListed { listed: format!("{} {}", self.id, self.version), found }
    }
}
