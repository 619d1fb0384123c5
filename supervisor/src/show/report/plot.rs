//! Axes of returns against time. The drawing stretches to any width, and the labels are HTML so that they do not.

use aumos_amp::time::Timestamp;

use super::html::{Html, html};
use crate::show::figures;

/// Positions are percentages of the plot's width and height.
pub struct Axes {
    first: Timestamp,
    last: Timestamp,
    /// The return between two grid lines.
    step: f64,
    /// The outermost grid lines, in steps from zero.
    lowest: f64,
    highest: f64,
}

impl Axes {
    /// Axes that hold zero and all of `points`, if there are any.
    pub fn around(points: impl Iterator<Item = (Timestamp, f64)> + Clone) -> Option<Self> {
        let times = points.clone().map(|(at, _)| at);
        let (first, last) = (times.clone().min()?, times.max()?);
        let (low, high) =
            points.fold((-0.005_f64, 0.005_f64), |(low, high), (_, value)| (low.min(value), high.max(value)));

        let step = round_step((high - low) / 6.0);
        Some(Self { first, last, step, lowest: (low / step).floor(), highest: (high / step).ceil() })
    }

    pub fn x(&self, at: Timestamp) -> String {
        let span = self.last.duration_since(self.first).as_secs_f64();
        let along = if span > 0.0 { at.duration_since(self.first).as_secs_f64() / span } else { 0.5 };
        format!("{:.2}", 1.0 + along.clamp(0.0, 1.0) * 98.0)
    }

    pub fn y(&self, value: f64) -> String {
        format!("{:.2}", (self.highest - value / self.step) / (self.highest - self.lowest) * 100.0)
    }

    /// A path that is drawn as one dot.
    pub fn dot(&self, at: Timestamp, value: f64) -> String {
        format!("M{} {}h.001", self.x(at), self.y(value))
    }

    /// The grid and its labels, with `content` on top of them.
    pub fn frame(&self, label: &str, content: Html) -> Html {
        let decimals = usize::from(self.step < 0.01);
        let grid = (self.lowest as i32..=self.highest as i32).map(|line| {
            let level = f64::from(line) * self.step;
            let (class, text) = (if line == 0 { "zero" } else { "grid" }, format!("{:.decimals$}%", level * 100.0));
            html!(r#"<div class="{}" style="top:{}%"><span>{}</span></div>"#, class, self.y(level), text)
        });
        let half = self.last.duration_since(self.first) / 2;
        html!(
            r#"<figure class="plot" aria-label="{}"><div class="area">{}</div>
<p class="dates"><span>{}</span><span>{}</span><span>{}</span></p>{}</figure>"#,
            label,
            Html::from_iter(grid),
            figures::day(self.first),
            if half.as_hours() < 24 { String::new() } else { figures::day(self.first + half) },
            figures::day(self.last),
            content,
        )
    }
}

/// Shapes that lie over a frame's grid, wherever in the frame they are written.
pub fn layer(shapes: Html) -> Html {
    html!(r#"<svg class="layer" viewBox="0 0 100 100" preserveAspectRatio="none">{}</svg>"#, shapes)
}

/// The next of 1, 2, 5, 10, … from `rough` up.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|factor| factor * power).find(|step| *step >= rough).unwrap_or(10.0 * power)
}
