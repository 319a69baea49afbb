//! The journal of a run, from which another process can replay it.

use serde::{Deserialize, Serialize};

use super::{Failure, Outcome, Question};
use crate::language::expr::Value;
use crate::util::step_path::StepPath;

/// A replay reaches the same keys, because everything that is not journaled is deterministic.
pub trait Journal: Send + Sync {
    fn recall(&self, key: &Key) -> Result<Option<Entry>, Failure>;

    /// Records an entry, replacing any earlier entry with this key. A `Begun` entry is committed before this returns.
    fn record(&self, key: &Key, entry: Entry) -> Result<(), Failure>;

    /// Saves the question that is about to be asked, so that another process can answer exactly that question.
    fn record_question(&self, _question: &Question) -> Result<(), Failure> {
        Ok(())
    }

    /// The text as a replay would see it, which may be with its secrets hidden.
    fn as_recalled(&self, text: &str) -> String {
        text.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub step: StepPath,
    /// A hash of the step's inputs; for a `confirm`, of what was shown.
    pub inputs: String,
}

/// The store keeps an entry with JSON as its `V`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry<V = Value> {
    /// An effect is about to happen.
    Begun,
    Done(Outcome<V>),
    /// A failure that was caught. A failure that ended the run is not recorded, so that resuming tries again.
    Failed(Failure),
}

impl<V> Entry<V> {
    /// The same entry, with its value converted.
    pub fn try_map<W, E>(self, convert: impl FnOnce(V) -> Result<W, E>) -> Result<Entry<W>, E> {
        Ok(match self {
            Self::Begun => Entry::Begun,
            Self::Done(Outcome { value, gaps, ungrounded }) => {
                Entry::Done(Outcome { value: convert(value)?, gaps, ungrounded })
            }
            Self::Failed(failure) => Entry::Failed(failure),
        })
    }
}

/// For a run that is never resumed.
pub struct NoJournal;

impl Journal for NoJournal {
    fn recall(&self, _: &Key) -> Result<Option<Entry>, Failure> {
        Ok(None)
    }

    fn record(&self, _: &Key, _: Entry) -> Result<(), Failure> {
        Ok(())
    }
}
