//! A loaded model, answering one request after another.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{InferenceCapabilities, TokEnv, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};

use super::Fallible;
use super::answer::Answer;
use super::chat::{self, Chat};
use super::checkpoint::{Checkpoint, TokenizerSpec};
use super::decoder::Decoder;
use super::files::Files;
use super::grammar::{self, Caps};
use super::prefixes::{Prefixes, Sequence};
use super::vocabulary::Vocabulary;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Request, Usage};

const LONGEST_CONTEXT: usize = 32_768;
const LONGEST_ANSWER: usize = 4096;
/// A prompt that leaves less room than this does not fit.
const SHORTEST_ANSWER: usize = 256;
/// The prompt is read in chunks of this many tokens.
const CHUNK: usize = 256;
/// More findings than fit the longest answer, so that too many are a failure and never a silent loss.
const MOST_ITEMS: u64 = 200;
const TRUSTED_PARAMETERS: usize = 3_000_000_000;

/// Whoever waits for the answer.
pub trait Caller {
    fn notice(&self, notice: Notice);
    /// The whole of the call's usage so far.
    fn used(&self, usage: Usage);
    fn has_left(&self) -> bool;
}

pub struct Runner {
    name: String,
    parameters: usize,
    has_warned: bool,
    context: usize,
    decoder: Decoder,
    vocabulary: Arc<Vocabulary>,
    chat: Chat,
    parsers: ParserFactory,
    prefixes: Prefixes,
}

impl Runner {
    pub fn load(name: &str, files: &Files, memory: u64) -> Result<Self, ModelError> {
        Self::try_load(name, files, memory).map_err(|cause| {
            ModelError::new(ModelErrorKind::Configuration, format!("cannot load {name}: {cause}"))
                .hint("choose another model, or serve this one with llama-server or Ollama")
        })
    }

    fn try_load(name: &str, files: &Files, memory: u64) -> Fallible<Self> {
        let Checkpoint { dimensions, tokenizer, tensors } = Checkpoint::open(files)?;
        let trained_context = dimensions.context;
        let decoder = Decoder::load(dimensions, tensors.as_ref())?;
        let TokenizerSpec { json, chat_template, bos, eos } = tokenizer;
        let vocabulary = Arc::new(Vocabulary::new(json, &eos, decoder.vocabulary_size())?);
        let mut parsers = ParserFactory::new(&(vocabulary.clone() as TokEnv), InferenceCapabilities::default(), &[])?;
        // The defaults suit a server that runs strangers' grammars; ours grow with the change.
        let limits = parsers.quiet().limits_mut();
        (limits.initial_lexer_fuel, limits.step_lexer_fuel) = (100_000_000, 20_000_000);
        (limits.max_items_in_row, limits.verbose_errors) = (100_000, false);
        let affordable = usize::try_from(memory / 3).unwrap_or(usize::MAX) / decoder.cache_bytes_per_token();
        let context = trained_context.min(LONGEST_CONTEXT).min(affordable);
        Ok(Self {
            name: name.into(),
            parameters: tensors.parameters(),
            has_warned: false,
            context,
            decoder,
            chat: Chat::new(chat_template, bos, eos, vocabulary.clone())?,
            vocabulary,
            parsers,
            prefixes: Prefixes::new(affordable.min(2 * context)),
        })
    }

    pub fn answer(&mut self, request: &Request, caller: &dyn Caller) -> Result<String, ModelError> {
        if self.parameters < TRUSTED_PARAMETERS && !self.has_warned {
            self.has_warned = !caller.has_left();
            caller.notice(Notice::Warning(format!(
                "{} is too small to trust ({} parameters): it misses real faults and reports false ones. \
                 A hosted model or a local server reviews better and faster.",
                self.name,
                abbreviate(self.parameters),
            )));
        }
        let prompt = self.prompt(request)?;
        let limit = LONGEST_ANSWER.min(self.context - prompt.len());
        self.generate(request, prompt, limit, caller).map_err(|cause| self.failure(&cause))?.ok_or_else(|| {
            let message = format!("{} did not finish its answer within {limit} tokens", self.name);
            ModelError::new(ModelErrorKind::Incomplete, message).hint("ask for less at once, or use a larger model")
        })
    }

