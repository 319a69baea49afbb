//! Personas and lanes as values.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{DynObject, Enumerator, Object, ObjectRepr};

use super::value::{self, identifier};
use super::{Record, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    Persona,
    Lane,
}

impl Role {
    pub fn name(self) -> &'static str {
        match self {
            Self::Persona => "persona",
            Self::Lane => "lane",
        }
    }
}

/// A persona or a lane. It prints as its name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    pub role: Role,
    /// As declared, behind its import's prefix: `tech-lead`, `team.security`.
    pub name: String,
    pub model: Option<String>,
    /// A lane's persona.
    pub persona: Option<String>,
    /// A lane's globs; empty for every file.
    pub paths: Vec<String>,
    pub facts: IndexMap<String, Value>,
}

/// All personas, or all lanes, in written order.
#[derive(Debug, PartialEq, Eq)]
pub struct Roster {
    pub role: Role,
    /// By the name that the file using this roster knows them by.
    pub members: IndexMap<String, Arc<Member>>,
}

impl Roster {
    /// The type of `personas` or `lanes`.
    pub fn ty(self: &Arc<Self>) -> Type {
        let member = Type::Member(self.clone());
        let fields = self.members.keys().map(|name| (identifier(name), member.clone())).collect();
        Type::Indexed(Arc::new(member), Arc::new(fields))
    }

    pub fn value(&self) -> Value {
        let members = || self.members.values().cloned().map(value::member);
        value::indexed(members().collect(), self.members.keys().map(|name| identifier(name)).zip(members()).collect())
    }

    /// By its name as declared, as an expression spells it, or as it prints.
    pub fn find(&self, name: &str) -> Option<&Arc<Member>> {
        self.members.get(name).or_else(|| {
            let spelling = identifier(name);
            let is_it =
                |(known, member): &(&String, &Arc<Member>)| member.name == name || identifier(known) == spelling;
            self.members.iter().find(is_it).map(|(_, member)| member)
        })
    }

    /// The fields of any one member.
    pub(super) fn member_fields(&self) -> Record {
        let members = || self.members.values();
        let facts = members().map(|member| Type::of(&member.facts_value())).reduce(|all, one| all.join(&one));
        let mut fields = vec![
            ("name", Type::one_of(members().map(|member| member.name.as_str()))),
            ("model", Type::String.optional()),
            ("facts", facts.unwrap_or(Type::Any)),
        ];
        if self.role == Role::Lane {
            fields.extend([("persona", Type::String.optional()), ("paths", Type::list(Type::String))]);
        }
        fields.into_iter().collect()
    }
}

impl Member {
    fn facts_value(self: &Arc<Self>) -> Value {
        Value::from_object(MemberFacts(self.clone()))
    }
}

impl Object for Member {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(match (key.as_str()?, self.role) {
            ("name", _) => self.name.as_str().into(),
            ("model", _) => self.model.as_deref().into(),
            ("facts", _) => self.facts_value(),
            ("persona", Role::Lane) => self.persona.as_deref().into(),
            ("paths", Role::Lane) => self.paths.iter().map(String::as_str).collect(),
            _ => return None,
        })
    }

    fn custom_cmp(self: &Arc<Self>, other: &DynObject) -> Option<Ordering> {
        let other = other.downcast_ref::<Self>()?;
        Some((self.role, &self.name).cmp(&(other.role, &other.name)))
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A member's facts, in which a key that only other members have is `none`.
#[derive(Debug)]
struct MemberFacts(Arc<Member>);

impl Object for MemberFacts {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = identifier(key.as_str()?);
        let found = self.0.facts.iter().find(|(name, _)| identifier(name) == key);
        Some(found.map(|(_, value)| value.clone()).into())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.facts.keys().map(|name| identifier(name).into()).collect())
    }
}
