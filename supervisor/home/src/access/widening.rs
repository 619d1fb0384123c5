//! What one access allows and another does not.

use aumos_amp::Scope;

use super::Access;
use super::sentences::names;
use super::writes::Lasts;
use crate::controls::{Budget, TokenPlace, USUAL_WAKES_PER_DAY};
use crate::packages::Row;
use crate::packages::settings::describe_schedule;

impl Access {
    /// Each way in which it is wider than `old`. Changed code counts, since nobody here has read it.
    pub fn wider_than(&self, old: &Self) -> Vec<Row> {
        [self.wider_grants(old), self.wider_controls(old), self.other_programs(old)].concat()
    }

    fn wider_grants(&self, old: &Self) -> Vec<Row> {
        let mut rows = Vec::new();
        for &kind in &self.grants.capabilities {
            let meaning = self.capability(kind).map(|row| row.what).unwrap_or_default();
            let change = match (self.grants.scope(kind), old.grants.scope(kind)) {
                _ if !old.grants.has(kind) => "is new".into(),
                (Some(now), Some(before)) if !now.is_within(before) => {
                    format!("reaches {}, where it reached {}", spelled(now), spelled(before))
                }
                _ => continue,
            };
            rows.push(Row::new("Capability", format!("{kind} {change}. {meaning}")));
        }

        let had = |write: &&super::Write| {
            old.writes
                .iter()
                .any(|before| before == *write || (before.what == write.what && write.lasts == Lasts::OneRun))
        };
        rows.extend(self.writes.iter().filter(|write| !had(write)).map(|write| write.sentence()));
        // It could then read what a still earlier version had left there.
        if self.grants.keeps_memory && !old.grants.keeps_memory {
            rows.push(Row::new("Memory", "Its folder is kept between runs, where it was emptied."));
        }

        let is_subset = self.asset_classes.iter().all(|class| old.asset_classes.contains(class))
            && self.markets.iter().all(|market| old.markets.contains(market));
        rows.extend((!is_subset).then(|| self.orders()));
        rows
    }

    fn wider_controls(&self, old: &Self) -> Vec<Row> {
        let (now, before) = (&self.in_force, &old.in_force);
        let wakes = |access: &Self| access.in_force.wakes_per_day.unwrap_or(USUAL_WAKES_PER_DAY);
        let spends_more = self.runtime != old.runtime
            || is_raised(now.run_budget, before.run_budget)
            || is_raised(now.month_budget, before.month_budget);

        let mut rows = Vec::from_iter((now.network > before.network).then(|| self.network()));
        let allowed = now.allow.iter().filter(|entry| !before.allow.contains(entry));
        rows.extend(allowed.map(|entry| Row::new("Reaches", entry.to_string())));
        rows.extend((wakes(self) > wakes(old)).then(|| self.wakes()));
        let scheduled = self.schedule.iter().filter(|entry| !old.schedule.contains(entry));
        rows.extend(scheduled.map(|entry| Row::new("Wakes", describe_schedule(entry))));
        rows.extend((spends_more && self.uses_a_model()).then(|| self.spending()));
        rows.extend(self.token().filter(|_| (before.token, now.token) == (TokenPlace::Outside, TokenPlace::Inside)));
        rows.extend((self.accounts > old.accounts).then(|| self.resources()));
        rows
    }

    fn other_programs(&self, old: &Self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (name, server) in &self.servers {
            let before = old.servers.get(name);
            if before.is_none_or(|before| before.server != server.server) {
                rows.push(Row::new("Server", format!("{name}: {server}")));
            }
            let had = |credential| before.is_some_and(|before| before.credentials.contains(credential));
            let handed = server.credentials.iter().filter(|credential| !had(credential));
            rows.extend(handed.map(|credential| Row::new("Server", format!("{name} is handed your {credential}"))));
        }

        let (now, before) = (&self.programs, &old.programs);
        rows.extend(now.hooks.difference(&before.hooks).map(|hook| Row::new("Hook", hook)));
        rows.extend(now.cli_settings.difference(&before.cli_settings).map(|setting| Row::new("CLI setting", setting)));

        let differing = now.files.iter().filter(|(path, hash)| before.files.get(*path) != Some(hash));
        let (executables, others): (Vec<_>, Vec<_>) =
            differing.map(|(path, _)| path).partition(|path| now.executables.contains(*path));
        let how = |path: &String| if before.files.contains_key(path) { "has changed" } else { "is new" };
        rows.extend(executables.into_iter().map(|path| Row::new("Executable", format!("{path} {}", how(path)))));
        rows.extend(
            others
                .into_iter()
                .map(|path| Row::new("Code", format!("{path}, which its programs may load, {}", how(path)))),
        );
        rows
    }
}

fn spelled(scope: &Scope) -> String {
    match scope {
        Scope::Any => "every one that you have or add".into(),
        Scope::Only(only) if only.is_empty() => "nothing".into(),
        Scope::Only(only) => format!("only {}", names(only)),
    }
}

/// Dollars and tokens cannot be compared, so a change of unit counts.
fn is_raised(now: Option<Budget>, before: Option<Budget>) -> bool {
    match (now, before) {
        (_, None) => false,
        (Some(Budget::Usd(now)), Some(Budget::Usd(before))) => now > before,
        (Some(Budget::Tokens(now)), Some(Budget::Tokens(before))) => now > before,
        _ => true,
    }
}
