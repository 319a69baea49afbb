//! The static types of workflow values.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;

use super::Roster;
use crate::review::Scale;

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// What the checker cannot know. It fits everywhere, and allows everything.
    Any,
    /// The items of `[]`: it fits everywhere, and vanishes in a join.
    Never,
    None,
    Bool,
    Int,
    Number,
    String,
    /// One of these texts or numbers, in order: a `one-of`, a vote's options, a gate's cases.
    Enum(Arc<[Value]>),
    /// The name of one of the scale's grades.
    Grade(Arc<Scale>),
    /// One of the roster's personas or lanes.
    Member(Arc<Roster>),
    Change,
    /// The part of a change around a finding.
    Excerpt,
    List(Arc<Type>),
    /// A list that also has fields, as `lanes.security` and `gaps.NAME`.
    Indexed(Arc<Type>, Arc<Record>),
    /// Any text as key.
    Map(Arc<Type>),
    Record(Arc<Record>),
    Optional(Arc<Type>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    /// The shape's name, for messages and schemas.
    pub name: Option<String>,
    pub kind: RecordKind,
    pub fields: IndexMap<String, Field>,
}

/// Which built-in shape a record extends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RecordKind {
    #[default]
    Plain,
    Citation,
    Finding,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub ty: Type,
    pub about: Option<String>,
    /// The most words that a text, or each text of a list, may have.
    pub words: Option<usize>,
    /// The most items of a list or characters of a text, or the largest number.
    pub max: Option<usize>,
    /// Added by the engine, and never asked of a model.
    pub computed: bool,
}

impl From<Type> for Field {
    fn from(ty: Type) -> Self {
        Self { ty, about: None, words: None, max: None, computed: false }
    }
}

impl<K: Into<String>> FromIterator<(K, Type)> for Record {
    fn from_iter<I: IntoIterator<Item = (K, Type)>>(fields: I) -> Self {
        Self { fields: fields.into_iter().map(|(name, ty)| (name.into(), ty.into())).collect(), ..Self::default() }
    }
}

impl Type {
    pub fn list(item: Self) -> Self {
        Self::List(Arc::new(item))
    }

    pub fn record<K: Into<String>>(fields: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Record(Arc::new(fields.into_iter().collect()))
    }

    pub fn one_of(choices: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::Enum(choices.into_iter().map(Into::into).collect())
    }

    /// `T?`
    pub fn optional(self) -> Self {
        match self {
            Self::Any | Self::None | Self::Optional(_) => self,
            Self::Never => Self::None,
            _ => Self::Optional(Arc::new(self)),
        }
    }

    /// `T` for `T?`, and any other type as it is.
    pub fn required(&self) -> &Self {
        match self {
            Self::Optional(inner) => inner,
            _ => self,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}
