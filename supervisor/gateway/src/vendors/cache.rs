//! The filings cache: filling it, reading it, and listing it.

use aumos_amp::CapabilityKind::SourcePassthrough;
use aumos_amp::{Scope, time};
use aumos_sources::Query;
use aumos_sources::cache::{COINS, Filer, Held, PRICES, Provider, Refresh, Shelf, State};
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Parameter, Parameters, chosen, covers_source, query, reachable};
use crate::Session;
use crate::tool::{Answer, Call, Result, Tool, ToolError};

const MOST_DOCUMENTS: usize = 1000;
const USUAL_LISTED: u32 = 200;

pub(super) const READ: Tool = tool!(
    "source_cache_read",
    "The documents that this fund has collected about one filer, as they stood at asOf, newest first. It reaches no \
     vendor. state is never-fetched (you are blind, and the filer is not empty), refresh-failed (failure says why, \
     and cached is what is still held), fresh or stale.",
    read,
)
.files_evidence("source-cache")
.looks_back();

pub(super) const REFRESH: Tool = tool!(
    "source_cache_refresh",
    "Fetches one filer's documents and keeps them, for source_cache_read and for the recipes of task_start, which get \
     them for an item whose id is market:symbol. state is observed, observed-empty, satisfied (nothing was \
     missing), failed or no-source-for-market.",
    refresh,
)
.files_evidence("source-cache-refresh")
.offered(|session| Some(kept(session)));

