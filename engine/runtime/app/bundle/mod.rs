//! Bundles: a run, or one shard of a run or of an evaluation, as a JSON file for another machine.

mod run;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Error, Shard};
use crate::review::encoding;
pub use run::Exported;

/// Format 1 is released (docs/machines.md). Any change needs a new number, and earlier formats must stay readable.
const FORMAT: u64 = 1;
const MAX_NAMED: usize = 10;

#[derive(Serialize, Deserialize)]
pub struct Bundle {
    moot_bundle: u64,
    pub shard: Option<Shard>,
    pub content: Content,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Run(Box<Exported>),
    /// A shard of an evaluation, which only `moot eval` interprets.
    Eval(Json),
}

impl Bundle {
    pub fn new(shard: Option<Shard>, content: Content) -> Self {
        Self { moot_bundle: FORMAT, shard, content }
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            moot_bundle: u64,
        }
        let file = path.display();
        let bytes =
            std::fs::read(path).map_err(|error| Error::usage(format!("cannot read `{file}`: {error}"), None))?;
        let text = encoding::decode(&bytes);
        let unreadable = |error: serde_json::Error| {
            let hint =
                "it is what `moot export` or `--shard` prints; check that its job ended, and that it was copied whole";
            Error::usage(format!("`{file}` is no bundle: {error}"), hint.to_owned())
        };
        match serde_json::from_str::<Header>(&text).map_err(unreadable)?.moot_bundle {
            FORMAT => serde_json::from_str(&text).map_err(unreadable),
            format => Err(Error::usage(
                format!("`{file}` has format {format}, and this moot reads up to {FORMAT}"),
                "use the moot that wrote it, or a later one".to_owned(),
            )),
        }
    }

    /// Reads a complete set of shards. Returns their contents in order, each with its file.
    pub fn read_shards(paths: &[PathBuf]) -> Result<Vec<(&Path, Content)>, Error> {
        let mut shards = BTreeMap::new();
        let mut whole = None;
        for path in paths {
            let Self { shard, content, .. } = Self::read(path)?;
            let file = path.display();
            let hint = format!("`moot resume {file}` goes on with it");
            let shard = shard.ok_or_else(|| Error::usage(format!("`{file}` is a whole run, and no shard"), hint))?;
            let (count, first) = *whole.get_or_insert((shard.count, path));
            if count != shard.count {
                let message = format!("`{file}` is shard {shard}, but `{}` is one of {count}", first.display());
                return Err(Error::usage(message, "give every job the same N".to_owned()));
            }
            if let Some((other, _)) = shards.insert(shard.index, (path.as_path(), content)) {
                let message = format!("`{}` and `{file}` are both shard {shard}", other.display());
                return Err(Error::usage(message, "leave one out".to_owned()));
            }
        }
        let count = whole.map_or(0, |(count, _)| count);
        let missing = (1..=count).filter(|index| !shards.contains_key(index));
        let missing: Vec<String> = missing.map(|index| Shard { index, count }.to_string()).collect();
        let message = match missing.as_slice() {
            [] => return Ok(shards.into_values().collect()),
            [one] => format!("shard {one} is missing"),
            all if all.len() <= MAX_NAMED => format!("shards {} are missing", all.join(", ")),
            all => format!("shards {} and {} more are missing", all[..MAX_NAMED].join(", "), all.len() - MAX_NAMED),
        };
        Err(Error::usage(message, "run its job again, and give `moot merge` every shard's file".to_owned()))
    }
}
