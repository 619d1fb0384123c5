//! An instance's access in our own plain sentences. Nothing in them is the author's but names.

use aumos_amp::{CapabilityKind, RuntimeName, Scope, text};
use aumos_plan::NetworkMode;
use aumos_sources::cache::PRICES;

use super::Access;
use super::writes::{Lasts, Write, Written};
use crate::controls::{Budget, TokenPlace, USUAL_WAKES_PER_DAY};
use crate::packages::Row;

/// A longer list is cut short, and says so, so that names cannot bury the sentence that they are in.
const MOST_NAMES: usize = 8;
const LONGEST_NAME: usize = 40;

impl Access {
    /// What it can see, do and spend, a sentence to a row.
    pub fn sentences(&self) -> Vec<Row> {
        let always = "every holding and balance, the mandate, the events and all managers' theses";
        let mut rows = vec![Row::new("Sees", format!("Always, of portfolio {}: {always}.", self.portfolio))];
        let of_capabilities = self.grants.capabilities.iter().filter_map(|kind| self.capability(*kind));
        let (seen, used): (Vec<Row>, Vec<Row>) = of_capabilities.partition(|row| row.kind == "Sees");
        rows.extend(seen.into_iter().chain(used));

        rows.push(self.orders());
        rows.extend(self.writes.iter().map(Write::sentence));
        rows.push(self.network());
        rows.extend(self.in_force.allow.iter().map(|entry| Row::new("Reaches", format!("{entry}, as you allow."))));
        rows.extend(self.server_sentences());
        rows.extend([self.wakes(), self.spending()]);
        rows.extend(self.token());
        rows.push(self.resources());
        rows
    }

    /// `None` for a capability that only concerns what the manager itself writes.
    pub(super) fn capability(&self, kind: CapabilityKind) -> Option<Row> {
        let grants = &self.grants;
        let sees = |what: &str| Row::new("Sees", what);
        let uses = |what: String| Row::new("Uses", what);
        let logins = |scope| among(scope, "any broker login that you link", "your broker login");
        Some(match kind {
            CapabilityKind::PortfolioRead => {
                sees("Other managers' waiting orders, and the names of your data sources, broker logins and filings.")
            }
            CapabilityKind::ThesisRead => sees("Every earlier revision of those theses."),
            CapabilityKind::EvidenceRead => sees(
                "What earlier runs were told, other managers' too, where it has the same capability itself. That includes what it read from its own folder.",
            ),
            CapabilityKind::BriefRead => sees("The briefs and files that the portfolio's managers share."),
            CapabilityKind::SourceCacheRead => {
                let providers = among(&grants.cache_reads, "any source or broker login", "the provider");
                sees(&format!("The filings and prices that any manager has collected from {providers}."))
            }
            CapabilityKind::ResearchPrepare => sees("Through its recipes, all the filings and prices collected."),
            CapabilityKind::MarketRead => {
                uses(format!("Your imported prices, and prices through {}.", logins(&grants.price_logins)))
            }
            CapabilityKind::SourcePassthrough => {
                let sources = among(&grants.sources, "any data source that you install", "your data source");
                uses(format!("Your keys, for requests to {sources}."))
            }
            CapabilityKind::ConnectionPassthrough => {
                uses(format!("Read-only requests through {}.", logins(&grants.logins)))
            }
            CapabilityKind::SourceCacheWrite if grants.cache_writes.covers(|name| name == PRICES) => {
                uses("Any broker login that you link, to collect daily prices.".into())
            }
            _ => return None,
        })
    }

    pub(super) fn orders(&self) -> Row {
        let declared = format!("{} on {}", names(&self.asset_classes), names(&self.markets));
        Row::new(
            "Proposes",
            format!(
                "Orders in {declared}; any other is flagged. It cannot trade: every real order needs your approval."
            ),
        )
    }

    pub(super) fn network(&self) -> Row {
        let reached = match self.in_force.network {
            NetworkMode::Listed => "Only its model's vendor, and the hosts that you allow. Each is recorded.",
            NetworkMode::Web => {
                "The public internet, so it can send out all that it sees, but nothing local. Each host is recorded."
            }
            _ => "Any host, this machine and your own network included, unrecorded. It can send out all that it sees.",
        };
        Row::new("Reaches", reached)
    }

