//! Joins the agent to a server that holds a credential. Only bytes cross: the two share no account, file or descriptor.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use aumos_home::{Code, Error, Result};
use aumos_runtimes::StdioServer;
use aumos_sandbox::{Account, Command, Confinement, Exit};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::agent::pipe;
use crate::inbox::Inbox;
use crate::logs::Log;

/// Each connection gets a server process of its own, as it would from the agent's CLI.
const MOST_CONNECTIONS: usize = 8;

pub(crate) struct ServerRelay {
    pub name: String,
    pub account: Arc<Account>,
    pub confinement: Confinement,
    pub server: StdioServer,
    pub log: Log,
    pub inbox: Inbox,
}

impl ServerRelay {
    /// Serves until the returned socket is dropped. Releasing the account ends the connections.
    pub fn serve(self, listener: UnixListener) -> Result<UnixStream> {
        let (held, dropped) = UnixStream::pair().map_err(Error::io("start a relay"))?;
        let (relay, live) = (Arc::new(self), Arc::new(AtomicUsize::new(0)));
        std::thread::spawn(move || {
            loop {
                let mut polled =
                    [listener.as_fd(), dropped.as_fd()].map(|socket| PollFd::new(socket, PollFlags::POLLIN));
                if poll(&mut polled, PollTimeout::NONE).is_err() {
                    continue;
                }
                if polled[1].any() != Some(false) {
                    return;
                }
                let Ok((agent, _)) = listener.accept() else { return };
                if live.load(Ordering::Relaxed) < MOST_CONNECTIONS {
                    live.fetch_add(1, Ordering::Relaxed);
                    let (relay, live) = (relay.clone(), live.clone());
                    std::thread::spawn(move || {
                        if let Err(failure) = relay.join(&agent) {
                            relay.inbox.end_run(failure);
                        }
                        live.fetch_sub(1, Ordering::Relaxed);
                    });
                }
            }
        });
        Ok(held)
    }

    fn join(&self, mut agent: &UnixStream) -> Result {
        let ((stdin, mut to_server), (mut from_server, stdout), (errors, stderr)) = (pipe()?, pipe()?, pipe()?);
        let mut command = Command::new(&self.server.command, &self.account.layout().package).args(&self.server.args);
        command.environment = self.server.env.clone();
        let child = self
            .account
            .spawn(&self.confinement, command.descriptor(0, &stdin).descriptor(1, &stdout).descriptor(2, &stderr))?;
        drop((stdin, stdout, stderr));

        std::thread::scope(|scope| {
            let last_words = scope.spawn(|| self.log.keep(errors, |_, _| {}));
            let child = &child;
            let asking = scope.spawn(move || {
                let _ = copy(agent, &mut to_server);
                drop(to_server);
                // A server is expected to exit when its stdin ends.
                let lingers = child.wait_timeout(Duration::from_secs(2)).is_none();
                if lingers {
                    child.kill();
                }
                lingers
            });
            let answered = copy(&mut from_server, &mut agent).is_none_or(|bytes| bytes > 0);
            drop(from_server);
            let _ = agent.shutdown(Shutdown::Read);
            let (lingered, exit) = (asking.join().unwrap_or(true), child.wait());
            let name = &self.name;
            match exit {
                Exit::OverLimit(why) => {
                    Err(Error::new(Code::LimitExceeded, format!("the MCP server {name} was ended: {why}")))
                }
                _ if answered || lingered || exit == Exit::Code(0) => Ok(()),
                _ => {
                    let said = last_words.join().unwrap_or_default();
                    Err(Error::new(
                        Code::ServerFailed,
                        format!("the MCP server {name} did not start: it {exit}. {said}"),
                    ))
                }
            }
        })
    }
}

/// The bytes copied, or `None` if either side broke off. `io::copy` would splice, which holds a pipe's lock while it waits.
fn copy(mut from: impl Read, mut to: impl Write) -> Option<usize> {
    let (mut buffer, mut copied) = (vec![0; 64 << 10], 0);
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Some(copied),
            Ok(count) => copied += to.write_all(&buffer[..count]).ok().map(|()| count)?,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(_) => return None,
        }
    }
}
