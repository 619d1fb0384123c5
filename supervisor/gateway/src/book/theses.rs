//! `thesis:read`. On a host's book, the theses are those of its invocation.

use aumos_fund::{Mode, Theses, thesis_reference};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::tool::{Answer, Call, NoArguments, Result, Tool, ToolError};

pub(super) const LIST: Tool = tool!(
    "thesis_list",
    "The newest revision of each thesis on this portfolio, with its invalidation conditions. Cite one in thesisRefs \
     as thesisId@version.",
    list,
)
.files_evidence("thesis")
.looks_back();

pub(super) const GET: Tool =
    tool!("thesis_get", "One thesis as it stands, and under `revisions` its earlier ones.", get)
        .files_evidence("thesis")
        .looks_back();

const MOST_REVISIONS: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GetArguments {
    /// An id, or id@version for the thesis as it stood at that revision.
    thesis_id: String,
}

fn of_host(call: &Call) -> Option<Vec<aumos_amp::invocation::Thesis>> {
    let known = call.invocation.theses.iter().filter(|thesis| thesis.as_of.is_none_or(|dated| dated <= call.as_of));
    (call.run.mode == Mode::Host).then(|| known.cloned().collect())
}

fn list(call: &Call, _: NoArguments) -> Result<Answer> {
    let Theses { listed, omitted } = match of_host(call) {
        Some(listed) => Theses { listed, omitted: 0 },
        None => call.fund.theses(&call.run, call.as_of)?,
    };
    let answer = Answer::new(&json!({"theses": listed}))?;
    Ok(if omitted > 0 { answer.omitted(json!({"theses": omitted})) } else { answer })
}

fn get(call: &Call, GetArguments { thesis_id }: GetArguments) -> Result<Answer> {
    let (id, version) = thesis_reference(&thesis_id);
    let mut revisions = of_host(call).map_or_else(|| call.fund.thesis_revisions(&call.run, call.as_of, id), Ok)?;
    revisions.retain(|thesis| thesis.thesis_id == id && version.is_none_or(|version| thesis.version <= version));
    let head = revisions.pop().filter(|head| version.is_none_or(|version| head.version == version));
    let head = head.ok_or_else(|| {
        ToolError::new("not-found", format!("there is no thesis {thesis_id}; thesis_list names them"))
    })?;
    let (older, recent) = revisions.split_at(revisions.len().saturating_sub(MOST_REVISIONS));
    let mut data = json!(head);
    data["revisions"] = json!(recent);
    let answer = Answer::new(&data)?.about(head.subject);
    Ok(if older.is_empty() { answer } else { answer.omitted(json!({"revisions": older.len()})) })
}
