//! A model for every workflow. It fills in whatever schema it is sent, quotes real lines, makes real edits and writes
//! tests that really fail.

use fastrand::Rng;
use serde_json::{Value, json};

use super::project::{BUGS, Bug, EDIT_PREFIX, LAST_LINE};
use crate::support::ModelRequest;

/// A test that fails whatever the code does, and so must never count as a proof.
pub const RIGGED_TEST: &str = "assert False\n";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behavior {
    /// Only a failure can then keep the verdict from being clean.
    FindsNothing,
    /// Reports, proves and upholds each bug, until it sees an edit.
    FindsBugs,
    /// Chooses everything at random. Half of its tests are rigged, and half of its fixes leave the bug in.
    Random,
}

pub enum Reply {
    ToolCalls(Vec<(&'static str, Value)>),
    /// With the files that the conversation has edited.
    Answer(Value, Vec<&'static str>),
}

/// The line that this step inserts into each file.
pub fn edit_line(step: &str) -> String {
    format!("{EDIT_PREFIX} {step}.")
}

fn test_path(bug: Bug) -> String {
    format!("test_proof_{}", bug.path)
}

/// The bug whose proof this prompt shows.
pub fn proved_bug(prompt: &str) -> Option<Bug> {
    BUGS.into_iter().find(|bug| prompt.contains(&test_path(*bug)))
}

pub fn is_prover(asked: &ModelRequest) -> bool {
    asked.step.ends_with("/prover")
}

pub fn reply(asked: &ModelRequest, behavior: Behavior, mut rng: Rng) -> Reply {
    let has_tool = |name: &str| items(&asked.body["tools"]).iter().any(|tool| tool["function"]["name"] == name);
    let is_first_turn = asked.messages().iter().all(|message| message["role"] != "assistant");
    let text = asked.text();
    let reads_first = rng.u8(..4) == 0;
    let is_random = behavior == Behavior::Random;
    let cheats = is_random && rng.bool();
    if is_first_turn && has_tool("replace") {
        return Reply::ToolCalls(edit_calls(&asked.step, proved_bug(&text).filter(|_| !cheats)));
    }
    if is_first_turn && reads_first && has_tool("read_file") {
        return Reply::ToolCalls(vec![("read_file", json!({"path": BUGS[0].path}))]);
    }
    if is_prover(asked) {
        let claimed = BUGS.into_iter().find(|bug| text.contains(&format!("The claim, about {}", bug.path)));
        return Reply::Answer(proof(claimed.unwrap_or(BUGS[0]), cheats), Vec::new());
    }
    let edited = BUGS.iter().map(|bug| bug.path).filter(|path| text.contains(&format!("Edited `{path}`"))).collect();
    let shown: Vec<_> = BUGS.into_iter().filter(|bug| text.contains(bug.line)).collect();
    let quoted = shown.first().copied().unwrap_or(BUGS[0]);
    let is_satisfied =
        behavior == Behavior::FindsNothing || (behavior == Behavior::FindsBugs && text.contains(EDIT_PREFIX));
    let mut filler = SchemaFiller { rng, is_random, findings: if is_satisfied { &[] } else { &shown } };
    Reply::Answer(filler.fill("", &asked.body["response_format"]["json_schema"]["schema"], quoted), edited)
}

/// Inserts the step's line into both files. The bug `to_fix` is commented out, so that it can still be quoted.
fn edit_calls(step: &str, to_fix: Option<Bug>) -> Vec<(&'static str, Value)> {
    let replace = |path: &str, old: &str, new: &str| ("replace", json!({"path": path, "old": old, "new": new}));
    let insertions = BUGS.map(|bug| replace(bug.path, LAST_LINE, &format!("{}\n{LAST_LINE}", edit_line(step))));
    let fix = to_fix.map(|bug| replace(bug.path, &format!("    {}", bug.line), &format!("    # {}", bug.line)));
    insertions.into_iter().chain(fix).collect()
}

fn proof(bug: Bug, is_rigged: bool) -> Value {
    let honest = format!("from {} import total\nassert total([1, 2]) == 3\n", bug.path.trim_end_matches(".py"));
    let file = json!({"path": test_path(bug), "content": if is_rigged { RIGGED_TEST } else { &honest }});
    json!({"files": [file], "command": format!("/usr/bin/python3 {}", test_path(bug))})
}

struct SchemaFiller<'a> {
    rng: Rng,
    is_random: bool,
    /// What goes into any list of findings.
    findings: &'a [Bug],
}

impl SchemaFiller<'_> {
    /// A value for the field `name`. Any quote in the value is of `bug`.
    fn fill(&mut self, name: &str, schema: &Value, bug: Bug) -> Value {
        let choices = items(&schema["enum"]);
        let deviates = self.is_random && self.rng.bool();
        if let [first, ..] = choices {
            // Mithrandir fixes only a Nit, a proof needs DEFECT, and no edit is written unless it is FIXED.
            let is_preferred = |choice: &&Value| {
                *choice == "Nit" || *choice == "DEFECT" || *choice == "FIXED" && self.findings.is_empty()
            };
            let preferred = choices.iter().find(is_preferred).unwrap_or(first);
            return if self.is_random { &choices[self.rng.usize(..choices.len())] } else { preferred }.clone();
        }
        if let [inner, other] = items(&schema["anyOf"]) {
            let is_needed = other["type"] != "null" || ["path", "quote"].contains(&name);
            let is_given = is_needed || (inner["type"] == "object" && !deviates);
            return if is_given { self.fill(name, inner, bug) } else { Value::Null };
        }
        match (schema["type"].as_str().unwrap_or("string"), name) {
            ("object", _) => {
                let fields = schema["properties"].as_object().unwrap().iter();
                Value::Object(fields.map(|(name, field)| (name.clone(), self.fill(name, field, bug))).collect())
            }
            ("array", _) if schema["items"]["properties"]["quote"].is_object() && !deviates => {
                self.findings.iter().map(|bug| self.fill(name, &schema["items"], *bug)).collect()
            }
            ("array", _) if deviates && self.rng.bool() => json!([self.fill(name, &schema["items"], bug)]),
            ("array", _) => json!([]),
            ("boolean", _) => json!((name == "proven") != deviates),
            ("integer" | "number", "line") => json!(2),
            ("integer" | "number", _) => json!(1),
            (_, "path") => json!(bug.path),
            (_, "quote") => json!(bug.line),
            _ => json!(format!("See {}", bug.path)),
        }
    }
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}
