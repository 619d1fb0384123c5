//! The one way into a tool. Every call has its `asOf` and its arguments checked and its size bounded here, and is
//! recorded here, so that no tool can forget to. Nothing that passes through is altered.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::time::Instant;

use aumos_amp::time;
use aumos_fund::NewEvidence;
use aumos_vault::Mask;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::audit::{self, Audit, Row};
use crate::judgement::{self, SUBMIT};
use crate::observer::{self, CallObserver, ObservedCall};
use crate::repeats::{Question, Repeats};
use crate::served::{Served, served};
use crate::tool::{Answer, Call, Filing, Result, ToolError, shortened};
use crate::{Event, LARGEST_MESSAGE, Session, secrets};

/// What one run may add to the fund's database through answers.
const MOST_EVIDENCE_BYTES: usize = 2 << 30;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stage {
    Open,
    Sealed,
    Over,
}

/// The text of a tool result, and what the audit log says of it.
#[derive(Clone)]
pub(crate) struct Reply {
    pub text: String,
    pub error: Option<&'static str>,
    pub evidence_id: Option<String>,
    pub repeat: bool,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub tools_used: BTreeSet<&'static str>,
    pub refused_proposals: u32,
    evidence_bytes: usize,
}

pub(crate) struct Gateway {
    pub session: Arc<Session>,
    pub tally: Mutex<Tally>,
    /// The secrets that this run could meet.
    pub mask: Mask,
    served: Vec<Served>,
    /// Held for reading by whatever adds to the run's record, and for writing by the seal.
    stage: RwLock<Stage>,
    audit: Mutex<Audit>,
    repeats: Mutex<Repeats>,
    on_call: CallObserver,
}

impl Gateway {
    pub fn new(session: Arc<Session>, on_call: CallObserver) -> io::Result<Self> {
        let served = served(&session);
        let names: Vec<_> = served.iter().map(|served| served.tool.name).collect();
        let listing = format!("{}\n", json!({ "version": 1, "tools": names }));
        audit::append_to(&session.folder.join("served-tools.json"))?.write_all(listing.as_bytes())?;
        let stage = RwLock::new(Stage::Open);
        let mask = secrets::within_reach(&session);
        Ok(Self {
            session,
            mask,
            on_call,
            served,
            stage,
            tally: Mutex::default(),
            audit: Mutex::default(),
            repeats: Mutex::default(),
        })
    }

    pub fn served(&self) -> &[Served] {
        &self.served
    }

    pub fn close(&self) {
        *self.stage_to_change() = Stage::Over;
    }

