//! Subtyping (`fits`), and the common supertype of two types (`join`).

use std::sync::Arc;

use indexmap::IndexSet;

use super::{Field, Record, RecordKind, Type};
use crate::language::expr::Roster;
use crate::review::Scale;

impl Type {
    /// Whether every value of this type can be used where `expected` is needed.
    pub fn fits(&self, expected: &Self) -> bool {
        match (self, expected) {
            _ if self == expected => true,
            (Self::Any | Self::Never, _) | (_, Self::Any) | (Self::None, Self::Optional(_)) => true,
            (_, Self::Optional(inner)) => self.required().fits(inner),
            (Self::Int, Self::Number) | (Self::Grade(_), Self::String) => true,
            (Self::Enum(_) | Self::Grade(_), Self::Enum(_) | Self::Grade(_)) => {
                let allowed = expected.choices().unwrap_or_default();
                self.choices().unwrap_or_default().iter().all(|choice| allowed.contains(choice))
            }
            (Self::Enum(choices), _) => choices.iter().all(|choice| Self::of(choice).fits(expected)),
            (Self::Member(ours), Self::Member(theirs)) => ours.role == theirs.role,
            (Self::List(ours) | Self::Indexed(ours, _), Self::List(theirs)) | (Self::Map(ours), Self::Map(theirs)) => {
                ours.fits(theirs)
            }
            (Self::Indexed(item, record), Self::Indexed(their_item, their_record)) => {
                item.fits(their_item) && record.fits(their_record)
            }
            (Self::Record(ours), Self::Record(theirs)) => ours.fits(theirs),
            (Self::Record(record), Self::Map(value)) => record.fields.values().all(|field| field.ty.fits(value)),
            _ => false,
        }
    }

    /// The type of a value that has either of the two types.
    pub fn join(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Never, ty) | (ty, Self::Never) => ty.clone(),
            (Self::None, ty) | (ty, Self::None) => ty.clone().optional(),
            (Self::Any, _) | (_, Self::Any) => Self::Any,
            (Self::Optional(_), _) | (_, Self::Optional(_)) => self.required().join(other.required()).optional(),
            (Self::Enum(_) | Self::Grade(_), Self::Enum(_) | Self::Grade(_)) => {
                Self::one_of([self, other].into_iter().filter_map(Self::choices).flatten().collect::<IndexSet<_>>())
            }
            (Self::Member(ours), Self::Member(theirs)) if ours.role == theirs.role => {
                let members = ours.members.clone().into_iter().chain(theirs.members.clone()).collect();
                Self::Member(Arc::new(Roster { role: ours.role, members }))
            }
            (Self::List(ours) | Self::Indexed(ours, _), Self::List(theirs) | Self::Indexed(theirs, _)) => {
                Self::list(ours.join(theirs))
            }
            (Self::Record(ours), Self::Record(theirs)) => Self::Record(Arc::new(ours.join(theirs))),
            (Self::Map(ours), Self::Map(theirs)) => Self::Map(Arc::new(ours.join(theirs))),
            (Self::Map(value), Self::Record(record)) | (Self::Record(record), Self::Map(value)) => {
                Self::Map(Arc::new(value.join(&record.any_field())))
            }
            _ => [Self::Int, Self::Number, Self::String]
                .into_iter()
                .find(|wider| self.fits(wider) && other.fits(wider))
                .unwrap_or(Self::Any),
        }
    }

    pub fn join_all(types: impl IntoIterator<Item = Self>) -> Self {
        types.into_iter().fold(Self::Never, |all, one| all.join(&one))
    }
}

impl Record {
    fn fits(&self, expected: &Self) -> bool {
        expected.fields.iter().all(|(name, wanted)| match self.fields.get(name) {
            Some(_) if self.kind == RecordKind::Finding && expected.takes_any_grade(name) => true,
            Some(field) => field.ty.fits(&wanted.ty),
            None => Type::None.fits(&wanted.ty),
        })
    }

    /// Whether `name` is the `severity` of the built-in `finding`, which accepts a grade of any scale.
    pub(super) fn takes_any_grade(&self, name: &str) -> bool {
        let is_common = |field: &Field| matches!(&field.ty, Type::Grade(scale) if **scale == Scale::common());
        self.kind == RecordKind::Finding && name == "severity" && self.fields.get(name).is_some_and(is_common)
    }

    fn join(&self, other: &Self) -> Self {
        let mut fields = self.fields.clone();
        for (name, field) in &mut fields {
            field.ty = field.ty.join(other.fields.get(name).map_or(&Type::None, |theirs| &theirs.ty));
        }
        for (name, theirs) in &other.fields {
            fields.entry(name.clone()).or_insert_with(|| Field { ty: theirs.ty.clone().optional(), ..theirs.clone() });
        }
        Self { name: self.name.clone().filter(|_| self.name == other.name), kind: self.kind.min(other.kind), fields }
    }

    /// The type of a field whose name is not known.
    pub fn any_field(&self) -> Type {
        Type::join_all(self.fields.values().map(|field| field.ty.clone()))
    }
}
