//! What differs between Linux and macOS. Both halves are compiled everywhere, so both are tested on Linux.

use crate::accounts::{Account, COMMENT};
use crate::change::{Privilege, Tool};
use crate::error::{Error, Result};

/// The system whose tools make accounts and services.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    MacOs,
}

impl Platform {
    pub const HOST: Self = if cfg!(target_os = "macos") { Self::MacOs } else { Self::Linux };

    pub fn launcher_privilege(self) -> Privilege {
        match self {
            Self::Linux => Privilege::SetIdCapabilities,
            Self::MacOs => Privilege::SetUid,
        }
    }

    pub fn add_group(self, Account { name, gid, .. }: &Account) -> Vec<Tool> {
        let gid = gid.to_string();
        match self {
            Self::Linux => vec![Tool::new(["groupadd", "--system", "--gid", &gid, name])],
            Self::MacOs => {
                vec![Tool::new(["dscl", ".", "-create", &format!("/Groups/{name}"), "PrimaryGroupID", &gid])]
            }
        }
    }

    /// The user has no password, home, shell or other group.
    pub fn add_user(self, Account { name, uid, gid }: &Account) -> Vec<Tool> {
        let (uid, gid) = (uid.to_string(), gid.to_string());
        match self {
            Self::Linux => {
                let ids = ["--system", "--key", &format!("SYS_UID_MAX={uid}"), "--uid", &uid, "--gid", &gid];
                let home = ["--no-create-home", "--home-dir", "/nonexistent", "--no-log-init"];
                let login = ["--shell", "/usr/sbin/nologin", "--comment", COMMENT, name];
                vec![Tool::new([&["useradd"][..], &ids, &home, &login].concat())]
            }
            Self::MacOs => {
                // The uid goes last: until then the record is no user, so an interrupted one is made again.
                let attributes = [
                    ("RealName", COMMENT),
                    ("Password", "*"),
                    ("UserShell", "/usr/bin/false"),
                    ("NFSHomeDirectory", "/var/empty"),
                    ("IsHidden", "1"),
                    ("PrimaryGroupID", &gid),
                    ("UniqueID", &uid),
                ];
                let record = format!("/Users/{name}");
                attributes.map(|(key, value)| Tool::new(["dscl", ".", "-create", &record, key, value])).into()
            }
        }
    }

    pub fn remove_user(self, name: &str) -> Tool {
        match self {
            Self::Linux => Tool::new(["userdel", name]),
            Self::MacOs => Tool::new(["dscl", ".", "-delete", &format!("/Users/{name}")]),
        }
    }

    pub fn remove_group(self, name: &str) -> Tool {
        match self {
            Self::Linux => Tool::new(["groupdel", name]),
            Self::MacOs => Tool::new(["dscl", ".", "-delete", &format!("/Groups/{name}")]),
        }
    }

    pub fn local_groups(self) -> Result<Vec<String>> {
        let listing = match self {
            Self::Linux => std::fs::read("/etc/group").map_err(Error::io("read", "/etc/group"))?,
            Self::MacOs => Tool::new(["dscl", ".", "-list", "/Groups"]).run()?,
        };
        Ok(String::from_utf8_lossy(&listing).lines().filter_map(|line| Some(line.split(':').next()?.into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mac_account_is_hidden_locked_and_numbered_last() {
        let account = Account { name: "_aumos-run1".into(), uid: 60707, gid: 60707 };
        let mac = Platform::MacOs;
        let removal = vec![mac.remove_user(&account.name), mac.remove_group(&account.name)];
        let commands = [mac.add_group(&account), mac.add_user(&account), removal].into_iter().flatten();
        assert_eq!(
            commands.map(|command| command.to_string()).collect::<Vec<_>>(),
            [
                "dscl . -create /Groups/_aumos-run1 PrimaryGroupID 60707",
                "dscl . -create /Users/_aumos-run1 RealName \"Aumos run account\"",
                "dscl . -create /Users/_aumos-run1 Password \"*\"",
                "dscl . -create /Users/_aumos-run1 UserShell /usr/bin/false",
                "dscl . -create /Users/_aumos-run1 NFSHomeDirectory /var/empty",
                "dscl . -create /Users/_aumos-run1 IsHidden 1",
                "dscl . -create /Users/_aumos-run1 PrimaryGroupID 60707",
                "dscl . -create /Users/_aumos-run1 UniqueID 60707",
                "dscl . -delete /Users/_aumos-run1",
                "dscl . -delete /Groups/_aumos-run1",
            ]
        );
    }
}
