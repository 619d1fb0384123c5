//! Sets `cfg(has_samples)` where the optional samples lie beside the repository, so that the tests that read them are
//! listed as ignored elsewhere.

use std::path::Path;

const SAMPLES: &str = "../../shared";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(has_samples)");
    // Watching a path that is absent would build this crate again every time.
    println!("cargo::rerun-if-changed=build.rs");
    if Path::new(SAMPLES).is_dir() {
        println!("cargo::rerun-if-changed={SAMPLES}/spec");
        println!("cargo::rustc-cfg=has_samples");
    }
}
