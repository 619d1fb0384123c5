//! Theses: why a position is held, and what would prove that wrong. They belong to a portfolio, and are only added to.

use aumos_amp::invocation::Thesis;
use jiff::Timestamp;

use crate::db::{Db, Fund};
use crate::model::{Mode, Result, Run, Theses};

impl Fund {
    /// What `run` may see at `as_of`.
    pub fn theses(&self, run: &Run, as_of: Timestamp) -> Result<Theses> {
        self.read(|db| db.theses(&run.scope, &run.instance_id, run.mode.horizon(as_of)))
    }

    /// Each revision of one thesis that `run` may see at `as_of`, oldest first.
    pub fn thesis_revisions(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Vec<Thesis>> {
        self.read(|db| db.revisions(&run.scope, id, run.mode.horizon(as_of)))
    }
}

impl Db<'_> {
    /// Makes a thesis name its owner: the first of its authors that is still on the book, or nobody if none is. A host
    /// keeps its theses' history itself, so there the author that it names is the owner, if that is one of ours.
    pub fn name_owner(&self, run: &Run, thesis: &mut Thesis) -> Result<()> {
        let on_host_book = run.mode == Mode::Host;
        let authors = match on_host_book {
            true => Vec::from_iter(thesis.manager_instance_id.clone()),
            false => self.thesis_authors(&run.scope, &thesis.thesis_id)?,
        };
        thesis.manager_instance_id = None;
        for author in authors {
            if self.find_instance(&author)?.is_some_and(|instance| on_host_book || instance.portfolio == run.portfolio)
            {
                thesis.manager_instance_id = Some(author);
                break;
            }
        }
        Ok(())
    }
}
