//! Grounds a valid answer: sets each citation to the place where its quote really is.

use std::collections::HashSet;
use std::mem;

use serde_json::{Value as Json, json};

use super::form::AnswerForm;
use super::validate::{Valid, field_path};
use crate::language::expr::{Record, RecordKind, Type};
use crate::review::ground::{Claim, GroundingError, Place, QuoteLocator};
use crate::review::{Level, text};

/// How many bytes of a model's path or quote a message repeats.
const MAX_QUOTED_BYTES: usize = 80;

pub struct Draft {
    /// The answer, without the items whose quotes were not found.
    pub json: Json,
    /// Faults to send back: texts that were cut, and quotes that were not found.
    pub overlong: Vec<String>,
    pub misquoted: Vec<String>,
    pub dropped: Vec<Dropped>,
    /// Why the answer cannot be used: a citation that it requires was not found.
    pub unusable: Option<String>,
}

/// A finding, or another item of a list, that was dropped because its quote was not found.
pub struct Dropped {
    pub miss: GroundingError,
    pub path: Option<String>,
    pub level: Option<Level>,
    pub message: Option<String>,
    /// The item as the model wrote it.
    pub claim: Box<Json>,
}

impl Draft {
    pub fn new(
        form: &AnswerForm,
        valid: Valid,
        grounds: &mut QuoteLocator,
        author: &str,
        must_cite: Option<&str>,
    ) -> Self {
        let Valid { mut json, overlong } = valid;
        let mut grounder = Grounder { grounds, author, misquoted: Vec::new(), dropped: Vec::new() };
        let mut unusable = grounder.ground(form, &mut json, "").err().map(|lost| lost.fault);
        let Grounder { mut misquoted, dropped, .. } = grounder;

        match must_cite {
            Some(choice) if json["choice"] != choice => misquoted.clear(),
            Some(choice)
                if json["citation"].is_null() || (grounds.has_files() && json["citation"]["path"].is_null()) =>
            {
                let source = if json["citation"].is_null() { "the evidence" } else { "a file" };
                let fault = format!("the choice {choice} needs a citation that quotes {source}");
                misquoted.push(fault.clone());
                unusable = Some(fault);
            }
            _ => {}
        }
        Self { json, overlong, misquoted, dropped, unusable }
    }
}

/// A citation whose quote was not found. It propagates to the nearest list or optional field, which drops it.
struct Ungroundable {
    fault: String,
    dropped: Dropped,
}

struct Grounder<'a> {
    grounds: &'a mut QuoteLocator,
    author: &'a str,
    misquoted: Vec<String>,
    dropped: Vec<Dropped>,
}

impl Grounder<'_> {
    fn ground(&mut self, form: &AnswerForm, json: &mut Json, place: &str) -> Result<(), Ungroundable> {
        match (form, json) {
            (_, Json::Null) => {}
            (AnswerForm::Optional(inner), json) => {
                if let Err(lost) = self.ground(inner, json, place) {
                    *json = Json::Null;
                    self.dropped.extend(lost.dropped.level.is_some().then_some(lost.dropped));
                }
            }
            (AnswerForm::List { item, .. }, Json::Array(items)) if item.has_citations() => {
                self.list(item, items, place)
            }
            (AnswerForm::Record { shape, .. }, json) => return self.record(form, shape, json, place),
            _ => {}
        }
        Ok(())
    }

    fn list(&mut self, form: &AnswerForm, items: &mut Vec<Json>, place: &str) {
        // Duplicates are removed before grounding, so each is dropped once, and after, as two claims may be one place.
        let mut claimed = HashSet::new();
        let mut placed = HashSet::new();
        let is_new =
            |seen: &mut HashSet<_>, item: &Json| form.kind() != RecordKind::Finding || seen.insert(item.to_string());
        for (index, mut item) in mem::take(items).into_iter().enumerate() {
            if is_new(&mut claimed, &item) {
                match self.ground(form, &mut item, &format!("{place}[{index}]")) {
                    Ok(()) => items.extend(is_new(&mut placed, &item).then_some(item)),
                    Err(lost) => self.dropped.push(lost.dropped),
                }
            }
        }
    }

    fn record(&mut self, form: &AnswerForm, shape: &Record, json: &mut Json, place: &str) -> Result<(), Ungroundable> {
        let mut grounded = if shape.kind == RecordKind::Plain { Ok(()) } else { self.cite(shape, json, place) };
        for asked in form.asked_fields() {
            grounded = grounded.and(self.ground(&asked.form, &mut json[&asked.name], &field_path(place, &asked.name)));
        }
        if let (Err(lost), RecordKind::Finding) = (&mut grounded, shape.kind) {
            lost.dropped.level = Some(level(shape, json));
            lost.dropped.message = json["message"].as_str().map(String::from);
            *lost.dropped.claim = json.clone();
        }
        grounded
    }

    fn cite(&mut self, shape: &Record, json: &mut Json, place: &str) -> Result<(), Ungroundable> {
        let line = json["line"].as_u64().and_then(|line| line.try_into().ok());
        let claim = Claim { path: json["path"].as_str(), line, quote: json["quote"].as_str().unwrap_or_default() };
        match self.grounds.locate(claim) {
            Ok(found) => {
                *json = self.placed(shape, json.take(), found);
                Ok(())
            }
            Err(miss) => {
                let fault =
                    format!("{}: {:?} {miss}", field_path(place, "quote"), text::clip(claim.quote, MAX_QUOTED_BYTES));
                self.misquoted.push(format!("{fault}; copy a whole line exactly"));
                let path = claim.path.map(|path| text::clip(path, MAX_QUOTED_BYTES).escape_debug().to_string());
                Err(Ungroundable {
                    fault,
                    dropped: Dropped { miss, path, level: None, message: None, claim: json.clone().into() },
                })
            }
        }
    }

    /// The record with its grounded place and computed fields, in the order of the shape.
    fn placed(&self, shape: &Record, mut json: Json, found: Place) -> Json {
        let level = level(shape, &json);
        let fields = shape.fields.iter().map(|(name, field)| {
            let value = match (name.as_str(), field.computed) {
                ("path", _) => json!(found.path),
                ("line", _) => json!(found.lines.map(|lines| lines.first)),
                ("quote", _) => json!(found.quote),
                ("end_line", true) => json!(found.lines.map(|lines| lines.last)),
                ("side", true) => json!(found.lines.map(|lines| lines.side)),
                ("in_diff", true) => json!(found.in_diff),
                ("level", true) => json!(level),
                ("by", true) => json!([self.author]),
                ("id", true) => json!(found.id),
                _ => json[name].take(),
            };
            (name.clone(), value)
        });
        fields.collect()
    }
}

/// A severity that is on no scale counts as an error, so that it cannot be used to pass a gate.
fn level(shape: &Record, finding: &Json) -> Level {
    let severity = finding["severity"].as_str().unwrap_or_default();
    let level = match shape.fields.get("severity").map(|field| field.ty.required()) {
        Some(Type::Grade(scale)) => scale.level(severity),
        _ => Level::named(severity),
    };
    level.unwrap_or(Level::Error)
}
