//! The path that names a step in a run, such as `verify/jury[2]/mechanism`.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Clones share their data. The default is the root, which has no segments.
///
/// Paths sort by their text. Task ids and the work of each shard depend on that order.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepPath(Arc<Parts>);

#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Parts {
    /// The printed form, kept because it is a key of the journal.
    text: String,
    segments: Vec<Segment>,
}

/// One step of a path, such as `jury[2]`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Segment {
    pub name: Arc<str>,
    pub index: Option<Index>,
}

/// Which item or round of a loop or a vote is meant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Index {
    /// Items count from 0, and rounds from 1.
    Number(usize),
    /// `[*]`, in a plan or in a test's pattern.
    Any,
}

impl StepPath {
    /// The path of a step inside this one.
    pub fn child(&self, name: &str) -> Self {
        // This runs for every step, so it extends the text and does not print each segment again.
        let text = if self.is_root() { name.into() } else { [self.as_str(), "/", name].concat() };
        let segments = [self.segments(), &[Segment { name: name.into(), index: None }]].concat();
        Self(Arc::new(Parts { text, segments }))
    }

    /// The path of one item or round of this step.
    pub fn with_index(&self, index: Index) -> Self {
        self.prefix(self.segments().len(), Some(index))
    }

    /// The path of the block that this step is in. The root is its own parent.
    pub fn parent(&self) -> Self {
        self.segments().split_last().into_iter().flat_map(|(_, outer)| outer).cloned().collect()
    }

    /// The loops and votes that this path is inside, innermost first: `a[0]/b` and `a` for `a[0]/b[1]/c`.
    pub fn enclosing_loops(&self) -> impl Iterator<Item = Self> {
        let indexed = self.segments().iter().enumerate().rev().filter(|(_, segment)| segment.index.is_some());
        indexed.map(|(position, _)| self.prefix(position + 1, None))
    }

    /// `jury/first` for `jury[2]/first`.
    pub fn without_indexes(&self) -> Self {
        self.segments().iter().map(|segment| Segment { index: None, ..segment.clone() }).collect()
    }

    /// The step's own name, without its index. It is empty for the root.
    pub fn name(&self) -> &str {
        self.segments().last().map_or("", |segment| &segment.name)
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0.segments
    }

    pub fn is_root(&self) -> bool {
        self.segments().is_empty()
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The first `length` segments, with `index` as the index of the last.
    fn prefix(&self, length: usize, index: Option<Index>) -> Self {
        let Some((last, outer)) = self.segments()[..length].split_last() else { return Self::default() };
        outer.iter().cloned().chain([Segment { index, ..last.clone() }]).collect()
    }
}

impl FromIterator<Segment> for StepPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        let segments = Vec::from_iter(segments);
        let mut text = String::new();
        for (position, Segment { name, index }) in segments.iter().enumerate() {
            text += if position == 0 { "" } else { "/" };
            text += name;
            match index {
                Some(Index::Number(number)) => text += &format!("[{number}]"),
                Some(Index::Any) => text += "[*]",
                None => {}
            }
        }
        Self(Arc::new(Parts { text, segments }))
    }
}

/// The only parser of paths. It accepts any text and prints it back unchanged: brackets that hold no index stay part of
/// the name.
impl From<&str> for StepPath {
    fn from(text: &str) -> Self {
        let segments = if text.is_empty() { Vec::new() } else { text.split('/').map(parse_segment).collect() };
        Self(Arc::new(Parts { text: text.into(), segments }))
    }
}

fn parse_segment(text: &str) -> Segment {
    let indexed = text.strip_suffix(']').and_then(|open| open.split_once('[')).and_then(|(name, index)| {
        let index = if index == "*" { Index::Any } else { Index::Number(index.parse().ok()?) };
        Some(Segment { name: name.into(), index: Some(index) })
    });
    indexed.unwrap_or_else(|| Segment { name: text.into(), index: None })
}

impl fmt::Display for StepPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for StepPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl Serialize for StepPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for StepPath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(|text| text.as_str().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_built_path_equals_its_parsed_text() {
        let jury = StepPath::default().child("work").with_index(Index::Any).child("jury");
        let voter = jury.with_index(Index::Number(10)).child("first");
        assert_eq!(voter, "work[*]/jury[10]/first".into());
        assert_eq!(voter.name(), "first");
        assert_eq!(voter.parent().as_str(), "work[*]/jury[10]");
        assert_eq!(voter.without_indexes().as_str(), "work/jury/first");
        assert_eq!(Vec::from_iter(voter.enclosing_loops()), [jury, "work".into()]);
        assert_eq!(StepPath::from("work").parent(), "".into());
    }

    #[test]
    fn any_text_survives_json_and_paths_sort_as_text() {
        let texts = ["", "/", "a-b", "a/b", "a[01]", "a[10]", "a[2]", "a[x]/["];
        let paths = texts.map(StepPath::from);
        assert!(paths.is_sorted());
        let json = serde_json::to_value(&paths).unwrap();
        assert_eq!(json, serde_json::json!(texts));
        assert_eq!(serde_json::from_value::<Vec<StepPath>>(json).unwrap(), paths);
    }
}
