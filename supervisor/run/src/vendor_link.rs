//! A run's way to its model: the proxy, if it has one, and the meter.

use std::sync::Arc;

use aumos_amp::manifest::Vendor;
use aumos_broker::{Route, Rules};
use aumos_home::controls::{Controls, TokenPlace};
use aumos_home::spend::PriceList;
use aumos_home::{Code, Error, Result};
use aumos_plan::{NetworkMode, Plan};
use aumos_proxy::{AllowList, Api, BaseUrl, Config, INTERNAL_HOST, Proxy, WEB_SEARCH};
use aumos_runtimes::{Custody, InUse, ProxyAddress, Ready, base_url_variable};
use aumos_vault::Mask;

use crate::budgets::Budgets;
use crate::inbox::Inbox;
use crate::job::Job;
use crate::meter::Meter;
use crate::{Report, Usage, Warning, WarningCode, environment};

pub(crate) struct VendorLink {
    pub meter: Arc<Meter>,
    /// How the CLI finds the proxy.
    pub address: Option<ProxyAddress>,
    proxy: Option<Proxy>,
    custody: Custody,
    _in_use: Option<InUse>,
}

/// What a link is made from, beside the login.
pub(crate) struct Surroundings<'a> {
    pub job: &'a Job,
    pub controls: &'a Controls,
    pub inbox: &'a Inbox,
    pub mask: &'a Mask,
}

impl VendorLink {
    /// Gives the agent's `rules` a way to the model, and takes from its `plan` a base URL that the proxy takes over.
    /// `None` for a runtime that has no vendor.
    pub fn open(
        ready: &mut Ready,
        around: Surroundings,
        rules: &mut Rules,
        plan: &mut Plan,
        report: &mut Report,
    ) -> Result<Option<Self>> {
        let Surroundings { job, controls, inbox, mask } = around;
        let (Some(vendor), Some(api), Some(custody)) = (ready.runtime.name().vendor(), ready.api(), ready.custody())
        else {
            return Ok(None);
        };
        if let Some(warning) = exposure(custody, controls, &job.instance.name) {
            job.warn(report, warning);
        }

        let authentication = ready.take_authentication();
        let meter = Arc::new(Meter {
            run_id: report.run_id.clone(),
            budgets: Budgets::of(job, controls),
            prices: PriceList::load(&job.operator)?,
            has_proxy: authentication.is_some(),
            inbox: inbox.clone(),
            mask: mask.clone(),
            counted: Default::default(),
        });
        let Some(authentication) = authentication else {
            refuse_unknown_price(vendor, job, controls)?;
            if rules.mode() == NetworkMode::Listed {
                // A ChatGPT workspace may be bound to the servers of one region.
                let regional = (api == Api::ChatGpt).then_some(&"*.chatgpt.com");
                let hosts = api.hosts().iter().chain(regional).flat_map(|host| host.parse());
                hosts.for_each(|host| rules.allow(host, "the runtime"));
            }
            return Ok(Some(Self { meter, address: None, proxy: None, custody, _in_use: ready.take_in_use() }));
        };

        let base_url = take_base_url(vendor, plan)?.filter(|url| !url.is_usual_for(api));
        if let Some((host, port)) = base_url.as_ref().map(BaseUrl::server)
            && let Ok(host) = host.parse()
        {
            rules.withhold_gateway(host, port);
        }

        let has_base_url = base_url.is_some();
        let (allow_list, outbound) = (allow_list(rules), job.operator.site().outbound().clone());
        let config = Config { api, base_url, authentication, allow_list, outbound, overseer: meter.clone() };
        let proxy = Proxy::start(config).map_err(Error::io("start the vendor proxy"))?;

        let origin = lead_to(&proxy, api, has_base_url, rules, plan)?;
        let address =
            ProxyAddress { origin, authorities_pem: proxy.authority_pem().to_owned() + &site_authorities(job, plan) };
        Ok(Some(Self { meter, address: Some(address), proxy: Some(proxy), custody, _in_use: None }))
    }

    /// Call it after the sweep. It waits for the answers in flight, and gives the run's whole usage.
    pub fn close(&mut self) -> Option<Usage> {
        drop(self.proxy.take());
        self.meter.check_at_end();
        self.meter.usage()
    }

