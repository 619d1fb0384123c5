//! The report: one HTML page that runs no script and loads nothing.

mod face;
mod html;
mod record;
mod runs;

use std::collections::BTreeMap;

use aumos_fund::{Fund, Instance, OrderSet, OrderState, PackageRef, Track};
use aumos_home::{Home, Result};
use aumos_package::Store;

use self::html::{Html, html};
use super::figures;

pub fn page(
    home: &Home,
    fund: &Fund,
    tracks: &[Track],
    orders: &[OrderSet],
    horizon_days: u16,
    most_runs: usize,
) -> Result<String> {
    let (instances, runs) = (fund.instances()?, fund.runs(None, most_runs)?);
    let packages = instances.iter().map(|instance| &instance.package).chain(runs.iter().map(|run| &run.package));
    let faces = faces(home, packages.chain(tracks.iter().map(|track| &track.package)));
    let face = |package: &PackageRef| &faces[package.id.as_str()];
    let runs = runs.iter().map(|run| runs::run(home, fund, run, face(&run.package))).collect::<Result<Vec<_>>>()?;
    let journal = fund.verify_journal(None)?;
    let sound = html!("The journal is sound up to entry {}, whose hash is {}.", journal.head.seq, journal.head.hash);
    Ok(html!(
        r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Aumos report</title><style>{}</style></head><body><h1>Aumos report</h1><p class="soft id">{}. {}</p>
<h2>Pending orders</h2>{}<h2>Managers</h2><div class="managers">{}</div>
<h2>Forward record</h2><p class="soft">A judgement's score is the return of the book as it was ruled, held for {} days,
with splits and dividends and without costs. Its edge is that score less the return of the book left alone.
A few judgements show luck, not skill.</p>{}<h2>Runs</h2>{}</body></html>
"#,
        Html::of_template(include_str!("style.css").into()),
        figures::minute(fund.now()),
        journal.fault.map_or(sound, |fault| html!(r#"<b class="bad">The journal is broken: {}.</b>"#, fault)),
        section(orders.iter().map(pending), "No orders wait."),
        section(instances.iter().map(|instance| manager(instance, face(&instance.package))), "None is installed."),
        horizon_days,
        section(tracks.iter().map(|track| record::track(track, face(&track.package))), "Nothing has been judged yet."),
        section(runs.into_iter(), "Nothing has run yet."),
    )
    .into_string())
}

/// By package id. A package whose bytes are gone has the face of its id.
fn faces<'a>(home: &Home, packages: impl Iterator<Item = &'a PackageRef>) -> BTreeMap<&'a str, Html> {
    let store = Store::open(home.path().join("packages"));
    let mut faces = BTreeMap::new();
    for package in packages {
        faces.entry(package.id.as_str()).or_insert_with(|| {
            let character = store.get(&package.digest).ok().and_then(|stored| stored.manifest.character.clone());
            face::face(&package.id, character.as_ref())
        });
    }
    faces
}

fn section(parts: impl ExactSizeIterator<Item = Html>, if_empty: &str) -> Html {
    if parts.len() == 0 { html!(r#"<p class="soft">{}</p>"#, if_empty) } else { parts.collect() }
}

/// A model may write without end, and the journal has all of it.
fn excerpt(text: &str) -> String {
    text.char_indices().nth(600).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn manager(instance: &Instance, face: &Html) -> Html {
    let Instance { name, package, portfolio, runtime, paused, .. } = instance;
    html!(
        r#"<article><header>{}<div><h3>{}</h3><p class="soft">{} {}, {}<br>on {}, with {}{}</p></div></header></article>"#,
        *face,
        name,
        package.id,
        package.version,
        aumos_home::packages::origin_label(package),
        portfolio,
        runtime,
        if *paused { ", paused" } else { "" },
    )
}

fn pending(set: &OrderSet) -> Html {
    let rows = set.orders.iter().map(|order| {
        let approved = set.answer.trades.iter().find(|trade| trade.order_id == order.order_id);
        html!(
            r#"<tr><td>{}<td>{}<td class="figure">{}<td class="figure">{}<td class="figure">{}</tr>"#,
            order.side,
            order.asset,
            figures::percent(order.from_weight),
            figures::percent(Some(order.target_weight)),
            approved.map_or("set at approval".into(), |trade| figures::number(trade.quantity)),
        )
    });
    let next = match set.state {
        OrderState::Waiting => {
            html!("Until {}: <code>aumos-supervisor orders approve {}</code>", figures::minute(set.lapses_at), set.id)
        }
        _ => html!("Place these with your broker, sells first, and then import your holdings again."),
    };
    html!(
        r#"<article><h3>{} by {} on {} <span class="tag {}">{}</span></h3><p class="words">{}</p><div class="wide"><table>
<tr><th>Side<th>Asset<th class="figure">From<th class="figure">To<th class="figure">Quantity</tr>{}</table></div>
<p class="soft id">{}</p></article>"#,
        set.action,
        set.instance,
        set.portfolio,
        set.state,
        set.state,
        excerpt(&set.conclusion),
        Html::from_iter(rows),
        next,
    )
}
