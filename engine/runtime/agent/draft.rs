//! A valid answer, with each citation set to where its quote really stands.

use std::collections::HashSet;
use std::mem;

use serde_json::{Value as Json, json};

use super::form::Form;
use super::validate::{Valid, place_of};
use crate::language::expr::{Record, RecordKind, Type};
use crate::review::ground::{Claim, Grounds, Miss, Place};
use crate::review::{Level, text};

/// How many bytes of a model's path or quote a message repeats.
const MOST_QUOTED: usize = 80;

pub struct Draft {
    /// Without what did not ground.
    pub json: Json,
    /// Faults to send back: texts that were cut, and quotes that were not found.
    pub overlong: Vec<String>,
    pub misquoted: Vec<String>,
    pub dropped: Vec<Dropped>,
    /// Why it cannot stand as it is: a citation that it needs did not ground.
    pub unusable: Option<String>,
}

/// A finding, or another item of a list, that went with its quote.
pub struct Dropped {
    pub miss: Miss,
    pub path: Option<String>,
    pub level: Option<Level>,
    pub message: Option<String>,
    /// As the model wrote it.
    pub claim: Box<Json>,
}

impl Draft {
    pub fn new(form: &Form, valid: Valid, grounds: &mut Grounds, author: &str, must_cite: Option<&str>) -> Self {
        let Valid { mut json, overlong } = valid;
        let mut walk = Walk { grounds, author, misquoted: Vec::new(), dropped: Vec::new() };
        let mut unusable = walk.settle(form, &mut json, "").err().map(|lost| lost.fault);
        let Walk { mut misquoted, dropped, .. } = walk;

        match must_cite {
            Some(choice) if json["choice"] != choice => misquoted.clear(),
            Some(choice) if json["citation"].is_null() => {
                let fault = format!("the choice {choice} needs a citation that quotes the evidence");
                misquoted.push(fault.clone());
                unusable = Some(fault);
            }
            Some(choice) if grounds.has_files() && json["citation"]["path"].is_null() => {
                let fault = format!("the choice {choice} needs a citation that quotes a file");
                misquoted.push(fault.clone());
                unusable = Some(fault);
            }
            _ => {}
        }
        Self { json, overlong, misquoted, dropped, unusable }
    }
}

/// A citation that did not ground, on its way up to the nearest list or optional field.
struct Lost {
    fault: String,
    dropped: Dropped,
}

struct Walk<'a> {
    grounds: &'a mut Grounds,
    author: &'a str,
    misquoted: Vec<String>,
    dropped: Vec<Dropped>,
}

impl Walk<'_> {
    fn settle(&mut self, form: &Form, json: &mut Json, place: &str) -> Result<(), Lost> {
        match (form, json) {
            (_, Json::Null) => {}
            (Form::Optional(inner), json) => {
                if let Err(lost) = self.settle(inner, json, place) {
                    *json = Json::Null;
                    self.dropped.extend(lost.dropped.level.is_some().then_some(lost.dropped));
                }
            }
            (Form::List { item, .. }, Json::Array(items)) if item.has_citations() => self.list(item, items, place),
            (Form::Record { shape, .. }, json) => return self.record(form, shape, json, place),
            _ => {}
        }
        Ok(())
    }

    fn list(&mut self, form: &Form, items: &mut Vec<Json>, place: &str) {
        // Before grounding, so that a repeat is dropped only once; and after, when two claims have come to one place.
        let mut claimed = HashSet::new();
        let mut placed = HashSet::new();
        let is_new =
            |seen: &mut HashSet<_>, item: &Json| form.kind() != RecordKind::Finding || seen.insert(item.to_string());
        for (index, mut item) in mem::take(items).into_iter().enumerate() {
            if is_new(&mut claimed, &item) {
                match self.settle(form, &mut item, &format!("{place}[{index}]")) {
                    Ok(()) => items.extend(is_new(&mut placed, &item).then_some(item)),
                    Err(lost) => self.dropped.push(lost.dropped),
                }
            }
        }
    }

    fn record(&mut self, form: &Form, shape: &Record, json: &mut Json, place: &str) -> Result<(), Lost> {
        let mut settled = if shape.kind == RecordKind::Plain { Ok(()) } else { self.cite(shape, json, place) };
        for asked in form.questions() {
            settled = settled.and(self.settle(&asked.form, &mut json[&asked.name], &place_of(place, &asked.name)));
        }
        if let (Err(lost), RecordKind::Finding) = (&mut settled, shape.kind) {
            lost.dropped.level = Some(level(shape, json));
            lost.dropped.message = json["message"].as_str().map(String::from);
            *lost.dropped.claim = json.clone();
        }
        settled
    }

    fn cite(&mut self, shape: &Record, json: &mut Json, place: &str) -> Result<(), Lost> {
        let line = json["line"].as_u64().and_then(|line| line.try_into().ok());
        let claim = Claim { path: json["path"].as_str(), line, quote: json["quote"].as_str().unwrap_or_default() };
        match self.grounds.locate(claim) {
            Ok(found) => {
                *json = self.placed(shape, json.take(), found);
                Ok(())
            }
            Err(miss) => {
                let fault = format!("{}: {:?} {miss}", place_of(place, "quote"), text::clip(claim.quote, MOST_QUOTED));
                self.misquoted.push(format!("{fault}; copy a whole line exactly"));
                let path = claim.path.map(|path| text::clip(path, MOST_QUOTED).escape_debug().to_string());
                Err(Lost {
                    fault,
                    dropped: Dropped { miss, path, level: None, message: None, claim: json.clone().into() },
                })
            }
        }
    }

    /// All of the shape's fields, in its order.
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

/// A severity that is on no scale counts as the worst, so that nothing passes a gate by it.
fn level(shape: &Record, finding: &Json) -> Level {
    let severity = finding["severity"].as_str().unwrap_or_default();
    let level = match shape.fields.get("severity").map(|field| field.ty.required()) {
        Some(Type::Grade(scale)) => scale.level(severity),
        _ => Level::named(severity),
    };
    level.unwrap_or(Level::Error)
}
