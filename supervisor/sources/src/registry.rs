//! What the investor has installed: `sources/<id>.json` and `connections/<id>.json`, with their secrets in the vault.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use aumos_amp::time;
use aumos_net::Outbound;
use aumos_store::{JsonFileError, JsonFormat};
use aumos_vault::{ExposeSecret, SHORTEST_MASKED, SecretString, Vault};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::connectors::{CONNECTORS, Connector};
use crate::error::{Result, SourceError};
use crate::relay::Relay;
use crate::spec::{SourceSpec, is_printable};

const FORMAT: JsonFormat = JsonFormat::version(1);
/// Half of what the SEC allows one caller.
const PER_MINUTE: u32 = 300;
const TIMEOUT_SECONDS: u64 = 20;

/// Values by the names of their credentials.
pub type Secrets = BTreeMap<String, SecretString>;

/// How hard one vendor may be pressed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// The most requests a minute, over all runs.
    pub per_minute: u32,
    /// How long the vendor may stay silent.
    pub timeout_seconds: u64,
}

/// What the investor gave. Whatever is left out stays as it was.
#[derive(Default)]
pub struct Settings {
    /// A new [`Limits::per_minute`].
    pub per_minute: Option<u32>,
    /// A new [`Limits::timeout_seconds`].
    pub timeout_seconds: Option<u64>,
    /// New values of credentials.
    pub secrets: Secrets,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    #[serde(with = "time::wire")]
    added_at: Timestamp,
    limits: Limits,
    /// A connection has none: its paths are in our source, where no file can add to them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    document: Option<SourceSpec>,
}

/// Where one source or connection keeps its files and secrets.
#[derive(Clone)]
pub(crate) struct Slot {
    folder: PathBuf,
    id: String,
    pub connector: Option<&'static Connector>,
    pub vault: Vault,
    pub outbound: Outbound,
}

impl Slot {
    pub fn file(&self, extension: &str) -> PathBuf {
        self.folder.join(format!("{}.{extension}", self.id))
    }

    fn prefix(&self) -> String {
        format!("{}/{}", if self.connector.is_some() { "connection" } else { "source" }, self.id)
    }

    /// No credential's name starts with a dot.
    pub fn token_key(&self) -> String {
        format!("{}/.token", self.prefix())
    }

    fn load(self) -> Result<Option<Relay>> {
        let path = self.file("json");
        let damaged = |cause: &dyn ToString| SourceError::Damaged { path: path.clone(), cause: cause.to_string() };
        let record: Record = match FORMAT.read(&path) {
            Ok(Some(record)) => record,
            Ok(None) => return Ok(None),
            Err(JsonFileError::Io(source)) => return Err(SourceError::Io { path, source }),
            Err(JsonFileError::Damaged(cause)) => return Err(damaged(&cause)),
            Err(JsonFileError::Newer { found, known }) => return Err(SourceError::Newer { path, found, known }),
        };

        let spec = self.connector.map(Connector::spec).or(record.document).filter(|spec| spec.id == self.id);
        let spec = spec.ok_or_else(|| damaged(&"it holds no document of this id"))?;
        spec.check().map_err(|cause| damaged(&cause))?;

        let mut secrets = Secrets::new();
        for name in spec.credentials.iter().map(|credential| &credential.name) {
            secrets.extend(self.vault.get(&format!("{}/{name}", self.prefix()))?.map(|value| (name.clone(), value)));
        }
        Ok(Some(Relay::new(spec, record.limits, record.added_at, self, secrets)))
    }

    /// Says whether there was anything to remove.
    fn remove(&self) -> Result<bool> {
        let path = self.file("json");
        let existed = match fs::remove_file(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => false,
            other => other.map(|()| true).map_err(SourceError::io(&path))?,
        };
        self.vault.remove_prefix(&self.prefix())?;
        Ok(existed)
    }
}

/// The sources and logins of one state directory.
#[derive(Clone)]
pub struct Registry {
    pub(crate) home: PathBuf,
    outbound: Outbound,
}

impl Registry {
    /// [`Self::open_with`] the proxy and certificates that this process's environment names.
    pub fn open(home: &Path) -> Self {
        Self::open_with(home, Outbound::from_variables(|name| std::env::var(name).ok()))
    }

    /// Reads and makes nothing until it is asked. Vendors are reached through `outbound`.
    pub fn open_with(home: &Path, outbound: Outbound) -> Self {
        Self { home: home.into(), outbound }
    }

    /// By id. One that cannot be read does not hide the others.
    pub fn sources(&self) -> Vec<Result<Relay>> {
        let folder = self.home.join("sources");
        let entries = match fs::read_dir(&folder) {
            Ok(entries) => entries.flatten(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Vec::new(),
            Err(error) => return vec![Err(SourceError::io(&folder)(error))],
        };
        let id = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_suffix(".json")?.to_owned());
        let mut ids: Vec<_> = entries.filter_map(id).collect();
        ids.sort();
        ids.iter().filter_map(|id| self.slot(id, None).load().transpose()).collect()
    }

