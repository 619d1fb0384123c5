//! Where the tests find things, outside a machine and inside one.

use std::env;
use std::path::{Path, PathBuf};

/// The programs that a machine has in [`BIN`].
pub const PROGRAMS: [&str; 3] = ["aumos-supervisor", "aumos-setup", "aumos-launcher"];
/// Where a machine has the programs, first on the operator's PATH.
pub const BIN: &str = "/usr/local/bin";
/// The privileged launcher that setup installs. The one in [`BIN`] is a plain copy.
pub const LAUNCHER: &str = "/usr/local/libexec/aumos/aumos-launcher";
/// Where a machine has [`tools`], readable by everyone.
pub const TOOLS: &str = "/opt/aumos-test-tools";
/// Where a machine has the [`repository`], readable by the operator even if it is in a closed home.
pub const CHECKOUT: &str = "/opt/checkout";
/// The name of the user for whom a machine is set up.
pub const OPERATOR: &str = "investor";
/// Set inside a machine, to the first id of the range that is its alone.
pub const FIRST_ID_VARIABLE: &str = "AUMOS_TEST_FIRST_ID";
/// Run accounts start this far into the range. The ids before them are for people.
pub const RUN_ACCOUNT_OFFSET: u32 = 100;
/// The releases of Node that `tests/run` installs.
pub const NODE_MAJORS: [u32; 4] = [18, 20, 22, 24];

/// The checkout that the tests were built from.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the tests crate is inside the repository")
}

/// A file of the optional samples beside the repository. A test that calls this is marked
/// `#[cfg_attr(not(has_samples), ignore = "needs ../shared")]`.
pub fn shared(name: &str) -> PathBuf {
    repository().with_file_name("shared").join(name)
}

/// The built programs: `$AUMOS_TEST_BIN_DIR`, else those beside a benchmark, else the debug build.
pub fn built_programs() -> PathBuf {
    let named = env::var_os("AUMOS_TEST_BIN_DIR").map(|folder| repository().join(folder));
    named.unwrap_or_else(|| built("aumos-supervisor").parent().expect("a program is in a folder").into())
}

/// A program of this workspace, from the same build as the caller.
pub fn built(program: &str) -> PathBuf {
    let beside = env::current_exe().expect("own path").with_file_name(program);
    let target = repository().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    if beside.exists() {
        beside
    } else {
        target.join(if cfg!(debug_assertions) { "debug" } else { "release" }).join(program)
    }
}

/// What `tests/run` installs: `$AUMOS_TEST_TOOLS`, or `~/.cache/aumos-test-tools`.
pub fn tools() -> PathBuf {
    let cache = || env::home_dir().expect("a home directory").join(".cache/aumos-test-tools");
    env::var_os("AUMOS_TEST_TOOLS").map_or_else(cache, PathBuf::from)
}

/// Inside a machine, the `node` of one of [`NODE_MAJORS`].
pub fn node(major: u32) -> PathBuf {
    format!("{TOOLS}/node-{major}/bin/node").into()
}

/// Inside a machine, the real `claude`. [`BIN`] has a link to it.
pub fn claude() -> PathBuf {
    format!("{TOOLS}/vendor/node_modules/@anthropic-ai/claude-code-linux-{}/claude", npm_architecture()).into()
}

/// Inside a machine, the real `codex` binary. [`BIN`] has a link to its Node wrapper, as npm makes one.
pub fn codex() -> PathBuf {
    let (package, target) = (npm_architecture(), env::consts::ARCH);
    format!("{TOOLS}/vendor/node_modules/@openai/codex-linux-{package}/vendor/{target}-unknown-linux-musl/bin/codex")
        .into()
}

fn npm_architecture() -> &'static str {
    if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" }
}
