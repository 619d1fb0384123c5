//! All portfolios on the same axes, and the table that compares them.

use aumos_amp::time::Timestamp;
use aumos_fund::{Day, Performance, Record};
use aumos_run::{Compared, Comparison};

use super::html::{Html, html};
use super::plot::{self, Axes};
use crate::show::{comparison, figures};

/// The style sheet has this many colours. They come round again in each of the [`STROKES`].
const COLOURS: usize = 10;
const STROKES: [&str; 4] = ["solid", "dashed", "dotted", "heavy"];
/// No screen shows more of one line.
const MOST_POINTS: usize = 500;

type Points = Vec<(Timestamp, f64)>;

pub fn portfolios(comparison: &Comparison, records: &[Record]) -> Html {
    if comparison.portfolios.is_empty() {
        return html!(r#"<p class="soft">There is no portfolio yet. <code>portfolio import</code> makes one.</p>"#);
    }
    let notes = comparison.notes.iter().map(|note| html!(r#"<li class="words">{}</li>"#, super::message(note)));
    html!(
        r#"<article>{}{}<ul class="soft notes">{}</ul></article>"#,
        chart(comparison, records),
        table(comparison),
        Html::from_iter(notes)
    )
}

fn chart(comparison: &Comparison, records: &[Record]) -> Html {
    let performances = || comparison.portfolios.iter().map(|row| &row.performance);
    let returns: Vec<Points> = performances().map(|one| points(one, |day| day.r#return)).collect();
    let longest = performances().filter(|one| one.benchmark.is_some()).min_by_key(|one| one.since);
    let benchmark = longest.map(|one| points(one, |day| day.benchmark)).unwrap_or_default();
    let Some(axes) = Axes::around(returns.iter().flatten().chain(&benchmark).copied()) else {
        return html!(r#"<p class="soft">There is nothing to draw until all that a portfolio holds has a price.</p>"#);
    };

    // The keys are in the order in which the lines end, highest first.
    let mut ranked = Vec::from_iter(performances().zip(&returns).enumerate());
    let latest = |one: &Performance| one.r#return.unwrap_or(f64::NEG_INFINITY);
    ranked.sort_by(|(_, (a, _)), (_, (b, _))| latest(b).total_cmp(&latest(a)));

    let mut keys = Vec::new();
    for (index, (one, points)) in ranked {
        let shapes = html!("{}{}", line(&axes, points), upgrades(&axes, points, one, records));
        keys.push(key(&style(index), &one.portfolio.id, one.r#return, shapes));
    }
    if let Some((one, name)) = longest.zip(comparison.benchmark.as_ref()) {
        keys.push(key("benchmark", &format!("{name} (benchmark)"), one.benchmark, line(&axes, &benchmark)));
    }

    let is_upgraded = records.iter().any(|record| !record.upgrades.is_empty());
    let hint = if is_upgraded { " A dot on a line is an upgrade of its manager." } else { "" };
    let content = html!(
        r#"<ul class="keys">{}</ul><figcaption>Return, without deposits and withdrawals. Point at a name, or tap it, to single out its line.{}</figcaption>"#,
        Html::from_iter(keys),
        hint
    );
    html!(r#"<div class="chart">{}</div>"#, axes.frame("The return of each portfolio", content))
}

/// Zero at the start, and then each day's figure.
fn points(performance: &Performance, figure: fn(&Day) -> Option<f64>) -> Points {
    let days = performance.days.iter().filter_map(|day| Some((day.at, figure(day)?)));
    let start = days.clone().next().map(|_| (performance.since, 0.0));
    start.into_iter().chain(days).collect()
}

fn line(axes: &Axes, points: &Points) -> Html {
    // Counted from the end, so that the latest value is always drawn.
    let drawn = points.iter().rev().step_by(points.len().div_ceil(MOST_POINTS).max(1));
    let corners: String = drawn.map(|(at, value)| format!("{},{} ", axes.x(*at), axes.y(*value))).collect();
    html!(r#"<polyline points="{}"/>"#, corners)
}

fn upgrades(axes: &Axes, points: &Points, performance: &Performance, records: &[Record]) -> Html {
    let upgrades = records.iter().flat_map(|record| &record.upgrades);
    let here =
        upgrades.filter(|upgrade| upgrade.portfolio == performance.portfolio.id && upgrade.at >= performance.since);
    let on_the_line = here.filter_map(|upgrade| points.iter().find(|(at, _)| *at >= upgrade.at));
    on_the_line.map(|(at, value)| html!(r#"<path class="dot" d="{}"/>"#, axes.dot(*at, *value))).collect()
}

/// A line is written inside its key, which lets the style sheet single it out with no script.
fn key(style: &str, name: &str, latest: Option<f64>, shapes: Html) -> Html {
    html!(
        r#"<li class="{}" tabindex="0">{}<i class="swatch"></i><span>{} <b>{}</b></span></li>"#,
        style,
        plot::layer(shapes),
        name,
        figures::signed_percent(latest)
    )
}

fn style(index: usize) -> String {
    format!("colour{} {}", index % COLOURS, STROKES[index / COLOURS % STROKES.len()])
}

/// The returns come first, since a phone shows only the first few columns.
fn table(comparison: &Comparison) -> Html {
    let [name, _managers, since, value, figures @ ..] = comparison::HEADER;
    let header = [name].into_iter().chain(figures).chain([value, since]).map(|title| html!("<th>{}", title));

    let row = |(index, row): (usize, &Compared)| {
        let [name, managers, since, value, figures @ ..] = comparison::cells(row);
        let managers = if row.managers.is_empty() { Html::default() } else { html!("<small>{}</small>", managers) };
        let cells = Html::from_iter(figures.into_iter().chain([value, since]).map(|cell| html!("<td>{}", cell)));
        html!(r#"<tr><th class="{}"><i class="swatch"></i>{}{}{}</tr>"#, style(index), name, managers, cells)
    };
    html!(
        r#"<p class="soft id narrow">The table scrolls sideways.</p>
<div class="wide" tabindex="0"><table class="comparison"><tr>{}</tr>{}</table></div>"#,
        Html::from_iter(header),
        Html::from_iter(comparison.portfolios.iter().enumerate().map(row))
    )
}
