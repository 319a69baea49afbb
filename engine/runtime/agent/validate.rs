//! Checks an answer against its form: liberal where the meaning is certain, and strict where it is not.

use serde_json::{Map, Number, Value as Json};

use super::form::{AnswerForm, FormField};
use crate::language::expr::RecordKind;
use crate::review::text;

/// How many bytes of a wrong value a message repeats.
const MAX_QUOTED_BYTES: usize = 60;

/// An answer that fits its form.
#[derive(Debug)]
pub struct Valid {
    /// The answer with only the form's fields, spelt as in the form, and with every text cut to its limits.
    pub json: Json,
    /// A message for each text that had to be cut.
    pub overlong: Vec<String>,
}

/// On failure, returns a message for each fault, which names the field.
pub fn validate(form: &AnswerForm, answer: &Json) -> Result<Valid, Vec<String>> {
    let mut faults = Faults::default();
    let json = faults.check(form, answer, "");
    if faults.invalid.is_empty() {
        return Ok(Valid { json, overlong: faults.overlong });
    }
    faults.invalid.append(&mut faults.overlong);
    Err(faults.invalid)
}

/// The path of a field, as in `findings[2].severity`.
pub fn field_path(record: &str, field: &str) -> String {
    if record.is_empty() { field.into() } else { format!("{record}.{field}") }
}

#[derive(Default)]
struct Faults {
    invalid: Vec<String>,
    overlong: Vec<String>,
}

impl Faults {
    fn check(&mut self, form: &AnswerForm, found: &Json, place: &str) -> Json {
        let checked = match (form, found) {
            (AnswerForm::Optional(_), Json::Null) => Some(Json::Null),
            (AnswerForm::Optional(inner), _) => Some(self.check(inner, found, place)),
            (AnswerForm::Bool, Json::Bool(_)) => Some(found.clone()),
            (AnswerForm::Bool, Json::String(text)) => text.trim().to_lowercase().parse().ok().map(Json::Bool),
            (AnswerForm::Int { max }, _) => integer(found).map(|int| self.number(int.into(), *max, place)),
            (AnswerForm::Number { max }, _) => number(found).map(|number| self.number(number, *max, place)),
            (AnswerForm::Text { words, max }, Json::String(text)) => Some(self.text(text, *words, *max, place).into()),
            (AnswerForm::Choice(choices), _) => choice(choices, found).cloned(),
            (AnswerForm::List { item, max }, Json::Array(items)) => Some(self.list(item, *max, items, place)),
            (AnswerForm::Record { .. }, Json::Object(fields)) => Some(self.record(form, fields, place)),
            _ => None,
        };
        checked.unwrap_or_else(|| {
            let found = found.to_string();
            let found = text::clip(&found, MAX_QUOTED_BYTES);
            self.refuse(place, format!("expected {}, found {found}", expectation(form)))
        })
    }

    fn refuse(&mut self, place: &str, fault: String) -> Json {
        self.invalid.push(if place.is_empty() { fault } else { format!("{place}: {fault}") });
        Json::Null
    }

    fn number(&mut self, number: Number, max: Option<usize>, place: &str) -> Json {
        match max.filter(|&max| number.as_f64().is_none_or(|number| number > max as f64)) {
            Some(max) => self.refuse(place, format!("{number} is too large; the most is {max}")),
            None => number.into(),
        }
    }

    fn text(&mut self, text: &str, words: Option<usize>, max: Option<usize>, place: &str) -> String {
        let mut text = text.to_owned();
        let count = text.split_whitespace().count();
        if let Some(words) = words.filter(|&words| count > words) {
            self.overlong.push(format!("{place}: {count} words are too many; the most is {words}"));
            text = cut_to_words(&text, words);
        }
        let count = text.chars().count();
        if let Some(max) = max.filter(|&max| count > max) {
            self.overlong.push(format!("{place}: {count} characters are too many; the most is {max}"));
            text = cut_to_characters(&text, max);
        }
        text
    }

