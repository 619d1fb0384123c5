//! One change to the machine: how it reads, and how it is made. Nothing else in setup alters anything.

use std::fmt;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, fchown};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::error::{Error, Result};

/// Tools are looked for here and not on the caller's PATH. The last folder is where NixOS has them.
const SYSTEM_PATH: &str = "/usr/sbin:/usr/bin:/sbin:/bin:/run/current-system/sw/bin";

const CAPABILITY_ATTRIBUTE: &str = "security.capability";
/// `cap_setgid,cap_setuid=ep` as the kernel's `vfs_cap_data`, in little-endian words: revision 2 with the effective
/// flag, then bits 6 and 7 permitted, and nothing inheritable.
const SET_ID_CAPABILITIES: [u8; 20] = [1, 0, 0, 2, 0xc0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];

/// One step of a plan, which can be shown or applied.
pub enum Change {
    Run(Tool),
    /// `userdel` takes the group along on some systems, so the command is run only if it is still there.
    RemoveGroup {
        name: String,
        command: Tool,
    },
    MakeFolder {
        path: PathBuf,
        access: Access,
    },
    SetAccess {
        path: PathBuf,
        access: Access,
    },
    WriteFile {
        path: PathBuf,
        content: Vec<u8>,
        access: Access,
        privilege: Privilege,
    },
    RemoveFile(PathBuf),
    RemoveFolderIfEmpty(PathBuf),
}

/// A file's owner and mode.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub uid: u32,
    pub gid: u32,
    pub mode: u32,
}

/// What executing a file grants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Privilege {
    None,
    SetIdCapabilities,
    SetUid,
}

/// A system program and its arguments. No shell is involved.
pub struct Tool(Vec<String>);

impl Change {
    pub fn apply(&self) -> Result {
        match self {
            Self::RemoveGroup { name, .. } if nix::unistd::Group::from_name(name)?.is_none() => Ok(()),
            Self::Run(command) | Self::RemoveGroup { command, .. } => command.run().map(drop),
            Self::MakeFolder { path, access } => {
                fs::create_dir(path).and_then(|()| access.set(path)).map_err(Error::io("make", path))
            }
            Self::SetAccess { path, access } => access.set(path).map_err(Error::io("set the owner and mode of", path)),
            Self::WriteFile { path, content, access, privilege } => {
                replace_whole(path, content, *access, *privilege).map_err(Error::io("write", path))
            }
            Self::RemoveFile(path) => fs::remove_file(path).map_err(Error::io("remove", path)),
            Self::RemoveFolderIfEmpty(path) => match fs::remove_dir(path) {
                Err(cause) if cause.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
                removed => removed.map_err(Error::io("remove", path)),
            },
        }
    }
}

/// Where a file is written before it takes its place.
pub fn draft_of(path: &Path) -> PathBuf {
    path.with_added_extension("aumos-new")
}

/// A reader, or the next setup after a power cut, finds the old file or the new one and never a part.
fn replace_whole(path: &Path, content: &[u8], access: Access, privilege: Privilege) -> io::Result<()> {
    let draft = draft_of(path);
    if draft.symlink_metadata().is_ok() {
        fs::remove_file(&draft)?;
    }
    let mut file = File::create_new(&draft)?;
    file.write_all(content)?;
    // Writing and changing the owner both take privilege away, so it is given last.
    fchown(&file, Some(access.uid), Some(access.gid))?;
    file.set_permissions(Permissions::from_mode(access.mode))?;
    if privilege == Privilege::SetIdCapabilities {
        rustix::fs::fsetxattr(&file, CAPABILITY_ATTRIBUTE, &SET_ID_CAPABILITIES, rustix::fs::XattrFlags::empty())?;
    }
    file.sync_all()?;
    fs::rename(&draft, path)
}

impl Access {
    pub const fn root(mode: u32) -> Self {
        Self { uid: 0, gid: 0, mode }
    }

    pub fn of(found: &fs::Metadata) -> Self {
        Self { uid: found.uid(), gid: found.gid(), mode: found.mode() & 0o7777 }
    }

    /// Every path given here is directly inside a folder of root's, so nobody can swap it for a link.
    fn set(self, path: &Path) -> io::Result<()> {
        chown(path, Some(self.uid), Some(self.gid))?;
        fs::set_permissions(path, Permissions::from_mode(self.mode))
    }
}

impl Privilege {
    pub fn mode_bits(self) -> u32 {
        if self == Self::SetUid { 0o4000 } else { 0 }
    }

    /// Whether the file has what its mode does not show.
    pub fn is_on(self, path: &Path) -> bool {
        let mut found = [0; SET_ID_CAPABILITIES.len()];
        self != Self::SetIdCapabilities
            || rustix::fs::getxattr(path, CAPABILITY_ATTRIBUTE, &mut found).is_ok() && found == SET_ID_CAPABILITIES
    }
}

impl Tool {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        Self(words.into_iter().map(String::from).collect())
    }

    /// Returns what the program printed.
    pub fn run(&self) -> Result<Vec<u8>> {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]).env_clear().env("PATH", SYSTEM_PATH).current_dir("/").stdin(Stdio::null());
        let output = command.output().map_err(|cause| Error::ToolMissing { program: self.0[0].clone(), cause })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let said = format!("{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status);
        Err(Error::ToolFailed { command: self.to_string(), said })
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=@".contains(c));
        let words = self.0.iter().map(|word| if is_plain(word) { word.clone() } else { format!("{word:?}") });
        out.write_str(&words.collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for Access {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "owner {}:{}, mode {:04o}", self.uid, self.gid, self.mode)
    }
}

impl fmt::Display for Change {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run(command) | Self::RemoveGroup { command, .. } => write!(out, "run     {command}"),
            Self::MakeFolder { path, access } => write!(out, "make    {} ({access})", path.display()),
            Self::SetAccess { path, access } => write!(out, "set     {} ({access})", path.display()),
            Self::WriteFile { path, access, privilege, .. } => {
                let also = if *privilege == Privilege::SetIdCapabilities { ", cap_setgid,cap_setuid=ep" } else { "" };
                write!(out, "write   {} ({access}{also})", path.display())
            }
            Self::RemoveFile(path) => write!(out, "remove  {}", path.display()),
            Self::RemoveFolderIfEmpty(path) => write!(out, "remove  {}, if it is empty", path.display()),
        }
    }
}