    /// The linked logins, in the order of [`CONNECTORS`].
    pub fn connections(&self) -> Vec<Result<Relay>> {
        CONNECTORS.iter().filter_map(|&known| self.slot(known.id, Some(known)).load().transpose()).collect()
    }

    /// What installing `spec` would give, with nothing saved. Stored credentials carry over only if the new document
    /// sends them to no new host.
    pub fn draft_source(&self, spec: SourceSpec, settings: Settings) -> Result<Relay> {
        self.draft(self.slot(&spec.id, None), spec, PER_MINUTE, settings)
    }

    /// What linking `connector` would give, with nothing saved.
    pub fn draft_connection(&self, connector: &'static Connector, settings: Settings) -> Result<Relay> {
        self.draft(self.slot(connector.id, Some(connector)), connector.spec(), connector.per_minute, settings)
    }

    fn draft(&self, slot: Slot, spec: SourceSpec, per_minute: u32, settings: Settings) -> Result<Relay> {
        for folder in [&slot.folder, &self.home.join("vault")] {
            aumos_store::create_folder(folder).map_err(SourceError::io(folder))?;
        }
        let old = match slot.clone().load() {
            Err(SourceError::Damaged { .. }) => None,
            other => other?,
        };

        let before = old.as_ref().map_or(Limits { per_minute, timeout_seconds: TIMEOUT_SECONDS }, |old| old.limits);
        let limits = Limits {
            per_minute: settings.per_minute.unwrap_or(before.per_minute),
            timeout_seconds: settings.timeout_seconds.unwrap_or(before.timeout_seconds),
        };

        let mut secrets =
            old.filter(|old| reaches_no_further(&spec, &old.spec)).map(|old| old.secrets).unwrap_or_default();
        for (name, value) in settings.secrets {
            let text = value.expose_secret();
            if !is_printable(text) || !(SHORTEST_MASKED..=8192).contains(&text.len()) {
                let rule = format!("{SHORTEST_MASKED} to 8192 printable ASCII characters; check what was pasted");
                return Err(SourceError::BadCredential(format!("the value of {name} must be {rule}")));
            }
            secrets.insert(name, value);
        }
        secrets.retain(|name, _| spec.credentials.iter().any(|credential| credential.name == *name));
        Ok(Relay::new(spec, limits, time::now(), slot, secrets))
    }

    /// At no moment is a secret stored beside a document that it was not given for.
    pub fn save(&self, draft: &Relay) -> Result<()> {
        let slot = &draft.slot;
        let old = slot.clone().load().ok().flatten();
        if draft.connector.is_none() && old.as_ref().is_none_or(|old| !reaches_no_further(&draft.spec, &old.spec)) {
            slot.remove()?;
        }

        for (name, value) in &draft.secrets {
            slot.vault.set(&format!("{}/{name}", slot.prefix()), value)?;
        }
        let document = draft.connector.is_none().then(|| draft.spec.clone());
        let record = Record { added_at: draft.added_at, limits: draft.limits, document };
        let path = slot.file("json");
        FORMAT.write(&path, &record).map_err(SourceError::io(&path))?;

        for name in old.iter().flat_map(|old| old.secrets.keys()).filter(|name| !draft.secrets.contains_key(*name)) {
            slot.vault.remove_prefix(&format!("{}/{name}", slot.prefix()))?;
        }
        Ok(())
    }

    /// Removes the document and its credentials, and says whether it was there. The cache keeps what it holds.
    pub fn remove_source(&self, id: &str) -> Result<bool> {
        let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        Ok(is_id && self.slot(&id.to_ascii_lowercase(), None).remove()?)
    }

    /// Removes the login and its keys, and says whether it was there.
    pub fn remove_connection(&self, connector: &'static Connector) -> Result<bool> {
        self.slot(connector.id, Some(connector)).remove()
    }

    fn slot(&self, id: &str, connector: Option<&'static Connector>) -> Slot {
        let folder = self.home.join(if connector.is_some() { "connections" } else { "sources" });
        Slot {
            folder,
            id: id.into(),
            connector,
            vault: Vault::open(self.home.join("vault")),
            outbound: self.outbound.clone(),
        }
    }
}

fn reaches_no_further(new: &SourceSpec, old: &SourceSpec) -> bool {
    new.hosts.iter().all(|host| old.hosts.contains(host))
}

impl Relay {
    /// Makes one cheap request with a broker login. A source has no request that is known to be cheap.
    pub fn check_login(&self) -> Result<()> {
        let Some(Connector { probe: (path, query), .. }) = self.connector else { return Ok(()) };
        match self.ask(path, query, time::now()) {
            // Only a good login is told that.
            Err(error) if crate::prices::has_no_rate(&error) => Ok(()),
            answer => answer.map(drop),
        }
    }
}
