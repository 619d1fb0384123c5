//! A stand-in for vendors: real TLS, on an address of the machine's own loopback device, under a CA of the test's.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use aumos_tests::{Machine, Run};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

/// From a range that is kept for documentation. It is not private, so the product takes it for a vendor's.
pub const ADDRESS: &str = "203.0.113.10";

#[derive(Clone, Debug, Default)]
pub struct Asked {
    pub method: String,
    pub path: String,
    /// Decoded.
    pub query: Vec<(String, String)>,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    pub delivery: Delivery,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Delivery {
    Whole,
    /// Half of the announced body, and then silence.
    Stalled,
    /// Half of the announced body, and then a closed connection.
    CutOff,
    /// With no length, so that only the closed connection ends it.
    Unannounced,
}

type Script = dyn Fn(&Asked, usize) -> Reply + Send + Sync;

pub struct Vendors {
    pub ca: PathBuf,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Asked {
    pub fn parameter(&self, name: &str) -> &str {
        self.query.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub fn read(from: &mut impl BufRead) -> Option<Self> {
        let mut lines = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let first = lines.next()?;
        let [method, target, _] = first.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let query = pairs.map(|(name, value)| (decoded(name), decoded(value))).collect();
        let header = |line: String| line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.into()));
        let headers = lines.filter_map(header).collect();
        let mut asked = Self { method: method.into(), path: path.into(), query, headers, body: String::new() };
        let length = asked.header("content-length").parse().unwrap_or(0);
        from.take(length).read_to_string(&mut asked.body).ok()?;
        Some(asked)
    }
}

fn decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        bytes.extend(hex::decode(&part[..2]).unwrap().into_iter().chain(part[2..].bytes()));
    }
    String::from_utf8(bytes).unwrap()
}

impl Reply {
    pub fn bytes(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status: 200,
            headers: vec![("content-type", content_type.into())],
            body: body.into(),
            delivery: Delivery::Whole,
        }
    }

    pub fn json(body: Value) -> Self {
        Self::bytes("application/json", body.to_string())
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn delivered(self, delivery: Delivery) -> Self {
        Self { delivery, ..self }
    }
}

impl Vendors {
    /// Serves `hosts` under a CA that the machine trusts. `script` is also told how often the path was asked before.
    pub fn start(m: &Machine, hosts: &[&str], script: impl Fn(&Asked, usize) -> Reply + Send + Sync + 'static) -> Self {
        let vendors = Self::untrusted(m, hosts, script);
        let store = std::fs::File::options().append(true).open("/etc/ssl/certs/ca-certificates.crt");
        store.unwrap().write_all(&std::fs::read(&vendors.ca).unwrap()).unwrap();
        vendors
    }

    pub fn untrusted(
        m: &Machine,
        hosts: &[&str],
        script: impl Fn(&Asked, usize) -> Reply + Send + Sync + 'static,
    ) -> Self {
        hosts.iter().for_each(|host| m.add_host(host, ADDRESS));
        let names: Vec<_> = hosts.iter().map(|host| format!("DNS:{host}")).collect();
        let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
        let make = format!(
            "mkdir /tmp/pki && cd /tmp/pki && {request} -subj /CN=test-ca -keyout ca.key -out ca.pem &&
             {request} -subj /CN=vendor -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key \
               -addext basicConstraints=CA:FALSE -addext subjectAltName={} && chmod a+rX . ca.pem",
            names.join(",")
        );
        Command::new("sh").args(["-c", &make]).ok();
        let tls = tls_config();
        let secure = move |tcp| StreamOwned::new(ServerConnection::new(Arc::clone(&tls)).unwrap(), tcp);
        Self { ca: "/tmp/pki/ca.pem".into(), asked: listen(&format!("{ADDRESS}:443"), secure, Arc::new(script)) }
    }

    /// Plain HTTP, as a local source speaks it.
    pub fn plain(address: &str, script: impl Fn(&Asked, usize) -> Reply + Send + Sync + 'static) -> Self {
        Self { ca: PathBuf::new(), asked: listen(address, |tcp| tcp, Arc::new(script)) }
    }

    pub fn asked(&self, path: &str) -> Vec<Asked> {
        self.all().into_iter().filter(|asked| asked.path == path).collect()
    }

    pub fn all(&self) -> Vec<Asked> {
        self.asked.lock().unwrap().clone()
    }
}

/// The certificate that [`Vendors`] made last.
pub fn tls_config() -> Arc<ServerConfig> {
    let certificate = CertificateDer::from_pem_file("/tmp/pki/cert.pem").unwrap();
    let key = PrivateKeyDer::from_pem_file("/tmp/pki/key.pem").unwrap();
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    Arc::new(builder.unwrap().with_no_client_auth().with_single_cert(vec![certificate], key).unwrap())
}

fn listen<S: Read + Write + Send + 'static>(
    address: &str,
    wrap: impl Fn(TcpStream) -> S + Send + 'static,
    script: Arc<Script>,
) -> Arc<Mutex<Vec<Asked>>> {
    let (listener, log) = (TcpListener::bind(address).unwrap(), Arc::<Mutex<_>>::default());
    let kept = Arc::clone(&log);
    std::thread::spawn(move || {
        for tcp in listener.incoming().flatten() {
            tcp.set_nodelay(true).unwrap();
            let (stream, script, log) = (wrap(tcp), Arc::clone(&script), Arc::clone(&kept));
            std::thread::spawn(move || serve(BufReader::new(stream), &*script, &log));
        }
    });
    log
}

fn serve(mut stream: BufReader<impl Read + Write>, script: &Script, log: &Mutex<Vec<Asked>>) -> std::io::Result<()> {
    while let Some(asked) = Asked::read(&mut stream) {
        let mut earlier = log.lock().unwrap();
        let before = earlier.iter().filter(|other| other.path == asked.path).count();
        earlier.push(asked.clone());
        drop(earlier);
        let Reply { status, mut headers, body, delivery } = script(&asked, before);
        headers.push(match delivery {
            Delivery::Unannounced => ("connection", "close".into()),
            _ => ("content-length", body.len().to_string()),
        });
        let head: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        stream.get_mut().write_all(format!("HTTP/1.1 {status} Scripted\r\n{head}\r\n").as_bytes())?;
        let halved = matches!(delivery, Delivery::Stalled | Delivery::CutOff);
        stream.get_mut().write_all(&body[..if halved { body.len() / 2 } else { body.len() }])?;
        stream.get_mut().flush()?;
        match delivery {
            Delivery::Whole => {}
            Delivery::Stalled => return stream.fill_buf().map(drop),
            Delivery::CutOff | Delivery::Unannounced => break,
        }
    }
    Ok(())
}
