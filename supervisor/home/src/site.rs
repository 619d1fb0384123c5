//! What the supervisor takes from the process around it. It is captured once, so that no library reads the environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use aumos_net::Outbound;

use crate::{Code, Error, Result};

/// The operator's variables and home folder, and the installed `aumos-supervisor`.
#[derive(Clone)]
pub struct Site {
    variables: BTreeMap<OsString, OsString>,
    operator_home: Option<PathBuf>,
    program: PathBuf,
    outbound: Outbound,
}

impl Site {
    /// A site with just these variables. `program` is `aumos-supervisor`, which runs start as keeper and bridge.
    pub fn new(variables: impl IntoIterator<Item = (OsString, OsString)>, program: impl Into<PathBuf>) -> Self {
        let variables: BTreeMap<_, _> = variables.into_iter().collect();
        let operator_home = variables.get(OsStr::new("HOME")).filter(|home| !home.is_empty()).map(PathBuf::from);
        let outbound = Outbound::from_variables(|name| Some(variables.get(OsStr::new(name))?.to_str()?.into()));
        Self { variables, operator_home, program: program.into(), outbound }
    }

    /// For a host: this process's variables, and the `aumos-supervisor` on its PATH.
    pub fn from_process() -> Result<Self> {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
        let program = folders.map(|folder| folder.join("aumos-supervisor")).find(|program| program.is_file());
        let missing = "aumos-supervisor is not on the PATH; install it, or name it with `Site::from_process_with`";
        Ok(Self::from_process_with(program.ok_or_else(|| Error::new(Code::CannotConfine, missing))?))
    }

    /// This process's variables, with `program` as the installed `aumos-supervisor`.
    pub fn from_process_with(program: impl Into<PathBuf>) -> Self {
        Self { operator_home: std::env::home_dir(), ..Self::new(std::env::vars_os(), program) }
    }

    /// A variable's value, if it is set and is UTF-8.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str()
    }

    /// The path in a variable, unless it is unset or empty.
    pub fn path_in(&self, name: &str) -> Option<&Path> {
        self.variables.get(OsStr::new(name)).filter(|path| !path.is_empty()).map(Path::new)
    }

    /// Every variable, as for a program that is started as the operator.
    pub fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The operator's home folder.
    pub fn operator_home(&self) -> Option<&Path> {
        self.operator_home.as_deref()
    }

    /// The installed `aumos-supervisor`.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// How the supervisor reaches other machines from here: the site's proxy and trusted roots.
    pub fn outbound(&self) -> &Outbound {
        &self.outbound
    }

    /// The operator's usual state directory: `$AUMOS_HOME`, or `~/.aumos`.
    pub fn state_directory(&self) -> Option<PathBuf> {
        self.path_in("AUMOS_HOME").map(PathBuf::from).or_else(|| Some(self.operator_home()?.join(".aumos")))
    }
}

/// The variables are left out, since they may hold secrets.
impl std::fmt::Debug for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Site").field("program", &self.program).finish_non_exhaustive()
    }
}
