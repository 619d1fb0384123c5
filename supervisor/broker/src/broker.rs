//! A run's broker, from its first confinement to its log.

use std::io::{self, PipeWriter};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use aumos_net::Outbound;
use aumos_plan::{NetworkLevel, Plan, Variable};
use aumos_sandbox::{Egress, KeeperLine};
use nix::sys::resource::{Resource, getrlimit};

use crate::from_proxy::USER;
use crate::log::{Log, Observation};
use crate::machine::Machine;
use crate::record::Record;
use crate::rules::Rules;
use crate::session::{Session, Shared};
use crate::slots::Slots;

/// The variables that a run is given where the broker is reached as a proxy.
pub const PROXY_VARIABLES: [&str; 5] = ["HTTPS_PROXY", "HTTP_PROXY", "https_proxy", "http_proxy", NODE_SWITCH];
/// Makes the `fetch` of a newer Node obey the others.
const NODE_SWITCH: &str = "NODE_USE_ENV_PROXY";

const MOST_CONNECTIONS: u64 = 512;
const MOST_PIPES: usize = 8;
/// Connections end with the run. One that is still being dialled is waited for this long.
const LONGEST_WIND_UP: Duration = Duration::from_secs(1);

/// Decides, dials and records the connections of one run. Dropping it closes them, and refuses any more.
pub struct Broker {
    shared: Arc<Shared>,
    level: NetworkLevel,
    lines: Vec<(Arc<KeeperLine>, JoinHandle<()>)>,
    /// Dropped to tell every thread that the run is over.
    running: Option<PipeWriter>,
}

impl Broker {
    /// `observer` is called from the broker's threads, and the run may be waiting meanwhile.
    pub fn new(
        outbound: Outbound,
        level: NetworkLevel,
        observer: impl Fn(Observation) + Send + Sync + 'static,
    ) -> io::Result<Self> {
        // A connection takes two descriptors and a resolver one, and most must be left for the rest of the process.
        let (descriptors, _) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let most = (descriptors / 8).min(MOST_CONNECTIONS) as usize;

        let (stop, running) = io::pipe()?;
        let shared = Arc::new(Shared {
            machine: Machine::new(outbound),
            record: Record::new(Box::new(observer)),
            connections: Slots::new(most),
            resolvers: Slots::new(most),
            pipes: Slots::new(MOST_PIPES),
            stop,
        });
        Ok(Self { shared, level, lines: Vec::new(), running: Some(running) })
    }

    /// How the run's connections reach it.
    pub fn level(&self) -> NetworkLevel {
        self.level
    }

    /// Starts serving one confinement. Returns what [`aumos_sandbox::Account::confine_with`] needs for it.
    pub fn attach(&mut self, rules: Rules, plan: Plan) -> io::Result<(Plan, Egress)> {
        let (session, plan) = (Session::new(self.shared.clone(), rules), plan.brokered(self.level));
        if self.level != NetworkLevel::Notification {
            return attach_by_proxy(session, plan);
        }

        let (line, egress) = KeeperLine::new()?;
        let line = Arc::new(line);
        let served = line.clone();
        let serve = move || {
            session.serve_keeper(&served);
            // So that the keeper waits for no verdict, whatever ended the serving.
            served.close();
        };
        self.lines.push((line, std::thread::Builder::new().spawn(serve)?));
        Ok((plan, egress))
    }

    /// Closes every connection, and returns all that happened. Call it when the run's processes have been ended.
    pub fn finish(mut self) -> Log {
        self.stop();
        self.shared.connections.wait_until_free(LONGEST_WIND_UP);
        self.shared.record.close()
    }

    fn stop(&mut self) {
        for (line, serving) in self.lines.drain(..) {
            line.close();
            let _ = serving.join();
        }
        self.running = None;
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.stop();
    }
}

fn attach_by_proxy(session: Arc<Session>, mut plan: Plan) -> io::Result<(Plan, Egress)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    let (port, password) = (listener.local_addr()?.port(), aumos_amp::new_id("key"));

    let url = format!("http://{USER}:{password}@127.0.0.1:{port}");
    for name in PROXY_VARIABLES {
        let value = if name == NODE_SWITCH { "1" } else { &url };
        let why = "On this machine, the broker is reached as a proxy.".into();
        plan.environment.insert(name.into(), Variable { value: value.into(), why });
    }

    std::thread::Builder::new().spawn(move || session.serve_proxy(&listener, &password))?;
    Ok((plan, Egress::Proxy(port)))
}
