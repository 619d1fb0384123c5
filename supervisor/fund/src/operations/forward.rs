//! The forward record: each judgement, scored by what the book that it chose went on to do.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::{Action, Asset, RuntimeName, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::market::Market;
use super::scoring::Period;
use crate::db::{Db, Fund};
use crate::model::{Allocation, DAY, FundError, Judgement, Listing, Mode, Order, PackageRef, Portfolio, Result, Run};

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
    /// How many judgements have passed their horizon, could be scored, and are not [left out](LeftOut).
    pub scored: usize,
    /// Oldest first.
    pub judgements: Vec<Scored>,
}

/// One judgement, and what followed it.
#[derive(Clone, Debug, Serialize)]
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
    /// The return of the book after the trades that approval would have made.
    pub score: Option<f64>,
    /// `score`, less the return of the book left alone.
    pub edge: Option<f64>,
    /// The return of the subject, which for a WAIT or a WATCH is what was passed up.
    pub subject_return: Option<f64>,
    /// Why there is no score.
    pub unscored: Option<String>,
}

/// Why a judgement counts in no mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LeftOut {
    /// It was sealed more than a day after its asOf.
    Backdated,
    /// The reference runtime or the operator's own command made it, and not the package's manager.
    NotAModel,
}

impl std::fmt::Display for LeftOut {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Backdated => "backdated",
            Self::NotAModel => "not made by a model",
        })
    }
}

/// One scored judgement, and whose it is.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Score {
    /// The judgement and its returns.
    #[serde(flatten)]
    pub scored: Scored,
    /// The id of the instance that made it.
    pub instance_id: String,
    /// The portfolio that the instance was installed on.
    pub portfolio: String,
    /// What the instance ran.
    pub package: PackageRef,
    /// Why it counts in no mean, whatever its score.
    pub left_out: Option<LeftOut>,
}

impl Score {
    /// Its score and its edge, if they count in a mean.
    pub fn counted(&self) -> Option<(f64, f64)> {
        self.scored.score.zip(self.scored.edge).filter(|_| !self.scored.open && self.left_out.is_none())
    }
}

/// As much of a judgement as it takes to score it.
struct Judged {
    seq: i64,
    score: Score,
    orders: Vec<Order>,
    mandate_version: u32,
    book: JudgedBook,
    end: Timestamp,
}

enum JudgedBook {
    Unpriced,
    Embedded,
    /// A host's, of which only the weights are kept.
    Host(Allocation),
}

impl Fund {
    /// Scores every judgement, replays and trials aside, over `horizon_days`, and sums them up by package version.
    pub fn forward_record(&self, horizon_days: u16) -> Result<Vec<Track>> {
        Ok(Track::all(self.scores(horizon_days)?))
    }

    /// The same judgements one by one, oldest first.
    pub fn scores(&self, horizon_days: u16) -> Result<Vec<Score>> {
        let now = self.now();
        let mut by_portfolio: BTreeMap<String, Vec<Judged>> = BTreeMap::new();
        let mut since = now;
        for seq in self.read(|db| db.decisions())? {
            if let Some(judged) = self.read(|db| db.judged(seq, horizon_days, now))? {
                since = since.min(judged.score.scored.as_of);
                by_portfolio.entry(judged.score.portfolio.clone()).or_default().push(judged);
            }
        }

        let mut all = Vec::new();
        for (id, judgements) in &mut by_portfolio {
            let removed = self.read(|db| db.removal(id))?.map_or(0, |removal| removal.seq);
            for mut judged in judgements.extract_if(.., |judged| judged.seq < removed) {
                judged.score.scored.unscored = Some("its portfolio was removed".into());
                all.push(judged);
            }
        }

        // Copies hold much the same, so those that are priced alike look each close up once.
        let portfolios = self.portfolios()?;
        let mut markets = BTreeMap::new();
        for portfolio in &portfolios {
            let Some(mut judgements) = by_portfolio.remove(&portfolio.id) else { continue };
            let market = markets.entry(self.pricing_of(portfolio));
            let market = market.or_insert_with(|| self.market(&portfolio.id).remembering(since, now));
            self.score(portfolio, market, &mut judgements, now)?;
            all.append(&mut judgements);
        }
        all.sort_by_key(|judged| (judged.score.scored.as_of, judged.seq));
        Ok(all.into_iter().map(|judged| judged.score).collect())
    }

