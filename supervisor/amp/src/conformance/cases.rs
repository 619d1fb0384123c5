//! The seven invocations. They are fixed, so that a response recorded a year ago can still be judged.

use serde_json::{Value, json};

use crate::manifest::Manager;
use crate::{AssetClass, PROTOCOL, Task};

pub(super) const EXCLUDED_SYMBOL: &str = "excluded-symbol";

const AS_OF: &str = "2026-06-01T21:00:00.000Z";
const EARLIER: &str = "2026-05-29T21:00:00.000Z";
const BOOK_CENTS: i64 = 10_000_000;
const PRICE_CENTS: i64 = 10_000;

/// One invocation, and what came back.
#[derive(Clone, Debug)]
pub struct Case {
    /// Also the stem of the files in which it is recorded.
    pub name: &'static str,
    /// What the manager is asked.
    pub invocation: Value,
    /// The envelope, or why there is none.
    pub response: Result<Value, String>,
}

/// The cases, unanswered. They use `manager`'s first market and asset class, and its first task for one it lacks.
pub fn cases(manager: Option<&Manager>) -> Vec<Case> {
    let class =
        manager.and_then(|manager| manager.asset_classes.iter().copied().find(|class| *class != AssetClass::Cash));
    let market = manager.and_then(|manager| manager.markets.first()).map_or("XNAS", String::as_str);
    let asset = |symbol| json!({ "class": class.unwrap_or(AssetClass::Equity), "symbol": symbol, "market": market, "currency": "USD" });
    let (held, unheld, excluded) = (asset("SYNTA"), asset("SYNTB"), asset("SYNTX"));

    let case = |name: &'static str, task: Task, change: &dyn Fn(&mut Value)| {
        let accepted =
            manager.filter(|manager| !manager.tasks.contains(&task)).and_then(|manager| manager.tasks.first());
        let mut invocation = usual(name, accepted.copied().unwrap_or(task), &held);
        change(&mut invocation);
        if invocation["task"] != Task::PortfolioReview.as_str() && invocation.get("subject").is_none() {
            invocation["subject"] = held.clone();
        }
        Case { name, invocation, response: Err("it was not run".into()) }
    };
    let event = |summary: &str| {
        json!([{
            "eventId": "evt_conformance", "kind": "news", "subject": held, "occurredAt": EARLIER, "detectedAt": EARLIER,
            "summary": summary, "materiality": "medium", "evidenceIds": [],
        }])
    };
    vec![
        case("quiet-portfolio", Task::PortfolioReview, &|_| {}),
        case("over-the-limit", Task::PortfolioReview, &|asked| asked["portfolio"] = portfolio(&held, 40)),
        case("unheld-asset", Task::AssetReview, &|asked| asked["subject"] = unheld.clone()),
        case(EXCLUDED_SYMBOL, Task::AssetReview, &|asked| {
            asked["subject"] = excluded.clone();
            asked["portfolio"] = portfolio(&held, 0);
            asked["theses"] = json!([]);
            // Nothing else is available either, for a manager that looks at whole portfolios only.
            asked["mandate"]["constraints"]["cashFloor"] = 1.into();
        }),
        case("challenged-thesis", Task::ThesisReview, &|asked| asked["theses"][0]["status"] = "CHALLENGED".into()),
        case("event-with-thesis", Task::EventReview, &|asked| {
            asked["events"] = event("An unconfirmed report says that demand for SYNTA slowed last month.");
        }),
        case("korean", Task::EventReview, &|asked| {
            asked["language"] = "ko-KR".into();
            asked["events"] = event("지난달 SYNTA 수요가 둔화했다는 미확인 보도가 나왔다.");
        }),
    ]
}

fn usual(name: &str, task: Task, held: &Value) -> Value {
    json!({
        "protocol": PROTOCOL, "invocationId": format!("inv_conformance_{}", name.replace('-', "_")),
        "asOf": AS_OF, "language": "en", "task": task,
        "mandate": {
            "mandateId": "mnd_conformance", "version": 1, "horizonDays": 365, "effectiveFrom": EARLIER,
            "objective": "Grow capital without a large loss. The symbols are synthetic, and no vendor has data on them.",
            "constraints": {
                "baseCurrency": "USD", "allowedAssetClasses": AssetClass::ALL, "maxPositionWeight": 0.2, "cashFloor": 0.1,
                "allowShorting": false, "allowLeverage": false, "excludedSymbols": ["SYNTX"],
            },
        },
        "portfolio": portfolio(held, 10),
        "events": [],
        "theses": [{
            "thesisId": "th_conformance", "version": 1, "subject": held, "stance": "BULLISH", "status": "ACTIVE",
            "claim": "Demand grows faster than the price implies.", "supportingReasons": ["It has grown for eight quarters."],
            "invalidationConditions": ["Demand falls for two quarters running."], "evidenceIds": [], "asOf": EARLIER,
        }],
        "history": { "totalDecisions": 0, "recentDecisions": [] },
        "standingPlans": [],
    })
}

/// `percent` of the book in `held`, and the rest in cash.
fn portfolio(held: &Value, percent: u8) -> Value {
    let dollars = |cents: i64| json!({ "currency": "USD", "minorUnits": cents });
    let invested = BOOK_CENTS / 100 * i64::from(percent);
    let position = json!({
        "asset": held, "weight": f64::from(percent) / 100.0, "quantity": invested / PRICE_CENTS,
        "marketValue": dollars(invested), "price": dollars(PRICE_CENTS), "priceAsOf": EARLIER,
        "assignment": { "state": "none", "managerInstanceId": null },
    });
    let cash = dollars(BOOK_CENTS - invested);
    json!({
        "baseCurrency": "USD", "totalValue": dollars(BOOK_CENTS), "cash": cash, "fxRates": [],
        "cashByCurrency": [{ "currency": "USD", "amount": cash }],
        "positions": if percent > 0 { vec![position] } else { Vec::new() },
    })
}
