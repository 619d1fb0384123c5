//! As much of HTTP/1.1 as the two CLIs use.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::Value;

/// What a CLI sent to the model.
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
}

impl Request {
    /// The first header of that name, which is given in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(found, _)| found == name).map(|(_, value)| value.as_str())
    }

    fn read(from: &mut impl BufRead) -> Option<Self> {
        let head: Vec<String> = from.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let mut start = head.first()?.split(' ').map(String::from);
        let fields = head[1..].iter().filter_map(|line| line.split_once(':'));
        let headers = fields.map(|(name, value)| (name.to_lowercase(), value.trim().into())).collect();
        let request = Self { method: start.next()?, path: start.next()?, headers, body: Value::Null };
        let mut body = vec![0; request.header("content-length").map_or(Ok(0), str::parse).ok()?];
        from.read_exact(&mut body).ok()?;
        Some(Self { body: serde_json::from_slice(&body).unwrap_or_default(), ..request })
    }
}

pub struct Response {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

impl Response {
    pub fn json(status: u16, body: &Value) -> Self {
        Self { status, headers: vec![("content-type".into(), "application/json".into())], body: body.to_string() }
    }

    /// Server-sent events, each named for its `type`.
    pub fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().expect("a type"));
        let headers = vec![("content-type".into(), "text/event-stream".into())];
        Self { status: 200, headers, body: events.iter().map(frame).collect() }
    }

    pub fn with_headers(mut self, headers: impl IntoIterator<Item = (String, String)>) -> Self {
        self.headers.extend(headers);
        self
    }
}

/// Answers requests until the client goes away.
pub fn serve(connection: TcpStream, answer: impl Fn(&Request) -> Response) {
    let mut reader = BufReader::new(&connection);
    while let Some(request) = Request::read(&mut reader) {
        let Response { status, headers, body } = answer(&request);
        let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}\r\n\r\n", body.len());
        let whole = if request.method == "HEAD" { head } else { head + &body };
        if (&connection).write_all(whole.as_bytes()).is_err() {
            return;
        }
    }
}
