//! Where a withdrawal list is, for a catalogue that keeps none in its repository.

use std::io;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use aumos_net::{Outbound, Reach};
use serde::{Deserialize, Serialize};
use ureq::http::Uri;

use super::MAX_INDEX_BYTES;
use super::withdrawal::List;

const LONGEST_DOWNLOAD: Duration = Duration::from_secs(60);
const MOST_REDIRECTS: u32 = 5;

/// The address of a withdrawal list, as the operator gave it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ListAddress {
    /// An `https://` address.
    Web(String),
    /// The absolute path of a file on this machine.
    File(PathBuf),
}

impl FromStr for ListAddress {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.trim();
        if !typed.contains("://") || typed.starts_with("file://") {
            let path = std::path::absolute(typed.trim_start_matches("file://"));
            return path.map(Self::File).map_err(|error| error.to_string());
        }
        let address = typed.parse::<Uri>().ok().filter(|address| address.scheme_str() == Some("https"));
        match address.as_ref().and_then(Uri::authority) {
            Some(authority) if !authority.as_str().contains('@') => Ok(Self::Web(typed.into())),
            _ => Err("give an https address that holds no login, or a file".into()),
        }
    }
}

impl ListAddress {
    pub(super) fn read(&self, outbound: &Outbound) -> List {
        let (bytes, shown) = match self {
            Self::Web(address) => (download(address, outbound), address.clone()),
            Self::File(path) => (aumos_store::read_file(path, MAX_INDEX_BYTES), path.display().to_string()),
        };
        match bytes.map(|bytes| List::read(&bytes)) {
            Ok(List::Unreadable(cause)) => List::Unreadable(format!("{shown}: {cause}")),
            Ok(list) => list,
            Err(cause) => List::Unreadable(format!("{shown}: {cause}")),
        }
    }
}

/// The request carries no credential, so it may be redirected, as downloads from a forge are.
fn download(address: &str, outbound: &Outbound) -> io::Result<Vec<u8>> {
    let address: Uri = address.parse().map_err(io::Error::other)?;
    let agent = outbound.agent(address.host().unwrap_or_default(), Reach::Any).map_err(io::Error::other)?;
    let request = agent.get(address).config().https_only(true).max_redirects(MOST_REDIRECTS).http_status_as_error(true);
    let answer = request.timeout_global(Some(LONGEST_DOWNLOAD)).build().call().map_err(io::Error::other)?;
    aumos_store::read_at_most(answer.into_body().into_reader(), MAX_INDEX_BYTES)
}