    fn list(&mut self, item: &AnswerForm, max: Option<usize>, items: &[Json], place: &str) -> Json {
        if let Some(max) = max.filter(|&max| items.len() > max) {
            self.refuse(place, format!("{} items are too many; the most is {max}", items.len()));
        }
        items.iter().enumerate().map(|(index, found)| self.check(item, found, &format!("{place}[{index}]"))).collect()
    }

    fn record(&mut self, form: &AnswerForm, fields: &Map<String, Json>, place: &str) -> Json {
        let asked_fields = form.asked_fields();
        if !asked_fields.is_empty() && !asked_fields.iter().any(|asked| fields.contains_key(&asked.name)) {
            let names: Vec<_> = asked_fields.iter().map(|asked| field_path(place, &asked.name)).collect();
            return self.refuse("", format!("{}: missing", names.join(", ")));
        }
        let mut checked = Map::new();
        for FormField { name, form: asked, .. } in asked_fields {
            let place = field_path(place, name);
            let json = match fields.get(name) {
                // Grounding sets the line, so a claim such as "12-14" is not worth another turn.
                claim if name == "line" && form.kind() != RecordKind::Plain => claim.and_then(first_line).into(),
                Some(found) => self.check(asked, found, &place),
                None if matches!(asked, AnswerForm::Optional(_)) => Json::Null,
                None => self.refuse(&place, format!("missing; expected {}", expectation(asked))),
            };
            checked.insert(name.clone(), json);
        }
        checked.into()
    }
}

fn expectation(form: &AnswerForm) -> String {
    match form {
        AnswerForm::Bool => "true or false".into(),
        AnswerForm::Int { .. } => "a whole number".into(),
        AnswerForm::Number { .. } => "a number".into(),
        AnswerForm::Text { .. } => "a string".into(),
        AnswerForm::Choice(_) => format!("one of {}", form.outline()),
        AnswerForm::List { .. } => "a list".into(),
        AnswerForm::Optional(inner) => expectation(inner),
        AnswerForm::Record { .. } => "an object".into(),
    }
}

fn number(found: &Json) -> Option<Number> {
    found.as_number().cloned().or_else(|| found.as_str()?.trim().parse().ok())
}

fn integer(found: &Json) -> Option<i64> {
    let number = number(found)?;
    let is_exact = |float: &f64| float.fract() == 0.0 && float.abs() < 2f64.powi(53);
    number.as_i64().or_else(|| number.as_f64().filter(is_exact).map(|float| float as i64))
}

fn first_line(claim: &Json) -> Option<i64> {
    integer(claim).or_else(|| claim.as_str()?.split(|c: char| !c.is_ascii_digit()).find_map(|run| run.parse().ok()))
}

fn choice<'a>(choices: &'a [Json], found: &Json) -> Option<&'a Json> {
    let spelling = |json: &Json| match number(json).and_then(|number| number.as_f64()) {
        Some(number) => Some(number.to_string()),
        None => json.as_str().map(|text| text.trim().to_lowercase()),
    };
    choices.iter().find(|choice| *choice == found).or_else(|| {
        let found = spelling(found)?;
        let mut alike = choices.iter().filter(|choice| spelling(choice).as_ref() == Some(&found));
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn cut_to_words(text: &str, words: usize) -> String {
    let pieces = text.split_inclusive(char::is_whitespace);
    let mut left = words;
    let kept: String = pieces
        .take_while(|piece| {
            let fits = left > 0;
            left = left.saturating_sub(usize::from(!piece.trim().is_empty()));
            fits
        })
        .collect();
    with_ellipsis(&kept)
}

fn cut_to_characters(text: &str, max: usize) -> String {
    let Some((end, next)) = max.checked_sub(1).and_then(|room| text.char_indices().nth(room)) else {
        return String::new();
    };
    let kept = &text[..end];
    let whole_words = kept.rsplit_once(char::is_whitespace).map(|(words, _)| words).filter(|words| !words.is_empty());
    with_ellipsis(if next.is_whitespace() { kept } else { whole_words.unwrap_or(kept) })
}

fn with_ellipsis(text: &str) -> String {
    format!("{}…", text.trim_end().trim_end_matches([',', ';', ':', '.']).trim_end())
}

#[cfg(test)]
mod tests;
