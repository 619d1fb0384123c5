//! The fourth stage: each account is furnished and has its confinement. No package code has run yet.

use std::collections::BTreeMap;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aumos_amp::invocation::Invocation;
use aumos_amp::{GATEWAY_NAME, time};
use aumos_home::{Result, policy};
use aumos_plan::{NetworkMode, Plan, Profile};
use aumos_runtimes::{Setting, Start, StdioServer};
use aumos_sandbox::{Account, Confinement, CopyMode};
use serde_json::json;

use super::checked::Checked;
use super::leased::{Accounts, Leased};
use crate::inbox::Inbox;
use crate::logs::Log;
use crate::network::{Attached, Network, NetworkEnforcement};
use crate::servers::{Declared, ServerRelay};
use crate::vendor_link::{self, Surroundings, VendorLink};
use crate::{Enforcement, Prepared, Report, ServerEnforcement, environment, question};

pub(super) struct Confined {
    pub launch: Launch,
    pub held: Held,
}

/// What starting the agent uses up.
pub(super) struct Launch {
    pub invocation: Invocation,
    pub gateway_listener: UnixListener,
    pub confinement: Confinement,
    pub start: Start,
    /// Each relay serves until its socket is dropped.
    pub relays: Vec<UnixStream>,
}

/// What a run holds from here to its end.
pub(super) struct Held {
    pub inbox: Inbox,
    pub folder: PathBuf,
    pub accounts: Accounts,
    pub network: Network,
    pub vendor: Option<VendorLink>,
    pub checked: Checked,
}

/// The MCP servers as the agent is given them.
#[derive(Default)]
struct Servers {
    entries: BTreeMap<String, StdioServer>,
    relays: Vec<UnixStream>,
    enforced: BTreeMap<String, ServerEnforcement>,
}

impl Leased {
    pub fn confine(self, report: &mut Report) -> Result<Confined> {
        let Self { accounts, mut ready, invocation, checked } = self;
        let inbox = Inbox::new(checked.job.events.clone())?;
        let network = Network::new(&checked.job, checked.access.controls.clone(), checked.mask.clone(), report);
        let folder = checked.job.home.run_folder(&report.run_id);
        let mut held = Held { inbox, network, vendor: None, folder, accounts, checked };
        let agent = held.accounts.agent.clone();

        question::warn_of_obstacles(&held.checked.job, &held.checked.package.manifest, &invocation, report);
        let prepared = Prepared::new(&held.checked.job.operator, &held.checked.pool, time::format(invocation.as_of))?;
        report.invocation_id = Some(invocation.invocation_id.clone());
        report.as_of = Some(invocation.as_of);
        report.account = Some(agent.name().into());

        // The agent gets its own copy of the package, its programs and its environment.
        agent.copy_package(held.checked.package.directory(), CopyMode::Writable)?;
        let runtime = (held.checked.runtime.name().as_str(), ready.program.as_ref());
        let mut plan = prepared.furnish(&held.checked.policy, &agent, Some(runtime))?;
        environment::pass_into(&mut plan, &held.checked.passed);
        held.checked.mask = held.checked.mask.with(environment::secrets_in(&plan));

        // A vendor's CLI asks its model through the proxy, which has the real token.
        let mut rules = held.network.rules(&held.checked.policy);
        let Checked { job, access, mask, .. } = &held.checked;
        let around = Surroundings { job, controls: &access.controls, inbox: &held.inbox, mask };
        held.vendor = VendorLink::open(&mut ready, around, &mut rules, &mut plan, report)?;
        let (is_listed, may_search) = (rules.mode() == NetworkMode::Listed, vendor_link::may_search(&rules));

        // Its connections go through the broker, unless its network is open.
        let Attached { plan, egress, enforced: network } =
            held.network.attach_agent(&held.checked.job, &agent, (rules, plan), &held.checked.passed, report)?;

        // The gateway and the package's servers all reach it over stdio.
        let gateway_socket = agent.layout().run.join("gateway.sock");
        let gateway_listener = agent.listen(&gateway_socket)?;
        let mut servers = held.package_servers(&prepared, &plan)?;
        servers.entries.entry(GATEWAY_NAME.into()).or_insert_with(|| held.bridge_to(&gateway_socket));
        let listed = json!({"mcpServers": servers.entries}).to_string();
        agent.write(&agent.layout().run.join("mcp.json"), listed.as_bytes(), CopyMode::ReadOnly)?;

        let start = ready.prepare(&Setting {
            site: held.checked.job.operator.site(),
            account: &agent,
            package: &held.checked.package,
            model: held.checked.job.instance.model.as_deref(),
            servers: &servers.entries,
            environment: &environment::values(&plan),
            proxy: held.vendor.as_ref().and_then(|vendor| vendor.address.as_ref()),
            is_listed,
            may_search,
        })?;

        let confinement = agent.confine_with(&plan, egress)?;
        report.enforced = Some(Enforcement {
            agent: confinement.enforced.clone(),
            access: Some(held.checked.access.hash()?),
            token: ready.custody(),
            passed_env: held.checked.passed.keys().cloned().collect(),
            network: Some(network),
            servers: servers.enforced,
        });
        Ok(Confined {
            launch: Launch { invocation, gateway_listener, confinement, start, relays: servers.relays },
            held,
        })
    }
}

