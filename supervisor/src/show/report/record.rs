//! One package version's forward record, as a plot and a table.

use aumos_fund::{Scored, Track};

use super::html::{Html, html};
use crate::show::figures;

/// How many of the newest judgements the table lists. The plot has them all.
const MOST_ROWS: usize = 200;

/// The plot's area inside its frame of 720 by 220.
const LEFT: f64 = 56.0;
const RIGHT: f64 = 700.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 190.0;

pub fn track(track: &Track, face: &Html) -> Html {
    let count = |which: fn(&Scored) -> bool| track.judgements.iter().filter(|judgement| which(judgement)).count();
    let caveats = [
        (count(|judgement| judgement.open), "still open"),
        (count(|judgement| judgement.unscored.is_some()), "without prices"),
        (count(|judgement| judgement.backdated), "backdated"),
    ];
    let caveats: String =
        caveats.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!(", {count} {what}")).collect();
    html!(
        r#"<article><header>{}<div><h3>{} <span class="soft">{}</span></h3>
<p class="soft">{} · Judgements: {}{}</p></div>
<dl class="means"><div><dt>Mean score</dt><dd>{}</dd></div><div><dt>Mean edge</dt><dd>{}</dd></div>
<div><dt>Scored</dt><dd>{}</dd></div></dl></header>{}
<details><summary>The newest judgements</summary><div class="wide"><table><tr><th>As of<th>Ruled<th>Subject
<th class="figure">Score<th class="figure">Edge<th class="figure">Subject did<th>Conclusion</tr>{}</table></div></details></article>"#,
        *face,
        track.package.id,
        track.package.version,
        aumos_home::packages::origin_label(&track.package),
        track.judgements.len(),
        caveats,
        signed(track.mean_score),
        signed(track.mean_edge),
        track.scored,
        plot(&track.judgements),
        Html::from_iter(track.judgements.iter().rev().take(MOST_ROWS).map(row)),
    )
}

fn signed(fraction: Option<f64>) -> String {
    let sign = if fraction.is_some_and(|fraction| fraction > 0.0) { "+" } else { "" };
    format!("{sign}{}", figures::percent(fraction))
}

fn row(judgement: &Scored) -> Html {
    let remarks = [
        (judgement.action != judgement.proposed_action).then(|| format!("proposed {}", judgement.proposed_action)),
        judgement.open.then(|| "open".into()),
        judgement.backdated.then(|| "backdated".into()),
        judgement.unscored.clone(),
    ];
    html!(
        r#"<tr><td class="whole">{}<td><b>{}</b> <span class="soft">{}</span><td>{}<td class="figure">{}<td class="figure">{}
<td class="figure">{}<td class="words">{}</tr>"#,
        figures::day(judgement.as_of),
        judgement.action,
        remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
        judgement.subject.as_ref().map(ToString::to_string).unwrap_or_default(),
        signed(judgement.score),
        signed(judgement.edge),
        signed(judgement.subject_return),
        super::excerpt(&judgement.conclusion),
    )
}

fn plot(judgements: &[Scored]) -> Html {
    let points: Vec<(&Scored, f64)> = judgements.iter().filter_map(|one| Some((one, one.score?))).collect();
    let (Some((first, _)), Some((last, _))) = (points.first(), points.last()) else {
        return html!(r#"<p class="soft">Nothing can be scored until there are prices for what the book held.</p>"#);
    };
    let (low, high) =
        points.iter().fold((-0.005_f64, 0.005_f64), |(low, high), (_, score)| (low.min(*score), high.max(*score)));
    let step = round_step((high - low) / 5.0);
    let (lowest, highest) = ((low / step).floor(), (high / step).ceil());
    let y = |score: f64| format!("{:.1}", BOTTOM - (score / step - lowest) / (highest - lowest) * (BOTTOM - TOP));
    let span = last.as_of.duration_since(first.as_of).as_secs_f64();
    let x = |judgement: &Scored| {
        let along = if span > 0.0 { judgement.as_of.duration_since(first.as_of).as_secs_f64() / span } else { 0.5 };
        format!("{:.1}", LEFT + 12.0 + along * (RIGHT - LEFT - 24.0))
    };
    let grid = (lowest as i32..=highest as i32).map(|line| {
        let level = f64::from(line) * step;
        let (class, label) = (if line == 0 { "zero" } else { "grid" }, format!("{:.1}%", level * 100.0));
        let rule = html!(r#"<path class="{}" d="M{} {}H{}"/>"#, class, LEFT, y(level), RIGHT);
        html!(r#"{}<text x="{}" y="{}" dy="4" text-anchor="end">{}</text>"#, rule, LEFT - 8.0, y(level), label)
    });
    let marks = points.iter().map(|(judgement, score)| {
        let kind = if judgement.action.moves_the_book() { "moved" } else { "held" };
        let outline = if judgement.action.moves_the_book() {
            "m0 -6l6 6l-6 6l-6 -6z"
        } else {
            "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0"
        };
        let title = format!("{} {}: {}", figures::day(judgement.as_of), judgement.action, signed(Some(*score)));
        let open = if judgement.open { "open" } else { "" };
        html!(
            r#"<path class="{} {}" d="M{} {}{}"><title>{}</title></path>"#,
            kind,
            open,
            x(judgement),
            y(*score),
            outline,
            title
        )
    });
    html!(
        r#"<svg class="plot" viewBox="0 0 720 220" role="img" aria-label="Each judgement's score, by its date">{}{}
<text x="{}" y="212">{}</text><text x="{}" y="212" text-anchor="end">{}</text></svg>
<p class="soft key"><span class="moved">◆</span> moved the book <span class="held">●</span> WAIT or WATCH
<span>○</span> still open</p>"#,
        Html::from_iter(grid),
        Html::from_iter(marks),
        LEFT,
        figures::day(first.as_of),
        RIGHT,
        figures::day(last.as_of),
    )
}

/// The next of 1, 2, 5, 10, … from `rough` up.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= rough).unwrap_or(10.0 * power)
}
