//! Input that is small as text and huge once parsed is refused by name, under a 512 MiB cap on memory.

use aumos_tests::{Run, machine};

use crate::book_support::open_book;

#[test]
fn input_of_tiny_values_or_without_end_is_refused_under_a_memory_cap() {
    machine(|m| {
        open_book(m, true, "reference");
        let package = m.package("echo").recipe("echo", "export default (request) => request;").write();
        m.write("values.json", format!("{{\"events\":[{}0]}}", "{\"a\":0},".repeat(31 << 17)));
        m.write("numbers.json", format!("[{}0]", "0,".repeat(31 << 19)));
        m.write("commas.csv", format!("a{}b", ",".repeat(31 << 20)));

        let recipe = format!("recipe run {} echo --out out --items", package.display());
        for (command, refusal) in [
            ("run manager --invocation values.json", "too many values"),
            ("run manager --invocation numbers.json", "too many values"),
            ("run manager --invocation /dev/zero", "more than"),
            ("portfolio mandate main --file values.json", "refused|too many values|larger|more than"),
            ("configure manager --config values.json", "MiB|more than"),
            ("source install values.json", "MiB|KiB|more than"),
            ("journal verify --file /dev/zero", "128 MiB"),
            ("journal verify --file values.json", "line 1"),
            ("journal verify --file values.json --key /dev/zero", "more than"),
            (&format!("{recipe} numbers.json"), "too many values"),
            (&format!("{recipe} commas.csv"), "columns"),
        ] {
            let refused = m.sh(&format!("ulimit -d 524288; exec aumos-supervisor {command}")).exits(2);
            assert!(refusal.split('|').any(|words| refused.stderr.contains(words)), "{refused}");
        }
        m.sh("ulimit -d 524288; AUMOS_HOME=new exec aumos-supervisor restore /dev/zero")
            .exits(2)
            .says("not a file that");
    });
}
