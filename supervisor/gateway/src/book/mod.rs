//! Tools that read the fund's book, and the seal.

use aumos_amp::Proposal;
use aumos_fund::{Envelope, Sealed};

use crate::tool::{Call, Result, Tool};

pub(crate) const TOOLS: &[Tool] = &[];

/// What these tools keep for the length of a run.
#[derive(Default)]
pub struct Book {}

/// Makes a proposal that fits the schema durable. After an error the manager may submit again.
pub(crate) fn seal(call: &Call, _proposal: &Proposal, envelope: &Envelope) -> Result<Sealed> {
    Ok(call.fund.seal(&call.run.id, envelope)?)
}
