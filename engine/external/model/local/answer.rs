//! An answer in the making: which tokens may come next, and which of them does.

use llguidance::Matcher;

use super::Fallible;
use super::vocabulary::Vocabulary;

/// Each use of a token among this many before it costs `REUSE_PENALTY`.
const RECENT: usize = 48;
const REUSE_PENALTY: f32 = 0.3;
/// Going on with a phrase that was written before costs this for each of its tokens after the second.
const ECHO_PENALTY: f32 = 0.8;
const LONGEST_ECHO: usize = 32;

pub struct Answer<'a> {
    vocabulary: &'a Vocabulary,
    grammar: Option<Matcher>,
    tokens: Vec<u32>,
    /// The tokens that were chosen as free text. Only there is repetition penalised: paths and grades rightly recur.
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

    /// Adds the tokens that the grammar leaves no choice about. The model then reads them in one go.
    pub fn add_forced(&mut self) -> Fallible<()> {
        let forced = self.grammar.as_mut().map(Matcher::compute_ff_tokens).unwrap_or_default();
        if forced.is_empty() { Ok(()) } else { self.add(&forced) }
    }

    /// Adds the best of the tokens that are allowed.
    pub fn choose(&mut self, mut logits: Vec<f32>) -> Fallible<()> {
        let vocabulary = self.vocabulary;
        let allowed = match &mut self.grammar {
            Some(grammar) => grammar.compute_mask()?.to_list(),
            None => vocabulary.all().filter(|&token| vocabulary.is_text(token) || vocabulary.is_end(token)).collect(),
        };
        // Nowhere but in free text does a grammar allow so much.
        let in_prose = allowed.len() > vocabulary.all().len() / 8;
        if in_prose {
            penalise_repetition(&self.prose, &mut logits);
        }
        let favourite = best(&logits, allowed.iter().copied()).ok_or("no token can continue the answer")?;
        let best_spelt = |fits: fn(&[u8]) -> bool| {
            best(&logits, allowed.iter().copied().filter(|&token| fits(vocabulary.spelling(token))))
        };
        let ending = if in_prose && self.is_refused_a_word(&logits, &allowed) {
            best_spelt(|spelling| spelling.starts_with(b"\""))
        } else if self.would_stutter(favourite) {
            best_spelt(|spelling| !spelling.contains(&b','))
        } else {
            None
        };
        let token = ending.unwrap_or(favourite);
        if vocabulary.is_end(token) {
            self.ended = true;
            return Ok(());
        }
        if in_prose && !vocabulary.spelling(token).contains(&b'"') {
            self.prose.push(token);
        }
        self.add(&[token])
    }

    /// Such a model would glue the word to the last one, so its string had better end.
    fn is_refused_a_word(&self, logits: &[f32], allowed: &[u32]) -> bool {
        let vocabulary = self.vocabulary;
        let starts_word = |token| vocabulary.spelling(token).first().is_some_and(u8::is_ascii_whitespace);
        let refused = best(logits, vocabulary.all()).filter(|wish| allowed.binary_search(wish).is_err());
        let has_begun = self.tokens.last() == self.prose.last();
        has_begun && refused.is_some_and(|wish| starts_word(wish) || vocabulary.is_end(wish))
    }

    /// A model that has written the same item twice has no more to say, so its list had better end.
    fn would_stutter(&self, token: u32) -> bool {
        let spelling = self.vocabulary.spelling(token);
        let comma = spelling.iter().position(|&byte| byte == b',');
        comma.is_some_and(|comma| ends_twice(&[&self.vocabulary.decode(&self.tokens), &spelling[..comma]].concat()))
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
fn ends_twice(text: &[u8]) -> bool {
    const SHORTEST_ITEM: usize = 12;
    memchr::memmem::find_iter(text, ", ").any(|at| {
        let last = &text[at + 2..];
        last.len() >= SHORTEST_ITEM && text[..at].ends_with(last)
    })
}

fn penalise_repetition(written: &[u32], logits: &mut [f32]) {
    for (at, &token) in written.iter().enumerate() {
        let before = written[..at].iter().rev().take(LONGEST_ECHO);
        let echo = before.zip(written.iter().rev()).take_while(|(then, now)| then == now).count();
        let reuse = if written.len() - at <= RECENT { REUSE_PENALTY } else { 0.0 };
        if let Some(logit) = logits.get_mut(token as usize) {
            *logit -= reuse + ECHO_PENALTY * echo.saturating_sub(2) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_item_written_twice_is_a_stutter() {
        assert!(ends_twice(br#"[{"a": 1, "b": "x"}, {"a": 1, "b": "x"}"#));
        assert!(!ends_twice(br#"[{"a": 1, "b": "x"}, {"a": 2, "b": "x"}"#));
        assert!(!ends_twice(b"[1, 1"));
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
