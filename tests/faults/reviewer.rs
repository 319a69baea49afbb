//! A model that knows no workflow. It fills in whatever schema it is sent, quotes real lines and makes real edits.

use fastrand::Rng;
use serde_json::{Value, json};

use super::project::{END, FLAWS, MARK};
use crate::support::Asked;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Temper {
    /// Finds nothing, so that only a failure can keep the verdict from being clean.
    Content,
    /// Finds each flaw until it is mended, and stands by it.
    Stern,
    /// Chooses everything at random.
    Erratic,
}

pub enum Reply {
    Calls(Vec<(&'static str, Value)>),
    /// With the files that the conversation has edited.
    Answer(Value, Vec<&'static str>),
}

/// The line that this step adds to each file.
pub fn mark(step: &str) -> String {
    format!("{MARK} {step}.")
}

pub fn reply(asked: &Asked, temper: Temper, mut rng: Rng) -> Reply {
    let has_tool = |name: &str| items(&asked.body["tools"]).iter().any(|tool| tool["function"]["name"] == name);
    let is_first = asked.messages().iter().all(|message| message["role"] != "assistant");
    let text = asked.text();
    let reads = rng.u8(..4) == 0;
    if is_first && has_tool("replace") {
        let new = format!("{}\n{END}", mark(&asked.step));
        return Reply::Calls(FLAWS.map(|(path, _)| ("replace", json!({"path": path, "old": END, "new": new}))).into());
    }
    if is_first && reads && has_tool("read_file") {
        return Reply::Calls(vec![("read_file", json!({"path": FLAWS[0].0}))]);
    }
    let edited = FLAWS.iter().map(|flaw| flaw.0).filter(|path| text.contains(&format!("Edited `{path}`"))).collect();
    let shown: Vec<_> = FLAWS.into_iter().filter(|(_, line)| text.contains(line)).collect();
    let flaw = shown.first().copied().unwrap_or(FLAWS[0]);
    let is_calm = temper == Temper::Content || (temper == Temper::Stern && text.contains(MARK));
    let mut filler = Filler { rng, is_erratic: temper == Temper::Erratic, flaws: if is_calm { &[] } else { &shown } };
    Reply::Answer(filler.fill("", &asked.body["response_format"]["json_schema"]["schema"], flaw), edited)
}

type Flaw = (&'static str, &'static str);

struct Filler<'a> {
    rng: Rng,
    is_erratic: bool,
    flaws: &'a [Flaw],
}

impl Filler<'_> {
    /// A value for the field `name`. Any quote in it is of `flaw`.
    fn fill(&mut self, name: &str, schema: &Value, flaw: Flaw) -> Value {
        let choices = items(&schema["enum"]);
        let by_chance = self.is_erratic && self.rng.bool();
        if let [first, ..] = choices {
            // Mithrandir fixes only what is a Nit, and no edit is written unless it is FIXED.
            let is_usual = |choice: &&Value| *choice == "Nit" || *choice == "FIXED" && self.flaws.is_empty();
            let usual = choices.iter().find(is_usual).unwrap_or(first);
            return if self.is_erratic { &choices[self.rng.usize(..choices.len())] } else { usual }.clone();
        }
        if let [inner, other] = items(&schema["anyOf"]) {
            let is_needed = other["type"] != "null" || ["path", "quote"].contains(&name);
            let is_given = is_needed || (inner["type"] == "object" && !by_chance);
            return if is_given { self.fill(name, inner, flaw) } else { Value::Null };
        }
        match (schema["type"].as_str().unwrap_or("string"), name) {
            ("object", _) => {
                let fields = schema["properties"].as_object().unwrap().iter();
                Value::Object(fields.map(|(name, field)| (name.clone(), self.fill(name, field, flaw))).collect())
            }
            ("array", _) if schema["items"]["properties"]["quote"].is_object() && !by_chance => {
                self.flaws.iter().map(|flaw| self.fill(name, &schema["items"], *flaw)).collect()
            }
            ("array", _) if by_chance && self.rng.bool() => json!([self.fill(name, &schema["items"], flaw)]),
            ("array", _) => json!([]),
            ("boolean", _) => json!((name == "proven") != by_chance),
            ("integer" | "number", "line") => json!(2),
            ("integer" | "number", _) => json!(1),
            (_, "path") => json!(flaw.0),
            (_, "quote") => json!(flaw.1),
            _ => json!(format!("See {}", flaw.0)),
        }
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}
