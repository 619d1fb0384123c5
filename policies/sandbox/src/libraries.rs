//! The shared libraries that an ELF program brings with it, as conda's and Homebrew's Node do.

use std::fs::File;
use std::path::{Path, PathBuf};

use elf::ElfStream;
use elf::abi::{DT_NEEDED, DT_RPATH, DT_RUNPATH, SHT_DYNAMIC};
use elf::endian::AnyEndian;

/// Those found through the program's own search path, under the names that the loader asks for. The system's
/// libraries are the policy's to grant. Anything that is not ELF has none.
pub(crate) fn private_to(program: &Path) -> Vec<PathBuf> {
    let mut found = vec![program.to_path_buf()];
    let mut folders: Vec<PathBuf> = Vec::new();
    let mut next = 0;
    while let Some(object) = found.get(next).cloned() {
        next += 1;
        let Some((needed, search)) = dynamic_section(&object) else { continue };
        let origin = object.parent().unwrap_or(&object).to_string_lossy();
        let search = search.iter().flat_map(|list| list.split(':'));
        let search = search.map(|folder| folder.replace("${ORIGIN}", &origin).replace("$ORIGIN", &origin));
        folders.extend(
            search.filter(|folder| folder.starts_with('/')).filter_map(|folder| std::fs::canonicalize(folder).ok()),
        );
        for name in needed {
            let library = folders.iter().map(|folder| folder.join(&name)).find(|library| library.is_file());
            found.extend(library.filter(|library| !found.contains(library)));
        }
    }
    found.split_off(1)
}

/// The names of the libraries needed, and the search paths.
fn dynamic_section(object: &Path) -> Option<(Vec<String>, Vec<String>)> {
    let mut elf = ElfStream::<AnyEndian, _>::open_stream(File::open(object).ok()?).ok()?;
    let entries: Vec<(i64, u64)> = elf.dynamic().ok()??.iter().map(|entry| (entry.d_tag, entry.d_val())).collect();
    let is_search = |tag: i64| tag == DT_RPATH || tag == DT_RUNPATH;
    let dynamic = elf.section_headers().iter().find(|section| section.sh_type == SHT_DYNAMIC)?;
    let strings = *elf.section_headers().get(dynamic.sh_link as usize)?;
    let file = File::open(object).ok()?;
    // Node's table of strings is megabytes long, so only the entries wanted are read.
    let string = |offset: u64| {
        let mut bytes = [0; 4096];
        std::os::unix::fs::FileExt::read_at(&file, &mut bytes, strings.sh_offset.checked_add(offset)?).ok()?;
        Some(std::ffi::CStr::from_bytes_until_nul(&bytes).ok()?.to_str().ok()?.to_owned())
    };
    let with = |wanted: &dyn Fn(i64) -> bool| {
        entries.iter().filter(|(tag, _)| wanted(*tag)).filter_map(|(_, offset)| string(*offset)).collect()
    };
    Some((with(&|tag| tag == DT_NEEDED), with(&is_search)))
}