    pub fn stage_to_change(&self) -> RwLockWriteGuard<'_, Stage> {
        self.stage.write().unwrap_or_else(PoisonError::into_inner)
    }

    fn stage(&self) -> RwLockReadGuard<'_, Stage> {
        self.stage.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn call(&self, name: &str, arguments: Map<String, Value>) -> Reply {
        let (started, at) = (Instant::now(), time::format(time::now()));
        let is_ours = self.served.iter().any(|served| served.tool.name == name);
        let tool = if is_ours { name.into() } else { shortened(&self.mask.text(name), 64) };
        // A full log ends the work, and leaves room to answer.
        if !locked(&self.audit).has_room(name == SUBMIT) {
            let message = format!("this run has filled its {} MiB call log; submit now", audit::LARGEST_LOG >> 20);
            return self.refusal(ToolError::new("call-limit", message));
        }
        let arguments = Value::Object(arguments);
        let (subject, excerpt) = {
            let masked = secrets::masked(&self.mask, &arguments);
            (observer::subject(&masked), audit::excerpt(&masked))
        };
        let mut reply = self.answer(&tool, arguments).unwrap_or_else(|error| self.refusal(error));
        let millis = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        let (answer_bytes, error, evidence_id) = (reply.text.len(), reply.error, reply.evidence_id.as_deref());
        let row = Row {
            at,
            tool: &tool,
            arguments: &excerpt,
            millis,
            answer_bytes,
            error,
            evidence_id,
            repeat: reply.repeat,
        };
        let recorded = locked(&self.audit).append(&self.session.folder, row);
        // A sealed judgement is in the journal, and its receipt must not say otherwise.
        if let Err(cause) = recorded
            && name != SUBMIT
        {
            let message = format!("the call was made but cannot be recorded, so its answer is withheld: {cause}");
            reply = self.refusal(ToolError::new("not-recorded", message));
        }
        (self.on_call)(ObservedCall { tool: tool.clone(), subject, error: reply.error, millis });
        (self.session.on_event)(Event::ToolCalled { tool, error: reply.error, millis });
        reply
    }

    fn answer(&self, name: &str, mut arguments: Value) -> Result<Reply> {
        let served = self.served.iter().find(|served| served.tool.name == name).ok_or_else(|| {
            ToolError::new("unknown-tool", format!("this run has no tool {name:?}; tools/list names those it has"))
        })?;
        let tool = served.tool;
        let stated = arguments.as_object_mut().and_then(|members| members.remove("asOf"));
        let run_as_of = self.session.run.as_of;
        let stated = if served.needs_as_of() { checked_as_of(stated, run_as_of)? } else { run_as_of };
        let as_of = if tool.looks_back { stated } else { run_as_of };

        secrets::refuse_in_arguments(&self.mask, tool.name, &arguments)?;

        let stage = self.stage();
        judgement::admit(*stage, tool.until_sealed)?;
        let held = tool.until_sealed.then_some(stage);
        let question = tool.repeatable.then(|| Question::new(name, as_of, &arguments));
        if let Some(reply) = question.as_ref().and_then(|question| locked(&self.repeats).get(question)) {
            return Ok(reply);
        }
        let mut answer = (tool.run)(&Call { gateway: self, as_of }, arguments)?;
        bounded(answer.data.get())?;
        if let Some(kind) = tool.evidence_kind {
            let Filing { source, subject, private } = &answer.evidence;
            let evidence = NewEvidence {
                kind,
                source: source.as_deref().unwrap_or("aumos"),
                subject: subject.as_ref(),
                title: Some(name),
                private: *private,
                content: answer.data.get().as_bytes(),
                ..NewEvidence::default()
            };
            let filed = self.file(&held.unwrap_or_else(|| self.stage()), evidence)?;
            answer = filed.into_iter().fold(answer, Answer::evidence_id);
        }
        locked(&self.tally).tools_used.insert(tool.name);
        let question = question.filter(|_| !answer.may_change);
        let reply = self.reply(answer, served.needs_as_of().then_some(as_of))?;
        if let Some(question) = question {
            locked(&self.repeats).keep(question, &reply);
        }
        Ok(reply)
    }

    /// Files a vendor's own bytes while `present` makes the answer of them, which takes about as long as the disk does.
    /// A refusal names the Evidence too.
    pub fn file_while(&self, evidence: NewEvidence, present: impl FnOnce() -> Result<Answer>) -> Result<Answer> {
        let file = || self.file(&self.stage(), evidence);
        let (presented, filed) = std::thread::scope(|scope| {
            let filing = scope.spawn(file);
            (present(), filing.join())
        });
        match filed.map_err(|_| ToolError::internal("filing the answer crashed"))?? {
            Some(id) => presented.map(|answer| answer.evidence_id(&*id)).map_err(|error| error.with("evidenceId", id)),
            None => presented,
        }
    }

    /// Files nothing once the run's record is closed. Holding `stage` keeps the seal waiting meanwhile.
    fn file(&self, stage: &RwLockReadGuard<Stage>, evidence: NewEvidence) -> Result<Option<String>> {
        if **stage != Stage::Open {
            return Ok(None);
        }
        let mut tally = locked(&self.tally);
        if tally.evidence_bytes + evidence.content.len() > MOST_EVIDENCE_BYTES {
            let message = format!("this run has filed its {} GiB of Evidence; submit now", MOST_EVIDENCE_BYTES >> 30);
            return Err(ToolError::new("evidence-limit", message));
        }
        tally.evidence_bytes += evidence.content.len();
        drop(tally);
        Ok(Some(self.session.fund.file_evidence(&self.session.run, evidence)?.evidence_id))
    }

    /// The invocation and the receipt stand alone. Every other answer goes in an envelope that dates it.
    fn reply(&self, answer: Answer, as_of: Option<Timestamp>) -> Result<Reply> {
        #[derive(Serialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope<'a> {
            as_of: String,
            #[serde(flatten)]
            beside: &'a Value,
            data: &'a RawValue,
        }

        let beside = Value::Object(answer.beside);
        let text = match as_of.map(time::format) {
            Some(as_of) => serde_json::to_string(&Envelope { as_of, beside: &beside, data: &answer.data }),
            None => serde_json::to_string(&answer.data),
        };
        let evidence_id = beside["evidenceId"].as_str().map(String::from);
        Ok(Reply { text: text.map_err(ToolError::internal)?, error: None, evidence_id, repeat: false })
    }

    fn refusal(&self, error: ToolError) -> Reply {
        let code = error.code;
        let body = error.into_json();
        let evidence_id = body["error"]["evidenceId"].as_str().map(String::from);
        Reply { text: body.to_string(), error: Some(code), evidence_id, repeat: false }
    }
}

fn checked_as_of(stated: Option<Value>, run_as_of: Timestamp) -> Result<Timestamp> {
    let refuse = |code, fault| ToolError::new(code, format!("asOf {fault}; pass {:?}", time::format(run_as_of)));
    let stated = stated.filter(|stated| !stated.is_null()).ok_or_else(|| refuse("as-of-missing", "is missing"))?;
    match stated.as_str().and_then(|text| time::parse(text).ok()) {
        None => Err(refuse("as-of-malformed", "is not an RFC 3339 instant")),
        Some(as_of) if as_of > run_as_of => Err(refuse("as-of-in-future", "is later than this run's")),
        Some(as_of) => Ok(as_of),
    }
}

/// An answer travels as a JSON string, where each quote, backslash and line break takes two bytes.
fn bounded(json: &str) -> Result<()> {
    const ROOM: usize = LARGEST_MESSAGE - (64 << 10);
    let doubled = || json.bytes().filter(|byte| matches!(byte, b'"' | b'\\' | ..b' ')).count();
    if json.len() <= ROOM / 2 || json.len() + doubled() <= ROOM {
        return Ok(());
    }
    let message = format!("the answer does not fit a message of {} MiB; ask for less", LARGEST_MESSAGE >> 20);
    Err(ToolError::new("answer-too-large", message))
}

/// A tool that panicked has lost its own call, and must not take the run's other calls with it.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
