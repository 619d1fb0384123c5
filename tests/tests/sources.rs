//! Installing data sources, and what a package is told of those that are missing.

mod data_support;
mod gateway_support;

use std::fs;

use aumos_tests::{Machine, Run, machine, paths};
use data_support::server::Vendors;
use data_support::{CANARY, HOSTS, KEY, document, healthy, install, keyed, link, no_secret_is_on_record};
use gateway_support::Live;
use serde_json::{Value, json};

fn listed(m: &Machine) -> Value {
    m.supervisor(["source", "list", "--json"]).ok().json()
}

fn quotes(host: &str) -> Value {
    keyed(document("quotes", host, &["/v1/quotes"]), "header", "x-key")
}

#[test]
fn a_credential_stays_with_the_hosts_that_it_was_given_for() {
    machine(|m| {
        m.package("reader").capabilities(&["source:passthrough"]).install(&[]);
        install(m, &quotes("a.example"), "", &[]).exits(0).says("until it has api-key");
        let mut run = Live::start(m, "reader", &[]);
        assert!(run.tool("source_request").is_none());
        run.finish(m);

        let installed = install(m, &quotes("a.example"), &format!("\u{feff}{KEY}\r\n"), &["--timeout", "1m"]).exits(0);
        assert!(!installed.says("sent to a.example").to_string().contains(CANARY));
        install(m, &quotes("a.example"), "", &[]).exits(0);
        assert_eq!(
            (&listed(m)[0]["missingCredentials"], &listed(m)[0]["limits"]["timeoutSeconds"]),
            (&json!([]), &json!(60))
        );
        no_secret_is_on_record(m);

        install(m, &quotes("b.example"), "", &[]).exits(0);
        assert_eq!(listed(m)[0]["missingCredentials"], json!(["api-key"]));
        install(m, &quotes("b.example"), KEY, &[]).exits(0);
        m.supervisor(["source", "remove", "quotes"]).ok();
        m.supervisor(["source", "remove", "../fund"]).exits(2);
        assert_eq!((listed(m), fs::read_dir(m.state().join("vault")).unwrap().count()), (json!([]), 0));
    });
}

#[test]
fn a_bad_document_or_key_names_its_fault_and_changes_nothing() {
    machine(|m| {
        install(m, &quotes("a.example"), KEY, &[]).exits(0);
        let before = listed(m);
        let mut misspelled = quotes("b.example");
        misspelled["endpoints"][0]["method"] = json!("POST");
        install(m, &misspelled, KEY, &[]).exits(2).says("source.json: endpoints[0].method");
        install(m, &quotes("printer.local"), KEY, &[]).exits(2).says("hosts[0]: unsafe-host");
        install(m, &quotes("b.example"), "abc", &[]).exits(2).says("api-key must be");
        install(m, &quotes("b.example"), "one-value\nanother", &[]).exits(2).says("2 values");
        m.supervisor(["source", "install", "/dev/zero"]).exits(2).says("1 MiB");
        m.supervisor(["source", "install", "absent.json"]).exits(2).says("absent.json");
        assert_eq!(listed(m), before);

        m.write(".aumos/sources/later.json", r#"{"version": 2}"#);
        m.supervisor(["source", "list"]).exits(1).says("quotes").says("later.json has format 2");
    });
}

#[test]
fn a_run_reaches_only_the_sources_that_its_manifest_names() {
    machine(|m| {
        let mut copy = document("second-copy", "a.example", &["/copy"]);
        copy["vendor"] = json!("named");
        for source in [document("named", "a.example", &["/named"]), document("other", "a.example", &["/other"]), copy] {
            install(m, &source, "", &[]).exits(0);
        }
        let grants = json!([{"kind": "source:passthrough", "sources": ["named"]}, {"kind": "portfolio:read"}]);
        m.package("picky").set("capabilities", grants).install(&[]);
        let mut run = Live::start(m, "picky", &[]);
        let description = run.tool("source_request").unwrap()["description"].take();
        assert!(description.as_str().unwrap().ends_with("Allowed:\nnamed /named\nsecond-copy /copy"), "{description}");
        run.refused("source_request", json!({"source": "other", "path": "/other"}), "source-failed");
        let rows = run.data("data_sources_list", json!({}))["sources"].take();
        let tools: Vec<_> = rows.as_array().unwrap().iter().map(|row| &row["tool"]).collect();
        assert_eq!(json!(tools), json!(["source_request", null, "source_request"]));
        assert_eq!(run.data("data_source_get", json!({"sourceId": "other"}))["endpoints"][0]["host"], "a.example");
    });
}

#[test]
#[cfg_attr(not(has_samples), ignore = "needs ../shared")]
fn the_published_sources_and_manifests_install_and_find_their_tools() {
    let catalogue = paths::shared("catalogue");
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        let mut packages = Vec::new();
        for (id, missing) in [
            ("basic-investor", &["no data source"][..]),
            ("atlas-trend-crypto", &["source coinbase-exchange"]),
            ("atlas-trend-us", &["source alpaca"]),
            ("shareholder-rerating", &["source open-dart", "login toss"]),
            ("evidence-gated", &["source sec-edgar", "source open-dart", "login toss", "login alpaca"]),
        ] {
            let text = fs::read(catalogue.join(format!("manifests/{id}.json"))).unwrap();
            let manifest: Value = serde_json::from_slice(&text).unwrap();
            let mut package = m.package(id).edit(|ours| *ours = manifest.clone()).file("README.md", "A manager.");
            package = package.file("config.schema.json", "{}").file("NOTICE.md", "Lee Sang Min");
            for recipe in manifest["recipes"].as_array().into_iter().flatten() {
                package = package.file(recipe["entrypoint"].as_str().unwrap(), "");
            }
            let folder = package.write();
            missing.iter().fold(m.supervisor(["install", "--yes"]).arg(&folder).ok(), |shown, name| shown.says(name));
            packages.push((id, folder, manifest));
        }

        for (file, key) in [("sec-edgar.json", ""), ("open-dart.json", KEY)] {
            m.supervisor(["source", "install"]).arg(m.copy_in(catalogue.join("sources").join(file))).feed(key).exits(0);
        }
        for id in ["coinbase-exchange", "alpaca"] {
            install(m, &document(id, "a.example", &["/bars"]), "", &[]).exits(0);
        }
        link(m, "alpaca");
        link(m, "toss");
        for (id, folder, manifest) in packages {
            let shown = m.supervisor(["inspect"]).arg(folder).ok().to_string();
            assert!(!shown.contains("is not installed") && !shown.contains("is not linked"), "{shown}");
            let mut run = Live::start(m, id, &[]);
            let wanted = ["skills", "optionalSkills"]
                .map(|key| manifest["requires"][key].as_array().cloned().unwrap_or_default());
            let served = run.tools();
            for tool in wanted.concat() {
                assert!(served.iter().any(|served| served["name"] == tool), "{id} is not served {tool}");
            }
            if id == "evidence-gated" {
                for (provider, document, market, symbol) in
                    [("sec-edgar", "companyfacts", "us", "ACME"), ("open-dart", "filings", "kr", "005930")]
                {
                    let request =
                        json!({"provider": provider, "document": document, "market": market, "symbol": symbol});
                    assert_eq!(run.data("source_cache_refresh", request)["state"], "observed");
                }
            }
            run.finish(m);
        }
    });
}
