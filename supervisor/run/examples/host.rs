//! A host that embeds two runs at once, and cancels one of them.
//!
//! `host KEPT CANCELLED [VARIABLE]...` runs the two installed instances, handing each the named variables. It cancels
//! the second as soon as its agent is launched, and prints each report as a line of JSON.

use std::error::Error;
use std::time::Duration;

use aumos_home::{Home, Site};
use aumos_run::{Event, Request};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [kept, cancelled, variables @ ..] = &arguments[..] else {
        return Err("usage: host KEPT CANCELLED [VARIABLE]...".into());
    };

    // The keepers and the bridge are the `aumos-supervisor` on the PATH, and never this program.
    let home = Home::of(Site::from_process()?)?;
    let request = |instance: &str| Request::new(instance).timeout(Duration::from_secs(1800)).pass_env(variables);

    // Both are under way once these calls return.
    let kept = aumos_run::start(&home, request(kept))?;
    let cancelled = aumos_run::start(&home, request(cancelled))?;

    if cancelled.events().any(|event| matches!(event, Event::Launched { .. })) {
        cancelled.canceller().cancel("the host changed its mind");
    }
    for event in kept.events() {
        eprintln!("{}: {event:?}", kept.id());
    }

    for report in [kept.wait(), cancelled.wait()] {
        println!("{}", serde_json::to_string(&report)?);
    }
    Ok(())
}
