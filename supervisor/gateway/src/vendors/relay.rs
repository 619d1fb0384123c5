//! `source_request` and `connection_request`: a vendor's answer, unread, for a request that the host signs.

use aumos_amp::CapabilityKind::{self, ConnectionPassthrough, SourcePassthrough};
use aumos_fund::NewEvidence;
use aumos_sources::{Body, Fetched, Relay, cut_rows};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Parameters, chosen, query, reachable};
use crate::Session;
use crate::book::readable::VENDOR_ANSWER;
use crate::tool::{Answer, Call, Result, Tool, ToolError};

pub(super) const SOURCE_REQUEST: Tool = tool!(
    "source_request",
    "Makes a GET request to an installed data source, and gives the vendor's own answer as data. Nothing in it is \
     dated or bounded by asOf. The whole answer is filed as Evidence. Fill in {symbol} yourself.",
    source_request,
)
.repeatable()
.offered(|session| allowed(session, SourcePassthrough));

pub(super) const CONNECTION_REQUEST: Tool = tool!(
    "connection_request",
    "Makes a read-only request with one of the investor's broker logins, and gives the vendor's own answer as data. \
     asOf is written into the parameter marked <=asOf, and a path with none answers as of now. The whole answer is \
     filed as Evidence. Fill in {symbol} yourself.",
    connection_request,
)
.repeatable()
.looks_back()
.offered(|session| allowed(session, ConnectionPassthrough));

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Request {
    /// The first word of an Allowed line.
    #[serde(alias = "connector")]
    source: String,
    /// With no query string.
    path: String,
    /// Declared parameters only. A list is joined with commas.
    #[serde(default)]
    query: Parameters,
    /// Cuts a large JSON answer down to one array in it.
    rows: Option<Rows>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rows {
    /// Where the array is: keys joined by dots, as in bars.SPY, or a JSON pointer, or "" for the whole answer.
    at: String,
    /// The keys to keep on each row. All are kept if none is named.
    #[serde(default)]
    fields: Vec<String>,
}

/// Published prompts send the model to this list.
fn allowed(session: &Session, kind: CapabilityKind) -> Option<String> {
    let relays = reachable(session, kind);
    let mut lines = vec!["Allowed:".to_owned()];
    for relay in &relays {
        for endpoint in &relay.spec.endpoints {
            let bound = relay.bounded_by(endpoint);
            let marked = |name: &String| if bound == Some(name) { format!("{name}<=asOf") } else { name.clone() };
            let names: Vec<_> = endpoint.query.iter().map(marked).collect();
            let parameters = if names.is_empty() { String::new() } else { format!(" ?{}", names.join(",")) };
            lines.push(format!("{} {}{parameters}", relay.id(), endpoint.path));
        }
    }
    let caveat = |relay: &&Relay| Some(format!("About {}: {}", relay.id(), relay.spec.caveat.as_ref()?));
    lines.extend(relays.iter().filter_map(caveat));
    (!relays.is_empty()).then(|| lines.join("\n"))
}

fn source_request(call: &Call, request: Request) -> Result<Answer> {
    relayed(call, SourcePassthrough, request)
}

fn connection_request(call: &Call, request: Request) -> Result<Answer> {
    relayed(call, ConnectionPassthrough, request)
}

fn relayed(call: &Call, kind: CapabilityKind, request: Request) -> Result<Answer> {
    let relay = chosen(reachable(call, kind), &request.source)?;
    let asked = query(request.query);
    let fetched = relay.get(&request.path, asked.clone(), call.as_of)?;
    // The manager has its answer whatever becomes of the cache's copy.
    if let Err(error) = call.vendors.cache().keep_relayed(&call.run, relay, &request.path, &fetched) {
        tracing::debug!(%error, "an answer is not kept in the filings cache");
    }

    let provenance = json!({
        "source": relay.id(),
        "version": relay.spec.version,
        "host": fetched.host,
        "path": request.path,
        "query": fetched.query,
        "status": fetched.status,
        "contentType": fetched.content_type,
        "bytes": fetched.body.len(),
    });

    let parameters: Vec<_> = fetched.query.iter().map(|(name, value)| format!("{name}={value:.100}")).collect();
    let title = format!("{:.500}", format!("{}?{}", request.path, parameters.join("&")).trim_end_matches('?'));
    let (source, title, content) = (relay.id(), Some(title.as_str()), &fetched.body);
    let evidence = NewEvidence { kind: VENDOR_ANSWER, source, title, content, ..NewEvidence::default() };
    let answer = call.gateway.file_while(evidence, || presented(&fetched, request.rows))?.provenance(provenance);

    let trimmed = relay.trimmed(&request.path, &asked, &fetched);
    let mut answer =
        answer.omitting(trimmed.map(|(name, sent)| format!("rows after {sent}, to which {name} was moved back")));
    answer.may_change = relay.is_refusal(&fetched);
    Ok(if fetched.masked { answer.beside("masked", "the vendor echoed a credential, which is masked") } else { answer })
}

fn presented(fetched: &Fetched, rows: Option<Rows>) -> Result<Answer> {
    match (fetched.read()?, rows) {
        (Body::Json(json), None) => Ok(Answer::raw(json.to_owned())),
        (Body::Text(text), None) => Ok(Answer::new(&text)?.beside("encoding", "text")),
        (Body::Binary(bytes), None) => Ok(Answer::new(&STANDARD.encode(bytes))?.beside("encoding", "base64")),
        (Body::Json(json), Some(Rows { at, fields })) => {
            let cut = cut_rows(json, &at, &fields)?;
            let omitted = format!("other fields of each row, and {} objects or arrays beside the rows", cut.dropped);
            let rows = json!({ "at": at, "fields": fields, "count": cut.count });
            Ok(Answer::raw(cut.data).beside("rows", rows).omitted(omitted))
        }
        (_, Some(_)) => {
            Err(ToolError::new("rows-not-found", "the answer is not JSON, so it has no rows; ask without rows"))
        }
    }
}
