//! Builds the library that the crate embeds. On other systems than Linux it is empty, and is never loaded.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const SOURCES: [&str; 5] = ["c/account.c", "c/files.c", "c/programs.c", "c/redirect.c", "c/shared-memory.c"];

fn main() {
    println!("cargo::rerun-if-changed=c");
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let library = folder.join("preload.so");
    if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("linux") {
        return std::fs::write(library, "").expect("cannot write to OUT_DIR");
    }

    // Linked against no libc, it takes the one of the program that loads it. Before glibc 2.34, dlsym is in a library
    // that the program may lack, so an empty stand-in makes it ask for that one. musl answers to the name too.
    let stand_in = folder.join("libdl.so.2");
    run(shared_library(&stand_in).args(["-Wl,-soname,libdl.so.2", "-xc", "/dev/null"]));
    run(shared_library(&library).args(SOURCES).arg("-Wl,--no-as-needed").arg(stand_in));
}

fn shared_library(output: &Path) -> Command {
    let mut compiler = Command::new(cc::Build::new().get_compiler().path());
    compiler.args(["-shared", "-fPIC", "-nostdlib", "-s", "-fvisibility=hidden", "-Wl,-Bsymbolic-functions"]);
    // Optimised in every profile, since passing a call on must be a jump.
    compiler.args(["-O2", "-fno-stack-protector", "-U_FORTIFY_SOURCE", "-o"]).arg(output);
    compiler
}

fn run(compiler: &mut Command) {
    assert!(compiler.status().expect("cannot start the C compiler").success(), "failed: {compiler:?}");
}
