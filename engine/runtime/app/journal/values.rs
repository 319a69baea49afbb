//! Encodes values as JSON for the journal. Text, whole numbers, lists, booleans and `none` are stored as they are. Any
//! other value is an object whose single key names its type.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::Serde;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::changes::{Changes, SavedChange};
use crate::external::store::StoreError;
use crate::language::compiler::Program;
use crate::language::expr::{Excerpt, Patch, Role, Typed, Value, value};
use crate::review::Secrets;
use crate::runtime::exec::Failure;

type Fields = IndexMap<String, Json>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tagged {
    /// A fractional number, stored as text so that it is read back exactly.
    Number(String),
    Record(Fields),
    Indexed {
        items: Vec<Json>,
        fields: Fields,
    },
    Persona(String),
    Lane(String),
    Change(SavedChange),
    /// A patch is not redacted: a model wrote its lines, and a placeholder must never be written to a file.
    Patch(Json),
    Excerpt {
        change: SavedChange,
        text: String,
    },
}

impl Tagged {
    /// Builds the JSON by moving. Serializing would copy a value's contents once for each level of nesting.
    fn into_json(self) -> serde_json::Result<Json> {
        let object = |fields: Fields| Json::Object(fields.into_iter().collect());
        match self {
            Self::Record(fields) => Ok(Json::from_iter([("record", object(fields))])),
            Self::Indexed { items, fields } => {
                let indexed = Json::from_iter([("items", Json::Array(items)), ("fields", object(fields))]);
                Ok(Json::from_iter([("indexed", indexed)]))
            }
            flat => serde_json::to_value(flat),
        }
    }
}

fn is_patch(found: &Value) -> bool {
    value::field(found, "files").is_true() && Patch::from_value(found).is_ok()
}

pub struct Codec {
    pub program: Arc<Program>,
    pub secrets: Arc<Secrets>,
    pub changes: Changes,
}

impl Codec {
    pub fn encode(&mut self, found: &Value) -> Result<Json, Failure> {
        let tagged = if let Some(text) = found.as_str() {
            return Ok(self.secrets.redact(text).into());
        } else if let Some(change) = value::as_change(found) {
            Tagged::Change(self.changes.save(&change)?)
        } else if let Some(excerpt) = value::as_excerpt(found) {
            Tagged::Excerpt {
                change: self.changes.save(&excerpt.change)?,
                text: self.secrets.redact(&excerpt.text).into(),
            }
        } else if let Some(member) = value::as_member(found) {
            match member.role {
                Role::Persona => Tagged::Persona(member.name.clone()),
                Role::Lane => Tagged::Lane(member.name.clone()),
            }
        } else if value::is_list(found) {
            let items =
                found.try_iter().into_iter().flatten().map(|item| self.encode(&item)).collect::<Result<_, _>>()?;
            let Some(fields) = value::index(found) else { return Ok(Json::Array(items)) };
            Tagged::Indexed { items, fields: self.encode_fields(fields.clone())? }
        } else if is_patch(found) {
            Tagged::Patch(value::to_json(found))
        } else if value::is_record(found) {
            Tagged::Record(self.encode_fields(value::pairs(found).map(|(name, field)| (value::to_text(&name), field)))?)
        } else if found.is_number() && !found.is_integer() {
            Tagged::Number(found.to_string())
        } else {
            return Ok(value::to_json(found));
        };
        Ok(tagged.into_json().map_err(StoreError::damaged)?)
    }

    pub fn decode(&mut self, saved: &Json) -> Result<Value, Failure> {
        let tagged = match saved {
            Json::Object(_) => Tagged::deserialize(saved).map_err(StoreError::damaged)?,
            Json::Array(items) => return items.iter().map(|item| self.decode(item)).collect(),
            plain => return Ok(Serde(plain).into()),
        };
        Ok(match tagged {
            Tagged::Number(text) => text.parse::<f64>().map_err(StoreError::damaged)?.into(),
            Tagged::Record(fields) => value::record(self.decode_fields(fields)?),
            Tagged::Indexed { items, fields } => {
                let items = items.iter().map(|item| self.decode(item)).collect::<Result<_, _>>()?;
                value::indexed(items, self.decode_fields(fields)?)
            }
            Tagged::Patch(json) => Serde(json).into(),
            Tagged::Persona(name) => self.member(Role::Persona, name)?,
            Tagged::Lane(name) => self.member(Role::Lane, name)?,
            Tagged::Change(change) => value::change(self.changes.restore(change)?),
            Tagged::Excerpt { change, text } => {
                Value::from_object(Excerpt { change: self.changes.restore(change)?, text })
            }
        })
    }

    fn encode_fields(&mut self, fields: impl IntoIterator<Item = (String, Value)>) -> Result<Fields, Failure> {
        fields.into_iter().map(|(name, field)| Ok((name, self.encode(&field)?))).collect()
    }

    fn decode_fields(&mut self, fields: Fields) -> Result<IndexMap<String, Value>, Failure> {
        fields.into_iter().map(|(name, field)| Ok((name, self.decode(&field)?))).collect()
    }

    fn member(&self, role: Role, name: String) -> Result<Value, StoreError> {
        let missing = StoreError::damaged(format!("its workflow has no {} `{name}`", role.name()));
        self.program.reviewers.get(&(role, name)).map(|it| value::member(it.member.clone())).ok_or(missing)
    }
}