impl Held {
    /// A server that has an account of its own waits there, behind a relay. The agent starts any other.
    fn package_servers(&mut self, prepared: &Prepared, agent_plan: &Plan) -> Result<Servers> {
        let agent = self.accounts.agent.clone();
        let mut servers = Servers::default();
        for declared in &self.checked.servers.clone() {
            let Some(account) = self.accounts.servers.get(&declared.name).cloned() else {
                let entry = declared.command(&environment::values(agent_plan), &self.ourselves());
                servers.entries.insert(declared.name.clone(), entry);
                continue;
            };

            let (relay, network) = self.confine_server(declared, &account, prepared)?;
            let enforced = relay.confinement.enforced.clone();
            servers.enforced.insert(
                declared.name.clone(),
                ServerEnforcement { enforced, network: Some(network), account: account.name().into() },
            );

            let socket = agent.layout().run.join(format!("server-{}.sock", servers.relays.len()));
            servers.relays.push(relay.serve(agent.listen(&socket)?)?);
            servers.entries.insert(declared.name.clone(), self.bridge_to(&socket));
        }
        Ok(servers)
    }

    fn confine_server(
        &mut self,
        declared: &Declared,
        account: &Arc<Account>,
        prepared: &Prepared,
    ) -> Result<(ServerRelay, NetworkEnforcement)> {
        if self.accounts.servers_package.is_none() {
            account.copy_package(self.checked.package.directory(), CopyMode::ReadOnly)?;
        }
        let policy = policy::load(&self.checked.job.operator, Profile::Server)?;
        let plan = prepared.furnish(&policy, account, None)?;

        let mut rules = self.network.rules(&policy);
        if let Some(host) = declared.local_host() {
            rules.allow(host, "its entry in .mcp.json");
        }
        let Attached { plan, egress, enforced } = self.network.attach(&self.checked.job, account, rules, plan)?;

        let log = Log {
            path: self.folder.join(format!("server-{}.log", declared.name)),
            limit_mib: plan.limits.output_mib,
            mask: self.checked.mask.clone(),
        };
        let relay = ServerRelay {
            name: declared.name.clone(),
            account: account.clone(),
            confinement: account.confine_with(&plan, egress)?,
            server: declared.command(&environment::values(&plan), &self.ourselves()),
            log,
            inbox: self.inbox.clone(),
        };
        Ok((relay, enforced))
    }

    fn ourselves(&self) -> String {
        self.checked.pool.ourselves().path().to_string_lossy().into()
    }

    fn bridge_to(&self, socket: &Path) -> StdioServer {
        let args = vec!["bridge".into(), socket.to_string_lossy().into()];
        StdioServer { command: self.ourselves(), args, ..StdioServer::default() }
    }
}
