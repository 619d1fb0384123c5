// Written by tests/released/record-library. A line that stops compiling is a broken promise.

use aumos_amp::canonical::InexactInteger as _;
const _: () = { fn f(v: &aumos_amp::canonical::InexactInteger) { match v { aumos_amp::canonical::InexactInteger { 0: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_amp::canonical::InexactInteger: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display {} };

use aumos_amp::canonical::to_string as _;
const _: () = { fn f(a0: &serde_json::Value) -> std::result::Result<std::string::String, aumos_amp::canonical::InexactInteger> { aumos_amp::canonical::to_string(a0) } };

use aumos_amp::canonical::quote_inexact_integers as _;
const _: () = { fn f(a0: &mut serde_json::Value) -> () { aumos_amp::canonical::quote_inexact_integers(a0) } };

use aumos_amp::canonical::with_plain_integers as _;
const _: () = { fn f(a0: serde_json::Value) -> serde_json::Value { aumos_amp::canonical::with_plain_integers(a0) } };

use aumos_amp::conformance::Case as _;
const _: () = { fn f(v: &aumos_amp::conformance::Case) { match v { aumos_amp::conformance::Case { name: a0, invocation: a1, response: a2 } => { let _: &&'static str = a0; let _: &serde_json::Value = a1; let _: &std::result::Result<serde_json::Value, std::string::String> = a2; } } } };
const _: () = { fn f() where aumos_amp::conformance::Case: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_amp::conformance::cases as _;
const _: () = { fn f(a0: std::option::Option<&aumos_amp::manifest::Manager>) -> std::vec::Vec<aumos_amp::conformance::Case> { aumos_amp::conformance::cases(a0) } };

use aumos_amp::conformance::Check as _;
const _: () = { fn f(v: &aumos_amp::conformance::Check) { match v { aumos_amp::conformance::Check { id: a0, title: a1, passed: a2, detail: a3 } => { let _: &&'static str = a0; let _: &&'static str = a1; let _: &bool = a2; let _: &std::string::String = a3; } } } };
const _: () = { fn f() where aumos_amp::conformance::Check: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_amp::conformance::judge as _;
const _: () = { fn f(a0: &serde_json::Value, a1: &[aumos_amp::conformance::Case]) -> std::vec::Vec<aumos_amp::conformance::Check> { aumos_amp::conformance::judge(a0, a1) } };

use aumos_amp::engines::COMPATIBILITY as _;
const _: () = { fn f() { let _: &semver::Version = &aumos_amp::engines::COMPATIBILITY; } };

use aumos_amp::engines::RangeError as _;
const _: () = { fn f(v: &aumos_amp::engines::RangeError) { match v { aumos_amp::engines::RangeError { .. } => { } } } };
const _: () = { fn f() where aumos_amp::engines::RangeError: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display {} };

use aumos_amp::engines::allows as _;
const _: () = { fn f(a0: &str, a1: &semver::Version) -> std::result::Result<bool, aumos_amp::engines::RangeError> { aumos_amp::engines::allows(a0, a1) } };

use aumos_amp::invocation::Invocation as _;
const _: () = { fn f(v: &aumos_amp::invocation::Invocation) { match v { aumos_amp::invocation::Invocation { protocol: a0, invocation_id: a1, as_of: a2, language: a3, task: a4, subject: a5, config: a6, mandate: a7, portfolio: a8, events: a9, theses: a10, history: a11, standing_plans: a12, price_levels: a13, extra: a14 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &jiff::Timestamp = a2; let _: &std::string::String = a3; let _: &aumos_amp::manifest::Task = a4; let _: &std::option::Option<aumos_amp::Asset> = a5; let _: &std::option::Option<serde_json::Value> = a6; let _: &aumos_amp::invocation::Mandate = a7; let _: &aumos_amp::invocation::Portfolio = a8; let _: &std::vec::Vec<aumos_amp::invocation::Event> = a9; let _: &std::vec::Vec<aumos_amp::invocation::Thesis> = a10; let _: &aumos_amp::invocation::History = a11; let _: &std::option::Option<std::vec::Vec<aumos_amp::invocation::StandingPlan>> = a12; let _: &std::vec::Vec<aumos_amp::proposal::PriceLevel> = a13; let _: &serde_json::Map<std::string::String, serde_json::Value> = a14; } } } };
const _: () = { fn f(a0: &[u8]) -> std::result::Result<aumos_amp::invocation::Invocation, std::string::String> { aumos_amp::invocation::Invocation::parse(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::invocation::Invocation) -> std::vec::Vec<std::string::String> { aumos_amp::invocation::Invocation::dated_after_as_of(a0) } };
const _: () = { fn f() where aumos_amp::invocation::Invocation: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Mandate as _;
const _: () = { fn f(v: &aumos_amp::invocation::Mandate) { match v { aumos_amp::invocation::Mandate { mandate_id: a0, version: a1, objective: a2, horizon_days: a3, effective_from: a4, constraints: a5, extra: a6 } => { let _: &std::string::String = a0; let _: &u32 = a1; let _: &std::string::String = a2; let _: &u32 = a3; let _: &jiff::Timestamp = a4; let _: &aumos_amp::invocation::Constraints = a5; let _: &serde_json::Map<std::string::String, serde_json::Value> = a6; } } } };
const _: () = { fn f() where aumos_amp::invocation::Mandate: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Constraints as _;
const _: () = { fn f(v: &aumos_amp::invocation::Constraints) { match v { aumos_amp::invocation::Constraints { base_currency: a0, allowed_asset_classes: a1, max_position_weight: a2, cash_floor: a3, max_drawdown: a4, allow_shorting: a5, allow_leverage: a6, excluded_symbols: a7 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<aumos_amp::AssetClass> = a1; let _: &std::option::Option<f64> = a2; let _: &std::option::Option<f64> = a3; let _: &std::option::Option<f64> = a4; let _: &bool = a5; let _: &bool = a6; let _: &std::vec::Vec<std::string::String> = a7; } } } };
const _: () = { fn f(a0: &str) -> aumos_amp::invocation::Constraints { aumos_amp::invocation::Constraints::long_only(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::invocation::Constraints) -> std::result::Result<(), std::string::String> { aumos_amp::invocation::Constraints::check(a0) } };
const _: () = { fn f() where aumos_amp::invocation::Constraints: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Portfolio as _;
const _: () = { fn f(v: &aumos_amp::invocation::Portfolio) { match v { aumos_amp::invocation::Portfolio { portfolio_id: a0, base_currency: a1, total_value: a2, cash: a3, cash_by_currency: a4, fx_rates: a5, positions: a6, unpriced: a7, extra: a8 } => { let _: &std::option::Option<std::string::String> = a0; let _: &std::string::String = a1; let _: &std::option::Option<aumos_amp::Money> = a2; let _: &aumos_amp::Money = a3; let _: &std::vec::Vec<aumos_amp::invocation::Cash> = a4; let _: &std::vec::Vec<aumos_amp::invocation::FxRate> = a5; let _: &std::vec::Vec<aumos_amp::invocation::Position> = a6; let _: &std::vec::Vec<aumos_amp::invocation::Unpriced> = a7; let _: &serde_json::Map<std::string::String, serde_json::Value> = a8; } } } };
const _: () = { fn f() where aumos_amp::invocation::Portfolio: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Cash as _;
const _: () = { fn f(v: &aumos_amp::invocation::Cash) { match v { aumos_amp::invocation::Cash { currency: a0, amount: a1 } => { let _: &std::string::String = a0; let _: &aumos_amp::Money = a1; } } } };
const _: () = { fn f() where aumos_amp::invocation::Cash: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::FxRate as _;
const _: () = { fn f(v: &aumos_amp::invocation::FxRate) { match v { aumos_amp::invocation::FxRate { base: a0, quote: a1, rate: a2, as_of: a3, extra: a4 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &f64 = a2; let _: &std::option::Option<jiff::Timestamp> = a3; let _: &serde_json::Map<std::string::String, serde_json::Value> = a4; } } } };
const _: () = { fn f() where aumos_amp::invocation::FxRate: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Position as _;
const _: () = { fn f(v: &aumos_amp::invocation::Position) { match v { aumos_amp::invocation::Position { asset: a0, class_assumed: a1, weight: a2, quantity: a3, market_value: a4, price: a5, price_as_of: a6, average_cost: a7, origin: a8, assignment: a9, extra: a10 } => { let _: &aumos_amp::Asset = a0; let _: &bool = a1; let _: &std::option::Option<f64> = a2; let _: &std::option::Option<f64> = a3; let _: &std::option::Option<aumos_amp::Money> = a4; let _: &std::option::Option<aumos_amp::Money> = a5; let _: &std::option::Option<jiff::Timestamp> = a6; let _: &std::option::Option<aumos_amp::Money> = a7; let _: &std::option::Option<aumos_amp::invocation::Origin> = a8; let _: &aumos_amp::invocation::Assignment = a9; let _: &serde_json::Map<std::string::String, serde_json::Value> = a10; } } } };
const _: () = { fn f() where aumos_amp::invocation::Position: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Unpriced as _;
const _: () = { fn f(v: &aumos_amp::invocation::Unpriced) { match v { aumos_amp::invocation::Unpriced { symbol: a0, reason: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_amp::invocation::Unpriced: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Origin as _;
const _: () = { fn f(v: &aumos_amp::invocation::Origin) { match v { aumos_amp::invocation::Origin { decision_id: a0, as_of: a1 } => { let _: &std::string::String = a0; let _: &jiff::Timestamp = a1; } } } };
const _: () = { fn f() where aumos_amp::invocation::Origin: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Assignment as _;
const _: () = { fn f(v: &aumos_amp::invocation::Assignment) { match v { aumos_amp::invocation::Assignment { state: a0, manager_instance_id: a1 } => { let _: &aumos_amp::invocation::AssignmentState = a0; let _: &std::option::Option<std::string::String> = a1; } } } };
const _: () = { fn f() where aumos_amp::invocation::Assignment: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + std::default::Default {} };

use aumos_amp::invocation::AssignmentState as _;
const _: () = { fn f(v: &aumos_amp::invocation::AssignmentState) { match v { aumos_amp::invocation::AssignmentState::Assigned {  } => { } aumos_amp::invocation::AssignmentState::None {  } => { } aumos_amp::invocation::AssignmentState::Released {  } => { } aumos_amp::invocation::AssignmentState::Departed {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::invocation::AssignmentState] = &aumos_amp::invocation::AssignmentState::ALL; } };
const _: () = { fn f(a0: aumos_amp::invocation::AssignmentState) -> &'static str { aumos_amp::invocation::AssignmentState::as_str(a0) } };
const _: () = { fn f() where aumos_amp::invocation::AssignmentState: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::invocation::Event as _;
const _: () = { fn f(v: &aumos_amp::invocation::Event) { match v { aumos_amp::invocation::Event { event_id: a0, kind: a1, subject: a2, occurred_at: a3, detected_at: a4, summary: a5, materiality: a6, evidence_ids: a7, plan_id: a8, extra: a9 } => { let _: &std::string::String = a0; let _: &aumos_amp::proposal::EventKind = a1; let _: &std::option::Option<aumos_amp::Asset> = a2; let _: &jiff::Timestamp = a3; let _: &jiff::Timestamp = a4; let _: &std::string::String = a5; let _: &serde_json::Value = a6; let _: &std::vec::Vec<std::string::String> = a7; let _: &std::option::Option<std::string::String> = a8; let _: &serde_json::Map<std::string::String, serde_json::Value> = a9; } } } };
const _: () = { fn f() where aumos_amp::invocation::Event: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Thesis as _;
const _: () = { fn f(v: &aumos_amp::invocation::Thesis) { match v { aumos_amp::invocation::Thesis { thesis_id: a0, version: a1, subject: a2, stance: a3, status: a4, claim: a5, supporting_reasons: a6, invalidation_conditions: a7, evidence_ids: a8, change_summary: a9, as_of: a10, manager_instance_id: a11, extra: a12 } => { let _: &std::string::String = a0; let _: &u32 = a1; let _: &aumos_amp::Asset = a2; let _: &aumos_amp::proposal::Stance = a3; let _: &aumos_amp::proposal::ThesisStatus = a4; let _: &std::string::String = a5; let _: &std::vec::Vec<std::string::String> = a6; let _: &std::vec::Vec<std::string::String> = a7; let _: &std::vec::Vec<std::string::String> = a8; let _: &std::option::Option<std::string::String> = a9; let _: &std::option::Option<jiff::Timestamp> = a10; let _: &std::option::Option<std::string::String> = a11; let _: &serde_json::Map<std::string::String, serde_json::Value> = a12; } } } };
const _: () = { fn f() where aumos_amp::invocation::Thesis: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::History as _;
const _: () = { fn f(v: &aumos_amp::invocation::History) { match v { aumos_amp::invocation::History { total_decisions: a0, recent_decisions: a1, extra: a2 } => { let _: &std::option::Option<i64> = a0; let _: &std::vec::Vec<aumos_amp::invocation::PastDecision> = a1; let _: &serde_json::Map<std::string::String, serde_json::Value> = a2; } } } };
const _: () = { fn f() where aumos_amp::invocation::History: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::PastDecision as _;
const _: () = { fn f(v: &aumos_amp::invocation::PastDecision) { match v { aumos_amp::invocation::PastDecision { decision_id: a0, as_of: a1, proposed_action: a2, action: a3, subject: a4, conclusion: a5, ruling_reasons: a6, orders_state: a7, armed: a8, extra: a9 } => { let _: &std::option::Option<std::string::String> = a0; let _: &std::option::Option<jiff::Timestamp> = a1; let _: &aumos_amp::proposal::Action = a2; let _: &aumos_amp::proposal::Action = a3; let _: &std::option::Option<aumos_amp::Asset> = a4; let _: &std::option::Option<std::string::String> = a5; let _: &std::vec::Vec<std::string::String> = a6; let _: &std::option::Option<std::string::String> = a7; let _: &std::vec::Vec<aumos_amp::invocation::EndedPlan> = a8; let _: &serde_json::Map<std::string::String, serde_json::Value> = a9; } } } };
const _: () = { fn f() where aumos_amp::invocation::PastDecision: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::EndedPlan as _;
const _: () = { fn f(v: &aumos_amp::invocation::EndedPlan) { match v { aumos_amp::invocation::EndedPlan { plan_id: a0, fate: a1, review: a2 } => { let _: &std::string::String = a0; let _: &aumos_amp::invocation::Fate = a1; let _: &std::option::Option<std::string::String> = a2; } } } };
const _: () = { fn f() where aumos_amp::invocation::EndedPlan: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::invocation::Fate as _;
const _: () = { fn f(v: &aumos_amp::invocation::Fate) { match v { aumos_amp::invocation::Fate::Fired {  } => { } aumos_amp::invocation::Fate::Replaced {  } => { } aumos_amp::invocation::Fate::Lapsed {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::invocation::Fate] = &aumos_amp::invocation::Fate::ALL; } };
const _: () = { fn f(a0: aumos_amp::invocation::Fate) -> &'static str { aumos_amp::invocation::Fate::as_str(a0) } };
const _: () = { fn f() where aumos_amp::invocation::Fate: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::invocation::StandingPlan as _;
const _: () = { fn f(v: &aumos_amp::invocation::StandingPlan) { match v { aumos_amp::invocation::StandingPlan { plan_id: a0, armed_at: a1, armed_by_decision_id: a2, expires_at: a3, key: a4, subject: a5, intent: a6, trigger: a7, extra: a8 } => { let _: &std::string::String = a0; let _: &jiff::Timestamp = a1; let _: &std::string::String = a2; let _: &std::option::Option<jiff::Timestamp> = a3; let _: &std::option::Option<std::string::String> = a4; let _: &std::option::Option<aumos_amp::Asset> = a5; let _: &std::string::String = a6; let _: &aumos_amp::proposal::Trigger = a7; let _: &serde_json::Map<std::string::String, serde_json::Value> = a8; } } } };
const _: () = { fn f() where aumos_amp::invocation::StandingPlan: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_amp::json::MAX_DEPTH as _;
const _: () = { fn f() { let _: &usize = &aumos_amp::json::MAX_DEPTH; } };

use aumos_amp::json::JsonError as _;
const _: () = { fn f(v: &aumos_amp::json::JsonError) { match v { aumos_amp::json::JsonError { line: a0, column: a1, message: a2 } => { let _: &usize = a0; let _: &usize = a1; let _: &std::string::String = a2; } } } };
const _: () = { fn f() where aumos_amp::json::JsonError: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display {} };

use aumos_amp::json::decode as _;
const _: () = { fn f(a0: &[u8]) -> std::result::Result<std::borrow::Cow<'_, str>, aumos_amp::json::JsonError> { aumos_amp::json::decode(a0) } };

use aumos_amp::json::parse as _;
const _: () = { fn f(a0: &[u8]) -> std::result::Result<serde_json::Value, aumos_amp::json::JsonError> { aumos_amp::json::parse(a0) } };

use aumos_amp::json::line_of as _;
const _: () = { fn f(a0: &str, a1: &str) -> usize { aumos_amp::json::line_of(a0, a1) } };

use aumos_amp::lint::MAX_DOCUMENT_BYTES as _;
const _: () = { fn f() { let _: &u64 = &aumos_amp::lint::MAX_DOCUMENT_BYTES; } };

use aumos_amp::lint::MAX_PROMPT_BYTES as _;
const _: () = { fn f() { let _: &u64 = &aumos_amp::lint::MAX_PROMPT_BYTES; } };

use aumos_amp::lint::Files as _;
const _: () = { #[derive(Debug)] struct S; impl aumos_amp::lint::Files for S { fn paths(self: &Self) -> impl std::iter::Iterator<Item = &str> { std::iter::empty() } fn is_plain_file(self: &Self, _: &str) -> bool { unreachable!() } fn has_file(self: &Self, _: &str) -> bool { unreachable!() } fn read(self: &Self, _: &str, _: u64) -> std::result::Result<std::vec::Vec<u8>, std::string::String> { unreachable!() } } };

use aumos_amp::lint::Rule as _;
const _: () = { fn f(v: &aumos_amp::lint::Rule) { match v { aumos_amp::lint::Rule::PackageFiles {  } => { } aumos_amp::lint::Rule::ManifestPresent {  } => { } aumos_amp::lint::Rule::ManifestValid {  } => { } aumos_amp::lint::Rule::EngineRange {  } => { } aumos_amp::lint::Rule::NoExecutionCapability {  } => { } aumos_amp::lint::Rule::RequiredSkillIsGranted {  } => { } aumos_amp::lint::Rule::PromptPresent {  } => { } aumos_amp::lint::Rule::DeclaredPathResolves {  } => { } aumos_amp::lint::Rule::ConfigSchemaIsValid {  } => { } aumos_amp::lint::Rule::McpConfigIsReadable {  } => { } aumos_amp::lint::Rule::CredentialIsNameable {  } => { } aumos_amp::lint::Rule::ValidatesGlob {  } => { } aumos_amp::lint::Rule::DirectoryMatchesId {  } => { } aumos_amp::lint::Rule::PromptHasNoPlaceholder {  } => { } aumos_amp::lint::Rule::TranslationLocaleTag {  } => { } aumos_amp::lint::Rule::TranslatedReadmeLocale {  } => { } aumos_amp::lint::Rule::TranslationIsADocument {  } => { } aumos_amp::lint::Rule::TranslationNamesAManager {  } => { } aumos_amp::lint::Rule::NoticeTravelsWithTheDerivative {  } => { } aumos_amp::lint::Rule::RuntimeFilesArePresent {  } => { } aumos_amp::lint::Rule::PluginMatchesManifest {  } => { } aumos_amp::lint::Rule::ScheduleIsValid {  } => { } aumos_amp::lint::Rule::InvalidRecipeEntrypoint {  } => { } aumos_amp::lint::Rule::AmbiguousRecipe {  } => { } aumos_amp::lint::Rule::MisspeltKey {  } => { } aumos_amp::lint::Rule::ValidatesNamesARecipe {  } => { } aumos_amp::lint::Rule::CapabilityGrantsNothing {  } => { } aumos_amp::lint::Rule::Character {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::lint::Rule] = &aumos_amp::lint::Rule::ALL; } };
const _: () = { fn f(a0: aumos_amp::lint::Rule) -> &'static str { aumos_amp::lint::Rule::as_str(a0) } };
const _: () = { fn f(a0: aumos_amp::lint::Rule) -> bool { aumos_amp::lint::Rule::blocks_install(a0) } };
const _: () = { fn f(a0: aumos_amp::lint::Rule) -> aumos_amp::lint::Severity { aumos_amp::lint::Rule::severity(a0) } };
const _: () = { fn f() where aumos_amp::lint::Rule: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::lint::Severity as _;
const _: () = { fn f(v: &aumos_amp::lint::Severity) { match v { aumos_amp::lint::Severity::Error {  } => { } aumos_amp::lint::Severity::Warning {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::lint::Severity] = &aumos_amp::lint::Severity::ALL; } };
const _: () = { fn f(a0: aumos_amp::lint::Severity) -> &'static str { aumos_amp::lint::Severity::as_str(a0) } };
const _: () = { fn f() where aumos_amp::lint::Severity: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::lint::Finding as _;
const _: () = { fn f(v: &aumos_amp::lint::Finding) { match v { aumos_amp::lint::Finding { rule: a0, severity: a1, file: a2, line: a3, field: a4, cause: a5, remedy: a6 } => { let _: &aumos_amp::lint::Rule = a0; let _: &aumos_amp::lint::Severity = a1; let _: &std::string::String = a2; let _: &usize = a3; let _: &std::string::String = a4; let _: &std::string::String = a5; let _: &std::string::String = a6; } } } };
const _: () = { fn f(a0: aumos_amp::lint::Rule, a1: &str, a2: impl std::fmt::Display, a3: impl std::fmt::Display) -> aumos_amp::lint::Finding { aumos_amp::lint::Finding::new(a0, a1, a2, a3) } };
const _: () = { fn f() where aumos_amp::lint::Finding: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + std::fmt::Display {} };

use aumos_amp::lint::Report as _;
const _: () = { fn f(v: &aumos_amp::lint::Report) { match v { aumos_amp::lint::Report { manifest: a0, findings: a1 } => { let _: &std::option::Option<aumos_amp::manifest::Manifest> = a0; let _: &std::vec::Vec<aumos_amp::lint::Finding> = a1; } } } };
const _: () = { fn f() where aumos_amp::lint::Report: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_amp::lint::check as _;
const _: () = { fn f(a0: &(impl aumos_amp::lint::Files), a1: std::option::Option<&str>) -> aumos_amp::lint::Report { aumos_amp::lint::check(a0, a1) } };

use aumos_amp::manifest::FILE as _;
const _: () = { fn f() { let _: &&str = &aumos_amp::manifest::FILE; } };

use aumos_amp::manifest::manifest_schema as _;
const _: () = { fn f() -> &'static serde_json::Value { aumos_amp::manifest::manifest_schema() } };

use aumos_amp::manifest::Manifest as _;
const _: () = { fn f(v: &aumos_amp::manifest::Manifest) { match v { aumos_amp::manifest::Manifest { manifest_version: a0, id: a1, publisher: a2, name: a3, version: a4, description: a5, readme: a6, prompt: a7, schedule: a8, translations: a9, runtimes: a10, credentials: a11, license: a12, provenance: a13, homepage: a14, engines: a15, amp_version: a16, contributes: a17, capabilities: a18, requires: a19, network: a20, config: a21, memory: a22, recipes: a23, validates: a24, character: a25 } => { let _: &u32 = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; let _: &std::string::String = a4; let _: &std::option::Option<std::string::String> = a5; let _: &std::option::Option<std::string::String> = a6; let _: &std::option::Option<std::string::String> = a7; let _: &std::vec::Vec<aumos_amp::manifest::Schedule> = a8; let _: &std::collections::BTreeMap<std::string::String, aumos_amp::manifest::Translation> = a9; let _: &std::vec::Vec<aumos_amp::manifest::Vendor> = a10; let _: &std::vec::Vec<aumos_amp::manifest::Credential> = a11; let _: &std::option::Option<std::string::String> = a12; let _: &std::option::Option<aumos_amp::manifest::Provenance> = a13; let _: &std::option::Option<std::string::String> = a14; let _: &aumos_amp::manifest::Engines = a15; let _: &u32 = a16; let _: &aumos_amp::manifest::Contributes = a17; let _: &std::vec::Vec<aumos_amp::Capability> = a18; let _: &aumos_amp::manifest::Requires = a19; let _: &aumos_amp::manifest::Network = a20; let _: &std::option::Option<aumos_amp::manifest::Config> = a21; let _: &std::option::Option<aumos_amp::manifest::Memory> = a22; let _: &std::vec::Vec<aumos_amp::manifest::Recipe> = a23; let _: &std::collections::BTreeMap<std::string::String, std::vec::Vec<std::string::String>> = a24; let _: &std::option::Option<aumos_amp::manifest::Character> = a25; } } } };
const _: () = { fn f(a0: &serde_json::Value) -> std::result::Result<aumos_amp::manifest::Manifest, std::vec::Vec<aumos_amp::schema::Issue>> { aumos_amp::manifest::Manifest::from_value(a0) } };
const _: () = { fn f(a0: serde_json::Value) -> std::result::Result<aumos_amp::manifest::Manifest, std::vec::Vec<aumos_amp::schema::Issue>> { aumos_amp::manifest::Manifest::from_checked(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest) -> std::vec::Vec<(std::string::String, &'s str,)> { aumos_amp::manifest::Manifest::declared_paths(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest) -> &'s str { aumos_amp::manifest::Manifest::prompt_path(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest, a1: aumos_amp::CapabilityKind) -> bool { aumos_amp::manifest::Manifest::has(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest) -> std::collections::BTreeSet<&'static str> { aumos_amp::manifest::Manifest::granted_tools(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest, a1: &str) -> std::option::Option<&'s aumos_amp::manifest::Manager> { aumos_amp::manifest::Manifest::manager(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest) -> bool { aumos_amp::manifest::Manifest::keeps_memory(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Manifest, a1: &str) -> std::string::String { aumos_amp::manifest::Manifest::credential_variable(a0, a1) } };
const _: () = { fn f() where aumos_amp::manifest::Manifest: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::is_id as _;
const _: () = { fn f(a0: &str) -> bool { aumos_amp::manifest::is_id(a0) } };

use aumos_amp::manifest::is_locale as _;
const _: () = { fn f(a0: &str) -> bool { aumos_amp::manifest::is_locale(a0) } };

use aumos_amp::manifest::Vendor as _;
const _: () = { fn f(v: &aumos_amp::manifest::Vendor) { match v { aumos_amp::manifest::Vendor::Claude {  } => { } aumos_amp::manifest::Vendor::Codex {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::manifest::Vendor] = &aumos_amp::manifest::Vendor::ALL; } };
const _: () = { fn f(a0: aumos_amp::manifest::Vendor) -> &'static str { aumos_amp::manifest::Vendor::as_str(a0) } };
const _: () = { fn f() where aumos_amp::manifest::Vendor: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::manifest::Task as _;
const _: () = { fn f(v: &aumos_amp::manifest::Task) { match v { aumos_amp::manifest::Task::PortfolioReview {  } => { } aumos_amp::manifest::Task::AssetReview {  } => { } aumos_amp::manifest::Task::ThesisReview {  } => { } aumos_amp::manifest::Task::EventReview {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::manifest::Task] = &aumos_amp::manifest::Task::ALL; } };
const _: () = { fn f(a0: aumos_amp::manifest::Task) -> &'static str { aumos_amp::manifest::Task::as_str(a0) } };
const _: () = { fn f() where aumos_amp::manifest::Task: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::manifest::Schedule as _;
const _: () = { fn f(v: &aumos_amp::manifest::Schedule) { match v { aumos_amp::manifest::Schedule { cron: a0, time_zone: a1, label: a2 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::option::Option<std::string::String> = a2; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::manifest::Schedule) -> std::result::Result<(croner::Cron, jiff::tz::TimeZone,), aumos_amp::schedule::ScheduleError> { aumos_amp::manifest::Schedule::parse(a0) } };
const _: () = { fn f() where aumos_amp::manifest::Schedule: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Translation as _;
const _: () = { fn f(v: &aumos_amp::manifest::Translation) { match v { aumos_amp::manifest::Translation { description: a0, managers: a1 } => { let _: &std::option::Option<std::string::String> = a0; let _: &std::vec::Vec<aumos_amp::manifest::ManagerTranslation> = a1; } } } };
const _: () = { fn f() where aumos_amp::manifest::Translation: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::ManagerTranslation as _;
const _: () = { fn f(v: &aumos_amp::manifest::ManagerTranslation) { match v { aumos_amp::manifest::ManagerTranslation { id: a0, description: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_amp::manifest::ManagerTranslation: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Credential as _;
const _: () = { fn f(v: &aumos_amp::manifest::Credential) { match v { aumos_amp::manifest::Credential { name: a0, description: a1 } => { let _: &std::string::String = a0; let _: &std::option::Option<std::string::String> = a1; } } } };
const _: () = { fn f() where aumos_amp::manifest::Credential: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Provenance as _;
const _: () = { fn f(v: &aumos_amp::manifest::Provenance) { match v { aumos_amp::manifest::Provenance { source_repo: a0, commit: a1, license: a2, license_holder: a3, notice: a4 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; let _: &std::string::String = a4; } } } };
const _: () = { fn f() where aumos_amp::manifest::Provenance: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Engines as _;
const _: () = { fn f(v: &aumos_amp::manifest::Engines) { match v { aumos_amp::manifest::Engines { aumos: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_amp::manifest::Engines: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Contributes as _;
const _: () = { fn f(v: &aumos_amp::manifest::Contributes) { match v { aumos_amp::manifest::Contributes { managers: a0 } => { let _: &std::vec::Vec<aumos_amp::manifest::Manager> = a0; } } } };
const _: () = { fn f() where aumos_amp::manifest::Contributes: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Manager as _;
const _: () = { fn f(v: &aumos_amp::manifest::Manager) { match v { aumos_amp::manifest::Manager { id: a0, name: a1, description: a2, tasks: a3, asset_classes: a4, markets: a5 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::option::Option<std::string::String> = a2; let _: &std::vec::Vec<aumos_amp::manifest::Task> = a3; let _: &std::vec::Vec<aumos_amp::AssetClass> = a4; let _: &std::vec::Vec<std::string::String> = a5; } } } };
const _: () = { fn f() where aumos_amp::manifest::Manager: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Requires as _;
const _: () = { fn f(v: &aumos_amp::manifest::Requires) { match v { aumos_amp::manifest::Requires { skills: a0, optional_skills: a1 } => { let _: &std::vec::Vec<std::string::String> = a0; let _: &std::vec::Vec<std::string::String> = a1; } } } };
const _: () = { fn f() where aumos_amp::manifest::Requires: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Network as _;
const _: () = { fn f(v: &aumos_amp::manifest::Network) { match v { aumos_amp::manifest::Network::Deny {  } => { } aumos_amp::manifest::Network::Allowlist { hosts: a0 } => { let _: &std::vec::Vec<std::string::String> = a0; } } } };
const _: () = { fn f() where aumos_amp::manifest::Network: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::default::Default {} };

use aumos_amp::manifest::Config as _;
const _: () = { fn f(v: &aumos_amp::manifest::Config) { match v { aumos_amp::manifest::Config { schema: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_amp::manifest::Config: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Memory as _;
const _: () = { fn f(v: &aumos_amp::manifest::Memory) { match v { aumos_amp::manifest::Memory { persistent: a0 } => { let _: &bool = a0; } } } };
const _: () = { fn f() where aumos_amp::manifest::Memory: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Recipe as _;
const _: () = { fn f(v: &aumos_amp::manifest::Recipe) { match v { aumos_amp::manifest::Recipe { id: a0, version: a1, entrypoint: a2, description: a3 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::option::Option<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_amp::manifest::Recipe: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::manifest::Character as _;
const _: () = { fn f(v: &aumos_amp::manifest::Character) { match v { aumos_amp::manifest::Character { generator: a0, seed: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_amp::manifest::Character: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::mcp::FILE as _;
const _: () = { fn f() { let _: &&str = &aumos_amp::mcp::FILE; } };

use aumos_amp::mcp::Server as _;
const _: () = { fn f(v: &aumos_amp::mcp::Server) { match v { aumos_amp::mcp::Server::Stdio { command: a0, args: a1, env: a2 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<std::string::String> = a1; let _: &std::collections::BTreeMap<std::string::String, std::string::String> = a2; } aumos_amp::mcp::Server::Http { transport: a0, url: a1, headers: a2 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::collections::BTreeMap<std::string::String, std::string::String> = a2; } } } };
const _: () = { fn f() where aumos_amp::mcp::Server: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_amp::mcp::servers as _;
const _: () = { fn f(a0: &serde_json::Value) -> std::result::Result<std::collections::BTreeMap<std::string::String, aumos_amp::mcp::Server>, std::vec::Vec<aumos_amp::schema::Issue>> { aumos_amp::mcp::servers(a0) } };

use aumos_amp::path::PathError as _;
const _: () = { fn f(v: &aumos_amp::path::PathError) { match v { aumos_amp::path::PathError::Absolute { 0: a0 } => { let _: &std::string::String = a0; } aumos_amp::path::PathError::Climbs { 0: a0 } => { let _: &std::string::String = a0; } aumos_amp::path::PathError::BadCharacter { 0: a0 } => { let _: &std::string::String = a0; } aumos_amp::path::PathError::Empty { 0: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_amp::path::PathError: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display {} };

use aumos_amp::path::inside as _;
const _: () = { fn f(a0: &str) -> std::result::Result<std::string::String, aumos_amp::path::PathError> { aumos_amp::path::inside(a0) } };

use aumos_amp::proposal::proposal_schema as _;
const _: () = { fn f() -> &'static serde_json::Value { aumos_amp::proposal::proposal_schema() } };

use aumos_amp::proposal::Proposal as _;
const _: () = { fn f(v: &aumos_amp::proposal::Proposal) { match v { aumos_amp::proposal::Proposal { action: a0, subject: a1, confidence: a2, thesis_refs: a3, rationale: a4, forecast: a5, target: a6, targets: a7, watches: a8, plans: a9, thesis_updates: a10, evidence_ids: a11, price_levels: a12, effective_constraints: a13 } => { let _: &aumos_amp::proposal::Action = a0; let _: &std::option::Option<aumos_amp::Asset> = a1; let _: &std::option::Option<f64> = a2; let _: &std::vec::Vec<std::string::String> = a3; let _: &aumos_amp::proposal::Rationale = a4; let _: &std::option::Option<aumos_amp::proposal::Forecast> = a5; let _: &std::option::Option<aumos_amp::proposal::Target> = a6; let _: &std::vec::Vec<aumos_amp::proposal::Target> = a7; let _: &std::vec::Vec<aumos_amp::proposal::Plan> = a8; let _: &std::vec::Vec<aumos_amp::proposal::Plan> = a9; let _: &std::vec::Vec<aumos_amp::proposal::ThesisUpdate> = a10; let _: &std::vec::Vec<std::string::String> = a11; let _: &std::option::Option<std::vec::Vec<aumos_amp::proposal::PriceLevel>> = a12; let _: &std::vec::Vec<aumos_amp::proposal::EffectiveConstraint> = a13; } } } };
const _: () = { fn f(a0: &serde_json::Value) -> std::result::Result<aumos_amp::proposal::Proposal, std::vec::Vec<aumos_amp::schema::Issue>> { aumos_amp::proposal::Proposal::from_value(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::proposal::Proposal) -> std::vec::Vec<&'s aumos_amp::proposal::Target> { aumos_amp::proposal::Proposal::all_targets(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::proposal::Proposal) -> impl std::iter::Iterator<Item = &'s aumos_amp::proposal::Plan> { aumos_amp::proposal::Proposal::armed(a0) } };
const _: () = { fn f() where aumos_amp::proposal::Proposal: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::Action as _;
const _: () = { fn f(v: &aumos_amp::proposal::Action) { match v { aumos_amp::proposal::Action::Wait {  } => { } aumos_amp::proposal::Action::Watch {  } => { } aumos_amp::proposal::Action::Buy {  } => { } aumos_amp::proposal::Action::Sell {  } => { } aumos_amp::proposal::Action::Resize {  } => { } aumos_amp::proposal::Action::Hedge {  } => { } aumos_amp::proposal::Action::Rebalance {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::proposal::Action] = &aumos_amp::proposal::Action::ALL; } };
const _: () = { fn f(a0: aumos_amp::proposal::Action) -> &'static str { aumos_amp::proposal::Action::as_str(a0) } };
const _: () = { fn f(a0: aumos_amp::proposal::Action) -> bool { aumos_amp::proposal::Action::moves_the_book(a0) } };
const _: () = { fn f() where aumos_amp::proposal::Action: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::proposal::Rationale as _;
const _: () = { fn f(v: &aumos_amp::proposal::Rationale) { match v { aumos_amp::proposal::Rationale { conclusion: a0, key_reasons: a1, counter_arguments: a2, risks: a3, uncertainty: a4 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<std::string::String> = a1; let _: &std::vec::Vec<std::string::String> = a2; let _: &std::vec::Vec<std::string::String> = a3; let _: &std::vec::Vec<std::string::String> = a4; } } } };
const _: () = { fn f() where aumos_amp::proposal::Rationale: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::Forecast as _;
const _: () = { fn f(v: &aumos_amp::proposal::Forecast) { match v { aumos_amp::proposal::Forecast { horizon_days: a0, expected_return_range: a1, confidence: a2 } => { let _: &u64 = a0; let _: &std::option::Option<[f64; 2]> = a1; let _: &std::option::Option<f64> = a2; } } } };
const _: () = { fn f() where aumos_amp::proposal::Forecast: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::Target as _;
const _: () = { fn f(v: &aumos_amp::proposal::Target) { match v { aumos_amp::proposal::Target::PositionWeight { asset: a0, target_weight: a1 } => { let _: &aumos_amp::Asset = a0; let _: &f64 = a1; } aumos_amp::proposal::Target::CashWeight { target_weight: a0 } => { let _: &f64 = a0; } aumos_amp::proposal::Target::Exit { asset: a0 } => { let _: &aumos_amp::Asset = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::proposal::Target) -> std::option::Option<&'s aumos_amp::Asset> { aumos_amp::proposal::Target::asset(a0) } };
const _: () = { fn f() where aumos_amp::proposal::Target: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::Plan as _;
const _: () = { fn f(v: &aumos_amp::proposal::Plan) { match v { aumos_amp::proposal::Plan { key: a0, subject: a1, intent: a2, trigger: a3, expires_at: a4 } => { let _: &std::option::Option<std::string::String> = a0; let _: &std::option::Option<aumos_amp::Asset> = a1; let _: &std::string::String = a2; let _: &aumos_amp::proposal::Trigger = a3; let _: &std::option::Option<jiff::Timestamp> = a4; } } } };
const _: () = { fn f() where aumos_amp::proposal::Plan: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::Trigger as _;
const _: () = { fn f(v: &aumos_amp::proposal::Trigger) { match v { aumos_amp::proposal::Trigger::PriceBelow { asset: a0, price: a1 } => { let _: &aumos_amp::Asset = a0; let _: &aumos_amp::Money = a1; } aumos_amp::proposal::Trigger::PriceAbove { asset: a0, price: a1 } => { let _: &aumos_amp::Asset = a0; let _: &aumos_amp::Money = a1; } aumos_amp::proposal::Trigger::WeightDrift { asset: a0, beyond: a1 } => { let _: &aumos_amp::Asset = a0; let _: &f64 = a1; } aumos_amp::proposal::Trigger::AtTime { at: a0, rule: a1 } => { let _: &jiff::Timestamp = a0; let _: &std::option::Option<aumos_amp::manifest::Schedule> = a1; } aumos_amp::proposal::Trigger::Event { event_kind: a0, subject: a1 } => { let _: &aumos_amp::proposal::EventKind = a0; let _: &std::option::Option<aumos_amp::Asset> = a1; } } } };
const _: () = { fn f() where aumos_amp::proposal::Trigger: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::EventKind as _;
const _: () = { fn f(v: &aumos_amp::proposal::EventKind) { match v { aumos_amp::proposal::EventKind::Earnings {  } => { } aumos_amp::proposal::EventKind::PriceMove {  } => { } aumos_amp::proposal::EventKind::News {  } => { } aumos_amp::proposal::EventKind::Filing {  } => { } aumos_amp::proposal::EventKind::Macro {  } => { } aumos_amp::proposal::EventKind::Schedule {  } => { } aumos_amp::proposal::EventKind::PlanTrigger {  } => { } aumos_amp::proposal::EventKind::Manual {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::proposal::EventKind] = &aumos_amp::proposal::EventKind::ALL; } };
const _: () = { fn f(a0: aumos_amp::proposal::EventKind) -> &'static str { aumos_amp::proposal::EventKind::as_str(a0) } };
const _: () = { fn f() where aumos_amp::proposal::EventKind: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::proposal::ThesisUpdate as _;
const _: () = { fn f(v: &aumos_amp::proposal::ThesisUpdate) { match v { aumos_amp::proposal::ThesisUpdate { thesis_id: a0, subject: a1, stance: a2, status: a3, claim: a4, supporting_reasons: a5, invalidation_conditions: a6, evidence_ids: a7, change_summary: a8 } => { let _: &std::option::Option<std::string::String> = a0; let _: &aumos_amp::Asset = a1; let _: &aumos_amp::proposal::Stance = a2; let _: &aumos_amp::proposal::ThesisStatus = a3; let _: &std::string::String = a4; let _: &std::vec::Vec<std::string::String> = a5; let _: &std::vec::Vec<std::string::String> = a6; let _: &std::vec::Vec<std::string::String> = a7; let _: &std::option::Option<std::string::String> = a8; } } } };
const _: () = { fn f() where aumos_amp::proposal::ThesisUpdate: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::Stance as _;
const _: () = { fn f(v: &aumos_amp::proposal::Stance) { match v { aumos_amp::proposal::Stance::Bullish {  } => { } aumos_amp::proposal::Stance::Bearish {  } => { } aumos_amp::proposal::Stance::Neutral {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::proposal::Stance] = &aumos_amp::proposal::Stance::ALL; } };
const _: () = { fn f(a0: aumos_amp::proposal::Stance) -> &'static str { aumos_amp::proposal::Stance::as_str(a0) } };
const _: () = { fn f() where aumos_amp::proposal::Stance: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::proposal::ThesisStatus as _;
const _: () = { fn f(v: &aumos_amp::proposal::ThesisStatus) { match v { aumos_amp::proposal::ThesisStatus::Active {  } => { } aumos_amp::proposal::ThesisStatus::Challenged {  } => { } aumos_amp::proposal::ThesisStatus::Invalidated {  } => { } aumos_amp::proposal::ThesisStatus::Realised {  } => { } aumos_amp::proposal::ThesisStatus::Retired {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::proposal::ThesisStatus] = &aumos_amp::proposal::ThesisStatus::ALL; } };
const _: () = { fn f(a0: aumos_amp::proposal::ThesisStatus) -> &'static str { aumos_amp::proposal::ThesisStatus::as_str(a0) } };
const _: () = { fn f() where aumos_amp::proposal::ThesisStatus: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::proposal::PriceLevel as _;
const _: () = { fn f(v: &aumos_amp::proposal::PriceLevel) { match v { aumos_amp::proposal::PriceLevel { purpose: a0, asset: a1, price: a2, reason: a3, thesis_refs: a4, expires_at: a5, armed_key: a6 } => { let _: &aumos_amp::proposal::LevelPurpose = a0; let _: &aumos_amp::Asset = a1; let _: &aumos_amp::proposal::LevelPrice = a2; let _: &std::string::String = a3; let _: &std::vec::Vec<std::string::String> = a4; let _: &std::option::Option<jiff::Timestamp> = a5; let _: &std::option::Option<std::string::String> = a6; } } } };
const _: () = { fn f() where aumos_amp::proposal::PriceLevel: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::LevelPurpose as _;
const _: () = { fn f(v: &aumos_amp::proposal::LevelPurpose) { match v { aumos_amp::proposal::LevelPurpose::Entry {  } => { } aumos_amp::proposal::LevelPurpose::Stop {  } => { } aumos_amp::proposal::LevelPurpose::TakeProfit {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::proposal::LevelPurpose] = &aumos_amp::proposal::LevelPurpose::ALL; } };
const _: () = { fn f(a0: aumos_amp::proposal::LevelPurpose) -> &'static str { aumos_amp::proposal::LevelPurpose::as_str(a0) } };
const _: () = { fn f() where aumos_amp::proposal::LevelPurpose: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::proposal::LevelPrice as _;
const _: () = { fn f(v: &aumos_amp::proposal::LevelPrice) { match v { aumos_amp::proposal::LevelPrice::Point { value: a0 } => { let _: &aumos_amp::Money = a0; } aumos_amp::proposal::LevelPrice::Band { low: a0, high: a1 } => { let _: &aumos_amp::Money = a0; let _: &aumos_amp::Money = a1; } } } };
const _: () = { fn f() where aumos_amp::proposal::LevelPrice: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::EffectiveConstraint as _;
const _: () = { fn f(v: &aumos_amp::proposal::EffectiveConstraint) { match v { aumos_amp::proposal::EffectiveConstraint { field: a0, declared: a1, effective: a2, reason: a3, unlocks: a4 } => { let _: &aumos_amp::proposal::ConstraintField = a0; let _: &std::option::Option<f64> = a1; let _: &f64 = a2; let _: &std::string::String = a3; let _: &std::option::Option<std::string::String> = a4; } } } };
const _: () = { fn f() where aumos_amp::proposal::EffectiveConstraint: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::proposal::ConstraintField as _;
const _: () = { fn f(v: &aumos_amp::proposal::ConstraintField) { match v { aumos_amp::proposal::ConstraintField::MaxPositionWeight {  } => { } aumos_amp::proposal::ConstraintField::CashFloor {  } => { } aumos_amp::proposal::ConstraintField::MaxDrawdown {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::proposal::ConstraintField] = &aumos_amp::proposal::ConstraintField::ALL; } };
const _: () = { fn f(a0: aumos_amp::proposal::ConstraintField) -> &'static str { aumos_amp::proposal::ConstraintField::as_str(a0) } };
const _: () = { fn f() where aumos_amp::proposal::ConstraintField: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::schedule::ScheduleError as _;
const _: () = { fn f(v: &aumos_amp::schedule::ScheduleError) { match v { aumos_amp::schedule::ScheduleError::Cron { cron: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_amp::schedule::ScheduleError::Never { 0: a0 } => { let _: &std::string::String = a0; } aumos_amp::schedule::ScheduleError::TimeZone { 0: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_amp::schedule::ScheduleError: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display {} };

use aumos_amp::schema::Issue as _;
const _: () = { fn f(v: &aumos_amp::schema::Issue) { match v { aumos_amp::schema::Issue { path: a0, message: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f(a0: impl std::convert::Into<std::string::String>, a1: impl std::fmt::Display) -> aumos_amp::schema::Issue { aumos_amp::schema::Issue::new(a0, a1) } };
const _: () = { fn f() where aumos_amp::schema::Issue: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + std::fmt::Display {} };

use aumos_amp::schema::summary as _;
const _: () = { fn f(a0: &[aumos_amp::schema::Issue]) -> std::string::String { aumos_amp::schema::summary(a0) } };

use aumos_amp::schema::of as _;
const _: () = { fn f<T: schemars::JsonSchema>() -> serde_json::Value { aumos_amp::schema::of::<T>() } };

use aumos_amp::schema::read as _;
const _: () = { fn f<T: serde::de::DeserializeOwned>(a0: &serde_json::Value, a1: &serde_json::Value) -> std::result::Result<T, std::vec::Vec<aumos_amp::schema::Issue>> { aumos_amp::schema::read::<T>(a0, a1) } };

use aumos_amp::schema::check as _;
const _: () = { fn f(a0: &serde_json::Value, a1: &serde_json::Value) -> std::result::Result<std::vec::Vec<aumos_amp::schema::Issue>, std::string::String> { aumos_amp::schema::check(a0, a1) } };

use aumos_amp::schema::check_foreign as _;
const _: () = { fn f(a0: &serde_json::Value, a1: &serde_json::Value) -> std::result::Result<std::vec::Vec<aumos_amp::schema::Issue>, std::string::String> { aumos_amp::schema::check_foreign(a0, a1) } };

use aumos_amp::text::block as _;
const _: () = { fn f(a0: &str) -> std::string::String { aumos_amp::text::block(a0) } };

use aumos_amp::text::line as _;
const _: () = { fn f(a0: &str) -> std::string::String { aumos_amp::text::line(a0) } };

use aumos_amp::time::wire::serialize as _;
const _: () = { fn f<S: serde::Serializer>(a0: &jiff::Timestamp, a1: S) -> std::result::Result<S::Ok, S::Error> { aumos_amp::time::wire::serialize::<S>(a0, a1) } };

use aumos_amp::time::wire::deserialize as _;
const _: () = { fn f<'de, D: serde::Deserializer<'de>>(a0: D) -> std::result::Result<jiff::Timestamp, D::Error> { aumos_amp::time::wire::deserialize::<D>(a0) } };

use aumos_amp::time::wire_option::serialize as _;
const _: () = { fn f<S: serde::Serializer>(a0: &std::option::Option<jiff::Timestamp>, a1: S) -> std::result::Result<S::Ok, S::Error> { aumos_amp::time::wire_option::serialize::<S>(a0, a1) } };

use aumos_amp::time::wire_option::deserialize as _;
const _: () = { fn f<'de, D: serde::Deserializer<'de>>(a0: D) -> std::result::Result<std::option::Option<jiff::Timestamp>, D::Error> { aumos_amp::time::wire_option::deserialize::<D>(a0) } };

use aumos_amp::time::Timestamp as _;

use aumos_amp::time::TimeError as _;
const _: () = { fn f(v: &aumos_amp::time::TimeError) { match v { aumos_amp::time::TimeError::NotAnInstant { 0: a0 } => { let _: &std::string::String = a0; } aumos_amp::time::TimeError::NotADuration { 0: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_amp::time::TimeError: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::error::Error + std::fmt::Display {} };

use aumos_amp::time::now as _;
const _: () = { fn f() -> jiff::Timestamp { aumos_amp::time::now() } };

use aumos_amp::time::parse as _;
const _: () = { fn f(a0: &str) -> std::result::Result<jiff::Timestamp, aumos_amp::time::TimeError> { aumos_amp::time::parse(a0) } };

use aumos_amp::time::parse_or_date as _;
const _: () = { fn f(a0: &str) -> std::result::Result<jiff::Timestamp, aumos_amp::time::TimeError> { aumos_amp::time::parse_or_date(a0) } };

use aumos_amp::time::format as _;
const _: () = { fn f(a0: jiff::Timestamp) -> std::string::String { aumos_amp::time::format(a0) } };

use aumos_amp::time::parse_duration as _;
const _: () = { fn f(a0: &str) -> std::result::Result<std::time::Duration, aumos_amp::time::TimeError> { aumos_amp::time::parse_duration(a0) } };

use aumos_amp::time::format_duration as _;
const _: () = { fn f(a0: std::time::Duration) -> std::string::String { aumos_amp::time::format_duration(a0) } };

use aumos_amp::Asset as _;
const _: () = { fn f(v: &aumos_amp::Asset) { match v { aumos_amp::Asset { class: a0, symbol: a1, market: a2, currency: a3 } => { let _: &aumos_amp::AssetClass = a0; let _: &std::string::String = a1; let _: &std::option::Option<std::string::String> = a2; let _: &std::option::Option<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_amp::Asset: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::AssetClass as _;
const _: () = { fn f(v: &aumos_amp::AssetClass) { match v { aumos_amp::AssetClass::Equity {  } => { } aumos_amp::AssetClass::Etf {  } => { } aumos_amp::AssetClass::Crypto {  } => { } aumos_amp::AssetClass::Cash {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::AssetClass] = &aumos_amp::AssetClass::ALL; } };
const _: () = { fn f(a0: aumos_amp::AssetClass) -> &'static str { aumos_amp::AssetClass::as_str(a0) } };
const _: () = { fn f() where aumos_amp::AssetClass: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::ALWAYS_GRANTED as _;
const _: () = { fn f() { let _: &&[&str] = &aumos_amp::ALWAYS_GRANTED; } };

use aumos_amp::Capability as _;
const _: () = { fn f(v: &aumos_amp::Capability) { match v { aumos_amp::Capability { kind: a0, reason: a1, sources: a2, connectors: a3 } => { let _: &aumos_amp::CapabilityKind = a0; let _: &std::option::Option<std::string::String> = a1; let _: &std::vec::Vec<std::string::String> = a2; let _: &std::vec::Vec<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_amp::Capability: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_amp::CapabilityKind as _;
const _: () = { fn f(v: &aumos_amp::CapabilityKind) { match v { aumos_amp::CapabilityKind::PortfolioRead {  } => { } aumos_amp::CapabilityKind::ThesisRead {  } => { } aumos_amp::CapabilityKind::EvidenceRead {  } => { } aumos_amp::CapabilityKind::MarketRead {  } => { } aumos_amp::CapabilityKind::SkillInvoke {  } => { } aumos_amp::CapabilityKind::ManagerMemoryRead {  } => { } aumos_amp::CapabilityKind::ManagerMemoryWrite {  } => { } aumos_amp::CapabilityKind::BriefRead {  } => { } aumos_amp::CapabilityKind::BriefWrite {  } => { } aumos_amp::CapabilityKind::SourcePassthrough {  } => { } aumos_amp::CapabilityKind::ConnectionPassthrough {  } => { } aumos_amp::CapabilityKind::SourceCacheRead {  } => { } aumos_amp::CapabilityKind::SourceCacheWrite {  } => { } aumos_amp::CapabilityKind::ObservationFile {  } => { } aumos_amp::CapabilityKind::ResearchPrepare {  } => { } aumos_amp::CapabilityKind::ResearchRead {  } => { } } } };
const _: () = { fn f() { let _: &&[aumos_amp::CapabilityKind] = &aumos_amp::CapabilityKind::ALL; } };
const _: () = { fn f(a0: aumos_amp::CapabilityKind) -> &'static str { aumos_amp::CapabilityKind::as_str(a0) } };
const _: () = { fn f(a0: aumos_amp::CapabilityKind) -> &'static [&'static str] { aumos_amp::CapabilityKind::tools(a0) } };
const _: () = { fn f(a0: &str) -> std::option::Option<aumos_amp::CapabilityKind> { aumos_amp::CapabilityKind::granting(a0) } };
const _: () = { fn f() where aumos_amp::CapabilityKind: std::marker::Send + std::marker::Sync + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + std::fmt::Display + std::str::FromStr {} };

use aumos_amp::Manifest as _;

use aumos_amp::Task as _;

use aumos_amp::manifest_schema as _;

use aumos_amp::Money as _;
const _: () = { fn f(v: &aumos_amp::Money) { match v { aumos_amp::Money { currency: a0, minor_units: a1, exponent: a2 } => { let _: &std::string::String = a0; let _: &i64 = a1; let _: &std::option::Option<u32> = a2; } } } };
const _: () = { fn f(a0: &str) -> u32 { aumos_amp::Money::default_exponent(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_amp::Money) -> u32 { aumos_amp::Money::scale(a0) } };
const _: () = { fn f() where aumos_amp::Money: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema + std::fmt::Display {} };

use aumos_amp::Action as _;

use aumos_amp::EventKind as _;

use aumos_amp::Proposal as _;

use aumos_amp::Target as _;

use aumos_amp::Trigger as _;

use aumos_amp::proposal_schema as _;

use aumos_amp::Issue as _;

use aumos_amp::PROTOCOL as _;
const _: () = { fn f() { let _: &&str = &aumos_amp::PROTOCOL; } };

use aumos_amp::GATEWAY_NAME as _;
const _: () = { fn f() { let _: &&str = &aumos_amp::GATEWAY_NAME; } };

use aumos_amp::is_commit as _;
const _: () = { fn f(a0: &str) -> bool { aumos_amp::is_commit(a0) } };

use aumos_fund::price_as_money as _;
const _: () = { fn f(a0: rust_decimal::Decimal, a1: &str) -> aumos_amp::Money { aumos_fund::price_as_money(a0, a1) } };

use aumos_fund::Fund as _;
const _: () = { fn f(v: &aumos_fund::Fund) { match v { aumos_fund::Fund { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &aumos_fund::Listing, a3: std::option::Option<&str>) -> std::result::Result<aumos_fund::Listing, aumos_fund::FundError> { aumos_fund::Fund::assign(a0, a1, a2, a3) } };
const _: () = { fn f(a0: impl std::convert::AsRef<std::path::Path>) -> std::result::Result<aumos_fund::Fund, aumos_fund::FundError> { aumos_fund::Fund::open(a0) } };
const _: () = { fn f(a0: aumos_fund::Fund, a1: impl std::ops::Fn() -> jiff::Timestamp + std::marker::Send + std::marker::Sync + 'static) -> aumos_fund::Fund { aumos_fund::Fund::with_clock(a0, a1) } };
const _: () = { fn f(a0: aumos_fund::Fund, a1: impl std::ops::Fn(&str) -> std::vec::Vec<std::sync::Arc<dyn aumos_fund::PriceSource>> + std::marker::Send + std::marker::Sync + 'static) -> aumos_fund::Fund { aumos_fund::Fund::with_price_sources(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> jiff::Timestamp { aumos_fund::Fund::now(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<i64, aumos_fund::FundError> { aumos_fund::Fund::data_version(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: aumos_fund::Audience<'_>, a2: aumos_fund::NewEvent) -> std::result::Result<aumos_fund::Posted, aumos_fund::FundError> { aumos_fund::Fund::post_event(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::vec::Vec<(std::string::String, aumos_amp::invocation::Event,)>, aumos_fund::FundError> { aumos_fund::Fund::pending_events(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: aumos_fund::NewEvidence<'_>) -> std::result::Result<aumos_fund::Evidence, aumos_fund::FundError> { aumos_fund::Fund::file_evidence(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: &str) -> std::result::Result<bool, aumos_fund::FundError> { aumos_fund::Fund::can_cite(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: jiff::Timestamp, a3: &str) -> std::result::Result<std::option::Option<(aumos_fund::Evidence, std::vec::Vec<u8>,)>, aumos_fund::FundError> { aumos_fund::Fund::evidence(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: jiff::Timestamp, a3: std::option::Option<&str>, a4: std::option::Option<&str>, a5: u32) -> std::result::Result<std::vec::Vec<aumos_fund::Evidence>, aumos_fund::FundError> { aumos_fund::Fund::search_evidence(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: u16) -> std::result::Result<std::vec::Vec<aumos_fund::Track>, aumos_fund::FundError> { aumos_fund::Fund::forward_record(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &[u8], a2: &aumos_fund::PriceOptions) -> std::result::Result<aumos_fund::ImportedPrices, aumos_fund::FundError> { aumos_fund::Fund::import_prices(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::vec::Vec<aumos_fund::PriceCoverage>, aumos_fund::FundError> { aumos_fund::Fund::price_coverage(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<(), aumos_fund::FundError> { aumos_fund::Fund::remove_prices(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &[u8], a3: &aumos_fund::HoldingsOptions) -> std::result::Result<aumos_fund::ImportedHoldings, aumos_fund::FundError> { aumos_fund::Fund::import_holdings(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &str) -> std::result::Result<(), aumos_fund::FundError> { aumos_fund::Fund::check_new_instance(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Instance) -> std::result::Result<(), aumos_fund::FundError> { aumos_fund::Fund::add_instance(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_fund::Instance, aumos_fund::FundError> { aumos_fund::Fund::instance(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::vec::Vec<aumos_fund::Instance>, aumos_fund::FundError> { aumos_fund::Fund::instances(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: impl std::ops::FnOnce(&mut aumos_fund::Instance) -> ()) -> std::result::Result<aumos_fund::Instance, aumos_fund::FundError> { aumos_fund::Fund::update_instance(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_fund::Instance, aumos_fund::FundError> { aumos_fund::Fund::remove_instance(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Instance, a2: &aumos_fund::Question) -> std::result::Result<aumos_amp::invocation::Invocation, aumos_fund::FundError> { aumos_fund::Fund::invocation(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: std::option::Option<&str>) -> std::result::Result<aumos_fund::Verification, aumos_fund::FundError> { aumos_fund::Fund::verify_journal(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &mut (impl std::io::Write)) -> std::result::Result<(), aumos_fund::FundError> { aumos_fund::Fund::export_journal(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: jiff::Timestamp) -> std::result::Result<aumos_fund::Ledger, aumos_fund::FundError> { aumos_fund::Fund::ledger(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: jiff::Timestamp) -> std::result::Result<aumos_amp::invocation::Portfolio, aumos_fund::FundError> { aumos_fund::Fund::mark(a0, a1, a2) } };
const _: () = { fn f<'a>(a0: &'a aumos_fund::Fund, a1: &'a str) -> aumos_fund::Market<'a> { aumos_fund::Fund::market(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: jiff::Timestamp, a3: aumos_fund::Shelf, a4: std::option::Option<&str>) -> std::result::Result<std::vec::Vec<aumos_fund::Note>, aumos_fund::FundError> { aumos_fund::Fund::notes(a0, a1, a2, a3, a4) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: aumos_fund::Shelf, a3: &str, a4: serde_json::Map<std::string::String, serde_json::Value>) -> std::result::Result<aumos_fund::Note, aumos_fund::FundError> { aumos_fund::Fund::write_note(a0, a1, a2, a3, a4) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &str, a3: &str) -> std::result::Result<aumos_fund::OrderSet, aumos_fund::FundError> { aumos_fund::Fund::approve(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &str, a3: std::option::Option<&str>) -> std::result::Result<aumos_fund::OrderSet, aumos_fund::FundError> { aumos_fund::Fund::reject(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_fund::Review, aumos_fund::FundError> { aumos_fund::Fund::review(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::vec::Vec<aumos_fund::OrderSet>, aumos_fund::FundError> { aumos_fund::Fund::waiting_orders(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: bool) -> std::result::Result<std::vec::Vec<aumos_fund::OrderSet>, aumos_fund::FundError> { aumos_fund::Fund::orders(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_fund::OrderSet, aumos_fund::FundError> { aumos_fund::Fund::order_set(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: jiff::Timestamp) -> std::result::Result<std::vec::Vec<aumos_fund::OrderSet>, aumos_fund::FundError> { aumos_fund::Fund::pending_orders(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<std::vec::Vec<aumos_amp::invocation::StandingPlan>, aumos_fund::FundError> { aumos_fund::Fund::standing_plans(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::option::Option<jiff::Timestamp>, aumos_fund::FundError> { aumos_fund::Fund::next_plan_time(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<aumos_fund::Fired, aumos_fund::FundError> { aumos_fund::Fund::fire_timed_plans(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<aumos_fund::Fired, aumos_fund::FundError> { aumos_fund::Fund::fire_market_plans(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_fund::Portfolio, aumos_fund::FundError> { aumos_fund::Fund::portfolio(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::vec::Vec<aumos_fund::Portfolio>, aumos_fund::FundError> { aumos_fund::Fund::portfolios(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_amp::invocation::Mandate, aumos_fund::FundError> { aumos_fund::Fund::mandate(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &serde_json::Value) -> std::result::Result<aumos_amp::invocation::Mandate, aumos_fund::FundError> { aumos_fund::Fund::change_mandate(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &aumos_fund::Instance, a3: aumos_fund::Mode, a4: &aumos_amp::invocation::Invocation) -> std::result::Result<aumos_fund::Run, aumos_fund::FundError> { aumos_fund::Fund::begin_run(a0, a1, a2, a3, a4) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: aumos_fund::Outcome, a3: serde_json::Value) -> std::result::Result<aumos_fund::Head, aumos_fund::FundError> { aumos_fund::Fund::finish_run(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<std::option::Option<(serde_json::Value, aumos_fund::Head,)>, aumos_fund::FundError> { aumos_fund::Fund::record(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund) -> std::result::Result<std::vec::Vec<aumos_fund::Run>, aumos_fund::FundError> { aumos_fund::Fund::unfinished_runs(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: std::option::Option<&str>, a2: usize) -> std::result::Result<std::vec::Vec<aumos_fund::Run>, aumos_fund::FundError> { aumos_fund::Fund::runs(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<aumos_fund::Run, aumos_fund::FundError> { aumos_fund::Fund::run(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str, a2: &aumos_fund::Envelope) -> std::result::Result<aumos_fund::Sealed, aumos_fund::FundError> { aumos_fund::Fund::seal(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &str) -> std::result::Result<std::option::Option<aumos_fund::Sealed>, aumos_fund::FundError> { aumos_fund::Fund::sealed(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: jiff::Timestamp) -> std::result::Result<aumos_fund::Theses, aumos_fund::FundError> { aumos_fund::Fund::theses(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Fund, a1: &aumos_fund::Run, a2: jiff::Timestamp, a3: &str) -> std::result::Result<std::vec::Vec<aumos_amp::invocation::Thesis>, aumos_fund::FundError> { aumos_fund::Fund::thesis_revisions(a0, a1, a2, a3) } };
const _: () = { fn f() where aumos_fund::Fund: std::marker::Send + std::marker::Sync {} };

use aumos_fund::FundError as _;
const _: () = { fn f(v: &aumos_fund::FundError) { match v { aumos_fund::FundError::DiskFull {  } => { } aumos_fund::FundError::Locked {  } => { } aumos_fund::FundError::Damaged { 0: a0 } => { let _: &rusqlite::Error = a0; } aumos_fund::FundError::Database { 0: a0 } => { let _: &rusqlite::Error = a0; } aumos_fund::FundError::NewerFormat { found: a0, known: a1 } => { let _: &i64 = a0; let _: &i64 = a1; } aumos_fund::FundError::JournalDamaged { 0: a0 } => { let _: &aumos_fund::Fault = a0; } aumos_fund::FundError::Record { 0: a0 } => { let _: &serde_json::Error = a0; } aumos_fund::FundError::EvidenceFile { path: a0, cause: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::io::Error = a1; } aumos_fund::FundError::Export { 0: a0 } => { let _: &std::io::Error = a0; } aumos_fund::FundError::InexactInteger { 0: a0 } => { let _: &aumos_amp::canonical::InexactInteger = a0; } aumos_fund::FundError::BadName { 0: a0, 1: a1 } => { let _: &std::string::String = a0; let _: &&'static str = a1; } aumos_fund::FundError::InstanceExists { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::UnknownInstance { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::UnknownPortfolio { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::UnknownRun { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::InTheFuture { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::InvalidProposal { 0: a0 } => { let _: &std::vec::Vec<aumos_amp::schema::Issue> = a0; } aumos_fund::FundError::AlreadySealed {  } => { } aumos_fund::FundError::RunEnded { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::TooLarge { what: a0, limit: a1 } => { let _: &&'static str = a0; let _: &&'static str = a1; } aumos_fund::FundError::UnknownOrders { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::NotWaiting { id: a0, state: a1 } => { let _: &std::string::String = a0; let _: &aumos_fund::OrderState = a1; } aumos_fund::FundError::NotApprovable { 0: a0 } => { let _: &std::vec::Vec<aumos_fund::Finding> = a0; } aumos_fund::FundError::ReviewChanged { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::Unreadable { 0: a0 } => { let _: &std::string::String = a0; } aumos_fund::FundError::Refused { 0: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::FundError) -> &'static str { aumos_fund::FundError::code(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::FundError) -> bool { aumos_fund::FundError::is_bad_input(a0) } };
const _: () = { fn f() where aumos_fund::FundError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<serde_json::Error> + std::convert::From<aumos_amp::canonical::InexactInteger> + std::convert::From<rusqlite::Error> {} };
const _: () = { fn f() where aumos_fund::PriceError: std::convert::From<aumos_fund::FundError> {} };

use aumos_fund::Audience as _;
const _: () = { fn f<'a>(v: &aumos_fund::Audience<'a>) { match v { aumos_fund::Audience::Instance { 0: a0 } => { let _: &&'a str = a0; } aumos_fund::Audience::Portfolio { 0: a0 } => { let _: &&'a str = a0; } aumos_fund::Audience::Everyone {  } => { } } } };
const _: () = { fn f() where aumos_fund::Audience<'static>: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug {} };

use aumos_fund::NewEvent as _;
const _: () = { fn f(v: &aumos_fund::NewEvent) { match v { aumos_fund::NewEvent { id: a0, kind: a1, subject: a2, summary: a3, occurred_at: a4, materiality: a5 } => { let _: &std::option::Option<std::string::String> = a0; let _: &aumos_amp::proposal::EventKind = a1; let _: &std::option::Option<aumos_amp::Asset> = a2; let _: &std::string::String = a3; let _: &std::option::Option<jiff::Timestamp> = a4; let _: &std::string::String = a5; } } } };
const _: () = { fn f() where aumos_fund::NewEvent: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_fund::Posted as _;
const _: () = { fn f(v: &aumos_fund::Posted) { match v { aumos_fund::Posted { event: a0, told: a1, woken: a2 } => { let _: &aumos_amp::invocation::Event = a0; let _: &std::vec::Vec<std::string::String> = a1; let _: &std::vec::Vec<std::string::String> = a2; } } } };
const _: () = { fn f() where aumos_fund::Posted: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_fund::Evidence as _;
const _: () = { fn f(v: &aumos_fund::Evidence) { match v { aumos_fund::Evidence { evidence_id: a0, kind: a1, source: a2, subject: a3, title: a4, url: a5, reading: a6, published_at: a7, as_of: a8, run_id: a9, manager_instance_id: a10, content_hash: a11, content_bytes: a12 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::option::Option<aumos_amp::Asset> = a3; let _: &std::option::Option<std::string::String> = a4; let _: &std::option::Option<std::string::String> = a5; let _: &std::option::Option<std::string::String> = a6; let _: &std::option::Option<jiff::Timestamp> = a7; let _: &jiff::Timestamp = a8; let _: &std::string::String = a9; let _: &std::string::String = a10; let _: &std::string::String = a11; let _: &usize = a12; } } } };
const _: () = { fn f() where aumos_fund::Evidence: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::LOOK_UP_KIND as _;
const _: () = { fn f() { let _: &&str = &aumos_fund::LOOK_UP_KIND; } };

use aumos_fund::NewEvidence as _;
const _: () = { fn f<'a>(v: &aumos_fund::NewEvidence<'a>) { match v { aumos_fund::NewEvidence { kind: a0, source: a1, subject: a2, title: a3, published_at: a4, url: a5, reading: a6, private: a7, content: a8 } => { let _: &&'a str = a0; let _: &&'a str = a1; let _: &std::option::Option<&'a aumos_amp::Asset> = a2; let _: &std::option::Option<&'a str> = a3; let _: &std::option::Option<jiff::Timestamp> = a4; let _: &std::option::Option<&'a str> = a5; let _: &std::option::Option<&'a str> = a6; let _: &bool = a7; let _: &&'a [u8] = a8; } } } };
const _: () = { fn f() where aumos_fund::NewEvidence<'static>: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default {} };

use aumos_fund::Scored as _;
const _: () = { fn f(v: &aumos_fund::Scored) { match v { aumos_fund::Scored { decision_id: a0, run_id: a1, instance: a2, as_of: a3, proposed_action: a4, action: a5, subject: a6, conclusion: a7, backdated: a8, open: a9, score: a10, edge: a11, subject_return: a12, unscored: a13 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &jiff::Timestamp = a3; let _: &aumos_amp::proposal::Action = a4; let _: &aumos_amp::proposal::Action = a5; let _: &std::option::Option<aumos_amp::Asset> = a6; let _: &std::string::String = a7; let _: &bool = a8; let _: &bool = a9; let _: &std::option::Option<f64> = a10; let _: &std::option::Option<f64> = a11; let _: &std::option::Option<f64> = a12; let _: &std::option::Option<std::string::String> = a13; } } } };
const _: () = { fn f() where aumos_fund::Scored: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::Track as _;
const _: () = { fn f(v: &aumos_fund::Track) { match v { aumos_fund::Track { package: a0, mean_score: a1, mean_edge: a2, scored: a3, judgements: a4 } => { let _: &aumos_fund::PackageRef = a0; let _: &std::option::Option<f64> = a1; let _: &std::option::Option<f64> = a2; let _: &usize = a3; let _: &std::vec::Vec<aumos_fund::Scored> = a4; } } } };
const _: () = { fn f() where aumos_fund::Track: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::DateOrder as _;
const _: () = { fn f(v: &aumos_fund::DateOrder) { match v { aumos_fund::DateOrder::DayFirst {  } => { } aumos_fund::DateOrder::MonthFirst {  } => { } } } };
const _: () = { fn f() where aumos_fund::DateOrder: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_fund::DecimalMark as _;
const _: () = { fn f(v: &aumos_fund::DecimalMark) { match v { aumos_fund::DecimalMark::Point {  } => { } aumos_fund::DecimalMark::Comma {  } => { } } } };
const _: () = { fn f() where aumos_fund::DecimalMark: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_fund::HoldingsOptions as _;
const _: () = { fn f(v: &aumos_fund::HoldingsOptions) { match v { aumos_fund::HoldingsOptions { as_of: a0, base_currency: a1, paper: a2, cash: a3, decimal: a4 } => { let _: &std::option::Option<jiff::Timestamp> = a0; let _: &std::option::Option<std::string::String> = a1; let _: &bool = a2; let _: &std::vec::Vec<std::string::String> = a3; let _: &std::option::Option<aumos_fund::DecimalMark> = a4; } } } };
const _: () = { fn f() where aumos_fund::HoldingsOptions: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default {} };

use aumos_fund::ImportedHoldings as _;
const _: () = { fn f(v: &aumos_fund::ImportedHoldings) { match v { aumos_fund::ImportedHoldings { portfolio: a0, as_of: a1, ledger: a2, settled: a3, notes: a4 } => { let _: &aumos_fund::Portfolio = a0; let _: &jiff::Timestamp = a1; let _: &aumos_fund::Ledger = a2; let _: &std::vec::Vec<aumos_fund::OrderSet> = a3; let _: &std::vec::Vec<std::string::String> = a4; } } } };
const _: () = { fn f() where aumos_fund::ImportedHoldings: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::ImportedPrices as _;
const _: () = { fn f(v: &aumos_fund::ImportedPrices) { match v { aumos_fund::ImportedPrices { assets: a0, bars: a1, rates: a2, splits: a3, dividends: a4, notes: a5 } => { let _: &usize = a0; let _: &usize = a1; let _: &usize = a2; let _: &usize = a3; let _: &usize = a4; let _: &std::vec::Vec<std::string::String> = a5; } } } };
const _: () = { fn f() where aumos_fund::ImportedPrices: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::default::Default + serde::Serialize {} };

use aumos_fund::LARGEST_IMPORT as _;
const _: () = { fn f() { let _: &usize = &aumos_fund::LARGEST_IMPORT; } };

use aumos_fund::PriceCoverage as _;
const _: () = { fn f(v: &aumos_fund::PriceCoverage) { match v { aumos_fund::PriceCoverage { name: a0, currency: a1, days: a2, first: a3, last: a4 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &i64 = a2; let _: &std::option::Option<jiff::Timestamp> = a3; let _: &std::option::Option<jiff::Timestamp> = a4; } } } };
const _: () = { fn f() where aumos_fund::PriceCoverage: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::PriceOptions as _;
const _: () = { fn f(v: &aumos_fund::PriceOptions) { match v { aumos_fund::PriceOptions { symbol: a0, currency: a1, decimal: a2, dates: a3 } => { let _: &std::option::Option<std::string::String> = a0; let _: &std::option::Option<std::string::String> = a1; let _: &std::option::Option<aumos_fund::DecimalMark> = a2; let _: &std::option::Option<aumos_fund::DateOrder> = a3; } } } };
const _: () = { fn f() where aumos_fund::PriceOptions: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default {} };

use aumos_fund::parse_currency as _;
const _: () = { fn f(a0: &str) -> std::result::Result<std::string::String, std::string::String> { aumos_fund::parse_currency(a0) } };

use aumos_fund::parse_listing as _;
const _: () = { fn f(a0: &str) -> std::result::Result<aumos_fund::Listing, std::string::String> { aumos_fund::parse_listing(a0) } };

use aumos_fund::Instance as _;
const _: () = { fn f(v: &aumos_fund::Instance) { match v { aumos_fund::Instance { name: a0, id: a1, package: a2, manager: a3, portfolio: a4, runtime: a5, model: a6, config: a7, language: a8, schedule: a9, timeout_seconds: a10, paused: a11, on_host_book: a12, installed_at: a13, awake_since: a14 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &aumos_fund::PackageRef = a2; let _: &std::string::String = a3; let _: &std::string::String = a4; let _: &std::string::String = a5; let _: &std::option::Option<std::string::String> = a6; let _: &std::option::Option<serde_json::Value> = a7; let _: &std::string::String = a8; let _: &std::vec::Vec<aumos_amp::manifest::Schedule> = a9; let _: &std::option::Option<u64> = a10; let _: &bool = a11; let _: &bool = a12; let _: &jiff::Timestamp = a13; let _: &jiff::Timestamp = a14; } } } };
const _: () = { fn f(a0: impl std::convert::Into<std::string::String>, a1: aumos_fund::PackageRef, a2: impl std::convert::Into<std::string::String>, a3: impl std::convert::Into<std::string::String>, a4: impl std::convert::Into<std::string::String>) -> aumos_fund::Instance { aumos_fund::Instance::new(a0, a1, a2, a3, a4) } };
const _: () = { fn f() where aumos_fund::Instance: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::PackageRef as _;
const _: () = { fn f(v: &aumos_fund::PackageRef) { match v { aumos_fund::PackageRef { id: a0, version: a1, digest: a2, origin: a3 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &serde_json::Value = a3; } } } };
const _: () = { fn f() where aumos_fund::PackageRef: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Question as _;
const _: () = { fn f(v: &aumos_fund::Question) { match v { aumos_fund::Question { mode: a0, task: a1, subject: a2, as_of: a3 } => { let _: &aumos_fund::Mode = a0; let _: &aumos_amp::manifest::Task = a1; let _: &std::option::Option<aumos_amp::Asset> = a2; let _: &jiff::Timestamp = a3; } } } };
const _: () = { fn f() where aumos_fund::Question: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_fund::Fault as _;
const _: () = { fn f(v: &aumos_fund::Fault) { match v { aumos_fund::Fault::EntryMissing { seq: a0 } => { let _: &i64 = a0; } aumos_fund::Fault::EntryChanged { seq: a0 } => { let _: &i64 = a0; } aumos_fund::Fault::ChainBroken { seq: a0 } => { let _: &i64 = a0; } aumos_fund::Fault::HeadNotFound { hash: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_fund::Fault: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + std::error::Error + std::fmt::Display {} };

use aumos_fund::Head as _;
const _: () = { fn f(v: &aumos_fund::Head) { match v { aumos_fund::Head { seq: a0, hash: a1 } => { let _: &i64 = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_fund::Head: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Verification as _;
const _: () = { fn f(v: &aumos_fund::Verification) { match v { aumos_fund::Verification { head: a0, expected_at: a1, fault: a2 } => { let _: &aumos_fund::Head = a0; let _: &std::option::Option<i64> = a1; let _: &std::option::Option<aumos_fund::Fault> = a2; } } } };
const _: () = { fn f() where aumos_fund::Verification: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::ArmedPlan as _;
const _: () = { fn f(v: &aumos_fund::ArmedPlan) { match v { aumos_fund::ArmedPlan { replaces: a0, plan: a1 } => { let _: &std::option::Option<std::string::String> = a0; let _: &aumos_amp::invocation::StandingPlan = a1; } } } };
const _: () = { fn f() where aumos_fund::ArmedPlan: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Case as _;
const _: () = { fn f<'a>(v: &aumos_fund::Case<'a>) { match v { aumos_fund::Case { decision_id: a0, instance_id: a1, as_of: a2, proposal: a3, constraints: a4, book: a5, evidence: a6, theses: a7, standing_plans: a8, knows_all_citations: a9 } => { let _: &&'a str = a0; let _: &&'a str = a1; let _: &jiff::Timestamp = a2; let _: &&'a aumos_amp::proposal::Proposal = a3; let _: &&'a aumos_amp::invocation::Constraints = a4; let _: &&'a aumos_amp::invocation::Portfolio = a5; let _: &&'a std::collections::BTreeSet<std::string::String> = a6; let _: &&'a std::collections::BTreeMap<std::string::String, aumos_amp::invocation::Thesis> = a7; let _: &&'a [aumos_amp::invocation::StandingPlan] = a8; let _: &bool = a9; } } } };
const _: () = { fn f() where aumos_fund::Case<'static>: std::marker::Send + std::marker::Sync {} };

use aumos_fund::Finding as _;
const _: () = { fn f(v: &aumos_fund::Finding) { match v { aumos_fund::Finding { code: a0, message: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_fund::Finding: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_fund::Order as _;
const _: () = { fn f(v: &aumos_fund::Order) { match v { aumos_fund::Order { order_id: a0, side: a1, asset: a2, class_assumed: a3, from_weight: a4, target_weight: a5 } => { let _: &std::string::String = a0; let _: &aumos_fund::Side = a1; let _: &aumos_amp::Asset = a2; let _: &bool = a3; let _: &std::option::Option<f64> = a4; let _: &f64 = a5; } } } };
const _: () = { fn f() where aumos_fund::Order: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };
const _: () = { fn f() where aumos_fund::Listing: std::convert::From<&'static aumos_fund::Order> {} };

use aumos_fund::Ruling as _;
const _: () = { fn f(v: &aumos_fund::Ruling) { match v { aumos_fund::Ruling { decision_id: a0, action: a1, reasons: a2, orders: a3, plans: a4, theses: a5, price_levels: a6, notes: a7 } => { let _: &std::string::String = a0; let _: &aumos_amp::proposal::Action = a1; let _: &std::vec::Vec<aumos_fund::Finding> = a2; let _: &std::vec::Vec<aumos_fund::Order> = a3; let _: &std::vec::Vec<aumos_fund::ArmedPlan> = a4; let _: &std::vec::Vec<aumos_amp::invocation::Thesis> = a5; let _: &std::option::Option<std::vec::Vec<aumos_amp::proposal::PriceLevel>> = a6; let _: &std::vec::Vec<aumos_fund::Finding> = a7; } } } };
const _: () = { fn f() where aumos_fund::Ruling: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Side as _;
const _: () = { fn f(v: &aumos_fund::Side) { match v { aumos_fund::Side::Sell {  } => { } aumos_fund::Side::Buy {  } => { } } } };
const _: () = { fn f() where aumos_fund::Side: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_fund::rule as _;
const _: () = { fn f(a0: &aumos_fund::Case<'_>) -> aumos_fund::Ruling { aumos_fund::rule(a0) } };

use aumos_fund::thesis_reference as _;
const _: () = { fn f(a0: &str) -> (&str, std::option::Option<u32>,) { aumos_fund::thesis_reference(a0) } };

use aumos_fund::Balances as _;
const _: () = { fn f(v: aumos_fund::Balances) -> std::collections::BTreeMap<std::string::String, rust_decimal::Decimal> { v } };

use aumos_fund::Holding as _;
const _: () = { fn f(v: &aumos_fund::Holding) { match v { aumos_fund::Holding { asset: a0, quantity: a1, average_cost: a2 } => { let _: &aumos_fund::Listing = a0; let _: &rust_decimal::Decimal = a1; let _: &std::option::Option<rust_decimal::Decimal> = a2; } } } };
const _: () = { fn f() where aumos_fund::Holding: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Ledger as _;
const _: () = { fn f(v: &aumos_fund::Ledger) { match v { aumos_fund::Ledger { holdings: a0, cash: a1 } => { let _: &std::vec::Vec<aumos_fund::Holding> = a0; let _: &aumos_fund::Balances = a1; } } } };
const _: () = { fn f() where aumos_fund::Ledger: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Listing as _;
const _: () = { fn f(v: &aumos_fund::Listing) { match v { aumos_fund::Listing { symbol: a0, class: a1, market: a2, currency: a3 } => { let _: &std::string::String = a0; let _: &std::option::Option<aumos_amp::AssetClass> = a1; let _: &std::option::Option<std::string::String> = a2; let _: &std::option::Option<std::string::String> = a3; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Listing) -> aumos_amp::Asset { aumos_fund::Listing::asset(a0) } };
const _: () = { fn f() where aumos_fund::Listing: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + serde::Serialize + serde::de::DeserializeOwned + std::convert::From<&'static aumos_amp::Asset> + std::convert::From<&'static aumos_amp::invocation::Position> + std::convert::From<&'static aumos_fund::Order> + std::fmt::Display {} };

use aumos_fund::region as _;
const _: () = { fn f(a0: &str) -> &str { aumos_fund::region(a0) } };

use aumos_fund::Bar as _;
const _: () = { fn f(v: &aumos_fund::Bar) { match v { aumos_fund::Bar { start: a0, open: a1, high: a2, low: a3, close: a4, volume: a5 } => { let _: &jiff::Timestamp = a0; let _: &std::option::Option<rust_decimal::Decimal> = a1; let _: &std::option::Option<rust_decimal::Decimal> = a2; let _: &std::option::Option<rust_decimal::Decimal> = a3; let _: &rust_decimal::Decimal = a4; let _: &std::option::Option<rust_decimal::Decimal> = a5; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Bar) -> jiff::Timestamp { aumos_fund::Bar::readable_at(a0) } };
const _: () = { fn f() where aumos_fund::Bar: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::IMPORTED as _;
const _: () = { fn f() { let _: &&str = &aumos_fund::IMPORTED; } };

use aumos_fund::Market as _;
const _: () = { fn f<'a>(v: &aumos_fund::Market<'a>) { match v { aumos_fund::Market { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Market<'_>, a1: &aumos_amp::Asset, a2: jiff::Timestamp, a3: std::option::Option<&str>) -> std::result::Result<aumos_fund::Priced<aumos_fund::Quote>, aumos_fund::PriceError> { aumos_fund::Market::quote(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Market<'_>, a1: &aumos_amp::Asset, a2: jiff::Timestamp, a3: jiff::Timestamp, a4: jiff::Timestamp, a5: std::option::Option<&str>) -> std::result::Result<aumos_fund::Priced<aumos_fund::Series>, aumos_fund::PriceError> { aumos_fund::Market::bars(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn f<'s>(a0: &'s aumos_fund::Market<'_>, a1: &str, a2: &str, a3: jiff::Timestamp, a4: std::option::Option<&str>) -> std::result::Result<aumos_fund::Priced<aumos_fund::Rate>, aumos_fund::PriceError> { aumos_fund::Market::fx_rate(a0, a1, a2, a3, a4) } };
const _: () = { fn f() where aumos_fund::Market<'static>: std::marker::Send {} };

use aumos_fund::NO_BARS as _;
const _: () = { fn f() { let _: &&str = &aumos_fund::NO_BARS; } };

use aumos_fund::Passed as _;
const _: () = { fn f(v: &aumos_fund::Passed) { match v { aumos_fund::Passed { source_id: a0, reason: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_fund::Passed: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_fund::PriceError as _;
const _: () = { fn f(v: &aumos_fund::PriceError) { match v { aumos_fund::PriceError::UnknownSource { requested: a0, known: a1 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<std::string::String> = a1; } aumos_fund::PriceError::Unanswered { 0: a0 } => { let _: &std::vec::Vec<aumos_fund::Passed> = a0; } aumos_fund::PriceError::Fund { 0: a0 } => { let _: &aumos_fund::FundError = a0; } } } };
const _: () = { fn f() where aumos_fund::PriceError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<aumos_fund::FundError> {} };

use aumos_fund::PriceSource as _;
const _: () = { #[derive(Debug)] struct S; impl aumos_fund::PriceSource for S { fn id(self: &Self) -> &str { unreachable!() } fn covers(self: &Self, _: &aumos_amp::Asset) -> bool { unreachable!() } fn bars(self: &Self, _: &aumos_amp::Asset, _: jiff::Timestamp, _: jiff::Timestamp) -> std::result::Result<aumos_fund::Series, std::string::String> { unreachable!() } fn fx_rate(self: &Self, _: &str, _: &str, _: jiff::Timestamp) -> std::result::Result<std::option::Option<aumos_fund::Rate>, std::string::String> { unreachable!() } } fn f(_: &dyn aumos_fund::PriceSource) {} };

use aumos_fund::Priced as _;
const _: () = { fn f<T>(v: &aumos_fund::Priced<T>) { match v { aumos_fund::Priced { value: a0, selection: a1 } => { let _: &T = a0; let _: &aumos_fund::Selection = a1; } } } };

use aumos_fund::Quote as _;
const _: () = { fn f(v: &aumos_fund::Quote) { match v { aumos_fund::Quote { currency: a0, bar: a1 } => { let _: &std::string::String = a0; let _: &aumos_fund::Bar = a1; } } } };
const _: () = { fn f() where aumos_fund::Quote: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_fund::Rate as _;
const _: () = { fn f(v: &aumos_fund::Rate) { match v { aumos_fund::Rate { rate: a0, valid_from: a1, valid_until: a2 } => { let _: &rust_decimal::Decimal = a0; let _: &jiff::Timestamp = a1; let _: &std::option::Option<jiff::Timestamp> = a2; } } } };
const _: () = { fn f() where aumos_fund::Rate: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_fund::Selection as _;
const _: () = { fn f(v: &aumos_fund::Selection) { match v { aumos_fund::Selection { source_id: a0, reason: a1, requested: a2, passed: a3 } => { let _: &std::string::String = a0; let _: &&'static str = a1; let _: &std::option::Option<std::string::String> = a2; let _: &std::vec::Vec<aumos_fund::Passed> = a3; } } } };
const _: () = { fn f() where aumos_fund::Selection: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_fund::Series as _;
const _: () = { fn f(v: &aumos_fund::Series) { match v { aumos_fund::Series { currency: a0, bars: a1 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<aumos_fund::Bar> = a1; } } } };
const _: () = { fn f() where aumos_fund::Series: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_fund::new_id as _;
const _: () = { fn f(a0: &str) -> std::string::String { aumos_fund::new_id(a0) } };

use aumos_fund::Note as _;
const _: () = { fn f(v: &aumos_fund::Note) { match v { aumos_fund::Note { key: a0, revision: a1, as_of: a2, manager_instance_id: a3, content: a4 } => { let _: &std::string::String = a0; let _: &i64 = a1; let _: &jiff::Timestamp = a2; let _: &std::string::String = a3; let _: &serde_json::Map<std::string::String, serde_json::Value> = a4; } } } };
const _: () = { fn f() where aumos_fund::Note: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Shelf as _;
const _: () = { fn f(v: &aumos_fund::Shelf) { match v { aumos_fund::Shelf::Memory { persistent: a0 } => { let _: &bool = a0; } aumos_fund::Shelf::Briefs {  } => { } } } };
const _: () = { fn f() where aumos_fund::Shelf: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_fund::Answer as _;
const _: () = { fn f(v: &aumos_fund::Answer) { match v { aumos_fund::Answer { answered_by: a0, answered_at: a1, reason: a2, trades: a3, observed: a4 } => { let _: &std::option::Option<std::string::String> = a0; let _: &std::option::Option<jiff::Timestamp> = a1; let _: &std::option::Option<std::string::String> = a2; let _: &std::vec::Vec<aumos_fund::Trade> = a3; let _: &std::vec::Vec<rust_decimal::Decimal> = a4; } } } };
const _: () = { fn f() where aumos_fund::Answer: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::OrderSet as _;
const _: () = { fn f(v: &aumos_fund::OrderSet) { match v { aumos_fund::OrderSet { id: a0, run_id: a1, instance_id: a2, instance: a3, portfolio: a4, action: a5, conclusion: a6, as_of: a7, lapses_at: a8, state: a9, orders: a10, answer: a11 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; let _: &std::string::String = a4; let _: &aumos_amp::proposal::Action = a5; let _: &std::string::String = a6; let _: &jiff::Timestamp = a7; let _: &jiff::Timestamp = a8; let _: &aumos_fund::OrderState = a9; let _: &std::vec::Vec<aumos_fund::Order> = a10; let _: &aumos_fund::Answer = a11; } } } };
const _: () = { fn f() where aumos_fund::OrderSet: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::OrderState as _;
const _: () = { fn f(v: &aumos_fund::OrderState) { match v { aumos_fund::OrderState::Waiting {  } => { } aumos_fund::OrderState::Filled {  } => { } aumos_fund::OrderState::HandedOver {  } => { } aumos_fund::OrderState::Settled {  } => { } aumos_fund::OrderState::Rejected {  } => { } aumos_fund::OrderState::Lapsed {  } => { } } } };
const _: () = { fn f() where aumos_fund::OrderState: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_fund::Review as _;
const _: () = { fn f(v: &aumos_fund::Review) { match v { aumos_fund::Review { id: a0, instance: a1, package: a2, portfolio: a3, mandate_version: a4, as_of: a5, lapses_at: a6, action: a7, rationale: a8, evidence: a9, total_value: a10, cash_before: a11, cash_after: a12, trades: a13, flags: a14, obstacles: a15, hash: a16, .. } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &aumos_fund::PackageRef = a2; let _: &aumos_fund::Portfolio = a3; let _: &u32 = a4; let _: &jiff::Timestamp = a5; let _: &jiff::Timestamp = a6; let _: &aumos_amp::proposal::Action = a7; let _: &aumos_amp::proposal::Rationale = a8; let _: &std::vec::Vec<std::string::String> = a9; let _: &std::option::Option<aumos_amp::Money> = a10; let _: &aumos_amp::Money = a11; let _: &aumos_amp::Money = a12; let _: &std::vec::Vec<aumos_fund::Trade> = a13; let _: &std::vec::Vec<aumos_fund::Finding> = a14; let _: &std::vec::Vec<aumos_fund::Finding> = a15; let _: &std::string::String = a16; } } } };
const _: () = { fn f() where aumos_fund::Review: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize {} };

use aumos_fund::Trade as _;
const _: () = { fn f(v: &aumos_fund::Trade) { match v { aumos_fund::Trade { order_id: a0, side: a1, asset: a2, quantity: a3, unrounded_quantity: a4, price: a5, currency: a6, price_as_of: a7, cash: a8, from_weight: a9, target_weight: a10, resulting_weight: a11, flags: a12 } => { let _: &std::string::String = a0; let _: &aumos_fund::Side = a1; let _: &aumos_fund::Listing = a2; let _: &rust_decimal::Decimal = a3; let _: &rust_decimal::Decimal = a4; let _: &rust_decimal::Decimal = a5; let _: &std::string::String = a6; let _: &jiff::Timestamp = a7; let _: &aumos_fund::Balances = a8; let _: &std::option::Option<rust_decimal::Decimal> = a9; let _: &rust_decimal::Decimal = a10; let _: &std::option::Option<rust_decimal::Decimal> = a11; let _: &std::vec::Vec<aumos_fund::Finding> = a12; } } } };
const _: () = { fn f() where aumos_fund::Trade: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Fired as _;
const _: () = { fn f(v: &aumos_fund::Fired) { match v { aumos_fund::Fired { events: a0, unchecked: a1 } => { let _: &std::vec::Vec<(std::string::String, aumos_amp::invocation::Event,)> = a0; let _: &std::vec::Vec<(std::string::String, std::string::String,)> = a1; } } } };
const _: () = { fn f() where aumos_fund::Fired: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::default::Default {} };

use aumos_fund::DEFAULT_PORTFOLIO as _;
const _: () = { fn f() { let _: &&str = &aumos_fund::DEFAULT_PORTFOLIO; } };

use aumos_fund::Portfolio as _;
const _: () = { fn f(v: &aumos_fund::Portfolio) { match v { aumos_fund::Portfolio { id: a0, base_currency: a1, paper: a2 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &bool = a2; } } } };
const _: () = { fn f() where aumos_fund::Portfolio: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Mode as _;
const _: () = { fn f(v: &aumos_fund::Mode) { match v { aumos_fund::Mode::Live {  } => { } aumos_fund::Mode::Replay {  } => { } aumos_fund::Mode::Host {  } => { } aumos_fund::Mode::Scratch {  } => { } } } };
const _: () = { fn f() where aumos_fund::Mode: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Outcome as _;
const _: () = { fn f(v: &aumos_fund::Outcome) { match v { aumos_fund::Outcome::Decided {  } => { } aumos_fund::Outcome::NoProposal {  } => { } aumos_fund::Outcome::InvalidProposal {  } => { } aumos_fund::Outcome::Timeout {  } => { } aumos_fund::Outcome::Cancelled {  } => { } aumos_fund::Outcome::Failed {  } => { } } } };
const _: () = { fn f(a0: aumos_fund::Outcome) -> &'static str { aumos_fund::Outcome::as_str(a0) } };
const _: () = { fn f() where aumos_fund::Outcome: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Run as _;
const _: () = { fn f(v: &aumos_fund::Run) { match v { aumos_fund::Run { id: a0, instance_id: a1, instance: a2, package: a3, runtime: a4, portfolio: a5, scope: a6, mode: a7, task: a8, as_of: a9, started_at: a10, sealed_at: a11, finished_at: a12, outcome: a13 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &aumos_fund::PackageRef = a3; let _: &std::string::String = a4; let _: &std::string::String = a5; let _: &std::string::String = a6; let _: &aumos_fund::Mode = a7; let _: &aumos_amp::manifest::Task = a8; let _: &jiff::Timestamp = a9; let _: &jiff::Timestamp = a10; let _: &std::option::Option<jiff::Timestamp> = a11; let _: &std::option::Option<jiff::Timestamp> = a12; let _: &std::option::Option<aumos_fund::Outcome> = a13; } } } };
const _: () = { fn f() where aumos_fund::Run: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Envelope as _;
const _: () = { fn f(v: &aumos_fund::Envelope) { match v { aumos_fund::Envelope { protocol: a0, invocation_id: a1, decision: a2, tools_used: a3 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &serde_json::Value = a2; let _: &std::vec::Vec<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_fund::Envelope: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_fund::Sealed as _;
const _: () = { fn f(v: &aumos_fund::Sealed) { match v { aumos_fund::Sealed { decision_id: a0, proposal: a1, ruling: a2, journal: a3, envelope: a4 } => { let _: &std::string::String = a0; let _: &serde_json::Value = a1; let _: &std::option::Option<aumos_fund::Ruling> = a2; let _: &aumos_fund::Head = a3; let _: &aumos_fund::Envelope = a4; } } } };
const _: () = { fn f() where aumos_fund::Sealed: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_fund::Theses as _;
const _: () = { fn f(v: &aumos_fund::Theses) { match v { aumos_fund::Theses { listed: a0, omitted: a1 } => { let _: &std::vec::Vec<aumos_amp::invocation::Thesis> = a0; let _: &i64 = a1; } } } };
const _: () = { fn f() where aumos_fund::Theses: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_gateway::tool::Result as _;
const _: () = { fn f<T>(v: aumos_gateway::tool::Result<T>) -> std::result::Result<T, aumos_gateway::tool::ToolError> { v } };

use aumos_gateway::tool::Tool as _;
const _: () = { fn f(v: &aumos_gateway::tool::Tool) { match v { aumos_gateway::tool::Tool { .. } => { } } } };
const _: () = { const fn f(a0: &'static str, a1: &'static str, a2: fn() -> serde_json::Value, a3: fn(&aumos_gateway::tool::Call<'_>, serde_json::Value) -> aumos_gateway::tool::Result<aumos_gateway::tool::Answer>) -> aumos_gateway::tool::Tool { aumos_gateway::tool::Tool::new(a0, a1, a2, a3) } };
const _: () = { const fn f(a0: aumos_gateway::tool::Tool, a1: &'static str) -> aumos_gateway::tool::Tool { aumos_gateway::tool::Tool::files_evidence(a0, a1) } };
const _: () = { const fn f(a0: aumos_gateway::tool::Tool) -> aumos_gateway::tool::Tool { aumos_gateway::tool::Tool::until_sealed(a0) } };
const _: () = { const fn f(a0: aumos_gateway::tool::Tool) -> aumos_gateway::tool::Tool { aumos_gateway::tool::Tool::repeatable(a0) } };
const _: () = { const fn f(a0: aumos_gateway::tool::Tool) -> aumos_gateway::tool::Tool { aumos_gateway::tool::Tool::looks_back(a0) } };
const _: () = { const fn f(a0: aumos_gateway::tool::Tool, a1: fn(&aumos_gateway::Session) -> std::option::Option<std::string::String>) -> aumos_gateway::tool::Tool { aumos_gateway::tool::Tool::offered(a0, a1) } };
const _: () = { fn f() where aumos_gateway::tool::Tool: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy {} };

use aumos_gateway::tool::Call as _;
const _: () = { fn f<'a>(v: &aumos_gateway::tool::Call<'a>) { match v { aumos_gateway::tool::Call { as_of: a0, .. } => { let _: &jiff::Timestamp = a0; } } } };
const _: () = { fn f() where aumos_gateway::tool::Call<'static>: std::marker::Send + std::marker::Sync + std::ops::Deref {} };

use aumos_gateway::tool::NoArguments as _;
const _: () = { fn f(v: &aumos_gateway::tool::NoArguments) { match v { aumos_gateway::tool::NoArguments {  } => { } } } };
const _: () = { fn f() where aumos_gateway::tool::NoArguments: std::marker::Send + std::marker::Sync + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_gateway::tool::Answer as _;
const _: () = { fn f(v: &aumos_gateway::tool::Answer) { match v { aumos_gateway::tool::Answer { .. } => { } } } };
const _: () = { fn f(a0: &(impl serde::Serialize)) -> aumos_gateway::tool::Result<aumos_gateway::tool::Answer> { aumos_gateway::tool::Answer::new(a0) } };
const _: () = { fn f(a0: aumos_gateway::tool::Answer, a1: impl std::convert::Into<serde_json::Value>) -> aumos_gateway::tool::Answer { aumos_gateway::tool::Answer::omitted(a0, a1) } };
const _: () = { fn f(a0: aumos_gateway::tool::Answer, a1: impl std::convert::Into<serde_json::Value>) -> aumos_gateway::tool::Answer { aumos_gateway::tool::Answer::provenance(a0, a1) } };
const _: () = { fn f(a0: aumos_gateway::tool::Answer, a1: impl std::convert::Into<serde_json::Value>) -> aumos_gateway::tool::Answer { aumos_gateway::tool::Answer::evidence_id(a0, a1) } };
const _: () = { fn f(a0: aumos_gateway::tool::Answer, a1: aumos_amp::Asset) -> aumos_gateway::tool::Answer { aumos_gateway::tool::Answer::about(a0, a1) } };
const _: () = { fn f(a0: aumos_gateway::tool::Answer) -> aumos_gateway::tool::Answer { aumos_gateway::tool::Answer::private(a0) } };
const _: () = { fn f(a0: aumos_gateway::tool::Answer, a1: &str, a2: impl std::convert::Into<serde_json::Value>) -> aumos_gateway::tool::Answer { aumos_gateway::tool::Answer::beside(a0, a1, a2) } };
const _: () = { fn f() where aumos_gateway::tool::Answer: std::marker::Send + std::marker::Sync {} };

use aumos_gateway::tool::ToolError as _;
const _: () = { fn f(v: &aumos_gateway::tool::ToolError) { match v { aumos_gateway::tool::ToolError { code: a0, message: a1, .. } => { let _: &&'static str = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f(a0: &'static str, a1: impl std::fmt::Display) -> aumos_gateway::tool::ToolError { aumos_gateway::tool::ToolError::new(a0, a1) } };
const _: () = { fn f(a0: impl std::fmt::Display) -> aumos_gateway::tool::ToolError { aumos_gateway::tool::ToolError::invalid_arguments(a0) } };
const _: () = { fn f(a0: impl std::fmt::Display) -> aumos_gateway::tool::ToolError { aumos_gateway::tool::ToolError::internal(a0) } };
const _: () = { fn f(a0: aumos_gateway::tool::ToolError, a1: &str, a2: impl std::convert::Into<serde_json::Value>) -> aumos_gateway::tool::ToolError { aumos_gateway::tool::ToolError::with(a0, a1, a2) } };
const _: () = { fn f() where aumos_gateway::tool::ToolError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<aumos_fund::FundError> + std::convert::From<aumos_sources::SourceError> + std::convert::From<aumos_validator::FolderError> + std::convert::From<aumos_tasks::TaskError> {} };

use aumos_gateway::book::Book as _;
const _: () = { fn f(v: &aumos_gateway::book::Book) { match v { aumos_gateway::book::Book { .. } => { } } } };
const _: () = { fn f() where aumos_gateway::book::Book: std::marker::Send + std::marker::Sync + std::default::Default {} };

use aumos_gateway::workspace::Places as _;
const _: () = { fn f(v: &aumos_gateway::workspace::Places) { match v { aumos_gateway::workspace::Places { own: a0, shared: a1, throw_away: a2 } => { let _: &std::path::PathBuf = a0; let _: &std::path::PathBuf = a1; let _: &std::option::Option<std::path::PathBuf> = a2; } } } };
const _: () = { fn f() where aumos_gateway::workspace::Places: std::marker::Send + std::marker::Sync {} };

use aumos_gateway::workspace::Recipes as _;
const _: () = { fn f(v: &aumos_gateway::workspace::Recipes) { match v { aumos_gateway::workspace::Recipes { runner: a0, package_digest: a1, validates: a2, as_of: a3, vendors: a4 } => { let _: &std::sync::Arc<aumos_recipe_runner::Runner> = a0; let _: &std::string::String = a1; let _: &std::vec::Vec<(std::string::String, std::vec::Vec<std::string::String>,)> = a2; let _: &std::string::String = a3; let _: &aumos_sources::Vendors = a4; } } } };
const _: () = { fn f() where aumos_gateway::workspace::Recipes: std::marker::Send + std::marker::Sync {} };

use aumos_gateway::workspace::Workspace as _;
const _: () = { fn f(v: &aumos_gateway::workspace::Workspace) { match v { aumos_gateway::workspace::Workspace { .. } => { } } } };
const _: () = { fn f(a0: aumos_gateway::workspace::Places, a1: std::option::Option<aumos_gateway::workspace::Recipes>) -> std::io::Result<aumos_gateway::workspace::Workspace> { aumos_gateway::workspace::Workspace::new(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_gateway::workspace::Workspace) -> () { aumos_gateway::workspace::Workspace::start_checkers(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_gateway::workspace::Workspace) -> aumos_gateway::tool::Result<std::sync::Arc<aumos_validator::Folder>> { aumos_gateway::workspace::Workspace::own_folder(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_gateway::workspace::Workspace) -> aumos_gateway::tool::Result<std::sync::Arc<aumos_tasks::Tasks>> { aumos_gateway::workspace::Workspace::tasks(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_gateway::workspace::Workspace) -> () { aumos_gateway::workspace::Workspace::close(a0) } };
const _: () = { fn f() where aumos_gateway::workspace::Workspace: std::marker::Send + std::marker::Sync + std::default::Default {} };

use aumos_gateway::workspace::tasks_file as _;
const _: () = { fn f(a0: &std::path::Path) -> std::path::PathBuf { aumos_gateway::workspace::tasks_file(a0) } };

use aumos_gateway::workspace::validates as _;
const _: () = { fn f(a0: &aumos_amp::manifest::Manifest) -> std::vec::Vec<(std::string::String, std::vec::Vec<std::string::String>,)> { aumos_gateway::workspace::validates(a0) } };

use aumos_gateway::workspace::readings as _;
const _: () = { fn f(a0: aumos_sources::Vendors) -> aumos_tasks::Readings { aumos_gateway::workspace::readings(a0) } };

use aumos_gateway::Event as _;
const _: () = { fn f(v: &aumos_gateway::Event) { match v { aumos_gateway::Event::ToolCalled { tool: a0, error: a1, millis: a2 } => { let _: &std::string::String = a0; let _: &std::option::Option<&'static str> = a1; let _: &u64 = a2; } aumos_gateway::Event::ProposalRefused { proposal: a0, issues: a1 } => { let _: &serde_json::Value = a0; let _: &std::vec::Vec<aumos_amp::schema::Issue> = a1; } aumos_gateway::Event::Decided { 0: a0 } => { let _: &std::boxed::Box<aumos_fund::Sealed> = a0; } } } };
const _: () = { fn f() where aumos_gateway::Event: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_gateway::Session as _;
const _: () = { fn f(v: &aumos_gateway::Session) { match v { aumos_gateway::Session { run: a0, instance: a1, manifest: a2, invocation: a3, fund: a4, mask: a5, folder: a6, on_event: a7, book: a8, workspace: a9, vendors: a10 } => { let _: &aumos_fund::Run = a0; let _: &aumos_fund::Instance = a1; let _: &aumos_amp::manifest::Manifest = a2; let _: &aumos_amp::invocation::Invocation = a3; let _: &std::sync::Arc<aumos_fund::Fund> = a4; let _: &aumos_vault::Mask = a5; let _: &std::path::PathBuf = a6; let _: &std::boxed::Box<dyn std::ops::Fn(aumos_gateway::Event) -> () + std::marker::Send + std::marker::Sync> = a7; let _: &aumos_gateway::book::Book = a8; let _: &aumos_gateway::workspace::Workspace = a9; let _: &aumos_sources::Vendors = a10; } } } };
const _: () = { fn f() where aumos_gateway::Session: std::marker::Send + std::marker::Sync {} };

use aumos_gateway::Handle as _;
const _: () = { fn f(v: &aumos_gateway::Handle) { match v { aumos_gateway::Handle { .. } => { } } } };
const _: () = { fn f() where aumos_gateway::Handle: std::marker::Send + std::marker::Sync {} };

use aumos_gateway::LARGEST_MESSAGE as _;
const _: () = { fn f() { let _: &usize = &aumos_gateway::LARGEST_MESSAGE; } };

use aumos_gateway::serve as _;
const _: () = { fn f(a0: std::sync::Arc<aumos_gateway::Session>, a1: std::os::unix::net::UnixListener, a2: u32) -> std::io::Result<aumos_gateway::Handle> { aumos_gateway::serve(a0, a1, a2) } };

use aumos_package::carried::Carried as _;
const _: () = { fn f(v: &aumos_package::carried::Carried) { match v { aumos_package::carried::Carried { skills: a0, subagents: a1, servers: a2, hooks: a3, executables: a4, links: a5, cli_settings: a6 } => { let _: &std::vec::Vec<std::string::String> = a0; let _: &std::vec::Vec<std::string::String> = a1; let _: &std::collections::BTreeMap<std::string::String, aumos_amp::mcp::Server> = a2; let _: &std::vec::Vec<aumos_package::carried::Hook> = a3; let _: &std::vec::Vec<std::string::String> = a4; let _: &std::collections::BTreeMap<std::string::String, std::string::String> = a5; let _: &std::vec::Vec<std::string::String> = a6; } } } };
const _: () = { fn f(a0: &aumos_package::Package) -> std::result::Result<aumos_package::carried::Carried, aumos_package::PackageError> { aumos_package::carried::Carried::of(a0) } };
const _: () = { fn f() where aumos_package::carried::Carried: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_package::carried::Hook as _;
const _: () = { fn f(v: &aumos_package::carried::Hook) { match v { aumos_package::carried::Hook { file: a0, on: a1, runs: a2 } => { let _: &std::string::String = a0; let _: &std::option::Option<std::string::String> = a1; let _: &std::option::Option<std::string::String> = a2; } } } };
const _: () = { fn f() where aumos_package::carried::Hook: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_package::catalogue::Dropped as _;
const _: () = { fn f(v: &aumos_package::catalogue::Dropped) { match v { aumos_package::catalogue::Dropped { row: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_package::catalogue::Dropped: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_package::catalogue::Kind as _;
const _: () = { fn f(v: &aumos_package::catalogue::Kind) { match v { aumos_package::catalogue::Kind::Manager {  } => { } aumos_package::catalogue::Kind::Source {  } => { } } } };
const _: () = { fn f() where aumos_package::catalogue::Kind: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_package::catalogue::Row as _;
const _: () = { fn f(v: &aumos_package::catalogue::Row) { match v { aumos_package::catalogue::Row { kind: a0, id: a1, version: a2, description: a3, publisher: a4, keywords: a5, catalogue: a6, repository: a7, directory: a8, commit: a9 } => { let _: &aumos_package::catalogue::Kind = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; let _: &std::option::Option<std::string::String> = a4; let _: &std::vec::Vec<std::string::String> = a5; let _: &std::string::String = a6; let _: &std::string::String = a7; let _: &std::string::String = a8; let _: &std::string::String = a9; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Row, a1: &[std::string::String]) -> bool { aumos_package::catalogue::Row::matches(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Row, a1: &aumos_package::Store) -> std::result::Result<aumos_package::Staged, aumos_package::PackageError> { aumos_package::catalogue::Row::stage(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Row, a1: &aumos_package::Store) -> std::result::Result<std::vec::Vec<aumos_amp::lint::Finding>, aumos_package::PackageError> { aumos_package::catalogue::Row::lint(a0, a1) } };
const _: () = { fn f() where aumos_package::catalogue::Row: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_package::catalogue::Notice as _;
const _: () = { fn f(v: &aumos_package::catalogue::Notice) { match v { aumos_package::catalogue::Notice { code: a0, message: a1 } => { let _: &&'static str = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_package::catalogue::Notice: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_package::catalogue::PUBLIC as _;
const _: () = { fn f() { let _: &&str = &aumos_package::catalogue::PUBLIC; } };

use aumos_package::catalogue::Catalogue as _;
const _: () = { fn f(v: &aumos_package::catalogue::Catalogue) { match v { aumos_package::catalogue::Catalogue { url: a0, commit: a1, fetched_at: a2, rows: a3, dropped: a4, has_withdrawal_list: a5 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &jiff::Timestamp = a2; let _: &std::vec::Vec<aumos_package::catalogue::Row> = a3; let _: &std::vec::Vec<aumos_package::catalogue::Dropped> = a4; let _: &bool = a5; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogue, a1: aumos_package::catalogue::Kind, a2: &str) -> std::option::Option<&'s aumos_package::catalogue::Row> { aumos_package::catalogue::Catalogue::row(a0, a1, a2) } };
const _: () = { fn f() where aumos_package::catalogue::Catalogue: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_package::catalogue::Catalogues as _;
const _: () = { fn f(v: &aumos_package::catalogue::Catalogues) { match v { aumos_package::catalogue::Catalogues { .. } => { } } } };
const _: () = { fn f(a0: impl std::convert::Into<std::path::PathBuf>) -> aumos_package::catalogue::Catalogues { aumos_package::catalogue::Catalogues::open(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogues) -> std::result::Result<std::vec::Vec<aumos_package::catalogue::Catalogue>, aumos_package::PackageError> { aumos_package::catalogue::Catalogues::list(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogues, a1: &str) -> std::result::Result<aumos_package::catalogue::Catalogue, aumos_package::PackageError> { aumos_package::catalogue::Catalogues::get(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogues, a1: &str) -> std::result::Result<aumos_package::catalogue::Catalogue, aumos_package::PackageError> { aumos_package::catalogue::Catalogues::fetch(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogues, a1: &aumos_package::catalogue::Catalogue) -> std::result::Result<(), aumos_package::PackageError> { aumos_package::catalogue::Catalogues::remove(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogues, a1: &str, a2: &str, a3: std::option::Option<&str>) -> std::result::Result<std::vec::Vec<aumos_package::catalogue::Notice>, aumos_package::PackageError> { aumos_package::catalogue::Catalogues::check(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::catalogue::Catalogues, a1: &aumos_package::catalogue::Row) -> std::result::Result<std::vec::Vec<u8>, aumos_package::PackageError> { aumos_package::catalogue::Catalogues::download_source(a0, a1) } };
const _: () = { fn f() where aumos_package::catalogue::Catalogues: std::marker::Send + std::marker::Sync {} };

use aumos_package::PackageError as _;
const _: () = { fn f(v: &aumos_package::PackageError) { match v { aumos_package::PackageError::NoDirectory { path: a0, source: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::io::Error = a1; } aumos_package::PackageError::Invalid { name: a0, findings: a1 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<aumos_amp::lint::Finding> = a1; } aumos_package::PackageError::TooLarge { limit: a0, file: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::Unreadable { file: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::HoldsState { path: a0 } => { let _: &std::path::PathBuf = a0; } aumos_package::PackageError::Changed { digest: a0, change: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::VersionReused { id: a0, version: a1, known: a2, offered: a3 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; } aumos_package::PackageError::BadUrl { url: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &&'static str = a1; } aumos_package::PackageError::Fetch { url: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::BadCatalogue { url: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::UnknownCatalogue { 0: a0 } => { let _: &std::string::String = a0; } aumos_package::PackageError::NotListed { id: a0, hint: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::Ambiguous { id: a0, urls: a1 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<std::string::String> = a1; } aumos_package::PackageError::NotAsListed { listed: a0, found: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::Withdrawn { id: a0, version: a1, url: a2, reason: a3 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; } aumos_package::PackageError::NeverChecked { url: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_package::PackageError::Record { path: a0, cause: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::string::String = a1; } aumos_package::PackageError::Io { action: a0, source: a1 } => { let _: &std::string::String = a0; let _: &std::io::Error = a1; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_package::PackageError) -> &'static str { aumos_package::PackageError::code(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::PackageError) -> bool { aumos_package::PackageError::is_bad_input(a0) } };
const _: () = { fn f() where aumos_package::PackageError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display {} };

use aumos_package::Package as _;
const _: () = { fn f(v: &aumos_package::Package) { match v { aumos_package::Package { manifest: a0, digest: a1, findings: a2, .. } => { let _: &aumos_amp::manifest::Manifest = a0; let _: &std::string::String = a1; let _: &std::vec::Vec<aumos_amp::lint::Finding> = a2; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package) -> &'s std::path::Path { aumos_package::Package::directory(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package, a1: &aumos_package::Package) -> std::collections::BTreeMap<std::string::String, &'static str> { aumos_package::Package::changes_since(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package, a1: &str) -> bool { aumos_package::Package::has_file(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package, a1: &str) -> std::result::Result<std::string::String, aumos_package::PackageError> { aumos_package::Package::read_text(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package) -> std::result::Result<std::string::String, aumos_package::PackageError> { aumos_package::Package::prompt(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package) -> std::result::Result<std::collections::BTreeMap<std::string::String, aumos_amp::mcp::Server>, aumos_package::PackageError> { aumos_package::Package::mcp_servers(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package, a1: &serde_json::Value) -> std::result::Result<std::option::Option<std::vec::Vec<aumos_amp::schema::Issue>>, aumos_package::PackageError> { aumos_package::Package::check_config(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package, a1: &str) -> std::option::Option<(std::string::String, std::string::String,)> { aumos_package::Package::readme(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Package, a1: &str) -> std::option::Option<aumos_amp::manifest::Translation> { aumos_package::Package::translation(a0, a1) } };
const _: () = { fn f() where aumos_package::Package: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_package::lint as _;
const _: () = { fn f(a0: &std::path::Path, a1: std::option::Option<&str>) -> std::result::Result<std::vec::Vec<aumos_amp::lint::Finding>, aumos_package::PackageError> { aumos_package::lint(a0, a1) } };

use aumos_package::manifest_as_written as _;
const _: () = { fn f(a0: &std::path::Path) -> std::result::Result<serde_json::Value, aumos_package::PackageError> { aumos_package::manifest_as_written(a0) } };

use aumos_package::Staged as _;
const _: () = { fn f(v: &aumos_package::Staged) { match v { aumos_package::Staged { package: a0, .. } => { let _: &aumos_package::Package = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Staged) -> std::result::Result<(), aumos_package::PackageError> { aumos_package::Staged::sync(a0) } };
const _: () = { fn f() where aumos_package::Staged: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_package::Store as _;
const _: () = { fn f(v: &aumos_package::Store) { match v { aumos_package::Store { .. } => { } } } };
const _: () = { fn f(a0: impl std::convert::Into<std::path::PathBuf>) -> aumos_package::Store { aumos_package::Store::open(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Store, a1: &str) -> std::result::Result<aumos_package::Package, aumos_package::PackageError> { aumos_package::Store::get(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Store, a1: &std::path::Path) -> std::result::Result<aumos_package::Staged, aumos_package::PackageError> { aumos_package::Store::stage(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Store, a1: &aumos_package::Package) -> std::result::Result<(), aumos_package::PackageError> { aumos_package::Store::check_version(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_package::Store) -> std::result::Result<aumos_package::StoreLock<'s>, aumos_package::PackageError> { aumos_package::Store::lock(a0) } };
const _: () = { fn f() where aumos_package::Store: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_package::StoreLock as _;
const _: () = { fn f<'a>(v: &aumos_package::StoreLock<'a>) { match v { aumos_package::StoreLock { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_package::StoreLock<'_>, a1: aumos_package::Staged) -> std::result::Result<(), aumos_package::PackageError> { aumos_package::StoreLock::keep(a0, a1) } };
const _: () = { fn f<'s, 'd>(a0: &'s aumos_package::StoreLock<'_>, a1: impl std::iter::IntoIterator<Item = &'d str>) -> std::result::Result<(), aumos_package::PackageError> { aumos_package::StoreLock::retain(a0, a1) } };
const _: () = { fn f() where aumos_package::StoreLock<'static>: std::marker::Send + std::marker::Sync {} };

use aumos_plan::Change as _;
const _: () = { fn f(v: &aumos_plan::Change) { match v { aumos_plan::Change { direction: a0, what: a1 } => { let _: &aumos_plan::Direction = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_plan::Change: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + serde::Serialize {} };

use aumos_plan::Direction as _;
const _: () = { fn f(v: &aumos_plan::Direction) { match v { aumos_plan::Direction::Widens {  } => { } aumos_plan::Direction::Narrows {  } => { } } } };
const _: () = { fn f() where aumos_plan::Direction: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + serde::Serialize {} };

use aumos_plan::Facts as _;
const _: () = { fn f(v: &aumos_plan::Facts) { match v { aumos_plan::Facts { operator_environment: a0, runtime: a1, .. } => { let _: &std::collections::BTreeMap<std::string::String, std::string::String> = a0; let _: &std::option::Option<std::string::String> = a1; } } } };
const _: () = { fn f<'s>(a0: &'s mut aumos_plan::Facts, a1: aumos_plan::Place, a2: impl std::convert::AsRef<std::path::Path>) -> &'s mut aumos_plan::Facts { aumos_plan::Facts::add(a0, a1, a2) } };
const _: () = { fn f() where aumos_plan::Facts: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default {} };

use aumos_plan::Grant as _;
const _: () = { fn f(v: &aumos_plan::Grant) { match v { aumos_plan::Grant { path: a0, access: a1, why: a2 } => { let _: &std::string::String = a0; let _: &std::collections::BTreeSet<aumos_plan::Access> = a1; let _: &std::string::String = a2; } } } };
const _: () = { fn f() where aumos_plan::Grant: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Plan as _;
const _: () = { fn f(v: &aumos_plan::Plan) { match v { aumos_plan::Plan { policy_hash: a0, landlock: a1, grants: a2, tcp: a3, environment: a4, limits: a5, syscalls: a6 } => { let _: &std::string::String = a0; let _: &aumos_plan::Landlock = a1; let _: &std::vec::Vec<aumos_plan::Grant> = a2; let _: &std::option::Option<aumos_plan::Tcp> = a3; let _: &std::collections::BTreeMap<std::string::String, aumos_plan::Variable> = a4; let _: &aumos_plan::Limits = a5; let _: &std::collections::BTreeMap<std::string::String, aumos_plan::SyscallRule> = a6; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Plan, a1: &std::path::Path, a2: aumos_plan::Access, a3: impl std::ops::Fn(&std::path::Path) -> std::path::PathBuf) -> std::option::Option<&'s aumos_plan::Grant> { aumos_plan::Plan::grant_for(a0, a1, a2, a3) } };
const _: () = { fn f() where aumos_plan::Plan: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Variable as _;
const _: () = { fn f(v: &aumos_plan::Variable) { match v { aumos_plan::Variable { value: a0, why: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_plan::Variable: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Access as _;
const _: () = { fn f(v: &aumos_plan::Access) { match v { aumos_plan::Access::Read {  } => { } aumos_plan::Access::Write {  } => { } aumos_plan::Access::Execute {  } => { } aumos_plan::Access::Connect {  } => { } aumos_plan::Access::Ioctl {  } => { } } } };
const _: () = { fn f() where aumos_plan::Access: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_plan::Landlock as _;
const _: () = { fn f(v: &aumos_plan::Landlock) { match v { aumos_plan::Landlock { minimum_abi: a0, maximum_abi: a1 } => { let _: &u8 = a0; let _: &u8 = a1; } } } };
const _: () = { fn f() where aumos_plan::Landlock: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Limits as _;
const _: () = { fn f(v: &aumos_plan::Limits) { match v { aumos_plan::Limits { processes: a0, descriptors: a1, file_mib: a2, memory_mib: a3, total_memory_mib: a4, folder_mib: a5, folder_files: a6, output_mib: a7, seconds: a8 } => { let _: &u32 = a0; let _: &u32 = a1; let _: &u32 = a2; let _: &u32 = a3; let _: &std::option::Option<u32> = a4; let _: &std::option::Option<u32> = a5; let _: &std::option::Option<u32> = a6; let _: &u32 = a7; let _: &u32 = a8; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Limits) -> [(&'static str, std::option::Option<u32>,); 9] { aumos_plan::Limits::named(a0) } };
const _: () = { fn f() where aumos_plan::Limits: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Policy as _;
const _: () = { fn f(v: &aumos_plan::Policy) { match v { aumos_plan::Policy { landlock: a0, tcp: a1, limits: a2, syscalls: a3, .. } => { let _: &aumos_plan::Landlock = a0; let _: &std::option::Option<aumos_plan::Tcp> = a1; let _: &aumos_plan::Limits = a2; let _: &std::collections::BTreeMap<std::string::String, aumos_plan::SyscallRule> = a3; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy, a1: &aumos_plan::Policy) -> std::vec::Vec<aumos_plan::Change> { aumos_plan::Policy::changes_from(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy, a1: &aumos_plan::Facts) -> aumos_plan::Plan { aumos_plan::Policy::plan(a0, a1) } };
const _: () = { fn f(a0: aumos_plan::Profile) -> aumos_plan::Policy { aumos_plan::Policy::built_in(a0) } };
const _: () = { fn f(a0: &str) -> std::result::Result<aumos_plan::Policy, aumos_plan::PolicyError> { aumos_plan::Policy::parse(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy) -> std::string::String { aumos_plan::Policy::hash(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy) -> std::string::String { aumos_plan::Policy::to_toml(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy) -> std::option::Option<aumos_plan::Policy> { aumos_plan::Policy::template(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy) -> impl std::iter::Iterator<Item = &'s str> { aumos_plan::Policy::variable_names(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy) -> impl std::iter::Iterator<Item = &'s str> { aumos_plan::Policy::passed_variables(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::Policy) -> impl std::iter::Iterator<Item = &'s str> { aumos_plan::Policy::passed_paths(a0) } };
const _: () = { fn f() where aumos_plan::Policy: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::PolicyError as _;
const _: () = { fn f(v: &aumos_plan::PolicyError) { match v { aumos_plan::PolicyError::TooLong {  } => { } aumos_plan::PolicyError::Syntax { 0: a0 } => { let _: &std::boxed::Box<toml::de::Error> = a0; } aumos_plan::PolicyError::Version {  } => { } aumos_plan::PolicyError::Invalid { key: a0, problem: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_plan::PolicyError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<toml::de::Error> {} };

use aumos_plan::Profile as _;
const _: () = { fn f(v: &aumos_plan::Profile) { match v { aumos_plan::Profile::Agent {  } => { } aumos_plan::Profile::Server {  } => { } aumos_plan::Profile::Recipe {  } => { } } } };
const _: () = { fn f() { let _: &[aumos_plan::Profile; 3] = &aumos_plan::Profile::ALL; } };
const _: () = { fn f(a0: aumos_plan::Profile) -> &'static str { aumos_plan::Profile::name(a0) } };
const _: () = { fn f(a0: &str) -> std::option::Option<aumos_plan::Profile> { aumos_plan::Profile::named(a0) } };
const _: () = { fn f(a0: aumos_plan::Profile) -> &'static str { aumos_plan::Profile::built_in_text(a0) } };
const _: () = { fn f() where aumos_plan::Profile: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Tcp as _;
const _: () = { fn f(v: &aumos_plan::Tcp) { match v { aumos_plan::Tcp { connect: a0, why: a1 } => { let _: &std::collections::BTreeSet<u16> = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_plan::Tcp: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::WEB_ONLY as _;
const _: () = { fn f() { let _: &&str = &aumos_plan::WEB_ONLY; } };

use aumos_plan::Answer as _;
const _: () = { fn f(v: &aumos_plan::Answer) { match v { aumos_plan::Answer::Allow {  } => { } aumos_plan::Answer::Skip {  } => { } aumos_plan::Answer::Eperm {  } => { } aumos_plan::Answer::Eacces {  } => { } aumos_plan::Answer::Einval {  } => { } aumos_plan::Answer::Enosys {  } => { } aumos_plan::Answer::Enotty {  } => { } aumos_plan::Answer::Eopnotsupp {  } => { } aumos_plan::Answer::Eafnosupport {  } => { } aumos_plan::Answer::Eprotonosupport {  } => { } } } };
const _: () = { fn f() where aumos_plan::Answer: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_plan::Condition as _;
const _: () = { fn f(v: &aumos_plan::Condition) { match v { aumos_plan::Condition { arg: a0, is: a1, is_not: a2, has_any: a3 } => { let _: &u8 = a0; let _: &std::vec::Vec<u32> = a1; let _: &std::vec::Vec<u32> = a2; let _: &std::option::Option<u32> = a3; } } } };
const _: () = { fn f() where aumos_plan::Condition: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_plan::SyscallRule as _;
const _: () = { fn f(v: &aumos_plan::SyscallRule) { match v { aumos_plan::SyscallRule { calls: a0, when: a1, answer: a2, why: a3 } => { let _: &std::collections::BTreeSet<std::string::String> = a0; let _: &std::vec::Vec<aumos_plan::Condition> = a1; let _: &aumos_plan::Answer = a2; let _: &std::string::String = a3; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_plan::SyscallRule) -> std::result::Result<(), std::string::String> { aumos_plan::SyscallRule::check(a0) } };
const _: () = { fn f() where aumos_plan::SyscallRule: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_plan::Place as _;
const _: () = { fn f(v: &aumos_plan::Place) { match v { aumos_plan::Place::Package {  } => { } aumos_plan::Place::Home {  } => { } aumos_plan::Place::Tmpdir {  } => { } aumos_plan::Place::Run {  } => { } aumos_plan::Place::Programs {  } => { } aumos_plan::Place::CaFiles {  } => { } aumos_plan::Place::NodeOpenssl {  } => { } aumos_plan::Place::User {  } => { } aumos_plan::Place::AsOf {  } => { } } } };
const _: () = { fn f() where aumos_plan::Place: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord {} };

use aumos_recipe_runner::Answer as _;
const _: () = { fn f(v: aumos_recipe_runner::Answer) -> std::result::Result<std::string::String, aumos_recipe_runner::Failure> { v } };

use aumos_recipe_runner::Failure as _;
const _: () = { fn f(v: &aumos_recipe_runner::Failure) { match v { aumos_recipe_runner::Failure { reason: a0, message: a1 } => { let _: &aumos_recipe_runner::Reason = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_recipe_runner::Failure: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_recipe_runner::Reason as _;
const _: () = { fn f(v: &aumos_recipe_runner::Reason) { match v { aumos_recipe_runner::Reason::Reported {  } => { } aumos_recipe_runner::Reason::Crashed {  } => { } aumos_recipe_runner::Reason::Timeout {  } => { } aumos_recipe_runner::Reason::Flooded {  } => { } aumos_recipe_runner::Reason::OutOfMemory {  } => { } aumos_recipe_runner::Reason::BadAnswer {  } => { } aumos_recipe_runner::Reason::NotWritten {  } => { } aumos_recipe_runner::Reason::NoReadings {  } => { } } } };
const _: () = { fn f() where aumos_recipe_runner::Reason: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_recipe_runner::Batch as _;
const _: () = { fn f(v: &aumos_recipe_runner::Batch) { match v { aumos_recipe_runner::Batch { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Batch) -> aumos_recipe_runner::ModeRecord { aumos_recipe_runner::Batch::record(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Batch, a1: &[u8], a2: &std::sync::atomic::AtomicBool) -> std::result::Result<aumos_recipe_runner::Finished, aumos_recipe_runner::Error> { aumos_recipe_runner::Batch::run(a0, a1, a2) } };
const _: () = { fn f() where aumos_recipe_runner::Batch: std::marker::Send + std::marker::Sync {} };

use aumos_recipe_runner::Mode as _;
const _: () = { fn f(v: &aumos_recipe_runner::Mode) { match v { aumos_recipe_runner::Mode::Fresh {  } => { } aumos_recipe_runner::Mode::Fork {  } => { } } } };
const _: () = { fn f() where aumos_recipe_runner::Mode: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_recipe_runner::ModeRecord as _;
const _: () = { fn f(v: &aumos_recipe_runner::ModeRecord) { match v { aumos_recipe_runner::ModeRecord { mode: a0, forked: a1, fresh: a2, reason: a3 } => { let _: &aumos_recipe_runner::Mode = a0; let _: &u64 = a1; let _: &u64 = a2; let _: &std::option::Option<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_recipe_runner::ModeRecord: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_recipe_runner::WORTH_PREPARING as _;
const _: () = { fn f() { let _: &usize = &aumos_recipe_runner::WORTH_PREPARING; } };

use aumos_recipe_runner::lanes as _;
const _: () = { fn f() -> usize { aumos_recipe_runner::lanes() } };

use aumos_recipe_runner::Declared as _;
const _: () = { fn f(v: &aumos_recipe_runner::Declared) { match v { aumos_recipe_runner::Declared { id: a0, version: a1, entrypoint: a2 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; } } } };
const _: () = { fn f() where aumos_recipe_runner::Declared: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_recipe_runner::Error as _;
const _: () = { fn f(v: &aumos_recipe_runner::Error) { match v { aumos_recipe_runner::Error::Unknown { id: a0, known: a1 } => { let _: &std::string::String = a0; let _: &std::vec::Vec<std::string::String> = a1; } aumos_recipe_runner::Error::Reserved { 0: a0 } => { let _: &std::string::String = a0; } aumos_recipe_runner::Error::Entrypoint { id: a0, entrypoint: a1, problem: a2 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &&'static str = a2; } aumos_recipe_runner::Error::NotRun { 0: a0 } => { let _: &aumos_sandbox::Exit = a0; } aumos_recipe_runner::Error::NoFork { 0: a0 } => { let _: &std::string::String = a0; } aumos_recipe_runner::Error::Stopped {  } => { } aumos_recipe_runner::Error::Sandbox { 0: a0 } => { let _: &aumos_sandbox::Error = a0; } aumos_recipe_runner::Error::Io { 0: a0 } => { let _: &std::io::Error = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Error) -> &'static str { aumos_recipe_runner::Error::code(a0) } };
const _: () = { fn f() where aumos_recipe_runner::Error: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<aumos_sandbox::Error> + std::convert::From<std::io::Error> {} };

use aumos_recipe_runner::Setup as _;
const _: () = { fn f(v: &aumos_recipe_runner::Setup) { match v { aumos_recipe_runner::Setup { account: a0, node: a1, policy: a2, package: a3, recipes: a4, memory: a5 } => { let _: &std::sync::Arc<aumos_sandbox::Account> = a0; let _: &aumos_sandbox::Program = a1; let _: &aumos_plan::Policy = a2; let _: &std::option::Option<std::path::PathBuf> = a3; let _: &std::vec::Vec<aumos_recipe_runner::Declared> = a4; let _: &std::path::PathBuf = a5; } } } };
const _: () = { fn f() where aumos_recipe_runner::Setup: std::marker::Send + std::marker::Sync {} };

use aumos_recipe_runner::Ending as _;
const _: () = { fn f(v: &aumos_recipe_runner::Ending) { match v { aumos_recipe_runner::Ending::Exited { 0: a0 } => { let _: &i32 = a0; } aumos_recipe_runner::Ending::Signalled { 0: a0 } => { let _: &i32 = a0; } aumos_recipe_runner::Ending::TimedOut { seconds: a0 } => { let _: &u32 = a0; } aumos_recipe_runner::Ending::Flooded { mib: a0 } => { let _: &u32 = a0; } aumos_recipe_runner::Ending::OutOfMemory { mib: a0 } => { let _: &u32 = a0; } } } };
const _: () = { fn f() where aumos_recipe_runner::Ending: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + std::fmt::Display {} };

use aumos_recipe_runner::Finished as _;
const _: () = { fn f(v: &aumos_recipe_runner::Finished) { match v { aumos_recipe_runner::Finished { ending: a0, stdout: a1, stderr: a2 } => { let _: &aumos_recipe_runner::Ending = a0; let _: &std::vec::Vec<u8> = a1; let _: &std::string::String = a2; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Finished) -> aumos_recipe_runner::Answer { aumos_recipe_runner::Finished::answer(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Finished) -> std::result::Result<(), std::string::String> { aumos_recipe_runner::Finished::verdict(a0) } };
const _: () = { fn f() where aumos_recipe_runner::Finished: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_recipe_runner::PROBE_ADDON as _;
const _: () = { fn f() { let _: &std::option::Option<&[u8]> = &aumos_recipe_runner::PROBE_ADDON; } };

use aumos_recipe_runner::Recipe as _;
const _: () = { fn f(v: &aumos_recipe_runner::Recipe) { match v { aumos_recipe_runner::Recipe { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Recipe) -> &'s str { aumos_recipe_runner::Recipe::id(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Recipe) -> &'s str { aumos_recipe_runner::Recipe::version(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Recipe) -> std::result::Result<(), aumos_recipe_runner::Error> { aumos_recipe_runner::Recipe::keep_spare(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Recipe, a1: &[u8]) -> std::result::Result<aumos_recipe_runner::Finished, aumos_recipe_runner::Error> { aumos_recipe_runner::Recipe::run(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Recipe, a1: aumos_recipe_runner::Mode, a2: &[u8]) -> std::result::Result<aumos_recipe_runner::Finished, aumos_recipe_runner::Error> { aumos_recipe_runner::Recipe::run_only_in(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s std::sync::Arc<aumos_recipe_runner::Recipe>, a1: usize) -> aumos_recipe_runner::Batch { aumos_recipe_runner::Recipe::batch(a0, a1) } };
const _: () = { fn f() where aumos_recipe_runner::Recipe: std::marker::Send + std::marker::Sync {} };

use aumos_recipe_runner::Runner as _;
const _: () = { fn f(v: &aumos_recipe_runner::Runner) { match v { aumos_recipe_runner::Runner { .. } => { } } } };
const _: () = { fn f(a0: aumos_recipe_runner::Setup) -> aumos_recipe_runner::Runner { aumos_recipe_runner::Runner::new(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Runner, a1: &str) -> std::result::Result<std::sync::Arc<aumos_recipe_runner::Recipe>, aumos_recipe_runner::Error> { aumos_recipe_runner::Runner::recipe(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Runner, a1: &str, a2: &str, a3: &[(&str, &[u8],)]) -> std::result::Result<aumos_recipe_runner::Recipe, aumos_recipe_runner::Error> { aumos_recipe_runner::Runner::own_recipe(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Runner, a1: aumos_recipe_runner::ForkCheck) -> (aumos_recipe_runner::Mode, std::option::Option<std::string::String>,) { aumos_recipe_runner::Runner::batch_mode(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Runner) -> std::result::Result<aumos_sandbox::Enforced, aumos_recipe_runner::Error> { aumos_recipe_runner::Runner::enforced(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_recipe_runner::Runner) -> std::result::Result<(), aumos_recipe_runner::Error> { aumos_recipe_runner::Runner::stop(a0) } };
const _: () = { fn f() where aumos_recipe_runner::Runner: std::marker::Send + std::marker::Sync {} };

use aumos_recipe_runner::ForkCheck as _;
const _: () = { fn f(v: &aumos_recipe_runner::ForkCheck) { match v { aumos_recipe_runner::ForkCheck::Remembered {  } => { } aumos_recipe_runner::ForkCheck::Again {  } => { } } } };
const _: () = { fn f() where aumos_recipe_runner::ForkCheck: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_sandbox::keeper::ARGUMENT as _;
const _: () = { fn f() { let _: &&str = &aumos_sandbox::keeper::ARGUMENT; } };

use aumos_sandbox::keeper::main as _;
const _: () = { fn f(a0: &std::path::Path) -> std::process::ExitCode { aumos_sandbox::keeper::main(a0) } };

use aumos_sandbox::probe::ARGUMENT as _;
const _: () = { fn f() { let _: &&str = &aumos_sandbox::probe::ARGUMENT; } };

use aumos_sandbox::probe::UNKNOWN as _;
const _: () = { fn f() { let _: &&str = &aumos_sandbox::probe::UNKNOWN; } };

use aumos_sandbox::probe::main as _;
const _: () = { fn f(a0: &str, a1: &str) -> std::process::ExitCode { aumos_sandbox::probe::main(a0, a1) } };

use aumos_sandbox::landlock_abi as _;
const _: () = { fn f() -> u8 { aumos_sandbox::landlock_abi() } };

use aumos_sandbox::seccomp_filters as _;
const _: () = { fn f(a0: &aumos_plan::Plan) -> std::result::Result<std::vec::Vec<std::vec::Vec<u8>>, std::string::String> { aumos_sandbox::seccomp_filters(a0) } };

use aumos_sandbox::Account as _;
const _: () = { fn f(v: &aumos_sandbox::Account) { match v { aumos_sandbox::Account { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account) -> &'s str { aumos_sandbox::Account::name(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account) -> u32 { aumos_sandbox::Account::uid(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account) -> &'s aumos_sandbox::Layout { aumos_sandbox::Account::layout(a0) } };
const _: () = { fn f<'s, 'a>(a0: &'s aumos_sandbox::Account, a1: impl std::iter::IntoIterator<Item = &'a aumos_sandbox::Program>) -> aumos_plan::Facts { aumos_sandbox::Account::facts(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account, a1: &std::path::Path, a2: aumos_sandbox::CopyMode) -> std::result::Result<(), aumos_sandbox::Error> { aumos_sandbox::Account::copy_package(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account, a1: &std::path::Path, a2: &[u8], a3: aumos_sandbox::CopyMode) -> std::result::Result<(), aumos_sandbox::Error> { aumos_sandbox::Account::write(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account, a1: &std::path::Path, a2: &std::path::Path) -> std::result::Result<(), aumos_sandbox::Error> { aumos_sandbox::Account::link(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account, a1: &std::path::Path) -> std::result::Result<std::os::unix::net::UnixListener, aumos_sandbox::Error> { aumos_sandbox::Account::listen(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account, a1: &aumos_plan::Plan) -> std::result::Result<aumos_sandbox::Confinement, aumos_sandbox::Error> { aumos_sandbox::Account::confine(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account, a1: &aumos_sandbox::Confinement, a2: aumos_sandbox::Command<'_>) -> std::result::Result<aumos_sandbox::Child, aumos_sandbox::Error> { aumos_sandbox::Account::spawn(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Account) -> std::result::Result<(), aumos_sandbox::Error> { aumos_sandbox::Account::release(a0) } };
const _: () = { fn f() where aumos_sandbox::Account: std::marker::Send + std::marker::Sync {} };

use aumos_sandbox::Confinement as _;
const _: () = { fn f(v: &aumos_sandbox::Confinement) { match v { aumos_sandbox::Confinement { enforced: a0, .. } => { let _: &aumos_sandbox::Enforced = a0; } } } };
const _: () = { fn f() where aumos_sandbox::Confinement: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_sandbox::Layout as _;
const _: () = { fn f(v: &aumos_sandbox::Layout) { match v { aumos_sandbox::Layout { root: a0, package: a1, home: a2, tmp: a3, run: a4 } => { let _: &std::path::PathBuf = a0; let _: &std::path::PathBuf = a1; let _: &std::path::PathBuf = a2; let _: &std::path::PathBuf = a3; let _: &std::path::PathBuf = a4; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Layout, a1: &str) -> aumos_plan::Facts { aumos_sandbox::Layout::facts(a0, a1) } };
const _: () = { fn f() where aumos_sandbox::Layout: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_sandbox::Child as _;
const _: () = { fn f(v: &aumos_sandbox::Child) { match v { aumos_sandbox::Child { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Child) -> i32 { aumos_sandbox::Child::pid(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Child, a1: nix::sys::signal::Signal) -> () { aumos_sandbox::Child::signal(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Child) -> () { aumos_sandbox::Child::kill(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Child) -> aumos_sandbox::Exit { aumos_sandbox::Child::wait(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Child, a1: std::time::Duration) -> std::option::Option<aumos_sandbox::Exit> { aumos_sandbox::Child::wait_timeout(a0, a1) } };
const _: () = { fn f() where aumos_sandbox::Child: std::marker::Send + std::marker::Sync + std::os::fd::AsFd {} };

use aumos_sandbox::Command as _;
const _: () = { fn f<'a>(v: &aumos_sandbox::Command<'a>) { match v { aumos_sandbox::Command { program: a0, args: a1, environment: a2, directory: a3, descriptors: a4 } => { let _: &std::path::PathBuf = a0; let _: &std::vec::Vec<std::string::String> = a1; let _: &std::collections::BTreeMap<std::string::String, std::string::String> = a2; let _: &std::path::PathBuf = a3; let _: &std::vec::Vec<aumos_sandbox::Descriptor<'a>> = a4; } } } };
const _: () = { fn f<'a>(a0: impl std::convert::AsRef<std::path::Path>, a1: impl std::convert::AsRef<std::path::Path>) -> aumos_sandbox::Command<'a> { aumos_sandbox::Command::new(a0, a1) } };
const _: () = { fn f<'a>(a0: aumos_sandbox::Command<'a>, a1: impl std::iter::IntoIterator<Item = impl std::convert::Into<std::string::String>>) -> aumos_sandbox::Command<'a> { aumos_sandbox::Command::args(a0, a1) } };
const _: () = { fn f<'a>(a0: aumos_sandbox::Command<'a>, a1: usize, a2: &'a (impl std::os::fd::AsFd)) -> aumos_sandbox::Command<'a> { aumos_sandbox::Command::descriptor(a0, a1, a2) } };
const _: () = { fn f() where aumos_sandbox::Command<'static>: std::marker::Send + std::marker::Sync {} };

use aumos_sandbox::Descriptor as _;
const _: () = { fn f<'a>(v: &aumos_sandbox::Descriptor<'a>) { match v { aumos_sandbox::Descriptor::Open { 0: a0 } => { let _: &std::os::fd::BorrowedFd<'a> = a0; } aumos_sandbox::Descriptor::Null {  } => { } aumos_sandbox::Descriptor::Ruleset { 0: a0 } => { let _: &&'a aumos_sandbox::Confinement = a0; } } } };
const _: () = { fn f() where aumos_sandbox::Descriptor<'static>: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy {} };

use aumos_sandbox::Exit as _;
const _: () = { fn f(v: &aumos_sandbox::Exit) { match v { aumos_sandbox::Exit::Code { 0: a0 } => { let _: &i32 = a0; } aumos_sandbox::Exit::Signal { 0: a0 } => { let _: &i32 = a0; } aumos_sandbox::Exit::NotConfined { 0: a0 } => { let _: &std::string::String = a0; } aumos_sandbox::Exit::NotStarted { 0: a0 } => { let _: &std::string::String = a0; } aumos_sandbox::Exit::OverLimit { 0: a0 } => { let _: &std::string::String = a0; } aumos_sandbox::Exit::KeeperLost {  } => { } } } };
const _: () = { fn f() where aumos_sandbox::Exit: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_sandbox::pipe as _;
const _: () = { fn f() -> std::io::Result<(std::io::PipeReader, std::io::PipeWriter,)> { aumos_sandbox::pipe() } };

use aumos_sandbox::Enforced as _;
const _: () = { fn f(v: &aumos_sandbox::Enforced) { match v { aumos_sandbox::Enforced { policy: a0, landlock_abi: a1, protections: a2, unavailable: a3, limits: a4 } => { let _: &std::string::String = a0; let _: &u8 = a1; let _: &std::vec::Vec<std::string::String> = a2; let _: &std::vec::Vec<std::string::String> = a3; let _: &aumos_plan::Limits = a4; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Enforced, a1: &str) -> bool { aumos_sandbox::Enforced::has(a0, a1) } };
const _: () = { fn f() where aumos_sandbox::Enforced: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_sandbox::Error as _;
const _: () = { fn f(v: &aumos_sandbox::Error) { match v { aumos_sandbox::Error::NoAccounts { uid: a0 } => { let _: &u32 = a0; } aumos_sandbox::Error::RootOperator {  } => { } aumos_sandbox::Error::BrokenSetup { path: a0, problem: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::string::String = a1; } aumos_sandbox::Error::TooFewAccounts { needed: a0, found: a1 } => { let _: &usize = a0; let _: &usize = a1; } aumos_sandbox::Error::AccountsSetAside { reasons: a0 } => { let _: &std::string::String = a0; } aumos_sandbox::Error::GaveUpWaiting {  } => { } aumos_sandbox::Error::Launcher { account: a0, said: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_sandbox::Error::Keeper { 0: a0 } => { let _: &std::string::String = a0; } aumos_sandbox::Error::KeeperLost { account: a0, source: a1 } => { let _: &std::string::String = a0; let _: &std::io::Error = a1; } aumos_sandbox::Error::Mirror { path: a0, source: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::io::Error = a1; } aumos_sandbox::Error::Io { action: a0, source: a1 } => { let _: &&'static str = a0; let _: &std::io::Error = a1; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Error) -> &'static str { aumos_sandbox::Error::code(a0) } };
const _: () = { fn f() where aumos_sandbox::Error: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display {} };

use aumos_sandbox::Pool as _;
const _: () = { fn f(v: &aumos_sandbox::Pool) { match v { aumos_sandbox::Pool { .. } => { } } } };
const _: () = { fn f() -> std::result::Result<aumos_sandbox::Pool, aumos_sandbox::Error> { aumos_sandbox::Pool::open() } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool) -> usize { aumos_sandbox::Pool::size(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool) -> impl std::iter::Iterator<Item = u32> { aumos_sandbox::Pool::uids(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool) -> (&'s str, aumos_sandbox::Layout,) { aumos_sandbox::Pool::example(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool) -> &'s aumos_sandbox::Program { aumos_sandbox::Pool::ourselves(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool, a1: &std::path::Path, a2: &[std::path::PathBuf]) -> std::result::Result<aumos_sandbox::Program, aumos_sandbox::Error> { aumos_sandbox::Pool::expose(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool, a1: usize, a2: impl std::ops::FnMut() -> bool) -> std::result::Result<std::vec::Vec<aumos_sandbox::Account>, aumos_sandbox::Error> { aumos_sandbox::Pool::lease(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Pool) -> std::result::Result<(), aumos_sandbox::Error> { aumos_sandbox::Pool::tidy(a0) } };
const _: () = { fn f() where aumos_sandbox::Pool: std::marker::Send + std::marker::Sync + std::clone::Clone {} };

use aumos_sandbox::Program as _;
const _: () = { fn f(v: &aumos_sandbox::Program) { match v { aumos_sandbox::Program { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Program) -> &'s std::path::Path { aumos_sandbox::Program::path(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Program) -> &'s str { aumos_sandbox::Program::version_key(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Program, a1: &std::path::Path) -> std::path::PathBuf { aumos_sandbox::Program::locate(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sandbox::Program, a1: &mut aumos_plan::Facts) -> () { aumos_sandbox::Program::grant_in(a0, a1) } };
const _: () = { fn f() where aumos_sandbox::Program: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_sandbox::open_to_all as _;
const _: () = { fn f(a0: &std::path::Path) -> bool { aumos_sandbox::open_to_all(a0) } };

use aumos_sandbox::CopyMode as _;
const _: () = { fn f(v: &aumos_sandbox::CopyMode) { match v { aumos_sandbox::CopyMode::Writable {  } => { } aumos_sandbox::CopyMode::ReadOnly {  } => { } } } };
const _: () = { fn f() where aumos_sandbox::CopyMode: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_sources::cache::Held as _;
const _: () = { fn f(v: &aumos_sources::cache::Held) { match v { aumos_sources::cache::Held { state: a0, observed_at: a1, failure: a2, documents: a3 } => { let _: &aumos_sources::cache::State = a0; let _: &std::option::Option<jiff::Timestamp> = a1; let _: &std::option::Option<aumos_sources::cache::Failure> = a2; let _: &std::vec::Vec<aumos_sources::cache::Document> = a3; } } } };
const _: () = { fn f() where aumos_sources::cache::Held: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_sources::cache::State as _;
const _: () = { fn f(v: &aumos_sources::cache::State) { match v { aumos_sources::cache::State::NeverFetched {  } => { } aumos_sources::cache::State::RefreshFailed {  } => { } aumos_sources::cache::State::Fresh {  } => { } aumos_sources::cache::State::Stale {  } => { } } } };
const _: () = { fn f() where aumos_sources::cache::State: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize {} };

use aumos_sources::cache::Provider as _;
const _: () = { fn f<'a>(v: &aumos_sources::cache::Provider<'a>) { match v { aumos_sources::cache::Provider::Source { 0: a0 } => { let _: &&'a aumos_sources::Relay = a0; } aumos_sources::cache::Provider::Prices { 0: a0 } => { let _: &&'a aumos_fund::Fund = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Provider<'_>) -> &'s str { aumos_sources::cache::Provider::id(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Provider<'_>) -> std::vec::Vec<&'static str> { aumos_sources::cache::Provider::documents(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Provider<'_>, a1: &str) -> std::result::Result<(), aumos_sources::SourceError> { aumos_sources::cache::Provider::check(a0, a1) } };
const _: () = { fn f() where aumos_sources::cache::Provider<'static>: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy {} };

use aumos_sources::cache::Refresh as _;
const _: () = { fn f<'a>(v: &aumos_sources::cache::Refresh<'a>) { match v { aumos_sources::cache::Refresh { run: a0, provider: a1, document: a2, filer: a3, vendor_id: a4, parameters: a5, fresh_for: a6 } => { let _: &&'a aumos_fund::Run = a0; let _: &aumos_sources::cache::Provider<'a> = a1; let _: &&'a str = a2; let _: &&'a aumos_sources::cache::Filer = a3; let _: &std::option::Option<&'a str> = a4; let _: &&'a aumos_sources::Query = a5; let _: &jiff::SignedDuration = a6; } } } };
const _: () = { fn f() where aumos_sources::cache::Refresh<'static>: std::marker::Send + std::marker::Sync {} };

use aumos_sources::cache::Refreshed as _;
const _: () = { fn f(v: &aumos_sources::cache::Refreshed) { match v { aumos_sources::cache::Refreshed { state: a0, held: a1, added: a2, vendor_id: a3, failure: a4, omitted: a5 } => { let _: &&'static str = a0; let _: &usize = a1; let _: &usize = a2; let _: &std::string::String = a3; let _: &std::option::Option<aumos_sources::cache::Failure> = a4; let _: &std::option::Option<std::string::String> = a5; } } } };
const _: () = { fn f() where aumos_sources::cache::Refreshed: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_sources::cache::Cache as _;
const _: () = { fn f(v: &aumos_sources::cache::Cache) { match v { aumos_sources::cache::Cache { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Cache, a1: &aumos_sources::cache::Filer, a2: aumos_sources::cache::Shelf<'_>, a3: &aumos_sources::Query, a4: jiff::Timestamp, a5: jiff::SignedDuration) -> std::result::Result<aumos_sources::cache::Held, aumos_sources::SourceError> { aumos_sources::cache::Cache::read(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Cache, a1: &aumos_sources::cache::Refresh<'_>) -> std::result::Result<aumos_sources::cache::Refreshed, aumos_sources::SourceError> { aumos_sources::cache::Cache::refresh(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Cache, a1: std::option::Option<&aumos_sources::cache::Filer>, a2: std::option::Option<&str>, a3: &str, a4: jiff::Timestamp, a5: u32) -> std::result::Result<std::vec::Vec<aumos_sources::cache::Listed>, aumos_sources::SourceError> { aumos_sources::cache::Cache::listing(a0, a1, a2, a3, a4, a5) } };
const _: () = { fn f() where aumos_sources::cache::Cache: std::marker::Send + std::marker::Sync {} };

use aumos_sources::cache::Listed as _;
const _: () = { fn f(v: &aumos_sources::cache::Listed) { match v { aumos_sources::cache::Listed { .. } => { } } } };
const _: () = { fn f() where aumos_sources::cache::Listed: std::marker::Send + std::marker::Sync + std::fmt::Debug + serde::Serialize {} };

use aumos_sources::cache::PRICES as _;
const _: () = { fn f() { let _: &&str = &aumos_sources::cache::PRICES; } };

use aumos_sources::cache::Filer as _;
const _: () = { fn f(v: &aumos_sources::cache::Filer) { match v { aumos_sources::cache::Filer { .. } => { } } } };
const _: () = { fn f(a0: &str, a1: &str) -> std::result::Result<aumos_sources::cache::Filer, aumos_sources::SourceError> { aumos_sources::cache::Filer::new(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Filer) -> &'static str { aumos_sources::cache::Filer::market(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Filer) -> &'s str { aumos_sources::cache::Filer::symbol(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::cache::Filer) -> aumos_amp::Asset { aumos_sources::cache::Filer::asset(a0) } };
const _: () = { fn f() where aumos_sources::cache::Filer: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq {} };

use aumos_sources::cache::Shelf as _;
const _: () = { fn f<'a>(v: &aumos_sources::cache::Shelf<'a>) { match v { aumos_sources::cache::Shelf { provider: a0, document: a1 } => { let _: &&'a str = a0; let _: &std::option::Option<&'a str> = a1; } } } };
const _: () = { fn f() where aumos_sources::cache::Shelf<'static>: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::default::Default {} };

use aumos_sources::cache::Document as _;
const _: () = { fn f(v: &aumos_sources::cache::Document) { match v { aumos_sources::cache::Document { provider: a0, document: a1, document_key: a2, version: a3, published_at: a4, normalized: a5 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &u32 = a3; let _: &jiff::Timestamp = a4; let _: &serde_json::Value = a5; } } } };
const _: () = { fn f() where aumos_sources::cache::Document: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize {} };

use aumos_sources::cache::Failure as _;
const _: () = { fn f(v: &aumos_sources::cache::Failure) { match v { aumos_sources::cache::Failure { code: a0, message: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } } } };
const _: () = { fn f() where aumos_sources::cache::Failure: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_sources::CONNECTORS as _;
const _: () = { fn f() { let _: &[&aumos_sources::Connector; 2] = &aumos_sources::CONNECTORS; } };

use aumos_sources::Connector as _;
const _: () = { fn f(v: &aumos_sources::Connector) { match v { aumos_sources::Connector { id: a0, .. } => { let _: &&'static str = a0; } } } };
const _: () = { fn f(a0: &str) -> std::option::Option<&'static aumos_sources::Connector> { aumos_sources::Connector::named(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Connector) -> aumos_sources::SourceSpec { aumos_sources::Connector::spec(a0) } };
const _: () = { fn f() where aumos_sources::Connector: std::marker::Send + std::marker::Sync {} };

use aumos_sources::SourceError as _;
const _: () = { fn f(v: &aumos_sources::SourceError) { match v { aumos_sources::SourceError::BadDocument { 0: a0 } => { let _: &std::vec::Vec<aumos_amp::schema::Issue> = a0; } aumos_sources::SourceError::BadCredential { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::Undeclared { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::BadArguments { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::NoRows { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::UnknownMarket { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::NoSourceForMarket { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::NoPrices { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::UnsafeHost { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::Redirected { host: a0, status: a1, to: a2 } => { let _: &std::string::String = a0; let _: &u16 = a1; let _: &std::string::String = a2; } aumos_sources::SourceError::Unauthorized { host: a0, status: a1, said: a2 } => { let _: &std::string::String = a0; let _: &u16 = a1; let _: &std::string::String = a2; } aumos_sources::SourceError::RateLimited { id: a0, retry_at: a1, said: a2 } => { let _: &std::string::String = a0; let _: &std::option::Option<jiff::Timestamp> = a1; let _: &std::string::String = a2; } aumos_sources::SourceError::Refused { host: a0, status: a1, said: a2 } => { let _: &std::string::String = a0; let _: &u16 = a1; let _: &std::string::String = a2; } aumos_sources::SourceError::Unavailable { host: a0, status: a1, said: a2 } => { let _: &std::string::String = a0; let _: &u16 = a1; let _: &std::string::String = a2; } aumos_sources::SourceError::Unreachable { host: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_sources::SourceError::Untrusted { host: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_sources::SourceError::TimedOut { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::CutOff { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::TooLarge { host: a0, mebibytes: a1 } => { let _: &std::string::String = a0; let _: &u64 = a1; } aumos_sources::SourceError::Malformed { id: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; } aumos_sources::SourceError::BadSite { 0: a0 } => { let _: &std::string::String = a0; } aumos_sources::SourceError::Newer { path: a0, found: a1, known: a2 } => { let _: &std::path::PathBuf = a0; let _: &i64 = a1; let _: &i64 = a2; } aumos_sources::SourceError::Damaged { path: a0, cause: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::string::String = a1; } aumos_sources::SourceError::Io { path: a0, source: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::io::Error = a1; } aumos_sources::SourceError::Cache { 0: a0 } => { let _: &rusqlite::Error = a0; } aumos_sources::SourceError::Vault { 0: a0 } => { let _: &aumos_vault::VaultError = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::SourceError) -> &'static str { aumos_sources::SourceError::code(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::SourceError) -> std::option::Option<u16> { aumos_sources::SourceError::status(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::SourceError) -> bool { aumos_sources::SourceError::is_bad_input(a0) } };
const _: () = { fn f() where aumos_sources::SourceError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<rusqlite::Error> + std::convert::From<aumos_vault::VaultError> {} };

use aumos_sources::bar_fields as _;
const _: () = { fn f(a0: &aumos_fund::Bar) -> serde_json::Map<std::string::String, serde_json::Value> { aumos_sources::bar_fields(a0) } };

use aumos_sources::number as _;
const _: () = { fn f(a0: rust_decimal::Decimal) -> serde_json::Value { aumos_sources::number(a0) } };

use aumos_sources::price_sources as _;
const _: () = { fn f(a0: &std::path::Path) -> std::vec::Vec<std::sync::Arc<dyn aumos_fund::PriceSource>> { aumos_sources::price_sources(a0) } };

use aumos_sources::Limits as _;
const _: () = { fn f(v: &aumos_sources::Limits) { match v { aumos_sources::Limits { per_minute: a0, timeout_seconds: a1 } => { let _: &u32 = a0; let _: &u64 = a1; } } } };
const _: () = { fn f() where aumos_sources::Limits: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_sources::Registry as _;
const _: () = { fn f(v: &aumos_sources::Registry) { match v { aumos_sources::Registry { .. } => { } } } };
const _: () = { fn f(a0: &std::path::Path) -> aumos_sources::Registry { aumos_sources::Registry::open(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry) -> std::vec::Vec<std::result::Result<aumos_sources::Relay, aumos_sources::SourceError>> { aumos_sources::Registry::sources(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry) -> std::vec::Vec<std::result::Result<aumos_sources::Relay, aumos_sources::SourceError>> { aumos_sources::Registry::connections(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry, a1: aumos_sources::SourceSpec, a2: aumos_sources::Settings) -> std::result::Result<aumos_sources::Relay, aumos_sources::SourceError> { aumos_sources::Registry::draft_source(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry, a1: &'static aumos_sources::Connector, a2: aumos_sources::Settings) -> std::result::Result<aumos_sources::Relay, aumos_sources::SourceError> { aumos_sources::Registry::draft_connection(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry, a1: &aumos_sources::Relay) -> std::result::Result<(), aumos_sources::SourceError> { aumos_sources::Registry::save(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry, a1: &str) -> std::result::Result<bool, aumos_sources::SourceError> { aumos_sources::Registry::remove_source(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Registry, a1: &'static aumos_sources::Connector) -> std::result::Result<bool, aumos_sources::SourceError> { aumos_sources::Registry::remove_connection(a0, a1) } };
const _: () = { fn f() where aumos_sources::Registry: std::marker::Send + std::marker::Sync {} };

use aumos_sources::Secrets as _;
const _: () = { fn f(v: aumos_sources::Secrets) -> std::collections::BTreeMap<std::string::String, secrecy::SecretString> { v } };

use aumos_sources::Settings as _;
const _: () = { fn f(v: &aumos_sources::Settings) { match v { aumos_sources::Settings { per_minute: a0, timeout_seconds: a1, secrets: a2 } => { let _: &std::option::Option<u32> = a0; let _: &std::option::Option<u64> = a1; let _: &aumos_sources::Secrets = a2; } } } };
const _: () = { fn f() where aumos_sources::Settings: std::marker::Send + std::marker::Sync + std::default::Default {} };

use aumos_sources::Body as _;
const _: () = { fn f<'a>(v: &aumos_sources::Body<'a>) { match v { aumos_sources::Body::Json { 0: a0 } => { let _: &&'a serde_json::value::RawValue = a0; } aumos_sources::Body::Text { 0: a0 } => { let _: &&'a str = a0; } aumos_sources::Body::Binary { 0: a0 } => { let _: &&'a [u8] = a0; } } } };
const _: () = { fn f() where aumos_sources::Body<'static>: std::marker::Send + std::marker::Sync {} };

use aumos_sources::Fetched as _;
const _: () = { fn f(v: &aumos_sources::Fetched) { match v { aumos_sources::Fetched { host: a0, status: a1, content_type: a2, query: a3, body: a4, masked: a5, .. } => { let _: &std::string::String = a0; let _: &u16 = a1; let _: &std::string::String = a2; let _: &aumos_sources::Query = a3; let _: &std::vec::Vec<u8> = a4; let _: &bool = a5; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Fetched) -> std::result::Result<aumos_sources::Body<'s>, aumos_sources::SourceError> { aumos_sources::Fetched::read(a0) } };
const _: () = { fn f() where aumos_sources::Fetched: std::marker::Send + std::marker::Sync {} };

use aumos_sources::Query as _;
const _: () = { fn f(v: aumos_sources::Query) -> std::collections::BTreeMap<std::string::String, std::string::String> { v } };

use aumos_sources::Relay as _;
const _: () = { fn f(v: &aumos_sources::Relay) { match v { aumos_sources::Relay { spec: a0, limits: a1, added_at: a2, .. } => { let _: &aumos_sources::SourceSpec = a0; let _: &aumos_sources::Limits = a1; let _: &jiff::Timestamp = a2; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Relay) -> std::result::Result<(), aumos_sources::SourceError> { aumos_sources::Relay::check_login(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Relay) -> &'s str { aumos_sources::Relay::id(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Relay) -> std::vec::Vec<&'s str> { aumos_sources::Relay::lacking(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Relay, a1: &aumos_sources::Endpoint) -> std::option::Option<&'static str> { aumos_sources::Relay::bounded_by(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Relay, a1: &str, a2: aumos_sources::Query, a3: jiff::Timestamp) -> std::result::Result<aumos_sources::Fetched, aumos_sources::SourceError> { aumos_sources::Relay::get(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Relay, a1: &str) -> bool { aumos_sources::Relay::answers_to(a0, a1) } };
const _: () = { fn f() where aumos_sources::Relay: std::marker::Send + std::marker::Sync {} };

use aumos_sources::Cut as _;
const _: () = { fn f(v: &aumos_sources::Cut) { match v { aumos_sources::Cut { data: a0, count: a1, dropped: a2 } => { let _: &std::boxed::Box<serde_json::value::RawValue> = a0; let _: &usize = a1; let _: &usize = a2; } } } };
const _: () = { fn f() where aumos_sources::Cut: std::marker::Send + std::marker::Sync {} };

use aumos_sources::cut_rows as _;
const _: () = { fn f(a0: &serde_json::value::RawValue, a1: &str, a2: &[std::string::String]) -> std::result::Result<aumos_sources::Cut, aumos_sources::SourceError> { aumos_sources::cut_rows(a0, a1, a2) } };

use aumos_sources::Credential as _;
const _: () = { fn f(v: &aumos_sources::Credential) { match v { aumos_sources::Credential { name: a0, header: a1, inject: a2, default: a3, required: a4 } => { let _: &std::string::String = a0; let _: &std::option::Option<std::string::String> = a1; let _: &std::option::Option<_> = a2; let _: &std::option::Option<std::string::String> = a3; let _: &bool = a4; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Credential) { let _: std::option::Option<(_, &'s std::string::String,)> = aumos_sources::Credential::sent(a0); } };
const _: () = { fn f() where aumos_sources::Credential: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_sources::Endpoint as _;
const _: () = { fn f(v: &aumos_sources::Endpoint) { match v { aumos_sources::Endpoint { host: a0, path: a1, port: a2, query: a3 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::option::Option<u16> = a2; let _: &std::vec::Vec<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_sources::Endpoint: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_sources::LARGEST_DOCUMENT as _;
const _: () = { fn f() { let _: &usize = &aumos_sources::LARGEST_DOCUMENT; } };

use aumos_sources::SourceSpec as _;
const _: () = { fn f(v: &aumos_sources::SourceSpec) { match v { aumos_sources::SourceSpec { spec: a0, id: a1, version: a2, vendor: a3, caveat: a4, hosts: a5, endpoints: a6, local: a7, headers: a8, port: a9, credentials: a10, auth: a11 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; let _: &std::option::Option<std::string::String> = a4; let _: &std::vec::Vec<std::string::String> = a5; let _: &std::vec::Vec<aumos_sources::Endpoint> = a6; let _: &bool = a7; let _: &std::collections::BTreeMap<std::string::String, std::string::String> = a8; let _: &std::option::Option<std::string::String> = a9; let _: &std::vec::Vec<aumos_sources::Credential> = a10; let _: &std::option::Option<_> = a11; } } } };
const _: () = { fn f(a0: &[u8]) -> std::result::Result<aumos_sources::SourceSpec, aumos_sources::SourceError> { aumos_sources::SourceSpec::parse(a0) } };
const _: () = { fn f() where aumos_sources::SourceSpec: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + serde::Serialize + serde::de::DeserializeOwned + schemars::JsonSchema {} };

use aumos_sources::Vendors as _;
const _: () = { fn f(v: &aumos_sources::Vendors) { match v { aumos_sources::Vendors { .. } => { } } } };
const _: () = { fn f(a0: &std::path::Path, a1: &str) -> aumos_sources::Vendors { aumos_sources::Vendors::open(a0, a1) } };
const _: () = { fn f(a0: aumos_sources::Vendors, a1: &std::path::Path) -> aumos_sources::Vendors { aumos_sources::Vendors::with_cache_in(a0, a1) } };
const _: () = { fn f(a0: aumos_sources::Vendors, a1: impl std::ops::Fn(&aumos_sources::SourceSpec) -> bool + std::marker::Send + std::marker::Sync + 'static) -> aumos_sources::Vendors { aumos_sources::Vendors::allowing(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Vendors) -> &'s [aumos_sources::Relay] { aumos_sources::Vendors::sources(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Vendors) -> &'s [aumos_sources::Relay] { aumos_sources::Vendors::connections(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Vendors) -> &'s aumos_sources::cache::Cache { aumos_sources::Vendors::cache(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_sources::Vendors, a1: &str, a2: jiff::Timestamp) -> std::result::Result<std::vec::Vec<serde_json::Value>, aumos_sources::SourceError> { aumos_sources::Vendors::readings(a0, a1, a2) } };
const _: () = { fn f() where aumos_sources::Vendors: std::marker::Send + std::marker::Sync + std::clone::Clone {} };

use aumos_tasks::TaskError as _;
const _: () = { fn f(v: &aumos_tasks::TaskError) { match v { aumos_tasks::TaskError::NoItems {  } => { } aumos_tasks::TaskError::TooManyItems {  } => { } aumos_tasks::TaskError::BadItemId { number: a0, id: a1, problem: a2 } => { let _: &u64 = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; } aumos_tasks::TaskError::RepeatedItem { number: a0, id: a1 } => { let _: &u64 = a0; let _: &std::string::String = a1; } aumos_tasks::TaskError::BadItem { 0: a0 } => { let _: &std::string::String = a0; } aumos_tasks::TaskError::KeyReused { 0: a0 } => { let _: &std::string::String = a0; } aumos_tasks::TaskError::TooManyTasks { 0: a0 } => { let _: &usize = a0; } aumos_tasks::TaskError::NotFound { 0: a0 } => { let _: &std::string::String = a0; } aumos_tasks::TaskError::PackageChanged {  } => { } aumos_tasks::TaskError::NewerFormat { path: a0, found: a1 } => { let _: &std::string::String = a0; let _: &i64 = a1; } aumos_tasks::TaskError::Recipe { 0: a0 } => { let _: &aumos_recipe_runner::Error = a0; } aumos_tasks::TaskError::Folder { 0: a0 } => { let _: &aumos_validator::FolderError = a0; } aumos_tasks::TaskError::Database { 0: a0 } => { let _: &rusqlite::Error = a0; } aumos_tasks::TaskError::Encoding { 0: a0 } => { let _: &serde_json::Error = a0; } aumos_tasks::TaskError::Io { 0: a0 } => { let _: &std::io::Error = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::TaskError) -> &'static str { aumos_tasks::TaskError::code(a0) } };
const _: () = { fn f() where aumos_tasks::TaskError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<aumos_recipe_runner::Error> + std::convert::From<aumos_validator::FolderError> + std::convert::From<rusqlite::Error> + std::convert::From<serde_json::Error> + std::convert::From<std::io::Error> {} };

use aumos_tasks::Started as _;
const _: () = { fn f(v: &aumos_tasks::Started) { match v { aumos_tasks::Started { status: a0, cached: a1 } => { let _: &aumos_tasks::Status = a0; let _: &bool = a1; } } } };
const _: () = { fn f() where aumos_tasks::Started: std::marker::Send + std::marker::Sync {} };

use aumos_tasks::Tasks as _;
const _: () = { fn f(v: &aumos_tasks::Tasks) { match v { aumos_tasks::Tasks { .. } => { } } } };
const _: () = { fn f(a0: &std::path::Path, a1: aumos_tasks::Context) -> std::result::Result<aumos_tasks::Tasks, aumos_tasks::TaskError> { aumos_tasks::Tasks::open(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks) -> std::result::Result<(), aumos_tasks::TaskError> { aumos_tasks::Tasks::resume(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks, a1: aumos_tasks::Spec, a2: impl std::iter::Iterator<Item = std::result::Result<aumos_tasks::Item, aumos_tasks::TaskError>>, a3: std::option::Option<&str>) -> std::result::Result<aumos_tasks::Started, aumos_tasks::TaskError> { aumos_tasks::Tasks::start(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks, a1: &str, a2: std::time::Duration) -> std::result::Result<aumos_tasks::Status, aumos_tasks::TaskError> { aumos_tasks::Tasks::wait(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks, a1: &str) -> bool { aumos_tasks::Tasks::is_working_on(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks, a1: &str, a2: u64) -> std::result::Result<std::vec::Vec<aumos_tasks::ItemFailure>, aumos_tasks::TaskError> { aumos_tasks::Tasks::failures(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks, a1: &str, a2: u64, a3: u64) -> std::result::Result<(aumos_tasks::Status, aumos_tasks::ItemLists,), aumos_tasks::TaskError> { aumos_tasks::Tasks::inspect(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks, a1: &str) -> std::result::Result<aumos_tasks::Status, aumos_tasks::TaskError> { aumos_tasks::Tasks::cancel(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks) -> () { aumos_tasks::Tasks::pause(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_tasks::Tasks) -> () { aumos_tasks::Tasks::await_pause(a0) } };
const _: () = { fn f() where aumos_tasks::Tasks: std::marker::Send + std::marker::Sync {} };

use aumos_tasks::unfinished as _;
const _: () = { fn f(a0: &std::path::Path) -> std::result::Result<std::vec::Vec<std::string::String>, aumos_tasks::TaskError> { aumos_tasks::unfinished(a0) } };

use aumos_tasks::Item as _;
const _: () = { fn f(v: &aumos_tasks::Item) { match v { aumos_tasks::Item { id: a0, input: a1, as_of: a2, parameters: a3, readings: a4 } => { let _: &std::string::String = a0; let _: &std::option::Option<std::boxed::Box<serde_json::value::RawValue>> = a1; let _: &std::option::Option<std::string::String> = a2; let _: &std::option::Option<std::boxed::Box<serde_json::value::RawValue>> = a3; let _: &std::option::Option<std::boxed::Box<serde_json::value::RawValue>> = a4; } } } };
const _: () = { fn f() where aumos_tasks::Item: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_tasks::MOST_ITEMS as _;
const _: () = { fn f() { let _: &u64 = &aumos_tasks::MOST_ITEMS; } };

use aumos_tasks::Readings as _;
const _: () = { fn f(v: aumos_tasks::Readings) -> std::boxed::Box<dyn std::ops::Fn(&str, jiff::Timestamp) -> std::result::Result<std::vec::Vec<serde_json::Value>, std::string::String> + std::marker::Send + std::marker::Sync> { v } };

use aumos_tasks::Spec as _;
const _: () = { fn f(v: &aumos_tasks::Spec) { match v { aumos_tasks::Spec { recipe_id: a0, as_of: a1, parameters: a2, output_path: a3 } => { let _: &std::string::String = a0; let _: &jiff::Timestamp = a1; let _: &std::boxed::Box<serde_json::value::RawValue> = a2; let _: &aumos_validator::FolderPath = a3; } } } };
const _: () = { fn f() where aumos_tasks::Spec: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_tasks::Counts as _;
const _: () = { fn f(v: &aumos_tasks::Counts) { match v { aumos_tasks::Counts { total: a0, pending: a1, done: a2, failed: a3 } => { let _: &u64 = a0; let _: &u64 = a1; let _: &u64 = a2; let _: &u64 = a3; } } } };
const _: () = { fn f() where aumos_tasks::Counts: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_tasks::ItemFailure as _;
const _: () = { fn f(v: &aumos_tasks::ItemFailure) { match v { aumos_tasks::ItemFailure { item_id: a0, kind: a1, failure: a2 } => { let _: &std::string::String = a0; let _: &&'static str = a1; let _: &aumos_recipe_runner::Failure = a2; } } } };
const _: () = { fn f() where aumos_tasks::ItemFailure: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize {} };

use aumos_tasks::ItemLists as _;
const _: () = { fn f(v: &aumos_tasks::ItemLists) { match v { aumos_tasks::ItemLists { pending_items: a0, outputs: a1, failures: a2 } => { let _: &std::vec::Vec<std::string::String> = a0; let _: &std::vec::Vec<aumos_tasks::Output> = a1; let _: &std::vec::Vec<aumos_tasks::ItemFailure> = a2; } } } };
const _: () = { fn f() where aumos_tasks::ItemLists: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + serde::Serialize {} };

use aumos_tasks::Output as _;
const _: () = { fn f(v: &aumos_tasks::Output) { match v { aumos_tasks::Output { item_id: a0, path: a1 } => { let _: &std::string::String = a0; let _: &aumos_validator::FolderPath = a1; } } } };
const _: () = { fn f() where aumos_tasks::Output: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize {} };

use aumos_tasks::State as _;
const _: () = { fn f(v: &aumos_tasks::State) { match v { aumos_tasks::State::Running {  } => { } aumos_tasks::State::Completed {  } => { } aumos_tasks::State::Partial {  } => { } aumos_tasks::State::Failed {  } => { } aumos_tasks::State::Cancelled {  } => { } } } };
const _: () = { fn f() where aumos_tasks::State: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize + serde::de::DeserializeOwned + std::fmt::Display {} };

use aumos_tasks::Status as _;
const _: () = { fn f(v: &aumos_tasks::Status) { match v { aumos_tasks::Status { task_run_id: a0, recipe_id: a1, as_of: a2, output_path: a3, state: a4, counts: a5, from_cache: a6, runner: a7, error: a8 } => { let _: &std::string::String = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; let _: &aumos_validator::FolderPath = a3; let _: &aumos_tasks::State = a4; let _: &aumos_tasks::Counts = a5; let _: &u64 = a6; let _: &std::option::Option<aumos_recipe_runner::ModeRecord> = a7; let _: &std::option::Option<std::string::String> = a8; } } } };
const _: () = { fn f() where aumos_tasks::Status: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + serde::Serialize + serde::de::DeserializeOwned {} };

use aumos_tasks::Context as _;
const _: () = { fn f(v: &aumos_tasks::Context) { match v { aumos_tasks::Context { runner: a0, folder: a1, scope: a2, package_digest: a3, readings: a4 } => { let _: &std::sync::Arc<aumos_recipe_runner::Runner> = a0; let _: &std::sync::Arc<aumos_validator::Folder> = a1; let _: &std::string::String = a2; let _: &std::string::String = a3; let _: &aumos_tasks::Readings = a4; } } } };
const _: () = { fn f() where aumos_tasks::Context: std::marker::Send + std::marker::Sync {} };

use aumos_validator::Checkers as _;
const _: () = { fn f(v: &aumos_validator::Checkers) { match v { aumos_validator::Checkers { .. } => { } } } };
const _: () = { fn f(a0: std::sync::Arc<aumos_recipe_runner::Runner>, a1: std::string::String) -> aumos_validator::Checkers { aumos_validator::Checkers::new(a0, a1) } };
const _: () = { fn f() where aumos_validator::Checkers: std::marker::Send + std::marker::Sync + aumos_validator::Judge {} };

use aumos_validator::FolderError as _;
const _: () = { fn f(v: &aumos_validator::FolderError) { match v { aumos_validator::FolderError::InvalidPath { spelled: a0, problem: a1 } => { let _: &std::string::String = a0; let _: &&'static str = a1; } aumos_validator::FolderError::NotFound { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::NotAFile { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::NotADirectory { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::NotText { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::Exists { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::NotEmpty { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::IntoItself { from: a0, to: a1 } => { let _: &aumos_validator::FolderPath = a0; let _: &aumos_validator::FolderPath = a1; } aumos_validator::FolderError::Overlap { 0: a0, 1: a1 } => { let _: &aumos_validator::FolderPath = a0; let _: &aumos_validator::FolderPath = a1; } aumos_validator::FolderError::Conflict { path: a0, found: a1 } => { let _: &aumos_validator::FolderPath = a0; let _: &std::option::Option<std::string::String> = a1; } aumos_validator::FolderError::Refused { path: a0, recipe: a1, printed: a2 } => { let _: &aumos_validator::FolderPath = a0; let _: &std::string::String = a1; let _: &std::string::String = a2; } aumos_validator::FolderError::FileTooLarge { 0: a0 } => { let _: &aumos_validator::FolderPath = a0; } aumos_validator::FolderError::BatchTooLarge { 0: a0 } => { let _: &usize = a0; } aumos_validator::FolderError::Full { limit: a0 } => { let _: &u64 = a0; } aumos_validator::FolderError::BadGlob { recipe: a0, cause: a1 } => { let _: &std::string::String = a0; let _: &std::boxed::Box<globset::Error> = a1; } aumos_validator::FolderError::NewerFormat {  } => { } aumos_validator::FolderError::Unfinished { 0: a0 } => { let _: &std::io::Error = a0; } aumos_validator::FolderError::Io { 0: a0 } => { let _: &std::io::Error = a0; } } } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::FolderError) -> &'static str { aumos_validator::FolderError::code(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::FolderError) -> bool { aumos_validator::FolderError::is_host_failure(a0) } };
const _: () = { fn f() where aumos_validator::FolderError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display + std::convert::From<std::io::Error> {} };

use aumos_validator::Expected as _;
const _: () = { fn f(v: &aumos_validator::Expected) { match v { aumos_validator::Expected::Anything {  } => { } aumos_validator::Expected::Nothing {  } => { } aumos_validator::Expected::Hash { 0: a0 } => { let _: &std::string::String = a0; } } } };
const _: () = { fn f() where aumos_validator::Expected: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_validator::FOLDER_LIMIT as _;
const _: () = { fn f() { let _: &u64 = &aumos_validator::FOLDER_LIMIT; } };

use aumos_validator::Folder as _;
const _: () = { fn f(v: &aumos_validator::Folder) { match v { aumos_validator::Folder { .. } => { } } } };
const _: () = { fn f(a0: &std::path::Path, a1: &std::path::Path, a2: std::option::Option<u64>) -> std::result::Result<aumos_validator::Folder, aumos_validator::FolderError> { aumos_validator::Folder::open(a0, a1, a2) } };
const _: () = { fn f(a0: aumos_validator::Folder, a1: &[(std::string::String, std::vec::Vec<std::string::String>,)], a2: &std::sync::Arc<dyn aumos_validator::Judge>) -> std::result::Result<aumos_validator::Folder, aumos_validator::FolderError> { aumos_validator::Folder::guarded_by(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder) -> &'s aumos_validator::Gate { aumos_validator::Folder::gate(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath) -> std::result::Result<aumos_validator::FolderPath, aumos_validator::FolderError> { aumos_validator::Folder::identity(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath) -> std::result::Result<std::string::String, aumos_validator::FolderError> { aumos_validator::Folder::read(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath, a2: &str) -> bool { aumos_validator::Folder::holds(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath, a2: bool, a3: &str, a4: usize) -> std::result::Result<(std::vec::Vec<aumos_validator::Entry>, usize,), aumos_validator::FolderError> { aumos_validator::Folder::list(a0, a1, a2, a3, a4) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: std::vec::Vec<(aumos_validator::FolderPath, std::string::String, aumos_validator::Expected,)>) -> std::result::Result<(), aumos_validator::FolderError> { aumos_validator::Folder::write(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &[&aumos_validator::Judged]) -> std::result::Result<(), aumos_validator::FolderError> { aumos_validator::Folder::land(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath) -> std::result::Result<(), aumos_validator::FolderError> { aumos_validator::Folder::make_directory(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath, a2: &aumos_validator::FolderPath, a3: &aumos_validator::Expected) -> std::result::Result<(), aumos_validator::FolderError> { aumos_validator::Folder::rename(a0, a1, a2, a3) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Folder, a1: &aumos_validator::FolderPath, a2: bool, a3: &aumos_validator::Expected) -> std::result::Result<(), aumos_validator::FolderError> { aumos_validator::Folder::remove(a0, a1, a2, a3) } };
const _: () = { fn f() where aumos_validator::Folder: std::marker::Send + std::marker::Sync {} };

use aumos_validator::MOST_IN_A_BATCH as _;
const _: () = { fn f() { let _: &usize = &aumos_validator::MOST_IN_A_BATCH; } };

use aumos_validator::hash as _;
const _: () = { fn f(a0: impl std::convert::AsRef<[u8]>) -> std::string::String { aumos_validator::hash(a0) } };

use aumos_validator::Case as _;
const _: () = { fn f<'a>(v: &aumos_validator::Case<'a>) { match v { aumos_validator::Case { recipe: a0, path: a1, content: a2, pace: a3 } => { let _: &&'a str = a0; let _: &&'a aumos_validator::FolderPath = a1; let _: &&'a str = a2; let _: &aumos_validator::Pace = a3; } } } };
const _: () = { fn f() where aumos_validator::Case<'static>: std::marker::Send + std::marker::Sync {} };

use aumos_validator::FILE_LIMIT as _;
const _: () = { fn f() { let _: &usize = &aumos_validator::FILE_LIMIT; } };

use aumos_validator::Gate as _;
const _: () = { fn f(v: &aumos_validator::Gate) { match v { aumos_validator::Gate { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Gate, a1: &aumos_validator::FolderPath) -> std::vec::Vec<&'s str> { aumos_validator::Gate::recipes_for(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Gate, a1: aumos_validator::FolderPath, a2: std::string::String, a3: aumos_validator::Pace) -> std::result::Result<aumos_validator::Judged, aumos_validator::FolderError> { aumos_validator::Gate::admit(a0, a1, a2, a3) } };
const _: () = { fn f() where aumos_validator::Gate: std::marker::Send + std::marker::Sync + std::default::Default {} };

use aumos_validator::Judge as _;
const _: () = { #[derive(Debug)] struct S; impl aumos_validator::Judge for S { fn judge(self: &Self, _: &aumos_validator::Case<'_>) -> std::result::Result<(), std::string::String> { unreachable!() } } fn f(_: &dyn aumos_validator::Judge) {} };

use aumos_validator::Judged as _;
const _: () = { fn f(v: &aumos_validator::Judged) { match v { aumos_validator::Judged { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Judged) -> &'s aumos_validator::FolderPath { aumos_validator::Judged::path(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::Judged) -> &'s str { aumos_validator::Judged::content(a0) } };
const _: () = { fn f() where aumos_validator::Judged: std::marker::Send + std::marker::Sync + std::fmt::Debug {} };

use aumos_validator::Pace as _;
const _: () = { fn f(v: &aumos_validator::Pace) { match v { aumos_validator::Pace::Single {  } => { } aumos_validator::Pace::Batch {  } => { } } } };
const _: () = { fn f(a0: usize) -> aumos_validator::Pace { aumos_validator::Pace::for_count(a0) } };
const _: () = { fn f() where aumos_validator::Pace: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq {} };

use aumos_validator::FolderPath as _;
const _: () = { fn f(v: &aumos_validator::FolderPath) { match v { aumos_validator::FolderPath { .. } => { } } } };
const _: () = { fn f(a0: &str) -> std::result::Result<aumos_validator::FolderPath, aumos_validator::FolderError> { aumos_validator::FolderPath::parse(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::FolderPath, a1: &str) -> std::result::Result<aumos_validator::FolderPath, aumos_validator::FolderError> { aumos_validator::FolderPath::child(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_validator::FolderPath) -> &'s str { aumos_validator::FolderPath::as_str(a0) } };
const _: () = { fn f() where aumos_validator::FolderPath: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::default::Default + std::cmp::PartialEq + std::cmp::Eq + std::cmp::PartialOrd + std::cmp::Ord + std::hash::Hash + serde::Serialize + serde::de::DeserializeOwned + std::convert::TryFrom<std::string::String> + std::convert::AsRef<std::path::Path> + std::fmt::Display {} };

use aumos_validator::Entry as _;
const _: () = { fn f(v: &aumos_validator::Entry) { match v { aumos_validator::Entry { path: a0, kind: a1, size: a2, hash: a3 } => { let _: &aumos_validator::FolderPath = a0; let _: &aumos_validator::Kind = a1; let _: &u64 = a2; let _: &std::option::Option<std::string::String> = a3; } } } };
const _: () = { fn f() where aumos_validator::Entry: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_validator::Kind as _;
const _: () = { fn f(v: &aumos_validator::Kind) { match v { aumos_validator::Kind::File {  } => { } aumos_validator::Kind::Directory {  } => { } aumos_validator::Kind::Other {  } => { } } } };
const _: () = { fn f() where aumos_validator::Kind: std::marker::Send + std::marker::Sync + std::clone::Clone + std::marker::Copy + std::fmt::Debug + std::cmp::PartialEq + std::cmp::Eq + serde::Serialize {} };

use aumos_vault::MASKED as _;
const _: () = { fn f() { let _: &&str = &aumos_vault::MASKED; } };

use aumos_vault::Mask as _;
const _: () = { fn f(v: &aumos_vault::Mask) { match v { aumos_vault::Mask { .. } => { } } } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Mask, a1: impl std::iter::IntoIterator<Item = impl std::convert::AsRef<str>>) -> aumos_vault::Mask { aumos_vault::Mask::with(a0, a1) } };
const _: () = { fn f<'s, 'a>(a0: &'s aumos_vault::Mask, a1: &'a [u8]) -> std::borrow::Cow<'a, [u8]> { aumos_vault::Mask::bytes(a0, a1) } };
const _: () = { fn f<'s, 'a>(a0: &'s aumos_vault::Mask, a1: &'a str) -> std::borrow::Cow<'a, str> { aumos_vault::Mask::text(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Mask, a1: &mut serde_json::Value) -> () { aumos_vault::Mask::json(a0, a1) } };
const _: () = { fn f() where aumos_vault::Mask: std::marker::Send + std::marker::Sync + std::clone::Clone + std::default::Default + std::fmt::Debug {} };

use aumos_vault::SHORTEST_MASKED as _;
const _: () = { fn f() { let _: &usize = &aumos_vault::SHORTEST_MASKED; } };

use aumos_vault::ExposeSecret as _;

use aumos_vault::SecretString as _;

use aumos_vault::Vault as _;
const _: () = { fn f(v: &aumos_vault::Vault) { match v { aumos_vault::Vault { .. } => { } } } };
const _: () = { fn f(a0: impl std::convert::Into<std::path::PathBuf>) -> aumos_vault::Vault { aumos_vault::Vault::open(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Vault, a1: &str, a2: &secrecy::SecretString) -> std::result::Result<(), aumos_vault::VaultError> { aumos_vault::Vault::set(a0, a1, a2) } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Vault, a1: &str) -> std::result::Result<std::option::Option<secrecy::SecretString>, aumos_vault::VaultError> { aumos_vault::Vault::get(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Vault) -> std::result::Result<std::vec::Vec<std::string::String>, aumos_vault::VaultError> { aumos_vault::Vault::keys(a0) } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Vault, a1: &str) -> std::result::Result<usize, aumos_vault::VaultError> { aumos_vault::Vault::remove_prefix(a0, a1) } };
const _: () = { fn f<'s>(a0: &'s aumos_vault::Vault) -> std::result::Result<aumos_vault::Mask, aumos_vault::VaultError> { aumos_vault::Vault::mask(a0) } };
const _: () = { fn f() where aumos_vault::Vault: std::marker::Send + std::marker::Sync + std::clone::Clone + std::fmt::Debug {} };

use aumos_vault::VaultError as _;
const _: () = { fn f(v: &aumos_vault::VaultError) { match v { aumos_vault::VaultError::BadKey { 0: a0 } => { let _: &std::string::String = a0; } aumos_vault::VaultError::BadValue { 0: a0 } => { let _: &std::string::String = a0; } aumos_vault::VaultError::Io { action: a0, path: a1, source: a2 } => { let _: &&'static str = a0; let _: &std::path::PathBuf = a1; let _: &std::io::Error = a2; } aumos_vault::VaultError::Newer { path: a0, found: a1 } => { let _: &std::path::PathBuf = a0; let _: &std::string::String = a1; } aumos_vault::VaultError::Damaged { 0: a0 } => { let _: &std::path::PathBuf = a0; } } } };
const _: () = { fn f() where aumos_vault::VaultError: std::marker::Send + std::marker::Sync + std::fmt::Debug + std::error::Error + std::fmt::Display {} };

use aumos_vault::write_private as _;
const _: () = { fn f(a0: &std::path::Path, a1: &[u8]) -> std::io::Result<()> { aumos_vault::write_private(a0, a1) } };
