//! The transformer. Llama, Mistral, Qwen2 and Qwen3 differ only in which optional weights they have.

use candle_core::{Device, Result, Tensor};
use candle_nn::ops::rms_norm;
use candle_nn::rotary_emb::{rope, rope_i};
use rayon::prelude::*;

use super::attention::LayerCache;
use super::checkpoint::{Dimensions, Tensors};
use super::error::Fallible;
use super::linear::Linear;
use super::prefixes::Sequence;

pub struct Decoder {
    dimensions: Dimensions,
    embeddings: Linear,
    layers: Vec<Layer>,
    norm: Tensor,
    output: Linear,
}

struct Layer {
    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<Tensor>,
    key_norm: Option<Tensor>,
    attention_output: Linear,
    feed_forward_norm: Tensor,
    gate: Linear,
    up: Linear,
    down: Linear,
}

/// The hidden state of a sequence's last token.
pub struct Hidden(Tensor);

impl Decoder {
    pub fn load(dimensions: Dimensions, tensors: &dyn Tensors) -> Fallible<Self> {
        let weights = Weights { tensors, prefix: String::new() };
        let embeddings = weights.linear("token_embd")?;
        let output = weights.optional_linear("output")?.unwrap_or_else(|| embeddings.clone());
        let layer = |index| Layer::load(&Weights { tensors, prefix: format!("blk.{index}.") });
        let layers = (0..dimensions.layers).into_par_iter().map(layer).collect::<Fallible<_>>()?;
        Ok(Self { dimensions, embeddings, layers, norm: weights.norm("output_norm")?, output })
    }

    pub fn vocabulary_size(&self) -> usize {
        self.output.outputs
    }

    pub fn cache_bytes_per_token(&self) -> usize {
        2 * self.layers.len() * self.dimensions.kv_heads * self.dimensions.head_size * size_of::<f32>()
    }

    pub fn empty_sequence(&self) -> Sequence {
        let Dimensions { kv_heads, head_size, .. } = self.dimensions;
        Sequence::new(self.layers.iter().map(|_| LayerCache::empty(kv_heads, head_size)).collect())
    }

    /// Appends one or more tokens to the sequence.
    pub fn read(&self, sequence: &mut Sequence, tokens: &[u32]) -> Result<Hidden> {
        sequence.reserve(tokens.len());
        let positions = Positions::new(&self.dimensions, sequence.tokens.len(), tokens.len())?;
        let mut state = self.embeddings.rows(tokens)?;
        for (layer, cache) in self.layers.iter().zip(&mut sequence.layers) {
            state = (layer.attend(&state, &self.dimensions, &positions, cache)? + state)?;
            state = (layer.feed_forward(&state, &self.dimensions)? + state)?;
        }
        sequence.tokens.extend(tokens);
        Ok(Hidden(state.narrow(0, tokens.len() - 1, 1)?))
    }

    /// A score for each token that could come next.
    pub fn logits(&self, Hidden(state): &Hidden) -> Result<Vec<f32>> {
        self.output.apply(&rms_norm(state, &self.norm, self.dimensions.norm_epsilon)?)?.squeeze(0)?.to_vec1()
    }
}

impl Layer {
    fn load(weights: &Weights) -> Fallible<Self> {
        Ok(Self {
            attention_norm: weights.norm("attn_norm")?,
            query: weights.linear("attn_q")?,
            key: weights.linear("attn_k")?,
            value: weights.linear("attn_v")?,
            query_norm: weights.optional_vector("attn_q_norm.weight")?,
            key_norm: weights.optional_vector("attn_k_norm.weight")?,
            attention_output: weights.linear("attn_output")?,
            feed_forward_norm: weights.norm("ffn_norm")?,
            gate: weights.linear("ffn_gate")?,
            up: weights.linear("ffn_up")?,
            down: weights.linear("ffn_down")?,
        })
    }

    fn attend(&self, state: &Tensor, sizes: &Dimensions, at: &Positions, cache: &mut LayerCache) -> Result<Tensor> {
        let state = rms_norm(state, &self.attention_norm, sizes.norm_epsilon)?;
        let tokens = state.dim(0)?;
        let project = |linear: &Linear, heads: usize, norm: &Option<Tensor>| {
            let by_head = linear.apply(&state)?.reshape((tokens, heads, sizes.head_size))?;
            let by_head = by_head.transpose(0, 1)?.contiguous()?;
            match norm {
                Some(norm) => rms_norm(&by_head, norm, sizes.norm_epsilon),
                None => Ok(by_head),
            }
        };
        let queries = at.rotate(&project(&self.query, sizes.heads, &self.query_norm)?)?;
        let keys = at.rotate(&project(&self.key, sizes.kv_heads, &self.key_norm)?)?;
        let values = project(&self.value, sizes.kv_heads, &None)?;
        let answers = cache.attend(&queries, &keys, &values, at.start)?;
        self.attention_output.apply(&answers.transpose(0, 1)?.reshape((tokens, ()))?)
    }

    fn feed_forward(&self, state: &Tensor, sizes: &Dimensions) -> Result<Tensor> {
        let state = rms_norm(state, &self.feed_forward_norm, sizes.norm_epsilon)?;
        self.down.apply(&(self.gate.apply(&state)?.silu()? * self.up.apply(&state)?)?)
    }
}

/// The rotary embedding of a run of tokens.
struct Positions {
    start: usize,
    cos: Tensor,
    sin: Tensor,
    interleaved: bool,
}

impl Positions {
    fn new(dimensions: &Dimensions, start: usize, tokens: usize) -> Result<Self> {
        let frequencies = &dimensions.rope_frequencies;
        let angles = (start..start + tokens).flat_map(|at| frequencies.iter().map(move |turn| at as f32 * turn));
        let angles = Tensor::from_iter(angles, &Device::Cpu)?.reshape((tokens, ()))?;
        Ok(Self { start, cos: angles.cos()?, sin: angles.sin()?, interleaved: dimensions.rope_interleaved })
    }

    fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let rotate = if self.interleaved { rope_i } else { rope };
        rotate(&heads.unsqueeze(0)?, &self.cos, &self.sin)?.squeeze(0)
    }
}

struct Weights<'a> {
    tensors: &'a dyn Tensors,
    prefix: String,
}

impl Weights<'_> {
    fn optional_vector(&self, name: &str) -> Fallible<Option<Tensor>> {
        let vector = self.tensors.read(&format!("{}{name}", self.prefix))?;
        Ok(vector.map(|vector| vector.dequantize(&Device::Cpu)).transpose()?)
    }

    fn optional_linear(&self, name: &str) -> Fallible<Option<Linear>> {
        let Some(matrix) = self.tensors.read(&format!("{}{name}.weight", self.prefix))? else { return Ok(None) };
        Ok(Some(Linear::new(matrix, self.optional_vector(&format!("{name}.bias"))?)?))
    }

    fn norm(&self, name: &str) -> Fallible<Tensor> {
        self.required(name, self.optional_vector(&format!("{name}.weight"))?)
    }

    fn linear(&self, name: &str) -> Fallible<Linear> {
        self.required(name, self.optional_linear(name)?)
    }

    fn required<T>(&self, name: &str, weight: Option<T>) -> Fallible<T> {
        weight.ok_or_else(|| format!("it lacks the weight `{}{name}`", self.prefix).into())
    }
}
