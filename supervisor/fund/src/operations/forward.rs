//! The forward record: each judgement, scored by what the book that it chose went on to do.
//!
//! A judgement leaves the book at some weights, and a WAIT or a WATCH leaves it at those that it had. Its score is the
//! return of those weights, held untouched from its asOf to the horizon, in the base currency, with splits and dividends.

use std::collections::{BTreeMap, HashMap};

use aumos_amp::{Action, Asset, AssetClass, time};
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde::Serialize;

use super::mark::Valuer;
use super::market::Market;
use crate::db::Fund;
use crate::model::amounts::{float, share, weight};
use crate::model::{Allocation, DAY, Holding, Judgement, Known, Ledger, Listing, PackageRef, Result};

/// The judgements of one version of one package.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Track {
    /// The version that made them.
    pub package: PackageRef,
    /// The mean score, over the judgements that `scored` counts.
    pub mean_score: Option<f64>,
    /// Their mean edge.
    pub mean_edge: Option<f64>,
    /// How many judgements have passed their horizon, and could be scored.
    pub scored: usize,
    /// Oldest first.
    pub judgements: Vec<Scored>,
}

/// One judgement, and what followed it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scored {
    /// The judgement's id.
    pub decision_id: String,
    /// The run that sealed it.
    pub run_id: String,
    /// The name of the instance that made it.
    pub instance: String,
    /// When its period starts.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// What the manager asked for.
    pub proposed_action: Action,
    /// What the Kernel ruled.
    pub action: Action,
    /// The asset that it was about.
    pub subject: Option<Asset>,
    /// The manager's own words.
    pub conclusion: String,
    /// It was sealed more than a day after its asOf, so the manager may have known what followed.
    pub backdated: bool,
    /// The horizon has not passed, and the returns are those so far.
    pub open: bool,
    /// The return of the book as ruled.
    pub score: Option<f64>,
    /// `score`, less the return of the book left alone.
    pub edge: Option<f64>,
    /// The return of the subject, which for a WAIT or a WATCH is what was passed up.
    pub subject_return: Option<f64>,
    /// Why there is no score.
    pub unscored: Option<String>,
}

impl Fund {
    /// Scores every judgement, replays and trials aside, over `horizon_days`.
    pub fn forward_record(&self, horizon_days: u16) -> Result<Vec<Track>> {
        let now = self.now();
        let decisions = self.read(|db| db.decisions())?;
        let portfolios = self.portfolios()?;
        let since = decisions.first().map_or(now, |(_, as_of)| *as_of);
        let markets: HashMap<&str, Market> = portfolios
            .iter()
            .map(|portfolio| (&*portfolio.id, self.market(&portfolio.id).remembering(since, now)))
            .collect();
        let mut tracks: BTreeMap<(String, String), Track> = BTreeMap::new();
        for (seq, as_of) in decisions {
            let (judgement, _) = self.read(|db| db.entry::<Judgement>(seq))?;
            let Some(market) = markets.get(&*judgement.run.portfolio) else { continue };
            let end = as_of.checked_add(DAY * i32::from(horizon_days)).unwrap_or(Timestamp::MAX);
            let scored = score(&judgement, market, end, now)?;
            let package = judgement.run.package;
            let track = tracks.entry((package.id.clone(), package.version.clone()));
            let empty = Track { package, mean_score: None, mean_edge: None, scored: 0, judgements: Vec::new() };
            track.or_insert(empty).judgements.push(scored);
        }
        Ok(tracks.into_values().map(summed_up).collect())
    }
}

fn summed_up(track: Track) -> Track {
    let closed = track.judgements.iter().filter(|judgement| !judgement.open);
    let (scores, edges): (Vec<f64>, Vec<f64>) =
        closed.filter_map(|judgement| judgement.score.zip(judgement.edge)).unzip();
    let mean = |of: &[f64]| (!of.is_empty()).then(|| of.iter().sum::<f64>() / of.len() as f64);
    Track { mean_score: mean(&scores), mean_edge: mean(&edges), scored: scores.len(), ..track }
}

fn score(judgement: &Judgement, market: &Market, end: Timestamp, now: Timestamp) -> Result<Scored> {
    let Judgement { run, ruling, allocation, .. } = judgement;
    let proposal = judgement.proposal()?;
    let (mut returns, mut subject_return) = (Err("the book was not wholly priced at the time".into()), None);
    if let Some(Allocation { base_currency, weights }) = allocation {
        let at = |time| Valuer::new(market, base_currency, time);
        let mut period = Period { market, start: at(run.as_of), end: at(end.min(now).max(run.as_of)) };
        let left_alone = period.weighted(weights.iter().cloned())?;
        let changes =
            ruling.orders.iter().map(|order| (order.into(), order.target_weight - order.from_weight.unwrap_or(0.0)));
        let edge = period.weighted(changes)?;
        returns = left_alone.and_then(|left_alone| edge.map(|edge| (left_alone + edge, edge)));
        if let Some(subject) = &proposal.subject {
            subject_return = period.growth(&subject.into())?.ok().map(float);
        }
    }
    Ok(Scored {
        decision_id: ruling.decision_id.clone(),
        run_id: run.id.clone(),
        instance: run.instance.clone(),
        as_of: run.as_of,
        proposed_action: proposal.action,
        action: ruling.action,
        subject: proposal.subject,
        conclusion: proposal.rationale.conclusion,
        backdated: run.sealed_at.is_some_and(|sealed| sealed.duration_since(run.as_of) > DAY),
        open: end > now,
        score: returns.as_ref().ok().map(|(score, _)| float(score.round_dp(8))),
        edge: returns.as_ref().ok().map(|(_, edge)| float(edge.round_dp(8))),
        subject_return,
        unscored: returns.err(),
    })
}

struct Period<'a> {
    market: &'a Market<'a>,
    start: Valuer<'a>,
    end: Valuer<'a>,
}

impl Period<'_> {
    fn weighted(&mut self, weights: impl Iterator<Item = (Listing, f64)>) -> Result<Known<Decimal>> {
        let mut sum = Decimal::ZERO;
        for (asset, of_book) in weights {
            match self.growth(&asset)? {
                Ok(growth) => sum = sum.saturating_add(growth.saturating_mul(weight(of_book))),
                unknown => return Ok(unknown),
            }
        }
        Ok(Ok(sum))
    }

    /// The return of one unit, carried through the period by the very code that carries the book.
    fn growth(&mut self, asset: &Listing) -> Result<Known<Decimal>> {
        let mut ledger = Ledger::default();
        if asset.class == Some(AssetClass::Cash) {
            ledger.credit(&asset.symbol, Decimal::ONE);
        } else {
            // An old close would score as no change at all, so it counts as missing.
            for valuer in [&mut self.start, &mut self.end] {
                if !valuer.unit(asset)?.is_ok_and(|unit| valuer.at.duration_since(unit.dated) <= DAY * 10) {
                    return Ok(Err(format!("{asset} has no price in the ten days to {}", valuer.at.strftime("%F"))));
                }
            }
            ledger.holdings.push(Holding { asset: asset.clone(), quantity: Decimal::ONE, average_cost: None });
        }
        let before = self.start.value(&ledger)?.total();
        let carried = self.market.fund.read(|db| db.carry_forward(ledger, self.start.at, self.end.at, Vec::new()))?;
        let values = before.zip(self.end.value(&carried)?.total());
        Ok(values
            .map(|(before, after)| share(after - before, before))
            .ok_or_else(|| format!("{asset} has no exchange rate")))
    }
}
