//! A model with random weights and one token for each byte. It writes nonsense, but always the same nonsense.

use std::collections::{BTreeMap, HashMap};
use std::io::Cursor;

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor, safetensors};
use serde_json::{Map, json};

const WIDTH: usize = 32;
const LAYERS: usize = 2;
const HEADS: usize = 2;
const HEAD_SIZE: usize = 16;
pub const CONTROLS: [&str; 2] = ["<turn>", "</turn>"];
const TEMPLATE: &str = "{% for m in messages %}<turn>{{ m.role }}\n{{ m.content.strip() }}</turn>{% endfor %}\
                        {% if add_generation_prompt %}<turn>assistant\n{% endif %}";

/// Files by name.
pub type Folder = BTreeMap<String, Vec<u8>>;

#[derive(Clone, Copy)]
pub struct Tiny {
    pub architecture: &'static str,
    pub context: u32,
}

pub const TINY: Tiny = Tiny { architecture: "llama", context: 8192 };

struct Weight {
    gguf_name: String,
    name: String,
    tensor: Tensor,
}

impl Tiny {
    pub fn gguf(self) -> Vec<u8> {
        let text = |text: &str| Value::String(text.into());
        let own = |key: &str, value| (format!("{}.{key}", self.architecture), value);
        let tokenizer = |key: &str, value| (format!("tokenizer.{key}"), value);
        let types = (0..tokens().len()).map(|id| Value::I32(if id < 256 { 1 } else { 3 }));
        let metadata = [
            ("general.architecture".into(), text(self.architecture)),
            own("block_count", Value::U32(LAYERS as u32)),
            own("context_length", Value::U32(self.context)),
            own("embedding_length", Value::U32(WIDTH as u32)),
            own("attention.head_count", Value::U32(HEADS as u32)),
            own("attention.head_count_kv", Value::U32(1)),
            own("attention.layer_norm_rms_epsilon", Value::F32(1e-6)),
            tokenizer("ggml.model", text("gpt2")),
            tokenizer("ggml.tokens", Value::Array(tokens().into_iter().map(Value::String).collect())),
            tokenizer("ggml.token_type", Value::Array(types.collect())),
            tokenizer("ggml.merges", Value::Array(Vec::new())),
            tokenizer("ggml.eos_token_id", Value::U32(257)),
            tokenizer("chat_template", text(TEMPLATE)),
        ];
        let quantize = |Weight { gguf_name, mut tensor, .. }| {
            if self.architecture == "llama" && (gguf_name.contains("attn_q.") || gguf_name.contains("attn_k.")) {
                // GGUF's Llama has the two channels of each rotation side by side.
                let halves = tensor.reshape(((), 2, HEAD_SIZE / 2, WIDTH)).unwrap();
                tensor = halves.transpose(1, 2).unwrap().reshape(((), WIDTH)).unwrap();
            }
            let dtype = if tensor.rank() == 2 { GgmlDType::Q8_0 } else { GgmlDType::F32 };
            (gguf_name, QTensor::quantize(&tensor, dtype).unwrap())
        };
        let tensors: Vec<_> = self.weights().into_iter().map(quantize).collect();
        let mut file = Cursor::new(Vec::new());
        gguf_file::write(&mut file, &borrowed(&metadata), &borrowed(&tensors)).unwrap();
        file.into_inner()
    }

