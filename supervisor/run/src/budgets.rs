//! Says whether a run may spend any more.

use std::sync::Arc;

use aumos_fund::{Fund, Instance, Spend};
use aumos_home::controls::{Budget, Controls};
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Code, Error, Home, Result, spend};

use crate::job::Job;

#[derive(Clone)]
pub(crate) struct Budgets {
    pub fund: Arc<Fund>,
    pub instance: Instance,
    pub controls: Controls,
    /// The run's own, so that a scratch run's notices are thrown away with it.
    home: Home,
}

impl Budgets {
    pub fn of(job: &Job, controls: &Controls) -> Self {
        Self {
            fund: job.fund.clone(),
            instance: job.instance.clone(),
            controls: controls.clone(),
            home: job.home.clone(),
        }
    }

    pub fn allow_start(&self, operator: &Home) -> Result {
        spend::require_price(operator, &self.instance, &self.controls)?;
        self.check(None, &Spend::default())?;

        // Whatever budget was reached before, it is not now.
        self.home.withdraw(NoticeKind::OverBudget, Some(&self.instance));
        Ok(())
    }

    /// Fails, and tells the operator, if either budget is used up. The month's total is read anew each time, since the
    /// month can turn during a run.
    pub fn check(&self, run_id: Option<&str>, of_run: &Spend) -> Result {
        let name = &self.instance.name;
        if let Some(budget) = self.controls.month_budget {
            let of_month = self.fund.spend_this_month(&self.instance.id)?;
            if budget.is_reached_by(&of_month) {
                let message = format!(
                    "{name} has used {} this month, and its budget is {budget}; wait for the next month, or raise it \
                     with `aumos-supervisor configure {name} --month-budget AMOUNT`",
                    budget.measure(&of_month)
                );
                let error = Error::new(Code::OverBudget, message).with_retry_at(spend::next_month(self.fund.now()));
                return Err(self.announced(error, budget, None));
            }
        }

        let Some(budget) = self.controls.run_budget.filter(|budget| budget.is_reached_by(of_run)) else {
            return Ok(());
        };
        let message = format!(
            "the run has used {}, and its budget is {budget}; raise it with \
             `aumos-supervisor configure {name} --run-budget AMOUNT`",
            budget.measure(of_run)
        );
        Err(self.announced(Error::new(Code::OverBudget, message), budget, run_id))
    }

    fn announced(&self, error: Error, budget: Budget, run_id: Option<&str>) -> Error {
        let mut notice =
            Notice::new(NoticeKind::OverBudget, &error.message).about(&self.instance).detail("budget", &budget);
        if let Some(run_id) = run_id {
            notice = notice.run(run_id);
        }
        if let Some(next_month) = error.retry_at {
            notice = notice.until(next_month);
        }
        self.home.raise(notice);
        error
    }
}
