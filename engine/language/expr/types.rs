//! The static types of workflow values.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::ValueKind;

use super::{Roster, change, value};
use crate::review::Scale;
use crate::util::suggest;

/// How many fields of a record a message names.
const MOST_SHOWN: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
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
    /// The most words that a text, or each text of a list, may have.
    pub words: Option<usize>,
    /// The most items of a list or characters of a text, or the largest number.
    pub max: Option<usize>,
    /// Whether a lane in it may be any of the workflow, and not only one of the agent that answers.
    pub any_lane: bool,
    /// Added by the engine, and never asked of a model.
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

impl Record {
    /// The built-in `citation`.
    pub fn citation() -> Self {
        let mut citation = Self { name: Some("citation".into()), kind: RecordKind::Citation, ..Self::default() };
        citation.ask("path", Type::String.optional(), "The file that the quote is from");
        citation.ask("line", Type::Int.optional(), "The number of the quote's first line");
        citation.ask("quote", Type::String, "The text in question, copied exactly");
        citation.compute("end_line", Type::Int.optional(), "The number of the quote's last line");
        citation.compute("side", Type::one_of(["old", "new"]).optional(), "The version that the lines count in");
        citation.compute("in_diff", Type::Bool, "Whether the quote is within the change's hunks");
        citation
    }

    /// The built-in `finding`.
    pub fn finding() -> Self {
        let level = Type::Grade(Arc::new(Scale::common()));
        let mut finding = Self { name: Some("finding".into()), kind: RecordKind::Finding, ..Self::citation() };
        // Without this a model makes up the missing text, and its finding is dropped for it.
        let quote = "The text in question, copied exactly; for something that is missing, the line that calls for it";
        finding.ask("quote", Type::String, quote);
        finding.ask("severity", level.clone(), "How much it matters");
        finding.ask("message", Type::String, "What is wrong, and what follows from it");
        finding.ask("fix", Type::String.optional(), "How to put it right");
        finding.compute("level", level, "The common level that its severity maps to");
        finding.compute("by", Type::list(Type::String), "Who reported it");
        finding.compute("id", Type::String, "The same in every run");
        finding
    }

    fn ask(&mut self, name: &str, ty: Type, about: &str) {
        self.fields.insert(name.into(), Field { about: Some(about.into()), ..ty.into() });
    }

    fn compute(&mut self, name: &str, ty: Type, about: &str) {
        self.fields.insert(name.into(), Field { about: Some(about.into()), computed: true, ..ty.into() });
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

    /// The type of a constant.
    pub fn of(constant: &Value) -> Self {
        match constant.kind() {
            ValueKind::None | ValueKind::Undefined => Self::None,
            ValueKind::Bool => Self::Bool,
            ValueKind::Number if constant.is_integer() => Self::Int,
            ValueKind::Number => Self::Number,
            ValueKind::String => Self::String,
            ValueKind::Seq | ValueKind::Iterable => {
                Self::list(Self::join_all(constant.try_iter().into_iter().flatten().map(|item| Self::of(&item))))
            }
            ValueKind::Map => Self::record(value::pairs(constant).map(|(name, v)| (name.to_string(), Self::of(&v)))),
            _ => Self::Any,
        }
    }

    /// The type of the items, where this is a list. `[T]?` is none: see [`Self::required`].
    pub fn item(&self) -> Option<Self> {
        match self {
            Self::List(item) | Self::Indexed(item, _) => Some((**item).clone()),
            Self::Any | Self::Never => Some(self.clone()),
            _ => None,
        }
    }

    /// The type of `value.name`. `T?` has no fields.
    pub fn field(&self, name: &str) -> Option<Self> {
        match self {
            Self::Any | Self::Never => Some(self.clone()),
            Self::Map(value) => Some((**value).clone().optional()),
            _ => Some(self.fields()?.fields.get(name)?.ty.clone()),
        }
    }

    /// Its named fields, where it has any.
    pub fn fields(&self) -> Option<Arc<Record>> {
        match self {
            Self::Record(record) | Self::Indexed(_, record) => Some(record.clone()),
            Self::Member(roster) => Some(Arc::new(roster.member_fields())),
            Self::Change => Some(change::FIELDS.clone()),
            _ => None,
        }
    }

    /// All that a value of this type can be, where that is a closed set. Members are given by name.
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
        let more = (self.fields.len() > MOST_SHOWN).then_some("…");
        let names: Vec<&str> = self.fields.keys().take(MOST_SHOWN).map(String::as_str).chain(more).collect();
        write!(f, "{{{}}}", names.join(", "))
    }
}
