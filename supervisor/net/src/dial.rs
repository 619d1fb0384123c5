//! TCP connections: straight to checked addresses, or through a tunnel of the site's proxy.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream, ToSocketAddrs};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use rustls::{ClientConfig, ClientConnection};
use ureq::Proxy;

const CONNECT_TIME: Duration = Duration::from_secs(20);
/// For an address that has others after it. A machine with a broken IPv6 route waits this long for each host.
const ATTEMPT_TIME: Duration = Duration::from_secs(3);
const LONGEST_HEAD: usize = 16 << 10;

/// Connects to the first of `addresses` that answers.
pub fn connect_any(addresses: impl IntoIterator<Item = SocketAddr>) -> io::Result<TcpStream> {
    let mut addresses: Vec<SocketAddr> = addresses.into_iter().collect();
    // One of the other family goes second, so that a whole family that is broken costs one attempt.
    if let Some(other) = addresses.iter().position(|address| address.is_ipv4() != addresses[0].is_ipv4()) {
        addresses.swap(1, other);
    }

    let mut connected = Err(io::Error::new(io::ErrorKind::NotFound, "the host has no address"));
    while connected.is_err() && !addresses.is_empty() {
        let address = addresses.remove(0);
        connected =
            TcpStream::connect_timeout(&address, if addresses.is_empty() { CONNECT_TIME } else { ATTEMPT_TIME });
    }
    let stream = connected?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

/// Two ends of one TCP connection within this process.
pub fn loopback_pair() -> io::Result<(TcpStream, TcpStream)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let near = connect_any([listener.local_addr()?])?;
    loop {
        // Any local user may have connected first.
        let (far, peer) = listener.accept()?;
        if peer == near.local_addr()? {
            far.set_nodelay(true)?;
            return Ok((near, far));
        }
    }
}

/// Reads the head of an HTTP message, and not one byte of what follows it.
pub fn read_head(mut stream: impl Read) -> io::Result<String> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if head.len() == LONGEST_HEAD {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "an HTTP head is too long"));
        }
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        head.extend(byte);
    }
    Ok(String::from_utf8_lossy(&head).into())
}

/// Has `proxy` connect to `host`. `tls` is for a proxy that is itself reached by HTTPS.
pub(crate) fn tunnel(proxy: &Proxy, tls: Option<ClientConfig>, host: &str, port: u16) -> io::Result<TcpStream> {
    let proxy_host = proxy.host().trim_matches(['[', ']']);
    let mut stream = connect_any((proxy_host, proxy.port()).to_socket_addrs()?)?;
    stream.set_read_timeout(Some(CONNECT_TIME))?;
    if let Some(config) = tls {
        stream = secured(stream, config, proxy_host)?;
        stream.set_read_timeout(Some(CONNECT_TIME))?;
    }

    let login = proxy.username().map_or(String::new(), |user| {
        let pair = format!("{user}:{}", proxy.password().unwrap_or_default());
        format!("Proxy-Authorization: Basic {}\r\n", BASE64_STANDARD.encode(pair))
    });
    stream.write_all(format!("CONNECT {host}:{port} HTTP/1.1\r\nHost: {host}:{port}\r\n{login}\r\n").as_bytes())?;

    let answer = read_head(&stream)?;
    stream.set_read_timeout(None)?;
    match answer.split_whitespace().nth(1).and_then(|status| status.parse::<u16>().ok()).unwrap_or(0) {
        200..300 => Ok(stream),
        status => Err(io::Error::other(format!("the site's proxy answered HTTP {status}"))),
    }
}

/// Starts TLS on `wire`, and returns a socket that carries the plain text, so that callers have one kind of stream.
fn secured(mut wire: TcpStream, config: ClientConfig, name: &str) -> io::Result<TcpStream> {
    let name = name.to_owned().try_into().map_err(io::Error::other)?;
    let mut tls = ClientConnection::new(Arc::new(config), name).map_err(io::Error::other)?;
    tls.complete_io(&mut wire)?;

    let (near, far) = loopback_pair()?;
    std::thread::Builder::new().spawn(move || translate(tls, wire, far))?;
    Ok(near)
}

/// Passes bytes between `plain` and the TLS session on `wire`, until either ends.
fn translate(mut tls: ClientConnection, mut wire: TcpStream, mut plain: TcpStream) -> io::Result<()> {
    let mut buffer = vec![0; 16 << 10];
    loop {
        let mut polled = [wire.as_fd(), plain.as_fd()].map(|socket| PollFd::new(socket, PollFlags::POLLIN));
        match poll(&mut polled, PollTimeout::NONE) {
            Err(nix::Error::EINTR) => continue,
            waited => waited?,
        };
        let [from_wire, from_plain] = polled.map(|socket| socket.any() == Some(true));

        if from_wire {
            let is_closed = tls.read_tls(&mut wire)? == 0;
            let state = tls.process_new_packets().map_err(io::Error::other)?;
            io::copy(&mut tls.reader().take(state.plaintext_bytes_to_read() as u64), &mut plain)?;
            if is_closed || state.peer_has_closed() {
                return plain.shutdown(Shutdown::Write);
            }
        }
        if from_plain {
            match plain.read(&mut buffer)? {
                0 => return Ok(()),
                count => tls.writer().write_all(&buffer[..count])?,
            }
        }
        while tls.wants_write() {
            tls.write_tls(&mut wire)?;
        }
    }
}
