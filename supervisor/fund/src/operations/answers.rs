//! Which invocation each run was asked, so that a host can ask again without getting a second judgement.

use aumos_amp::invocation::Invocation;

use crate::model::{Result, digest};
use crate::{Fund, Run};

/// A run that sealed a judgement on an invocation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answered {
    /// The run.
    pub run: Run,
    /// Whether it was asked the very same document, and not only one with the same id.
    pub is_same_document: bool,
}

impl Fund {
    /// The id of the invocation that a run was asked. Format 1 kept it only for runs that sealed a judgement.
    pub fn invocation_id(&self, run_id: &str) -> Result<Option<String>> {
        self.read(|db| db.invocation_id_of(run_id))
    }

    /// The first of an instance's runs that sealed a judgement under the id of `invocation`.
    pub fn answered(&self, instance_id: &str, invocation: &Invocation) -> Result<Option<Answered>> {
        self.read(|db| {
            let Some(run) = db.run_that_answered(instance_id, &invocation.invocation_id)? else { return Ok(None) };
            let asked = db.judgement_of(&run.id)?.map(|(judgement, _)| judgement.invocation_hash);
            let is_same_document = asked == Some(digest(invocation)?) || asked == Some(first_digest(invocation)?);
            Ok(Some(Answered { run, is_same_document }))
        })
    }
}

/// The digest that the first release gave `invocation`, whose rows of cash had no `value`.
fn first_digest(invocation: &Invocation) -> Result<String> {
    let mut document = serde_json::to_value(invocation)?;
    let rows = document["portfolio"]["cashByCurrency"].as_array_mut().into_iter().flatten();
    rows.filter_map(|row| row.as_object_mut()).for_each(|row| drop(row.remove("value")));
    digest(&document)
}
