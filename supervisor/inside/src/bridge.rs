//! Makes the gateway's socket look like a stdio MCP server, which every agent CLI can start.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;

use crate::error::{InsideError, Result};

pub(crate) fn connect(socket: &Path) -> Result<UnixStream> {
    UnixStream::connect(socket).map_err(|cause| {
        let message = format!("cannot reach the gateway at {}: {cause}; has the run ended?", socket.display());
        InsideError::NoGateway(message)
    })
}

/// Joins stdin and stdout to `socket`.
///
/// Ends when the gateway hangs up, which it does once our input has ended and all of it has been answered.
pub fn run(socket: &Path) -> Result {
    let gateway = connect(socket)?;
    let outgoing = gateway.try_clone().map_err(InsideError::io("share the gateway's socket"))?;
    std::thread::spawn(move || {
        // Whichever side failed, the other thread sees the hang-up.
        let _ = pump(io::stdin().lock(), &outgoing);
        let _ = outgoing.shutdown(Shutdown::Write);
    });
    pump(&gateway, io::stdout().lock()).map_err(InsideError::io("relay the gateway's answers"))
}

/// Not `io::copy`, whose `splice` holds a pipe's lock while it waits, and so blocks the pipe's other end.
fn pump(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => to.write_all(&buffer[..count]).and_then(|()| to.flush())?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
