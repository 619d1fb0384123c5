//! The theses of one portfolio, as a run is shown them.

use aumos_amp::invocation::Thesis;

/// The newest revision of each thesis: the asker's own first, and then the most recently revised.
#[derive(Debug)]
pub struct Theses {
    /// Up to 200.
    pub listed: Vec<Thesis>,
    /// How many more there are.
    pub omitted: i64,
}
