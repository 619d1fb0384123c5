//! Portfolios side by side, and one portfolio day by day.

use aumos_amp::text;
use aumos_fund::{Day, Performance};
use aumos_run::{Compared, Comparison};
use rust_decimal::Decimal;

use super::figures::{self, UNKNOWN, percent, signed_percent};
use super::table;

/// The report has the same table.
pub const HEADER: [&str; 13] = [
    "Portfolio",
    "Managers",
    "Since",
    "Value",
    "Return",
    "Left alone",
    "Benchmark",
    "Drawdown",
    "Turnover",
    "Judged",
    "Overruled",
    "Refused",
    "Model cost",
];

pub fn comparison(comparison: &Comparison) -> String {
    if comparison.portfolios.is_empty() {
        return "There is no portfolio to compare; see `aumos-supervisor portfolio import --help`.".into();
    }
    let header = HEADER.map(str::to_uppercase);
    let notes: String = comparison.notes.iter().map(|note| format!("\n{}", text::line(note))).collect();
    table(header.each_ref().map(String::as_str), comparison.portfolios.iter().map(cells)) + &notes
}

pub fn cells(row: &Compared) -> [String; 13] {
    let Performance { portfolio, since, value, .. } = &row.performance;
    [
        portfolio.id.clone(),
        if row.managers.is_empty() { UNKNOWN.into() } else { row.managers.join(", ") },
        figures::day(*since),
        value.map_or(UNKNOWN.into(), |value| format!("{} {}", figures::number(value), portfolio.base_currency)),
        signed_percent(row.performance.r#return),
        signed_percent(row.performance.left_alone),
        signed_percent(row.performance.benchmark),
        percent(row.performance.worst_drawdown),
        percent(Some(row.performance.turnover)),
        row.judgements.to_string(),
        row.overrulings.to_string(),
        row.refused_connections.to_string(),
        row.model_cost_usd.map_or(UNKNOWN.into(), |cost| format!("{cost:.2} USD")),
    ]
}

pub fn history(performance: &Performance) -> String {
    let row = |day: &Day| {
        [
            day.date.to_string(),
            day.value.map_or(UNKNOWN.into(), figures::number),
            if day.deposited.is_zero() { String::new() } else { figures::number(day.deposited) },
            signed_percent(day.r#return),
            signed_percent(day.left_alone),
            day.unpriced.join(", "),
        ]
    };
    let value = format!("VALUE IN {}", performance.portfolio.base_currency);
    table(["DATE", &value, "DEPOSITED", "RETURN", "LEFT ALONE", "UNPRICED"], performance.days.iter().map(row))
}

pub fn history_csv(Performance { portfolio, days, .. }: &Performance) -> String {
    let fraction = |fraction: Option<f64>| fraction.map(|fraction| format!("{fraction:.8}")).unwrap_or_default();
    let row = |day: &Day| {
        let cells = [
            csv_text(&portfolio.id),
            day.date.to_string(),
            csv_text(&portfolio.base_currency),
            day.value.as_ref().map(Decimal::to_string).unwrap_or_default(),
            day.deposited.to_string(),
            fraction(day.r#return),
            fraction(day.left_alone),
            csv_text(&day.unpriced.join(" ")),
        ];
        cells.join(",") + "\n"
    };
    String::from("portfolio,date,currency,value,deposited,return,left_alone,unpriced\n")
        + &String::from_iter(days.iter().map(row))
}

/// A spreadsheet reads a cell that starts with anything but a letter as a formula, a number or a date, even in quotes.
fn csv_text(cell: &str) -> String {
    let guard = if cell.starts_with(|first: char| !first.is_alphabetic()) { "'" } else { "" };
    let cell = format!("{guard}{}", text::line(cell));
    if cell.contains([',', ';', '"']) { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
}

#[cfg(test)]
mod tests {
    #[test]
    fn text_stays_text_in_a_spreadsheet() {
        let cells = ["mine", "", "=1+1", "-2", "@SUM(A1)", "007", "\t=x", "a,\"b\";=c"].map(super::csv_text);
        assert_eq!(cells, ["mine", "", "'=1+1", "'-2", "'@SUM(A1)", "'007", "'\\t=x", "\"a,\"\"b\"\";=c\""]);
    }
}
