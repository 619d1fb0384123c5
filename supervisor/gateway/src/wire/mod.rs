//! The listener, and the limits that keep a hostile client's cost to its own run.

mod handler;
mod message;
mod transport;

use std::io;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use rmcp::ServiceExt;
use tokio::net::UnixListener;
use tokio::sync::{Semaphore, oneshot};

use self::handler::Handler;
use self::transport::{Allowance, Bounded};
use crate::CallObserver;
use crate::Session;
use crate::dispatch::Gateway;

/// In either direction.
pub const LARGEST_MESSAGE: usize = aumos_amp::mcp::LARGEST_MESSAGE;
/// Further clients wait in the kernel's backlog.
const CONNECTIONS: usize = 32;
/// How long the end of a run waits for tools that are still at work.
const WIND_DOWN: Duration = Duration::from_secs(2);

/// A gateway that is being served. Once this is dropped, no call starts and no judgement is sealed.
pub struct Handle {
    gateway: Arc<Gateway>,
    stop: Option<oneshot::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

/// Serves `session`, on a thread of its own, to the processes of `peer_uid` alone.
pub fn serve(session: Arc<Session>, listener: std::os::unix::net::UnixListener, peer_uid: u32) -> io::Result<Handle> {
    serve_observed(session, listener, peer_uid, Box::new(|_| {}))
}

/// Like [`serve`], and tells `on_call` more of each call than [`crate::Event::ToolCalled`] does.
pub fn serve_observed(
    session: Arc<Session>,
    listener: std::os::unix::net::UnixListener,
    peer_uid: u32,
    on_call: CallObserver,
) -> io::Result<Handle> {
    let gateway = Arc::new(Gateway::new(session, on_call)?);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().thread_name("gateway-tool").build()?;
    listener.set_nonblocking(true)?;
    let listener = {
        let _inside = runtime.enter();
        UnixListener::from_std(listener)?
    };
    runtime.spawn(accept(listener, Arc::clone(&gateway), peer_uid));
    let (stop, stopped) = oneshot::channel();
    let thread = std::thread::Builder::new().name("gateway".into()).spawn(move || {
        let _ = runtime.block_on(stopped);
        runtime.shutdown_timeout(WIND_DOWN);
    })?;
    Ok(Handle { gateway, stop: Some(stop), thread: Some(thread) })
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.gateway.close();
        drop(self.stop.take());
        if self.thread.take().is_some_and(|thread| thread.join().is_err()) {
            tracing::error!("the gateway's thread panicked");
        }
    }
}

async fn accept(listener: UnixListener, gateway: Arc<Gateway>, peer_uid: u32) {
    let places = Arc::new(Semaphore::new(CONNECTIONS));
    let allowance = Allowance::new();
    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                tracing::warn!(%error, "the gateway cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(200)).await;
                continue;
            }
        };
        if !stream.peer_cred().is_ok_and(|peer| peer.uid() == peer_uid) {
            continue;
        }
        let serving = Handler(Arc::clone(&gateway)).serve(Bounded::new(stream, allowance.clone()));
        tokio::spawn(async move {
            // A client that breaks the handshake has been told why, and only loses its connection.
            if let Ok(running) = serving.await {
                let _ = running.waiting().await;
            }
            drop(place);
        });
    }
}