    fn server_sentences(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (name, server) in &self.servers {
            let place = match &server.local_address {
                Some(address) => format!("{address}, on this machine or your own network"),
                None if server.address_from_credential => {
                    "an address made with your credential, which may be local".into()
                }
                None => continue,
            };
            rows.push(Row::new("Local server", format!("Its server {name} connects to {place}.")));
        }
        for (name, server) in self.servers.iter().filter(|(_, server)| !server.credentials.is_empty()) {
            rows.push(Row::new("Is handed", format!("Your {}, by its server {name}.", names(&server.credentials))));
        }
        rows
    }

    pub(super) fn wakes(&self) -> Row {
        let schedule = if self.schedule.is_empty() { "" } else { " and on its schedule" };
        let itself = match self.in_force.wakes_per_day {
            Some(0) => "Its own plans never wake it".into(),
            Some(most) => format!("It can wake itself {most} times a day"),
            None => format!("It can wake itself {USUAL_WAKES_PER_DAY} times a day, or as service.toml says"),
        };
        Row::new("Wakes", format!("For your events{schedule}. {itself}."))
    }

    pub(super) fn spending(&self) -> Row {
        if !self.uses_a_model() {
            return Row::new("Spends", "Nothing: its runtime uses no model.");
        }
        let [run, month] = [self.in_force.run_budget, self.in_force.month_budget]
            .map(|budget| budget.map_or("no limit".into(), |budget: Budget| format!("up to {budget}")));
        Row::new("Spends", format!("On your {} login: {run} for a run, and {month} for a month.", self.runtime))
    }

    pub(super) fn token(&self) -> Option<Row> {
        let said = match self.in_force.token {
            TokenPlace::Outside => "Your login's token stays outside the run.",
            TokenPlace::Inside => "It can read your login's token, and with it spend past any budget.",
        };
        self.uses_a_model().then(|| Row::new("Spends", said))
    }

    pub(super) fn resources(&self) -> Row {
        let accounts =
            if self.accounts == 1 { "1 run account".into() } else { format!("{} run accounts", self.accounts) };
        let memory = match self.memory_mib {
            Some(mib) if mib.is_multiple_of(1024) => format!("{} GiB of", mib / 1024),
            Some(mib) => format!("{mib} MiB of"),
            None => "any".into(),
        };
        Row::new("Takes", format!("{accounts}, with {memory} memory and {} processes in all.", self.processes))
    }

    pub(super) fn uses_a_model(&self) -> bool {
        self.runtime != RuntimeName::Reference.as_str()
    }
}

impl Write {
    pub(super) fn sentence(&self) -> Row {
        let said = match (self.what, self.lasts) {
            (Written::Judgements, _) => "Judgements and plans, for good. Its later runs are shown them.",
            (Written::Theses, _) => "Its own theses, for good. The portfolio's other managers are shown them.",
            (Written::OwnFolder, Lasts::OneRun) => "A folder of its own, which is emptied after each run.",
            (Written::OwnFolder, _) => "A folder of its own, which lasts until you remove the instance.",
            (Written::Briefs, _) => {
                "Briefs and shared files, which outlast it and which other managers read. It can change or delete their files."
            }
            (Written::Observations, _) => "What it says that it read on the web, for good. Other managers can cite it.",
            (Written::Cache, _) => "Vendors' documents into the portfolio's cache, for good. Other managers read them.",
        };
        Row::new("Writes", said)
    }
}

/// `any` for a scope that has no bounds, and otherwise its names after `one`, which is a noun in the singular.
fn among(scope: &Scope, any: &str, one: &str) -> String {
    match scope {
        Scope::Any => any.into(),
        Scope::Only(only) => format!("{one}{} {}", if only.len() == 1 { "" } else { "s" }, names(only)),
    }
}

pub(super) fn names<T: ToString>(all: impl IntoIterator<Item = T>) -> String {
    let mut all = all.into_iter();
    let first: Vec<String> =
        all.by_ref().take(MOST_NAMES).map(|name| text::clip(&name.to_string(), LONGEST_NAME)).collect();
    match all.count() {
        0 => first.join(", "),
        more => format!("{} and {more} more", first.join(", ")),
    }
}
