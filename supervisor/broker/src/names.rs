//! Gives each name that a run asks for an address of its own. So a connection says which name it is for, and the
//! addresses that were judged are the ones that are dialled.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};
use std::time::{Duration, Instant};

use aumos_plan::Host;

use crate::dns::LIFETIME_SECONDS;
use crate::rules::Destination;

/// These never reach a wire. They come from a block that is not routed on the internet, and that programs which guard
/// against local addresses nonetheless take for a public one.
const FIRST_ADDRESS: Ipv4Addr = Ipv4Addr::new(29, 77, 0, 1);
const MOST_NAMES: usize = 2048;

#[derive(Default)]
pub(crate) struct Names {
    numbers: BTreeMap<Host, usize>,
    /// By number, each with when it was looked up.
    entries: Vec<(Destination, Option<Instant>)>,
}

impl Names {
    /// The address that stands for `name`. `None` once the run has used up its names.
    pub fn address_for(&mut self, name: &Host) -> Option<Ipv4Addr> {
        if !self.numbers.contains_key(name) && self.entries.len() < MOST_NAMES {
            self.numbers.insert(name.clone(), self.entries.len());
            self.entries.push((Destination { host: name.clone(), addresses: Vec::new() }, None));
        }
        Some(Ipv4Addr::from_bits(FIRST_ADDRESS.to_bits() + *self.numbers.get(name)? as u32))
    }

    /// What was found for `name`, unless that is too long ago or was nothing.
    pub fn recent(&self, name: &Host) -> Option<Destination> {
        let (destination, found) = &self.entries[*self.numbers.get(name)?];
        found
            .filter(|found| found.elapsed() < Duration::from_secs(LIFETIME_SECONDS.into()))
            .map(|_| destination.clone())
    }

    /// A look-up that found nothing leaves the earlier addresses to whoever still holds the name's address.
    pub fn update(&mut self, destination: &Destination) {
        if let Some(number) = self.numbers.get(&destination.host).filter(|_| !destination.addresses.is_empty()) {
            self.entries[*number] = (destination.clone(), Some(Instant::now()));
        }
    }

    /// What `address` stands for, if it is one of these.
    pub fn behind(&self, address: IpAddr) -> Option<&Destination> {
        let IpAddr::V4(address) = address.to_canonical() else { return None };
        let number = address.to_bits().checked_sub(FIRST_ADDRESS.to_bits())?;
        self.entries.get(number as usize).map(|(destination, _)| destination)
    }
}
