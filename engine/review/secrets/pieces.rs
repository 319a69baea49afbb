//! Finds the pieces of secrets that a workflow has cut up, which no longer match any pattern.

use std::collections::HashSet;
use std::ops::Range;

/// A shorter piece would match by chance.
const MIN_LENGTH: usize = 8;

#[derive(Default)]
pub struct Pieces {
    whole: HashSet<String>,
    /// Every run of [`MIN_LENGTH`] bytes in the secrets.
    runs: HashSet<[u8; MIN_LENGTH]>,
}

impl Pieces {
    pub fn add(&mut self, secret: &str) {
        self.runs.extend(secret.as_bytes().array_windows());
        self.whole.insert(secret.into());
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        if self.runs.is_empty() {
            return found;
        }
        let windows = text.as_bytes().array_windows::<MIN_LENGTH>().enumerate();
        for (start, _) in windows.filter(|(_, window)| self.runs.contains(*window)) {
            let run = text.floor_char_boundary(start)..text.ceil_char_boundary(start + MIN_LENGTH);
            match found.last_mut() {
                Some(last) if run.start < last.end => last.end = run.end,
                _ => found.push(run),
            }
        }
        // The plain word `password` must not count as a piece of `my-password-1`.
        found.retain(|piece| self.whole.contains(&text[piece.clone()]) || !is_words(&text[piece.clone()]));
        found
    }
}

fn is_words(text: &str) -> bool {
    let is_word = |word: &str| {
        word.chars().all(|c| c.is_ascii_alphabetic()) && word.chars().skip(1).all(|c| c.is_ascii_lowercase())
    };
    text.split([' ', '-', '_', '.']).all(|word| word.len() <= 2 * MIN_LENGTH && is_word(word))
}
