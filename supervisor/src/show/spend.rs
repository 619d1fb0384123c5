//! What runs have spent on their models.

use aumos_fund::{MonthSpend, Spend};
use aumos_home::controls::Budget;
use aumos_home::spend::ThisMonth;
use aumos_run::Usage;

use super::figures::UNKNOWN;
use super::table;

/// What `spend` prints.
pub fn months(months: &[MonthSpend], total: &Spend, prices_of: &str) -> String {
    if months.is_empty() {
        return "No run has asked a model.".into();
    }
    let row = |month: &str, instance: &str, runs: u64, spend: &Spend| {
        let [input, cached, output] =
            [spend.input_tokens, spend.cached_input_tokens, spend.output_tokens].map(|count| count.to_string());
        [month.into(), instance.into(), runs.to_string(), input, cached, output, cost(spend)]
    };
    let rows = months.iter().map(|one| row(&one.month, &one.instance, one.runs, &one.spend));
    let total = row("total", "", months.iter().map(|one| one.runs).sum(), total);
    let lines =
        table(["MONTH", "INSTANCE", "RUNS", "INPUT", "OF IT CACHED", "OUTPUT", "ESTIMATE"], rows.chain([total]));
    format!("{lines}\nEstimates are at list prices (built in as of {prices_of}). A subscription is not billed by them.")
}

/// One cell, in the unit of the month's budget if there is one.
pub fn this_month(ThisMonth { spend, month_budget, .. }: &ThisMonth) -> String {
    match month_budget {
        Some(budget @ Budget::Tokens(_)) => format!("{} of {budget}", spend.tokens()),
        Some(budget) => format!("about {} of {budget}", cost(spend)),
        None if spend.tokens() == 0 => UNKNOWN.into(),
        None if spend.unpriced_tokens > 0 => format!("{} tokens", spend.tokens()),
        None => format!("about {}", cost(spend)),
    }
}

pub fn tokens(usage: &Usage) -> String {
    format!("{} in, {} out", usage.input_tokens, usage.output_tokens)
}

pub fn estimate(usage: &Usage) -> String {
    match usage.cost_usd {
        Some(cost) => format!("{}, an estimate at list price", dollars(cost)),
        None => "unknown, as the model has no price".into(),
    }
}

fn cost(spend: &Spend) -> String {
    let priced = dollars(spend.cost_usd.try_into().unwrap_or_default());
    match spend.unpriced_tokens {
        0 => priced,
        unpriced => format!("{priced}, and {unpriced} tokens with no price"),
    }
}

/// Cents, or more digits where those would show nothing.
fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.1 { format!("{amount:.4} USD") } else { format!("{amount:.2} USD") }
}
