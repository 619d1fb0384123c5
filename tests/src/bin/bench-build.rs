//! The quick start's build from nothing, and the program's size, beside release 0.1.0.
//!
//! It leaves that release's program among the tests' tools, for `bench-large`.

#![forbid(unsafe_code)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use aumos_tests::bench::{Row, report, run_silently};
use aumos_tests::paths;

const RELEASE_COMMIT: &str = "1b18870";
const QUICK_START: &str =
    "build --locked --release --workspace --bin aumos-supervisor --bin aumos-setup --bin aumos-launcher";

/// The seconds that it takes once the dependencies are downloaded, and the program.
fn build(source: &Path, target: &Path) -> (f64, PathBuf) {
    let cargo = |words: &str| {
        run_silently(Command::new("cargo").args(words.split(' ')).current_dir(source).env("CARGO_TARGET_DIR", target));
    };
    cargo("fetch --locked");

    let start = Instant::now();
    cargo(QUICK_START);
    (start.elapsed().as_secs_f64(), target.join("release/aumos-supervisor"))
}

fn main() {
    let scratch = tempfile::tempdir().expect("a folder to build in");
    let source = scratch.path().join("source");
    let unpack = format!("mkdir \"$0\" && git archive {RELEASE_COMMIT} | tar -x -C \"$0\"");
    run_silently(Command::new("sh").args(["-c", &unpack]).arg(&source).current_dir(paths::repository()));

    let (seconds, program) = build(paths::repository(), &scratch.path().join("current"));
    let (released_seconds, released) = build(&source, &scratch.path().join("released"));

    let kept = paths::tools().join("release-0.1.0");
    fs::create_dir_all(&kept).and_then(|()| fs::copy(&released, kept.join("aumos-supervisor"))).expect("keep it");

    let megabytes = |program: &Path| fs::metadata(program).expect("a built program").len() as f64 / 1e6;
    report(
        "build",
        &[
            Row::new("The quick start's build", seconds, "s").beside("release 0.1.0", released_seconds).at_most(0.6),
            Row::new("The program's size", megabytes(&program), "MB").at_most(20.0),
            Row::new("The size of release 0.1.0", megabytes(&released), "MB").detail(),
        ],
    );
}
