//! What one job made of its share of an evaluation.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{Method, Results, Review, Suite};
use crate::runtime::app::Error;
use crate::util::digest::Digest;

#[derive(Serialize, Deserialize)]
pub struct Share {
    /// That of the whole.
    method: Method,
    /// A hash of all the suite's cases.
    cases: String,
    reviews: Vec<Review>,
}

impl Share {
    pub fn new(method: Method, suite: &Suite, reviews: Vec<Review>) -> Self {
        Self { method, cases: Digest::of(suite.cases.iter().map(|case| suite.digest(case))), reviews }
    }

    /// Each comes with its file.
    pub fn join(shares: Vec<(&Path, Json)>) -> Result<Results, Error> {
        let mut whole: Option<Self> = None;
        for (path, share) in shares {
            let file = path.display();
            let share =
                Self::deserialize(share).map_err(|it| Error::usage(format!("`{file}` is damaged: {it}"), None))?;
            match &mut whole {
                None => whole = Some(share),
                Some(whole) if (&whole.method, &whole.cases) == (&share.method, &share.cases) => {
                    whole.reviews.extend(share.reviews);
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
