//! The machine's view of the file system: the real one, with every folder that a test may change made private.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};

use aumos_tests::paths;
use nix::mount::{MsFlags, mount};

use crate::outside::DISK_VARIABLE;

const OVERLAID: [&str; 9] =
    ["/etc", "/usr/local", "/var/lib", "/var/log", "/var/cache", "/var/spool", "/var/mail", "/home", "/opt"];
const EMPTIED: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];
const LAYERS: &str = "/run/test-machine";
const DISK: &str = "/run/test-machine/disk";

/// The checkout and the `needed` paths stay where they are, even if that is in a folder that is emptied.
pub fn make_private(needed: &[&Path]) {
    attach("none", "/", None, MsFlags::MS_REC | MsFlags::MS_PRIVATE, "");
    attach("proc", "/proc", Some("proc"), MsFlags::empty(), "");

    let shared = paths::repository().with_file_name("shared");
    let in_place = [paths::repository(), &shared].into_iter().chain(needed.iter().copied());
    let mut kept: Vec<(PathBuf, PathBuf)> =
        in_place.filter(|path| path.is_absolute()).map(|path| (path.into(), path.into())).collect();
    kept.extend([(paths::tools(), paths::TOOLS.into()), (paths::repository().into(), paths::CHECKOUT.into())]);
    kept.extend(std::env::var_os(DISK_VARIABLE).map(|disk| (disk.into(), DISK.into())));
    let kept: Vec<(File, PathBuf)> =
        kept.into_iter().filter_map(|(source, target)| Some((File::open(source).ok()?, target))).collect();

    attach("tmpfs", "/run", Some("tmpfs"), MsFlags::empty(), "mode=755");
    for folder in OVERLAID.into_iter().filter(|folder| fs::symlink_metadata(folder).is_ok_and(|found| found.is_dir())) {
        let [upper, work] = ["upper", "work"].map(|layer| format!("{LAYERS}/{layer}{folder}"));
        fs::create_dir_all(&upper).and_then(|()| fs::create_dir_all(&work)).expect("make a layer");
        let options = format!("lowerdir={folder},upperdir={upper},workdir={work}");
        attach("overlay", folder, Some("overlay"), MsFlags::empty(), &options);
    }
    for folder in EMPTIED {
        attach("tmpfs", folder, Some("tmpfs"), MsFlags::empty(), "mode=1777");
    }
    if Path::new("/dev/mqueue").is_dir() {
        attach("mqueue", "/dev/mqueue", Some("mqueue"), MsFlags::empty(), "");
    }

    for (source, target) in kept {
        let is_folder = source.metadata().expect("examine a kept path").is_dir();
        fs::create_dir_all(if is_folder { &target } else { target.parent().expect("a folder") })
            .expect("make a folder");
        if !target.exists() {
            File::create(&target).expect("make a file to mount on");
        }
        attach(format!("/proc/self/fd/{}", source.as_raw_fd()), &target, None, MsFlags::MS_BIND, "");
        // These are the real machine's, so a test must not change them.
        if target != Path::new(DISK) {
            attach("none", &target, None, MsFlags::MS_BIND | MsFlags::MS_REMOUNT | MsFlags::MS_RDONLY, "");
        }
    }
}

/// With `--on-disk`, covers `folder` with an empty one on a real disk that has the same owner and mode.
pub fn put_on_disk(folder: &Path) {
    if !Path::new(DISK).exists() {
        return;
    }
    let real = Path::new(DISK).join(folder.file_name().expect("a named folder"));
    let found = fs::create_dir_all(folder).and_then(|()| folder.metadata()).expect("make the folder");
    fs::create_dir(&real).and_then(|()| fs::set_permissions(&real, found.permissions())).expect("make it on disk");
    chown(&real, Some(found.uid()), Some(found.gid())).expect("give it away");
    attach(&real, folder, None, MsFlags::MS_BIND, "");
}

fn attach(source: impl AsRef<Path>, target: impl AsRef<Path>, kind: Option<&str>, flags: MsFlags, options: &str) {
    let mounted = mount(Some(source.as_ref()), target.as_ref(), kind, flags, Some(options));
    mounted.unwrap_or_else(|error| panic!("cannot mount {}: {error}", target.as_ref().display()));
}
