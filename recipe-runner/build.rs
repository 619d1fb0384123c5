//! Builds the addon of fork mode, which the crate embeds.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=node/fork.c");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return;
    }
    let addon = Path::new(&env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("fork.node");
    let tool = cc::Build::new().opt_level(2).debug(false).get_compiler();
    let mut compiler = Command::new(tool.path());
    compiler.args(tool.args().iter().filter(|flag| *flag != "-static"));
    // Linked against nothing, it takes libc from the node that loads it, be that glibc or musl.
    compiler.args(["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-s", "node/fork.c"]);
    let status = compiler.arg("-o").arg(addon).status().expect("cannot start the C compiler");
    assert!(status.success(), "cannot compile node/fork.c");
}
