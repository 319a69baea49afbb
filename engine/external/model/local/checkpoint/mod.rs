//! A model's files, read into one form whatever their format.

mod gguf;
mod safetensors;

use candle_core::quantized::QTensor;
use serde_json::Value as Json;

use super::Fallible;
use super::files::Files;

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
    /// Whether a pair is two neighbours, rather than one channel from each half.
    pub rope_interleaved: bool,
}

pub struct TokenizerSpec {
    /// In the format of `tokenizer.json`.
    pub json: Json,
    pub chat_template: String,
    pub bos: String,
    pub eos: String,
}

/// Weights by their GGUF names, read one at a time so that a file is never in memory whole.
pub trait Tensors: Send + Sync {
    fn read(&self, name: &str) -> Fallible<Option<QTensor>>;

    fn parameters(&self) -> usize;
}

impl Checkpoint {
    /// Reads everything but the weights.
    pub fn open(files: &Files) -> Fallible<Self> {
        let checkpoint = if files.is_gguf() { gguf::open(files) } else { safetensors::open(files) }?;
        let Dimensions { layers, heads, kv_heads, head_size, .. } = checkpoint.dimensions;
        if [layers, heads, kv_heads, head_size].contains(&0) || !heads.is_multiple_of(kv_heads) {
            return Err(format!("no model has {layers} layers of {heads} heads with {kv_heads} sets of keys").into());
        }
        Ok(checkpoint)
    }
}

fn check_architecture(name: &str) -> Fallible<()> {
    const KNOWN: [&str; 4] = ["llama", "mistral", "qwen2", "qwen3"];
    if KNOWN.contains(&name) {
        return Ok(());
    }
    Err(format!("its architecture is `{name}`, and moot runs only {}", KNOWN.join(", ")).into())
}

fn rope_frequencies(base: f32, head_size: usize) -> Fallible<Vec<f32>> {
    if head_size > 4096 {
        return Err(format!("no model has heads of {head_size} channels").into());
    }
    Ok((0..head_size / 2).map(|pair| base.powf(-2.0 * pair as f32 / head_size as f32)).collect())
}

const NO_CHAT_TEMPLATE: &str = "it has no chat template, so it is not an instruction-tuned model";
