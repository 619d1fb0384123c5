//! What the cache held at an `asOf`, and which of four things that amounts to.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::refresh::{Parameters, variant};
use super::store::Attempt;
use super::{Cache, Document, Failure, Filer, Shelf, daily};
use crate::error::Result;

/// How far a reader may rely on what is held.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Nobody has asked, so the reader is blind and the filer is not empty.
    NeverFetched,
    /// The last attempt failed. What earlier ones brought is still held.
    RefreshFailed,
    /// The last refresh is recent enough for the reader.
    Fresh,
    /// The last refresh is older than the reader asked for.
    Stale,
}

/// What the cache has on one filer at an `asOf`.
#[derive(Debug)]
pub struct Held {
    /// Whether it is current.
    pub state: State,
    /// The `asOf` that the last successful refresh reached.
    pub observed_at: Option<Timestamp>,
    /// Why the last refresh failed, if it did.
    pub failure: Option<Failure>,
    /// Ordered by provider, kind and key.
    pub documents: Vec<Document>,
}

impl Cache {
    /// Where `parameters` name one report, the state is that report's, and the documents are still all of them.
    pub fn read(
        &self,
        filer: &Filer,
        shelf: Shelf,
        parameters: &Parameters,
        as_of: Timestamp,
        fresh_for: SignedDuration,
    ) -> Result<Held> {
        let documents = self.documents(filer, Some(shelf), as_of)?;
        let variant = variant(parameters);
        let mut attempts = self.attempts(filer, Some(shelf))?;
        attempts
            .retain(|attempt| variant.is_empty() || attempt.variant.trim_start_matches(Attempt::PARTIAL) == variant);
        let has_a_part = attempts.iter().any(|attempt| attempt.is_partial()) && !documents.is_empty();
        attempts.retain(|attempt| !attempt.is_partial());

        // An attempt is dated by its run's `asOf`, so that a run sees its own, and a replay freshens nothing.
        let (by_then, later) = attempts.split_at(attempts.partition_point(|attempt| attempt.as_of <= as_of));
        let reached = by_then.iter().rfind(|attempt| attempt.failure.is_none()).map(|attempt| attempt.as_of);
        // A copy that was made afterwards misses nothing from before.
        let covered = by_then.is_empty() && !documents.is_empty() && later.iter().any(|later| later.failure.is_none());
        let observed_at = reached.or(covered.then_some(as_of));
        let failure = by_then.last().and_then(|attempt| attempt.failure.clone());

        let state = match observed_at {
            _ if failure.is_some() => State::RefreshFailed,
            None if has_a_part => State::Stale,
            None => State::NeverFetched,
            Some(observed_at) if as_of.duration_since(observed_at) <= fresh_for => State::Fresh,
            Some(_) => State::Stale,
        };
        Ok(Held { state, observed_at, failure, documents })
    }

    /// What a reader who got `documents` from `shelf` at `as_of` is not getting, each as a phrase.
    pub fn omissions(
        &self,
        filer: &Filer,
        shelf: Shelf,
        documents: &[Document],
        as_of: Timestamp,
    ) -> Result<Vec<String>> {
        let later = self.count_later(filer, shelf, as_of)?;
        let hidden = (later > 0).then(|| {
            format!("{later} documents published after asOf, where a date with no time counts as the end of its day")
        });
        Ok(hidden.into_iter().chain(daily::missing_fields(documents)).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::cache::store::Capture;
    use crate::cache::{Collected, Telling};

    const SHELF: Shelf = Shelf { provider: "vendor", document: Some("facts") };

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second(number * 86_400).unwrap()
    }

    struct Fixture(Cache, Filer, tempfile::TempDir);

    impl Fixture {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            Self(Cache::new(folder.path(), "main"), Filer::new("XNYS", "brk-b").unwrap(), folder)
        }

        /// A refresh on day `on`, in a run as of day `as_of`, that brings `(published, value)` or fails.
        fn refresh(&self, on: i64, as_of: i64, brought: Option<&[(i64, i64)]>) -> usize {
            let failure = brought.is_none().then(|| Failure { code: "vendor-timeout".into(), message: String::new() });
            let (provider, document, variant, vendor_id) = ("vendor".into(), "facts".into(), String::new(), "1".into());
            let attempt = Attempt { provider, document, variant, vendor_id, as_of: day(as_of), failure };
            let told = |&(at, value): &(i64, i64)| Telling {
                key: "q1".into(),
                published_at: day(at),
                normalized: json!(value),
            };
            let collected =
                Collected { tellings: brought.into_iter().flatten().map(told).collect(), ..Default::default() };
            self.0
                .keep(&self.1, &attempt, &Capture { run: "run_1", instance: "agt_1", at: day(on) }, &collected)
                .unwrap()
        }

        /// The state, and the version and value in force.
        fn read(&self, as_of: i64) -> (State, Option<(u32, i64)>) {
            let filer = Filer::new("us", "BRK.B").unwrap();
            let held =
                self.0.read(&filer, SHELF, &Parameters::new(), day(as_of), SignedDuration::from_hours(48)).unwrap();
            assert!(held.documents.len() <= 1);
            (held.state, held.documents.first().map(|found| (found.version, found.normalized.as_i64().unwrap())))
        }
    }

    #[test]
    fn the_four_states_are_told_apart_and_a_failure_keeps_what_was_held() {
        let cache = Fixture::new();
        assert_eq!(cache.read(10), (State::NeverFetched, None));
        assert!(!cache.2.path().join("filings.db").exists());
        cache.refresh(10, 10, Some(&[(5, 100)]));
        cache.refresh(20, 20, None);
        assert_eq!(cache.read(4), (State::NeverFetched, None));
        assert_eq!(cache.read(6), (State::Fresh, Some((1, 100))));
        assert_eq!(cache.read(12), (State::Fresh, Some((1, 100))));
        assert_eq!(cache.read(13), (State::Stale, Some((1, 100))));
        assert_eq!(cache.read(20), (State::RefreshFailed, Some((1, 100))));
    }

    #[test]
    fn a_correction_never_displaces_what_was_in_force() {
        let cache = Fixture::new();
        cache.refresh(10, 10, Some(&[(5, 100)]));
        assert_eq!(cache.refresh(20, 20, Some(&[(5, 100), (15, 90)])), 1);
        // The vendor now tells day 15 differently, and says nothing of it.
        cache.refresh(30, 30, Some(&[(5, 100), (15, 80)]));
        // And again, as a replay of day 16 finds on day 40.
        cache.refresh(40, 16, Some(&[(5, 100), (15, 70)]));
        let in_force: Vec<_> = [14, 15, 29, 30, 39, 40].map(|as_of| cache.read(as_of).1.unwrap()).into();
        assert_eq!(in_force, [(1, 100), (2, 90), (2, 90), (3, 80), (3, 80), (4, 70)]);
        assert_eq!(cache.read(40).0, State::Stale);
    }

    #[test]
    fn the_listing_is_bounded_by_capture_too_and_names_only_ones_own_runs() {
        let cache = Fixture::new();
        cache.refresh(10, 9, Some(&[(5, 100)]));
        let listed = |instance, as_of| json!(cache.0.listing(None, None, instance, day(as_of), 9).unwrap());
        assert_eq!(listed("agt_1", 9), json!([]));
        assert_eq!(listed("agt_1", 10)[0]["observedBy"], "run_1");
        assert_eq!(listed("agt_2", 10)[0]["observedBy"], json!(null));
        assert!(Cache::new(cache.2.path(), "other").listing(None, None, "agt_1", day(10), 9).unwrap().is_empty());
    }
}
