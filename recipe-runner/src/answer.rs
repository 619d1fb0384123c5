//! What a recipe's output means: an answer for a task, or a checker's verdict.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::item::{Ending, Finished};

const GIST_CHARACTERS: usize = 500;
const PRINTED_CHARACTERS: usize = 8000;

/// The JSON of an item's answer file, or why it has none.
pub type Answer = Result<String, Failure>;

/// Why an item has no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    /// The kind of failure.
    pub reason: Reason,
    /// What happened, in the recipe's own words where it gave any.
    pub message: String,
}

/// The kinds of [`Failure`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The recipe answered `ok: false`.
    Reported,
    /// It exited with another status than 0, or died of a signal.
    Crashed,
    /// It ran out of time.
    Timeout,
    /// It printed more than its limit.
    Flooded,
    /// It was refused more memory.
    OutOfMemory,
    /// It exited with 0, and printed no answer.
    BadAnswer,
    /// The answer could not land: a checker refused it, or the folder did.
    NotWritten,
    /// The item's readings could not be fetched.
    NoReadings,
}

#[derive(Deserialize)]
struct Line<'a> {
    ok: bool,
    #[serde(borrow, default, deserialize_with = "even_if_null")]
    output: Option<&'a RawValue>,
    #[serde(default)]
    empty: bool,
    #[serde(default)]
    reason: Value,
    #[serde(default)]
    failure: Value,
}

fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

impl Finished {
    /// `output` keeps the very bytes that the recipe printed. Lines logged around the answer are passed over.
    pub fn answer(&self) -> Answer {
        let fail = |reason, message| Err(Failure { reason, message });
        let reason = match self.ending {
            Ending::Exited(0) => None,
            Ending::Exited(_) | Ending::Signalled(_) => Some(Reason::Crashed),
            Ending::TimedOut { .. } => Some(Reason::Timeout),
            Ending::Flooded { .. } => Some(Reason::Flooded),
            Ending::OutOfMemory { .. } => Some(Reason::OutOfMemory),
        };
        match reason {
            Some(Reason::Crashed) => {
                return fail(Reason::Crashed, format!("the recipe {}: {}", self.ending, gist(&self.stderr)));
            }
            Some(reason) => return fail(reason, format!("the recipe {}", self.ending)),
            None => {}
        }
        match self.documents().find_map(|text| serde_json::from_slice::<Line>(text).ok()) {
            Some(Line { ok: false, failure: Value::String(why), .. }) => {
                fail(Reason::Reported, cut(&why, GIST_CHARACTERS))
            }
            Some(Line { ok: false, failure, .. }) => fail(Reason::Reported, cut(&failure.to_string(), GIST_CHARACTERS)),
            Some(Line { empty: true, reason, .. }) => Ok(json!({ "empty": true, "reason": reason }).to_string()),
            Some(Line { output: Some(output), .. }) => Ok(output.get().into()),
            _ => {
                let printed = gist(&String::from_utf8_lossy(&self.stdout));
                fail(
                    Reason::BadAnswer,
                    format!("a recipe must print one line, {{\"ok\":true,\"output\":…}}; this one: {printed}"),
                )
            }
        }
    }

    /// A checker accepts by exiting with 0 and printing no `ok: false`. A refusal holds what it printed.
    pub fn verdict(&self) -> Result<(), String> {
        #[derive(Deserialize)]
        struct Said {
            ok: bool,
        }
        let says_no = |text| serde_json::from_slice::<Said>(text).is_ok_and(|said| !said.ok);
        let printed = || {
            let streams = [String::from_utf8_lossy(&self.stdout), self.stderr.as_str().into()];
            let streams =
                streams.iter().map(|text| cut(text.trim(), PRINTED_CHARACTERS)).filter(|text| !text.is_empty());
            streams.collect::<Vec<_>>().join("\n")
        };
        match self.ending {
            Ending::Exited(0) if !self.documents().any(says_no) => Ok(()),
            Ending::Exited(_) if !printed().is_empty() => Err(printed()),
            ending => Err(format!("the checker {ending}\n{}", printed()).trim_end().into()),
        }
    }

    /// The whole of stdout, and then each line from the last, where it could be a JSON object.
    fn documents(&self) -> impl Iterator<Item = &[u8]> {
        let lines = self.stdout.rsplit(|byte| *byte == b'\n');
        std::iter::once(&self.stdout[..]).chain(lines).filter(|text| text.trim_ascii_start().starts_with(b"{"))
    }
}

/// The part of Node's report that says what went wrong: the error and where it was thrown.
pub(crate) fn gist(printed: &str) -> String {
    let lines: Vec<&str> = printed.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let is_error = |line: &&str| line.split([':', ' ']).next().is_some_and(|word| word.ends_with("Error"));
    let kept = lines.iter().position(is_error).map_or(&lines[..], |error| &lines[error..lines.len().min(error + 2)]);
    if kept.is_empty() { "it printed nothing".into() } else { cut(&kept.join(" "), GIST_CHARACTERS) }
}

fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn exited(status: i32, stdout: &str, stderr: &str) -> Finished {
        Finished { ending: Ending::Exited(status), stdout: stdout.into(), stderr: stderr.into() }
    }

    #[test]
    fn the_answer_is_the_output_as_it_was_printed() {
        for (stdout, answer) in [
            (
                "{\"ok\":true,\"output\":{\"b\":1.10,\"a\":12345678901234567890}}\n",
                "{\"b\":1.10,\"a\":12345678901234567890}",
            ),
            ("starting\n{\"ok\":true,\"output\":null}\r\ndone\n", "null"),
            ("{\n \"ok\": true,\n \"output\": [1]\n}", "[1]"),
            ("{\"ok\":true,\"empty\":true,\"reason\":\"no bars\"}", "{\"empty\":true,\"reason\":\"no bars\"}"),
        ] {
            assert_eq!(exited(0, stdout, "").answer().as_deref(), Ok(answer));
        }
    }

    #[test]
    fn anything_else_fails_with_its_reason() {
        let thrown =
            "file:///p/a.mjs:1\nthrow new TypeError('x');\n^\n\nTypeError: x\n    at file:///p/a.mjs:1:7\n    at more";
        for (finished, reason, message) in [
            (exited(0, "{\"ok\":false,\"failure\":\"no bars\"}", ""), Reason::Reported, "no bars"),
            (exited(0, "{\"ok\":true}", ""), Reason::BadAnswer, "this one: {\"ok\":true}"),
            (exited(0, "[true, 1]", ""), Reason::BadAnswer, "[true, 1]"),
            (exited(1, "{\"ok\":true,\"output\":1}", thrown), Reason::Crashed, "TypeError: x at file:///p/a.mjs:1:7"),
        ] {
            let failure = finished.answer().unwrap_err();
            assert!(failure.reason == reason && failure.message.ends_with(message), "{failure:?}");
        }
    }

    #[test]
    fn a_checker_accepts_only_by_exiting_with_zero_and_not_saying_no() {
        assert_eq!(exited(0, "", "a warning").verdict(), Ok(()));
        assert_eq!(exited(1, "weight > 1\n", "see line 3\n").verdict(), Err("weight > 1\nsee line 3".into()));
        assert_eq!(exited(2, "", "").verdict(), Err("the checker exited with status 2".into()));
        assert!(exited(0, "{\"ok\":false,\"empty\":7}\n{\"ok\":true}", "").verdict().is_err());
        assert!(Finished { ending: Ending::TimedOut { seconds: 30 }, ..exited(0, "", "") }.verdict().is_err());
    }
}
