//! A manager's face, derived from a seed, so that there is no image to ship.

use aumos_amp::manifest::Character;
use sha2::{Digest, Sha256};

use super::html::{Html, html};

/// The one generator that is known. Under any other, the face is that of the package's id.
const GENERATOR: &str = "aumos-pixel-v1";

const SKIN: [&str; 6] = ["#ffdbb4", "#f1c27d", "#e0ac69", "#c68642", "#a9714b", "#8d5a3b"];
const HAIR: [&str; 8] = ["#2b2b33", "#5a3825", "#b5651d", "#e3c16f", "#9aa0a6", "#a4332b", "#3b5b92", "#f0ede6"];
const INK: &str = "#22252b";

/// Rectangles on a grid of 12, as x, y, width and height.
type Shape = &'static [[u8; 4]];

const HAIRCUTS: [Shape; 6] = [
    &[[3, 1, 6, 2], [2, 2, 1, 3], [9, 2, 1, 3]],
    &[[3, 1, 6, 2], [2, 2, 1, 8], [9, 2, 1, 8]],
    &[[2, 1, 7, 2], [2, 3, 3, 1], [9, 2, 1, 2]],
    &[[2, 3, 1, 3], [9, 3, 1, 3]],
    &[[5, 0, 2, 1], [3, 1, 6, 2]],
    &[[2, 0, 8, 3], [1, 1, 2, 5], [9, 1, 2, 5]],
];
const EYES: [Shape; 3] =
    [&[[4, 5, 1, 1], [7, 5, 1, 1]], &[[4, 4, 1, 2], [7, 4, 1, 2]], &[[3, 4, 6, 1], [4, 5, 1, 1], [7, 5, 1, 1]]];
const MOUTHS: [Shape; 3] = [&[[5, 7, 2, 1]], &[[4, 7, 4, 1]], &[[4, 7, 1, 1], [5, 8, 2, 1], [7, 7, 1, 1]]];

pub fn face(package_id: &str, character: Option<&Character>) -> Html {
    let seed = character.filter(|character| character.generator == GENERATOR).map_or(package_id, |known| &known.seed);
    let hash = Sha256::digest(seed);
    let pick = |byte: usize, choices: usize| usize::from(hash[byte]) % choices;
    let hue = |byte: usize| u32::from(hash[byte]) * 360 / 256;
    let layers: [(String, Shape); 6] = [
        (format!("hsl({} 55% 85%)", hue(0)), &[[0, 0, 12, 12]]),
        (format!("hsl({} 45% 38%)", hue(1)), &[[2, 10, 8, 2]]),
        (SKIN[pick(2, SKIN.len())].into(), &[[3, 2, 6, 7], [5, 9, 2, 2]]),
        (HAIR[pick(3, HAIR.len())].into(), HAIRCUTS[pick(4, HAIRCUTS.len())]),
        (INK.into(), EYES[pick(5, EYES.len())]),
        ("#8c3b3b".into(), MOUTHS[pick(6, MOUTHS.len())]),
    ];
    let paths = layers.iter().map(|(colour, shape)| {
        let outline: String =
            shape.iter().map(|[x, y, width, height]| format!("M{x} {y}h{width}v{height}h-{width}z")).collect();
        html!(r#"<path fill="{}" d="{}"/>"#, colour, outline)
    });
    html!(
        r#"<svg class="face" viewBox="0 0 12 12" shape-rendering="crispEdges" aria-hidden="true">{}</svg>"#,
        Html::from_iter(paths)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_face_follows_its_seed_and_falls_back_to_the_id() {
        let with = |generator: &str| {
            face("id", Some(&Character { generator: generator.into(), seed: "seed".into() })).into_string()
        };
        assert_eq!(with(GENERATOR), face("seed", None).into_string());
        assert_eq!(with("unheard-of"), face("id", None).into_string());
        assert_ne!(with(GENERATOR), with("unheard-of"));
    }
}
