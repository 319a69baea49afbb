//! The form of an answer: the part of a shape that a model fills in.

use std::sync::Arc;

use serde_json::Value as Json;

use crate::language::expr::{Field, Record, RecordKind, Role, Roster, Type, value};
use crate::runtime::exec::{Conversation, Failure, FailureKind};

/// These fields come last, because a small model picks a better line once it has said what is wrong.
const ASKED_LAST: [&str; 3] = ["path", "quote", "line"];

#[derive(Debug)]
pub enum AnswerForm {
    Bool,
    Int { max: Option<usize> },
    Number { max: Option<usize> },
    Text { words: Option<usize>, max: Option<usize> },
    Choice(Vec<Json>),
    List { item: Box<AnswerForm>, max: Option<usize> },
    Optional(Box<AnswerForm>),
    Record { shape: Arc<Record>, asked_fields: Vec<FormField> },
}

#[derive(Debug)]
pub struct FormField {
    pub name: String,
    pub about: Option<String>,
    pub form: AnswerForm,
}

impl AnswerForm {
    /// `None` if the answer is text. Fails if the shape has a field that no model can answer.
    pub fn of_conversation(conversation: &Conversation) -> Result<Option<Self>, Failure> {
        conversation.returns.as_ref().map(|shape| Self::of(shape, &conversation.lanes)).transpose()
    }

    /// If `lanes` is not empty, a lane in the answer must be one of them, unless its field allows any lane.
    pub fn of(ty: &Type, lanes: &[String]) -> Result<Self, Failure> {
        Self::within("returns", ty, &ty.clone().into(), lanes)
    }

    fn within(name: &str, ty: &Type, field: &Field, lanes: &[String]) -> Result<Self, Failure> {
        let unsupported = |reason: &str| {
            Failure::new(FailureKind::Usage, format!("a model cannot fill in the field `{name}`: {reason}"))
        };
        let Field { words, max, any_lane, .. } = *field;
        let form = match ty {
            Type::Bool => Self::Bool,
            Type::Int => Self::Int { max },
            Type::Number => Self::Number { max },
            Type::String => Self::Text { words, max },
            Type::Enum(choices) => Self::Choice(choices.iter().map(value::to_json).collect()),
            Type::Grade(scale) => Self::Choice(scale.grades.iter().map(|grade| grade.name.as_str().into()).collect()),
            Type::Member(roster) => Self::Choice(members(roster, if any_lane { &[] } else { lanes })),
            Type::List(item) => {
                let each = Field { max: None, ..field.clone() };
                Self::List { item: Box::new(Self::within(name, item, &each, lanes)?), max }
            }
            Type::Optional(inner) => Self::Optional(Box::new(Self::within(name, inner, field, lanes)?)),
            Type::Record(shape) => Self::Record { shape: shape.clone(), asked_fields: asked_fields(shape, lanes)? },
            other => return Err(unsupported(&format!("its type is `{other}`"))),
        };
        match &form {
            Self::Choice(choices) if choices.is_empty() => Err(unsupported("there is nothing to choose from")),
            _ => Ok(form),
        }
    }

    /// A record's fields, in the order in which they are asked.
    pub fn asked_fields(&self) -> &[FormField] {
        match self {
            Self::Record { asked_fields, .. } => asked_fields,
            _ => &[],
        }
    }

    pub fn kind(&self) -> RecordKind {
        match self {
            Self::Record { shape, .. } => shape.kind,
            _ => RecordKind::Plain,
        }
    }

    pub fn has_citations(&self) -> bool {
        match self {
            Self::List { item: inner, .. } | Self::Optional(inner) => inner.has_citations(),
            _ => self.kind() != RecordKind::Plain || self.asked_fields().iter().any(|asked| asked.form.has_citations()),
        }
    }
}

fn asked_fields(shape: &Record, lanes: &[String]) -> Result<Vec<FormField>, Failure> {
    let mut fields: Vec<_> = shape.fields.iter().filter(|(_, field)| !field.computed).collect();
    if shape.kind != RecordKind::Plain {
        fields.sort_by_key(|(name, _)| ASKED_LAST.iter().position(|last| last == name));
    }
    let ask = |(name, field): (&String, &Field)| {
        let form = AnswerForm::within(name, &field.ty, field, lanes)?;
        Ok(FormField { name: name.clone(), about: field.about.clone(), form })
    };
    fields.into_iter().map(ask).collect()
}

fn members(roster: &Roster, lanes: &[String]) -> Vec<Json> {
    let is_open = roster.role == Role::Persona || lanes.is_empty();
    let offered = roster.members.iter().filter(|(_, member)| is_open || lanes.contains(&member.name));
    offered.map(|(name, _)| name.as_str().into()).collect()
}
