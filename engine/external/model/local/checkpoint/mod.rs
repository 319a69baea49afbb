//! Reads a model's files into one representation, from either GGUF or safetensors.

mod gguf;
mod safetensors;
mod types;

use super::error::Fallible;
use super::files::Files;
pub use types::{Checkpoint, Dimensions, Tensors, TokenizerSpec};

/// Reads everything except the weights.
pub fn open(files: &Files) -> Fallible<Checkpoint> {
    let checkpoint = if files.is_gguf() { gguf::open(files) } else { safetensors::open(files) }?;
    let Dimensions { layers, heads, kv_heads, head_size, .. } = checkpoint.dimensions;
    if [layers, heads, kv_heads, head_size].contains(&0) || !heads.is_multiple_of(kv_heads) {
        return Err(format!("no model has {layers} layers of {heads} heads with {kv_heads} sets of keys").into());
    }
    Ok(checkpoint)
}
