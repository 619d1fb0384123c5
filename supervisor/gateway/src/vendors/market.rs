//! `market:read`: closes and rates, from the very code that marks the book.

use aumos_amp::{Asset, time};
use aumos_fund::{Bar, IMPORTED, Market, PriceError, Priced, Selection};
use aumos_sources::{bar_fields, number};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::covers_login;
use crate::tool::{Answer, Call, Result, Tool, ToolError};

const MOST_BARS: usize = 250;
/// Twice what [`MOST_BARS`] sessions take, so that no vendor is paged through for bars that would be dropped.
const LONGEST_WINDOW: SignedDuration = SignedDuration::from_hours(24 * 731);
/// Prices are in dollars, not cents.
const UNIT: &str = "major";

pub(super) const QUOTE: Tool = tool!(
    "market_quote",
    "The last daily close that was readable at asOf, which is the price that the book is marked at. It is never a \
     live tick. selection says which source answered, and why.",
    quote,
)
.files_evidence("market-quote")
.repeatable()
.looks_back();

pub(super) const BARS: Tool = tool!(
    "market_bars",
    "Unadjusted daily bars that opened inside a window and were readable at asOf, oldest first. The newest 250 are \
     kept. To compute over a series, use task_start.",
    bars,
)
.files_evidence("market-bars")
.repeatable()
.looks_back();

pub(super) const FX_RATE: Tool = tool!(
    "market_fx_rate",
    "The mid rate in force at asOf: what one unit of base is worth in quote. The book is converted at this rate. It is \
     for valuing, and no conversion settles at it.",
    fx_rate,
)
.files_evidence("market-fx-rate")
.repeatable()
.looks_back();

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct QuoteArguments {
    asset: Asset,
    /// A source to ask first. Others are still asked if it cannot answer.
    source_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct BarsArguments {
    asset: Asset,
    /// An instant, or a date for the start of that day in UTC.
    from: String,
    /// An instant, or a date for the end of that day in UTC. It is asOf if left out.
    to: Option<String>,
    /// Only 1d.
    interval: Option<String>,
    /// A source to ask first. Others are still asked if it cannot answer.
    source_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct RateArguments {
    /// A currency code, such as USD.
    base: String,
    quote: String,
    /// A source to ask first. Others are still asked if it cannot answer.
    source_id: Option<String>,
}

/// The book's own sources, less the logins that the capability does not name.
fn market<'a>(call: &'a Call) -> Market<'a> {
    let scope = call.grants().price_logins;
    call.fund.market(&call.run.portfolio).only(|login| covers_login(&scope, login))
}

fn quote(call: &Call, QuoteArguments { asset, source_id }: QuoteArguments) -> Result<Answer> {
    let market = market(call);
    let Priced { value, selection } = market.quote(&asset, call.as_of, source_id.as_deref()).map_err(unpriced)?;
    let data = json!({
        "asset": asset,
        "close": number(value.bar.close),
        "currency": value.currency,
        "unit": UNIT,
        "timestamp": time::format(value.bar.start),
        "readableAt": time::format(value.bar.readable_at()),
    });
    Ok(selected(data, &selection)?.about(asset))
}

fn bars(call: &Call, arguments: BarsArguments) -> Result<Answer> {
    let BarsArguments { asset, from, to, interval, source_id } = arguments;
    if interval.is_some_and(|interval| interval != "1d") {
        return Err(ToolError::invalid_arguments("interval: only daily bars, 1d, are served"));
    }
    let instant = |name, text: &str| {
        time::parse_or_date(text).map_err(|fault| ToolError::invalid_arguments(format!("{name}: {fault}")))
    };
    let asked_from = instant("from", &from)?;
    let names_its_end = to.is_some();
    let asked_to = match to {
        None => call.as_of,
        Some(to) => time::parse(&format!("{}T23:59:59.999Z", to.trim())).or_else(|_| instant("to", &to))?,
    };
    let to = asked_to.min(call.as_of);
    if asked_from > to {
        return Err(ToolError::invalid_arguments("from is later than to, or than asOf"));
    }
    let from = asked_from.max(to.checked_sub(LONGEST_WINDOW).unwrap_or(Timestamp::MIN));
    let market = market(call);
    let Priced { value, selection } =
        market.bars(&asset, from, to, call.as_of, source_id.as_deref()).map_err(unpriced)?;
    let (dropped, kept) = value.bars.split_at(value.bars.len().saturating_sub(MOST_BARS));
    let shown = |bar: &Bar| {
        let mut fields = bar_fields(bar);
        fields.insert("readableAt".into(), time::format(bar.readable_at()).into());
        fields
    };
    let data = json!({
        "asset": asset,
        "interval": "1d",
        "currency": value.currency,
        "unit": UNIT,
        "adjusted": false,
        "bars": kept.iter().map(shown).collect::<Vec<_>>(),
    });
    let answer = selected(data, &selection)?.about(asset);
    let cut_at = if dropped.is_empty() { Some(from).filter(|&from| from > asked_from) } else { Some(kept[0].start) };
    let older = cut_at.map(|at| format!("bars before {}; ask for them with an earlier `to`", time::format(at)));
    let readable_until = call.as_of - SignedDuration::from_hours(24);
    let hidden = (names_its_end && asked_to > readable_until)
        .then(|| format!("any bar that opened after {}, which is not readable at asOf", time::format(readable_until)));
    Ok(answer.omitting(older.into_iter().chain(hidden)))
}

fn fx_rate(call: &Call, RateArguments { base, quote, source_id }: RateArguments) -> Result<Answer> {
    let [base, quote] = [base, quote].map(|code| code.trim().to_ascii_uppercase());
    if ![&base, &quote].iter().all(|code| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase())) {
        return Err(ToolError::invalid_arguments("base and quote must be currency codes, such as USD and KRW"));
    }
    let market = market(call);
    let Priced { value, selection } =
        market.fx_rate(&base, &quote, call.as_of, source_id.as_deref()).map_err(unpriced)?;
    // An end that lies ahead would tell of the future.
    let ended = value.valid_until.filter(|&until| until <= call.as_of);
    let data = json!({
        "base": base,
        "quote": quote,
        "rate": number(value.rate),
        "validFrom": time::format(value.valid_from),
        "validUntil": time::format(ended.unwrap_or(call.as_of)),
        "window": if ended.is_some() { "venue" } else { "read-time" },
    });
    selected(data, &selection)
}

fn selected(mut data: Value, selection: &Selection) -> Result<Answer> {
    data["selection"] = json!(selection);
    let kind = if selection.source_id == IMPORTED { "imported-prices" } else { "connection" };
    let mut answer = Answer::new(&data)?.provenance(json!({ "source": selection.source_id, "kind": kind }));
    answer.evidence.source = Some(selection.source_id.clone());
    Ok(answer)
}

fn unpriced(error: PriceError) -> ToolError {
    match error {
        PriceError::Fund(error) => error.into(),
        PriceError::UnknownSource { .. } => ToolError::new("source-failed", error),
        PriceError::Unanswered(ref passed) => ToolError::new("price-unavailable", &error).with("passed", json!(passed)),
    }
}
