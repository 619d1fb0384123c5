//! The proxy's thread, and the connections that a run makes to it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Handle};
use tokio::sync::{Semaphore, oneshot};
use tokio_rustls::TlsAcceptor;

use crate::exchange::{Exchange, REQUESTS_AT_ONCE};
use crate::{Config, certificate};

/// The name that a run's CLI is given in place of the operator's base URL.
pub const INTERNAL_HOST: &str = "model.aumos.internal";
/// A further connection is closed at once.
const CONNECTIONS_AT_ONCE: usize = 128;
/// On loopback other users can connect too, and must not hold those places for nothing.
const LONGEST_HANDSHAKE: Duration = Duration::from_secs(30);
/// How long answers in flight are read on for their count once the run has ended. After that they are estimated.
const LAST_ANSWERS: Duration = Duration::from_secs(5);

/// One run's proxy. Dropping it charges the answers in flight and makes the dummy worthless.
pub struct Proxy {
    authority_pem: String,
    entrance: Arc<Entrance>,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

struct Entrance {
    runtime: Handle,
    tls: TlsAcceptor,
    connections: Arc<Semaphore>,
    exchange: Arc<Exchange>,
}

impl Proxy {
    /// Starts it on a thread of its own. It is reached through [`Self::taker`] or [`Self::listen_on_loopback`].
    pub fn start(config: Config) -> io::Result<Self> {
        let names = config.api.hosts().iter().chain(&[INTERNAL_HOST, "127.0.0.1"]).map(|name| (*name).to_owned());
        let (authority_pem, tls) = certificate::issue(names.collect()).map_err(io::Error::other)?;

        let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
        let entrance = Arc::new(Entrance {
            runtime: runtime.handle().clone(),
            tls: Arc::new(tls).into(),
            connections: Arc::new(Semaphore::new(CONNECTIONS_AT_ONCE)),
            exchange: Arc::new(Exchange::new(config)),
        });

        let (stop, stopped) = oneshot::channel();
        let turns = entrance.exchange.turns.clone();
        let thread = std::thread::Builder::new().name("vendor proxy".into()).spawn(move || {
            runtime.block_on(async {
                let _ = stopped.await;
                let _ = tokio::time::timeout(LAST_ANSWERS, turns.acquire_many(REQUESTS_AT_ONCE)).await;
            });
            // A dial or a renewal that is still under way is not waited for.
            runtime.shutdown_background();
        })?;
        Ok(Self { authority_pem, entrance, stop: Some(stop), thread: Some(thread) })
    }

    /// The certificate authority that the run must trust.
    pub fn authority_pem(&self) -> &str {
        &self.authority_pem
    }

    /// Serves each connection that it is given, from the first byte of its TLS handshake.
    pub fn taker(&self) -> Arc<dyn Fn(std::net::TcpStream) + Send + Sync> {
        let entrance = self.entrance.clone();
        Arc::new(move |stream| {
            let _inside = entrance.runtime.enter();
            if let Ok(stream) = stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)) {
                entrance.take(stream);
            }
        })
    }

    /// Listens on a free port, for a run whose connections no broker can hand over.
    pub fn listen_on_loopback(&self) -> io::Result<SocketAddr> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;

        let _inside = self.entrance.runtime.enter();
        let (listener, entrance) = (TcpListener::from_std(listener)?, self.entrance.clone());
        tokio::spawn(async move {
            loop {
                match listener.accept().await {
                    Ok((stream, _)) => entrance.take(stream),
                    // As when there is no descriptor to spare.
                    Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
                }
            }
        });
        Ok(address)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        drop(self.stop.take());
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

impl Entrance {
    fn take(&self, stream: TcpStream) {
        let Ok(place) = self.connections.clone().try_acquire_owned() else { return };
        let _ = stream.set_nodelay(true);
        let (handshake, exchange) = (self.tls.accept(stream), self.exchange.clone());

        self.runtime.spawn(async move {
            let Ok(Ok(stream)) = tokio::time::timeout(LONGEST_HANDSHAKE, handshake).await else { return };
            // Each request is a task of its own, so that a client cannot escape its charge by hanging up.
            let service = service_fn(|request| tokio::spawn(exchange.clone().answer(request)));
            let serving =
                http1::Builder::new().preserve_header_case(true).serve_connection(TokioIo::new(stream), service);
            let _ = serving.await;
            drop(place);
        });
    }
}
