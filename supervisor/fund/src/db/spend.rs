//! The `spend` table. Its sums are SQLite's `total`, which no count that an agent claims can overflow.

use jiff::Timestamp;
use rusqlite::{Row, params};
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

use super::sql::{At, Db};
use crate::model::{Instance, MonthSpend, Result, Spend};

const NANO_DIGITS: u32 = 9;
const TOTALS: &str = "total(input), total(cached_input), total(output), total(nano_usd), total(unpriced)";

impl Db<'_> {
    pub fn add_spend(&self, instance: &Instance, run_id: &str, model: &str, spend: &Spend) -> Result<()> {
        let upsert = "INSERT INTO spend (instance, month, run, model, name, at, input, cached_input, output, nano_usd, \
                      unpriced) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11) ON CONFLICT DO UPDATE SET at = ?6, \
                      input = input + ?7, cached_input = cached_input + ?8, output = output + ?9, \
                      nano_usd = nano_usd + ?10, unpriced = unpriced + ?11";
        let nano_usd =
            spend.cost_usd.saturating_mul(10_u64.pow(NANO_DIGITS).into()).ceil().to_u64().unwrap_or(u64::MAX);
        let [input, cached_input, output, nano_usd, unpriced] =
            [spend.input_tokens, spend.cached_input_tokens, spend.output_tokens, nano_usd, spend.unpriced_tokens]
                .map(|count| i64::try_from(count).unwrap_or(i64::MAX));

        let (id, name, month, at) = (&instance.id, &instance.name, month_of(self.now), At(self.now));
        let row = params![id, month, run_id, model, name, at, input, cached_input, output, nano_usd, unpriced];
        self.execute(upsert, row).map(drop)
    }

    pub fn spend_this_month(&self, instance_id: &str) -> Result<Spend> {
        let select = format!("SELECT {TOTALS} FROM spend WHERE instance = ? AND month = ?");
        Ok(self.first(&select, params![instance_id, month_of(self.now)], totals)?.unwrap_or_default())
    }

    pub fn spend_of_run(&self, instance_id: &str, run_id: &str) -> Result<Vec<(String, Spend)>> {
        let select = format!("SELECT {TOTALS}, model FROM spend WHERE instance = ? AND run = ? GROUP BY model");
        self.all(&select, params![instance_id, run_id], |row| Ok((row.get("model")?, totals(row)?)))
    }

    pub fn spend_by_month(&self, since: Timestamp) -> Result<Vec<MonthSpend>> {
        let select = format!(
            "SELECT {TOTALS}, month, name, instance, count(DISTINCT run) AS runs FROM spend WHERE at >= ? \
             GROUP BY month, instance ORDER BY month, name"
        );
        self.all(&select, [At(since)], |row| {
            Ok(MonthSpend {
                month: row.get("month")?,
                instance: row.get("name")?,
                instance_id: row.get("instance")?,
                runs: row.get::<_, i64>("runs")?.unsigned_abs(),
                spend: totals(row)?,
            })
        })
    }
}

fn month_of(instant: Timestamp) -> String {
    aumos_amp::time::format(instant).chars().take("2026-09".len()).collect()
}

fn totals(row: &Row) -> rusqlite::Result<Spend> {
    let total = |column: usize| row.get::<_, f64>(column).map(|total| total as u64);
    Ok(Spend {
        input_tokens: total(0)?,
        cached_input_tokens: total(1)?,
        output_tokens: total(2)?,
        cost_usd: Decimal::from_i128_with_scale(total(3)?.into(), NANO_DIGITS).normalize(),
        unpriced_tokens: total(4)?,
    })
}

#[cfg(test)]
mod tests {
    use aumos_amp::Tokens;
    use serde_json::json;

    use crate::{DEFAULT_PORTFOLIO, Fund, Instance, PackageRef, Spend};

    #[test]
    fn the_counts_that_release_0_1_0_journalled_are_in_the_totals() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("fund.db");
        let released = rusqlite::Connection::open(&path).unwrap();
        released.execute_batch(include_str!("steps/tables.sql")).unwrap();

        let tokens = json!({"inputTokens": 100, "cachedInputTokens": 60, "outputTokens": 10});
        let mut priced = tokens.clone();
        priced["costUsd"] = json!(0.25);
        for (seq, usage) in [(1, priced), (2, tokens), (3, json!(null))] {
            let body = json!({"run": {"instance": "growth"}, "record": {"usage": usage}});
            let entry = json!({"at": "2026-09-30T23:59:59.000Z", "body": body}).to_string();
            released.execute("INSERT INTO journal VALUES (?, ?, '')", rusqlite::params![seq, entry]).unwrap();
            released.execute("INSERT INTO runs VALUES ('run_' || ?1, 'inst_1', NULL, ?1, '', NULL)", [seq]).unwrap();
        }
        released.execute_batch(include_str!("steps/spend.sql")).unwrap();

        let select =
            "SELECT group_concat(concat_ws(' ', name, month, at, input, output, nano_usd, unpriced)) FROM spend";
        let rows: String = released.query_row(select, [], |row| row.get(0)).unwrap();
        let when = "growth 2026-09 1790812799000";
        assert_eq!(rows, format!("{when} 100 10 250000000 0,{when} 100 10 0 110"));
    }

    #[test]
    fn a_run_is_charged_to_the_month_of_each_answer_and_no_count_overflows() {
        let folder = tempfile::tempdir().unwrap();
        let at = |time: &'static str| {
            Fund::open(folder.path().join("fund.db")).unwrap().with_clock(|| time.parse().unwrap())
        };
        let package = PackageRef { id: "p".into(), version: "1.0.0".into(), digest: String::new(), origin: json!({}) };
        let instance = Instance::new("growth", package, "m", DEFAULT_PORTFOLIO, "claude");
        let charge = |fund: &Fund, output| {
            let mut tokens = Tokens::default();
            tokens.output = output;
            fund.add_spend(&instance, "run_1", "model", &Spend::of(tokens, Some(output.into()))).unwrap();
            fund.spend_this_month(&instance.id).unwrap().tokens()
        };

        assert_eq!(charge(&at("2099-09-30T23:59:59Z"), 5), 5);
        let october = at("2099-10-01T00:00:00Z");
        assert_eq!([7, 1].map(|output| charge(&october, output)), [7, 8]);
        assert_eq!([u64::MAX; 3].map(|output| charge(&october, output))[2], u64::MAX);
        assert_eq!(october.spend_by_month(None).unwrap().len(), 2);
    }
}
