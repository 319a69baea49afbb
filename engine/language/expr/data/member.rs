//! A persona or a lane as a value.

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::Value;
use minijinja::value::{DynObject, Enumerator, Object, ObjectRepr};

/// How an expression spells a declared name: `tech_lead` for `tech-lead`.
pub fn identifier(name: &str) -> String {
    name.replace(['-', '.'], "_")
}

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
    /// The declared name, after the prefix of any import: `tech-lead`, `team.security`.
    pub name: String,
    pub model: Option<String>,
    /// A lane's persona.
    pub persona: Option<String>,
    /// A lane's globs. A lane without any is for every file.
    pub paths: Vec<String>,
    /// By the [`identifier`] of each key.
    pub facts: IndexMap<String, Value>,
}

impl Member {
    pub fn facts_value(self: &Arc<Self>) -> Value {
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

/// A member's facts as a record, in which a missing key reads as `none`, since other members may have it.
#[derive(Debug)]
struct MemberFacts(Arc<Member>);

impl Object for MemberFacts {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        Some(self.0.facts.get(&identifier(key.as_str()?)).cloned().into())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.facts.keys().map(|name| name.as_str().into()).collect())
    }
}
