//! Reads GGUF, which holds dimensions, tokenizer and quantized weights in one file or in several shards.

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use candle_core::Device;
use candle_core::quantized::QTensor;
use candle_core::quantized::gguf_file::{Content, Value};
use serde_json::{Map, Value as Json, json};

use super::types::{
    Checkpoint, Dimensions, NO_CHAT_TEMPLATE, Tensors, TokenizerSpec, check_architecture, rope_frequencies,
};
use crate::external::model::local::error::Fallible;
use crate::external::model::local::files::Files;

pub fn open(files: &Files) -> Fallible<Checkpoint> {
    let parts = Parts(files.weights().map(read_header).collect::<Fallible<_>>()?);
    let metadata = Metadata(&parts.0.first().ok_or("it has no weights")?.1);
    let mut dimensions = metadata.dimensions()?;
    // Llama 3 scales down its lowest frequencies.
    if let Some(divisors) = parts.read("rope_freqs.weight")? {
        let divisors = divisors.dequantize(&Device::Cpu)?.to_vec1::<f32>()?;
        dimensions.rope_frequencies.iter_mut().zip(divisors).for_each(|(frequency, divisor)| *frequency /= divisor);
    }
    Ok(Checkpoint { dimensions, tokenizer: metadata.tokenizer()?, tensors: Box::new(parts) })
}

fn read_header(path: PathBuf) -> Fallible<(PathBuf, Content)> {
    match Content::read(&mut BufReader::new(File::open(&path)?)) {
        Ok(content) => Ok((path, content)),
        Err(error) if error.to_string().contains("unknown dtype") => {
            Err("its quantization is not supported; Q4_K_M, Q5_K_M, Q6_K and Q8_0 are".into())
        }
        Err(error) => Err(format!("{} is not a whole GGUF file: {error}", path.display()).into()),
    }
}

struct Parts(Vec<(PathBuf, Content)>);

impl Tensors for Parts {
    fn read(&self, name: &str) -> Fallible<Option<QTensor>> {
        let Some((path, content)) = self.0.iter().find(|(_, content)| content.tensor_infos.contains_key(name)) else {
            return Ok(None);
        };
        Ok(Some(content.tensor(&mut File::open(path)?, name, &Device::Cpu)?))
    }

    fn parameters(&self) -> usize {
        self.0.iter().flat_map(|(_, content)| content.tensor_infos.values()).map(|info| info.shape.elem_count()).sum()
    }
}

struct Metadata<'a>(&'a Content);

impl Metadata<'_> {
    fn get(&self, key: &str) -> Fallible<&Value> {
        self.0.metadata.get(key).ok_or_else(|| format!("its metadata lacks `{key}`").into())
    }

    fn text(&self, key: &str) -> Fallible<&str> {
        Ok(self.get(key)?.to_string()?)
    }

    fn texts(&self, key: &str) -> Fallible<Vec<&String>> {
        Ok(self.get(key)?.to_vec()?.iter().map(Value::to_string).collect::<Result<_, _>>()?)
    }

    fn count(&self, key: &str) -> Fallible<usize> {
        Ok(self.get(key)?.to_u64()?.try_into()?)
    }

    fn dimensions(&self) -> Fallible<Dimensions> {
        let architecture = self.text("general.architecture")?;
        check_architecture(architecture)?;
        let count = |key| self.count(&format!("{architecture}.{key}"));
        let number = |key| -> Fallible<f32> { Ok(self.get(&format!("{architecture}.{key}"))?.to_f32()?) };
        if count("expert_count").is_ok_and(|experts| experts > 1) {
            return Err("it is a mixture of experts, which moot does not run".into());
        }
        let heads = count("attention.head_count")?;
        let head_size = count("attention.key_length").unwrap_or(count("embedding_length")? / heads.max(1));
        let stretch = match self.text(&format!("{architecture}.rope.scaling.type")).unwrap_or("none") {
            "none" => 1.0,
            "linear" => number("rope.scaling.factor")?,
            other => return Err(format!("its RoPE scaling, `{other}`, is not supported").into()),
        };
        let frequencies = rope_frequencies(number("rope.freq_base").unwrap_or(10_000.0), head_size)?;
        Ok(Dimensions {
            layers: count("block_count")?,
            heads,
            kv_heads: count("attention.head_count_kv").unwrap_or(heads),
            head_size,
            norm_epsilon: number("attention.layer_norm_rms_epsilon")?,
            context: count("context_length")?,
            rope_frequencies: frequencies.iter().map(|frequency| frequency / stretch).collect(),
            rope_interleaved: architecture == "llama",
        })
    }

    fn tokenizer(&self) -> Fallible<TokenizerSpec> {
        const CONTROL: i32 = 3;
        const USER_DEFINED: i32 = 4;
        let kind = self.text("tokenizer.ggml.model")?;
        if kind != "gpt2" {
            return Err(format!("its tokenizer, `{kind}`, is supported only in the model's safetensors form").into());
        }
        let tokens = self.texts("tokenizer.ggml.tokens")?;
        let types = self.get("tokenizer.ggml.token_type")?.to_vec()?;
        let mut vocabulary = Map::new();
        let mut added = Vec::new();
        for (id, (&token, kind)) in tokens.iter().zip(types).enumerate() {
            match kind.to_i32()? {
                CONTROL | USER_DEFINED => added.push(json!({"id": id, "content": token, "special": true})),
                _ => drop(vocabulary.insert(token.clone(), id.into())),
            }
        }
        let family = self.text("tokenizer.ggml.pre").unwrap_or("default");
        let mut json = json!({
            "added_tokens": added,
            "pre_tokenizer": pre_tokenizer(family)?,
            "decoder": byte_level(false),
            "model": {
                "type": "BPE",
                "merges": self.texts("tokenizer.ggml.merges")?,
                "ignore_merges": family.starts_with("llama"),
            },
        });
        json["model"]["vocab"] = vocabulary.into();
        let token = |key| self.count(key).ok().and_then(|id| tokens.get(id)).map(ToString::to_string);
        Ok(TokenizerSpec {
            json,
            chat_template: self.text("tokenizer.chat_template").map_err(|_| NO_CHAT_TEMPLATE)?.into(),
            bos: token("tokenizer.ggml.bos_token_id").unwrap_or_default(),
            eos: token("tokenizer.ggml.eos_token_id").unwrap_or_default(),
        })
    }
}

/// Builds the pre-tokenizer from its name, which is all that GGUF stores. candle's own reader wrongly treats
/// `llama-bpe` and `smollm` as GPT-2.
fn pre_tokenizer(family: &str) -> Fallible<Json> {
    let words = |digits: &str| {
        let contractions = "(?i:'s|'t|'re|'ve|'m|'ll|'d)";
        let rest = r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
        let pattern = [contractions, r"[^\r\n\p{L}\p{N}]?\p{L}+", digits, rest].join("|");
        json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
    };
    let steps = match family {
        "default" | "gpt-2" => vec![byte_level(true)],
        "smollm" => vec![json!({"type": "Digits", "individual_digits": true}), byte_level(true)],
        "qwen2" | "deepseek-r1-qwen" => vec![words(r"\p{N}"), byte_level(false)],
        "llama3" | "llama-v3" | "llama-bpe" => vec![words(r"\p{N}{1,3}"), byte_level(false)],
        _ => return Err(format!("its tokenizer, `{family}`, is supported only in the model's safetensors form").into()),
    };
    Ok(json!({"type": "Sequence", "pretokenizers": steps}))
}

fn byte_level(split_like_gpt2: bool) -> Json {
    json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": split_like_gpt2})
}
