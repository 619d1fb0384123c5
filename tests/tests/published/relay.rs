//! The relay, against vendors that are as awkward as the real ones.

use std::fs;
use std::process::Command;

use aumos_tests::{Machine, Run, machine, wait_until};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::data_support::server::{ADDRESS, Reply, Vendors};
use crate::data_support::{
    HOSTS, KEY, document, healthy, install, install_filing_sources, keyed, link, no_secret_is_on_record,
};
use crate::gateway_support::Live;
use crate::{COLLECTOR, install_collector, of, replay};

const DART: &str = "opendart.fss.or.kr";

/// Speaks only TLS 1.2 with RSA key exchange, and is also a proxy that wants a password.
const OLD_SERVER: &str = r#"
const fs = require('fs'), [address] = process.argv.slice(1);
const tls = { key: fs.readFileSync('key.pem'), cert: fs.readFileSync('cert.pem'), ciphers: 'AES128-GCM-SHA256', maxVersion: 'TLSv1.2' };
const server = require('https').createServer(tls, (request, response) => {
  const key = new URL(request.url, 'https://vendor').searchParams.get('crtfc_key');
  const commands = fs.readdirSync('/proc').filter(Number).map((pid) => { try { return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8') } catch { return '' } });
  const answer = { status: '000', cipher: request.socket.getCipher().name, keyLength: key.length, keyIsShown: commands.some((line) => /canar[y]/.test(line)) };
  response.writeHead(200, { 'content-type': 'application/json', 'content-encoding': 'gzip' }).end(require('zlib').gzipSync(JSON.stringify(answer)));
});
const proxy = require('http').createServer().on('connect', (request, socket) => {
  fs.appendFileSync('tunnels', `${request.url} ${request.headers['proxy-authorization']}\n`);
  socket.write('HTTP/1.1 200 Connected\r\n\r\n');
  // A client that hangs up first must not take the server down with an unhandled error.
  require('stream').pipeline(socket, require('net').connect(443, address), socket, () => {});
});
server.listen(443, address, () => proxy.listen(3128, '127.0.0.1', () => fs.writeFileSync('tunnels', '')));
"#;

fn start_old_server(m: &Machine) {
    [DART, "old.example"].iter().for_each(|host| m.add_host(host, ADDRESS));
    let new = "openssl req -x509 -newkey rsa:2048 -nodes -days 2";
    let make = format!(
        "mkdir /tmp/pki && cd /tmp/pki && {new} -subj /CN=test-ca -keyout ca.key -out ca.pem &&
         {new} -subj /CN=vendor -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
           -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{DART},DNS:old.example && chmod a+rX . ca.pem"
    );
    Command::new("sh").args(["-c", &make]).ok();
    // It ends with the machine.
    std::mem::forget(Command::new("node").args(["-e", OLD_SERVER, ADDRESS]).current_dir("/tmp/pki").start());
    wait_until("the server listens", || fs::exists("/tmp/pki/tunnels").unwrap());
}

#[test]
fn open_dart_alone_is_reached_with_rsa_key_exchange() {
    machine(|m| {
        start_old_server(m);
        for (id, host) in [("open-dart", DART), ("old", "old.example")] {
            install(m, &keyed(document(id, host, &["/api/company.json"]), "query", "crtfc_key"), KEY, &[]).exits(0);
        }
        install_collector(m);
        let ask = |source: &str, variables: &[(&str, &str)]| {
            let mut run = Live::of(m, m.supervisor(["run", COLLECTOR]).envs(variables.iter().copied()));
            let answer = run.call("source_request", json!({"source": source, "path": "/api/company.json"}));
            run.finish(m);
            answer
        };
        let ca = ("SSL_CERT_FILE", "/tmp/pki/ca.pem");

        let expected =
            json!({"status": "000", "cipher": "AES128-GCM-SHA256", "keyLength": KEY.len(), "keyIsShown": false});
        assert_eq!(ask("open-dart", &[ca])["data"], expected);
        assert_eq!(ask("open-dart", &[ca, ("HTTPS_PROXY", "http://user:pass@127.0.0.1:3128")])["data"], expected);
        assert_eq!(fs::read_to_string("/tmp/pki/tunnels").unwrap(), format!("{DART}:443 Basic dXNlcjpwYXNz\n"));

        let advises_a_ca = |answer: Value| {
            assert_eq!(answer["error"]["code"], "vendor-untrusted", "{answer}");
            answer["error"]["message"].to_string().contains("SSL_CERT_FILE")
        };
        assert!(advises_a_ca(ask("open-dart", &[])), "its certificate is still checked");
        assert!(!advises_a_ca(ask("old", &[ca])), "no other host is allowed it, and no CA would help");

        fs::write("/etc/hosts", format!("127.0.0.1 {DART}\n")).unwrap();
        assert_eq!(ask("open-dart", &[ca])["error"]["code"], "unsafe-host");
        no_secret_is_on_record(m);
    });
}

#[test]
fn a_refusal_inside_a_200_is_relayed_and_never_repeated_from_memory() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, |asked, before| match (asked.path.as_str(), before) {
            ("/api/list.json", 0) => Reply::json(json!({"status": "020", "message": "한도 초과"})),
            ("/api/list.json", 1) => Reply::json(json!({"status": "800", "message": "점검 중"})),
            ("/api/corpCode.xml", 0) => Reply::bytes("text/xml", "<result><status>020</status></result>"),
            _ => healthy(asked, before),
        });
        install_filing_sources(m);
        install_collector(m);
        let mut run = replay(m, "2026-09-01");

        let list =
            json!({"source": "open-dart", "path": "/api/list.json", "query": {"corp_code": "00126380", "page_no": 1}});
        let statuses = [(); 4].map(|()| run.data("source_request", list.clone())["status"].take());
        assert_eq!((json!(statuses), vendors.asked("/api/list.json").len()), (json!(["020", "800", "000", "000"]), 3));

        let companies = json!({"source": "open-dart", "path": "/api/corpCode.xml"});
        let encodings = [(); 3].map(|()| run.call("source_request", companies.clone())["encoding"].take());
        assert_eq!(
            (json!(encodings), vendors.asked("/api/corpCode.xml").len()),
            (json!(["text", "base64", "base64"]), 2)
        );
    });
}

