//! The operator's catalogues: adding and refreshing them, and looking an id up.

use aumos_amp::text;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::Fund;
use aumos_package::PackageError;
use aumos_package::catalogue::{Catalogue, Catalogues, Dropped, Kind, ListAddress, Notice, PUBLIC, Row};
use serde::Serialize;

use super::origin::Origin;
use crate::{Code, Error, Home, Result};

const FOLDER: &str = "catalogues";
/// How many of a catalogue's unreadable rows are warned of. Its [`Summary`] has them all.
const MOST_WARNINGS: usize = 20;

/// A catalogue without its rows.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Summary {
    /// Its address.
    pub url: String,
    /// The commit that its index was read from.
    pub commit: String,
    /// When it was last fetched.
    #[serde(with = "time::wire")]
    pub fetched_at: Timestamp,
    /// How many rows offer a manager.
    pub managers: usize,
    /// How many rows offer a data source.
    pub sources: usize,
    /// Whether it has a withdrawal list that could be read.
    pub withdrawal_list: bool,
    /// The rows that could not be read.
    pub dropped: Vec<Dropped>,
}

impl From<Catalogue> for Summary {
    fn from(catalogue: Catalogue) -> Self {
        let Catalogue { url, commit, fetched_at, rows, dropped, has_withdrawal_list } = catalogue;
        let [managers, sources] =
            [Kind::Manager, Kind::Source].map(|kind| rows.iter().filter(|row| row.kind == kind).count());
        Self { url, commit, fetched_at, managers, sources, withdrawal_list: has_withdrawal_list, dropped }
    }
}

/// A row that a search found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// What its catalogue says of it.
    #[serde(flatten)]
    pub row: Row,
    /// Whether any catalogue blocks this version.
    pub withdrawn: bool,
}

/// The catalogues as they were last fetched, for reading. Nothing is made or fetched.
pub fn known(home: &Home) -> Catalogues {
    Catalogues::open(home.path().join(FOLDER)).through(home.site().outbound().clone())
}

/// The catalogues that have been added, by address.
pub fn list(home: &Home) -> Result<Vec<Summary>> {
    Ok(known(home).list()?.into_iter().map(Summary::from).collect())
}

/// Fetches the catalogue at `url`, and keeps it. `withdrawals` says where it keeps its withdrawal list.
pub fn add(home: &Home, url: &str, withdrawals: Option<ListAddress>) -> Result<Summary> {
    let catalogues = writable(home)?;
    let catalogue = match withdrawals {
        Some(address) => catalogues.fetch_with_list_at(url, address)?,
        None => catalogues.fetch(url)?,
    };
    warn_of_dropped_rows(&catalogue);
    Ok(catalogue.into())
}

/// Forgets a catalogue that no instance came from, and returns its address as it was stored.
pub fn remove(home: &Home, fund: &Fund, url: &str) -> Result<String> {
    let catalogues = known(home);
    let catalogue = catalogues.get(url)?;
    for instance in fund.instances()? {
        if Origin::of(&instance.package)?.catalogue() == Some(&catalogue.url) {
            let message =
                format!("{} came from {url} and needs its withdrawal list; remove that instance first", instance.name);
            return Err(Error::new(Code::CatalogueInUse, message));
        }
    }
    catalogues.remove(&catalogue)?;
    Ok(catalogue.url)
}

/// The rows that hold all of `words`. If no catalogue has been added, the public one is fetched first.
pub fn search(home: &Home, words: &[String]) -> Result<Vec<Found>> {
    let catalogues = writable(home)?;
    let mut added = catalogues.list()?;
    if added.is_empty() {
        added.push(fetch_public(&catalogues)?);
    }

    let rows = added.into_iter().flat_map(|catalogue| catalogue.rows).filter(|row| row.matches(words));
    let is_withdrawn =
        |row: &Row| matches!(catalogues.check(&row.id, &row.version, None), Err(PackageError::Withdrawn { .. }));
    Ok(rows.map(|row| Found { withdrawn: is_withdrawn(&row), row }).collect())
}

/// Fetches every catalogue again, and warns of each instance that their lists name. One catalogue that cannot be
/// reached does not hold up the others: the value is why each such one failed.
pub fn refresh(home: &Home, fund: &Fund) -> Result<Vec<Error>> {
    let catalogues = writable(home)?;
    let added = catalogues.list()?;
    if added.is_empty() {
        fetch_public(&catalogues)?;
    }
    let failures = added.iter().filter_map(|catalogue| fetch(&catalogues, &catalogue.url).err()).collect();

    for instance in fund.instances()? {
        match catalogues.check(&instance.package.id, &instance.package.version, None) {
            Ok(notices) => warn(&notices),
            Err(error) => warn_of(&format!("{} will not run: {error}", instance.name)),
        }
    }
    Ok(failures)
}

