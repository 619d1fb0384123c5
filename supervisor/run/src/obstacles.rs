//! What would keep a run from doing its job, as far as that is known before its model is asked anything.

use aumos_amp::{Manifest, Task};
use aumos_home::{Home, data};

use crate::{Warning, WarningCode};

/// What a run is about to be asked.
#[derive(Clone, Copy, Debug)]
pub struct Asked {
    /// Its task.
    pub task: Task,
    /// Whether it is given an asset to review.
    pub has_subject: bool,
    /// Whether any event is waiting for it.
    pub has_events: bool,
}

/// Each obstacle to a run of the instance `name`, with the command that removes it.
pub fn obstacles(operator: &Home, name: &str, manifest: &Manifest, asked: Asked) -> Vec<Warning> {
    let unserved = |(tool, why)| {
        Warning::new(
            WarningCode::ToolNotServed,
            format!("{name} requires the tool {tool}, and is not served it: {why}"),
        )
    };
    let mut found: Vec<_> = data::unserved_tools(operator, manifest).into_iter().map(unserved).collect();

    if asked.task == Task::AssetReview && !asked.has_subject {
        let remedy = format!("name one with `aumos-supervisor run {name} --subject ASSET`");
        found.push(Warning::new(
            WarningCode::NoSubject,
            format!("{name} has an ASSET_REVIEW with no subject; {remedy}"),
        ));
    }
    if asked.task == Task::EventReview && !asked.has_events {
        let remedy = format!("post one with `aumos-supervisor event manual SUMMARY --instance {name}`");
        found.push(Warning::new(WarningCode::NoEvent, format!("{name} has an EVENT_REVIEW with no event; {remedy}")));
    }
    found
}
