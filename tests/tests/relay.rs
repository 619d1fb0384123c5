//! `source_request` against stand-in vendors: what is sent, what comes back, and every way in which a vendor fails.

mod data_support;
mod gateway_support;

use std::io::{BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use aumos_tests::{Machine, Run, machine};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use data_support::server::{ADDRESS, Asked, Delivery, Reply, Vendors};
use data_support::{CANARY, KEY, SECRET, document, install, keyed, no_secret_is_on_record, zipped};
use gateway_support::Live;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

const HOST: &str = "api.quotes.example";
const BODY: &str =
    "{ \"z\": 1.10, \"rows\": [{\"a\": 12345678901234567890123, \"b\": \"é\"}, {\"b\": 2}], \"next\": \"p2\" }\n";

fn quotes() -> Value {
    keyed(document("quotes", HOST, &["/v1/{symbol} from symbols"]), "query", "token")
}

fn reader(m: &Machine) {
    m.package("reader").capabilities(&["source:passthrough", "portfolio:read", "evidence:read"]).install(&[]);
}

/// A run that reaches `script` as the source `quotes`.
fn relaying(
    m: &Machine,
    flags: &[&str],
    script: impl Fn(&Asked, usize) -> Reply + Send + Sync + 'static,
) -> (Live, Vendors) {
    let vendors = Vendors::start(m, &[HOST, "elsewhere.example"], script);
    install(m, &quotes(), KEY, flags).exits(0);
    reader(m);
    (Live::start(m, "reader", &[]), vendors)
}

fn get(name: &str) -> Value {
    json!({"source": "quotes", "path": format!("/v1/{name}")})
}

fn fine(_: &Asked, _: usize) -> Reply {
    Reply::bytes("application/json", BODY)
}

#[test]
fn the_body_is_untouched_and_filed_whole_even_when_rows_are_cut() {
    machine(|m| {
        let (mut run, vendors) = relaying(m, &[], fine);
        let description = run.tool("source_request").unwrap()["description"].take();
        assert!(description.as_str().unwrap().contains("Allowed:\nquotes /v1/{symbol} ?from,symbols"), "{description}");
        let row = run.data("data_sources_list", json!({}))["sources"][0].take();
        assert_eq!((&row["declaredPaths"], &row["version"]), (&json!(["/v1/{symbol}"]), &json!("1.2.3")));
        run.shell_call(&["source_request", &get("A").to_string()]).ok().says(BODY.trim());

        let mut request = get("A");
        request["query"] = json!({"from": "a&token=b c+", "symbols": ["X", "Y"]});
        request["rows"] = json!({"at": "rows", "fields": ["b"]});
        let cut = run.call("source_request", request.clone());
        assert_eq!((&cut["data"]["rows"], &cut["data"]["next"]), (&json!([{"b": "é"}, {"b": 2}]), &json!("p2")));
        assert_eq!(cut["rows"]["count"], 2);
        let sent = vendors.all().pop().unwrap();
        assert_eq!(json!(sent.query), json!([["from", "a&token=b c+"], ["symbols", "X,Y"], ["token", KEY]]));
        assert_eq!((run.call("source_request", request.clone()), vendors.all().len()), (cut.clone(), 2));

        request["rows"]["at"] = json!("next");
        let refusal = run.call("source_request", request)["error"].take();
        assert_eq!(refusal["code"], "rows-not-found");
        for id in [&cut["evidenceId"], &refusal["evidenceId"]] {
            let filed = run.data("evidence_get", json!({"evidenceId": id})).to_string();
            assert!(filed.contains(&hex::encode(Sha256::digest(BODY))), "{filed}");
        }
    });
}

#[test]
fn nothing_undeclared_is_sent() {
    machine(|m| {
        let (mut run, vendors) = relaying(m, &[], |asked, _| match asked.path.as_str() {
            "/v1/away" => {
                fine(asked, 0).status(302).header("location", &format!("https://elsewhere.example/v1/A?{KEY}"))
            }
            "/v1/aside" => fine(asked, 0).status(307).header("location", "/admin"),
            _ => fine(asked, 0),
        });
        for filling in
            ["..", "../admin", "%2e%2e", "A?token=mine", "A#", "A/", "", "@elsewhere.example", "A\r\nHost: x"]
        {
            let said = run.refused("source_request", get(filling), "source-failed");
            assert!(said.contains("1.2.3") && said.contains("declaredPaths: /v1/{symbol}"), "{said}");
        }
        for name in ["token", "FROM", "from&token"] {
            let request = json!({"source": "quotes", "path": "/v1/A", "query": {name: "1"}});
            assert!(run.refused("source_request", request, "source-failed").contains("[from, symbols]"));
        }
        run.refused("source_request", json!({"source": "other", "path": "/v1/A"}), "source-failed");
        assert!(vendors.all().is_empty());
        assert!(run.refused("source_request", get("away"), "vendor-redirected").contains("elsewhere.example/v1/A;"));
        run.refused("source_request", get("aside"), "vendor-redirected");
        run.data("source_request", get("A"));
        let sent: Vec<_> =
            vendors.all().iter().map(|asked| format!("{}{}", asked.header("host"), asked.path)).collect();
        assert_eq!(sent, ["away", "aside", "A"].map(|name| format!("{HOST}/v1/{name}")));
    });
}

#[test]
fn a_name_that_resolves_to_a_private_address_is_not_connected_to() {
    machine(|m| {
        reader(m);
        let mut listeners = Vec::new();
        for (id, address) in [("loopback", "127.0.0.9"), ("office", "10.9.8.7")] {
            m.add_host(&format!("{id}.example"), address);
            listeners.push(TcpListener::bind((address, 443)).unwrap());
            install(m, &keyed(document(id, &format!("{id}.example"), &["/v1/A"]), "header", "x-key"), KEY, &[])
                .exits(0);
        }
        let mut run = Live::start(m, "reader", &[]);
        for (id, listener) in ["loopback", "office"].into_iter().zip(listeners) {
            run.refused("source_request", json!({"source": id, "path": "/v1/A"}), "unsafe-host");
            listener.set_nonblocking(true).unwrap();
            assert!(listener.accept().is_err());
            // The control: the name does lead there.
            let _open = TcpStream::connect(format!("{id}.example:443")).unwrap();
            aumos_tests::wait_until("it is accepted", || listener.accept().is_ok());
        }
    });
}

#[test]
fn a_vpns_range_counts_as_public_once_the_operator_names_it() {
    machine(|m| {
        reader(m);
        m.add_host("tunnelled.example", "198.18.0.9");
        let listener = TcpListener::bind("198.18.0.9:443").unwrap();
        std::thread::spawn(move || listener.incoming().for_each(drop));
        install(m, &document("quotes", "tunnelled.example", &["/v1/A"]), "", &[]).exits(0);

        let refusal = |ranges: &str| {
            let mut run = Live::of(m, m.supervisor(["run", "reader"]).env("AUMOS_VPN_RANGES", ranges));
            let code = run.call("source_request", get("A"))["error"]["code"].take();
            run.finish(m);
            code
        };
        assert_eq!(refusal(""), "unsafe-host");
        // It is connected to, and hangs up.
        assert!(refusal("198.18.0.0/15").as_str().unwrap().starts_with("vendor-"));
    });
}

#[test]
fn a_local_source_is_plain_http_on_loopback() {
    machine(|m| {
        let _server = Vendors::plain("127.0.0.1:6900", fine);
        let mut local = document("quotes", "127.0.0.1", &["/v1/A"]);
        local["endpoints"][0]["port"] = json!(6900);
        install(m, &local, "", &[]).exits(2).says("unsafe-host");
        local["local"] = json!(true);
        install(m, &local, "", &[]).exits(0);
        reader(m);
        assert_eq!(Live::start(m, "reader", &[]).data("source_request", get("A"))["next"], "p2");
    });
}

#[test]
fn each_failure_of_a_vendor_has_its_name_and_a_bounded_number_of_attempts() {
    machine(|m| {
        let (mut run, vendors) = relaying(m, &["--timeout", "2s"], |asked, before| {
            let body = fine(asked, 0);
            match &asked.path["/v1/".len()..] {
                "401" | "403" | "404" | "429" | "500" => body.status(asked.path[4..].parse().unwrap()),
                "recovers" if before < 2 => body.status(503),
                "stall" => body.delivered(Delivery::Stalled),
                "cut" => body.delivered(Delivery::CutOff),
                "cut-unannounced" => Reply::bytes("application/json", &BODY[..30]).delivered(Delivery::Unannounced),
                "huge" => Reply::bytes("text/plain", vec![b'x'; 25 << 20]),
                "huge-unannounced" => Reply::bytes("text/plain", vec![b'x'; 25 << 20]).delivered(Delivery::Unannounced),
                "bomb" => {
                    Reply::bytes("text/plain", gzipped(&[b'x'; 1 << 20]).repeat(30)).header("content-encoding", "gzip")
                }
                _ => body,
            }
        });
        for (name, code, attempts) in [
            ("401", "vendor-unauthorized", 1..=1),
            ("403", "vendor-unauthorized", 1..=1),
            ("404", "vendor-refused", 1..=1),
            ("429", "vendor-rate-limited", 3..=3),
            ("500", "vendor-unavailable", 3..=3),
            ("stall", "vendor-timeout", 1..=1),
            ("cut", "vendor-cut-off", 3..=3),
            ("cut-unannounced", "vendor-cut-off", 1..=3),
            ("huge", "answer-too-large", 1..=1),
            ("huge-unannounced", "answer-too-large", 1..=1),
            ("bomb", "answer-too-large", 1..=1),
        ] {
            run.refused("source_request", get(name), code);
            assert!(attempts.contains(&vendors.asked(&format!("/v1/{name}")).len()), "{name}");
        }
        assert_eq!(run.call("source_request", get("404"))["error"]["status"], 404);
        assert_eq!(run.data("source_request", get("recovers"))["next"], "p2");
    });
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn an_answer_that_is_not_plain_json_arrives_as_it_was_meant() {
    machine(|m| {
        let (mut run, _) = relaying(m, &[], |asked, _| match &asked.path["/v1/".len()..] {
            "zip" => Reply::bytes("application/zip", zipped("<result/>")),
            "gzip" => Reply::bytes("application/json", gzipped(BODY.as_bytes())).header("content-encoding", "gzip"),
            "csv" => Reply::bytes("text/csv", "a,b\r\n1,2\r\n"),
            "bom" => Reply::bytes("application/json", "\u{feff}[1]"),
            "empty-page" => Reply::json(json!({"rows": []})),
            _ => Reply::bytes("application/json", ""),
        });
        let archive = run.call("source_request", get("zip"));
        assert_eq!(archive["encoding"], "base64");
        assert_eq!(STANDARD.decode(archive["data"].as_str().unwrap()).unwrap(), zipped("<result/>"));
        assert_eq!(run.data("source_request", get("gzip"))["next"], "p2");
        assert_eq!(run.data("source_request", get("csv")), "a,b\r\n1,2\r\n");
        assert_eq!(run.data("source_request", get("bom")), json!([1]));
        assert_eq!(run.data("source_request", get("nothing")), "");
        let mut request = get("empty-page");
        request["rows"] = json!({"at": "rows"});
        assert_eq!(run.call("source_request", request)["rows"]["count"], 0);
    });
}

#[test]
fn retry_after_and_the_rate_limit_hold_for_every_run() {
    machine(|m| {
        let first_asked = Arc::new(Mutex::new(None));
        let (mut run, vendors) = relaying(m, &[], move |asked, _| {
            let waited =
                first_asked.lock().unwrap().get_or_insert_with(Timestamp::now).duration_until(Timestamp::now());
            match asked.path.as_str() {
                "/v1/soon" if waited < SignedDuration::from_secs(2) => {
                    fine(asked, 0).status(429).header("retry-after", "2")
                }
                "/v1/later" => fine(asked, 0).status(429).header("retry-after", "900"),
                _ => fine(asked, 0),
            }
        });
        run.data("source_request", get("soon"));
        assert!(run.call("source_request", get("later"))["error"]["retryAt"].is_string());
        run.finish(m);
        assert!(
            Live::start(m, "reader", &[]).refused("source_request", get("A"), "vendor-rate-limited").contains("until")
        );
        assert_eq!(vendors.all().len(), 3);

        // At two a minute, one request is sent, and the third in line is told not to wait.
        install(m, &document("slow", HOST, &["/v1/{symbol}"]), "", &["--rate", "2"]).exits(0);
        m.package("second").capabilities(&["source:passthrough"]).install(&[]);
        let mut second = Live::start(m, "second", &[]);
        second.data("source_request", json!({"source": "slow", "path": "/v1/A"}));
        let ask =
            |name| second.shell_call(&["source_request", &json!({"source": "slow", "path": name}).to_string()]).start();
        let mut queue = [ask("/v1/B"), ask("/v1/C")];
        aumos_tests::wait_until("one is turned away", || {
            queue.iter_mut().any(|call| call.try_wait().unwrap().is_some())
        });
        assert!(second.audit().iter().any(|row| row["error"] == "vendor-rate-limited"));
        assert_eq!(vendors.all().len(), 4);
    });
}

#[test]
fn a_credential_that_the_vendor_echoes_reaches_no_result_error_evidence_or_log() {
    machine(|m| {
        let vendors = Vendors::start(m, &[HOST], |asked, before| {
            let echo = format!(
                r#"{{"all": {:?}, "php": "{}", "url": "{}", "basic": "{}"}}"#,
                format!("{asked:?}"),
                KEY.replace('/', "\\/").replace('+', "\\u002B"),
                KEY.replace('/', "%2f").replace('+', "%2B").replace('=', "%3D"),
                STANDARD.encode(format!("user:{SECRET}")),
            );
            match asked.path.as_str() {
                "/token" => {
                    Reply::json(json!({"access_token": format!("token-{CANARY}-{before}"), "expires_in": "3600"}))
                }
                "/v1/revoked" if before == 0 => Reply::bytes("text/plain", echo).status(401),
                "/v1/400" => Reply::bytes("text/plain", "x".repeat(585) + KEY).status(400),
                "/v1/403" => Reply::bytes("text/plain", echo).status(403),
                "/v1/302" => Reply::bytes("text/plain", "").status(302).header("location", &format!("/{SECRET}")),
                "/v1/zip" => Reply::bytes("application/zip", zipped(&echo)),
                _ => Reply::bytes(&format!("application/json; for={SECRET}"), echo),
            }
        });
        let mut source = quotes();
        let more = [json!({"name": "id"}), json!({"name": "secret", "header": "x-unused"})];
        source["credentials"].as_array_mut().unwrap().extend(more);
        source["auth"] = json!({"kind": "oauth2-client-credentials", "tokenUrl": format!("https://{HOST}/token"),
                                "clientId": "id", "clientSecret": "secret"});
        install(m, &source, &format!("api-key={KEY}\nid=id-{CANARY}\nsecret={SECRET}"), &[]).exits(0);
        reader(m);
        let mut run = Live::start(m, "reader", &[]);
        for name in ["echo", "revoked", "400", "403", "302", "zip"] {
            let answer = run.call("source_request", get(name));
            let shown = answer.to_string();
            assert!(!shown.contains(CANARY) && (shown.contains("[masked]") || shown.contains("withheld")), "{shown}");
            assert_eq!(answer["data"]["php"] == "[masked]", ["echo", "revoked"].contains(&name), "{shown}");
        }
        let (last, bought) = (vendors.all().pop().unwrap(), vendors.asked("/token"));
        assert_eq!((last.header("authorization"), last.header("x-unused")), (&*format!("Bearer token-{CANARY}-1"), ""));
        assert!(bought.len() == 2 && bought[0].method == "POST" && bought[0].body.ends_with(SECRET));
        // An agent that has learnt a secret some other way cannot put it on record either.
        run.call("source_request", get(SECRET));
        run.finish(m);
        no_secret_is_on_record(m);
    });
}

#[test]
fn the_sites_ca_and_proxy_are_used() {
    machine(|m| {
        let vendors = Vendors::untrusted(m, &[HOST], fine);
        install(m, &quotes(), KEY, &[]).exits(0);
        install(m, &document("inside", "inside.example", &["/v1/A"]), "", &[]).exits(0);
        reader(m);
        let tunnels = proxy();
        let ask = |environment: &[(&str, &str)], request: Value| {
            let mut run = Live::of(m, m.supervisor(["run", "reader"]).envs(environment.iter().copied()));
            let answer = run.call("source_request", request);
            run.finish(m);
            answer["error"]["code"].as_str().unwrap_or("answered").to_owned()
        };
        let (ca, through) =
            (("SSL_CERT_FILE", vendors.ca.to_str().unwrap()), ("HTTPS_PROXY", "http://user:pass@127.0.0.1:3128"));
        assert_eq!(ask(&[], get("A")), "vendor-untrusted");
        assert_eq!(ask(&[ca], get("A")), "answered");
        assert_eq!(
            ask(&[("NODE_EXTRA_CA_CERTS", ca.1), through, ("NO_PROXY", ".quotes.example")], get("A")),
            "answered"
        );
        assert_eq!(ask(&[ca, ("HTTPS_PROXY", "socks5://127.0.0.1:3128")], get("A")), "network-settings");
        assert!(tunnels.lock().unwrap().is_empty());

        // Now only the proxy can resolve the vendor's name, and another name is private.
        let hosts = std::fs::read_to_string("/etc/hosts").unwrap();
        std::fs::write("/etc/hosts", hosts.replace(HOST, "unused.example")).unwrap();
        m.add_host("inside.example", "10.9.8.7");
        assert_eq!(ask(&[ca, through], get("A")), "answered");
        assert_eq!(ask(&[ca, through], json!({"source": "inside", "path": "/v1/A"})), "unsafe-host");
        let tunnels = tunnels.lock().unwrap();
        assert_eq!((tunnels.len(), tunnels[0].path.as_str()), (1, "api.quotes.example:443"));
        assert_eq!(tunnels[0].header("proxy-authorization"), format!("Basic {}", STANDARD.encode("user:pass")));
    });
}

/// Joins every `CONNECT` to the stand-in.
fn proxy() -> Arc<Mutex<Vec<Asked>>> {
    let (listener, tunnels) = (TcpListener::bind("127.0.0.1:3128").unwrap(), Arc::<Mutex<Vec<_>>>::default());
    let log = Arc::clone(&tunnels);
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            log.lock().unwrap().push(Asked::read(&mut BufReader::new(&client)).unwrap());
            let vendor = TcpStream::connect((ADDRESS, 443)).unwrap();
            client.write_all(b"HTTP/1.1 200 Connected\r\n\r\n").unwrap();
            for (mut from, mut to) in [(client.try_clone().unwrap(), vendor.try_clone().unwrap()), (vendor, client)] {
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    tunnels
}
