//! [`Taint`]: who may have written the text in a value, field by field.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::language::expr::{RecordKind, Type};

/// A value with more fields than this is tracked as a whole.
const MAX_FIELDS: usize = 500;
/// Records that nest deeper than this in a model's answer are tracked as a whole.
const MAX_ANSWER_DEPTH: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Authors {
    /// The author of the change, or of anything else that the run reads.
    pub outsider: bool,
    pub model: bool,
}

/// A list has the taint of its items.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Taint {
    /// The authors of any text in the value.
    pub authors: Authors,
    /// The fields that are tainted. If this is `None`, every field has the taint of the whole value.
    fields: Option<Rc<BTreeMap<String, Taint>>>,
    /// The number of tracked fields, at any depth.
    size: usize,
}

impl Taint {
    pub const OUTSIDER: Self = Self { authors: Authors { outsider: true, model: false }, fields: None, size: 0 };
    pub const MODEL: Self = Self { authors: Authors { outsider: false, model: true }, fields: None, size: 0 };

    pub fn is_clean(&self) -> bool {
        self.authors == Authors::default()
    }

    pub fn record<K: Into<String>>(fields: impl IntoIterator<Item = (K, Self)>) -> Self {
        let mut all = BTreeMap::<String, Self>::new();
        for (name, taint) in fields.into_iter().filter(|(_, taint)| !taint.is_clean()) {
            let field = all.entry(name.into()).or_default();
            *field = field.join(&taint);
        }
        let whole = all.values().fold(Self::default(), |whole, field| whole.join(&field.whole()));
        let size = all.values().map(|field| field.size + 1).sum();
        if size == 0 || size > MAX_FIELDS { whole } else { Self { fields: Some(all.into()), size, ..whole } }
    }

    /// The same authors, no longer tracked by field.
    pub fn whole(&self) -> Self {
        Self { authors: self.authors, ..Self::default() }
    }

    pub fn join(&self, other: &Self) -> Self {
        match (&self.fields, &other.fields) {
            _ if other.is_clean() => self.clone(),
            _ if self.is_clean() => other.clone(),
            (Some(a), Some(b)) => Self::record(a.iter().chain(b.iter()).map(|(name, it)| (name, it.clone()))),
            _ => {
                let outsider = self.authors.outsider || other.authors.outsider;
                let model = self.authors.model || other.authors.model;
                Self { authors: Authors { outsider, model }, ..Self::default() }
            }
        }
    }

    pub fn at(&self, path: &[String]) -> Self {
        path.iter().fold(self.clone(), |taint, name| match &taint.fields {
            Some(fields) => fields.get(name).cloned().unwrap_or_default(),
            None => taint,
        })
    }

    /// The taint of a change. File names and authors count as clean, because prompts often need them and they hold
    /// little text.
    pub fn of_change() -> Self {
        let texts = ["title", "description", "issues"].map(|name| (name, Self::OUTSIDER));
        Self::record(texts.into_iter().chain([("files", Self::record([("hunks", Self::OUTSIDER)]))]))
    }

    /// The taint of a value in which an outsider wrote every text except the names of files.
    pub fn of_all_text(ty: &Type) -> Self {
        match ty {
            Type::Optional(inner) | Type::List(inner) | Type::Map(inner) => Self::of_all_text(inner),
            Type::Record(record) => {
                let fields = record.fields.iter().filter(|(name, _)| *name != "path");
                Self::record(fields.map(|(name, field)| (name, Self::of_all_text(&field.ty))))
            }
            Type::String | Type::Any => Self::OUTSIDER,
            _ => Self::default(),
        }
    }

    /// The taint of a model's answer. Fields that the engine computes or grounds are clean.
    pub fn of_answer(ty: &Type) -> Self {
        Self::of_answer_to_depth(ty, MAX_ANSWER_DEPTH)
    }

    fn of_answer_to_depth(ty: &Type, depth: usize) -> Self {
        match ty {
            Type::Optional(inner) | Type::List(inner) => Self::of_answer_to_depth(inner, depth),
            Type::Record(_) if depth == 0 => Self::MODEL,
            Type::Record(record) => {
                let is_grounded = |name: &str| record.kind != RecordKind::Plain && name == "path";
                let asked = record.fields.iter().filter(|(name, field)| !field.computed && !is_grounded(name));
                Self::record(asked.map(|(name, field)| (name, Self::of_answer_to_depth(&field.ty, depth - 1))))
            }
            Type::String => Self::MODEL,
            _ => Self::default(),
        }
    }
}
