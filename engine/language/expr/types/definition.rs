//! [`Type`], with its constructors and the way it is written in messages.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::ValueKind;

use crate::language::expr::{Roster, value};
use crate::review::Scale;
use crate::util::suggest;

/// How many of a record's fields a message lists.
const MAX_SHOWN_FIELDS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Type {
    /// A type that the checker cannot know. It fits everywhere, and allows every operation.
    #[default]
    Any,
    /// The type of the items of `[]`. It fits everywhere, and joining it with another type gives that type.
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
    /// A list that also has fields, as in `lanes.security` and `gaps.NAME`.
    Indexed(Arc<Type>, Arc<Record>),
    /// A record whose keys can be any text.
    Map(Arc<Type>),
    Record(Arc<Record>),
    Optional(Arc<Type>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub ty: Type,
    pub about: Option<String>,
    /// The maximum number of words in a text, or in each text of a list.
    pub words: Option<usize>,
    /// The maximum number of items in a list or of characters in a text, or the largest allowed number.
    pub max: Option<usize>,
    /// Whether the field may name any lane of the workflow, rather than only a lane of the agent that answers.
    pub any_lane: bool,
    /// Whether the engine fills the field in, so that a model is never asked for it.
    pub computed: bool,
}

impl From<Type> for Field {
    fn from(ty: Type) -> Self {
        Self { ty, about: None, words: None, max: None, any_lane: false, computed: false }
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

    /// `T` for `T?`, `[T]` and `[T?]?`.
    pub fn innermost(&self) -> &Self {
        match self {
            Self::Optional(inner) | Self::List(inner) | Self::Indexed(inner, _) => inner.innermost(),
            _ => self,
        }
    }

    /// The type of a value that is known not to be `none`.
    pub fn present(&self) -> Self {
        if *self == Self::None { Self::Never } else { self.required().clone() }
    }

    pub fn can_be_none(&self) -> bool {
        matches!(self, Self::None | Self::Optional(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Any | Self::Never)
    }

    /// The type of a list that is made from this one, and so has lost any fields.
    pub fn without_fields(&self) -> Self {
        if let Self::Indexed(item, _) = self { Self::List(item.clone()) } else { self.clone() }
    }

    /// The type of a constant.
    pub fn of(constant: &Value) -> Self {
        match constant.kind() {
            ValueKind::None | ValueKind::Undefined => Self::None,
            ValueKind::Bool => Self::Bool,
            ValueKind::Number if constant.is_integer() => Self::Int,
            ValueKind::Number => Self::Number,
            ValueKind::String => Self::String,
            ValueKind::Seq | ValueKind::Iterable => {
                Self::list(Self::join_all(value::iter(constant).map(|item| Self::of(&item))))
            }
            ValueKind::Map => Self::record(value::pairs(constant).map(|(name, v)| (name.to_string(), Self::of(&v)))),
            _ => Self::Any,
        }
    }

    /// The type of the items, if this is a list. `[T]?` does not count as a list: see [`Self::required`].
    pub fn item(&self) -> Option<Self> {
        match self {
            Self::List(item) | Self::Indexed(item, _) => Some((**item).clone()),
            Self::Any | Self::Never => Some(self.clone()),
            _ => None,
        }
    }

    /// Every possible value, if this type is a closed set. Personas and lanes are given by name.
    pub fn choices(&self) -> Option<Vec<Value>> {
        match self {
            Self::Enum(choices) => Some(choices.to_vec()),
            Self::Grade(scale) => Some(scale.grades.iter().map(|grade| grade.name.as_str().into()).collect()),
            Self::Member(roster) => Some(roster.members.keys().map(|name| name.as_str().into()).collect()),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Never => f.write_str("nothing"),
            Self::None => f.write_str("none"),
            Self::Bool => f.write_str("bool"),
            Self::Int => f.write_str("int"),
            Self::Number => f.write_str("number"),
            Self::String => f.write_str("string"),
            Self::Enum(choices) => {
                write!(f, "one-of({})", suggest::listing(choices.iter().map(value::to_text)).replace('`', ""))
            }
            Self::Grade(scale) => f.write_str(&scale.name),
            Self::Member(roster) => f.write_str(roster.role.name()),
            Self::Change => f.write_str("change"),
            Self::Excerpt => f.write_str("excerpt"),
            Self::List(item) if **item == Self::Never => f.write_str("[]"),
            Self::List(item) | Self::Indexed(item, _) => write!(f, "[{item}]"),
            Self::Map(value) => write!(f, "{{string: {value}}}"),
            Self::Record(record) => record.fmt(f),
            Self::Optional(inner) => write!(f, "{inner}?"),
        }
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            return f.write_str(name);
        }
        let more = (self.fields.len() > MAX_SHOWN_FIELDS).then_some("…");
        let names: Vec<&str> = self.fields.keys().take(MAX_SHOWN_FIELDS).map(String::as_str).chain(more).collect();
        write!(f, "{{{}}}", names.join(", "))
    }
}
