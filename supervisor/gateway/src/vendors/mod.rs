//! Tools that reach data vendors, or what was kept from them.

use crate::tool::Tool;

pub(crate) const TOOLS: &[Tool] = &[];
