//! Converts between text and tokens. Control tokens are never produced from text, only by the chat template.

use std::collections::HashMap;
use std::ops::Range;

use llguidance::token_bytes_from_tokenizer_json;
use llguidance::toktrie::{TokRxInfo, TokTrie, TokenizerEnv};
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokenizers::Tokenizer;

use super::error::Fallible;

/// Tokens that end a turn, in addition to the one that the model's files name.
const ENDS_OF_TURN: [&str; 3] = ["<|im_end|>", "<|eot_id|>", "<|endoftext|>"];

pub struct Vocabulary {
    /// Has the control tokens removed.
    tokenizer: Tokenizer,
    trie: TokTrie,
    pub controls: HashMap<String, u32>,
    ends: Vec<u32>,
}

impl Vocabulary {
    /// `size` is the number of tokens that the model scores, which is often a few more than the tokenizer defines.
    pub fn new(mut json: Json, eos: &str, size: usize) -> Fallible<Self> {
        #[derive(Deserialize)]
        struct Added {
            id: u32,
            content: String,
        }
        let added = Vec::<Added>::deserialize(&json["added_tokens"])?;
        let mut all_token_bytes = token_bytes_from_tokenizer_json(&json)?;
        all_token_bytes.resize(size, Vec::new());
        for Added { id, content } in &added {
            if let Some(token_bytes) = all_token_bytes.get_mut(*id as usize) {
                *token_bytes = [&[TokTrie::SPECIAL_TOKEN_MARKER], content.as_bytes()].concat();
            }
        }
        let usable = added.into_iter().filter(|token| (token.id as usize) < size && !token.content.is_empty());
        let controls: HashMap<_, _> = usable.map(|token| (token.content, token.id)).collect();
        let ends: Vec<u32> = [eos].iter().chain(&ENDS_OF_TURN).filter_map(|&end| controls.get(end)).copied().collect();
        let eos = *ends.first().ok_or("its tokenizer has no token that ends a turn")?;
        json["added_tokens"] = json!([]);
        json["truncation"] = Json::Null;
        json["padding"] = Json::Null;
        Ok(Self {
            tokenizer: Tokenizer::from_bytes(serde_json::to_vec(&json)?)?,
            trie: TokTrie::from(&TokRxInfo::new(size.try_into()?, eos), &all_token_bytes),
            controls,
            ends,
        })
    }

    pub fn encode(&self, text: &str) -> Fallible<Vec<u32>> {
        Ok(self.tokenizer.encode_fast(text, false)?.get_ids().to_vec())
    }

    pub fn token_bytes(&self, token: u32) -> &[u8] {
        self.trie.token(token)
    }

    pub fn all(&self) -> Range<u32> {
        0..self.trie.info().vocab_size
    }

    pub fn is_end(&self, token: u32) -> bool {
        self.ends.contains(&token)
    }

    pub fn is_text(&self, token: u32) -> bool {
        self.token_bytes(token).first().is_some_and(|&first| first != TokTrie::SPECIAL_TOKEN_MARKER)
    }

    pub fn decode(&self, tokens: &[u32]) -> Vec<u8> {
        tokens
            .iter()
            .filter(|&&token| self.is_text(token))
            .flat_map(|&token| self.token_bytes(token))
            .copied()
            .collect()
    }
}

impl TokenizerEnv for Vocabulary {
    fn tok_trie(&self) -> &TokTrie {
        &self.trie
    }

    /// The grammar needs tokens for exactly these bytes, but a tokenizer may add a space or normalize the text.
    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        let usual = str::from_utf8(bytes).ok().and_then(|text| self.encode(text).ok());
        usual.filter(|tokens| self.decode(tokens) == bytes).unwrap_or_else(|| self.trie.greedy_tokenize(bytes))
    }
}
