//! Lines of JSON over a Unix socket, with back-pressure. rmcp's own transport reads ahead without limit, so a client
//! that never reads could fill our memory with answers. Here a request takes a turn, and gives it back only once its
//! answer has been written.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinHandle;

use super::LARGEST_MESSAGE;
use super::message::{self, Incoming};
use crate::dispatch::locked;

const TURNS_PER_RUN: usize = 8;
/// Fewer, so that one connection that stops reading leaves turns for the others.
const TURNS_PER_CONNECTION: u32 = 4;
/// A run has one message longer than this in memory at a time.
const SMALL_MESSAGE: usize = 64 << 10;
/// A client that stops reading an answer, or writing a large message, is hung up on after this long.
const PATIENCE: Duration = Duration::from_secs(30);

/// What all the connections of one run share.
#[derive(Clone)]
pub(super) struct Allowance {
    turns: Arc<Semaphore>,
    large_message: Arc<Semaphore>,
}

impl Allowance {
    pub fn new() -> Self {
        Self { turns: Arc::new(Semaphore::new(TURNS_PER_RUN)), large_message: Arc::new(Semaphore::new(1)) }
    }
}

type Held = Vec<OwnedSemaphorePermit>;

/// The writing half, and what each unanswered request holds.
struct Outbox {
    socket: tokio::sync::Mutex<Option<OwnedWriteHalf>>,
    unanswered: Mutex<HashMap<RequestId, Held>>,
}

pub(super) struct Bounded {
    requests: mpsc::Receiver<ClientJsonRpcMessage>,
    outbox: Arc<Outbox>,
    reader: JoinHandle<()>,
}

impl Bounded {
    pub fn new(stream: UnixStream, allowance: Allowance) -> Self {
        let (input, output) = stream.into_split();
        let outbox = Arc::new(Outbox { socket: Some(output).into(), unanswered: Mutex::default() });
        let (sender, requests) = mpsc::channel(1);
        let turns = Arc::new(Semaphore::new(TURNS_PER_CONNECTION as usize));
        let reader = Reader { input: BufReader::new(input), allowance, turns, outbox: Arc::clone(&outbox), sender };
        Self { requests, outbox, reader: tokio::spawn(reader.run()) }
    }
}

impl Drop for Bounded {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

impl Transport<RoleServer> for Bounded {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            ServerJsonRpcMessage::Response(response) => Some(&response.id),
            ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let held = id.and_then(|id| locked(&self.outbox.unanswered).remove(id));
        let outbox = Arc::clone(&self.outbox);
        async move {
            let written = outbox.write(message).await;
            drop(held);
            written
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.requests.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox.socket.lock().await.take();
        Ok(())
    }
}

impl Outbox {
    /// A failed write closes this half for good, since part of a line may be on the wire.
    async fn write(&self, message: ServerJsonRpcMessage) -> io::Result<()> {
        let mut slot = self.socket.lock().await;
        let mut socket = slot.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let mut line = serde_json::to_vec(&message)?;
        drop(message);
        line.push(b'\n');
        tokio::time::timeout(PATIENCE, socket.write_all(&line)).await??;
        *slot = Some(socket);
        Ok(())
    }
}

struct Reader {
    input: BufReader<OwnedReadHalf>,
    allowance: Allowance,
    turns: Arc<Semaphore>,
    outbox: Arc<Outbox>,
    sender: mpsc::Sender<ClientJsonRpcMessage>,
}

impl Reader {
    async fn run(mut self) {
        while self.pass_one().await.is_ok() {
            // Lines that are already buffered never wait, and would starve the other connections.
            tokio::task::coop::consume_budget().await;
        }
        // A client may close its writing half and still wait for answers.
        let _ = self.turns.acquire_many(TURNS_PER_CONNECTION).await;
    }

    async fn pass_one(&mut self) -> io::Result<()> {
        let mut held = vec![take(&self.turns).await?];
        let mut line = Vec::new();
        let mut whole = self.read_up_to(SMALL_MESSAGE, &mut line).await?;
        if line.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if self.outbox.socket.try_lock().is_ok_and(|socket| socket.is_none()) {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        if !whole {
            held.push(take(&self.allowance.large_message).await?);
            whole = tokio::time::timeout(PATIENCE, self.read_up_to(LARGEST_MESSAGE + 1, &mut line)).await??;
        }
        if !whole {
            let refusal = format!("a message may be {} MiB at most; send it in parts", LARGEST_MESSAGE >> 20);
            let id = tokio::time::timeout(PATIENCE, self.skip_rest(line)).await??;
            drop(held);
            return self.refuse(ErrorData::invalid_request(refusal, None), id).await;
        }
        held.push(take(&self.allowance.turns).await?);
        let incoming = message::read(&line);
        drop(line);
        let (error, id) = match incoming {
            Incoming::Ignored => return Ok(()),
            Incoming::Refused(error, id) => (error, id),
            // rmcp would answer only one of the two, and the other's turn would never come back.
            Incoming::Request(request) if locked(&self.outbox.unanswered).contains_key(&request.id) => {
                (ErrorData::invalid_request("a request with this id is still unanswered", None), None)
            }
            Incoming::Request(request) => {
                locked(&self.outbox.unanswered).insert(request.id.clone(), held);
                return self.sender.send(ClientJsonRpcMessage::Request(*request)).await.map_err(io::Error::other);
            }
        };
        drop(held);
        self.refuse(error, id).await
    }

    async fn refuse(&self, error: ErrorData, id: Option<RequestId>) -> io::Result<()> {
        self.outbox.write(ServerJsonRpcMessage::error(error, id)).await
    }

    /// Says whether the line, or the input, ended within `limit` bytes.
    async fn read_up_to(&mut self, limit: usize, line: &mut Vec<u8>) -> io::Result<bool> {
        (&mut self.input).take((limit - line.len()) as u64).read_until(b'\n', line).await?;
        Ok(line.len() < limit || line.ends_with(b"\n"))
    }

    /// Discards the rest of an oversized line, and finds its id at its start or its end.
    async fn skip_rest(&mut self, mut kept: Vec<u8>) -> io::Result<Option<RequestId>> {
        const TAIL: usize = 300;
        let id = message::id_within(&kept[..SMALL_MESSAGE]);
        loop {
            kept = kept[kept.len() - TAIL..].to_vec();
            if self.read_up_to(SMALL_MESSAGE, &mut kept).await? {
                break;
            }
        }
        let last_member = kept.windows(5).rposition(|bytes| bytes == b"\"id\":");
        Ok(id.or_else(|| message::id_within(&[b"{", &kept[last_member?..]].concat())))
    }
}

async fn take(semaphore: &Arc<Semaphore>) -> io::Result<OwnedSemaphorePermit> {
    Arc::clone(semaphore).acquire_owned().await.map_err(io::Error::other)
}
