//! The ids that the supervisor makes, and the names of its runtimes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::manifest::Vendor;

const MAX_ID_BYTES: usize = 100;

/// A new id such as `run_01k…`. Ids sort by the millisecond in which they were made, and cannot be guessed.
pub fn new_id(prefix: &str) -> String {
    const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system's random source cannot fail once it has booted");
    bytes[..6].copy_from_slice(&jiff::Timestamp::now().as_millisecond().to_be_bytes()[2..]);

    let number = u128::from_be_bytes(bytes);
    let digits = (0..26).rev().map(|place| char::from(DIGITS[(number >> (5 * place)) as usize % 32]));
    format!("{prefix}_{}", digits.collect::<String>())
}

/// Text that was given for an id, and cannot be one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not the id of {of}")]
pub struct BadId {
    text: String,
    of: &'static str,
}

/// Ids name folders and appear in commands, so none may look like an option or climb out of a folder.
fn is_id(text: &str) -> bool {
    text.len() <= MAX_ID_BYTES
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
}

/// Declares an id, which is a plain string in JSON and can be used wherever a `&str` can.
macro_rules! id {
    ($(#[$about:meta])* $name:ident, prefix $prefix:literal, of $of:literal) => {
        $(#[$about])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String", into = "String")]
        pub struct $name(String);

        impl $name {
            /// One that has never been used.
            pub fn generate() -> Self {
                Self(new_id($prefix))
            }

            /// Its text, which is safe as the name of a file.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = BadId;

            fn try_from(text: String) -> Result<Self, BadId> {
                if is_id(&text) { Ok(Self(text)) } else { Err(BadId { text, of: $of }) }
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                text.to_owned().try_into()
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    };
}

id! {
    /// Names one run, such as `run_01k…`.
    RunId, prefix "run", of "a run"
}

id! {
    /// Names one installed manager, such as `agt_01k…`. It is never reused, even where the instance's name is.
    InstanceId, prefix "agt", of "an instance"
}

crate::word::words! {
    /// What plays the manager in a run.
    #[non_exhaustive]
    RuntimeName {
        /// Anthropic's CLI.
        Claude = "claude",
        /// OpenAI's CLI.
        Codex = "codex",
        /// The built-in client, which uses no model.
        Reference = "reference",
        /// A program that the operator named for one run. No instance is set to it.
        Command = "command",
    }
}

impl RuntimeName {
    /// The vendor whose CLI and login it needs, if any.
    pub fn vendor(self) -> Option<Vendor> {
        match self {
            Self::Claude => Some(Vendor::Claude),
            Self::Codex => Some(Vendor::Codex),
            Self::Reference | Self::Command => None,
        }
    }
}

impl From<Vendor> for RuntimeName {
    fn from(vendor: Vendor) -> Self {
        match vendor {
            Vendor::Claude => Self::Claude,
            Vendor::Codex => Self::Codex,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_generated_id_reads_back_from_text_and_from_json() {
        let id = RunId::generate();
        assert!(id.starts_with("run_") && id != RunId::generate());
        assert_eq!(id.parse(), Ok(id.clone()));
        assert_eq!(serde_json::from_value::<RunId>(id.as_str().into()).unwrap(), id);
    }

    #[test]
    fn an_id_cannot_leave_its_folder_or_pass_for_an_option() {
        for text in ["", "..", "../run_1", "run_1/x", "-rf", "run 1", &"a".repeat(MAX_ID_BYTES + 1)] {
            assert!(text.parse::<InstanceId>().is_err(), "{text}");
            assert!(serde_json::from_value::<InstanceId>(text.into()).is_err(), "{text}");
        }
    }
}
