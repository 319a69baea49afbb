//! The secrets of texts that a workflow has cut up. A piece of one has lost what it would be recognised by.

use std::collections::HashSet;
use std::ops::Range;

/// A shorter piece would turn up by chance.
const SHORTEST: usize = 8;

#[derive(Default)]
pub struct Pieces {
    whole: HashSet<String>,
    /// Every run of [`SHORTEST`] bytes in them.
    runs: HashSet<[u8; SHORTEST]>,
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
        for (start, _) in
            text.as_bytes().array_windows().enumerate().filter(|(_, run)| self.runs.contains::<[u8; SHORTEST]>(run))
        {
            let run = text.floor_char_boundary(start)..text.ceil_char_boundary(start + SHORTEST);
            match found.last_mut() {
                Some(last) if run.start < last.end => last.end = run.end,
                _ => found.push(run),
            }
        }
        // The word `password` is no piece of `my-password-1`.
        found.retain(|piece| self.whole.contains(&text[piece.clone()]) || !is_words(&text[piece.clone()]));
        found
    }
}

fn is_words(text: &str) -> bool {
    let is_word = |word: &str| {
        word.chars().all(|c| c.is_ascii_alphabetic()) && word.chars().skip(1).all(|c| c.is_ascii_lowercase())
    };
    text.split([' ', '-', '_', '.']).all(|word| word.len() <= 2 * SHORTEST && is_word(word))
}
