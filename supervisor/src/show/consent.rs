//! The consent screen, and what an upgrade adds to it.

use aumos_amp::text;
use aumos_home::packages::{Changes, Row, Sheet};

/// So that a package cannot push its permissions off the screen. `--json` has everything.
const MOST_CHARACTERS: usize = 600;
const MOST_ROWS_OF_A_KIND: usize = 40;

/// A README of more lines than this pushes our sentences off the screen, so they are said again after it.
const LONG_README: usize = 10;

/// Our own sentences come first. The author's words come after, and the README behind a rule, so that it can pose as no
/// line of ours.
pub fn sheet(sheet: &Sheet) -> String {
    let access = format!("what {} can see, do and spend:\n{}", sheet.package.id, rows(&sheet.access.sentences()));
    let mut parts = vec![format!("This is {access}")];

    let mut carries = sheet.carries();
    for kind in ["Skills", "Servers", "Credentials", "Hooks", "Executables"] {
        if !carries.iter().any(|row| row.kind == kind) {
            carries.push(Row::new(kind, "none"));
        }
    }
    parts.push(rows(&sheet.identity()));
    parts.push(format!("It carries (none of this has been examined):\n{}", rows(&carries)));
    parts.push(format!("It may use these, for its author's reasons:\n{}", rows(&sheet.asks())));

    if let Some(readme) = &sheet.readme {
        let ruled = |line: &str| format!("{}\n", format!("  | {line}").trim_end());
        let lines: String = text::block(&readme.text).lines().map(ruled).collect();
        parts.push(format!("{}, in its author's words:\n{lines}", text::line(&readme.path)));
        if lines.lines().map(|line| line.len().div_ceil(80)).sum::<usize>() > LONG_README {
            parts.push(format!("Again in our words, {access}"));
        }
    }

    let notes: Vec<Row> = sheet.notices.iter().map(|notice| Row::new("Note", &notice.message)).collect();
    parts.extend((!notes.is_empty()).then(|| rows(&notes)));
    parts.join("\n")
}

/// What an upgrade from the version `since` widens, which is said before anything else.
pub fn widening(changes: &Changes, since: &str) -> String {
    if changes.widened.is_empty() {
        return format!("It asks for nothing that {since} did not.\n");
    }
    format!("This widens its access beyond {since}:\n{}", rows(&changes.widened))
}

/// How a package differs from the version `since`.
pub fn changes(changes: &Changes, since: &str) -> String {
    let mut files: Vec<Row> = changes.files.iter().map(|(path, how)| Row::new(how, path)).collect();
    files.sort();

    let lists = [("Files that differ from", &files), ("New since", &changes.added), ("Gone since", &changes.removed)];
    let lists = lists.into_iter().filter(|(_, list)| !list.is_empty());
    lists.map(|(title, list)| format!("{title} {since}:\n{}", rows(list))).collect::<Vec<_>>().join("\n")
}

/// Lines `rows` up, naming each run of one kind once.
pub fn rows(rows: &[Row]) -> String {
    let width = rows.iter().map(|row| row.kind.len()).max().unwrap_or(0).max(12);
    let mut lines = String::new();
    for group in rows.chunk_by(|a, b| a.kind == b.kind) {
        for (index, row) in group.iter().take(MOST_ROWS_OF_A_KIND).enumerate() {
            let label = if index == 0 { row.kind } else { "" };
            lines += &format!("  {label:width$}  {}\n", text::clip(&row.what, MOST_CHARACTERS));
        }
        if let Some(more @ 1..) = group.len().checked_sub(MOST_ROWS_OF_A_KIND) {
            lines += &format!("  {:width$}  and {more} more, which --json lists\n", "");
        }
    }
    lines
}
