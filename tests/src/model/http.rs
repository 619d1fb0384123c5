//! As much of HTTP/1.1 as the two CLIs use.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::time::Duration;

use serde_json::Value;

/// What the model was asked.
#[derive(Clone, Debug)]
pub struct Request {
    /// Such as `POST`.
    pub method: String,
    /// With its query.
    pub path: String,
    /// Names are in lower case.
    pub headers: Vec<(String, String)>,
    /// Null unless it was JSON.
    pub body: Value,
    /// The head's lines and then the body, as they were sent but for compression.
    pub raw: String,
}

impl Request {
    /// The first value of the header with this lower-case name.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    /// The key or the access token that it carries.
    pub fn token(&self) -> Option<&str> {
        self.header("x-api-key").or_else(|| self.header("authorization")?.strip_prefix("Bearer "))
    }

    fn read(from: &mut impl BufRead) -> Option<Self> {
        let head: Vec<String> = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut start = head.first()?.split(' ').map(String::from);
        let fields = head[1..].iter().filter_map(|line| line.split_once(':'));
        let headers = fields.map(|(name, value)| (name.to_lowercase(), value.trim().into())).collect();
        let request =
            Self { method: start.next()?, path: start.next()?, headers, body: Value::Null, raw: String::new() };

        let mut body = vec![0; request.header("content-length").map_or(Ok(0), str::parse).ok()?];
        from.read_exact(&mut body).ok()?;
        if request.header("content-encoding") == Some("zstd") {
            let compressed = std::mem::take(&mut body);
            ruzstd::decoding::StreamingDecoder::new(&compressed[..]).ok()?.read_to_end(&mut body).ok()?;
        }
        let raw = format!("{}\n\n{}", head.join("\n"), String::from_utf8_lossy(&body));
        Some(Self { body: serde_json::from_slice(&body).unwrap_or_default(), raw, ..request })
    }
}

pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    /// Each is sent as a chunk of its own.
    pieces: Vec<String>,
    /// After the first piece.
    pub pause: Duration,
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        let headers = vec![("content-type".into(), "application/json".into())];
        Self { status, headers, pieces: vec![body.to_string()], pause: Duration::ZERO }
    }

    /// Server-sent events, each named for its `type`.
    pub fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().expect("a type"));
        let headers = vec![("content-type".into(), "text/event-stream".into())];
        Self { status: 200, headers, pieces: events.iter().map(frame).collect(), pause: Duration::ZERO }
    }

    pub fn with_headers(mut self, headers: impl IntoIterator<Item = (String, String)>) -> Self {
        self.headers.extend(headers);
        self
    }

    fn send(&self, to: &mut impl Write, has_body: bool) -> io::Result<()> {
        let headers: String = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let mut unsent = format!("HTTP/1.1 {} Scripted\r\n{headers}transfer-encoding: chunked\r\n\r\n", self.status);
        if !has_body {
            return to.write_all(unsent.as_bytes());
        }
        for (index, piece) in self.pieces.iter().map(String::as_str).chain([""]).enumerate() {
            unsent += &format!("{:x}\r\n{piece}\r\n", piece.len());
            to.write_all(std::mem::take(&mut unsent).as_bytes())?;
            to.flush()?;
            if index == 0 {
                std::thread::sleep(self.pause);
            }
        }
        Ok(())
    }
}

/// Answers requests until the client goes away.
pub fn serve(connection: impl Read + Write, answer: impl Fn(&Request) -> Response) {
    let mut connection = BufReader::new(connection);
    while let Some(request) = Request::read(&mut connection) {
        if answer(&request).send(connection.get_mut(), request.method != "HEAD").is_err() {
            return;
        }
    }
}
