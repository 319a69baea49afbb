//! The types and checks that both checkpoint formats share.

use candle_core::quantized::QTensor;
use serde_json::Value as Json;

use crate::external::model::local::error::Fallible;

pub struct Checkpoint {
    pub dimensions: Dimensions,
    pub tokenizer: TokenizerSpec,
    pub tensors: Box<dyn Tensors>,
}

pub struct Dimensions {
    pub layers: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub norm_epsilon: f32,
    /// The longest sequence that the model was trained for.
    pub context: usize,
    /// Radians per position, for each pair of a head's channels.
    pub rope_frequencies: Vec<f32>,
    /// Whether a pair is two adjacent channels, rather than one channel from each half.
    pub rope_interleaved: bool,
}

pub struct TokenizerSpec {
    /// In the format of `tokenizer.json`.
    pub json: Json,
    pub chat_template: String,
    pub bos: String,
    pub eos: String,
}

/// Weights under their GGUF names. They are read one at a time, so that a whole file is never in memory.
pub trait Tensors: Send + Sync {
    fn read(&self, name: &str) -> Fallible<Option<QTensor>>;

    fn parameters(&self) -> usize;
}

pub fn check_architecture(name: &str) -> Fallible<()> {
    const KNOWN: [&str; 4] = ["llama", "mistral", "qwen2", "qwen3"];
    if KNOWN.contains(&name) {
        return Ok(());
    }
    Err(format!("its architecture is `{name}`, and moot runs only {}", KNOWN.join(", ")).into())
}

pub fn rope_frequencies(base: f32, head_size: usize) -> Fallible<Vec<f32>> {
    if head_size > 4096 {
        return Err(format!("no model has heads of {head_size} channels").into());
    }
    Ok((0..head_size / 2).map(|pair| base.powf(-2.0 * pair as f32 / head_size as f32)).collect())
}

pub const NO_CHAT_TEMPLATE: &str = "it has no chat template, so it is not an instruction-tuned model";
