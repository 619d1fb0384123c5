//! A failure at any step leaves a change whole or absent.

use super::*;

/// Fails each step of `change` in turn: once, as a disk error does, and from there on, as a crash does.
fn is_whole_or_absent(change: impl Fn(&Folder) -> Result<(), FolderError>) -> usize {
    let prepared = || {
        let scratch = tempfile::tempdir().unwrap();
        let folder = guard(unguarded(scratch.path(), Some(1 << 20)));
        write(&folder, &[("state/old", "1"), ("state/deep/kept", "2"), ("top", "3")]).unwrap();
        (scratch, folder)
    };
    let files =
        |folder: &Folder| contents(folder).into_iter().filter(|(_, content)| content.is_some()).collect::<Contents>();
    let (_scratch, folder) = prepared();
    let before = files(&folder);
    folder.staging.disk.faults.fail(0..0);
    change(&folder).unwrap();
    let (steps, after) = (folder.staging.disk.faults.taken(), files(&folder));
    assert_ne!(before, after);

    for failing in (0..steps).flat_map(|step| [step..step + 1, step..usize::MAX]) {
        let (scratch, folder) = prepared();
        folder.staging.disk.faults.fail(failing.clone());
        let error = change(&folder).unwrap_err();
        assert_eq!(error.code(), "disk-full");
        let folder = if failing.len() == 1 { folder } else { unguarded(scratch.path(), None) };
        let found = files(&folder);
        assert!(found == before || found == after, "steps {failing:?} left {found:?}");
        assert!(found == after || !matches!(error, FolderError::Unfinished(_)));
        unguarded(scratch.path(), None);
        assert_eq!(std::fs::read_dir(scratch.path().join("staging")).unwrap().count(), 1, "only the lock stays");
    }
    steps
}

#[test]
fn a_batch_lands_whole_or_not_at_all_whichever_step_fails() {
    let batch = [("state/old", "new"), ("state/a/b/c", "new"), ("top", "new"), ("other/d", "new")];
    assert!(is_whole_or_absent(|folder| write(folder, &batch)) > 25);
}

#[test]
fn so_do_a_write_a_move_and_a_removal() {
    is_whole_or_absent(|folder| write(folder, &[("state/old", "new")]));
    is_whole_or_absent(|folder| folder.rename(&path("state"), &path("a/b"), &Expected::Anything));
    is_whole_or_absent(|folder| folder.remove(&path("state"), true, &Expected::Anything));
}

#[test]
fn an_unfinished_batch_of_a_newer_format_is_refused_and_kept() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = unguarded(scratch.path(), None);
    let intent = scratch.path().join("staging/intent");
    std::fs::write(&intent, r#"{"version":2,"renames":[]}"#).unwrap();
    assert!(matches!(folder.read(&path("x")), Err(FolderError::NewerFormat)) && intent.exists());
}
