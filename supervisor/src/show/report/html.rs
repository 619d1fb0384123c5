//! Markup that only a template of ours can make. Whatever is put into one is escaped, unless it is markup already.

use std::fmt::Display;

#[derive(Default)]
pub struct Html(String);

/// Like `format!`, with every argument escaped. `concat!` keeps a template from capturing a variable unescaped.
macro_rules! html {
    ($template:literal $(, $argument:expr)* $(,)?) => {
        $crate::show::report::html::Html::of_template(
            format!(concat!($template) $(, $crate::show::report::html::Embed::embed(&$argument))*)
        )
    };
}
pub(super) use html;

pub trait Embed {
    fn embed(&self) -> String;
}

impl<T: Display> Embed for T {
    fn embed(&self) -> String {
        let text = aumos_amp::text::block(&self.to_string());
        text.replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;")
            .replace('"', "&quot;")
            .replace('\'', "&#39;")
    }
}

impl Embed for Html {
    fn embed(&self) -> String {
        self.0.clone()
    }
}

impl Html {
    /// For [`html!`], and for text that is built into the program.
    pub fn of_template(markup: String) -> Self {
        Self(markup)
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(parts: I) -> Self {
        Self(parts.into_iter().map(|part| part.0).collect())
    }
}
