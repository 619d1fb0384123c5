//! What the two vendors' CLIs have in common: npm installs them, and each keeps a login of its own.

use std::env::consts::{ARCH, OS};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use aumos_amp::manifest::Vendor;
use aumos_home::{Code, Error, Result, Site};
use aumos_sandbox::{Pool, Program};

use crate::claude::Claude;
use crate::codex::Codex;
use crate::login::Login;
use crate::programs;

/// The names that one vendor uses.
pub(crate) struct Names {
    pub npm_package: &'static str,
    /// The variable that names its configuration folder.
    pub folder_variable: &'static str,
    /// That folder otherwise, in the operator's home.
    pub folder: &'static str,
    /// The variables from which it takes a key or a token.
    pub key_variables: &'static [&'static str],
    /// The variables that send it to a cloud provider, with that provider's login.
    pub provider_variables: &'static [&'static str],
    /// The variable that sends it to a gateway.
    pub base_url_variable: &'static str,
    /// What a person does to get a working login.
    pub login_remedy: &'static str,
}

impl Names {
    /// The variables that make it pass over the login that it stores.
    pub fn login_variables(&self) -> impl Iterator<Item = &'static str> {
        self.key_variables.iter().chain(self.provider_variables).copied()
    }
}

/// A vendor's CLI as it is installed for the operator, outside any run.
pub(crate) trait VendorCli: Sync {
    fn names(&self) -> &'static Names;

    /// Where its binary is within npm's package for this platform.
    fn binary_in_package(&self) -> String;

    /// The files of its installation that `binary` needs.
    fn helpers(&self, _binary: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The login that it keeps in its configuration `folder`.
    fn stored_login(&self, folder: &Path) -> Option<Login>;

    /// A login that the CLI takes for one of the same kind as `real`. Its token ends in `nonce`.
    fn dummy(&self, real: &Login, nonce: &str) -> Login;

    /// Has the CLI, which `command` starts, renew the `stale` login that it stores, without asking a model.
    fn renew(&self, site: &Site, stale: &Login, command: Command) -> io::Result<()>;
}

pub(crate) fn cli(vendor: Vendor) -> &'static dyn VendorCli {
    match vendor {
        Vendor::Claude => &Claude,
        Vendor::Codex => &Codex,
    }
}

/// The variable that sends the vendor's CLI to a gateway.
pub fn base_url_variable(vendor: Vendor) -> &'static str {
    cli(vendor).names().base_url_variable
}

/// The vendor's own binary, which npm hides behind a wrapper.
pub fn locate(site: &Site, vendor: Vendor) -> Result<PathBuf> {
    let package = cli(vendor).names().npm_package;
    let missing = |what: String| {
        let message = format!("{what}; install it with `npm install -g {package}`, or choose another --runtime");
        Error::new(Code::VendorMissing, message)
    };

    let found = programs::find(site, vendor.as_str()).and_then(|path| path.canonicalize().ok());
    let found = found.ok_or_else(|| missing(format!("`{vendor}` is not installed")))?;
    if programs::is_native(&found) {
        return Ok(found);
    }

    // Looked for as Node would resolve it from the wrapper.
    let os = OS.replace("macos", "darwin");
    let architecture = ARCH.replace("x86_64", "x64").replace("aarch64", "arm64");
    let binary = format!("node_modules/{package}-{os}-{architecture}/{}", cli(vendor).binary_in_package());
    let native = found.ancestors().map(|folder| folder.join(&binary)).find(|path| programs::is_native(path));
    let native = native.and_then(|path| path.canonicalize().ok());
    native.ok_or_else(|| missing(format!("{} is a script with no `{vendor}` binary behind it", found.display())))
}

/// The vendor's binary and its helpers, made reachable for run accounts.
pub fn expose(site: &Site, pool: &Pool, vendor: Vendor) -> Result<Program> {
    let binary = locate(site, vendor)?;
    Ok(pool.expose(&binary, &cli(vendor).helpers(&binary))?)
}
