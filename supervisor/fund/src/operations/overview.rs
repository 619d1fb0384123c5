//! Plans, theses and runs as the investor looks at them: across managers, and by name.

use aumos_amp::invocation::{Fate, StandingPlan, Thesis};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::db::{Db, Fund};
use crate::model::{FundError, Result, Run};

/// A plan that stands, with whose it is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedPlan {
    /// The name of the instance that armed it.
    pub instance: String,
    /// As its manager is shown it.
    #[serde(flatten)]
    pub plan: StandingPlan,
}

/// One revision of a thesis, with where it is kept and who wrote it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ListedThesis {
    /// The portfolio that it belongs to.
    pub portfolio: String,
    /// The name of the instance that wrote the revision, which may have been removed since.
    pub instance: Option<String>,
    /// As managers are shown it.
    #[serde(flatten)]
    pub thesis: Thesis,
}

impl Fund {
    /// The plans that stand now, of one instance or of all, by instance and then oldest first.
    pub fn list_plans(&self, instance: Option<&str>) -> Result<Vec<ListedPlan>> {
        let instances = instance.map_or_else(|| self.instances(), |name| Ok(vec![self.instance(name)?]))?;
        let mut listed = Vec::new();
        for instance in instances {
            let plans = self.standing_plans(&instance.id)?;
            listed.extend(plans.into_iter().map(|plan| ListedPlan { instance: instance.name.clone(), plan }));
        }
        Ok(listed)
    }

    /// Ends a standing plan in the name of `by`. Its manager sees it as lapsed, the nearest fate that AMP has.
    pub fn cancel_plan(&self, id: &str, by: &str) -> Result<ListedPlan> {
        let unknown =
            || FundError::Refused(format!("no plan {id} stands; `aumos-supervisor plans list` shows those that do"));
        let listed = self.list_plans(None)?.into_iter().find(|listed| listed.plan.plan_id == id).ok_or_else(unknown)?;

        self.write(|db| {
            // It may have come true since it was read.
            if !db.end_plan(id, Fate::Lapsed, db.now)? {
                return Err(unknown());
            }
            let instance_id = db.instance(&listed.instance)?.id;
            db.append("plan-cancelled", json!({"instanceId": instance_id, "planId": id, "by": by}))?;
            Ok(listed)
        })
    }

    /// The newest revision of each thesis, of one portfolio or of all, the most recently revised first.
    pub fn list_theses(&self, portfolio: Option<&str>) -> Result<Vec<ListedThesis>> {
        self.read(|db| {
            let portfolios = portfolio.map_or_else(|| db.portfolios(), |id| Ok(vec![db.portfolio(id)?]))?;
            let mut listed = Vec::new();
            for portfolio in portfolios {
                for thesis in db.newest_revisions(&portfolio.id)? {
                    listed.push(db.listed_thesis(&portfolio.id, thesis)?);
                }
            }
            Ok(listed)
        })
    }

    /// Every revision of a thesis, oldest first. The portfolio must be named only where several have that id.
    pub fn thesis_history(&self, portfolio: Option<&str>, id: &str) -> Result<Vec<ListedThesis>> {
        let all = self.list_theses(portfolio)?;
        let holders: Vec<&str> =
            all.iter().filter(|one| one.thesis.thesis_id == id).map(|one| &*one.portfolio).collect();
        let [portfolio] = holders[..] else {
            return Err(FundError::Refused(match holders.len() {
                0 => format!("there is no thesis {id}; `aumos-supervisor theses list` shows them"),
                _ => format!("{} each have a thesis {id}; choose one with --portfolio", holders.join(", ")),
            }));
        };

        self.read(|db| {
            let revisions = db.revisions(portfolio, id, Timestamp::MAX)?;
            revisions.into_iter().map(|thesis| db.listed_thesis(portfolio, thesis)).collect()
        })
    }

    /// The newest runs first, of the instance with this name or id, or else of the removed ones that had it.
    pub fn runs_named(&self, name: &str, limit: usize) -> Result<Vec<Run>> {
        self.read(|db| match db.find_instance(name)? {
            Some(installed) => db.runs(Some(&installed.id), limit),
            None if db.runs_named(name, 1)?.is_empty() => Err(FundError::UnknownInstance(name.into())),
            None => db.runs_named(name, limit),
        })
    }
}

impl Db<'_> {
    fn listed_thesis(&self, portfolio: &str, thesis: Thesis) -> Result<ListedThesis> {
        let last_run = thesis.manager_instance_id.as_deref().map(|id| self.runs(Some(id), 1)).transpose()?;
        let instance = last_run.and_then(|mut runs| runs.pop()).map(|run| run.instance);
        Ok(ListedThesis { portfolio: portfolio.into(), instance, thesis })
    }
}
