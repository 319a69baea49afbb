//! The results of one shard of an evaluation, and how shards are joined.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::record::Review;
use super::score::{Method, Results};
use super::suite::Suite;
use crate::runtime::app::Error;
use crate::util::digest::Digest;

#[derive(Serialize, Deserialize)]
pub struct ShardResults {
    /// The settings of the whole evaluation.
    method: Method,
    /// A hash of all the suite's cases.
    cases: String,
    reviews: Vec<Review>,
}

impl ShardResults {
    pub fn new(method: Method, suite: &Suite, reviews: Vec<Review>) -> Self {
        Self { method, cases: Digest::of(suite.cases.iter().map(|case| suite.digest(case))), reviews }
    }

    /// Each shard comes with the path of its file, for messages.
    pub fn join(shards: Vec<(&Path, Json)>) -> Result<Results, Error> {
        let mut whole: Option<Self> = None;
        for (path, shard) in shards {
            let file = path.display();
            let shard =
                Self::deserialize(shard).map_err(|it| Error::usage(format!("`{file}` is damaged: {it}"), None))?;
            match &mut whole {
                None => whole = Some(shard),
                Some(whole) if (&whole.method, &whole.cases) == (&shard.method, &shard.cases) => {
                    whole.reviews.extend(shard.reviews);
                }
                Some(_) => {
                    let hint = "run every shard with the same suite, workflows and options".to_owned();
                    return Err(Error::usage(format!("`{file}` is of another evaluation than shard 1"), hint));
                }
            }
        }
        let whole = whole.ok_or_else(|| Error::usage("there is no shard", None))?;
        Ok(Results::new(whole.method, whole.reviews))
    }
}
