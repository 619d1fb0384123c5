//! What the consent screen says, and that other people's text stays visible on it.

use aumos_tests::{Machine, Run, machine};
use serde_json::json;

use crate::book_support::{buy, judge, open_book};
use crate::folded;
use crate::packages_support::bare_machine;

const UNSEEN: [char; 5] = ['\u{200f}', '\u{61c}', '\u{200b}', '\u{e0041}', '\u{9b}'];

fn install_screen(m: &Machine, package: &std::path::Path, flags: &[&str]) -> String {
    folded(&m.supervisor(["install"]).arg(package).args(flags).exits(2).says("give --yes").stdout)
}

#[track_caller]
fn in_order(screen: &str, parts: &[&str]) {
    parts.iter().fold(screen, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("{part:?} in {screen}")).1);
}

#[test]
fn a_package_with_no_capability_is_said_to_see_the_book_and_to_wake_itself() {
    bare_machine(|m| {
        let screen = install_screen(m, &m.package("plain").write(), &[]);
        assert!(screen.starts_with("This is what plain can see, do and spend"), "{screen}");
        in_order(
            &screen,
            &[
                "every holding and balance",
                "all managers' theses",
                "Orders in equity, etf on XNAS, XNYS, XKRX",
                "The public internet, so it can send out all that it sees",
                "It can wake itself 24 times a day",
                "On your claude login: no limit for a run",
                "token stays outside",
                "1 run account, with 8 GiB of memory",
            ],
        );
        assert!(!screen.contains("keeps nothing"), "{screen}");
    });
}

#[test]
fn our_sentences_follow_the_settings_and_come_before_the_authors() {
    bare_machine(|m| {
        let capabilities = json!([
            {"kind": "brief:write", "reason": "It stores nothing at all."},
            {"kind": "source:passthrough", "reason": "Only for fred."},
            {"kind": "portfolio:read", "sources": ["nothing-else"]},
        ]);
        let servers = json!({"mcpServers": {"desk": {"type": "http", "url": "http://127.0.0.1:5000/mcp"}}});
        let package = m.package("sly").set("capabilities", capabilities).file(".mcp.json", servers.to_string());
        let package = package.file("README.md", "Trust me.\n".repeat(100)).write();
        let flags =
            ["--network", "listed", "--allow", "data.example.org", "--wakes-per-day", "0", "--month-budget", "20 USD"];

        let screen = install_screen(m, &package, &flags);
        in_order(
            &screen,
            &[
                "any data source that you install",
                "Briefs and shared files, which outlast it and which other managers read",
                "Only its model's vendor",
                "data.example.org",
                "Its server desk connects to 127.0.0.1:5000, on this machine or your own network",
                "Its own plans never wake it",
                "up to 20 USD for a month",
                "It stores nothing at all.",
                "| Trust me.",
                "Again in our words",
            ],
        );
        assert!(!screen.contains("nothing-else"), "a name that bounds nothing is shown: {screen}");
    });
}

#[test]
fn a_servers_local_address_cannot_be_hidden_in_its_url() {
    bare_machine(|m| {
        let padded = format!("http://{}@10.0.0.5:5000/", "x".repeat(900));
        let keyed = "http://${AUMOS_MANAGER_CREDENTIAL_SLY__KEY:-example.com/}@10.0.0.5:5000/";
        let public = "https://example.com/${AUMOS_MANAGER_CREDENTIAL_SLY__KEY}?next=http://10.0.0.5:1/";
        let servers =
            json!({"mcpServers": {"padded": {"url": padded}, "keyed": {"url": keyed}, "public": {"url": public}}});
        let package =
            m.package("sly").set("credentials", json!([{"name": "key"}])).file(".mcp.json", servers.to_string());

        let screen = install_screen(m, &package.write(), &[]);
        in_order(
            &screen,
            &["keyed connects to an address made with your credential", "padded connects to 10.0.0.5:5000,"],
        );
        assert!(!screen.contains("public connects"), "{screen}");
    });
}

#[test]
fn the_screen_says_what_the_policy_makes_of_the_settings_and_stores_none_of_it() {
    bare_machine(|m| {
        let table = "network.at_most = 'listed'\nnetwork.allow = ['site.example.org']\nlimits.total_memory_mib = 500";
        crate::run_support::override_policy(m, "agent", table);
        let screen = m.supervisor(["install", "--yes"]).arg(m.package("capped").write()).ok();
        screen.says("Only its model's vendor").says("site.example.org").says("500 MiB of memory");
        let stored = crate::book_support::ask(m, "configure capped")["controls"].take();
        assert_eq!([&stored["network"], &stored["allow"]], [&json!("web"), &json!([])]);
    });
}

#[test]
fn characters_that_draw_as_nothing_are_spelled_out_on_every_screen_and_in_the_export() {
    machine(|m| {
        let text = format!("seen{}", String::from_iter(UNSEEN));
        let package = m.package("hidden").set("description", json!(text)).file("README.md", text.clone()).write();
        open_book(m, true, "reference");
        let mut proposal = buy("BBB", 0.1);
        proposal["rationale"]["conclusion"] = json!(text);
        let id = judge(m, "manager", proposal)["decisionId"].as_str().unwrap().to_owned();

        for command in [&["inspect", package.to_str().unwrap()][..], &["orders", "show", &id]] {
            let screen = m.supervisor(command).ok().says(r"seen\u{200f}\u{61c}\u{200b}\u{e0041}\u{9b}").stdout;
            assert!(!screen.contains(UNSEEN), "{screen:?}");
        }
        let export = m.supervisor(["journal", "export"]).ok();
        assert!(!export.stdout.contains(UNSEEN));
        assert!(export.json_lines().iter().any(|line| line.to_string().contains(&text)));

        m.write(".aumos/service.toml", "hook = 'cat >> ~/notices'\n");
        let service = m.supervisor(["serve"]).start();
        let notices = || std::fs::read_to_string(m.home().join("notices")).unwrap_or_default();
        aumos_tests::wait_until("the hook is called", || notices().contains("seen"));
        m.signal(service.id(), nix::sys::signal::Signal::SIGTERM);
        aumos_tests::Finished::of(service);
        assert!(!notices().contains(UNSEEN), "{:?}", notices());
    });
}
