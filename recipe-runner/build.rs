//! Builds the Node addons, which the crate embeds.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    for name in ["fork", "probe"] {
        let source = format!("node/{name}.c");
        println!("cargo::rerun-if-changed={source}");
        if env::var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
            let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
            compile(&source, &Path::new(&folder).join(format!("{name}.node")));
        }
    }
}

fn compile(source: &str, addon: &Path) {
    let tool = cc::Build::new().opt_level(2).debug(false).get_compiler();
    let mut compiler = Command::new(tool.path());
    compiler.args(tool.args().iter().filter(|flag| *flag != "-static"));
    // Linked against nothing, it takes libc from the node that loads it, be that glibc or musl.
    compiler.args(["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-s", source]);
    let status = compiler.arg("-o").arg(addon).status().expect("cannot start the C compiler");
    assert!(status.success(), "cannot compile {source}");
}
