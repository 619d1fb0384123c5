//! Brings the vendor's answer to the run, and charges for it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full};
use hyper::body::{Frame, Incoming};
use hyper::header::CONTENT_TYPE;
use hyper::{Response, StatusCode};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::Overseer;
use crate::usage::UsageReader;

/// A vendor that sends nothing for this long is given up on. The CLIs give up sooner.
pub(crate) const LONGEST_SILENCE: Duration = Duration::from_secs(15 * 60);
/// How far a stream is read ahead of a slow client.
const PIECES_AHEAD: usize = 16;

pub(crate) type Answer = Response<Either<Full<Bytes>, Pieces>>;

pub(crate) fn json(status: StatusCode, body: &Value) -> Answer {
    let mut answer = Response::new(Either::Left(Full::from(body.to_string())));
    *answer.status_mut() = status;
    answer.headers_mut().insert(CONTENT_TYPE, hyper::header::HeaderValue::from_static("application/json"));
    answer
}

/// An error of the proxy's own, in a shape that both CLIs show.
pub(crate) fn error(status: StatusCode, message: &str) -> Answer {
    let kind = if status.is_server_error() { "api_error" } else { "invalid_request_error" };
    json(status, &json!({"type": "error", "error": {"type": kind, "message": format!("aumos-supervisor: {message}")}}))
}

/// What one request to a model will cost. It is charged when dropped, so no way of ending can skip that.
pub(crate) struct Bill {
    pub model: String,
    /// Taken away where the vendor refused the request, or never got it.
    pub usage: Option<UsageReader>,
    pub overseer: Arc<dyn Overseer>,
}

impl Drop for Bill {
    fn drop(&mut self) {
        if let Some(usage) = &self.usage {
            self.overseer.charge(&self.model, usage.tokens());
        }
    }
}

/// A body that is sent as it arrives.
pub(crate) struct Pieces(mpsc::Receiver<io::Result<Bytes>>);

impl hyper::body::Body for Pieces {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        self.0.poll_recv(context).map(|piece| piece.map(|piece| piece.map(Frame::data)))
    }
}

/// The run's end of a stream, and the work of feeding it, which says whether the stream ended whole. That reads on when
/// the run hangs up, since the vendor's count comes last.
pub(crate) fn stream(mut from_vendor: Incoming, bill: Bill) -> (Pieces, impl Future<Output = bool>) {
    let (to_run, pieces) = mpsc::channel(PIECES_AHEAD);
    let feeding = async move {
        let mut bill = Some(bill);
        loop {
            let piece = match tokio::time::timeout(LONGEST_SILENCE, from_vendor.frame()).await {
                Ok(Some(Ok(frame))) => frame.into_data().unwrap_or_default(),
                Ok(None) => return true,
                Ok(Some(Err(_))) | Err(_) => break,
            };

            if let Some(usage) = bill.as_mut().and_then(|bill| bill.usage.as_mut()) {
                usage.read_piece(&piece);
                if usage.has_ended() {
                    // Charged before the run can see the end and ask again.
                    bill = None;
                }
            }
            let _ = to_run.send(Ok(piece)).await;
        }

        drop(bill);
        let _ = to_run.send(Err(io::ErrorKind::UnexpectedEof.into())).await;
        false
    };
    (Pieces(pieces), feeding)
}
