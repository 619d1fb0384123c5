//! Limits, links, folded names and two users of one folder.

use super::*;
use crate::path::Names;
use crate::{FILE_LIMIT, hash};

#[test]
fn a_moved_directory_is_judged_file_by_file_and_the_earliest_refusal_is_given() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = guard(unguarded(scratch.path(), None));
    for number in 10..30 {
        write(&folder, &[(&format!("tmp/{number}"), if number % 7 == 0 { "bad" } else { "good" })]).unwrap();
    }
    let refusal = folder.rename(&path("tmp"), &path("state"), &Expected::Anything).unwrap_err();
    assert_eq!(refusal.to_string(), "recipe `bad` refused state/14: no bad here");
    assert!(!contents(&folder).contains_key("state"));
}

#[test]
fn on_a_disk_that_folds_names_another_case_is_the_same_file() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = unguarded(scratch.path(), None);
    folder.names.set(Names::Folded).unwrap();
    let folder = guard(folder);
    assert!(matches!(write(&folder, &[("STATE/a", "bad")]), Err(FolderError::Refused { .. })));
    assert!(matches!(write(&folder, &[("a", "1"), ("A/b", "2")]), Err(FolderError::Overlap(..))));
}

#[test]
fn a_link_is_no_way_onto_a_guarded_path_or_out_of_the_folder() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = guard(unguarded(scratch.path(), None));
    write(&folder, &[("state/a", "good")]).unwrap();
    std::fs::write(scratch.path().join("outside"), "secret").unwrap();
    std::os::unix::fs::symlink("state", scratch.path().join("files/alias")).unwrap();
    std::os::unix::fs::symlink("../outside", scratch.path().join("files/out")).unwrap();
    assert!(matches!(write(&folder, &[("alias/a", "bad")]), Err(FolderError::NotADirectory(_))));
    assert!(matches!(folder.read(&path("out")), Err(FolderError::NotAFile(_))));
}

#[test]
fn each_limit_is_refused_by_name_and_another_process_s_files_count() {
    let scratch = tempfile::tempdir().unwrap();
    let [ours, theirs] = [(); 2].map(|()| unguarded(scratch.path(), Some(3 * 4096)));
    assert!(matches!(write(&ours, &[("a", &"x".repeat(FILE_LIMIT + 1))]), Err(FolderError::FileTooLarge(_))));
    assert!(matches!(write(&ours, &[("a", ""); 1001]), Err(FolderError::BatchTooLarge(1001))));
    write(&ours, &[("a", "")]).unwrap();
    write(&theirs, &[("b/c", "")]).unwrap();
    assert!(matches!(write(&ours, &[("d", "")]), Err(FolderError::Full { .. })));
    write(&ours, &[("a", "no larger")]).unwrap();
    theirs.remove(&path("b"), true, &Expected::Anything).unwrap();
    write(&ours, &[("d", ""), ("e", "")]).unwrap();
}

#[test]
fn expected_hashes_lose_no_update_between_writers() {
    let scratch = tempfile::tempdir().unwrap();
    write(&unguarded(scratch.path(), None), &[("count", "0")]).unwrap();
    let add_ten = || {
        let (folder, mut added) = (unguarded(scratch.path(), None), 0);
        while added < 10 {
            let old = folder.read(&path("count")).unwrap();
            let new = (old.parse::<u32>().unwrap() + 1).to_string();
            match folder.write(vec![(path("count"), new, Expected::Hash(hash(old)))]) {
                Ok(()) => added += 1,
                Err(error) => assert_eq!(error.code(), "revision-conflict"),
            }
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(add_ten))));
    assert_eq!(unguarded(scratch.path(), None).read(&path("count")).unwrap(), "40");
}

#[test]
fn a_long_listing_comes_in_pages() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = unguarded(scratch.path(), None);
    write(&folder, &[("c", "3"), ("a", "1"), ("d", "4"), ("b", "2")]).unwrap();
    let (page, more) = folder.list(&path("."), false, "a", 2).unwrap();
    assert_eq!(page.iter().map(|entry| entry.path.as_str()).collect::<Vec<_>>(), ["b", "c"]);
    assert_eq!((more, page[0].hash.clone()), (1, Some(hash("2"))));
}
