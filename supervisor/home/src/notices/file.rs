//! `notices.json`. It is apart from the fund, so that a notice can be raised while the fund is damaged.

use std::fs::File;
use std::path::PathBuf;

use aumos_amp::time;
use aumos_fund::Instance;
use aumos_store::{JsonFileError, JsonFormat};
use serde::{Deserialize, Serialize};

use super::{Notice, NoticeKind, Queue};
use crate::{Code, Error, Home, Result};

const FORMAT: JsonFormat = JsonFormat::version(1);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Stored {
    /// The latest of each kind for each instance.
    standing: Vec<Notice>,
    /// Those that the service has yet to take for the hook.
    unsent: Queue,
}

impl Home {
    /// Shows `notice` under "Needs you", in the place of its instance's last of that kind, and keeps it for the hook.
    /// One that says what stands already does nothing. A failure is only logged, so that it never fails the caller.
    pub fn raise(&self, notice: Notice) {
        self.change_notices_or_warn(|stored| {
            if stored.standing.iter().any(|standing| standing.repeats(&notice)) {
                return;
            }
            stored.standing.retain(|standing| !standing.is_about(notice.kind, notice.instance_id.as_deref()));
            stored.standing.extend(notice.kind.needs_a_person().then(|| notice.clone()));
            stored.unsent.push(notice);
        });
    }

    /// Takes a notice from under "Needs you", because its cause is gone.
    pub fn withdraw(&self, kind: NoticeKind, instance: Option<&Instance>) {
        let id = instance.map(|instance| instance.id.as_str());
        self.change_notices_or_warn(|stored| stored.standing.retain(|notice| !notice.is_about(kind, id)));
    }

    /// Takes all of an instance's notices from under "Needs you".
    pub fn withdraw_all(&self, instance: &Instance) {
        let id = Some(&instance.id);
        self.change_notices_or_warn(|stored| stored.standing.retain(|notice| notice.instance_id.as_ref() != id));
    }

    /// The notices that have been neither withdrawn nor outlived, oldest first.
    pub fn standing_notices(&self) -> Result<Vec<Notice>> {
        Ok(self.read_notices()?.standing)
    }

    /// Gives `keep` the notices that the hook has not been offered, and forgets them if it succeeds.
    pub fn hand_over_notices(&self, keep: impl FnOnce(Queue) -> Result) -> Result {
        self.change_notices(|stored| keep(std::mem::take(&mut stored.unsent)))
    }

    /// The file that changes whenever a notice is raised.
    pub fn notices_file(&self) -> PathBuf {
        self.path().join("notices.json")
    }

    fn change_notices_or_warn(&self, change: impl FnOnce(&mut Stored)) {
        let changed = self.change_notices(|stored| {
            change(stored);
            Ok(())
        });
        if let Err(error) = changed {
            tracing::warn!("the notices were not changed: {error}");
        }
    }

    fn change_notices(&self, change: impl FnOnce(&mut Stored) -> Result) -> Result {
        let lock = self.folder("locks")?.join("notices");
        let locked = File::create(&lock).and_then(|file| file.lock().map(|()| file));
        let _locked = locked.map_err(Error::io(format!("lock {}", lock.display())))?;

        let before = self.read_notices()?;
        let mut after = before.clone();
        change(&mut after)?;
        if after == before {
            return Ok(());
        }

        let path = self.notices_file();
        FORMAT.write(&path, &after).map_err(Error::io(format!("write {}", path.display())))
    }

    /// A damaged file counts as empty, or it would keep every later notice from being raised.
    fn read_notices(&self) -> Result<Stored> {
        let path = self.notices_file();
        let mut stored: Stored = match FORMAT.read(&path) {
            Ok(stored) => stored.unwrap_or_default(),
            Err(JsonFileError::Io(error)) => return Err(Error::io(format!("read {}", path.display()))(error)),
            Err(JsonFileError::Damaged(error)) => {
                tracing::warn!("{} is damaged ({error}), so its notices are lost", path.display());
                Stored::default()
            }
            Err(newer) => return Err(Error::new(Code::NewerFormat, format!("{}: {newer}", path.display()))),
        };

        let now = time::now();
        stored.standing.retain(|notice| notice.stands_at(now));
        Ok(stored)
    }
}

#[cfg(test)]
mod tests {
    use aumos_fund::PackageRef;

    use super::*;
    use crate::Site;

    fn home() -> (tempfile::TempDir, Home) {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::open(folder.path(), Site::new([], "/aumos-supervisor")).unwrap();
        (folder, home)
    }

    fn instance(name: &str) -> Instance {
        let package = PackageRef { id: "p".into(), version: "1.0.0".into(), digest: "0".into(), origin: ().into() };
        Instance::new(name, package, "m", "default", "reference")
    }

    fn standing(home: &Home) -> Vec<String> {
        home.standing_notices().unwrap().into_iter().map(|notice| notice.message).collect()
    }

    fn unsent(home: &Home) -> Vec<String> {
        let mut messages = Vec::new();
        let keep = |queue: Queue| {
            messages.extend(queue.into_iter().map(|notice| notice.message));
            Ok(())
        };
        home.hand_over_notices(keep).unwrap();
        messages
    }

    #[test]
    fn a_notice_replaces_its_instances_last_of_that_kind_and_the_hook_gets_each_once() {
        let ((_folder, home), a, b) = (home(), instance("a"), instance("b"));
        for (instance, message) in [(&a, "first"), (&b, "other"), (&a, "second"), (&a, "second")] {
            home.raise(Notice::new(NoticeKind::OverBudget, message).about(instance));
        }
        home.raise(Notice::new(NoticeKind::JournalHead, "head"));
        home.raise(Notice::new(NoticeKind::BackupFailed, "over").until(time::now()));
        assert_eq!(standing(&home), ["other", "second"]);

        assert!(home.hand_over_notices(|_| Err(Error::new(Code::DiskFull, "full"))).is_err());
        assert_eq!(unsent(&home), ["first", "other", "second", "head", "over"]);
        assert_eq!(unsent(&home), [""; 0]);

        home.withdraw(NoticeKind::OverBudget, Some(&b));
        assert_eq!(standing(&home), ["second"]);
    }

    #[test]
    fn notices_raised_at_once_are_all_kept_even_after_damage() {
        let (_folder, home) = home();
        std::fs::write(home.notices_file(), "{\"version\": 1, \"stan").unwrap();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| home.raise(Notice::new(NoticeKind::Overruled, "no").about(&instance("a"))));
            }
        });
        assert_eq!(standing(&home).len(), 8);
    }
}