    /// In two shards.
    pub fn safetensors(self) -> Folder {
        let config = json!({
            "model_type": self.architecture, "num_hidden_layers": LAYERS, "hidden_size": WIDTH,
            "num_attention_heads": HEADS, "num_key_value_heads": 1, "max_position_embeddings": self.context,
        });
        let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
        let vocab: Map<_, _> = tokens().into_iter().zip(0..).map(|(token, id)| (token, json!(id))).collect();
        let added = CONTROLS.iter().zip(256..).map(|(token, id)| json!({"id": id, "content": token, "special": true}));
        let tokenizer = json!({
            "added_tokens": added.collect::<Vec<_>>(), "pre_tokenizer": bytes, "decoder": bytes,
            "model": {"type": "BPE", "vocab": vocab, "merges": []},
        });
        let mut folder = Folder::from([
            ("config.json".into(), config.to_string().into()),
            ("tokenizer.json".into(), tokenizer.to_string().into()),
            ("tokenizer_config.json".into(), json!({"eos_token": CONTROLS[1]}).to_string().into()),
            ("chat_template.jinja".into(), TEMPLATE.into()),
        ]);
        let weights = self.weights();
        for (shard, number) in weights.chunks(weights.len().div_ceil(2)).zip(1..) {
            let tensors: HashMap<_, _> = shard.iter().map(|weight| (&weight.name, weight.tensor.clone())).collect();
            let file = tempfile::NamedTempFile::new().unwrap();
            safetensors::save(&tensors, file.path()).unwrap();
            folder.insert(format!("model-0000{number}-of-00002.safetensors"), std::fs::read(file.path()).unwrap());
        }
        folder
    }

    fn weights(self) -> Vec<Weight> {
        let mut random = fastrand::Rng::with_seed(7);
        let mut weights = Vec::new();
        let mut add = |gguf_name: String, name: String, shape: &[usize]| {
            let values = (0..shape.iter().product()).map(|_| random.f32() * 2.0 - 1.0);
            let mut values: Vec<f32> = values.collect();
            if name == "lm_head.weight" {
                // Control tokens score zero, and some byte always scores more: it never ends a turn by itself.
                values[256 * WIDTH..].fill(0.0);
            }
            weights.push(Weight { gguf_name, name, tensor: Tensor::from_vec(values, shape, &Device::Cpu).unwrap() });
        };
        let table = [tokens().len(), WIDTH];
        add("token_embd.weight".into(), "model.embed_tokens.weight".into(), &table);
        add("output.weight".into(), "lm_head.weight".into(), &table);
        add("output_norm.weight".into(), "model.norm.weight".into(), &[WIDTH]);
        let mut layer: Vec<(&str, &str, &[usize])> = vec![
            ("attn_norm.weight", "input_layernorm.weight", &[WIDTH]),
            ("attn_q.weight", "self_attn.q_proj.weight", &[WIDTH, WIDTH]),
            ("attn_k.weight", "self_attn.k_proj.weight", &[HEAD_SIZE, WIDTH]),
            ("attn_v.weight", "self_attn.v_proj.weight", &[HEAD_SIZE, WIDTH]),
            ("attn_output.weight", "self_attn.o_proj.weight", &[WIDTH, WIDTH]),
            ("ffn_norm.weight", "post_attention_layernorm.weight", &[WIDTH]),
            ("ffn_gate.weight", "mlp.gate_proj.weight", &[WIDTH, WIDTH]),
            ("ffn_up.weight", "mlp.up_proj.weight", &[WIDTH, WIDTH]),
            ("ffn_down.weight", "mlp.down_proj.weight", &[WIDTH, WIDTH]),
        ];
        match self.architecture {
            "qwen2" => layer.push(("attn_v.bias", "self_attn.v_proj.bias", &[HEAD_SIZE])),
            "qwen3" => layer.push(("attn_q_norm.weight", "self_attn.q_norm.weight", &[HEAD_SIZE])),
            _ => {}
        }
        for (gguf_name, name, shape) in layer {
            for index in 0..LAYERS {
                add(format!("blk.{index}.{gguf_name}"), format!("model.layers.{index}.{name}"), shape);
            }
        }
        weights
    }
}

/// Each byte as byte-level BPE spells it, then the control tokens.
fn tokens() -> Vec<String> {
    let mut stand_ins = '\u{100}'..;
    let bytes = (0..=255).map(|byte| match char::from(byte) {
        visible @ ('!'..='~' | '¡'..='¬' | '®'..='ÿ') => visible,
        _ => stand_ins.next().unwrap(),
    });
    bytes.map(String::from).chain(CONTROLS.map(String::from)).collect()
}

fn borrowed<T>(entries: &[(String, T)]) -> Vec<(&str, &T)> {
    entries.iter().map(|(name, value)| (name.as_str(), value)).collect()
}
