//! Random operations do to a real folder what they do to a map.

use proptest::prelude::*;

use super::*;
use crate::hash;

#[derive(Clone, Debug)]
enum Operation {
    Write(Vec<(String, String, Expected)>),
    MakeDirectory(String),
    Move(String, String),
    Remove(String, bool),
}

fn operation() -> impl Strategy<Value = Operation> {
    let place = || "(state|tmp|a)(/(a|x\\.json)){0,2}";
    let content = || prop::sample::select(vec!["good", "fine", "fine", "bad", "ugly"]);
    let expected = prop_oneof![
        6 => Just(Expected::Anything),
        1 => Just(Expected::Nothing),
        1 => content().prop_map(|content| Expected::Hash(hash(content))),
    ];
    prop_oneof![
        5 => prop::collection::vec((place(), content().prop_map(String::from), expected), 1..3).prop_map(Operation::Write),
        1 => place().prop_map(Operation::MakeDirectory),
        5 => (place(), place()).prop_map(|(from, to)| Operation::Move(from, to)),
        2 => (place(), any::<bool>()).prop_map(|(path, recursive)| Operation::Remove(path, recursive)),
    ]
}

fn is_refused(path: &str, content: &str) -> bool {
    (path.starts_with("state/") && content == "bad") || (path.ends_with("/x.json") && content == "ugly")
}

fn inside(path: &str, directory: &str) -> bool {
    path.starts_with(&format!("{directory}/"))
}

/// Puts one entry in, with its parents. `None` where the folder must refuse.
fn put(model: &mut Contents, path: &str, content: Option<String>) -> Option<()> {
    for (end, _) in path.match_indices('/') {
        model.entry(path[..end].into()).or_default().is_none().then_some(())?;
    }
    (!content.as_ref().is_some_and(|content| is_refused(path, content))).then_some(())?;
    let is_file = content.is_some();
    model.insert(path.into(), content).is_none_or(|old| old.is_some() == is_file).then_some(())
}

fn predict(before: &Contents, operation: &Operation) -> Option<Contents> {
    let mut model = before.clone();
    let below = |top: &str| before.iter().filter(|(path, _)| *path == top || inside(path, top)).collect::<Vec<_>>();
    match operation {
        Operation::Write(files) => {
            for (index, (path, content, expected)) in files.iter().enumerate() {
                let found =
                    before.get(path).cloned().flatten().map_or(Expected::Nothing, |old| Expected::Hash(hash(old)));
                let repeated = files[..index].iter().any(|(other, ..)| other == path);
                (!repeated && [Expected::Anything, found].contains(expected)).then_some(())?;
                put(&mut model, path, Some(content.clone()))?;
            }
        }
        Operation::MakeDirectory(path) => put(&mut model, path, None)?,
        Operation::Move(from, to) => {
            let replaces_directory = before.get(from)?.is_none() && before.contains_key(to) && from != to;
            (!replaces_directory && !inside(to, from) && !inside(from, to)).then_some(())?;
            model.retain(|path, _| path != from && !inside(path, from));
            for (path, content) in below(from) {
                put(&mut model, &format!("{to}{}", &path[from.len()..]), content.clone())?;
            }
        }
        Operation::Remove(top, recursive) => {
            (before.contains_key(top) && (*recursive || below(top).len() == 1)).then_some(())?;
            model.retain(|path, _| path != top && !inside(path, top));
        }
    }
    Some(model)
}

fn perform(folder: &Folder, operation: Operation, spelling: usize) -> Result<(), FolderError> {
    let spell = |plain: &str| {
        path(&[plain.into(), format!("./{plain}"), plain.replace('/', "//"), format!("z/../{plain}")][spelling])
    };
    match operation {
        Operation::Write(files) => {
            folder.write(files.into_iter().map(|(to, content, expected)| (spell(&to), content, expected)).collect())
        }
        Operation::MakeDirectory(to) => folder.make_directory(&spell(&to)),
        Operation::Move(from, to) => folder.rename(&path(&from), &spell(&to), &Expected::Anything),
        Operation::Remove(top, recursive) => folder.remove(&spell(&top), recursive, &Expected::Anything),
    }
}

proptest! {
    #![proptest_config(seeded(60))]
    #[test]
    fn a_folder_follows_the_model_and_never_holds_refused_content(
        operations in prop::collection::vec((operation(), 0..4usize), 20..60),
    ) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = guard(unguarded(scratch.path(), Some(1 << 30)));
        let mut model = Contents::new();
        for (operation, spelling) in operations {
            let predicted = predict(&model, &operation);
            let result = perform(&folder, operation.clone(), spelling);
            prop_assert_eq!(result.is_ok(), predicted.is_some(), "{:?} on {:?} gave {:?}", operation, model, result);
            prop_assert!(!result.is_err_and(|error| error.is_host_failure()));
            model = predicted.unwrap_or(model);
            let found = contents(&folder);
            prop_assert!(!found.iter().any(|(path, content)| content.as_ref().is_some_and(|text| is_refused(path, text))));
            prop_assert_eq!(&found, &model);
        }
    }
}
