//! The one trust store.

use std::path::PathBuf;

use rustls::pki_types::CertificateDer;
use rustls_native_certs::{load_certs_from_paths, load_native_certs};

use crate::error::NetError;

/// Where the site says that its certificate authorities are.
pub(crate) struct Trust {
    /// This and `folders` replace the system's store.
    file: Option<PathBuf>,
    folders: Vec<PathBuf>,
    /// These add to it. The agent CLIs take a site's CA from here, so a site that runs them has often set no other.
    extra: Vec<PathBuf>,
}

impl Trust {
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let folders = variable("SSL_CERT_DIR").unwrap_or_default();
        Self {
            file: variable("SSL_CERT_FILE").map(PathBuf::from),
            folders: folders.split(':').filter(|folder| !folder.is_empty()).map(PathBuf::from).collect(),
            extra: ["NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE"]
                .into_iter()
                .filter_map(&variable)
                .map(PathBuf::from)
                .collect(),
        }
    }

    pub fn load(&self) -> Result<Vec<CertificateDer<'static>>, NetError> {
        let mut stores = Vec::new();
        if self.file.is_none() && self.folders.is_empty() {
            stores.push(load_native_certs());
        }
        stores.extend(self.file.iter().chain(&self.extra).map(|file| load_certs_from_paths(Some(file), None)));
        stores.extend(self.folders.iter().map(|folder| load_certs_from_paths(None, Some(folder))));

        let first_error = stores.iter().flat_map(|store| &store.errors).next();
        let cause = first_error.map(|error| format!(" ({error})")).unwrap_or_default();
        let roots: Vec<_> = stores.into_iter().flat_map(|store| store.certs).collect();
        if roots.is_empty() { Err(NetError::NoRoots { cause }) } else { Ok(roots) }
    }
}
