//! Chooses a run's adapter, and takes it from being found to being started.

use std::collections::BTreeMap;

use aumos_amp::RuntimeName;
use aumos_amp::manifest::Vendor;
use aumos_fund::Instance;
use aumos_home::{Code, Error, Home, Result};
use aumos_proxy::{Api, Authentication};
use aumos_sandbox::{Exit, Pool, Program};

use crate::adapter::{self, Adapter};
use crate::claude::Claude;
use crate::codex::Codex;
use crate::command::Command;
use crate::custody::Arrangement;
use crate::reference::Reference;
use crate::{Custody, InUse, Notice, Setting, Start, TokenNeed};

/// What plays the manager in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    /// A vendor's CLI.
    Vendor(Vendor),
    /// The built-in client, which uses no model.
    Reference,
    /// Any program and its arguments, in the vendor CLI's place.
    Command(Vec<String>),
}

/// A runtime that was found on this machine, with its login.
pub struct Ready {
    /// Which one it is.
    pub runtime: Runtime,
    /// `None` where the run's own PATH or package has the program.
    pub program: Option<Program>,
    arrangement: Option<Arrangement>,
}

impl Runtime {
    /// The instance's runtime, unless a `command` takes its place. One that this release lacks is refused by name.
    pub fn of(instance: &Instance, command: &[String]) -> Result<Self> {
        if !command.is_empty() {
            return Ok(Self::Command(command.into()));
        }
        if instance.runtime == RuntimeName::Reference.as_str() {
            return Ok(Self::Reference);
        }
        instance.runtime.parse().map(Self::Vendor).map_err(|_| {
            let Instance { name, runtime, .. } = instance;
            let message = format!(
                "{name} is set to the runtime {runtime:?}, which this release does not have; upgrade \
                 aumos-supervisor, or run `aumos-supervisor configure {name} --runtime claude`"
            );
            Error::new(Code::UnknownRuntime, message)
        })
    }

    /// The name that records and policies know it by.
    pub fn name(&self) -> RuntimeName {
        match self {
            Self::Vendor(vendor) => (*vendor).into(),
            Self::Reference => RuntimeName::Reference,
            Self::Command(_) => RuntimeName::Command,
        }
    }

    fn adapter(&self) -> Box<dyn Adapter + '_> {
        match self {
            Self::Vendor(Vendor::Claude) => Box::new(Claude),
            Self::Vendor(Vendor::Codex) => Box::new(Codex),
            Self::Reference => Box::new(Reference),
            Self::Command(words) => Box::new(Command(words)),
        }
    }

    /// Finds its program and its login. `passed` holds the variables of `--pass-env`, which may be a login themselves.
    pub fn get_ready(
        self,
        home: &Home,
        pool: &Pool,
        passed: &BTreeMap<String, String>,
        need: TokenNeed,
    ) -> Result<Ready> {
        let program = self.adapter().find(home.site(), pool)?;
        let arrangement = self.name().vendor().map(|vendor| Arrangement::of(home, vendor, passed, need)).transpose()?;
        Ok(Ready { runtime: self, program, arrangement })
    }

    /// What a line of its stdout means. A line that is not one of its events means nothing.
    pub fn notices(&self, line: &[u8]) -> Vec<Notice> {
        serde_json::from_slice(line).map(|event| self.adapter().notices(&event)).unwrap_or_default()
    }

    /// Why a runtime that gave no reason exited with a failure, from the end of its stderr.
    pub fn explain_exit(&self, exit: &Exit, last_words: &str) -> Error {
        self.adapter().failure_in(last_words).unwrap_or_else(|| {
            let said = if last_words.is_empty() { String::new() } else { format!(": {last_words}") };
            Error::new(Code::AgentFailed, format!("the {} runtime {exit} and submitted nothing{said}", self.name()))
        })
    }
}

impl Ready {
    /// The values of its real login, for masking.
    pub fn secrets(&self) -> &[String] {
        self.arrangement.as_ref().map_or(&[], |arrangement| &arrangement.secrets)
    }

    /// Who holds the token, for a runtime that has one.
    pub fn custody(&self) -> Option<Custody> {
        self.arrangement.as_ref().map(|arrangement| arrangement.custody)
    }

    /// The interface that its login is for.
    pub fn api(&self) -> Option<Api> {
        self.arrangement.as_ref().map(|arrangement| arrangement.api)
    }

    /// The login as its proxy needs it, if it is to have one. It is given once.
    pub fn take_authentication(&mut self) -> Option<Authentication> {
        self.arrangement.as_mut()?.for_the_proxy.take()
    }

    /// The mark on a login that the run holds inside it. Keep it until the run has ended.
    pub fn take_in_use(&mut self) -> Option<InUse> {
        self.arrangement.as_mut()?.in_use.take()
    }

    /// Writes whatever files the runtime needs into the account.
    pub fn prepare(&self, setting: &Setting) -> Result<Start> {
        let program = self.program.as_ref().map(|program| program.path().into()).unwrap_or_default();
        let mut start = Start { program, stdin: setting.package.prompt()?, ..Start::default() };

        let origin = setting.proxy.and_then(|proxy| proxy.origin.as_deref());
        if origin.is_some_and(|origin| origin.starts_with("https://127.0.0.1:")) {
            let variable = |name: &str| setting.environment.get(name).map(String::as_str);
            start.environment.extend(adapter::loopback_exemption(variable));
        }

        let login = self.arrangement.as_ref().and_then(|arrangement| arrangement.for_the_run.as_ref());
        self.runtime.adapter().prepare(setting, login, start)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn instance_on(runtime: &str) -> Instance {
        let package = json!({"id": "p", "version": "1.0.0", "digest": "", "origin": {}});
        let instant = "2026-01-01T00:00:00.000Z";
        let instance = json!({
            "name": "growth", "id": "inst_1", "package": package, "manager": "m", "portfolio": "mine",
            "runtime": runtime, "language": "en", "schedule": [], "paused": false, "onHostBook": false,
            "installedAt": instant, "awakeSince": instant,
        });
        serde_json::from_value(instance).unwrap()
    }

    #[test]
    fn a_stored_runtime_that_is_unknown_is_refused_by_name() {
        assert_eq!(Runtime::of(&instance_on("reference"), &[]).unwrap(), Runtime::Reference);
        assert_eq!(Runtime::of(&instance_on("codex"), &[]).unwrap(), Runtime::Vendor(Vendor::Codex));
        for unknown in ["gemini", "command", ""] {
            let refused = Runtime::of(&instance_on(unknown), &[]).unwrap_err();
            assert!(refused.code == Code::UnknownRuntime && refused.message.contains(&format!("{unknown:?}")));
        }
    }
}
