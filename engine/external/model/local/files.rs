//! Selects the files of one model from a folder or a hub repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::util::suggest;

/// The quantizations to prefer when none is named, with the best balance of size and quality first.
const PREFERRED_QUANTIZATIONS: [&str; 3] = ["Q4_K_M", "Q8_0", "Q4_0"];
const REQUIRED: [&str; 3] = ["config.json", "tokenizer.json", "tokenizer_config.json"];
const OPTIONAL: &str = "chat_template.jinja";

static SHARD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"-[0-9]+-of-([0-9]+)(\.[a-z]+)$").expect("the pattern is valid"));

#[derive(Clone, Debug)]
pub struct Files {
    pub folder: PathBuf,
    names: Vec<String>,
}

impl Files {
    /// `wanted` is the name or the quantization of a GGUF file. The error says what the folder lacks.
    pub fn in_folder(folder: &Path, wanted: Option<&str>) -> Result<Self, String> {
        // Large quantizations often have a subfolder each.
        let names: Vec<String> = (entries(folder).into_iter())
            .flat_map(|name| match folder.join(&name) {
                inner if inner.is_dir() => entries(&inner).iter().map(|file| format!("{name}/{file}")).collect(),
                _ => vec![name],
            })
            .collect();
        Ok(Self { folder: folder.into(), names: select(&names, wanted)? })
    }

    pub fn at(path: &Path) -> Result<Self, String> {
        match (path.parent(), path.file_name().and_then(|name| name.to_str())) {
            _ if path.is_dir() => Self::in_folder(path, None),
            (Some(folder), Some(name)) if is_gguf(name) => Self::in_folder(folder, Some(name)),
            _ => Err("it is neither a .gguf file nor a folder".into()),
        }
    }

    pub fn is_gguf(&self) -> bool {
        self.names.iter().any(|name| is_gguf(name))
    }

    pub fn weights(&self) -> impl Iterator<Item = PathBuf> {
        self.names.iter().filter(|name| is_weights(name)).map(|name| self.folder.join(name))
    }
}

fn entries(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().filter(|entry| entry.path().exists());
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

fn is_gguf(name: &str) -> bool {
    name.ends_with(".gguf")
}

fn is_weights(name: &str) -> bool {
    is_gguf(name) || name.ends_with(".safetensors")
}

/// Selects the files of one model. The weights come last, so that a download is complete once they are present.
pub fn select(names: &[String], wanted: Option<&str>) -> Result<Vec<String>, String> {
    let mut models: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for name in names.iter().filter(|name| is_weights(name) && !name.contains("mmproj")) {
        models.entry(unsharded(name)).or_default().push(name.clone());
    }
    let has = |name: &str| names.iter().any(|present| present == name);
    if let (Some(shards), None) = (models.get("model.safetensors"), wanted) {
        if let Some(missing) = REQUIRED.iter().find(|name| !has(name)) {
            return Err(format!("it lacks {missing}"));
        }
        let small = REQUIRED.into_iter().chain(has(OPTIONAL).then_some(OPTIONAL)).map(String::from);
        return Ok(small.chain(whole(shards)?).collect());
    }
    models.retain(|name, _| is_gguf(name));
    let named = |wanted: &str| {
        let endings = ['-', '.', '_'].map(|joint| format!("{joint}{}.gguf", wanted.to_lowercase()));
        let quantized = |name: &String| endings.iter().any(|ending| name.to_lowercase().ends_with(ending));
        models.get(&unsharded(wanted)).or_else(|| Some(models.iter().find(|(name, _)| quantized(name))?.1))
    };
    let only = || models.values().next().filter(|_| models.len() == 1);
    let choices = || suggest::listing(models.keys().map(String::as_str));
    match (wanted.map_or_else(|| PREFERRED_QUANTIZATIONS.into_iter().find_map(named).or_else(only), named), wanted) {
        (Some(shards), _) => whole(shards),
        (None, Some(_)) if models.is_empty() => Err("it has no GGUF file".into()),
        (None, None) if models.is_empty() => Err("it has neither a GGUF file nor model.safetensors".into()),
        (None, Some(wanted)) => Err(format!("it has no `{wanted}`, only {}", choices())),
        (None, None) => Err(format!("it has several models, so name one: {}", choices())),
    }
}

fn unsharded(name: &str) -> String {
    SHARD.replace(name, "$2").into_owned()
}

/// The unsharded file if there is one, or else all shards in order.
fn whole(shards: &[String]) -> Result<Vec<String>, String> {
    let mut shards = shards.to_vec();
    shards.sort();
    if let Some(unsharded) = shards.iter().find(|shard| !SHARD.is_match(shard)) {
        return Ok(vec![unsharded.clone()]);
    }
    let expected = shards.first().and_then(|first| SHARD.captures(first)?[1].parse().ok()).unwrap_or(0);
    match shards.len() {
        found if found == expected => Ok(shards),
        found => Err(format!("it has {found} of the {expected} parts of its weights")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(names: &str, wanted: Option<&str>) -> Result<String, String> {
        select(&names.split(' ').map(String::from).collect::<Vec<_>>(), wanted).map(|names| names.join(" "))
    }

    #[test]
    fn a_gguf_file_is_chosen_by_name_or_quantization() {
        let names = "m-q4_k_m-00001-of-00002.gguf m-q4_k_m-00002-of-00002.gguf m-q4_k_m.gguf m-bf16.gguf m.F16.gguf \
                     Q8/m-Q8_0-00002-of-00002.gguf Q8/m-Q8_0-00001-of-00002.gguf README.md";
        assert_eq!(selected(names, None).unwrap(), "m-q4_k_m.gguf");
        assert_eq!(selected(names, Some("f16")).unwrap(), "m.F16.gguf");
        assert_eq!(selected(names, Some("m-bf16.gguf")).unwrap(), "m-bf16.gguf");
        assert_eq!(
            selected(names, Some("q8_0")).unwrap(),
            "Q8/m-Q8_0-00001-of-00002.gguf Q8/m-Q8_0-00002-of-00002.gguf"
        );
        assert!(selected(names, Some("Q2_K")).unwrap_err().contains("m-bf16.gguf"));
        assert!(selected("a.gguf b.gguf", None).unwrap_err().contains("name one"));
    }

    #[test]
    fn a_model_with_a_part_missing_is_no_model() {
        let half = "config.json tokenizer.json tokenizer_config.json model-00001-of-00002.safetensors";
        assert_eq!(selected(half, None).unwrap_err(), "it has 1 of the 2 parts of its weights");
        assert_eq!(selected("config.json model.safetensors", None).unwrap_err(), "it lacks tokenizer.json");
    }
}
