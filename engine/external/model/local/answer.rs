//! Builds an answer token by token, choosing among the tokens that the grammar allows.

use llguidance::Matcher;

use super::error::Fallible;
use super::vocabulary::Vocabulary;

/// A token is penalised by `REUSE_PENALTY` for each time it occurs among this many recent tokens.
const RECENT: usize = 48;
const REUSE_PENALTY: f32 = 0.3;
/// A token that continues a repeated phrase is penalised by this for each token of the phrase after the second.
const PHRASE_PENALTY: f32 = 0.8;
const MAX_PHRASE_TOKENS: usize = 32;

pub struct Answer<'a> {
    vocabulary: &'a Vocabulary,
    grammar: Option<Matcher>,
    tokens: Vec<u32>,
    /// The tokens of free text. Only these are penalised for repetition, since paths and grades are meant to recur.
    prose: Vec<u32>,
    ended: bool,
}

impl<'a> Answer<'a> {
    pub fn new(vocabulary: &'a Vocabulary, grammar: Option<Matcher>) -> Self {
        Self { vocabulary, grammar, tokens: Vec::new(), prose: Vec::new(), ended: false }
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    pub fn is_complete(&self) -> bool {
        self.ended
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.vocabulary.decode(&self.tokens)).trim().to_owned()
    }

    /// Adds the tokens that the grammar forces, so that the model can read them in one batch.
    pub fn add_forced(&mut self) -> Fallible<()> {
        let forced = self.grammar.as_mut().map(Matcher::compute_ff_tokens).unwrap_or_default();
        if forced.is_empty() { Ok(()) } else { self.add(&forced) }
    }

    /// Adds the best allowed token.
    pub fn choose(&mut self, mut logits: Vec<f32>) -> Fallible<()> {
        let vocabulary = self.vocabulary;
        let allowed = match &mut self.grammar {
            Some(grammar) => grammar.compute_mask()?.to_list(),
            None => vocabulary.all().filter(|&token| vocabulary.is_text(token) || vocabulary.is_end(token)).collect(),
        };
        // A grammar allows this many tokens only in free text.
        let in_prose = allowed.len() > vocabulary.all().len() / 8;
        if in_prose {
            penalise_repetition(&self.prose, &mut logits);
        }
        let favourite = best(&logits, allowed.iter().copied()).ok_or("no token can continue the answer")?;
        let best_matching = |fits: fn(&[u8]) -> bool| {
            best(&logits, allowed.iter().copied().filter(|&token| fits(vocabulary.token_bytes(token))))
        };
        let ending = if in_prose && self.wants_forbidden_word(&logits, &allowed) {
            best_matching(|token_bytes| token_bytes.starts_with(b"\""))
        } else if self.would_repeat_item(favourite) {
            best_matching(|token_bytes| !token_bytes.contains(&b','))
        } else {
            None
        };
        let token = ending.unwrap_or(favourite);
        if vocabulary.is_end(token) {
            self.ended = true;
            return Ok(());
        }
        if in_prose && !vocabulary.token_bytes(token).contains(&b'"') {
            self.prose.push(token);
        }
        self.add(&[token])
    }

    /// Whether the model's top choice is a new word, or the end, and the grammar forbids it. The model would then join
    /// the word to the previous one, so it is better to close the string.
    fn wants_forbidden_word(&self, logits: &[f32], allowed: &[u32]) -> bool {
        let vocabulary = self.vocabulary;
        let starts_word = |token| vocabulary.token_bytes(token).first().is_some_and(u8::is_ascii_whitespace);
        let refused = best(logits, vocabulary.all()).filter(|top_choice| allowed.binary_search(top_choice).is_err());
        let has_begun = self.tokens.last() == self.prose.last();
        has_begun && refused.is_some_and(|top_choice| starts_word(top_choice) || vocabulary.is_end(top_choice))
    }

    /// Whether `token` would continue a list whose last two items are equal. The model has then run out of things to
    /// say, so it is better to close the list.
    fn would_repeat_item(&self, token: u32) -> bool {
        let token_bytes = self.vocabulary.token_bytes(token);
        let comma = token_bytes.iter().position(|&byte| byte == b',');
        comma.is_some_and(|comma| {
            ends_with_repeated_item(&[&self.vocabulary.decode(&self.tokens), &token_bytes[..comma]].concat())
        })
    }

    fn add(&mut self, tokens: &[u32]) -> Fallible<()> {
        self.tokens.extend(tokens);
        if let Some(grammar) = &mut self.grammar {
            grammar.consume_tokens(tokens)?;
            self.ended = grammar.is_stopped();
        }
        Ok(())
    }
}

fn best(logits: &[f32], tokens: impl IntoIterator<Item = u32>) -> Option<u32> {
    let scored = tokens.into_iter().filter_map(|token| Some((token, logits.get(token as usize)?)));
    scored.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(token, _)| token)
}

/// Whether the text ends in `ITEM, ITEM`.
fn ends_with_repeated_item(text: &[u8]) -> bool {
    const MIN_ITEM_BYTES: usize = 12;
    memchr::memmem::find_iter(text, ", ").any(|at| {
        let last = &text[at + 2..];
        last.len() >= MIN_ITEM_BYTES && text[..at].ends_with(last)
    })
}

fn penalise_repetition(written: &[u32], logits: &mut [f32]) {
    for (at, &token) in written.iter().enumerate() {
        let before = written[..at].iter().rev().take(MAX_PHRASE_TOKENS);
        let phrase = before.zip(written.iter().rev()).take_while(|(then, now)| then == now).count();
        let reuse = if written.len() - at <= RECENT { REUSE_PENALTY } else { 0.0 };
        if let Some(logit) = logits.get_mut(token as usize) {
            *logit -= reuse + PHRASE_PENALTY * phrase.saturating_sub(2) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_item_written_twice_is_a_repetition() {
        assert!(ends_with_repeated_item(br#"[{"a": 1, "b": "x"}, {"a": 1, "b": "x"}"#));
        assert!(!ends_with_repeated_item(br#"[{"a": 1, "b": "x"}, {"a": 2, "b": "x"}"#));
        assert!(!ends_with_repeated_item(b"[1, 1"));
    }

    #[test]
    fn a_loop_loses_to_a_token_that_the_model_likes_far_less() {
        let next = |written: &[u32]| {
            let mut logits = [0.0, 5.0, 0.0, 0.0, 1.0];
            penalise_repetition(written, &mut logits);
            best(&logits, 0..5)
        };
        assert_eq!(next(&[1, 2, 3]), Some(1));
        assert_eq!(next(&[1, 2, 3].repeat(4)), Some(4));
    }
}