    fn prompt(&self, request: &Request) -> Result<Vec<u32>, ModelError> {
        let room = self.context.saturating_sub(SHORTEST_ANSWER);
        let overflow = |size: String| {
            let message = format!("the prompt has {size}, and {} has room for {room} tokens", self.name);
            ModelError::new(ModelErrorKind::Overflow, message)
                .hint("review a smaller change, or use a model with a larger context")
        };
        let turns = chat::turns(request);
        let bytes: usize = turns.iter().map(|turn| turn.text.len()).sum();
        if bytes > room * self.vocabulary.tok_trie().max_token_len() {
            return Err(overflow(format!("{bytes} bytes")));
        }
        let prompt = self.chat.encode(&turns).map_err(|cause| self.failure(&cause))?;
        if prompt.len() > room { Err(overflow(format!("{} tokens", prompt.len()))) } else { Ok(prompt) }
    }

    /// `None` if the answer reaches `limit` tokens, or the caller leaves.
    fn generate(
        &mut self,
        request: &Request,
        prompt: Vec<u32>,
        limit: usize,
        caller: &dyn Caller,
    ) -> Fallible<Option<String>> {
        let grammar = self.grammar(request)?;
        // The last token is always read again: what the model made of it is not kept.
        let (_, reusable) = prompt.split_last().ok_or("the prompt is empty")?;
        let mut sequence = self.prefixes.take(reusable).unwrap_or_else(|| self.decoder.empty_sequence());
        let answer = self.write(Answer::new(&self.vocabulary, grammar), &mut sequence, &prompt, limit, caller);
        self.prefixes.keep(sequence);
        answer
    }

    fn write(
        &self,
        mut answer: Answer,
        sequence: &mut Sequence,
        prompt: &[u32],
        limit: usize,
        caller: &dyn Caller,
    ) -> Fallible<Option<String>> {
        let cached = sequence.tokens.len();
        let usage = Usage { input_tokens: prompt.len() as u64, cached_tokens: cached as u64, ..Usage::default() };
        caller.used(usage);
        sequence.reserve(prompt.len() - cached);
        answer.add_forced()?;
        while !answer.is_complete() && answer.tokens().len() < limit {
            let read = sequence.tokens.len();
            let unread: Vec<u32> = prompt.iter().chain(answer.tokens()).skip(read).copied().collect();
            let mut last = None;
            for chunk in unread.chunks(CHUNK) {
                if caller.has_left() {
                    return Ok(None);
                }
                last = Some(self.decoder.read(sequence, chunk)?);
            }
            if read == cached {
                caller.notice(Notice::Answering);
            }
            answer.choose(self.decoder.logits(&last.ok_or("nothing was left to read")?)?)?;
            if !answer.is_complete() {
                answer.add_forced()?;
            }
            caller.used(Usage { output_tokens: answer.tokens().len() as u64, ..usage });
        }
        Ok(answer.is_complete().then(|| answer.text()))
    }

    fn grammar(&self, request: &Request) -> Fallible<Option<Matcher>> {
        let Some(schema) = &request.schema else { return Ok(None) };
        // A small model fills whatever room it is given.
        let small = self.parameters < TRUSTED_PARAMETERS;
        let caps = if small {
            Caps { words: 40, items: 3, firm: true }
        } else {
            Caps { words: 150, items: MOST_ITEMS, firm: false }
        };
        let grammar = TopLevelGrammar::from_lark(grammar::lark(&schema.json, &request.citable, caps));
        Ok(Some(Matcher::new(Ok(self.parsers.create_parser(grammar)?))))
    }

    fn failure(&self, cause: &dyn std::fmt::Display) -> ModelError {
        ModelError::new(ModelErrorKind::Rejected, format!("{} failed: {cause}", self.name))
    }
}

fn abbreviate(count: usize) -> String {
    match count {
        ..1_000_000 => count.to_string(),
        1_000_000..1_000_000_000 => format!("{:.0}M", count as f64 / 1e6),
        _ => format!("{:.1}B", count as f64 / 1e9),
    }
}
