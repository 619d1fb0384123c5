//! The manual's generated pages match the program, and its walk-through for authors works as printed.

use std::fs;
use std::process::Command;

use aumos_tests::{Run, machine, paths};

fn page(name: &str) -> String {
    fs::read_to_string(paths::repository().join("docs").join(name)).unwrap()
}

fn printed(arguments: &[&str]) -> String {
    Command::new(paths::built_programs().join("aumos-supervisor")).args(arguments).ok().stdout
}

#[test]
fn the_generated_pages_are_current() {
    let schemas = ["manifest", "proposal", "invocation", "run-result", "run-event"]
        .map(|name| (format!("schemas/{name}.schema.json"), vec!["schema", name]));
    let pages =
        [("commands.md".into(), vec!["manual"]), ("failure-codes.md".into(), vec!["manual", "--failure-codes"])];
    for (name, arguments) in schemas.into_iter().chain(pages) {
        assert!(page(&name) == printed(&arguments), "docs/{name} is out of date; run packaging/regenerate");
    }
}

#[test]
fn the_authors_walk_through_runs_as_printed() {
    machine(|m| {
        let page = page("writing-a-manager.md");
        let script: String = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        m.sh(&format!("set -e\n{script}")).ok().says("passes 17 of 17").says("0 errors, 0 warnings");
    });
}

#[test]
fn bash_completes_public_commands_and_their_flags() {
    let script = printed(&["completions", "bash"]);
    let complete = |words: &str| {
        let call = format!(
            "COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            \"$(complete -p aumos-supervisor | sed 's/.* -F \\([^ ]*\\) .*/\\1/')\" aumos-supervisor \"${{COMP_WORDS[-1]}}\" \"${{COMP_WORDS[-2]}}\"
            echo \"${{COMPREPLY[*]}}\""
        );
        Command::new("bash").feed(format!("{script}\n{call}\n")).exits(0).stdout.trim().to_owned()
    };
    assert_eq!(complete("aumos-supervisor upg"), "upgrade");
    assert_eq!(complete("aumos-supervisor install --portf"), "--portfolio");
    assert_eq!(complete("aumos-supervisor brid"), "");
}
