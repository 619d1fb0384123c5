//! One manager, and its forward record as a plot and a table.

use aumos_fund::{Instance, PackageRef, Record, Score, Scored, Upgrade};
use aumos_home::packages::origin_label;

use super::html::{Html, html};
use super::plot::{self, Axes};
use crate::show::figures::{self, signed_percent};

/// How many of the newest judgements the table lists. The plot has them all.
const MOST_ROWS: usize = 200;

pub fn installed(instance: &Instance, record: Option<&Record>, face: &Html, is_open: bool) -> Html {
    let Instance { name, package, portfolio, runtime, paused, .. } = instance;
    let place = format!("on {portfolio}, with {runtime}{}", if *paused { ", paused" } else { "" });
    card(heading(face, name, package, &place), record, is_open)
}

pub fn removed(record: &Record, face: &Html) -> Html {
    let place = format!("was on {}, and has been removed", record.portfolio);
    card(heading(face, &record.instance, &record.package, &place), Some(record), false)
}

fn heading(face: &Html, name: &str, package: &PackageRef, place: &str) -> Html {
    html!(
        r#"{}<div><h3>{}</h3><p class="soft">{} {}, {}<br>{}</p></div>"#,
        *face,
        name,
        package.id,
        package.version,
        origin_label(package),
        place
    )
}

fn card(heading: Html, record: Option<&Record>, is_open: bool) -> Html {
    let Some(record) = record else {
        return html!(
            r#"<article><header>{}<p class="soft">Nothing has been judged yet.</p></header></article>"#,
            heading
        );
    };
    html!(
        r#"<details class="card" {}><summary><header>{}<dl class="means"><div><dt>Mean score</dt><dd>{}</dd></div>
<div><dt>Mean edge</dt><dd>{}</dd></div><div><dt>Scored</dt><dd>{} of {}</dd></div></dl></header></summary>{}{}
<details><summary>The newest judgements</summary><div class="wide"><table><tr><th>As of<th>Version<th>Ruled<th>Subject
<th class="figure">Score<th class="figure">Edge<th class="figure">Subject did<th>Conclusion</tr>{}</table></div></details></details>"#,
        if is_open { "open" } else { "" },
        heading,
        signed_percent(record.mean_score),
        signed_percent(record.mean_edge),
        record.scored,
        record.judgements.len(),
        scores(record),
        Html::from_iter(record.upgrades.iter().map(upgrade)),
        Html::from_iter(record.judgements.iter().rev().take(MOST_ROWS).map(row)),
    )
}

fn upgrade(Upgrade { at, from, to, .. }: &Upgrade) -> Html {
    html!(r#"<p class="soft id">Upgraded from {} to {}, which first judged on {}.</p>"#, from, to, figures::day(*at))
}

fn row(score: &Score) -> Html {
    let judgement = &score.scored;
    let remarks = [
        (judgement.action != judgement.proposed_action).then(|| format!("proposed {}", judgement.proposed_action)),
        judgement.open.then(|| "open".into()),
        score.left_out.map(|why| why.to_string()),
        judgement.unscored.clone(),
    ];
    html!(
        r#"<tr><td class="whole">{}<td>{}<td class="ruled"><b>{}</b><br><small class="soft">{}</small><td>{}<td class="figure">{}
<td class="figure">{}<td class="figure">{}<td class="words">{}</tr>"#,
        figures::day(judgement.as_of),
        score.package.version,
        judgement.action,
        remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
        judgement.subject.as_ref().map(ToString::to_string).unwrap_or_default(),
        signed_percent(judgement.score),
        signed_percent(judgement.edge),
        signed_percent(judgement.subject_return),
        super::excerpt(&judgement.conclusion),
    )
}

fn scores(record: &Record) -> Html {
    let points: Vec<(&Score, f64)> =
        record.judgements.iter().filter_map(|one| Some((one, one.scored.score?))).collect();
    let Some(axes) = Axes::around(points.iter().map(|(one, score)| (one.scored.as_of, *score))) else {
        return html!(r#"<p class="soft">Nothing can be scored until there are prices for what the book held.</p>"#);
    };

    let marks = points.iter().map(|(one, score)| {
        let Scored { as_of, action, .. } = one.scored;
        let kind = if action.moves_the_book() { "moved" } else { "held" };
        let faint = if one.counted().is_none() { "faint" } else { "" };
        let title = format!("{} {action}: {}", figures::day(as_of), signed_percent(Some(*score)));
        html!(r#"<path class="dot {} {}" d="{}"><title>{}</title></path>"#, kind, faint, axes.dot(as_of, *score), title)
    });
    let upgrades =
        record.upgrades.iter().map(|upgrade| html!(r#"<path class="upgrade" d="M{} 0V100"/>"#, axes.x(upgrade.at)));

    let content = html!(
        r#"{}<figcaption><span class="moved">■</span> moved the book <span class="held">●</span> WAIT or WATCH.
A faint one is not in the means.{}</figcaption>"#,
        plot::layer(upgrades.chain(marks).collect()),
        if record.upgrades.is_empty() { "" } else { " A dashed line is an upgrade." }
    );
    axes.frame("Each judgement's score, by its date", content)
}
