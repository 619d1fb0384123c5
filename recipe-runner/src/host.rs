//! The run account that recipes run under, with the package, our scripts and the compiled policy in it.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use aumos_plan::{Plan, Policy};
use aumos_sandbox::{Account, Command, Confinement, CopyMode, Program};

use crate::entrypoint::Declared;
use crate::error::{Error, Result};

/// The files of `../node` that every kind of process may need.
pub(crate) const SCRIPTS: [(&str, &str); 5] = [
    ("launcher.cjs", include_str!("../node/launcher.cjs")),
    ("code-cache.cjs", include_str!("../node/code-cache.cjs")),
    ("template.cjs", include_str!("../node/template.cjs")),
    ("warm-up.cjs", include_str!("../node/warm-up.cjs")),
    // Node stops at once if it cannot read OpenSSL's configuration, and the machine's is not granted.
    ("openssl.cnf", ""),
];

/// How long a wait goes on before it looks whether it was cancelled.
const PATIENCE: Duration = Duration::from_millis(50);

/// What a [`Runner`](crate::Runner) is made of.
pub struct Setup {
    /// An account that runs no agent and no server.
    pub account: Arc<Account>,
    /// The Node that items run on.
    pub node: Program,
    /// What confines each item.
    pub policy: Policy,
    /// The installed bytes, which no run can write. `None` where only scripts of ours will run.
    pub package: Option<PathBuf>,
    /// The manifest's recipes.
    pub recipes: Vec<Declared>,
    /// The operator's folder where each Node's fitness for fork mode is remembered.
    pub memory: PathBuf,
}

pub(crate) struct Host {
    pub setup: Setup,
    confinement: Mutex<Option<Arc<Confinement>>>,
    stopped: AtomicBool,
}

impl Host {
    pub fn new(setup: Setup) -> Self {
        Self { setup, confinement: Mutex::default(), stopped: AtomicBool::new(false) }
    }

    /// An item's confinement. The first call copies the package in, so a run that starts no recipe never does.
    pub fn confinement(&self) -> Result<Arc<Confinement>> {
        let mut confinement = self.confinement.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ready) = &*confinement {
            return Ok(Arc::clone(ready));
        }
        if let Some(package) = &self.setup.package {
            self.setup.account.copy_package(package, CopyMode::ReadOnly)?;
        }
        for (name, script) in SCRIPTS {
            self.write(name, script.as_bytes())?;
        }
        Ok(Arc::clone(confinement.insert(Arc::new(self.setup.account.confine(&self.plan(&self.setup.policy))?))))
    }

    pub fn plan(&self, policy: &Policy) -> Plan {
        policy.plan(&self.setup.account.facts([&self.setup.node]))
    }

    /// Adds a file beside our scripts, which items can read and not change.
    pub fn write(&self, name: &str, content: &[u8]) -> Result<PathBuf> {
        let path = self.setup.account.layout().run.join(name);
        self.setup.account.write(&path, content, CopyMode::ReadOnly)?;
        Ok(path)
    }

    /// `node FLAGS SCRIPT ARGUMENTS`, in the package's copy.
    pub fn node<'a>(&self, flags: &[&str], script: &str, arguments: &[&Path]) -> Command<'a> {
        let layout = self.setup.account.layout();
        let openssl = format!("--openssl-config={}", layout.run.join("openssl.cnf").display());
        // V8 sizes its heap by the machine, and would put off collecting until the kernel's limit had been passed.
        let heap = format!("--max-old-space-size={}", self.setup.policy.limits.memory_mib / 4 * 3);
        let script = layout.run.join(script);
        let paths = [script.as_path()].into_iter().chain(arguments.iter().copied()).map(|path| path.to_string_lossy());
        let directory = if self.setup.package.is_some() { &layout.package } else { &layout.run };
        Command::new(self.setup.node.path(), directory).args([openssl, heap]).args(flags.iter().copied()).args(paths)
    }

    pub fn stop(&self) {
        self.stopped.store(true, Ordering::SeqCst);
    }

    /// Repeats `wait` until it has a result. `None` once an item's time is up.
    pub fn await_item<T>(
        &self,
        cancelled: &AtomicBool,
        mut wait: impl FnMut(Duration) -> Option<T>,
    ) -> Result<Option<T>> {
        let deadline = Instant::now() + Duration::from_secs(self.setup.policy.limits.seconds.into());
        loop {
            let result = wait(PATIENCE);
            // Stopping kills the process, which must not pass for a crash of the recipe's.
            if self.stopped.load(Ordering::SeqCst) || (result.is_none() && cancelled.load(Ordering::SeqCst)) {
                return Err(Error::Stopped);
            }
            if result.is_some() || Instant::now() >= deadline {
                return Ok(result);
            }
        }
    }
}