/// For the service: fetches again each added catalogue that is a day old, so that withdrawals arrive unasked.
pub fn refresh_old(home: &Home) -> Result {
    let catalogues = known(home);
    let is_old = |catalogue: &Catalogue| time::now().duration_since(catalogue.fetched_at).as_hours() >= 24;
    let fetched: Vec<_> = catalogues.list()?.into_iter().filter(is_old).map(|old| catalogues.fetch(&old.url)).collect();
    Ok(fetched.into_iter().try_for_each(|fetched| fetched.map(drop))?)
}

/// The `source.json` that a catalogue pins for `id`, with where it came from, unless it has been withdrawn.
pub fn fetch_source(home: &Home, id: &str) -> Result<(Vec<u8>, Origin)> {
    let row = find(home, Kind::Source, id, None)?;
    let catalogues = writable(home)?;
    warn(&catalogues.check(&row.id, &row.version, Some(&row.catalogue))?);
    Ok((catalogues.download_source(&row)?, Origin::listed(row)))
}

/// The row of `id`, as its catalogue has it now, or as it last had it if it cannot be reached.
pub(super) fn find(home: &Home, kind: Kind, id: &str, only: Option<&str>) -> Result<Row> {
    let catalogues = writable(home)?;
    let mut added = match only {
        Some(url) => vec![catalogues.get(url)?],
        None => catalogues.list()?,
    };

    if added.is_empty() {
        let explain = |error: Error| error.clone().with_message(format!("{id} is no directory here, and {error}"));
        added.push(fetch_public(&catalogues).map_err(explain)?);
    } else {
        // Those that list it are fetched again, or all of them if none does.
        let listed = added.iter().any(|catalogue| catalogue.row(kind, id).is_some());
        for catalogue in added.iter_mut().filter(|catalogue| !listed || catalogue.row(kind, id).is_some()) {
            match catalogues.fetch(&catalogue.url) {
                Ok(current) => *catalogue = current,
                Err(error) => warn_of(&format!("{error}; using the copy of {}", time::format(catalogue.fetched_at))),
            }
        }
    }
    Ok(only_row(&added, kind, id)?.clone())
}

fn only_row<'c>(catalogues: &'c [Catalogue], kind: Kind, id: &str) -> Result<&'c Row> {
    let rows: Vec<&Row> = catalogues.iter().filter_map(|catalogue| catalogue.row(kind, id)).collect();
    let error = match rows[..] {
        [row] => return Ok(row),
        [] => {
            let dropped = catalogues.iter().flat_map(|catalogue| &catalogue.dropped).find(|dropped| dropped.row == id);
            let hint = match dropped {
                Some(dropped) => format!(" in a row that can be read: {}", dropped.cause),
                None => "; `aumos-supervisor catalogue search` shows what is listed".into(),
            };
            PackageError::NotListed { id: id.into(), hint }
        }
        _ => PackageError::Ambiguous { id: id.into(), urls: rows.iter().map(|row| row.catalogue.clone()).collect() },
    };
    Err(error.into())
}

fn writable(home: &Home) -> Result<Catalogues> {
    home.folder(FOLDER).map(|_| known(home))
}

fn fetch(catalogues: &Catalogues, url: &str) -> Result<Catalogue> {
    Ok(catalogues.fetch(url).inspect(warn_of_dropped_rows)?)
}

fn warn_of_dropped_rows(catalogue: &Catalogue) {
    for Dropped { row, cause } in catalogue.dropped.iter().take(MOST_WARNINGS) {
        warn_of(&format!("{row} of {} is left out: {cause}", catalogue.url));
    }
}

fn fetch_public(catalogues: &Catalogues) -> Result<Catalogue> {
    warn_of(&format!("no catalogue has been added, so the public one is fetched: {PUBLIC}"));
    fetch(catalogues, PUBLIC)
}

pub(super) fn warn(notices: &[Notice]) {
    notices.iter().for_each(|notice| warn_of(&notice.message));
}

/// A catalogue's text is a stranger's, so it is kept to one harmless line.
fn warn_of(message: &str) {
    tracing::warn!("{}", text::line(message));
}