    /// Adds the way back to a failure that the proxy could have caused.
    pub fn explain(&self, error: Error) -> Error {
        let is_suspect = match error.code {
            Code::VendorError | Code::LoginRejected => true,
            Code::AgentFailed | Code::Timeout => !self.meter.was_asked(),
            _ => false,
        };
        if !is_suspect || self.custody == Custody::Inside {
            return error;
        }

        let refusal = self.meter.last_refusal().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let message = format!(
            "{}. The run went through the vendor proxy{refusal}; if the CLI works by itself, \
             `aumos-supervisor configure {} --token inside` goes round the proxy",
            error.message.trim_end_matches('.'),
            self.meter.budgets.instance.name,
        );
        error.with_message(message)
    }
}

fn exposure(custody: Custody, controls: &Controls, name: &str) -> Option<Warning> {
    let remedy = match (custody, controls.token) {
        (Custody::Outside, _) => return None,
        (_, TokenPlace::Inside) => format!("`aumos-supervisor configure {name} --token outside` keeps it out"),
        _ => "it came with --pass-env, and a key that is given to `aumos-supervisor login` stays outside".into(),
    };
    let message = format!("the package can read the vendor's token, and with it spend past any budget; {remedy}");
    Some(Warning::new(WarningCode::TokenInside, message))
}

/// Opens the run's way to the proxy, and returns the base URL that its CLI needs for that. Under one a CLI sends other
/// things than it does to its vendor, so it gets one only where it must.
fn lead_to(proxy: &Proxy, api: Api, has_base_url: bool, rules: &mut Rules, plan: &mut Plan) -> Result<Option<String>> {
    if rules.mode() == NetworkMode::Open {
        let address = proxy.listen_on_loopback().map_err(Error::io("start the vendor proxy"))?;
        // With no broker, a policy's `[tcp]` table is the kernel's to enforce.
        if let Some(tcp) = &mut plan.tcp {
            tcp.connect.insert(address.port());
        }
        return Ok(Some(format!("https://{address}")));
    }
    let hosts = if has_base_url { &[INTERNAL_HOST] } else { api.hosts() };
    hosts.iter().for_each(|host| rules.route(Route::new(*host, 443, proxy.taker())));
    Ok(has_base_url.then(|| format!("https://{INTERNAL_HOST}")))
}

fn site_authorities(job: &Job, plan: &Plan) -> String {
    const VARIABLE: &str = "NODE_EXTRA_CA_CERTS";
    let path = job.operator.site().path_in(VARIABLE).filter(|_| plan.environment.contains_key(VARIABLE));
    path.and_then(|path| std::fs::read(path).ok()).map(|file| environment::without_keys(&file)).unwrap_or_default()
}

/// The list that holds for what the vendor is asked to reach, if any does.
fn allow_list(rules: &Rules) -> Option<AllowList> {
    let entries = rules.allowed().to_vec();
    let covers = move |host: &str, port| entries.iter().any(|entry| entry.host.covers(host, port));
    (rules.mode() == NetworkMode::Listed).then(|| Arc::new(covers) as AllowList)
}

pub(crate) fn may_search(rules: &Rules) -> bool {
    allow_list(rules).is_none_or(|allows| allows(WEB_SEARCH, 443))
}

/// A URL that stays in the plan is one that the run may reach, and one gateway often serves both vendors.
fn take_base_url(vendor: Vendor, plan: &mut Plan) -> Result<Option<BaseUrl>> {
    let name = base_url_variable(vendor);
    let Some(given) = plan.environment.remove(name).filter(|given| !given.value.is_empty()) else { return Ok(None) };
    let url: BaseUrl = given.value.parse().map_err(|why| {
        let message = format!("the vendor proxy cannot use {name}: {why}; correct it, or choose `--token inside`");
        Error::new(Code::BadUsage, message)
    })?;

    plan.environment.retain(|name, other| {
        let is_base_url = Vendor::ALL.iter().any(|vendor| base_url_variable(*vendor) == name);
        !(is_base_url && other.value.parse().is_ok_and(|other| url.shares_server_with(&other)))
    });
    Ok(Some(url))
}

/// Only a proxy can see which model codex chooses.
fn refuse_unknown_price(vendor: Vendor, job: &Job, controls: &Controls) -> Result {
    if vendor == Vendor::Claude || job.instance.model.is_some() || !controls.need_prices() {
        return Ok(());
    }
    let message = "a budget in USD needs the model's price, and codex does not say which model it uses; name one with \
                   --model, choose `--token outside`, or give the budget in tokens";
    Err(Error::new(Code::ModelUnpriced, message))
}
