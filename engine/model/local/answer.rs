//! An answer in the making: which tokens may come next, and which of them does.

use llguidance::Matcher;
use llguidance::toktrie::TokenizerEnv;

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
        let all = 0..u32::try_from(vocabulary.tok_trie().vocab_size())?;
        let is_end = |token: &u32| vocabulary.ends.contains(token);
        let allowed = match &mut self.grammar {
            Some(grammar) => grammar.compute_mask()?.to_list(),
            None => all.clone().filter(|token| vocabulary.is_text(*token) || is_end(token)).collect(),
        };
        // Nowhere but in free text does a grammar allow so much.
        let in_prose = allowed.len() > all.len() / 8;
        let mut closing = None;
        if in_prose {
            penalise_repetition(&self.prose, &mut logits);
            let first_byte = |token: u32| vocabulary.spelling(token).first().copied().unwrap_or_default();
            // A model that is refused another word would glue it to the last one, so its string ends here.
            let refused = best(&logits, all).filter(|wish| allowed.binary_search(wish).is_err());
            let begun = self.tokens.last() == self.prose.last();
            if begun && refused.is_some_and(|wish| first_byte(wish).is_ascii_whitespace() || is_end(&wish)) {
                closing = best(&logits, allowed.iter().copied().filter(|&token| first_byte(token) == b'"'));
            }
        }
        let token = closing.or_else(|| best(&logits, allowed)).ok_or("no token can continue the answer")?;
        if is_end(&token) {
            self.ended = true;
            return Ok(());
        }
        if in_prose && !vocabulary.spelling(token).contains(&b'"') {
            self.prose.push(token);
        }
        self.add(&[token])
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
