//! Recent answers that cannot have changed, so that a repeated call costs no vendor request and files nothing anew.

use std::collections::VecDeque;

use jiff::Timestamp;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::dispatch::Reply;

const MOST_BYTES: usize = 16 << 20;
const MOST_ANSWERS: usize = 1024;

#[derive(PartialEq)]
pub(crate) struct Question([u8; 32]);

impl Question {
    pub fn new(tool: &str, as_of: Timestamp, arguments: &Value) -> Self {
        Self(Sha256::digest(format!("{tool} {as_of} {arguments}")).into())
    }
}

#[derive(Default)]
pub(crate) struct Repeats {
    oldest_first: VecDeque<(Question, Reply)>,
    bytes: usize,
}

impl Repeats {
    pub fn get(&self, question: &Question) -> Option<Reply> {
        let (_, reply) = self.oldest_first.iter().find(|(asked, _)| asked == question)?;
        Some(Reply { repeat: true, ..reply.clone() })
    }

    pub fn keep(&mut self, question: Question, reply: &Reply) {
        if reply.text.len() > MOST_BYTES {
            return;
        }
        self.bytes += reply.text.len();
        while (self.bytes > MOST_BYTES || self.oldest_first.len() >= MOST_ANSWERS)
            && let Some((_, dropped)) = self.oldest_first.pop_front()
        {
            self.bytes -= dropped.text.len();
        }
        self.oldest_first.push_back((question, reply.clone()));
    }
}
