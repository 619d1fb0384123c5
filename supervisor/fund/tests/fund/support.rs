//! A fund with one portfolio, `main`, and one manager on it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use aumos_amp::invocation::{Invocation, Portfolio};
use aumos_amp::{Task, time};
use aumos_fund::{
    Envelope, Finding, Fund, HoldingsOptions, Instance, Ledger, Mode, OrderSet, Outcome, PackageRef, PriceOptions,
    Question, Ruling, Run, new_id,
};
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::{Value, json};
use tempfile::TempDir;

/// With [`PRICES`], 100,000 USD: 20% AAA, 10% BBB and 70% cash.
pub const HOLDINGS: &str = "symbol,quantity\nAAA,200\nBBB,200\nUSD,70000\n";
pub const PRICES: &str = "symbol,date,close\nAAA,2026-08-31,100\nBBB,2026-08-31,50\nCCC,2026-08-31,33\n";

pub struct Desk {
    pub fund: Fund,
    pub folder: TempDir,
    clock: Arc<AtomicI64>,
}

pub fn at(text: &str) -> Timestamp {
    time::parse_or_date(text).unwrap()
}

pub fn exact(text: &str) -> Decimal {
    text.parse().unwrap()
}

pub fn asset(symbol: &str) -> Value {
    json!({"class": "equity", "symbol": symbol})
}

pub fn to(symbol: &str, weight: f64) -> Value {
    json!({"type": "position-weight", "asset": asset(symbol), "targetWeight": weight})
}

/// A proposal, with the members of `more`.
pub fn proposal(action: &str, more: Value) -> Value {
    let rationale = json!({"conclusion": "So.", "keyReasons": ["Because."], "risks": ["Wrong."]});
    let mut proposal = json!({"action": action, "thesisRefs": [], "rationale": rationale});
    proposal.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    proposal
}

pub fn thesis(id: &str, symbol: &str, claim: &str) -> Value {
    json!({
        "thesisId": id, "subject": asset(symbol), "stance": "BULLISH", "status": "ACTIVE", "claim": claim,
        "supportingReasons": [], "invalidationConditions": ["It falls."], "evidenceIds": [],
    })
}

pub fn codes(findings: &[Finding]) -> Vec<&str> {
    findings.iter().map(|finding| finding.code.as_str()).collect()
}

impl Desk {
    /// At noon on 1 September 2026, with no portfolio.
    pub fn empty() -> Self {
        // In memory where there is such a place, since these tests commit thousands of times.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let clock = Arc::new(AtomicI64::new(at("2026-09-01T12:00:00Z").as_second()));
        let hands = clock.clone();
        let fund = Fund::open(folder.path().join("fund.db")).unwrap();
        let fund = fund.with_clock(move || Timestamp::from_second(hands.load(Ordering::Relaxed)).unwrap());
        Self { fund, folder, clock }
    }

    pub fn new(holdings: &str, prices: &str, paper: bool) -> Self {
        let desk = Self::empty();
        let options = HoldingsOptions { paper, base_currency: Some("USD".into()), ..HoldingsOptions::default() };
        desk.fund.import_holdings("main", holdings.as_bytes(), &options).unwrap();
        desk.prices(prices);
        desk.install("manager", "main");
        desk
    }

    pub fn paper() -> Self {
        Self::new(HOLDINGS, PRICES, true)
    }

    pub fn install(&self, name: &str, portfolio: &str) {
        let package = PackageRef { id: name.into(), version: "1.0.0".into(), digest: "0".into(), origin: Value::Null };
        self.fund.add_instance(&Instance::new(name, package, name, portfolio, "claude")).unwrap();
    }

    pub fn prices(&self, csv: &str) {
        self.fund.import_prices(csv.as_bytes(), &PriceOptions::default()).unwrap();
    }

    pub fn mandate(&self, changes: Value) {
        self.fund.change_mandate("main", &changes).unwrap();
    }

    pub fn pass_hours(&self, hours: i64) {
        self.clock.fetch_add(hours * 3600, Ordering::Relaxed);
    }

    pub fn ledger(&self) -> Ledger {
        self.fund.ledger("main", self.fund.now()).unwrap()
    }

    pub fn book(&self) -> Portfolio {
        self.fund.mark("main", self.fund.now()).unwrap()
    }

    pub fn begin_at(&self, name: &str, mode: Mode, as_of: Timestamp) -> (Run, Invocation) {
        let instance = self.fund.instance(name).unwrap();
        let question = Question { mode, task: Task::PortfolioReview, subject: None, as_of };
        let invocation = self.fund.invocation(&instance, &question).unwrap();
        (self.fund.begin_run(&new_id("run"), &instance, mode, &invocation).unwrap(), invocation)
    }

    pub fn begin(&self) -> (Run, Invocation) {
        self.begin_at("manager", Mode::Live, self.fund.now())
    }

    pub fn seal(&self, run: &Run, decision: Value) -> Ruling {
        let ruling = self.fund.seal(&run.id, &envelope(decision)).unwrap().ruling.unwrap();
        self.fund.finish_run(&run.id, Outcome::Decided, json!({})).unwrap();
        ruling
    }

    /// One whole live run.
    pub fn judge(&self, action: &str, more: Value) -> Ruling {
        self.seal(&self.begin().0, proposal(action, more))
    }

    pub fn approve(&self, ruling: &Ruling) -> OrderSet {
        let review = self.fund.review(&ruling.decision_id).unwrap();
        self.fund.approve(&review.id, "ann", &review.hash).unwrap()
    }

    /// The database, for a test that edits it behind the fund's back.
    pub fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.folder.path().join("fund.db")).unwrap()
    }
}

pub fn envelope(decision: Value) -> Envelope {
    Envelope { protocol: "AMP/1".into(), invocation_id: "inv".into(), decision, tools_used: Vec::new() }
}