    /// Goes through one portfolio's ledger once, stopping at each of its judgements.
    fn score(&self, portfolio: &Portfolio, market: &Market, judgements: &mut [Judged], now: Timestamp) -> Result<()> {
        let Some(since) = judgements.first().map(|first| first.score.scored.as_of) else { return Ok(()) };
        let entries = self.read(|db| db.entries(&portfolio.id, since, now))?;
        let named: BTreeSet<Listing> = judgements.iter().flat_map(Judged::assets).collect();
        market.fetch_actions(named.iter().map(|asset| (asset, since)).chain(entries.assets()))?;
        let mut timeline = market.replay(entries)?;
        let mandates = self.read(|db| db.mandates(&portfolio.id))?;

        for Judged { seq, score: Score { scored, .. }, orders, mandate_version, book, end } in judgements {
            let base = match &*book {
                JudgedBook::Unpriced => continue,
                JudgedBook::Embedded => &portfolio.base_currency,
                JudgedBook::Host(allocation) => &allocation.base_currency,
            };
            let mut period = Period::new(market, base, scored.as_of, *end);
            let (book, limits) = match &*book {
                JudgedBook::Host(allocation) => (period.book_of(allocation)?, None),
                _ => {
                    let mandate = mandates.iter().rfind(|mandate| mandate.version == *mandate_version);
                    (Ok(timeline.advance_to(scored.as_of, *seq)), mandate.map(|mandate| &mandate.constraints))
                }
            };

            let returns = book.map_or_else(|reason| Ok(Err(reason)), |book| period.returns(book, orders, limits))?;
            (scored.score, scored.edge) = returns.as_ref().ok().map(|returns| (returns.score, returns.edge)).unzip();
            scored.unscored = returns.err();
            if let Some(subject) = &scored.subject {
                scored.subject_return = period.growth(subject)?.ok();
            }
        }
        Ok(())
    }
}

impl Db<'_> {
    /// `None` if its entry is damaged.
    fn judged(&self, seq: i64, horizon_days: u16, now: Timestamp) -> Result<Option<Judged>> {
        let Some(judgement) = self.judgement_if_sound(seq)? else { return Ok(None) };
        let by_model = self.was_by_model(&judgement.run)?;
        Judged::new(seq, judgement, by_model, horizon_days, now).map(Some)
    }

    /// A run's row has its instance's runtime. Only its record says that a command took that runtime's place.
    fn was_by_model(&self, run: &Run) -> Result<bool> {
        #[derive(Deserialize)]
        struct Recorded {
            runtime: String,
        }
        let recorded: Option<Recorded> = match self.part_of_record(&run.id) {
            Err(FundError::JournalDamaged(_)) => None,
            read => read?,
        };
        let runtime = recorded.as_ref().map_or(&run.runtime, |recorded| &recorded.runtime);
        Ok(!matches!(runtime.parse(), Ok(RuntimeName::Reference | RuntimeName::Command)))
    }
}

impl Judged {
    fn new(seq: i64, judgement: Judgement, by_model: bool, horizon_days: u16, now: Timestamp) -> Result<Self> {
        let proposal = judgement.proposal()?;
        let Judgement { run, ruling, allocation, mandate_version, .. } = judgement;
        let horizon = run.as_of.checked_add(DAY * i32::from(horizon_days)).unwrap_or(Timestamp::MAX);
        let backdated = run.sealed_at.is_some_and(|sealed| sealed.duration_since(run.as_of) > DAY);

        let scored = Scored {
            decision_id: ruling.decision_id,
            run_id: run.id,
            instance: run.instance,
            as_of: run.as_of,
            proposed_action: proposal.action,
            action: ruling.action,
            subject: proposal.subject,
            conclusion: proposal.rationale.conclusion,
            backdated,
            open: horizon > now,
            score: None,
            edge: None,
            subject_return: None,
            unscored: Some("the book was not wholly priced at the time".into()),
        };
        let left_out = backdated.then_some(LeftOut::Backdated).or((!by_model).then_some(LeftOut::NotAModel));
        let score =
            Score { scored, instance_id: run.instance_id, portfolio: run.portfolio, package: run.package, left_out };
        let book = match allocation {
            None => JudgedBook::Unpriced,
            Some(allocation) if run.mode == Mode::Host => JudgedBook::Host(allocation),
            Some(_) => JudgedBook::Embedded,
        };
        Ok(Self { seq, score, orders: ruling.orders, mandate_version, book, end: horizon.min(now).max(run.as_of) })
    }

    /// Those that it names, beside what the ledger holds.
    fn assets(&self) -> impl Iterator<Item = Listing> {
        let of_host = if let JudgedBook::Host(allocation) = &self.book { &allocation.weights[..] } else { &[] };
        let named = self.orders.iter().map(Listing::from).chain(self.score.scored.subject.iter().map(Listing::from));
        named.chain(of_host.iter().map(|(asset, _)| asset.clone()))
    }
}

impl Track {
    /// Sorts [scores](Fund::scores) by the package version that made them.
    pub fn all(scores: Vec<Score>) -> Vec<Self> {
        let mut versions: BTreeMap<(String, String), Vec<Score>> = BTreeMap::new();
        for score in scores {
            versions.entry((score.package.id.clone(), score.package.version.clone())).or_default().push(score);
        }
        versions.into_values().filter_map(Self::of).collect()
    }

    fn of(judgements: Vec<Score>) -> Option<Self> {
        let (package, (mean_score, mean_edge, scored)) = (judgements.first()?.package.clone(), means(&judgements));
        let judgements = judgements.into_iter().map(|score| score.scored).collect();
        Some(Self { package, mean_score, mean_edge, scored, judgements })
    }
}

/// The mean score and the mean edge of the judgements that count, and how many those are.
pub(super) fn means(judgements: &[Score]) -> (Option<f64>, Option<f64>, usize) {
    let (scores, edges): (Vec<f64>, Vec<f64>) = judgements.iter().filter_map(Score::counted).unzip();
    let mean = |of: &[f64]| (!of.is_empty()).then(|| of.iter().sum::<f64>() / of.len() as f64);
    (mean(&scores), mean(&edges), scores.len())
}
