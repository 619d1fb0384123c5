//! A request with its fund opened and its instance found: what every stage of a run works from.

use std::sync::Arc;
use std::time::{Duration, Instant};

use aumos_amp::invocation::Invocation;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, Instance, Mode};
use aumos_home::{Code, Error, Home, Result, data};
use aumos_sources::Vendors;

use crate::cancellation::Cancellation;
use crate::event::EventSender;
use crate::{Book, Event, Report, Request, WaitingFor, Warning, recover};

pub(crate) struct Job {
    /// The operator's state directory, for policies and secrets.
    pub operator: Home,
    /// Where the instance, the fund and the run's files are: the operator's, or a scratch one.
    pub home: Home,
    pub fund: Arc<Fund>,
    pub instance: Instance,
    pub request: Request,
    pub cancellation: Cancellation,
    pub events: EventSender,
    opened: Instant,
}

impl Job {
    pub fn open(operator: Home, request: Request, cancellation: Cancellation, events: EventSender) -> Result<Self> {
        let (home, fund) = match &request.book {
            Book::Scratch(scratch, _) => (scratch.home.clone(), scratch.fund.clone()),
            _ => {
                let fund = operator.open_fund()?;
                recover(&operator, &fund)?;
                (operator.clone(), Arc::new(fund))
            }
        };
        let instance = fund.instance(&request.instance)?;
        Ok(Self { operator, home, fund, instance, request, cancellation, events, opened: Instant::now() })
    }

    /// Tells the host now, and in the report.
    pub fn warn(&self, report: &mut Report, warning: Warning) {
        self.events.send(Event::Warning(warning.clone()));
        report.warnings.push(warning);
    }

    /// Waits a moment for whatever is in the run's way. It fails if the run is cancelled, or has waited too long.
    pub fn keep_waiting(&self, what: WaitingFor, moment: Duration) -> Result {
        self.cancellation.wait(&[], moment)?;
        let Some(limit) = self.request.wait_timeout.filter(|limit| self.opened.elapsed() >= *limit) else {
            return Ok(());
        };

        let limit = time::format_duration(limit);
        let cause = match what {
            WaitingFor::Instance => format!("{} is still running", self.instance.name),
            WaitingFor::Login => "another run still holds the token that must be renewed".into(),
            WaitingFor::Account => "too few run accounts are free".into(),
        };
        Err(Error::new(Code::Busy, format!("{cause} after {limit}; try again later, or raise --wait-timeout")))
    }

    pub fn mode(&self) -> Mode {
        match self.request.book {
            Book::Live => Mode::Live,
            Book::Replay(_) => Mode::Replay,
            Book::Host(_) => Mode::Host,
            Book::Scratch(..) => Mode::Scratch,
        }
    }

    pub fn is_scratch(&self) -> bool {
        self.mode() == Mode::Scratch
    }

    /// The data sources and broker logins that the run may be served from, with the cache of its own state directory.
    pub fn vendors(&self) -> Vendors {
        let portfolio = &self.instance.portfolio;
        match &self.request.book {
            Book::Scratch(scratch, _) => data::vendors(&scratch.data, portfolio).with_cache_in(self.home.path()),
            _ => data::vendors(&self.operator, portfolio),
        }
    }

    /// The whole invocation, where the caller gave one in place of the one that the fund would make.
    pub fn given_invocation(&self) -> Option<&Invocation> {
        match &self.request.book {
            Book::Host(invocation) | Book::Scratch(_, Some(invocation)) => Some(invocation),
            _ => None,
        }
    }

    /// The instant to judge, where the caller chose one.
    pub fn given_as_of(&self) -> Option<Timestamp> {
        if let Book::Replay(as_of) = self.request.book { Some(as_of) } else { self.request.as_of }
    }
}
