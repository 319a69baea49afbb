//! Parses the scripts that stand in for an agent, an action or the user.

use serde_json::json;

use super::known_steps::Kind;
use super::observation::Observation;
use super::pattern::Pattern;
use crate::external::model::ToolCall;
use crate::language::syntax::{Name, Node, Reader, Span};

#[derive(Clone)]
pub struct Script {
    pub kind: Kind,
    pub pattern: Pattern,
    pub by: Option<Name>,
    pub seeing: Option<String>,
    /// The turns are used in order, and the last one repeats.
    pub turns: Vec<Turn>,
}

/// Scripts of one block that have the same key form a sequence.
pub type Key = (Kind, String, Option<String>, Option<String>);

#[derive(Clone)]
pub struct Turn {
    times: usize,
    pub failure: Option<String>,
    /// The script's node, with only what belongs to the value.
    pub value: Node,
    pub edits: Vec<Edit>,
}

#[derive(Clone)]
pub struct Edit {
    pub span: Span,
    pub call: ToolCall,
    /// The tool is expected to refuse the edit.
    pub is_refused: bool,
}

impl Script {
    pub fn read(kind: Kind, reader: &mut Reader) -> Option<Self> {
        let pattern = Pattern::read(reader);
        let mut text = |key, applies: bool| applies.then(|| reader.text(key)).flatten();
        let by = text("by", kind == Kind::Agent);
        let seeing = text("seeing", true).map(|given| given.text);
        let failure = text("fail", kind != Kind::Confirm).map(|given| given.text);
        let times = reader.count("times").unwrap_or(1);

        let arguments = reader.remaining_arguments().to_vec();
        let mut value =
            Node { name: reader.node.name.clone(), arguments, properties: Vec::new(), children: Vec::new() };
        let mut edits = Vec::new();
        if kind != Kind::Confirm {
            value.properties = reader.remaining_properties().into_iter().cloned().collect();
            for child in reader.children() {
                match kind == Kind::Agent && child.name.text == "edit" {
                    true => edits.extend(Edit::read(&mut Reader::new(child, reader.diagnostics), edits.len())),
                    false => value.children.push(child.clone()),
                }
            }
        } else if value.arguments.is_empty() {
            reader.argument("`#true`, `#false`, a text or the picks");
        }
        Some(Self { kind, pattern: pattern?, by, seeing, turns: vec![Turn { times, failure, value, edits }] })
    }

    pub fn key(&self) -> Key {
        (self.kind, self.pattern.text.clone(), self.by.as_ref().map(|by| by.text.clone()), self.seeing.clone())
    }

    pub fn applies_to(&self, observed: &Observation) -> bool {
        Some(self.kind) == observed.kind
            && observed.matches(&self.pattern)
            && self.by.as_ref().is_none_or(|by| Some(&by.text) == observed.by.as_ref())
            && self.seeing.as_deref().is_none_or(|seeing| observed.text.contains(seeing))
    }

    /// The turn that comes after `taken` calls.
    pub fn turn(&self, mut taken: usize) -> Option<&Turn> {
        let is_due = |turn: &&Turn| taken.checked_sub(turn.times).inspect(|left| taken = *left).is_none();
        self.turns.iter().find(is_due).or(self.turns.last())
    }
}

impl Edit {
    fn read(reader: &mut Reader, index: usize) -> Option<Self> {
        let is_refused = reader.boolean("refused").unwrap_or(false);
        let path = reader.name("a path");
        let whole = reader.optional_argument();
        let (name, arguments) = match (whole, reader.text("old"), reader.text("new")) {
            (Some(whole), None, None) if whole.value.is_null() => ("delete_file", json!({ "path": path?.text })),
            (Some(whole), None, None) => {
                ("write_file", json!({ "path": path?.text, "text": reader.text_of(whole)?.text }))
            }
            (None, Some(old), Some(new)) => {
                ("replace", json!({ "path": path?.text, "old": old.text, "new": new.text }))
            }
            _ => {
                let hint = "give the whole text, `#null` to delete it, or `old=` and `new=`";
                reader.diagnostics.error(&reader.node.name.span, "`edit` needs one way to change the file").hint(hint);
                return None;
            }
        };
        let call = ToolCall { id: format!("edit-{index}"), name: name.into(), arguments: arguments.to_string() };
        Some(Self { span: reader.node.name.span.clone(), call, is_refused })
    }
}
