//! Tools that read the fund's book, and the seal. The fund decides what a run may see: each is given the run.

mod evidence;
mod notes;
mod portfolio;
pub(crate) mod readable;
mod theses;

use std::sync::atomic::AtomicU32;

use aumos_amp::Proposal;
use aumos_fund::{Envelope, Sealed};

use crate::tool::{Call, Result, Tool};

pub(crate) const TOOLS: &[Tool] = &[
    portfolio::READ,
    portfolio::GET,
    portfolio::CONTEXT,
    portfolio::LIST,
    theses::LIST,
    theses::GET,
    evidence::GET,
    evidence::SEARCH,
    evidence::OBSERVE,
    notes::MEMORY_READ,
    notes::MEMORY_WRITE,
    notes::BRIEF_READ,
    notes::BRIEF_WRITE,
];

/// What these tools keep for the length of a run.
#[derive(Default)]
pub struct Book {
    observations: AtomicU32,
}

/// Makes a proposal that fits the schema durable. After an error the manager may submit again.
pub(crate) fn seal(call: &Call, _proposal: &Proposal, envelope: &Envelope) -> Result<Sealed> {
    Ok(call.fund.seal(&call.run.id, envelope)?)
}