#[test]
fn a_key_or_a_value_that_is_encoded_already_is_sent_encoded_once() {
    machine(|m| {
        let vendors =
            Vendors::start(m, &[&HOSTS[..], &["data.example"]].concat(), |asked, before| match asked.header("host") {
                "data.example" => Reply::json(json!({"echo": asked.parameter("serviceKey")})),
                _ if asked.path.contains("market-indicators") => Reply::json(json!({"result": []})),
                _ => healthy(asked, before),
            });
        let source = keyed(document("portal", "data.example", &["/find q"]), "query", "serviceKey");
        install(m, &source, "api-key=key%2Bcanary7f3a%2F0%3D", &[]).exits(0);
        link(m, "toss");
        install_collector(m);
        let mut run = replay(m, "2026-09-01");

        for (given, meant) in
            [("a%2Bb", "a+b"), ("a+b", "a+b"), ("100%", "100%"), ("5%de 10", "5%de 10"), ("%ff", "%ff")]
        {
            let echoed =
                run.data("source_request", json!({"source": "portal", "path": "/find", "query": {"q": given}}));
            let asked = vendors.all().pop().unwrap();
            assert_eq!((asked.parameter("q"), asked.parameter("serviceKey")), (meant, KEY));
            assert_eq!(echoed["echo"], "[masked]");
        }

        let mut toss = |path: &str, query| {
            let answer = run.call(
                "connection_request",
                json!({"source": "toss-market", "path": format!("/api/v1{path}"), "query": query}),
            );
            assert!(answer["error"].is_null(), "{answer}");
            (answer["provenance"]["query"].clone(), answer["omitted"].is_string())
        };
        let page = toss("/candles", json!({"symbol": "005930", "before": "2026-08-21T00:00:00.000%2B09:00"}));
        assert_eq!(page, (json!({"symbol": "005930", "before": "2026-08-21T00:00:00.000+09:00"}), false));
        assert_eq!(
            toss("/market-indicators/prices", json!({"symbols": "KOSPI"})),
            (json!({"symbols": "KOSPI"}), false)
        );
        let flows = toss("/market-indicators/KOSPI/investor-trading", json!({"interval": "1d", "until": "2026-12-01"}));
        assert_eq!(flows, (json!({"interval": "1d", "until": "2026-09-01"}), true));
    });
}

#[test]
fn the_secs_throttle_is_waited_out_and_its_default_contact_is_pointed_out() {
    machine(|m| {
        let page =
            |title| Reply::bytes("text/html", format!("<html>{}<title>SEC.gov | {title}</title>", " ".repeat(900)));
        let vendors = Vendors::start(m, &HOSTS, move |_, before| match before {
            0 => page("Your Request Originates from an Undeclared Automated Tool").status(403),
            _ => page("Request Rate Threshold Exceeded").status(403),
        });
        let mut edgar = document("sec-edgar", "data.sec.gov", &["/api/xbrl/companyfacts/{symbol}"]);
        edgar["credentials"] =
            json!([{"name": "user-agent", "header": "user-agent", "default": "Author (a@author.example)"}]);
        install(m, &edgar, "", &[]).exits(0).says("a@author.example").says("enter your own");
        m.supervisor(["source", "list"]).ok().says("author's default user-agent");
        assert!(!install(m, &edgar, "user-agent=Kim kim@fund.example", &[]).exits(0).stderr.contains("warning"));
        install_collector(m);

        let facts = json!({"source": "sec-edgar", "path": "/api/xbrl/companyfacts/CIK0000004242.json"});
        let mut run = replay(m, "2026-09-01");
        run.refused("source_request", facts.clone(), "vendor-unauthorized");
        let throttled = run.call("source_request", facts)["error"].take();
        let retry_at: Timestamp = throttled["retryAt"].as_str().unwrap().parse().unwrap();
        assert!(
            throttled["code"] == "vendor-rate-limited" && retry_at > Timestamp::now() + SignedDuration::from_mins(5)
        );
        run.finish(m);

        let refresh = of("sec-edgar companyfacts us ACME", json!({"vendorId": 4242}));
        assert_eq!(
            replay(m, "2026-09-02").data("source_cache_refresh", refresh)["failure"]["code"],
            "vendor-rate-limited"
        );
        assert_eq!((vendors.all().len(), vendors.all()[1].header("user-agent")), (2, "Kim kim@fund.example"));
    });
}
