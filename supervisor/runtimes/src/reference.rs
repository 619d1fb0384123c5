//! The reference runtime, which is our own program.

use aumos_home::{Result, Site};
use aumos_sandbox::{Pool, Program};

use crate::adapter::Adapter;
use crate::login::Login;
use crate::{Setting, Start};

pub(crate) struct Reference;

impl Adapter for Reference {
    fn find(&self, _: &Site, pool: &Pool) -> Result<Option<Program>> {
        Ok(Some(pool.ourselves().clone()))
    }

    fn prepare(&self, _: &Setting, _: Option<&Login>, start: Start) -> Result<Start> {
        Ok(Start { args: vec!["reference".into()], ..start })
    }
}
