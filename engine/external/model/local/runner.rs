//! Loads a model and generates answers with it.

use std::sync::Arc;

use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{InferenceCapabilities, TokEnv, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use tokio::sync::mpsc::UnboundedSender;

use super::answer::Answer;
use super::chat::{self, Chat};
use super::checkpoint::{self, Checkpoint, TokenizerSpec};
use super::decoder::Decoder;
use super::error::Fallible;
use super::files::Files;
use super::grammar::{self, Caps};
use super::prefixes::{PrefixCache, Sequence};
use super::vocabulary::Vocabulary;
use crate::external::model::error::misconfigured;
use crate::external::model::{ModelError, ModelErrorKind, Notice, Request, Usage};

const MAX_CONTEXT: usize = 32_768;
const MAX_ANSWER: usize = 4096;
/// A prompt that leaves fewer tokens than this for the answer does not fit.
const MIN_ANSWER: usize = 256;
/// The prompt is read in chunks of this many tokens.
const CHUNK: usize = 256;
/// More items than fit in the longest answer, so that too many findings cause a failure and are never lost silently.
const MAX_ITEMS: u64 = 200;
/// Models with fewer parameters get a warning and tighter limits.
const TRUSTED_PARAMETERS: usize = 3_000_000_000;

/// What the thread that runs the model reports about a request. Closing the channel cancels the request.
pub enum Event {
    Notice(Notice),
    /// The call's total usage so far.
    Used(Usage),
    Ended(Result<String, ModelError>),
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
    prefixes: PrefixCache,
}

impl Runner {
    pub fn load(name: &str, files: &Files, memory: u64) -> Result<Self, ModelError> {
        Self::try_load(name, files, memory).map_err(|cause| {
            misconfigured(format!("cannot load {name}: {cause}"))
                .hint("choose another model, or serve this one with llama-server or Ollama")
        })
    }

    fn try_load(name: &str, files: &Files, memory: u64) -> Fallible<Self> {
        let Checkpoint { dimensions, tokenizer, tensors } = checkpoint::open(files)?;
        let trained_context = dimensions.context;
        let decoder = Decoder::load(dimensions, tensors.as_ref())?;
        let TokenizerSpec { json, chat_template, bos, eos } = tokenizer;
        let vocabulary = Arc::new(Vocabulary::new(json, &eos, decoder.vocabulary_size())?);
        let mut parsers = ParserFactory::new(&(vocabulary.clone() as TokEnv), InferenceCapabilities::default(), &[])?;
        // The default limits suit a server that runs untrusted grammars. Our grammars grow with the change.
        let limits = parsers.quiet().limits_mut();
        limits.initial_lexer_fuel = 100_000_000;
        limits.step_lexer_fuel = 20_000_000;
        limits.max_items_in_row = 100_000;
        limits.verbose_errors = false;
        let affordable = usize::try_from(memory / 3).unwrap_or(usize::MAX) / decoder.cache_bytes_per_token();
        let context = trained_context.min(MAX_CONTEXT).min(affordable);
        Ok(Self {
            name: name.into(),
            parameters: tensors.parameters(),
            has_warned: false,
            context,
            decoder,
            chat: Chat::new(chat_template, bos, eos, vocabulary.clone())?,
            vocabulary,
            parsers,
            prefixes: PrefixCache::new(affordable.min(2 * context)),
        })
    }

    pub fn answer(&mut self, request: &Request, caller: &UnboundedSender<Event>) -> Result<String, ModelError> {
        if self.parameters < TRUSTED_PARAMETERS && !self.has_warned {
            self.has_warned = !caller.is_closed();
            _ = caller.send(Event::Notice(Notice::Warning(format!(
                "{} is too small to trust ({} parameters): it misses real faults and reports false ones. \
                 A hosted model or a local server reviews better and faster.",
                self.name,
                abbreviate(self.parameters),
            ))));
        }
        let prompt = self.prompt(request)?;
        let limit = MAX_ANSWER.min(self.context - prompt.len());
        self.generate(request, prompt, limit, caller).map_err(|cause| self.failure(&cause))?.ok_or_else(|| {
            let message = format!("{} did not finish its answer within {limit} tokens", self.name);
            ModelError::new(ModelErrorKind::Incomplete, message).hint("ask for less at once, or use a larger model")
        })
    }

    fn prompt(&self, request: &Request) -> Result<Vec<u32>, ModelError> {
        let room = self.context.saturating_sub(MIN_ANSWER);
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

    /// Returns `None` if the answer reaches `limit` tokens or the call is cancelled.
    fn generate(
        &mut self,
        request: &Request,
        prompt: Vec<u32>,
        limit: usize,
        caller: &UnboundedSender<Event>,
    ) -> Fallible<Option<String>> {
        let grammar = self.grammar(request)?;
        // The last token is always read again, because its hidden state is not cached.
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
        caller: &UnboundedSender<Event>,
    ) -> Fallible<Option<String>> {
        let cached = sequence.tokens.len();
        let usage = Usage { input_tokens: prompt.len() as u64, cached_tokens: cached as u64, ..Usage::default() };
        _ = caller.send(Event::Used(usage));
        sequence.reserve(prompt.len() - cached);
        answer.add_forced()?;
        while !answer.is_complete() && answer.tokens().len() < limit {
            let read = sequence.tokens.len();
            let unread: Vec<u32> = prompt.iter().chain(answer.tokens()).skip(read).copied().collect();
            let mut last = None;
            for chunk in unread.chunks(CHUNK) {
                if caller.is_closed() {
                    return Ok(None);
                }
                last = Some(self.decoder.read(sequence, chunk)?);
            }
            if read == cached {
                _ = caller.send(Event::Notice(Notice::Answering));
            }
            answer.choose(self.decoder.logits(&last.ok_or("nothing was left to read")?)?)?;
            if !answer.is_complete() {
                answer.add_forced()?;
            }
            _ = caller.send(Event::Used(Usage { output_tokens: answer.tokens().len() as u64, ..usage }));
        }
        Ok(answer.is_complete().then(|| answer.text()))
    }

    fn grammar(&self, request: &Request) -> Fallible<Option<Matcher>> {
        let Some(schema) = &request.schema else { return Ok(None) };
        // A small model fills any space that it is given, so its limits are tight.
        let small = self.parameters < TRUSTED_PARAMETERS;
        let caps = if small {
            Caps { words: 40, items: 3, is_strict: true }
        } else {
            Caps { words: 150, items: MAX_ITEMS, is_strict: false }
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
