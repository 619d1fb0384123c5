//! Tools for the manager's folders and its tasks.

use crate::tool::Tool;

pub(crate) const TOOLS: &[Tool] = &[];

/// What these tools keep for the length of a run.
#[derive(Default)]
pub struct Workspace {}
