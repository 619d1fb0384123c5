//! A run's network: the rules of each confinement, the broker that holds them, and what the operator is told.

use std::collections::BTreeMap;
use std::sync::Once;

use aumos_amp::manifest::Vendor;
use aumos_broker::{Allowed, Broker, Log, Observation, Refusal, Rules};
use aumos_fund::{Fund, Instance};
use aumos_home::controls::Controls;
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::{Allow, Host, NetworkLevel, NetworkMode, Plan, Policy};
use aumos_proxy::Api;
use aumos_sandbox::{Account, Egress};
use aumos_vault::Mask;
use serde::{Deserialize, Serialize};

use crate::event::EventSender;
use crate::job::Job;
use crate::{Event, Report, Warning, WarningCode, environment};

/// Where one confinement of a run could connect.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct NetworkEnforcement {
    /// The instance's mode, after the policy has had its say.
    pub mode: NetworkMode,
    /// How its connections were brought to the broker. An open network has none.
    pub level: Option<NetworkLevel>,
    /// What was allowed by name, and by what.
    pub allowed: Vec<Allowed>,
}

/// The rules that `policy` and an instance's `controls` make together.
pub fn rules(policy: &Policy, controls: &Controls) -> Rules {
    let mut rules = Rules::new(policy, controls.network);
    controls.allow.iter().for_each(|entry| rules.allow(entry.clone(), "--allow"));
    rules
}

/// Whether `host` and `port` are where the runtime of `instance` asks its model, which every mode reaches.
pub fn is_vendors(instance: &Instance, host: &Host, port: u16) -> bool {
    let hosts = match instance.runtime.parse() {
        Ok(Vendor::Claude) => Api::Anthropic.hosts(),
        Ok(Vendor::Codex) => Api::OpenAi.hosts(),
        Err(_) => &[],
    };
    port == 443 && hosts.contains(&host.to_string().as_str())
}

/// How this machine brings the connections of `plan` to a broker. Ask before anything is started under `account`.
pub fn level(account: &Account, plan: &Plan) -> Result<NetworkLevel> {
    let message = "this machine cannot keep a run off its local network: the keeper cannot answer socket calls here, \
                   and Landlock cannot limit TCP before Linux 6.7. Upgrade the kernel, or accept the risk with \
                   `aumos-supervisor configure INSTANCE --network open`";
    account.network_level(plan)?.ok_or_else(|| Error::new(Code::CannotConfine, message))
}

/// The command that would let `instance` do what was refused, if one would.
pub fn remedy(instance: &str, refusal: &Refusal) -> Option<String> {
    // A shell would take the brackets of an IPv6 address for a pattern.
    let quoted = |entry: String| if entry.starts_with('[') { format!("'{entry}'") } else { entry };
    Some(format!("aumos-supervisor configure {instance} --allow {}", quoted(refusal.entry()?)))
}

/// Says which of the instances of `fund` have an open network, and whether new ones will, if any does.
pub fn left_open(fund: &Fund) -> Result<Option<String>> {
    let mut open = Vec::new();
    for instance in fund.instances()? {
        if Controls::of(fund, &instance)?.network == NetworkMode::Open {
            open.push(instance.name);
        }
    }
    if Controls::defaults(fund)?.network == NetworkMode::Open {
        open.push("every new instance".into());
    }

    let risk = "A manager can then reach this machine and your local network, a broker's gateway included";
    let remedy = "`aumos-supervisor configure --all --network web` closes them";
    Ok((!open.is_empty()).then(|| format!("the network is open for {}. {risk}; {remedy}", open.join(", "))))
}

pub(crate) struct Network {
    controls: Controls,
    /// Started with the first confinement that is not open.
    broker: Option<Broker>,
    teller: Teller,
}

/// A plan that is ready to be compiled, with its way out.
pub(crate) struct Attached {
    pub plan: Plan,
    pub egress: Egress,
    pub enforced: NetworkEnforcement,
}

/// Tells the host and the operator what the broker sees.
#[derive(Clone)]
struct Teller {
    instance: Instance,
    run_id: String,
    events: EventSender,
    mask: Mask,
    /// Where a notice is raised. A package that is only being tried has no instance there.
    operator: Option<Home>,
}

impl Network {
    pub fn new(job: &Job, controls: Controls, mask: Mask, report: &Report) -> Self {
        let operator = (!job.is_scratch()).then(|| job.operator.clone());
        let (instance, events) = (job.instance.clone(), job.events.clone());
        Self {
            controls,
            broker: None,
            teller: Teller { instance, run_id: report.run_id.to_string(), events, mask, operator },
        }
    }

    pub fn rules(&self, policy: &Policy) -> Rules {
        rules(policy, &self.controls)
    }

