//! A small internet and a LAN, all within the machine's own network namespace.

#![allow(dead_code, reason = "the tests and the benchmark each use some of it")]

#[path = "../data_support/server.rs"]
pub mod server;

use std::fs;
use std::io::{Read, Write};
use std::net::{IpAddr, TcpListener, UdpSocket};
use std::process::Command;
use std::sync::{Arc, Mutex};

use aumos_tests::{Machine, Run, paths};

use self::server::{Asked, Reply, Vendors};

/// What the name server knows. Only it does, so a run has to ask.
const NAMES: [(&str, &str); 14] = [
    ("web.example", server::ADDRESS),
    ("api.web.example", server::ADDRESS),
    ("other.example", server::ADDRESS),
    ("six.example", "2001:db8:1::10"),
    ("loopback.example", "127.0.0.1"),
    ("zero.example", "0.0.0.0"),
    ("lan.example", "10.9.0.5"),
    ("own.example", OWN_PUBLIC),
    ("link.example", "169.254.7.7"),
    ("mapped.example", "::ffff:10.9.0.5"),
    ("mixed.example", server::ADDRESS),
    ("mixed.example", "fd00:9::5"),
    ("vpn.example", "198.18.0.9"),
    ("nas.office.example", "10.9.0.5"),
];
const TLS_NAMES: [&str; 3] = ["web.example", "api.web.example", "other.example"];
pub const OWN_PUBLIC: &str = "198.51.100.7";
/// What the server at `/big` sends.
pub const BIG: usize = 24 << 20;

const WIRING: &str = "
    for range in 203.0.113.0/24 2001:db8:1::/64 10.9.0.0/24 fd00:9::/64 169.254.7.0/24 198.18.0.0/24 2001:db8:7::99; do
        ip route add local $range dev lo
    done
    ip netns add neighbour
    ip link add lan0 type veth peer name lan1 netns neighbour
    ip address add 192.168.7.2/24 dev lan0
    ip address add 198.51.100.7/24 dev lan0
    ip address add 2001:db8:7::2/64 dev lan0 nodad
    ip address add fe80::2/64 dev lan0 nodad
    ip link set lan0 up
    ip -n neighbour address add 192.168.7.3/24 dev lan1
    ip -n neighbour link set lan1 up
    rm -f /etc/resolv.conf
    echo nameserver 203.0.113.53 > /etc/resolv.conf
    echo 'hosts: files dns' > /etc/nsswitch.conf";

pub struct World {
    /// HTTPS for `web.example` and its neighbours.
    pub web: Vendors,
    /// HTTP, on port 80 of every address.
    pub plain: Vendors,
    /// A broker's gateway, on port 5000 of every address.
    pub gateway: Vendors,
    queries: Arc<Mutex<Vec<String>>>,
}

impl World {
    pub fn start(m: &Machine) -> Self {
        Command::new("sh").args(["-ec", WIRING]).ok();
        let hosts = fs::read("/etc/hosts").unwrap();
        let web = Vendors::start(m, &TLS_NAMES, page);
        fs::write("/etc/hosts", hosts).unwrap();

        let gateway = Vendors::plain("[::]:5000", |_, _| Reply::bytes("text/plain", "order placed\n"));
        Self { web, plain: Vendors::plain("[::]:80", page), gateway, queries: serve_names() }
    }

    /// Whether any query that reached the name server holds `text`.
    pub fn was_asked_for(&self, text: &str) -> bool {
        self.queries.lock().unwrap().iter().any(|name| name.contains(text))
    }
}

fn page(asked: &Asked, _: usize) -> Reply {
    let body = match asked.path.as_str() {
        "/repo/info/refs" => format!("{}\trefs/heads/main\n", "1".repeat(40)).into_bytes(),
        "/repo/HEAD" => b"ref: refs/heads/main\n".into(),
        "/big" => (0..251).collect::<Vec<u8>>().repeat(BIG / 251 + 1)[..BIG].into(),
        "/echo" => asked.body.clone().into(),
        _ => format!("hello from {}\n", asked.header("host")).into(),
    };
    Reply::bytes("text/plain", body)
}

fn serve_names() -> Arc<Mutex<Vec<String>>> {
    let (socket, queries) = (UdpSocket::bind("203.0.113.53:53").unwrap(), Arc::<Mutex<Vec<String>>>::default());
    let log = queries.clone();
    std::thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((_, client)) = socket.recv_from(&mut query) {
            let (name, reply) = answer(&query);
            log.lock().unwrap().push(name);
            socket.send_to(&reply, client).unwrap();
        }
    });

    let listener = TcpListener::bind("203.0.113.53:53").unwrap();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let (mut length, mut query) = ([0; 2], [0; 512]);
            while client.read_exact(&mut length).is_ok() {
                client.read_exact(&mut query[..u16::from_be_bytes(length).into()]).unwrap();
                let (_, reply) = answer(&query);
                client.write_all(&[&(reply.len() as u16).to_be_bytes()[..], &reply].concat()).unwrap();
            }
        }
    });
    queries
}

fn answer(query: &[u8]) -> (String, Vec<u8>) {
    let (mut labels, mut at) = (Vec::new(), 12);
    while let length @ 1.. = usize::from(query[at]) {
        labels.push(String::from_utf8_lossy(&query[at + 1..][..length]).to_lowercase());
        at += length + 1;
    }
    let (name, kind) = (labels.join("."), query[at + 2]);

    let known: Vec<IpAddr> = NAMES.iter().filter(|it| it.0 == name).map(|it| it.1.parse().unwrap()).collect();
    let record = |address: &IpAddr| {
        let data = match (address, kind) {
            (IpAddr::V4(address), 1) => address.octets().to_vec(),
            (IpAddr::V6(address), 28) => address.octets().to_vec(),
            _ => return None,
        };
        Some([&[0xc0, 12, 0, kind, 0, 1, 0, 0, 0, 60, 0, data.len() as u8][..], &data].concat())
    };
    let records: Vec<Vec<u8>> = known.iter().filter_map(record).collect();
    let code = if known.is_empty() { 3 } else { 0 };
    let head = [query[0], query[1], 0x81, 0x80 | code, 0, 1, 0, records.len() as u8, 0, 0, 0, 0];
    (name, [&head[..], &query[12..at + 5], &records.concat()].concat())
}

/// Compiles a file of this folder to `/usr/local/bin/NAME`. `compiler` takes `-o OUTPUT SOURCE`.
pub fn compile(compiler: &str, source: &str, name: &str) {
    let source = paths::repository().join("tests/tests/network_support").join(source);
    let script = format!("{compiler} -o /usr/local/bin/{name} {}", source.display());
    Command::new("sh").args(["-c", &script]).env("GOCACHE", "/tmp/go").env("CGO_ENABLED", "0").ok();
}
