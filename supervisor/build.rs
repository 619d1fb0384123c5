//! Builds the example manager into the program, so that `demo` works from every kind of install.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const DEMO: &str = "../examples/demo";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={DEMO}");
    let mut files = Vec::new();
    list(Path::new(""), &mut files)?;
    files.sort();
    let entry = |file: &PathBuf| {
        let source = Path::new("/").join(DEMO).join(file);
        format!("({file:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {source:?}))),\n")
    };
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("demo.rs"), format!("[{}]", files.iter().map(entry).collect::<String>()))
}

fn list(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(Path::new(DEMO).join(folder))? {
        let entry = entry?;
        let path = folder.join(entry.file_name());
        if entry.file_type()?.is_dir() { list(&path, files)? } else { files.push(path) }
    }
    Ok(())
}