pub(super) const FILINGS: Tool = tool!(
    "filings_list",
    "The vendor documents that this fund held a copy of at asOf, newest first, without their content. One that was \
     published or captured later is absent, as is what this run fetches. observedBy is not citable.",
    filings,
)
.files_evidence("filings-list")
.looks_back();

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ReadArguments {
    /// An installed source's id, or prices.
    provider: String,
    /// companyfacts, filings, financials, corp-codes or daily. All of the provider's if left out.
    document: Option<String>,
    /// kr, us, crypto, or a venue's MIC.
    market: String,
    symbol: String,
    /// In seconds: how old the last refresh may be for the state to be fresh.
    fresh_for: f64,
    /// Keeps only these of each document's metrics.
    metrics: Option<Vec<String>>,
    /// With year and reportCode, the state is that of this one financial report.
    #[serde(default)]
    parameters: Parameters,
    /// Accepted so that a refresh's arguments can be sent again. It selects nothing.
    #[serde(rename = "vendorId")]
    _vendor_id: Option<Parameter>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RefreshArguments {
    provider: String,
    document: String,
    /// kr, us, crypto, or a venue's MIC.
    market: String,
    symbol: String,
    /// The SEC's CIK or OpenDART's corp_code. It is looked up from the symbol if left out.
    vendor_id: Option<Parameter>,
    /// financials needs year and reportCode: 11013 (Q1), 11012 (Q2), 11014 (Q3) or 11011 (the year). daily takes
    /// days, the calendar days to reach back: 400 if left out.
    #[serde(default)]
    parameters: Parameters,
    /// In seconds: nothing is fetched if the last refresh is no older. It is 0 if left out.
    fresh_for: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FilingsArguments {
    /// Daily prices are listed only if this is prices.
    provider: Option<String>,
    /// With symbol, lists one filer.
    market: Option<String>,
    symbol: Option<String>,
    /// 200 if left out, and 1000 at most.
    limit: Option<u32>,
}

fn kept(session: &Session) -> String {
    let sources = reachable(session, SourcePassthrough).into_iter().map(Provider::Source);
    let pairs = |provider: Provider| -> Vec<_> {
        provider.documents().iter().map(|document| format!("{} {document}", provider.id())).collect()
    };
    let scope = session.grants().cache_writes;
    let providers = sources.chain([Provider::Prices(&session.fund)]);
    let pairs: Vec<_> =
        providers.filter(|provider| covers_source(session, &scope, provider.id())).flat_map(pairs).collect();
    format!("Providers and documents: {}.", pairs.join(", "))
}

fn require(call: &Call, scope: &Scope, provider: &str) -> Result<()> {
    if covers_source(call, scope, provider) {
        return Ok(());
    }
    Err(ToolError::new("source-failed", format!("this run's capability does not name the provider {provider:.64}")))
}

fn seconds(fresh_for: f64) -> Result<SignedDuration> {
    if fresh_for < 0.0 {
        return Err(ToolError::invalid_arguments("freshFor: must be a number of seconds, 0 or more"));
    }
    Ok(SignedDuration::try_from_secs_f64(fresh_for).unwrap_or(SignedDuration::MAX))
}

/// Packages name a coin by its class, beside a venue that the cache may not know.
fn filer(market: &str, symbol: &str, parameters: &Query) -> Result<Filer> {
    let is_coin = parameters.get("assetClass").is_some_and(|class| class.eq_ignore_ascii_case(COINS));
    Ok(Filer::new(if is_coin { COINS } else { market }, symbol)?)
}

fn read(call: &Call, arguments: ReadArguments) -> Result<Answer> {
    let parameters = query(arguments.parameters);
    let filer = filer(&arguments.market, &arguments.symbol, &parameters)?;
    let installed = match arguments.provider.as_str() {
        PRICES => Ok(Provider::Prices(&call.fund)),
        name => chosen(call.vendors.sources(), name).map(Provider::Source),
    };
    let document = arguments.document.as_deref();
    if let (Ok(provider), Some(document)) = (&installed, document) {
        provider.check(document)?;
    }
    let shelf = Shelf { provider: installed.as_ref().map_or(&arguments.provider, Provider::id), document };
    require(call, &call.grants().cache_reads, shelf.provider)?;

    let cache = call.vendors.cache();
    let Held { state, observed_at, failure, mut documents } =
        cache.read(&filer, shelf, &parameters, call.as_of, seconds(arguments.fresh_for)?)?;
    let mut omitted = cache.omissions(&filer, shelf, &documents, call.as_of)?;
    let mut data =
        json!({ "provider": shelf.provider, "market": filer.market(), "symbol": filer.symbol(), "state": state });
    // What was kept from a source outlives it. With nothing kept either, the name is a mistake and not a state.
    if state == State::NeverFetched {
        installed?;
    }

    documents.sort_by_key(|document| std::cmp::Reverse(document.published_at));
    let dropped = documents.len().saturating_sub(MOST_DOCUMENTS);
    omitted.extend((dropped > 0).then(|| format!("the {dropped} oldest documents; a recipe is handed them all")));
    documents.truncate(MOST_DOCUMENTS);
    if let Some(wanted) = &arguments.metrics {
        let all = documents.iter_mut().filter_map(|document| document.normalized.get_mut("metrics")?.as_object_mut());
        all.for_each(|metrics| metrics.retain(|name, _| wanted.contains(name)));
    }

    data["observedAt"] = json!(observed_at.map(time::format));
    data[if failure.is_some() { "cached" } else { "documents" }] = json!(documents);
    if let Some(failure) = failure {
        data["failure"] = json!(failure);
    }
    Ok(Answer::new(&data)?.about(filer.asset()).omitting(omitted))
}

fn refresh(call: &Call, arguments: RefreshArguments) -> Result<Answer> {
    if !call.grants().has(SourcePassthrough) {
        return Err(ToolError::new("source-failed", "a refresh needs the capability source:passthrough too"));
    }
    let parameters = query(arguments.parameters);
    let filer = filer(&arguments.market, &arguments.symbol, &parameters)?;
    let provider = match arguments.provider.as_str() {
        PRICES => Provider::Prices(&call.fund),
        name => Provider::Source(chosen(reachable(call, SourcePassthrough), name)?),
    };
    require(call, &call.grants().cache_writes, provider.id())?;
    let vendor_id = arguments.vendor_id.map(Parameter::text);
    let refreshed = call.vendors.cache().refresh(&Refresh {
        run: &call.run,
        provider,
        document: &arguments.document,
        filer: &filer,
        vendor_id: vendor_id.as_deref(),
        parameters: &parameters,
        fresh_for: seconds(arguments.fresh_for.unwrap_or(0.0))?,
    })?;

    let mut data = json!(refreshed);
    // Published prompts know the count by this name.
    data["refreshed"] = refreshed.added.into();
    for (key, value) in [("document", &*arguments.document), ("market", filer.market()), ("symbol", filer.symbol())] {
        data[key] = value.into();
    }
    let mut answer = Answer::new(&data)?.about(filer.asset()).provenance(json!({ "source": provider.id() }));
    answer.evidence.source = Some(provider.id().into());
    Ok(answer.omitting(refreshed.omitted))
}

fn filings(call: &Call, FilingsArguments { provider, market, symbol, limit }: FilingsArguments) -> Result<Answer> {
    let filer = match (market, symbol) {
        (Some(market), Some(symbol)) => Some(Filer::new(&market, &symbol)?),
        (None, None) => None,
        _ => return Err(ToolError::invalid_arguments("give both market and symbol, or neither")),
    };
    let limit = limit.unwrap_or(USUAL_LISTED).min(MOST_DOCUMENTS as u32);
    let cache = call.vendors.cache();
    let mut filings =
        cache.listing(filer.as_ref(), provider.as_deref(), &call.run.instance_id, call.as_of, limit + 1)?;
    let more = filings.len() > limit as usize;
    filings.truncate(limit as usize);
    // `observedBy` is this instance's own.
    let answer = Answer::new(&json!({ "filings": filings }))?.private();
    let hides_any = cache.listing_hides_any(filer.as_ref(), provider.as_deref(), call.as_of)?;
    let cut = more.then(|| format!("all but the newest {limit}; name a filer or a provider"));
    let hidden = hides_any.then(|| "documents that were published or captured after asOf".into());
    Ok(answer.omitting(cut.into_iter().chain(hidden)))
}