    /// [`Self::attach`], with the URLs in the variables that the operator `passed` allowed too.
    pub fn attach_agent(
        &mut self,
        job: &Job,
        account: &Account,
        (mut rules, plan): (Rules, Plan),
        passed: &BTreeMap<String, String>,
        report: &mut Report,
    ) -> Result<Attached> {
        if rules.mode() == NetworkMode::Open {
            let message = format!(
                "its network is open: it can reach this machine and your local network, and no host is recorded; \
                 `aumos-supervisor configure {} --network web` closes them",
                job.instance.name
            );
            // With no event, so that a host from before there were modes reads the same lines as it did.
            report.warnings.push(Warning::new(WarningCode::NetworkOpen, message));
        }

        // A name that the run asks for could hold one of its variables.
        self.teller.mask = self.teller.mask.with(environment::secrets_in(&plan));

        // The site's proxy is withheld, and a vendor's base URL may have been taken over.
        let is_given = |name: &str, value: &str| {
            !Plan::withholds(name) && plan.environment.get(name).is_some_and(|given| given.value == value)
        };
        for (name, value) in passed.iter().filter(|(name, value)| is_given(name, value)) {
            Allow::urls_in(value).into_iter().for_each(|entry| rules.allow(entry, format!("--pass-env {name}")));
        }
        self.attach(job, account, rules, plan)
    }

    pub fn attach(&mut self, job: &Job, account: &Account, rules: Rules, plan: Plan) -> Result<Attached> {
        let mode = rules.mode();
        if mode == NetworkMode::Open {
            let enforced = NetworkEnforcement { mode, level: None, allowed: Vec::new() };
            return Ok(Attached { plan, egress: Egress::Open, enforced });
        }

        let broker = match self.broker.take() {
            Some(broker) => broker,
            None => self.start_broker(job, account, &plan)?,
        };
        let broker = self.broker.insert(broker);
        let enforced = NetworkEnforcement { mode, level: Some(broker.level()), allowed: rules.allowed().into() };
        let (plan, egress) = broker.attach(rules, plan).map_err(Error::io("start the network broker"))?;
        Ok(Attached { plan, egress, enforced })
    }

    fn start_broker(&self, job: &Job, account: &Account, plan: &Plan) -> Result<Broker> {
        let outbound = job.operator.site().outbound().clone();
        outbound.vpn_ranges().map_err(|error| Error::new(Code::NetworkSettings, error))?;
        let level = level(account, plan).map_err(|error| {
            let message = error.message.replace("INSTANCE", &job.instance.name);
            error.with_message(message)
        })?;

        let (teller, notice) = (self.teller.clone(), Once::new());
        let observer = move |observation| teller.tell(observation, &notice);
        Broker::new(outbound, level, observer).map_err(Error::io("start the network broker"))
    }

    /// Closes every connection. Call it after the sweep. `mask` has every secret that the run came to know.
    pub fn finish(&mut self, mask: &Mask) -> Log {
        self.teller.mask = mask.clone();
        let mut log = self.broker.take().map(Broker::finish).unwrap_or_default();
        let masked = |text: &mut String| *text = mask.text(text).into_owned();
        log.hosts.iter_mut().for_each(|contact| masked(&mut contact.host));
        log.programs.iter_mut().for_each(masked);
        log.refused.iter_mut().for_each(|refusal| self.teller.complete(refusal));
        log
    }
}

impl Teller {
    fn tell(&self, observation: Observation, notice: &Once) {
        match observation {
            Observation::Contacted { host, port } => {
                self.events.send(Event::Contacted { host: self.mask.text(&host).into(), port });
            }
            Observation::Refused(mut refusal) => {
                self.complete(&mut refusal);
                if refusal.is_local() {
                    notice.call_once(|| self.raise(&refusal));
                }
                let Refusal { host, port, reason, remedy, .. } = refusal;
                self.events.send(Event::Refused { host, port, reason, remedy });
            }
            _ => {}
        }
    }

    fn complete(&self, refusal: &mut Refusal) {
        refusal.host = self.mask.text(&refusal.host).into();
        refusal.remedy = match self.operator {
            Some(_) => remedy(&self.instance.name, refusal),
            None => refusal.entry().map(|entry| format!("--allow '{entry}'")),
        };
    }

    /// At the first attempt and not at the run's end, which may be hours away.
    fn raise(&self, refusal: &Refusal) {
        let (Some(operator), Refusal { host, port, remedy, .. }) = (&self.operator, refusal) else { return };
        let remedy = remedy.as_ref().map(|remedy| format!(". If you meant it to, run `{remedy}`")).unwrap_or_default();
        let message = format!(
            "{} tried to reach {host}:{port}, on this machine or a local network, and was refused; see \
             `aumos-supervisor runs show {}`{remedy}",
            self.instance.name, self.run_id
        );
        let notice = Notice::new(NoticeKind::LocalAddressRefused, message).about(&self.instance).run(&self.run_id);
        operator.raise(notice.detail("host", host).detail("port", port));
    }
}
