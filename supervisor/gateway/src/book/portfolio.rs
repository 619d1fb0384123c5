//! `portfolio:read`: the book, and what this run is scoped to.

use aumos_amp::invocation::Portfolio;
use aumos_amp::time;
use aumos_fund::{Mode, OrderSet};
use serde_json::{Value, json};

use crate::tool::{Answer, Call, NoArguments, Result, Tool};

pub(super) const READ: Tool = tool!(
    "portfolio_read",
    "The book that this run began from: positions, cash and weights, marked in the base currency. While `unpriced` \
     names anything, there is no total and no weight.",
    read,
)
.files_evidence("portfolio")
.repeatable();

pub(super) const GET: Tool = tool!(
    "portfolio_get",
    "The book as `snapshot`, with the manager that each position is assigned to, and as `pending` the target weights \
     that this portfolio's managers have proposed and that are not in the book yet.",
    get,
)
.files_evidence("portfolio");

pub(super) const CONTEXT: Tool =
    tool!("context_get", "This run's id, its manager instance's id and its portfolio's id.", context)
        .files_evidence("context")
        .repeatable();

pub(super) const LIST: Tool =
    tool!("portfolios_list", "The portfolios that this run can read, which is the one that it judges.", list)
        .files_evidence("context")
        .repeatable();

fn read(call: &Call, _: NoArguments) -> Result<Answer> {
    Answer::new(&call.invocation.portfolio)
}

fn get(call: &Call, _: NoArguments) -> Result<Answer> {
    #[derive(serde::Serialize)]
    struct Book<'a> {
        snapshot: &'a Portfolio,
        pending: Value,
    }
    let snapshot = &call.invocation.portfolio;
    // Only a host knows what waits on its own book, and may say so in its file.
    let pending = match call.run.mode {
        Mode::Host => snapshot.extra.get("pending").cloned().unwrap_or(json!([])),
        _ => call.fund.pending_orders(&call.run, call.as_of)?.iter().map(pending).collect(),
    };
    Answer::new(&Book { snapshot, pending })
}

fn pending(set: &OrderSet) -> Value {
    let weights = set.orders.iter().map(|order| json!({"asset": order.asset, "targetWeight": order.target_weight}));
    json!({
        "managerInstanceId": set.instance_id,
        "decisionId": set.id,
        "asOf": time::format(set.as_of),
        "state": set.state,
        "assets": Vec::from_iter(set.orders.iter().map(|order| &order.asset)),
        "targetWeights": Vec::from_iter(weights),
    })
}

fn portfolio_id<'a>(call: &'a Call) -> &'a str {
    call.invocation.portfolio.portfolio_id.as_deref().unwrap_or(&call.run.scope)
}

fn context(call: &Call, _: NoArguments) -> Result<Answer> {
    Answer::new(
        &json!({"managerInstanceId": call.run.instance_id, "portfolioId": portfolio_id(call), "runId": call.run.id}),
    )
}

fn list(call: &Call, _: NoArguments) -> Result<Answer> {
    let own = json!({"portfolioId": portfolio_id(call), "baseCurrency": call.invocation.portfolio.base_currency});
    Answer::new(&json!({"portfolios": [own]}))
}
