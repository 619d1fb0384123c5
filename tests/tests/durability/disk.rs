//! A disk under the state directory that keeps only what was synced, or fails one call. `disk.c` does the watching.
//!
//! After a power cut a file has the content of its last sync, and a folder has the names of its last sync.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::process::Command;

use aumos_tests::{Machine, Run};

use crate::run_support::root;

/// What is durable, by inode. The disk is a tmpfs, which never gives one number out twice.
#[derive(Clone, Default)]
pub struct Image {
    files: BTreeMap<u64, Vec<u8>>,
    folders: BTreeMap<u64, Vec<Name>>,
    root: u64,
}

#[derive(Clone)]
struct Name {
    inode: u64,
    mode: u32,
    name: OsString,
}

pub struct Disk<'m> {
    machine: &'m Machine,
    record: PathBuf,
}

impl<'m> Disk<'m> {
    pub fn mount(machine: &'m Machine) -> Self {
        let (state, uid) = (machine.make_folder(".aumos"), machine.operator_account().uid);
        root(&format!("mount -t tmpfs -o mode=700,uid={uid} tmpfs {}", state.display())).ok();
        machine.write("disk.c", include_str!("disk.c"));
        machine.sh("cc -shared -fPIC -o disk.so disk.c").ok();
        Self { machine, record: machine.make_folder("record") }
    }

    /// The state directory as it is now, as if all of it had been synced.
    pub fn image(&self) -> Image {
        let state = self.machine.state();
        let mut image = Image { root: state.metadata().unwrap().ino(), ..Image::default() };
        image.take_in(&state);
        image
    }

    /// Makes the state directory hold `image` and nothing else.
    pub fn load(&self, image: &Image) {
        empty(&self.machine.state());
        image.write_out(image.root, &self.machine.state(), self.machine.operator_account().uid);
    }

    /// Has `command` watched, in a new record.
    pub fn watch(&self, command: &mut Command) {
        empty(&self.record);
        let state = self.machine.state();
        command.env("LD_PRELOAD", self.machine.home().join("disk.so")).env("DISK_RECORD", &self.record);
        command
            .env("DISK_DEVICE", state.metadata().unwrap().dev().to_string())
            .env("DISK_EARLY", state.join("fund.head"));
    }

    /// Each `write` and `sync` so far.
    pub fn calls(&self) -> Vec<String> {
        self.lines("calls")
    }

    pub fn syncs(&self) -> usize {
        self.lines("syncs").len()
    }

    /// What a power cut would leave of `start` after the first `syncs` syncs. With `early_head`, the disk has also
    /// written the head of its own accord.
    pub fn after_power_cut(&self, start: &Image, syncs: usize, early_head: bool) -> Image {
        let mut image = start.clone();
        for (inode, number) in self.lines("syncs").iter().take(syncs).zip(1..) {
            let (inode, content) = (inode.parse().unwrap(), fs::read(self.record.join(format!("{number}"))).unwrap());
            // The name that leads to an inode says which of the two it is.
            image.folders.insert(inode, String::from_utf8_lossy(&content).lines().filter_map(Name::parse).collect());
            image.files.insert(inode, content);
        }

        // This is the head as it was during the next sync, which the cut kept from completing.
        let early = fs::read(self.record.join(format!("{}.early", syncs + 1))).unwrap_or_default();
        let head = image.folders[&image.root].iter().find(|name| name.name == "fund.head");
        if let Some(head) = head.filter(|_| early_head && !early.is_empty()) {
            image.files.insert(head.inode, early);
        }
        image
    }

    fn lines(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.record.join(name)).unwrap_or_default().lines().map(Into::into).collect()
    }
}

impl Name {
    fn parse(line: &str) -> Option<Self> {
        let [inode, mode, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { return None };
        (name != "." && name != "..").then_some(Self {
            inode: inode.parse().ok()?,
            mode: mode.parse().ok()?,
            name: name.into(),
        })
    }
}

impl Image {
    fn take_in(&mut self, folder: &Path) {
        let mut names = Vec::new();
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let found = entry.metadata().unwrap();
            if found.is_dir() {
                self.take_in(&entry.path());
            } else if found.is_file() {
                self.files.insert(found.ino(), fs::read(entry.path()).unwrap());
            }
            names.push(Name { inode: found.ino(), mode: found.mode(), name: entry.file_name() });
        }
        self.folders.insert(folder.metadata().unwrap().ino(), names);
    }

    fn write_out(&self, folder: u64, to: &Path, owner: u32) {
        for Name { inode, mode, name } in self.folders.get(&folder).into_iter().flatten() {
            let path = to.join(name);
            match mode & libc::S_IFMT {
                libc::S_IFDIR => {
                    fs::create_dir(&path).unwrap();
                    self.write_out(*inode, &path, owner);
                }
                libc::S_IFREG => fs::write(&path, self.files.get(inode).map_or(&[][..], Vec::as_slice)).unwrap(),
                _ => continue,
            }
            fs::set_permissions(&path, Permissions::from_mode(mode & 0o777)).unwrap();
            chown(&path, Some(owner), Some(owner)).unwrap();
        }
    }
}

fn empty(folder: &Path) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }.unwrap();
    }
}
