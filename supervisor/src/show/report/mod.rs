//! The report: one HTML page that runs no script and loads nothing.

mod face;
mod html;
mod needs_you;
mod plot;
mod portfolios;
mod record;
mod runs;

use std::collections::BTreeMap;

use aumos_fund::{Audit, Fund, Instance, OrderSet, PackageRef, Record, Run};
use aumos_home::{Home, Result};
use aumos_package::Store;
use aumos_run::Comparison;
use aumos_service::Attention;

use self::html::{Html, html};
use super::figures;

/// With more managers than this, each one's record starts folded.
const MOST_UNFOLDED: usize = 4;

/// What the page shows, in its order.
pub struct Page {
    pub attention: Vec<Attention>,
    /// Those that a person has to answer or to place.
    pub orders: Vec<OrderSet>,
    pub comparison: Comparison,
    pub instances: Vec<Instance>,
    pub horizon_days: u16,
    pub records: Vec<Record>,
    pub runs: Vec<Run>,
    pub audit: Audit,
}

/// By package id.
type Faces<'a> = BTreeMap<&'a str, Html>;

impl Page {
    pub fn html(&self, home: &Home, fund: &Fund) -> Result<String> {
        let faces = self.faces(home);
        let runs = self.runs.iter().map(|run| runs::run(home, fund, run, &faces[run.package.id.as_str()]));

        let (head, fault) = (&self.audit.chain.head, self.audit.findings().into_iter().next());
        let is_vouched_for = fault.is_none() && head.seq > 0;
        let sound = html!("The journal is sound up to entry {}, whose hash is {}.", head.seq, head.hash);
        let broken = fault
            .map(|fault| html!(r#"<article class="notice bad">The journal is broken: {}.</article>"#, message(&fault)));
        let scoring = html!(
            r#"<p class="soft">A judgement's score is the return of the book as it was ruled, held for {} days,
with splits and dividends and without costs. Its edge is that score less the return of the book left alone.
A few judgements show luck, not skill.</p>"#,
            self.horizon_days
        );

        let page = html!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Aumos report</title><style>{}</style></head><body><h1>Aumos report</h1><p class="soft id">{}</p>
<h2>Needs you</h2>{}<h2>Portfolios</h2>{}
<h2>Managers</h2>{}{}<h2>Runs</h2>{}<p class="soft id">{}</p></body></html>
"#,
            Html::of_template(include_str!("style.css").into()),
            figures::minute(fund.now()),
            needs_you::needs_you(broken, &self.attention, &self.orders),
            portfolios::portfolios(&self.comparison, &self.records),
            if self.records.is_empty() { Html::default() } else { scoring },
            section(self.managers(&faces), "None is installed. Nothing has been judged yet."),
            section(runs.collect::<Result<_>>()?, "Nothing has run yet."),
            if is_vouched_for { sound } else { Html::default() },
        );
        Ok(page.into_string())
    }

    /// Those that are installed, and then the removed ones that have a record.
    fn managers(&self, faces: &Faces) -> Vec<Html> {
        let is_open = self.instances.len() <= MOST_UNFOLDED;
        let installed = self.instances.iter().map(|instance| {
            let record = self.records.iter().find(|record| record.instance_id == instance.id);
            record::installed(instance, record, &faces[instance.package.id.as_str()], is_open)
        });

        let is_removed = |record: &&Record| self.instances.iter().all(|instance| instance.id != record.instance_id);
        let removed = self.records.iter().filter(is_removed);
        installed.chain(removed.map(|record| record::removed(record, &faces[record.package.id.as_str()]))).collect()
    }

    /// A package whose bytes are gone has the face of its id.
    fn faces(&self, home: &Home) -> Faces<'_> {
        let installed = self.instances.iter().map(|instance| &instance.package);
        let past = self.runs.iter().map(|run| &run.package).chain(self.records.iter().map(|record| &record.package));

        let store = Store::open(home.path().join("packages"));
        let mut faces = Faces::new();
        for PackageRef { id, digest, .. } in installed.chain(past) {
            faces.entry(id).or_insert_with(|| {
                let character = store.get(digest).ok().and_then(|stored| stored.manifest.character.clone());
                face::face(id, character.as_ref())
            });
        }
        faces
    }
}

fn section(parts: Vec<Html>, if_empty: &str) -> Html {
    if parts.is_empty() { html!(r#"<p class="soft">{}</p>"#, if_empty) } else { parts.into_iter().collect() }
}

/// A message as a terminal shows it, with what stands between backticks set as code.
fn message(text: &str) -> Html {
    let part =
        |(index, part): (usize, &str)| if index % 2 == 1 { html!("<code>{}</code>", part) } else { html!("{}", part) };
    text.split('`').enumerate().map(part).collect()
}

/// A model may write without end, and the journal has all of it.
fn excerpt(text: &str) -> String {
    figures::excerpt(text, 600)
}
