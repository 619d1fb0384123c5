//! Portfolios side by side: what each earned, and what its managers' runs did and cost.

use std::collections::BTreeSet;

use aumos_amp::time::Timestamp;
use aumos_fund::{Fund, Listing, Performance, Run};
use aumos_home::Result;
use serde::{Deserialize, Serialize};

use crate::history::if_sound;
use crate::{ActivitySummary, Usage};

/// Under this many days, the difference between two managers is mostly chance.
const MEANINGFUL_DAYS: i64 = 180;

/// What `compare --json` prints.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    schema: u32,
    /// The asset that each portfolio's `benchmark` is the return of.
    pub benchmark: Option<String>,
    /// In the order in which they were named.
    pub portfolios: Vec<Compared>,
    /// What a reader should know before trusting the figures.
    pub notes: Vec<String>,
}

/// One portfolio's row. Its counts are of the runs on its own book: replays and hosts' books are left out.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Compared {
    /// Its value and its returns.
    #[serde(flatten)]
    pub performance: Performance,
    /// How many whole days those cover.
    pub days: i64,
    /// They are too few to mean much, not counting those since its newest price.
    pub too_short: bool,
    /// The names of the instances that are installed on it, or that ran on it in that time.
    pub managers: Vec<String>,
    /// How many judgements they sealed.
    pub judgements: usize,
    /// How many of those the Kernel ruled another action for.
    pub overrulings: usize,
    /// How often their runs tried to connect to something that they may not reach.
    pub refused_connections: u64,
    /// What their runs used of their models, at list price, if any run's price is known.
    pub model_cost_usd: Option<f64>,
    /// How many runs used a model whose price is not known.
    pub runs_without_cost: usize,
}

/// Compares the portfolios with these ids, or all where none is named.
pub fn compare(
    fund: &Fund,
    ids: &[String],
    since: Option<Timestamp>,
    benchmark: Option<&Listing>,
) -> Result<Comparison> {
    let mut portfolios = if ids.is_empty() { fund.portfolios()? } else { Vec::new() };
    for id in ids {
        let portfolio = fund.portfolio(id)?;
        if !portfolios.contains(&portfolio) {
            portfolios.push(portfolio);
        }
    }

    let (instances, mut runs) = (fund.instances()?, fund.live_runs()?);
    let mut rows = Vec::new();
    for performance in fund.performance(&portfolios, since, benchmark)? {
        let id = &performance.portfolio.id;
        let mut runs = runs.remove(id).unwrap_or_default();
        runs.retain(|run| since.is_none_or(|since| run.as_of >= since));

        let installed = instances.iter().filter(|instance| instance.portfolio == *id).map(|instance| &instance.name);
        let managers: BTreeSet<String> = installed.chain(runs.iter().map(|run| &run.instance)).cloned().collect();
        let mut row = Compared::new(performance, managers, fund.now());
        runs.iter().try_for_each(|run| row.count(fund, run))?;
        rows.push(row);
    }

    let notes = notes(&rows, benchmark.is_some());
    Ok(Comparison { schema: 1, benchmark: benchmark.map(Listing::to_string), portfolios: rows, notes })
}

impl Compared {
    fn new(performance: Performance, managers: BTreeSet<String>, now: Timestamp) -> Self {
        let days = now.duration_since(performance.since).as_hours() / 24;
        let priced_days = performance.priced_until.duration_since(performance.since).as_hours() / 24;
        Self {
            performance,
            days,
            too_short: priced_days < MEANINGFUL_DAYS,
            managers: managers.into_iter().collect(),
            judgements: 0,
            overrulings: 0,
            refused_connections: 0,
            model_cost_usd: None,
            runs_without_cost: 0,
        }
    }

    fn count(&mut self, fund: &Fund, run: &Run) -> Result {
        /// These members of the run's [`crate::Report`].
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Recorded {
            activity_summary: Option<ActivitySummary>,
            usage: Option<Usage>,
        }

        if let Some(actions) = if_sound(fund.sealed_actions(&run.id))? {
            self.judgements += 1;
            self.overrulings += usize::from(actions.ruled != actions.proposed);
        }

        let Some(Recorded { activity_summary, usage }) = if_sound(fund.part_of_record(&run.id))? else { return Ok(()) };
        self.refused_connections += activity_summary.map_or(0, |activity| activity.refused);
        match usage.map(|usage| usage.cost_usd) {
            Some(Some(cost)) => *self.model_cost_usd.get_or_insert_default() += cost,
            Some(None) => self.runs_without_cost += 1,
            None => {}
        }
        Ok(())
    }
}

fn notes(rows: &[Compared], has_benchmark: bool) -> Vec<String> {
    let mut notes = Vec::from_iter(too_short(rows));

    let starts: BTreeSet<String> = rows.iter().map(|row| row.performance.since.strftime("%F").to_string()).collect();
    if let Some(latest) = starts.last().filter(|_| starts.len() > 1) {
        notes.push(format!("They start on different days. `--since {latest}` measures all over the same ones."));
    }
    if BTreeSet::from_iter(rows.iter().map(|row| &row.performance.portfolio.base_currency)).len() > 1 {
        notes.push("Each return is in its own portfolio's currency, and those differ.".into());
    }

    let uncosted: usize = rows.iter().map(|row| row.runs_without_cost).sum();
    if uncosted > 0 {
        notes.push(format!("Model cost leaves out the runs whose model has no known price: {uncosted}."));
    }
    if !has_benchmark && !rows.is_empty() {
        notes.push("Name a benchmark with `--benchmark`, as in `--benchmark SPY`.".into());
    }

    for note in rows.iter().flat_map(|row| &row.performance.notes) {
        if !notes.contains(note) {
            notes.push(note.clone());
        }
    }
    notes
}

fn too_short(rows: &[Compared]) -> Option<String> {
    let short =
        Vec::from_iter(rows.iter().filter(|row| row.too_short).map(|row| row.performance.portfolio.id.as_str()));
    let whose = match short.len() {
        0 => return None,
        count if count == rows.len() => "This history".into(),
        _ => format!("The history of {}", short.join(", ")),
    };
    Some(format!(
        "{whose} is too short to mean much: under {MEANINGFUL_DAYS} days of prices, most of a difference is luck."
    ))
}
