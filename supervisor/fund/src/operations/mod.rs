//! What can be done with a [`Fund`](crate::Fund). Each operation is one transaction, with its journal entry.

mod answers;
mod assignments;
mod events;
mod evidence;
mod forward;
mod import;
mod instances;
mod invocation;
mod ledger;
mod mark;
mod market;
mod notes;
mod orders;
mod overview;
mod plans;
mod portfolios;
mod remembered;
mod runs;
mod seal;
mod theses;
mod triggers;

pub use self::answers::Answered;
pub use self::events::{Audience, NewEvent, Posted};
pub use self::forward::{Scored, Track};
pub use self::import::*;
pub use self::invocation::Question;
pub use self::market::Market;
pub use self::orders::Review;
pub use self::overview::{ListedPlan, ListedThesis};
pub use self::plans::Fired;
