//! A cache of what workers answered.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

const REMEMBERED_BYTES: usize = 32 << 20;

/// The latest answers, so that a colleague who opens a link does not wait for them again.
#[derive(Default)]
pub struct Answers(Mutex<VecDeque<(u128, String)>>);

impl Answers {
    pub fn get(&self, key: u128) -> Option<String> {
        let answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        answers.iter().find(|(known, _)| *known == key).map(|(_, answer)| answer.clone())
    }

    pub fn add(&self, key: u128, answer: &str) {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut bytes = 0;
        answers.push_front((key, answer.to_owned()));
        answers.retain(|(_, answer)| {
            // Counting small ones as larger also bounds their number.
            bytes += answer.len().max(REMEMBERED_BYTES / 2048);
            bytes <= REMEMBERED_BYTES
        });
    }
}
