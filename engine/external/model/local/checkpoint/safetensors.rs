//! Reads a folder as `transformers` saves it: JSON files and safetensors weights, which may be sharded.

use std::collections::HashMap;
use std::f32::consts::TAU;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::quantized::QTensor;
use candle_core::{DType, Device, Tensor};
use serde::Deserialize;
use serde_json::{Map, Value as Json};

use super::types::{
    Checkpoint, Dimensions, NO_CHAT_TEMPLATE, Tensors, TokenizerSpec, check_architecture, rope_frequencies,
};
use crate::external::model::local::error::Fallible;
use crate::external::model::local::files::Files;
use crate::external::model::local::linear::quantize;

/// Maps the parts of a weight's name to their GGUF names.
const NAMES: [(&str, &str); 15] = [
    ("model.embed_tokens", "token_embd"),
    ("model.norm", "output_norm"),
    ("lm_head", "output"),
    ("model.layers", "blk"),
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("self_attn.q_norm", "attn_q_norm"),
    ("self_attn.k_norm", "attn_k_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

pub fn open(files: &Files) -> Fallible<Checkpoint> {
    let dimensions = dimensions(&read_json(&files.folder, "config.json")?)?;
    let mut shards = Shards::default();
    for path in files.weights() {
        shards.add(&path).map_err(|error| format!("{} is not a whole safetensors file: {error}", path.display()))?;
    }
    Ok(Checkpoint { dimensions, tokenizer: tokenizer(&files.folder)?, tensors: Box::new(shards) })
}

fn read_json(folder: &Path, name: &str) -> Fallible<Json> {
    let bytes = fs::read(folder.join(name)).map_err(|error| format!("{name}: {error}"))?;
    let object = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0);
    Ok(Json::Object(object.map_err(|error| format!("{name}: {error}"))?))
}

fn dimensions(config: &Json) -> Fallible<Dimensions> {
    let architecture = config["model_type"].as_str().ok_or("config.json lacks `model_type`")?;
    check_architecture(architecture)?;
    if config["quantization_config"].is_object() {
        return Err("it is quantized for a GPU; use the original weights or a GGUF file".into());
    }
    let count = |key: &str| usize::deserialize(&config[key]).map_err(|_| format!("config.json lacks `{key}`"));
    let heads = count("num_attention_heads")?;
    let head_size = count("head_dim").unwrap_or(count("hidden_size")? / heads.max(1));
    // Sliding attention is not implemented. Within the window it equals full attention, so the context is capped there.
    let window = count("sliding_window").ok().filter(|_| config["use_sliding_window"] != false);
    Ok(Dimensions {
        layers: count("num_hidden_layers")?,
        heads,
        kv_heads: count("num_key_value_heads").unwrap_or(heads),
        head_size,
        norm_epsilon: config["rms_norm_eps"].as_f64().unwrap_or(1e-6) as f32,
        context: count("max_position_embeddings")?.min(window.unwrap_or(usize::MAX)),
        rope_frequencies: scaled_frequencies(config, head_size)?,
        rope_interleaved: false,
    })
}

fn scaled_frequencies(config: &Json, head_size: usize) -> Fallible<Vec<f32>> {
    let rope = config.get("rope_parameters").unwrap_or(&config["rope_scaling"]);
    let number = |key: &str| f32::deserialize(&rope[key]).map_err(|_| format!("its RoPE scaling lacks `{key}`"));
    let base = rope["rope_theta"].as_f64().or(config["rope_theta"].as_f64()).unwrap_or(10_000.0);
    let plain = rope_frequencies(base as f32, head_size)?.into_iter();
    match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
        "default" => Ok(plain.collect()),
        "linear" => {
            let factor = number("factor")?;
            Ok(plain.map(|frequency| frequency / factor).collect())
        }
        "llama3" => {
            let factor = number("factor")?;
            let context = number("original_max_position_embeddings")?;
            let low = number("low_freq_factor")?;
            let high = number("high_freq_factor")?;
            let scale = |frequency: f32| {
                let kept = ((context * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                frequency * (kept + (1.0 - kept) / factor)
            };
            Ok(plain.map(scale).collect())
        }
        other => Err(format!("its RoPE scaling, `{other}`, is not supported").into()),
    }
}

fn tokenizer(folder: &Path) -> Fallible<TokenizerSpec> {
    let config = read_json(folder, "tokenizer_config.json")?;
    let token = |key: &str| config[key].as_str().or(config[key]["content"].as_str()).unwrap_or_default().to_owned();
    let inline = match &config["chat_template"] {
        Json::Array(named) => named.iter().find(|one| one["name"] == "default").map(|one| &one["template"]),
        template => Some(template),
    };
    let chat_template = (fs::read_to_string(folder.join("chat_template.jinja")).ok())
        .or_else(|| Some(inline?.as_str()?.to_owned()))
        .ok_or(NO_CHAT_TEMPLATE)?;
    let json = read_json(folder, "tokenizer.json")?;
    Ok(TokenizerSpec { json, chat_template, bos: token("bos_token"), eos: token("eos_token") })
}

#[derive(Default)]
struct Shards(HashMap<String, (PathBuf, Entry)>);

#[derive(Deserialize)]
struct Entry {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [u64; 2],
}

impl Shards {
    fn add(&mut self, path: &Path) -> Fallible<()> {
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length).min(size);
        let header: Map<String, Json> = serde_json::from_reader(std::io::BufReader::new(file.take(length)))?;
        for (name, entry) in header.into_iter().filter(|(name, _)| name != "__metadata__") {
            let mut entry = Entry::deserialize(entry)?;
            entry.data_offsets = entry.data_offsets.map(|offset| offset.saturating_add(8 + length));
            if !entry.data_offsets.is_sorted() || entry.data_offsets[1] > size {
                return Err(format!("it ends before `{name}` does").into());
            }
            let name = NAMES.iter().fold(name, |name, (ours, theirs)| name.replace(ours, theirs));
            self.0.insert(name, (path.into(), entry));
        }
        Ok(())
    }
}

impl Tensors for Shards {
    fn read(&self, name: &str) -> Fallible<Option<QTensor>> {
        let Some((path, Entry { dtype, shape, data_offsets: [start, end] })) = self.0.get(name) else {
            return Ok(None);
        };
        let dtype = match dtype.as_str() {
            "BF16" => DType::BF16,
            "F16" => DType::F16,
            "F32" => DType::F32,
            other => return Err(format!("its weights are {other}, not BF16, F16 or F32").into()),
        };
        let mut bytes = vec![0; usize::try_from(end - start)?];
        if shape.iter().try_fold(dtype.size_in_bytes(), |size, &side| size.checked_mul(side)) != Some(bytes.len()) {
            return Err(format!("the size of `{name}` does not match its shape").into());
        }
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(*start))?;
        file.read_exact(&mut bytes)?;
        Ok(Some(quantize(&Tensor::from_raw_buffer(&bytes, dtype, shape, &Device::Cpu)?)?))
    }

    fn parameters(&self) -> usize {
        self.0.values().map(|(_, entry)| entry.shape.iter().product::<usize>()).sum()
    }
}
